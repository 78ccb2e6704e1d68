"""The parts of an assessment's result. Their JSON is a stored format: add keys, and never change what one means."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel, ConfigDict

from sayso.rubric._texts.documents import Origin, SourceClass

SCHEMA_VERSION = "1.1"
FIRST_VERSION = "1.0"
"""A result with no reference answer and no scale of its own keeps this version, so that earlier releases open it."""

Stance = Literal["for", "against"]
Confidence = Literal["high", "medium", "low"]
Number = int | float


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True)


class _Range(FrozenModel):
    """Characters `start` to `end` of the document with this `origin` and `file`. Lines count from 1."""

    origin: Origin
    file: str
    start: int
    end: int
    line: int
    end_line: int


class Citation(_Range):
    """A sentence or line that the judge cited. sayso cuts the quote from the input, so the judge cannot alter it."""

    quote: str
    stance: Stance
    evidence_id: str
    location: str
    source_class: SourceClass


class RejectedCitation(FrozenModel):
    """What the judge offered as a citation, and why it is none."""

    offered: str
    reason: str


class DimensionEvidence(FrozenModel):
    """What was cited for one dimension. `evidence_found` needs an accepted citation of the target itself."""

    dim_id: str
    dim_name: str
    evidence_found: bool
    confidence: Confidence
    hedge: bool
    citations: list[Citation] = []
    rejected_citations: list[RejectedCitation] = []
    evidence_summary: str
    source_class_mix: dict[SourceClass, int] = {}


class Clamp(FrozenModel):
    """A rule that moved the judge's score."""

    rule: Literal["hedged", "no_evidence", "docs_only"]
    before: Number
    after: Number


class Score(FrozenModel):
    """One dimension's score. Where there is none, `unscored_reason` and `unscored_stage` say why.

    `score` is from 0 to 10. Where the rubric states a scale, `mark` is what the judge gave on it, before any clamp.
    """

    dim_id: str
    dim_name: str
    score: Number | None
    mark: Number | None = None
    score_rationale: str = ""
    evidence_drove_score: str = ""
    hedge_applied: bool = False
    citation_source_weight: float = 0.0
    decided_by: Literal["judge", "check"] = "judge"
    clamps: list[Clamp] = []
    unscored_reason: str | None = None
    unscored_stage: Literal["evidence", "score"] | None = None


class DimensionSummary(FrozenModel):
    """One dimension in brief."""

    dim_id: str
    name: str
    score: Number | None
    weight: Number
    hedge: bool


class Gap(_Range):
    """Text that the judge did not inspect for the listed dimensions."""

    cause: Literal["budget", "failure"]
    reason: str
    dim_ids: list[str]


class Skipped(FrozenModel):
    """An entry of a folder that was not read."""

    origin: Origin
    path: str
    reason: str


class Coverage(FrozenModel):
    """How much was inspected. The counts are of the target; `uninspected` also lists context and sources."""

    status: Literal["complete", "partial"]
    strategy: str = "numbered-units"
    visible_bytes: int
    total_bytes: int
    considered_sources: int
    total_sources: int
    limitations: list[str] = []
    uninspected: list[Gap] = []
    skipped: list[Skipped] = []


class DocumentHash(FrozenModel):
    """Identifies one input, so that offsets can later be matched to the right text."""

    origin: Origin
    file: str
    sha256: str
    length_chars: int


class ReceiptInputs(FrozenModel):
    intent: str
    context_path: str | None
    target_path: str
    target_hash_sha256: str
    context_hash_sha256: str
    target_length_chars: int
    context_length_chars: int
    documents: list[DocumentHash]
    masked_names: int
    loaded_words: list[str]


class ReceiptPipeline(FrozenModel):
    result_schema_version: str = FIRST_VERSION
    stage_1_rubric_dimensions: int
    stage_1_rubric_hash_sha256: str
    stage_1_rubric_source: str
    stage_2_evidence_items: int
    stage_3_scores: int
    hedge_dimensions: list[str]
    coverage: Coverage
    variant: str
    disclosures: list[str]


class Receipt(FrozenModel):
    """How a result came about. Replies from the cache count with their first cost and time."""

    receipt_version: str = "1.1"
    timestamp_utc: str
    tool_version: str
    python_version: str
    platform: str
    backend: str
    model_id: str
    calls: int
    prompt_bytes: int
    input_tokens: int | None
    output_tokens: int | None
    inputs: ReceiptInputs
    pipeline: ReceiptPipeline
    reproducibility_note: str = (
        "The hashes identify the inputs and the rubric. A judge may score them differently again."
    )
