"""The options of an assessment, checked before any call is made."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from sayso._options import check_int, check_type
from sayso.blind import compose_intent, mask, wrap
from sayso.errors import InputError
from sayso.messages import SourcesLike
from sayso.models import ModelLike
from sayso.rubric._loading import RubricLike
from sayso.rubric._texts.documents import IN_MEMORY

WINDOW_BYTES = 32_000
MIN_WINDOW_BYTES = 100
CACHE_FOLDER = "sayso-replies"
"""The folder of replies inside `cache_dir`. Its fixed name lets a target that contains it leave it out."""

ProgressStage = Literal["rubric", "evidence", "score", "rows"]


@dataclass(frozen=True)
class Progress:
    """What a `progress` function is told as the work advances.

    Attributes:
        stage: `rubric`, `evidence` or `score` in an assessment, and `rows` in an evaluation.
        done: How many of the stage's prompts, or of the rows, are finished.
        total: How many there are.
    """

    stage: ProgressStage
    done: int
    total: int


class JudgeOptions(TypedDict, total=False):
    """The keyword arguments that `evaluate` shares with `assess`, which describes them."""

    artifact_class: str | None
    intent: str | None
    context: str | None
    context_path: str | os.PathLike[str] | None
    target_type: str | None
    target_name: str
    context_name: str
    scope_class: str | None
    intent_debias: bool
    variant: str
    mask: Iterable[str] | None
    batch: bool
    target_window_bytes: int
    context_window_bytes: int
    budget_bytes: int | None
    cache_dir: str | os.PathLike[str] | None


class EvaluatorOptions(JudgeOptions, total=False):
    """Those that a framework's `RubricEvaluator` passes on to `assess`."""

    question: str | None
    reference: str | None
    sources: SourcesLike | None
    progress: Callable[[Progress], object] | None


class _MainOptions(TypedDict, total=False):
    """Those that come first in `help(assess)`."""

    model: ModelLike | None
    backend: ModelLike | None
    rubric: RubricLike | None


class AssessOptions(_MainOptions, EvaluatorOptions):
    """All the keyword arguments of `assess` and its variants."""


@dataclass(frozen=True)
class AssessSettings:
    """`AssessOptions`, with their defaults. The model is resolved apart from them."""

    rubric: RubricLike | None = None
    artifact_class: str | None = None
    intent: str = ""
    context: str = ""
    context_path: str | os.PathLike[str] | None = None
    question: str = ""
    reference: str = ""
    sources: SourcesLike = ()
    target_type: str = ""
    target_name: str = IN_MEMORY
    context_name: str = IN_MEMORY
    scope_class: str | None = None
    intent_debias: bool = False
    variant: str = "null"
    mask: tuple[str, ...] = ()
    batch: bool = True
    target_window_bytes: int = WINDOW_BYTES
    context_window_bytes: int = WINDOW_BYTES
    budget_bytes: int | None = None
    cache_dir: str | os.PathLike[str] | None = None
    progress: Callable[[Progress], object] | None = None

    @classmethod
    def of(cls, options: AssessOptions) -> AssessSettings:
        """Check the options. None means the default."""
        known = [field.name for field in fields(cls)]
        for name in options.keys() - {"model", "backend", *known}:
            hint = "".join(f" Did you mean {meant}?" for meant in difflib.get_close_matches(name, known, n=1))
            raise InputError(f"there is no option called {name}.{hint}")
        given: dict[str, Any] = {name: value for name, value in options.items() if name in known and value is not None}
        names = check_type("mask", given.get("mask", ()), Iterable, "a list of names")
        return cls(**{**given, "mask": (names,) if isinstance(names, str) else tuple(names)})

    def __post_init__(self) -> None:
        for name in ("intent", "context", "question", "reference", "target_type", "target_name", "context_name"):
            check_type(name, getattr(self, name), str, "text")
        for name in ("context_path", "cache_dir"):
            check_type(name, getattr(self, name), str | os.PathLike | None, "a path")
        for name in ("target_window_bytes", "context_window_bytes"):
            check_int(name, getattr(self, name), MIN_WINDOW_BYTES)
        if self.budget_bytes is not None:
            check_int("budget_bytes", self.budget_bytes, 1)
        if self.progress is not None:
            check_type("progress", self.progress, Callable, "a function")
        if self.context and self.context_path is not None:
            raise InputError("give context or context_path, not both.")
        # These calls only check scope_class, variant and mask.
        compose_intent("", scope_class=self.scope_class)
        wrap("", self.variant)
        mask("", self.mask)
