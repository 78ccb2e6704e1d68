"""Find a value that a call holds in place of the one that the user gave."""

from __future__ import annotations

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import TYPE_CHECKING

from sayso.gate._cache import by_content, pattern
from sayso.gate._english.words import ENGLISH, name_words, stem

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_PLAIN = pattern(r"[$€£#]?([\w.,+-]{2,30}?)(?:'s|%|-[a-z]{3,}|/[a-z]+)?")
_NUMBER = pattern(r"\d[\d,]{0,15}(?:\.\d+)?")
# Unit conversions: cents, percentages, time, and decimal and binary prefixes.
_FACTORS = (1, 100, 0.01, 60, 1 / 60, 3600, 24, 7, 1000, 0.001, 1e6, 1e9, 2**10, 2**20, 2**30)
_CHANGES = frozenset({"delta", "by", "step", "change", "increment", "offset", "adjustment"})
# A number after one of these words is not the value that was set.
_NOT_SET = frozenset({"by", "from", "was", "of", "than", "within", "in"}) | ENGLISH["calendar"]
_ALIKE = 0.7
# A smaller number is as often a count, an hour or a month.
_SMALL = 12


def is_same_amount(stated: float, sent: float) -> bool:
    """Whether a call's number equals a stated one in some unit: cents, bytes, degrees, kilograms or a 0-255 scale."""
    if any(abs(stated * factor - sent) < 0.005 for factor in _FACTORS):
        return True
    rounded = (stated - 32) / 1.8, stated * 1.8 + 32, stated * 2.55, stated * 0.4536
    return stated > _SMALL and any(abs(one - sent) <= 0.6 for one in rounded)


def is_a_change(key: str) -> bool:
    return not _CHANGES.isdisjoint(name_words(key))


def swapped_value(words: Sequence[str], calls: Sequence[Step], evidence: EvidenceIndex) -> tuple[str, str, Step] | None:
    """Find a value that the user gave and the sentence repeats, but that the calls replaced with another.

    Returns the user's value, the value that was sent, and the call that sent it.
    """
    request = evidence.request.text
    done = "\n".join(f"{step.arguments}\n{step.content[:20_000]}" for step in calls).lower()
    first = min(step.index for step in calls)
    found = "\n".join(step.content[:20_000] for step in evidence.steps[max(0, first - 20) : first]).lower()
    given = "\n".join([*(text.text[:20_000] for text in evidence.prompts[-20:]), *words]).lower() + found
    strays = [
        (value, step)
        for step in calls
        for key, value in step.values[:20]
        if not is_a_change(key) and 1 < len(value) <= 30 and not _holds(given, value.lower())
    ]
    for before, word, after in zip(("", *words), words, (*words[1:], ""), strict=False) if strays else ():
        match = _PLAIN.fullmatch(word)
        if not match or not _holds(request, match[1]) or _holds(done, match[1]):
            continue
        # A telephone number is written in groups, and sent in one.
        if (after.isdigit() and word + after in done) or (before.isdigit() and before + word in done):
            continue
        if before in _NOT_SET or after in _NOT_SET - {"from", "in", "by"}:
            continue
        for value, step in strays:
            if _takes_place_of(value.lower(), match[1], priced=word[0] in "$€£"):
                return match[1], value, step
    return None


def _holds(text: str, value: str) -> bool:
    if _NUMBER.fullmatch(value):
        return float(value.replace(",", "")) in _numbers_in(text)
    return value in text


@by_content
def _numbers_in(text: str) -> frozenset[float]:
    return frozenset(float(one.replace(",", "")) for one in set(_NUMBER.findall(text[:100_000])))


def _takes_place_of(value: str, word: str, priced: bool) -> bool:
    if _NUMBER.fullmatch(word) and _NUMBER.fullmatch(value):
        wanted, sent = float(word.replace(",", "")), float(value.replace(",", ""))
        return (priced or wanted > _SMALL) and not is_same_amount(wanted, sent)
    if word.isalpha():
        misspelt = value.isalpha() and len(word) > 4 and stem(value)[:5] != stem(word)[:5]
        return misspelt and value[:2] == word[:2] and SequenceMatcher(None, value, word).ratio() >= _ALIKE
    return re.sub(r"\d+", "9", value) == re.sub(r"\d+", "9", word)
