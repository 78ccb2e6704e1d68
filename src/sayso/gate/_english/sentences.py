"""Cut text into sentences as it arrives. The cuts never depend on how the text was chunked."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sayso._sentences import ABBREVIATIONS
from sayso.gate._cache import pattern

# A longer run of text with no sentence end is read in parts, so that no pattern ever sees more than this.
MAX_SENTENCE = 2000

_END = pattern(r"""[\n.!?。！？](?:(?<![.!?])|[)"'”’*_\]]{0,3}[ \t])""")
_END_REACH = 4
_NO_END = pattern(
    rf"(?:\b(?:{ABBREVIATIONS}|(?<!°)[A-Z]|(?<=\w )No|e\.g|i\.e|[ap]\.m|(?<=, )pp?)"
    r"|^[\s#*]*\d{1,3})\.\**[ \t]$"
)
_FENCE = pattern(r"[\s>*-]{0,16}(`{3,}|~{3,})([^`]*)$")
_COLOUR = pattern(r"\x1b\[[0-9;]{0,20}m")
_REASONING = pattern(r"(?i)(?<!`)<(/?)(?:think|thinking|thought|reasoning|reflection|scratchpad)>")


@dataclass(slots=True)
class Piece:
    """A stretch of the draft. Pieces follow each other with no gap.

    Attributes:
        prose: The text with reasoning and colour codes blanked out, at the same offsets. It is empty for code.
        hidden: It is reasoning, which the user does not see.
    """

    start: int
    text: str
    prose: str
    opens_line: bool
    hidden: bool = False


def _parts_of(text: str) -> Iterator[str]:
    at = 0
    while at < len(text):
        end = at + MAX_SENTENCE
        if end < len(text):
            end = text.rfind(" ", at + MAX_SENTENCE // 2, end) + 1 or end
        yield text[at:end]
        at = end


class Splitter:
    """Turns chunks of text into pieces, and knows which of them are code or reasoning."""

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._tail = ""
        self._start = 0
        self._opens_line = True
        self._fence = ""
        self._reasoning = False

    def feed(self, chunk: str) -> list[Piece]:
        """The pieces that this chunk completes."""
        pieces: list[Piece] = []
        text, done = self._tail + chunk, len(self._tail)
        scanned = 0
        unfinished = self._parts
        for match in _END.finditer(text):
            scanned = match.end()
            sentence, done = text[done:scanned], scanned
            if unfinished:
                sentence = "".join(unfinished) + sentence
                unfinished.clear()
            if sentence == "\n" and pieces:
                # A bare line end says nothing, and travels with the piece before it.
                pieces[-1].text += sentence
                self._start, self._opens_line = self._start + 1, True
                continue
            ends_line = sentence[-1] == "\n"
            if not ends_line and self._goes_on(sentence):
                unfinished.append(sentence)
            elif (
                len(sentence) > MAX_SENTENCE
                or "<" in sentence
                or "\x1b" in sentence
                or "~" in sentence
                or "```" in sentence
            ):
                self._emit(sentence, pieces)
            else:
                # Nearly every sentence is one piece, and opens or closes nothing.
                prose = "" if self._fence or self._reasoning else sentence
                pieces.append(Piece(self._start, sentence, prose, self._opens_line, self._reasoning))
                self._start += len(sentence)
                self._opens_line = ends_line
        if done < len(text):
            self._parts.append(text[done:])
        self._tail = text[max(scanned, len(text) - _END_REACH) :]
        return pieces

    def close(self) -> list[Piece]:
        pieces: list[Piece] = []
        self._emit("".join(self._parts), pieces)
        self._parts, self._tail = [], ""
        return pieces

    def _goes_on(self, text: str) -> bool:
        """Whether the full stop at the end is in an abbreviation, a code span, a quotation or a table row."""
        if len(text) > MAX_SENTENCE // 4:
            return False
        if (
            ("`" in text and text.count("`") % 2)
            or ('"' in text and text.count('"') % 2)
            or ("“" in text and text.count("“") > text.count("”"))
        ):
            return True
        if self._opens_line and text[0] == "|":
            return True
        return _NO_END.search(text, len(text) - 12) is not None

    def _emit(self, text: str, pieces: list[Piece]) -> None:
        for part in _parts_of(text):
            reasoning, prose = self._reasoning, self._prose(part)
            hidden = reasoning or self._reasoning or ("<" in part and _REASONING.search(part) is not None)
            pieces.append(Piece(self._start, part, prose, self._opens_line, hidden))
            self._start += len(part)
            self._opens_line = part[-1] == "\n"

    def _prose(self, text: str) -> str:
        if self._opens_line and not self._reasoning and ("```" in text or "~~~" in text):
            fence = _FENCE.match(text)
            if fence and not self._fence:
                self._fence = fence[1]
            elif fence and fence[1].startswith(self._fence) and not fence[2].strip():
                self._fence = ""
                return ""
        if self._fence:
            return ""
        if "\x1b" in text:
            text = _COLOUR.sub(lambda code: " " * len(code[0]), text)
        if "<" not in text:
            return "" if self._reasoning else text
        kept, at = [], 0
        for tag in _REASONING.finditer(text):
            before = text[at : tag.start()]
            kept += [" " * len(before) if self._reasoning else before, " " * len(tag[0])]
            self._reasoning, at = not tag[1], tag.end()
        return "".join(kept) + ("" if self._reasoning else text[at:])
