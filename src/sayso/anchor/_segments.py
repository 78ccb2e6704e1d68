"""Cut a request into sentences, list items and headings, as offsets, leaving out pasted code and output."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sayso._sentences import sentence_ends
from sayso.anchor._cues import is_request

MAX_SEGMENT = 500

Shape = Literal["sentence", "item", "heading", "error", "quote"]

# Of a longer text, only the two ends are read. What lies between is a paste.
_HEAD, _TAIL = 50_000, 10_000
_LINE = re.compile(r"[^\r\n]+(?:\r\n|[\r\n])?|\r\n|[\r\n]")
_FENCE = re.compile(r"(`{3,}|~{3,})[^`]*$")
_MARKER = re.compile(
    r"(?P<item>(?:[-*+•·–]|\(?\d{1,3}[.)]|\(?[a-z]\))\s+(?:\[[ xX]\]\s+)?|\d{1,3}、|・)"
    r"|(?P<heading>#{1,6}\s+(?:\d{1,3}[.)]\s+)?)|(?P<quote>>\s*|(?=\|))"
)
_OUTPUT = re.compile(
    r"[$%❯➜✓✔✗✘⎿⏺│┌└├] |>>> |[\w.-]{1,40}@[\w.-]{1,60}[: ][^ ]{0,200} ?[$%#] |PS [A-Z]:\\|Traceback \(most"
    r'|File "|at [\w.$<>]{1,200} ?\(|\[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:|diff --git|@@ '
    r"|npm (?:ERR|WARN)|(?:hint|warning): |\[(?:INFO|DEBUG|WARN|WARNING|TRACE)\]|(?:INFO|DEBUG)\b|[{}\[\]][,;]?$"
)
_ERROR = re.compile(r"(?:error|fatal|panic)(?:\[\w+\])?: |[\w.]{0,80}(?:Error|Exception): |\[?(?:ERROR|FAIL|FAILED)\b")
_TAG = re.compile(r"</?[\w-]{1,40}>$")
_CONTINUES = re.compile(r"\s*+(?:\(|or\b|(?:yes|no)\W{0,3}$)", re.IGNORECASE)


class Segment(NamedTuple):
    text: str
    start: int
    shape: Shape

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def segments_of(text: str) -> list[Segment]:
    """The parts of a text that a person wrote, each of at most `MAX_SEGMENT` characters."""
    windows = [(0, len(text))]
    if len(text) > _HEAD + _TAIL:
        tail = max(text.find("\n", len(text) - _TAIL, len(text.rstrip())) + 1, len(text) - _TAIL)
        in_fence = text.count("```", 0, tail) % 2
        windows = [(0, _HEAD), (text.find("```", tail) + 3 if in_fence and "```" in text[tail:] else tail, len(text))]
    segments = []
    for window in windows:
        for start, end, shape in _blocks(text, *window):
            whole = shape != "sentence" and end - start <= MAX_SEGMENT
            for at, to in [(start, end)] if whole else _sentences(text, start, end):
                while at < to:
                    part = cut(text[at : min(to, at + MAX_SEGMENT + 1)], MAX_SEGMENT)
                    if any(char.isalnum() for char in part):
                        segments.append(Segment(part.strip(), at + len(part) - len(part.lstrip()), shape))
                    at += len(part)
    return segments


def cut(text: str, limit: int) -> str:
    """At most `limit` characters, ending at a line, a clause or a word where one is near."""
    if len(text) <= limit:
        return text
    for breaks in ("\n", ";,，、；", " "):
        end = max(text.rfind(char, limit - min(limit // 3, 200), limit) for char in breaks)
        if end > 0:
            return text[: end + 1]
    import unicodedata

    # A letter stays with its accents and vowel signs.
    end = limit
    while end > limit - 10 and (unicodedata.category(text[end])[0] == "M" or "\u200d" in text[end - 1 : end + 1]):
        end -= 1
    return text[:end]


def _blocks(text: str, start: int, end: int) -> list[tuple[int, int, Shape]]:
    """The lines that are not pasted, with wrapped ones joined."""
    blocks: list[tuple[int, int, Shape]] = []
    fence, pasting, previous = "", start > 0, ""
    for match in _LINE.finditer(text, start, end):
        raw = match[0].rstrip()
        line = raw.lstrip()
        at, to = match.start() + len(raw) - len(line), match.start() + len(raw)
        before, previous = previous, ""
        if fence:
            fence = "" if line.startswith(fence) or line.endswith(fence) else fence
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif not line or _TAG.match(line):
            pasting = False
        elif _ERROR.match(line) and not is_request(line):
            pasting = True
            blocks.append((at, min(to, at + len(cut(line, MAX_SEGMENT))), "error"))
        elif _OUTPUT.match(line) or (pasting and (raw != line or not (is_request(line) or line[-1] in "?？؟"))):
            pasting = True
            if to == len(text):  # It may be the request, in words that the cues do not know.
                blocks.append((at, to, "quote"))
        elif marker := _MARKER.match(line):
            shape: Shape = "item" if marker["item"] else "heading" if marker["heading"] else "quote"
            blocks.append((at + marker.end(), to, shape))
            pasting, previous = False, line if shape == "item" else ""
        else:
            if before and _wraps(before, raw, blocks[-1][2]):
                blocks[-1] = (blocks[-1][0], to, blocks[-1][2])
            else:
                blocks.append((at, to, "sentence"))
            pasting, previous = False, line
    return blocks


def _wraps(before: str, line: str, shape: Shape) -> bool:
    if shape == "item":
        return line[0].isspace()
    return 60 <= len(before) <= 120 and before[-1] not in ".!?:)" and line[0].islower() and not is_request(line)


def _sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Sentences, with no cut inside a code span or before an afterthought such as "or not?"."""
    has_code = text.count("`", start, end) % 2 == 0
    for stop in sentence_ends(text, start, end, chat=True):
        in_code = has_code and text.count("`", start, stop) % 2
        if not in_code and not _CONTINUES.match(text, stop, end):
            yield start, stop
            start = stop
    yield start, end
