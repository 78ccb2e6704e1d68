"""Score a sentence: whether it is meant to last, and whether it is about how to treat the user. Two linear models."""

from __future__ import annotations

import json
import math
from functools import cache, lru_cache
from importlib import resources
from itertools import pairwise
from typing import NamedTuple

from sayso.memory._wording.keywords import stem
from sayso.memory._wording.phrase_matcher import BREAKS, words_of
from sayso.memory._wording.vocabulary import vocabulary

WEIGHTS = "weights.json"


class SentenceScores(NamedTuple):
    """How likely a sentence is meant to last and, if it is, how likely it is about how to treat the user."""

    lasting: float
    standing: float


@cache
def _weights() -> dict[str, list[float]]:
    weights: dict[str, list[float]] = json.loads(resources.files(__package__).joinpath(WEIGHTS).read_bytes())
    return weights


@lru_cache(maxsize=1024)
def scores_of(sentence: str) -> SentenceScores:
    found = [pair for name in features_of(sentence) if (pair := _weights().get(name))]
    return SentenceScores(*(1 / (1 + math.exp(-sum(column))) for column in zip(*found, strict=True)))


def features_of(sentence: str) -> set[str]:
    """Words and cues, and the grammar that makes a sentence general: "invoices need" against "the invoice needs"."""
    words, known = words_of(sentence), vocabulary()
    shapes = ["^", *map(_shape, words)]
    return {
        "",
        f"length:{len(words).bit_length()}",
        *(f"cue:{name}" for name in known.cues.find(words)),
        *(f"manner:{known.manner[word][0]}" for word in words if word in known.manner),
        *("manner" for word in words if word in known.manner),
        *(f"first:{word}" for word in words[:1]),
        *map(stem, words),
        *shapes,
        *map(" ".join, pairwise(shapes)),
        *map(" ".join, zip(shapes, shapes[1:], shapes[2:], strict=False)),
    }


def _shape(word: str) -> str:
    known = vocabulary()
    if word in BREAKS or word in known.plain or word in known.negators or word in known.grammar:
        return word
    if word[0].isdigit():
        return "NUMBER"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        return "OWNER" if "'" in word else "PLURAL"
    return "ING" if word.endswith("ing") else "ED" if word.endswith("ed") else "WORD"
