"""The result of an assessment. Its JSON is a stored format: add keys, and never change what one means."""

from __future__ import annotations

import json
from typing import Any, Self

from pydantic import PrivateAttr, model_validator

from sayso.rubric._definition.rubric import Rubric
from sayso.rubric._results.feedback import Feedback, FeedbackPolicy, build_feedback
from sayso.rubric._results.records import (
    FIRST_VERSION,
    Coverage,
    DimensionEvidence,
    DimensionSummary,
    FrozenModel,
    Number,
    Receipt,
    Score,
)
from sayso.rubric._texts.documents import Document, Origin


class Assessment(FrozenModel):
    """The result of `assess`: a score from 0 to 10 for each dimension, and the evidence for it.

    Attributes:
        evidence_citations: For each dimension, in the rubric's order, what was cited for and against it.
        per_dim_scores: For each dimension, its score and the judge's reason, or why it has no score.
        aggregate: The weighted mean of the scores. It is None when nothing could be scored.
        hedge_dims: The names of the dimensions whose scores are less certain.
        coverage: How much of the text the judge inspected.
        receipt: The model, the calls made and the hashes of the inputs.
    """

    schema_version: str = FIRST_VERSION
    rubric: Rubric
    evidence_citations: list[DimensionEvidence]
    per_dim_scores: list[Score]
    aggregate: float | None
    max_possible: float = 10.0
    hedge_dims: list[str]
    hedge_note: str
    dim_summaries: list[DimensionSummary]
    coverage: Coverage
    receipt: Receipt

    _documents: dict[tuple[Origin, str], Document] = PrivateAttr(default_factory=dict)

    @model_validator(mode="after")
    def _lists_match(self) -> Self:
        ids = [dimension.id for dimension in self.rubric.dimensions]
        for entries in (self.evidence_citations, self.per_dim_scores, self.dim_summaries):
            if [entry.dim_id for entry in entries] != ids:
                raise ValueError("its lists must have one entry for each dimension, in the rubric's order")
        return self

    @property
    def texts(self) -> dict[tuple[Origin, str], str]:
        """The inspected texts by `(origin, file)`. They are not saved, so a loaded result has none."""
        return {key: document.text for key, document in self._documents.items()}

    @property
    def scores(self) -> dict[str, Number | None]:
        """Each dimension's score, by id."""
        return {entry.dim_id: entry.score for entry in self.per_dim_scores}

    def feedback(self, policy: FeedbackPolicy | None = None) -> Feedback:
        """What to improve, under the caller's policy."""
        rows = list(zip(self.rubric.dimensions, self.evidence_citations, self.per_dim_scores, strict=True))
        return build_feedback(rows, self.coverage, policy or FeedbackPolicy())

    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON data."""
        return self.model_dump()

    def to_json(self, indent: int | None = 2) -> str:
        """The result as JSON text."""
        return json.dumps(self.to_dict(), indent=indent)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Assessment) and self.to_dict() == other.to_dict()
