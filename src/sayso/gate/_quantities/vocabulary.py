"""The word lists for quantities, as look-ups and as parts of patterns."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists

LISTS = word_lists("quantities")
DIGIT = pattern(r"\d")
# LETTER is what makes an adjacent number part of a word. It leaves out Chinese and Japanese, which use no spaces.
# NOT_LATIN is a rough class for those scripts, since an exact one takes milliseconds to compile.
LETTER, NOT_LATIN = "[0-9A-Za-z_À-Öà-öø-ÿ]", r"[^\x00-\xff]"


def _by_word(table: str) -> dict[str, str]:
    return {word.replace("_", " ").lower(): row for word, row in LISTS.rows_by_word(table).items()}


def one_of(words: Iterable[str]) -> str:
    """A pattern for any of some words, the longest first. A word that ends in a Latin letter must end there."""
    ordered = sorted((word.replace("_", " ") for word in words), key=lambda word: (-len(word), word))
    return rf"(?:{'|'.join(map(re.escape, ordered))})(?:(?<![a-zA-Zà-ÿ])|(?![a-zA-Zà-ÿ]))"


SCALES = {word: float(scale) for word, scale in _by_word("scales").items()}
LETTERS = {letter: float(scale) for letter, scale in LISTS.rows_by_word("letters").items()}
CURRENCIES, MEASURES, DIRECTIONS = _by_word("currencies"), _by_word("measures"), _by_word("directions")
RATES = _by_word("rates")
PERCENT = frozenset(word.replace("_", " ") for word in LISTS["percent"])
TIMES = ("second", "minute", "hour", "day", "week", "month", "year")
UNITS = frozenset(MEASURES.values())

_SHARED_SIGNS = LISTS.table("shared_signs")
_CONTINENTAL = LISTS["continental"]
_OPENING_CHARS = 2000
# "Makes up 20%", "up to $5" and "down payment" give no direction.
DIRECTION = (
    rf"(?<!made )(?<!make )(?<!makes )(?<!making )(?<!set )(?<!sign )"
    rf"(?!(?:up|down) (?:to|payment|front)\b)({one_of(DIRECTIONS)})"
)


def same_currency(one: str, other: str) -> bool:
    """Whether two currencies may be one. An unknown one may be any, and "$" any dollar."""
    if not one or not other or one == other:
        return True
    return one in _SHARED_SIGNS.get(other, ()) or other in _SHARED_SIGNS.get(one, ())


def is_continental(text: str) -> bool:
    """Whether a text is in a language that writes a decimal comma."""
    words = text[:_OPENING_CHARS].lower().split()
    return len(_CONTINENTAL.intersection(words)) >= 2 + words.count("the")
