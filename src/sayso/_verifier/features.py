"""Measure how much a sentence adds to the evidence."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import log1p
from typing import NamedTuple

from sayso._verifier.corpus import Corpus
from sayso._verifier.fields import Mismatch, mismatches
from sayso._verifier.statements import FactSentence
from sayso._verifier.word_keys import LISTS, NEUTRAL, WORD, key_of

# The sign that each weight must have, so that no quirk of the fitted data can make an addition look safe.
SIGNS = {
    "new_share": 1,
    "new_run": 1,
    "new_names": 1,
    "new_item": 1,
    "new_with_figure": 1,
    "new_pairs": 1,
    "unknown_field": 1,
    "off_field": 1,
    "on_field": 1,
    "maybe_field": 1,
    "hedged": -1,
}
_FIGURE = re.compile(r"(?<!\w)(?<![^\W\d]-)\d+")
# A time is written in too many ways to be compared digit by digit.
_CLOCK = re.compile(r"(?i)\d ?[ap]\.?m\b|\d:\d")


class Word(NamedTuple):
    text: str
    key: str
    is_new: bool
    is_name: bool


@dataclass(frozen=True, slots=True)
class Comparison:
    """A sentence compared with the evidence.

    Attributes:
        words: Its content words. Figures are left to the gate.
        measures: The features that do not depend on how much each new word counts.
    """

    words: list[Word]
    mismatches: list[Mismatch]
    listed: bool
    has_new_figure: bool
    measures: dict[str, float]

    def novelty(self, mild: Mapping[str, float]) -> float:
        """How many different words are new. A name counts double."""
        return sum({word.key: mild.get(word.key, 1.0) + word.is_name for word in self.words if word.is_new}.values())

    def features(self, mild: Mapping[str, float]) -> dict[str, float]:
        """All the features. `mild` gives the weights of the words that count for less than 1 when they are new."""
        counts = [mild.get(word.key, 1.0) * word.is_new for word in self.words]
        share = sum(counts) / (len(counts) + 1)
        return {
            "new_share": share,
            "new_run": log1p(max(sum(run) for _, run in groupby(counts, bool))),
            "new_item": share * self.listed,
            "new_with_figure": log1p(self.novelty(mild)) * self.has_new_figure,
            **self.measures,
        }


def compare(statement: FactSentence, corpus: Corpus) -> Comparison | None:
    """Compare a statement with the evidence, unless it has no word that carries meaning."""
    written = WORD.findall(statement.prose)
    keys = [_key_at(at, written, corpus) for at in range(len(written))]
    words = [
        Word(text, key, not corpus.has(key) and not corpus.has_kin_of(key), at > 0 and text[0].isupper())
        for at, (text, key) in enumerate(zip(written, keys, strict=True))
        if key and key not in NEUTRAL and not key.isdecimal()
    ]
    if not words:
        return None
    figures = (
        set() if _CLOCK.search(statement.prose) else set(filter(None, map(key_of, _FIGURE.findall(statement.prose))))
    )
    pairs = list(pairwise(key for key in keys if key and not key.isdecimal()))
    wrong = list(mismatches(statement.prose, corpus))
    states = {mismatch.field.state for mismatch in wrong if mismatch.plain}
    measures = {
        "new_names": log1p(len({word.key for word in words if word.is_new and word.is_name})),
        "new_pairs": sum(pair not in corpus.pairs for pair in pairs) / (len(pairs) + 1),
        **{f"{state}_field": float(state in states) for state in ("unknown", "off", "on")},
        "maybe_field": float(bool(wrong) and not states),
        "hedged": float(not LISTS["hedges"].isdisjoint(written)),
    }
    return Comparison(words, wrong, statement.listed, not all(map(corpus.has, figures)), measures)


def _key_at(at: int, written: list[str], corpus: Corpus) -> str:
    """A word's key, or that of the compound that the evidence writes it in: "e-mail" and "email"."""
    key = key_of(written[at])
    if not key or corpus.has(key):
        return key
    compounds = (key_of(one + two) for one, two in pairwise(written[max(0, at - 1) : at + 2]))
    return next(filter(corpus.has, compounds), key)
