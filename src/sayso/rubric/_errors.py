"""What an assessment raises."""

from __future__ import annotations

from typing import Any, Literal

from sayso.errors import InputError, SaysoError
from sayso.models import ModelUnavailableError

FailedStage = Literal["backend", "input", "rubric", "evidence", "score", "receipt"]


class AssessmentError(SaysoError):
    """An assessment could not be made at all. A bad reply does not raise it, but leaves a dimension unscored.

    Attributes:
        stage: Where it stopped.
    """

    def __init__(self, stage: FailedStage, message: str) -> None:
        super().__init__(message)
        self.stage = stage

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.stage, str(self))


class UnusableInputError(AssessmentError, InputError):
    """A target, an option or a rubric cannot be used."""


class JudgeUnavailableError(AssessmentError, ModelUnavailableError):
    """The judge cannot be reached."""
