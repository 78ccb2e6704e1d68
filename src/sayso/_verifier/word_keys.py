"""Reduce words to keys, the normalised stems that the verifier compares."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import log

from sayso.gate._data import word_lists
from sayso.gate._english.words import NUMBER_WORDS, stem

LISTS = word_lists("verifier")

WORD = re.compile(r"[^\W\d_]+(?:['’][a-z]{1,2}\b)?|\d+")
# Words that are never counted as new.
NEUTRAL = frozenset(map(stem, LISTS["framing"] | LISTS["figures"]))

_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LAST_LATIN = "ỿ"
# Only this many of a word's latest places are read, so a sentence costs the same however long the run is.
_MAX_PLACES = 200


@lru_cache(maxsize=32_768)
def key_of(word: str) -> str:
    """A word's stem or number, or "" for a stop word."""
    lower = word.lower().replace("’", "'")
    if lower.isdecimal():
        return lower.lstrip("0")
    plain = lower.partition("'")[0]
    if plain in LISTS["empty"] or lower.endswith("n't") or len(plain) == 1:
        return ""
    return str(NUMBER_WORDS[plain]) if plain in NUMBER_WORDS else stem(plain)


def keys_in(text: str) -> list[str]:
    return list(filter(None, map(key_of, WORD.findall(text))))


def inner_keys(text: str) -> set[str]:
    """The keys of the words inside a text's identifiers, such as `parseFlags`."""
    return {key for word in set(WORD.findall(text)) if not word[1:].islower() for key in name_keys(word)}


def words_of_name(name: str) -> list[str]:
    """The words of an identifier, such as `freeShipping` or `free_shipping`."""
    return WORD.findall(_HUMP.sub(" ", name))


def with_compounds(words: Sequence[str]) -> list[str]:
    """The keys of these words, alone and joined in pairs, since "check out" may be written "checkout"."""
    return list(filter(None, map(key_of, [*words, *map(str.__add__, words, words[1:])])))


@lru_cache(maxsize=4096)
def name_keys(name: str) -> tuple[str, ...]:
    """The keys of an identifier's words, alone and joined in pairs."""
    return tuple(with_compounds(words_of_name(name)))


def ranked(keys: Iterable[str], places: Mapping[str, Sequence[int]], total: int) -> list[int]:
    """The places that have any of these keys, best first. Rare keys count for more, and later places win ties."""
    shared: defaultdict[int, float] = defaultdict(float)
    for key in dict.fromkeys(keys):
        found = places.get(key, ())
        rarity = log(1 + total / (1 + len(found)))
        for place in found[-_MAX_PLACES:]:
            shared[place] += rarity
    return sorted(shared, key=lambda place: (-shared[place], -place))


def is_negation(word: str) -> bool:
    return word.lower() in LISTS["negations"] or word.endswith(("n't", "n’t"))


def is_foreign(words: Sequence[str]) -> bool:
    """Whether these words are in a language other than English."""
    letters = "".join(words)
    if not letters.isascii() and 5 * sum(map(_is_other_script, letters)) > len(letters):
        return True
    lower = [words[0].lower(), *filter(str.islower, words[1:])] if words else []
    foreign = sum(word in LISTS["foreign"] or not word.replace("’", "").isascii() for word in lower)
    return 12 * foreign > len(words) and foreign > sum(word.lower() in LISTS["english"] for word in words)


def _is_other_script(letter: str) -> bool:
    return letter.isalpha() and ("ɏ" < letter < "Ḁ" or letter > _LAST_LATIN)
