"""One pass of a draft through the stages of a review."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from sayso import _telemetry as telemetry
from sayso._procedure import Call, Procedure
from sayso._terminal import describe
from sayso.gate import Gate, GateStream, Verdict
from sayso.gate._gate import with_tools
from sayso.review._results import Draft, Review, StageResult, logger
from sayso.review._stages import AnyStage
from sayso.review._verification import Verification, stages_after

# Below this much text the gate takes less time than a hop to a worker thread is worth.
_INLINE_CHARS = 20_000


@dataclass(frozen=True)
class Pipeline:
    """The gate, the verifier and then `stages`. `always` and `fail_closed` are those of `Reviewer`."""

    gate: Gate | None
    verification: Verification | None
    stages: Sequence[AnyStage]
    always: bool
    fail_closed: bool

    @property
    def clears_sentences(self) -> bool:
        """Whether a sentence can be cleared before the draft is whole. A model verifier needs the whole draft."""
        verification = self.verification
        return self.gate is not None and (not verification or verification.is_local or verification.when == "risk")

    @property
    def stream_decides(self) -> bool:
        """Whether a draft whose sentences were all cleared is sure to pass."""
        return self.clears_sentences and not self.always and all(stage.costly for stage in self.stages)

    @property
    def gate_decides(self) -> bool:
        """Whether a draft that the gate passes is sure to pass."""
        return self.stream_decides and (not self.verification or self.verification.when == "risk")

    def examine(
        self,
        draft: Draft,
        recheck: Collection[str] = (),
        checked: GateStream | Verdict | None = None,
        for_gate: Draft | None = None,
    ) -> Procedure[Review]:
        """Run the stages once.

        Args:
            recheck: The stages that objected to the previous draft, and so see this one too.
            checked: A stream that has already read this text against this evidence, or the gate's verdict on it.
            for_gate: The draft with further evidence, which only the gate and the verifier may see.
        """
        verdict, for_gate = Verdict(), for_gate or draft
        results: tuple[StageResult, ...] = ()
        if self.gate:
            try:
                check = partial(run_gate, self.gate, for_gate) if checked is None else partial(_close, checked)
                verdict = (yield Call(check)) if is_large(draft) else check()
                risk = verdict.status == "RISK"
                results = (StageResult("revise" if risk else "ship", verdict.to_prompt() if risk else "", name="gate"),)
            except Exception as error:
                outcome = "counts as a risk" if self.fail_closed else "goes on unchecked (see fail_closed)"
                logger.exception("The gate stage failed, so the draft %s: %s", outcome, describe(error))
                results = (StageResult("failed", describe(error), name="gate"),)
        if self.verification:
            try:
                verdict = yield from self.verification.verify(for_gate, verdict)
            except Exception as error:
                verdict = replace(verdict, degraded=(failed_stage("verifier", error).feedback,))
            results = stages_after(verdict, results)
        review = Review(draft.text, verdict, results, self.fail_closed)
        for stage in self.stages:
            result = StageResult("skipped")
            if not stage.costly or self.always or review.objections or stage.name in recheck:
                try:
                    result = yield from stage._examine(replace(draft, earlier=review.stages))
                except Exception as error:
                    result = failed_stage(stage.name, error)
            review = replace(review, stages=(*review.stages, replace(result, name=stage.name)))
        return review


def run_gate(gate: Gate, draft: Draft) -> Verdict:
    return with_tools(draft.tools, gate.check, draft.text, draft.messages, draft.sources)


def is_large(draft: Draft) -> bool:
    """Whether checking it could stall an event loop."""
    messages = sum(len(message.content) for message in draft.messages or ())
    return len(draft.text) + messages + sum(len(source.text) for source in draft.sources or ()) >= _INLINE_CHARS


def failed_stage(name: str, error: Exception) -> StageResult:
    logger.warning("The %s stage failed: %s", name, describe(error))
    return StageResult("failed", describe(error), name=name)


def record_repair(rejected: dict[str, Any], review: Review, seconds: float) -> None:
    """Tell telemetry whether a rewrite cleared the objections to the draft before it."""
    telemetry.record("repair", {**rejected, "cleared": review.status == "PASS"}, seconds=seconds)


def _close(checked: GateStream | Verdict) -> Verdict:
    if isinstance(checked, Verdict):
        return checked
    checked.close()
    return checked.verdict
