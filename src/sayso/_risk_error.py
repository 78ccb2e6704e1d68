"""The error for an answer that was held. It is apart from `errors`, which the gate imports, as it holds a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sayso.errors import SaysoError

if TYPE_CHECKING:
    from sayso.gate import Verdict


class RiskError(SaysoError):
    """An answer was at risk, and the caller chose to raise.

    It is neither a `ValueError` nor a `TypeError`, which LlamaIndex swallows. The message never holds the draft,
    because retry middleware delivers an exception's text as the answer.

    Attributes:
        verdict: The gate's verdict on the draft.
        report: The whole review as plain JSON, the draft included.
    """

    def __init__(self, verdict: Verdict, report: dict[str, Any] | None = None) -> None:
        rules = sorted({claim.rule_id for claim in verdict.findings if not claim.excepted})
        cause = f"nothing in this run backs it ({', '.join(rules)})" if rules else "it did not pass review"
        super().__init__(f"sayso held the answer: {cause}.")
        self.verdict = verdict
        self.report = report or {}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.verdict, self.report)
