"""The errors shared by every engine."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sayso.gate import Verdict


class SaysoError(Exception):
    """The base of every error that sayso raises."""


class InputError(SaysoError, ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class MissingExtraError(SaysoError, ImportError):
    """An optional dependency is absent. The message gives the install command."""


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
