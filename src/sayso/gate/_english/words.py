"""Shared English vocabulary: stems, verbs grouped by act, and nouns grouped by the thing that they name."""

from __future__ import annotations

from collections.abc import Iterable
from functools import lru_cache
from string import ascii_letters

from Stemmer import Stemmer

from sayso.gate._cache import by_content, pattern
from sayso.gate._data import word_lists

ENGLISH = word_lists("english")
SYNONYMS = word_lists("synonyms")

IRREGULAR = ENGLISH.rows_by_word("irregular")
_STEMMER = Stemmer("english", 0)
_CAMEL = pattern(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+(?:2[a-z])?")
# Keeps the characters that `name_words` reads and blanks the rest, so that each distinct word is split only once.
_IN_NAMES = bytes(byte if chr(byte) in f"{ascii_letters}2" else 32 for byte in range(256))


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


def name_words(name: str) -> list[str]:
    """The words of a name in any style, in lower case."""
    return [word.lower() for word in _CAMEL.findall(name)]


@by_content
def stems_of(text: str) -> frozenset[str]:
    runs = text.replace("\\n", " ").encode("ascii", "replace").translate(_IN_NAMES).split()
    return frozenset().union(*map(_stems_of_run, set(runs)))


def content_stems(words: Iterable[str]) -> frozenset[str]:
    """The stems of some words, without function words such as "the"."""
    return stems_of(" ".join(word for word in words if word not in FUNCTION_WORDS))


@lru_cache(maxsize=8192)
def _stems_of_run(run: bytes) -> tuple[str, ...]:
    return tuple(map(stem, name_words(run.decode())))
