"""Put the stages' work together as a result."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import get_args

from sayso._version import __version__
from sayso.blind import detect_valence
from sayso.rubric._definition.rubric import Dimension, Rubric
from sayso.rubric._inputs import Inputs
from sayso.rubric._judging.coverage import location, place
from sayso.rubric._judging.evidence import FoundEvidence
from sayso.rubric._judging.judge import Judge, now
from sayso.rubric._options import AssessSettings
from sayso.rubric._results.assessment import Assessment
from sayso.rubric._results.records import (
    FIRST_VERSION,
    SCHEMA_VERSION,
    Citation,
    Coverage,
    DimensionEvidence,
    DimensionSummary,
    DocumentHash,
    Receipt,
    ReceiptInputs,
    ReceiptPipeline,
    Score,
    Stance,
)
from sayso.rubric._texts.documents import Document, SourceClass, digest
from sayso.rubric._texts.units import Unit


def assemble(
    rubric: Rubric,
    findings: Mapping[str, FoundEvidence],
    scores: Mapping[str, Score],
    coverage: Coverage,
    inputs: Inputs,
    settings: AssessSettings,
    judge: Judge,
) -> Assessment:
    rows = [(dimension, scores[dimension.id]) for dimension in rubric.dimensions]
    evidence = [_evidence(dimension, findings.get(dimension.id), score) for dimension, score in rows]
    summaries = [
        DimensionSummary(
            dim_id=each.id,
            name=each.name,
            score=score.score,
            weight=each.weight,
            hedge=each.hedge or score.hedge_applied,
        )
        for each, score in rows
    ]
    hedged = [summary.name for summary in summaries if summary.hedge]
    is_frozen = settings.rubric is not None and rubric.rubric_source != "class-template"
    version = SCHEMA_VERSION if settings.reference or any(each.scale for each, _ in rows) else FIRST_VERSION
    pipeline = ReceiptPipeline(
        result_schema_version=version,
        stage_1_rubric_dimensions=len(rows),
        stage_1_rubric_hash_sha256=rubric.sha256,
        stage_1_rubric_source="provided" if is_frozen else rubric.rubric_source,
        stage_2_evidence_items=len(evidence),
        stage_3_scores=sum(score.score is not None for _, score in rows),
        hedge_dimensions=hedged,
        coverage=coverage,
        variant=settings.variant,
        disclosures=list(judge.disclosures),
    )
    read = [record.input_tokens for record in judge.records if record.input_tokens is not None]
    written = [record.output_tokens for record in judge.records if record.output_tokens is not None]
    receipt = Receipt(
        timestamp_utc=max((record.time for record in judge.records), default=now()),
        tool_version=f"sayso {__version__}",
        python_version=platform.python_version(),
        platform=f"{platform.system()}-{platform.machine()}",
        backend=judge.model.id.partition(":")[0] + "+batch" * bool(settings.batch),
        model_id=judge.model.id,
        calls=judge.calls,
        prompt_bytes=judge.prompt_bytes,
        input_tokens=sum(read) if read else None,
        output_tokens=sum(written) if written else None,
        inputs=_inputs(inputs, settings, rubric),
        pipeline=pipeline,
    )
    result = Assessment(
        schema_version=version,
        rubric=rubric,
        evidence_citations=evidence,
        per_dim_scores=[score for _, score in rows],
        aggregate=_aggregate(rows),
        hedge_dims=hedged,
        hedge_note=f"Less certain: {', '.join(hedged)}." if hedged else "No dimension is hedged.",
        dim_summaries=summaries,
        coverage=coverage,
        receipt=receipt,
    )
    result._documents = {(each.origin, each.name): each for each in (*inputs.target, *inputs.references)}
    return result


def _aggregate(rows: Sequence[tuple[Dimension, Score]]) -> float | None:
    judged = [score for _, score in rows if score.decided_by == "judge"]
    # A word count must not stand in for the whole rubric when the judge has failed.
    if judged and all(score.score is None for score in judged):
        return None
    weighed = [(dimension.weight, score.score) for dimension, score in rows if score.score is not None]
    total = sum(weight for weight, _ in weighed)
    return round(sum(weight * score for weight, score in weighed) / total, 1) if total else None


def _evidence(dimension: Dimension, findings: FoundEvidence | None, score: Score) -> DimensionEvidence:
    if findings is None:
        checked = dimension.check is not None and score.score is not None
        return DimensionEvidence(
            dim_id=dimension.id,
            dim_name=dimension.name,
            evidence_found=checked,
            confidence="high" if checked else "low",
            hedge=False,
            evidence_summary=score.unscored_reason or score.score_rationale,
            source_class_mix=_mix([]),
        )
    citations = [_citation(unit, stance) for unit, stance in findings.cited]
    counts = len(findings.side("for")), len(findings.side("against")), len(findings.rejected)
    return DimensionEvidence(
        dim_id=dimension.id,
        dim_name=dimension.name,
        evidence_found=findings.found,
        confidence=findings.confidence,
        hedge=findings.hedged,
        citations=citations,
        rejected_citations=findings.rejected,
        evidence_summary="{} for, {} against, {} rejected.".format(*counts),
        source_class_mix=_mix(citations),
    )


def _mix(citations: Sequence[Citation]) -> dict[SourceClass, int]:
    """Citations by source class. As in hermes-rubric, every class has a key, even with a count of 0."""
    counts = Counter(cited.source_class for cited in citations if cited.origin == "target")
    return {name: counts[name] for name in get_args(SourceClass)}


def _citation(unit: Unit, stance: Stance) -> Citation:
    where = place(unit.document, unit.start, unit.end)
    return Citation(
        **where,
        quote=unit.text,
        stance=stance,
        evidence_id=unit.label,
        location=location(where["origin"], where["file"], where["line"], where["end_line"]),
        source_class=unit.document.source_class,
    )


def _inputs(inputs: Inputs, settings: AssessSettings, rubric: Rubric) -> ReceiptInputs:
    context = [document for document in inputs.references if document.origin == "context"]
    return ReceiptInputs(
        intent=settings.intent or rubric.rubric_intent,
        context_path=str(settings.context_path or settings.context_name) if context else None,
        target_path=inputs.target_path,
        target_hash_sha256=_joint_hash(inputs.target),
        context_hash_sha256=_joint_hash(context),
        target_length_chars=sum(len(document.text) for document in inputs.target),
        context_length_chars=sum(len(document.text) for document in context),
        documents=[
            DocumentHash(origin=each.origin, file=each.name, sha256=digest(each.text), length_chars=len(each.text))
            for each in (*inputs.target, *inputs.references)
        ],
        masked_names=len(settings.mask),
        loaded_words=detect_valence(settings.intent),
    )


def _joint_hash(documents: Sequence[Document]) -> str:
    """One text's own hash, or the hash of a listing of several."""
    if len(documents) == 1:
        return digest(documents[0].text)
    return digest("".join(f"{digest(document.text)}  {document.name}\n" for document in documents))
