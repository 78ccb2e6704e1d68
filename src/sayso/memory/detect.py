"""Decide whether a user's turn corrects the assistant."""

from __future__ import annotations

import re
from dataclasses import dataclass

from sayso.memory.buckets import bucket_of

ACTIVE_CONFIDENCE = 0.75
_CUE = re.compile(r"(?i)^(?:no, |don't|stop|never)|\b(?:wrong|i told you|you said|still broken)\b")


@dataclass(frozen=True, slots=True)
class Detection:
    """What the detector made of one turn."""

    is_correction: bool
    confidence: float
    bucket: str


def detect_correction(text: str, reply: str = "", interrupted: bool = False, rejected_tool: bool = False) -> Detection:
    """Judge one turn of the user's."""
    found = bool(_CUE.search(text[:2000]))
    return Detection(found, 0.9 if found else 0.1, bucket_of(text, reply))
