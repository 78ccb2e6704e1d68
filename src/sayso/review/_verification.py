"""The verifier as a part of a review. It goes on from the gate's verdict, and may clear the gate's findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from sayso._procedure import Call, Procedure
from sayso.errors import InputError
from sayso.gate import Evidence, Gate, GateStream, Verdict
from sayso.gate._gate import with_tools
from sayso.gate._verdict import VERIFIER_RULE, is_risk
from sayso.review._results import Draft, StageResult
from sayso.review._stages import judge_for

if TYPE_CHECKING:
    from sayso._verifier import When
    from sayso.models import ModelLike

_SHIP = StageResult("ship")


class Verification:
    """The `verify` options, validated. `tier` is `local`, a model, or `AUTHOR`."""

    def __init__(self, gate: Gate | None, tier: ModelLike | None, when: When, threshold: float | None) -> None:
        from sayso._verifier import check_options

        if gate is None and when == "risk":
            raise InputError('verify_when="risk" waits for the gate to object, and there is no gate.')
        self.is_local = isinstance(tier, str) and tier == "local"
        check_options(when, threshold, is_local=self.is_local, prefix="verify_")
        self.when, self._gate, self._threshold = when, gate or Gate(), threshold
        self._judge = None if self.is_local else judge_for(tier, "verify=True")

    def verify(self, draft: Draft, verdict: Verdict) -> Procedure[Verdict]:
        """Add to the gate's verdict. If the model fails, the gate's verdict stands, with `degraded`."""
        from sayso._verifier import Verifier

        if self.when == "risk" and verdict.status == "PASS":
            return verdict
        verifier = Verifier(self._judge and self._judge(draft), self.when, self._threshold)
        given = draft.text, self._evidence(draft), verdict
        verified: Verdict = yield Call(partial(verifier.verify, *given), partial(verifier.verify_async, *given))
        return verified

    def guard_stream(self, stream: GateStream, draft: Draft) -> GateStream:
        """Make a stream stop at the local verifier's objections too. A model verifier leaves it as it is."""
        from sayso._verifier import VerifiedStream

        return VerifiedStream(stream, self._evidence(draft), self._threshold) if self.is_local else stream

    def _evidence(self, draft: Draft) -> Evidence:
        return with_tools(draft.tools, self._gate.evidence, draft.messages, draft.sources)


def stages_after(verdict: Verdict, before: Sequence[StageResult]) -> tuple[StageResult, ...]:
    """The gate's stage, if it ran, and the verifier's. Each objects if a finding that it raised still stands."""
    if verdict.degraded:
        return (*before, StageResult("failed", verdict.degraded[0], name="verifier"))
    objectors = {"verifier" if claim.rule_id == VERIFIER_RULE else "gate" for claim in verdict.claims if is_risk(claim)}
    revise = StageResult("revise", verdict.to_prompt())
    return tuple(
        stage if stage.decision == "failed" else replace(revise if stage.name in objectors else _SHIP, name=stage.name)
        for stage in (*before, replace(_SHIP, name="verifier"))
    )
