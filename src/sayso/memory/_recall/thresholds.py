"""How near a correction must be to a prompt, which depends on the embedder."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import cache
from importlib import resources

import numpy as np

from sayso.memory._embedding.embedders import same_space
from sayso.memory._recall.index import Scores
from sayso.memory._wording.keywords import is_latin
from sayso.memory._wording.statements import is_personal

MINILM_TAG = "384:9ac249a49b7e5fad9f924d61ab449904:minilm"
MINILM_THRESHOLD = 0.23
NOMIC_THRESHOLD = 0.5
DEFAULT_THRESHOLD = 0.3
# How much a prompt with a definite subject resembles the typical request.
_USUAL_LIKENESS = 0.03
_IMPERSONAL = 0.15


@dataclass(frozen=True, slots=True)
class Cutoffs:
    """The scores that a match must reach.

    Attributes:
        threshold: The least score of the best match.
        floor: The least score of the others.
        discount: What is taken from the score of a row that shares no keyword with the prompt.
    """

    threshold: float
    floor: float
    discount: float = 0.0


@cache
def typical_request() -> Scores:
    """MiniLM's mean vector of `tests/memory/fixtures/requests.txt`, which are of every kind and on no one subject."""
    text = resources.files(__package__).joinpath("typical_request.json").read_text("utf-8")
    return np.array(json.loads(text), np.float32)


def can_read(tag: str, text: str) -> bool:
    """MiniLM gives all texts in another script nearly the same vector. Other embedders are trusted."""
    return is_latin(text) or not same_space(tag, MINILM_TAG)


def cutoffs_for(tag: str, query: Scores | None, rows: int, threshold: float | None, prompt: str = "") -> Cutoffs:
    """The cutoffs for a prompt's vector from the embedder with this tag. A caller's threshold is taken as it is."""
    if query is None or not same_space(tag, MINILM_TAG):
        if threshold is None:
            threshold = NOMIC_THRESHOLD if "nomic-embed-text" in tag else DEFAULT_THRESHOLD
        return Cutoffs(threshold, threshold)
    # A prompt such as "give three examples" is somewhat near to everything.
    discount = max(0.0, float(query @ typical_request()) - _USUAL_LIKENESS)
    if threshold is not None:
        return Cutoffs(threshold, threshold, discount)
    # The more corrections there are, the nearer the nearest one comes by chance.
    threshold = MINILM_THRESHOLD + min(0.1, 0.05 * math.log10(max(1, rows / 25)))
    # "Name a common pet" shares a theme with a user's fear of dogs, which does not bear on it.
    discount += _IMPERSONAL if prompt and not is_personal(prompt) else 0
    return Cutoffs(threshold, 0.8 * threshold, discount)
