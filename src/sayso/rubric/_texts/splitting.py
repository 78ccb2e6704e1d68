"""Cut a text into the spans that can be cited: sentences of prose, and lines of anything else."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator

from sayso._sentences import sentence_ends

Span = tuple[int, int]

MAX_UNIT_CHARS = 500
# In a long text of very short lines, the units' labels would cost as much as the text, so neighbours are merged.
_LONG_TEXT_CHARS = 20_000
_SHORT_UNIT_CHARS = 32

_LINE = re.compile(r"[^\r\n]+")
_FENCE = re.compile(r"```|~~~")
_BLOCK_START = re.compile(r"[#>|]|[-*+•]\s|\d{1,3}[.)]\s")


def split(text: str, *, prose: bool) -> list[Span]:
    """Spans in order, which together hold every character that is not white space."""
    found = _sentences(text) if prose else (match.span() for match in _LINE.finditer(text))
    spans = [piece for span in found for piece in _bounded(text, *span)]
    if len(text) > _LONG_TEXT_CHARS and sum(end - start for start, end in spans) < _SHORT_UNIT_CHARS * len(spans):
        return merged(spans)
    return spans


def _sentences(text: str) -> Iterator[Span]:
    for start, end, is_code in _blocks(text):
        if not is_code:
            for stop in sentence_ends(text, start, end):
                yield start, stop
                start = stop
        yield start, end


def _blocks(text: str) -> Iterator[tuple[int, int, bool]]:
    """Lines, with hard-wrapped ones joined, so that "does not / fix the leak" stays one sentence."""
    start = end = 0
    previous, fenced = "", False
    for match in _LINE.finditer(text):
        line = match[0].strip()
        adjacent = text[end : match.start()] in ("\n", "\r\n", "\r")
        if fenced or not adjacent or not _is_wrapped(previous, line):
            yield start, end, fenced
            start = match.start()
        if _FENCE.match(line):
            fenced = not fenced
        previous, end = line, match.end()
    yield start, end, fenced


def _is_wrapped(previous: str, line: str) -> bool:
    if not previous or not line or previous[0] in "#|" or _FENCE.match(previous) or _FENCE.match(line):
        return False
    if _BLOCK_START.match(line) or previous[-1] in ":;{}.!?":
        return False
    if line[0].islower():
        return previous[-1].isalpha() or previous[-1] == "," or len(previous) >= 50
    return len(previous) >= 50 and (previous[-1].isalpha() or previous[-1] == ",")


def _bounded(text: str, start: int, end: int) -> Iterator[Span]:
    """A span without its outer white space, in pieces if it is too long to be read as one citation."""
    while end - start > MAX_UNIT_CHARS:
        low, high = start + MAX_UNIT_CHARS // 2, start + MAX_UNIT_CHARS
        breaks = (text.rfind(mark, low, high) for mark in ("\n", "; ", ", ", "，", "、", " ", ","))
        cut = next((found + 1 for found in breaks if found >= 0), high)
        while cut > low and unicodedata.category(text[cut]).startswith("M"):
            cut -= 1
        yield from _bounded(text, start, cut)
        start = cut
    piece = text[start:end]
    if stripped := piece.strip():
        end = start + len(piece.rstrip())
        yield end - len(stripped), end


def merged(spans: list[Span]) -> list[Span]:
    """The spans, with each short one joined to the next."""
    joined = spans[:1]
    for start, end in spans[1:]:
        first, last = joined[-1]
        if last - first < 2 * _SHORT_UNIT_CHARS and end - first <= MAX_UNIT_CHARS:
            joined[-1] = first, end
        else:
            joined.append((start, end))
    return joined
