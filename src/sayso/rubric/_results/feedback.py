"""Turn a result into things to do, under the caller's policy."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from textwrap import shorten
from typing import Any, Literal

from sayso._options import check_int, check_number
from sayso.rubric._definition.rubric import Dimension
from sayso.rubric._results.records import Coverage, DimensionEvidence, Score

_QUOTES_SHOWN = 3


@dataclass(frozen=True)
class FeedbackPolicy:
    """What `Assessment.feedback` reports as a finding. There is no built-in pass mark.

    Attributes:
        minimum_score: A dimension with evidence that scores below this is a quality gap.
        include_strengths: List the dimensions that reach the minimum, so that a revision keeps them.
        max_findings: The most findings to give. A coverage gap is always among them.

    Example:
        feedback = result.feedback(FeedbackPolicy(minimum_score=7))
        if feedback.needs_revision:
            print(feedback.to_prompt())
    """

    minimum_score: float | None = None
    include_strengths: bool = True
    max_findings: int = 20

    def __post_init__(self) -> None:
        if self.minimum_score is not None:
            check_number("minimum_score", self.minimum_score, 0, 10)
        check_int("max_findings", self.max_findings, 1)


@dataclass(frozen=True)
class Finding:
    """One shortcoming in an assessment: weak evidence, a low score, or text that the judge did not get to.

    Attributes:
        message: What is wrong.
        action: What to do about it.
        quotes: Passages of the target that were cited against the dimension.
    """

    kind: Literal["evidence_gap", "quality_gap", "coverage_gap"]
    message: str
    action: str
    dimension_id: str | None = None
    dimension_name: str | None = None
    score: float | None = None
    quotes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Feedback:
    """What to improve in an assessed text.

    Attributes:
        findings: The gaps, the most costly first.
        strengths: The names of the dimensions that reach the policy's minimum.
        needs_revision: Whether rewriting could help. It cannot when the only finding is a coverage gap.
    """

    policy: FeedbackPolicy
    findings: tuple[Finding, ...]
    strengths: tuple[str, ...]
    needs_revision: bool

    def to_dict(self) -> dict[str, Any]:
        """The feedback as plain JSON data."""
        findings = [{**asdict(finding), "quotes": list(finding.quotes)} for finding in self.findings]
        return {**asdict(self), "findings": findings, "strengths": list(self.strengths)}

    def to_json(self, indent: int | None = 2) -> str:
        """The feedback as JSON text."""
        return json.dumps(self.to_dict(), indent=indent)

    def to_prompt(self) -> str:
        """An instruction for the model that wrote the target."""
        if self.needs_revision:
            lines = ["Revise the text to close these gaps. Add no fact that you cannot back."]
        else:
            lines = ["The assessment asks for no change to the text."]
        for finding in self.findings:
            lines.append(f"- {finding.kind}: {finding.message} {finding.action}")
            lines.extend(f"  Cited against: {json.dumps(quote, ensure_ascii=False)}" for quote in finding.quotes)
        if self.strengths:
            lines.append(f"Keep what already works: {', '.join(self.strengths)}.")
        return "\n".join(lines)


def build_feedback(
    rows: list[tuple[Dimension, DimensionEvidence, Score]], coverage: Coverage, policy: FeedbackPolicy
) -> Feedback:
    findings, strengths = [], []
    for dimension, evidence, score in sorted(rows, key=lambda row: row[0].weight * ((row[2].score or 0) - 10)):
        if score.score is None:
            continue
        if finding := _finding(dimension, evidence, score, policy.minimum_score):
            findings.append(finding)
        elif policy.include_strengths and policy.minimum_score is not None:
            strengths.append(dimension.name)
    gap = _coverage_gap(coverage, [score for _, _, score in rows])
    return Feedback(policy, (*findings[: policy.max_findings - len(gap)], *gap), tuple(strengths), bool(findings))


def _finding(dimension: Dimension, evidence: DimensionEvidence, score: Score, minimum: float | None) -> Finding | None:
    against = [cited.quote for cited in evidence.citations if cited.stance == "against" and cited.origin == "target"]
    about = (dimension.id, dimension.name, score.score, tuple(against[:_QUOTES_SHOWN]))
    wanted = " ".join((dimension.description or dimension.evidence_instructions or dimension.name).split())
    if evidence.hedge or not evidence.evidence_found:
        state = "the evidence is weak" if evidence.evidence_found else "nothing in the text was cited for it"
        action = f"Show this plainly, if it is true: {wanted}"
        return Finding("evidence_gap", f"{dimension.name}: {state}.", action, *about)
    if minimum is not None and score.score is not None and score.score < minimum:
        message = f"{dimension.name} scored {score.score:g}, below the minimum of {minimum:g}. {score.score_rationale}"
        if any(clamp.rule == "docs_only" for clamp in score.clamps):
            message += " Only documentation backs it."
        return Finding("quality_gap", message.strip(), f"Aim for this: {wanted}", *about)
    return None


def _coverage_gap(coverage: Coverage, scores: list[Score]) -> list[Finding]:
    """Text that was not inspected and dimensions that were not scored: neither says anything about the target."""
    causes = list(coverage.limitations) if coverage.status == "partial" else []
    if unscored := [entry.dim_name for entry in scores if entry.score is None]:
        causes.insert(0, f"Not scored: {', '.join(unscored)}.")
    if not causes:
        return []
    action = "Assess it again before relying on the result. Do not change the text for this."
    return [Finding("coverage_gap", shorten(" ".join(causes), 600), action)]
