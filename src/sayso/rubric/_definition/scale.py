"""The scale that a judge marks on, and signs that a dimension was written for another."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MAX_MARK = 100
RANGE = re.compile(r"(\d{1,3})(?: ?(?:[-–—]|\.\.|to) ?(\d{1,3}))?")

_FROM_BOTTOM = r"\b[01](?: \([^()]{1,40}\))? ?(?:[-–—]|to|and) ?(\d{1,3})\b"
# "Rate it on 1 to 3 examples" counts something else.
_NO_NOUN = r"(?= ?(?:[^\w\s%]|$)| (?:where|with|for|on|by|based|how|in|scale|points?)\b)"
_TOP_IN_WORDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:scale|scor(?:e[sd]?|ing)|rat(?:e[sd]?|ing)|graded?|mark)\b[^.\d]{{0,60}}{_FROM_BOTTOM}{_NO_NOUN}",
        rf"{_FROM_BOTTOM} (?:scale|rating|score|likert)\b",
        r"\b(\d{1,3})[- ]point (?:scale|likert)\b",
        rf"\b(?:score|rate|rating|grade|mark)\b[^.]{{0,40}}\bout of (\d{{1,3}})\b{_NO_NOUN}",
    )
]
_ANCHOR = re.compile(r"(?<![\w.])(\d{1,3}) ?=|\b(?:score|give|rate)(?: of| it)?(?: an?)? (\d{1,3})(?::| if| for| when)")


class Scale(BaseModel):
    """The lowest and the highest mark. It may be written as `1-5`, `[1, 5]`, or `5` for 0 to 5."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    min: int = Field(default=0, ge=0, le=MAX_MARK)
    max: int = Field(default=10, ge=0, le=MAX_MARK)

    @model_validator(mode="before")
    @classmethod
    def _from_range(cls, scale: Any) -> Any:
        if isinstance(scale, Mapping):
            return {str(key).lower(): value for key, value in scale.items()}
        written = "-".join(map(str, scale)) if isinstance(scale, list | tuple) else str(scale)
        if not (match := RANGE.fullmatch(written.strip())):
            raise ValueError(f"{scale!r:.40} is not a range such as 1-5")
        return {"min": match[1], "max": match[2]} if match[2] else {"max": match[1]}

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        return self

    def __str__(self) -> str:
        return f"{self.min} to {self.max}"

    def score(self, mark: float) -> float:
        """A mark as a score from 0 to 10."""
        score = round(10 * (mark - self.min) / (self.max - self.min), 2)
        return int(score) if score == int(score) else score

    def mark(self, score: float) -> float:
        """A score from 0 to 10 as a mark."""
        return self.min + score * (self.max - self.min) / 10


TEN = Scale()


@lru_cache(maxsize=1024)
def top_mark_in(text: str) -> int | None:
    """The top of the scale that English criteria speak of, as in "rate it from 1 to 5" or "1 = poor, 5 = good"."""
    text = " ".join(text.split())
    if match := next(filter(None, (pattern.search(text) for pattern in _TOP_IN_WORDS)), None):
        return int(match[1])
    anchors = {int(equals or worded) for equals, worded in _ANCHOR.findall(text.lower())}
    return max(anchors) if len(anchors) > 1 and min(anchors) <= 1 else None
