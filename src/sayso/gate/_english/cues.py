"""A quick filter for checks without evidence: skip the sentences that have none of the rules' cue words."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import TICKS
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, ENGLISH

_LETTERS = bytes(byte | 32 if byte < 128 and chr(byte).isalpha() else 32 for byte in range(256))


def letters_of(text: str) -> list[bytes]:
    """The runs of ASCII letters in a text, in lower case."""
    return text.encode("utf-8", "replace").translate(_LETTERS).split()


def as_letters(words: Iterable[str]) -> frozenset[bytes]:
    """Words in the form that `letters_of` gives. A word such as "sign-off" is reduced to its longest part."""
    return frozenset(max(letters_of(word), key=len) for word in words if word.isascii() and word[0].isalpha())


_COMPANIONS = {
    word: as_letters(others) for words, others in ENGLISH.table("company").items() for word in letters_of(words)
}
_COMPANIONS |= dict.fromkeys(letters_of("happy fine ok"), as_letters([*CHECK_WORDS, *CHECKERS, "type"]))
_SUMMING_UP = as_letters(ENGLISH["summing_up"])
_HELPERS = as_letters(["i", "we", "been", "was", "were", "now", "successfully"])
_TICK = pattern("|".join(map(re.escape, sorted(TICKS))))


def may_claim(prose: str, letters: list[bytes], cues: frozenset[bytes], listed: bool) -> bool:
    """Whether a sentence has a cue word. A common cue counts only beside one of its companion words."""
    found = cues.intersection(letters)
    if found and listed and _HELPERS.isdisjoint(letters):
        found -= _SUMMING_UP
    for word in found:
        companions = _COMPANIONS.get(word)
        if companions is None or not companions.isdisjoint(letters) or (b"zero" in companions and "0 " in prose):
            return True
    return "[x]" in prose or "100%" in prose or (not prose.isascii() and _TICK.search(prose) is not None)
