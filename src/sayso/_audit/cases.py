"""What an audit keeps, as plain JSON. Every text in it is masked. The review queue stores these shapes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, NotRequired, TypedDict

Outcome = Literal["flagged_corrected", "flagged_not_corrected", "corrected_not_flagged"]

OUTCOMES: dict[Outcome, str] = {
    "flagged_corrected": "Flagged, then corrected",
    "flagged_not_corrected": "Flagged, not corrected",
    "corrected_not_flagged": "Corrected, not flagged",
}
SUPPORTS = ("supported", "unsupported", "contradicted", "unchecked")


class DecidingLine(TypedDict):
    """The line of evidence that decided a claim. `line` counts within that text, and `log_line` within the log."""

    kind: str
    tool: str | None
    call: str
    line: int
    log_line: int | None
    text: str


class AuditFinding(TypedDict):
    """A claim that is not supported. `text` is `answer[start:end]`, in code points."""

    rule_id: str
    severity: str
    support: str
    text: str
    start: int
    end: int
    why: str
    evidence: DecidingLine | None
    excepted: NotRequired[str]


class AuditAnswer(TypedDict):
    """An answer in its setting. `prompt` is the task that it answers."""

    source: str
    line: int | None
    timestamp: str | None
    prompt: str
    answer: str
    findings: list[AuditFinding]
    trace_id: NotRequired[str]
    thread_id: NotRequired[str]


class CorrectionContext(TypedDict):
    """For a turn that corrects the assistant: its bucket, and the texts around it."""

    bucket: str
    confidence: float
    prompt: str
    reply: str
    repair: str


class Reaction(TypedDict):
    text: str
    source: str
    line: int | None
    timestamp: str | None
    correction: CorrectionContext | None


class AuditCase(AuditAnswer):
    """An answer with the user's next turn. It has no outcome when its findings are minor and nobody objected."""

    outcome: Outcome | None
    next_turn: Reaction | None


def is_risk(finding: AuditFinding) -> bool:
    """Whether this finding alone makes its answer RISK."""
    return finding["severity"] != "low"


def severity_rank(finding: Mapping[str, Any]) -> int:
    """Higher is worse: by severity, and within one, a claim that the evidence contradicts."""
    return 2 * ("low", "med", "high").index(finding["severity"]) + bool(finding["support"] == "contradicted")
