"""Hide names from a judge, and map what it cites back to the original."""

from __future__ import annotations

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from sayso._options import check_type
from sayso.errors import InputError

MAX_NAME_CHARS = 200

# Scripts without spaces between words, or with particles joined to them. Each character there is a word.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff"
_JOINERS = "_\\-\u2010\u2011\u2013"
# The letters whose accent Unicode does not separate, and the apostrophes.
_PLAIN = str.maketrans("øłđħıŧ’‘ʼ", "oldhit'''", _INVISIBLE)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_MAX_HUMPS = 5
_ACCENT = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u0652\u1ab0-\u1aff\u1dc0-\u1dff]")


class _Swap(NamedTuple):
    start: int
    end: int
    original_start: int
    original_end: int


@dataclass(frozen=True, slots=True)
class Masked:
    """The result of `mask`: a text with its names replaced. Line numbers stay as in the original.

    Attributes:
        text: What the judge may see.
    """

    text: str
    _swaps: tuple[_Swap, ...] = field(default=(), repr=False)

    def original_span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the original. A span that cuts a placeholder takes in the whole name."""
        if not 0 <= start <= end <= len(self.text):
            raise InputError(f"the span {start} to {end} is not within a text of {len(self.text)} characters.")
        first, last = start, end
        if index := bisect_right(self._swaps, start, key=lambda swap: swap.start):
            swap = self._swaps[index - 1]
            first = swap.original_start if start < swap.end else swap.original_end + start - swap.end
        if index := bisect_left(self._swaps, end, key=lambda swap: swap.start):
            swap = self._swaps[index - 1]
            last = swap.original_end + max(0, end - swap.end)
        return first, first if start == end else last


@dataclass(slots=True)
class _Node:
    """The names that begin with some words. `number` is that of the name which ends here, or 0."""

    following: dict[str, _Node] = field(default_factory=dict)
    number: int = 0


def mask(text: str, names: Iterable[str]) -> Masked:
    """Replace each name by `[NAME1]`, `[NAME2]` and so on, numbered by its place in `names`.

    A name matches as whole words, in any case, with or without its accents, and with its words joined by spaces,
    hyphens, underscores, dots or nothing. A capital inside a word starts a new word, as in `ChatOpenAI`. Of names that
    begin at the same word, the longest wins.
    """
    check_type("the text to mask", text, str, "a string")
    root = _index([names] if isinstance(names, str) else names)
    parts: list[str] = []
    swaps: list[_Swap] = []
    copied = length = 0
    for start, end, number in _occurrences(text, root):
        # A name wrapped over two lines keeps its line break, so that line numbers still hold.
        placeholder = f"[NAME{number}]" + "\n" * text.count("\n", start, end)
        parts += text[copied:start], placeholder
        length += start - copied
        swaps.append(_Swap(length, length + len(placeholder), start, end))
        copied, length = end, length + len(placeholder)
    return Masked("".join(parts) + text[copied:], tuple(swaps))


def _index(names: Iterable[str]) -> _Node:
    root = _Node()
    for number, name in enumerate(names, 1):
        if not isinstance(name, str) or len(name) > MAX_NAME_CHARS or not any(map(str.isalnum, name)):
            raise InputError(
                f"a name to mask needs a letter or digit, and at most {MAX_NAME_CHARS} characters: {name!r:.60}"
            )
        # Unspaced scripts are split by character, so a name typed in decomposed form would miss the usual one.
        for spelling in {name, unicodedata.normalize("NFC", name)}:
            words = [_fold(word) for word in _words().findall(spelling)]
            dotted = [part for word in words for part in (word, ".")][:-1]
            for path in (words, ["".join(words)], dotted):
                node = root
                for word in path:
                    node = node.following.setdefault(word, _Node())
                node.number = node.number or number
    return root


def _occurrences(text: str, root: _Node) -> Iterator[tuple[int, int, int]]:
    if not root.following:
        return
    pattern = _words()
    position = 0
    for first in pattern.finditer(text):
        if first.start() < position:
            continue
        word, number, node = first, 0, root.following.get(_fold(first[0]))
        while node:
            if node.number:
                position, number = word.end(), node.number
            after = pattern.search(text, word.end()) if node.following else None
            if not after or not _adjacent(text[word.end() : after.start()]):
                break
            word, node = after, node.following.get(_fold(after[0]))
        if number:
            yield first.start(), position, number
        elif _HUMP.search(first[0]):
            yield from _in_camel_case(first, root)


def _in_camel_case(word: re.Match[str], root: _Node) -> Iterator[tuple[int, int, int]]:
    """The names inside one word, such as `OpenAI` in `AsyncOpenAIClient`."""
    cuts = [word.start(), *(word.start() + hump.start() for hump in _HUMP.finditer(word[0])), word.end()]
    first = 0
    while first < len(cuts) - 1:
        for last in range(min(first + _MAX_HUMPS, len(cuts) - 1), first, -1):
            node = root.following.get(_fold(word.string[cuts[first] : cuts[last]]))
            if node and node.number:
                yield cuts[first], cuts[last], node.number
                break
        first = last


def _adjacent(gap: str) -> bool:
    """Whether two words can be parts of one name. A paragraph break or a new list item parts them."""
    return "\n" not in gap or (gap.count("\n") == 1 and not gap.partition("\n")[2].strip())


def _fold(word: str) -> str:
    if word.isascii():
        return word.lower()
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word).casefold()).translate(_PLAIN)


@lru_cache(maxsize=1)
def _words() -> re.Pattern[str]:
    """A run of letters, a run of digits, or one sign. Built on first use, because `re` has no class for accents."""
    marks = "".join(chr(code) for code in range(0x300, 0x3100) if unicodedata.category(chr(code))[0] == "M")
    letters = rf"^\W\d_ʼ{_UNSPACED}"
    return re.compile(
        # A terminal's colour code ends in a letter, which would otherwise become part of the next word.
        r"\x1b\[[0-9;]{0,40}m|"
        rf"[{letters}](?>(?:[{letters}]++|[{marks}]++|[{_INVISIBLE}]++(?=[{letters}]))*)|\d++|[^\s{_JOINERS}{_INVISIBLE}]"
    )
