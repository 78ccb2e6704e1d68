"""Decide whether a user's turn corrects the assistant: a linear model over cue features."""

from __future__ import annotations

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sayso._options import check_type
from sayso.memory._detection.buckets import bucket_of
from sayso.memory._detection.features import features_of, is_about_the_assistant

CORRECTION_CONFIDENCE = 0.5
ACTIVE_CONFIDENCE = 0.8
WEIGHTS = Path(__file__).with_name("detector_weights.json")

_ALMOST_ACTIVE = ACTIVE_CONFIDENCE - 0.01


@dataclass(frozen=True, slots=True)
class Detection:
    """What the detector made of one turn.

    Attributes:
        is_correction: The confidence is 0.5 or more.
        confidence: A score from 0 to 1, not a probability. From 0.8, a correction is stored as active.
        bucket: The kind of correction that the turn is, or would be.
    """

    is_correction: bool
    confidence: float
    bucket: str


@dataclass(frozen=True, slots=True)
class _LinearModel:
    bias: float
    detected_at: float
    active_at: float
    weights: dict[str, float]

    def confidence(self, features: dict[str, float]) -> float:
        """The score, on a scale where the two thresholds fall on 0.5 and 0.8 after every refit."""
        score = self.bias + sum(self.weights[name] * strength for name, strength in features.items())
        steps = (score - self.detected_at) / (self.active_at - self.detected_at)
        return 1 / (1 + math.pow(1 / ACTIVE_CONFIDENCE - 1, steps))


@cache
def _model() -> _LinearModel:
    return _LinearModel(**json.loads(WEIGHTS.read_bytes()))


def detect_correction(text: str, reply: str = "", interrupted: bool = False, rejected_tool: bool = False) -> Detection:
    """Judge whether a user's turn corrects the assistant. The cues are English.

    Args:
        text: The user's own words.
        reply: What the assistant said just before. With it, an answer to a question is told from a correction.
        interrupted: The user cut that reply short.
        rejected_tool: The words were typed into the refusal of a tool call.
    """
    check_type("text", text, str, "a string")
    check_type("reply", reply, str, "a string")
    confidence = confidence_of(text, reply, interrupted, rejected_tool)
    return Detection(confidence >= CORRECTION_CONFIDENCE, confidence, bucket_of(text, reply))


def confidence_of(text: str, reply: str, interrupted: bool, rejected_tool: bool) -> float:
    """The confidence alone, for a caller that needs no bucket unless the turn is a correction."""
    if not text or text.isspace():
        return 0.0
    features = features_of(text, reply, interrupted, rejected_tool)
    confidence = round(_model().confidence(features), 3)
    return confidence if is_about_the_assistant(features) else min(confidence, _ALMOST_ACTIVE)
