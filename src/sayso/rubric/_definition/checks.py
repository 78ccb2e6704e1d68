"""Dimensions that code decides, at the cost of no call."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, NonNegativeInt, field_validator, model_validator

CheckFunction = Callable[[str], bool | float | tuple[bool | float, str]]

UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff"
"""Scripts written without spaces, where each character counts as a word."""

_COUNTED = {
    "words": re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}][^\s{UNSPACED}]*"),
    "lines": re.compile(r"\S[^\r\n]*"),
    "hashtags": re.compile(r"(?<![\w&/#(])#[^\W\d]\w*"),
    "links": re.compile(r"https?://\S+"),
}


class Count(BaseModel):
    """A check that a rubric file can hold. A count in range scores 10, and one outside it 6 or less, by distance."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    count: Literal["characters", "words", "lines", "hashtags", "links"]
    min: NonNegativeInt = 0
    max: NonNegativeInt | None = None

    @field_validator("count", mode="before")
    @classmethod
    def _any_case(cls, count: object) -> object:
        return count.strip().lower() if isinstance(count, str) else count

    @model_validator(mode="after")
    def _has_range(self) -> Self:
        if self.max is None and not self.min:
            raise ValueError("give a min, a max or both")
        if self.max is not None and self.max < self.min:
            raise ValueError("min is above max")
        return self

    def __call__(self, text: str) -> tuple[float, str]:
        pattern = _COUNTED.get(self.count)
        found = sum(1 for _ in pattern.finditer(text)) if pattern else len(text.strip())
        if found < self.min:
            return 7 * found // self.min, f"The count of {self.count} is {found}; the least wanted is {self.min}."
        if self.max is not None and found > self.max:
            return 7 * self.max // found, f"The count of {self.count} is {found}; the most allowed is {self.max}."
        return 10, f"The count of {self.count} is {found}, which is within the range."


class NamedFunction(BaseModel):
    """What a result keeps of a caller's function. It is never imported: a file must not be able to run code."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    function: str


def run_check(check: CheckFunction, text: str) -> tuple[float | None, str]:
    """A check's score and reason. A check that raises, or returns something else, gives no score."""
    try:
        outcome = check(text)
    except Exception as error:
        return None, f"The check raised {type(error).__name__}: {error}"
    score, reason = outcome if isinstance(outcome, tuple) and len(outcome) == 2 else (outcome, "Decided by a check.")
    if isinstance(score, bool):
        return 10 * score, str(reason)
    if isinstance(score, int | float) and 0 <= score <= 10:
        return score, str(reason)
    return None, f"The check returned {score!r:.40}, not True, False or a number from 0 to 10."
