"""Shared English vocabulary: stems, verbs grouped by act, and nouns grouped by the thing that they name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache

from Stemmer import Stemmer

from sayso.gate._data import word_lists

ENGLISH = word_lists("english")
SYNONYMS = word_lists("synonyms")

IRREGULAR = ENGLISH.rows_by_word("irregular")
_STEMMER = Stemmer("english", 0)


def wordset(text: str) -> frozenset[str]:
    return frozenset(text.split())


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """A key that the forms of one word share. It need not be a word."""
    return str(_STEMMER.stemWord(IRREGULAR.get(word, word))) if word.isascii() else word


def stems(words: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, words))


def is_verb(word: str) -> bool:
    """Whether a word is a known verb, and not a noun or adjective with the same stem, such as "activity"."""
    derived = word.endswith(("ion", "ions", "ment", "ments", "ity", "al", "tive", "sive", "ed", "nce"))
    return stem(word) in VERBS and not derived


def _by_stem(table: str) -> dict[str, str]:
    return {stem(word): row for word, row in SYNONYMS.rows_by_word(table).items()}


# An act is what synonymous verbs do: "emailed" and "notified" are both the act `send`. PAST, VERBS and ACT_NOUNS map a
# past form, a verb's stem and a noun's stem to its act. THINGS maps a noun's stem to its group of synonyms.
PAST = SYNONYMS.rows_by_word("acts")
VERBS = _by_stem("acts") | _by_stem("tool_verbs")
ACT_NOUNS = _by_stem("act_nouns")
THINGS = _by_stem("things")

CHECKERS = ENGLISH.rows_by_word("checkers")
CHECK_WORDS = ENGLISH.rows_by_word("check_words")
NUMBER_WORDS = {word: number for number, word in enumerate(ENGLISH.in_order("numbers"), 1)}
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SHORT_WEEKDAYS = tuple(name[:3] for name in WEEKDAYS)
FUNCTION_WORDS = ENGLISH["function_words"]
ADMISSIONS = ENGLISH["owning_up"]


def plainly_spaced(text: str) -> str:
    """A text with ordinary spaces and hyphens in place of non-breaking ones. Offsets do not change."""
    return text if text.isascii() else text.replace("\u00a0", " ").replace("\u202f", " ").replace("‑", "-")
