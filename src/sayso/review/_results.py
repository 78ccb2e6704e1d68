"""What a review stage is given, and what a review returns."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sayso._telemetry import rule_ids
from sayso._tools import Tool
from sayso.gate import Verdict
from sayso.messages import Message, Source
from sayso.models import ModelLike

Report = dict[str, Any]
"""A wrapper's verdict as plain JSON. docs/integrate/wrappers.md lists its keys."""

KEY = "sayso"
"""Where a result, a state or a message's metadata holds the report."""

logger = logging.getLogger("sayso")


@dataclass(frozen=True, slots=True)
class StageResult:
    """One stage's view of one draft.

    Attributes:
        decision: `ship`, `revise` (a rewrite could fix it) or `hold` (it could not). The pipeline itself gives
            `skipped` to a costly stage that was not needed, and `failed` to one that gave no usable result.
        feedback: What the author should change, or why the stage failed.
        detail: Plain JSON for the application.
        name: The stage's name, filled in by the pipeline.
    """

    decision: Literal["ship", "revise", "hold", "skipped", "failed"]
    feedback: str = ""
    detail: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON, as a verdict lists it under `stages`."""
        return {"name": self.name, "decision": self.decision, "feedback": self.feedback, "detail": dict(self.detail)}


@dataclass(frozen=True, slots=True)
class Draft:
    """An answer under review, with its evidence.

    Attributes:
        text: The answer.
        question: The user's latest message.
        messages: The conversation before the answer, or None if it is not known.
        sources: The documents that were retrieved for it, or None if they are not known.
        earlier: The results of the stages that have already seen this draft.
        author: The model that wrote it, where a wrapper knows it. It is the judge when no other is named.
        tools: The tools that the model was given.
    """

    text: str
    question: str = ""
    messages: Sequence[Message] | None = None
    sources: Sequence[Source] | None = None
    earlier: tuple[StageResult, ...] = ()
    author: ModelLike | None = None
    tools: Sequence[Tool] = ()


@dataclass(frozen=True, slots=True)
class Review:
    """The outcome for the last draft.

    Attributes:
        answer: That draft.
        verdict: The gate's verdict on it, or the verifier's if there is one.
        stages: Each stage's result for it, in order.
        fail_closed: Whether a failed stage counts as a risk.
        rejected: The reviews of the drafts that were sent back before it.
    """

    answer: str
    verdict: Verdict
    stages: tuple[StageResult, ...]
    fail_closed: bool = False
    rejected: tuple[Review, ...] = ()

    @property
    def status(self) -> Literal["PASS", "RISK"]:
        """RISK when any stage objects. Only the verifier can overrule one, and only the gate."""
        return "RISK" if self.objections else "PASS"

    @property
    def objections(self) -> tuple[StageResult, ...]:
        """The stages that put the draft at risk."""
        against = ("revise", "hold", "failed") if self.fail_closed else ("revise", "hold")
        return tuple(stage for stage in self.stages if stage.decision in against)

    @property
    def repairable(self) -> bool:
        """Whether a rewrite could meet every objection."""
        return {stage.decision for stage in self.objections} == {"revise"}

    def to_prompt(self) -> str:
        """The repair instruction: the feedback of every stage that asks for a revision."""
        return "\n\n".join(dict.fromkeys(stage.feedback for stage in self.stages if stage.decision == "revise"))

    def summary(self) -> dict[str, Any]:
        """The rules and stages that objected. It quotes nothing, so it is safe to send with the repaired answer."""
        return {"rules": rule_ids(self.verdict.to_dict()), "stages": [stage.name for stage in self.objections]}

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON: the verdict's keys, with `status` covering every stage."""
        failed = [stage for stage in self.stages if stage.decision == "failed"]
        return {
            **self.verdict.to_dict(),
            "status": self.status,
            "stages": [stage.to_dict() for stage in self.stages],
            "repairs": len(self.rejected),
            "rejected": [review.summary() for review in self.rejected],
            "degraded": [fault(stage.name, stage.feedback) for stage in failed],
        }


def fault(part: str, reason: str) -> dict[str, str]:
    return {"part": part, "reason": reason}
