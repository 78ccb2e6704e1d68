"""The stages that follow the gate: a caller's own, the rubric and the critic."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, cast

from sayso._options import check_type
from sayso._procedure import Procedure, call_function
from sayso.errors import InputError
from sayso.messages import to_json
from sayso.models._calls import ask
from sayso.review._critic import criticise
from sayso.review._grading import grade
from sayso.review._results import Draft, StageResult

if TYPE_CHECKING:
    from sayso.models import Model, ModelLike
    from sayso.rubric import RubricLike

Check = Callable[[Draft], "StageResult | str | Awaitable[StageResult | str | None] | None"]

AUTHOR = "the draft's author"
"""In place of a judge: the model that wrote the draft."""


@dataclass(frozen=True)
class Stage:
    """A check of your own.

    Attributes:
        name: Names the stage in results.
        check: A sync or async function of the `Draft`. It returns None to ship, text to ask for a revision with that
            feedback, or a `StageResult`. If it raises, the stage has failed.
        costly: Run it only when an earlier stage objects, unless the reviewer has `always=True`.

    Example:
        brief = Stage("brief", lambda draft: "Shorten it." if len(draft.text) > 500 else None)
        reviewer = sayso.Reviewer(stages=[brief])
    """

    name: str
    check: Check
    costly: bool = False

    def __post_init__(self) -> None:
        check_type("a stage", self.check, Callable, "a function of the draft")

    def _examine(self, draft: Draft) -> Procedure[StageResult]:
        result = yield call_function(self.check, draft)
        if result is None or isinstance(result, str):
            return StageResult("revise", result) if result else StageResult("ship")
        if not isinstance(result, StageResult):
            raise InputError(f"a stage returns None, text or a StageResult, not {type(result).__name__}.")
        # The result goes into checkpoints, which take only plain JSON.
        return replace(result, detail=json.loads(to_json(dict(result.detail))))


class RubricStage:
    """Asks for a revision on an evidence or quality gap, and never for a coverage gap alone."""

    name = "rubric"
    costly = True

    def __init__(self, rubric: RubricLike, judge: ModelLike | None, minimum_score: float | None) -> None:
        from sayso.rubric import FeedbackPolicy, load_rubric

        self._rubric = load_rubric(rubric)
        self._policy = FeedbackPolicy(minimum_score=minimum_score)
        self._judge = judge_for(judge, "a rubric")

    def _examine(self, draft: Draft) -> Procedure[StageResult]:
        result = yield from grade(draft, {"model": self._judge(draft), "rubric": self._rubric})
        feedback, detail = result.feedback(self._policy), result.to_dict()
        if feedback.needs_revision:
            return StageResult("revise", feedback.to_prompt(), detail)
        # A draft that the judge did not read or score in full has not passed.
        if gap := next((finding for finding in feedback.findings if finding.kind == "coverage_gap"), None):
            return StageResult("failed", gap.message, detail)
        return StageResult("ship", detail=detail)


class CriticStage:
    """A model reads the draft against the evidence, for the claims that the gate has no rule for."""

    name = "critic"
    costly = True

    def __init__(self, judge: ModelLike | None) -> None:
        self._judge = judge_for(judge, "a critic")

    def _examine(self, draft: Draft) -> Procedure[StageResult]:
        model = self._judge(draft)
        return ask(criticise(draft, model), model)


AnyStage = Stage | RubricStage | CriticStage


def judge_for(spec: ModelLike | None, purpose: str) -> Callable[[Draft], Model]:
    """Resolve a model now, so that a bad name fails at construction. `AUTHOR` is resolved for each draft."""
    from sayso.models import resolve_model

    if spec is None:
        raise InputError(f'{purpose} needs a model, such as model="ollama:qwen3".')
    if spec is AUTHOR:
        return lambda draft: resolve_model(cast("ModelLike", draft.author))
    model = resolve_model(spec)
    return lambda draft: model
