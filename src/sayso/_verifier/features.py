"""Measure how much a sentence adds to the evidence."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import log1p
from typing import NamedTuple

from sayso._verifier.corpus import Corpus, Field
from sayso._verifier.statements import FactSentence
from sayso._verifier.word_keys import LISTS, NEUTRAL, WORD, is_negation, key_of, with_compounds, words_of_name
from sayso.gate._evidence.steps import Step, Text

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
_CLAUSE_END = re.compile(
    rf"(?i);|\b(?:{'|'.join(sorted(LISTS['contrasts']))})\b|\band (?=(?:it|they|there|does|do|is|has)\b)|, and (?=the )"
)
# A word that more fields than this share does not identify any of them.
_MAX_FIELDS = 8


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


class Mismatch(NamedTuple):
    """A field that a sentence gets wrong: it is empty but mentioned, false but affirmed, or true but denied.

    Attributes:
        plain: The words clearly mean this field.
    """

    field: Field
    text: Text | Step
    plain: bool


def mismatches(prose: str, corpus: Corpus) -> Iterator[Mismatch]:
    if not corpus.fields:
        return
    for clause in _CLAUSE_END.split(prose):
        words = WORD.findall(clause)
        keys = with_compounds(words)
        denial = next((at for at, word in enumerate(words) if is_negation(word)), None)
        denied = () if denial is None else with_compounds(words[denial:])
        for key in dict.fromkeys(keys):
            found = corpus.fields.get(key)
            if not found or key in NEUTRAL or len(found) > _MAX_FIELDS or len({state for _, state in found}) > 1:
                continue
            field, text = next(iter(found.values()))
            if (
                field.state == "unknown"
                or (field.state == "off" and denial is None)
                or (field.state == "on" and key in denied)
            ):
                yield Mismatch(field, text, _is_named(field, key, keys, corpus))


def _is_named(field: Field, key: str, clause_keys: list[str], corpus: Corpus) -> bool:
    """Whether a clause clearly means a field: it has the name's last distinctive word, which has no other use."""
    own = [word for word in map(key_of, words_of_name(field.name)) if len(corpus.fields.get(word, ())) == 1]
    if key in own and own[-1] not in clause_keys:
        return False
    return field.state == "on" or key not in corpus.places or (len(own) > 1 and set(clause_keys).issuperset(own))
