"""The rows of an evaluation, and their scores."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from sayso._audit.masking import MaskedText, without_fragments
from sayso.evaluation._usage import Usage
from sayso.gate import Verdict
from sayso.rubric._definition.rubric import Rubric
from sayso.rubric._results.assessment import Assessment


@dataclass(frozen=True)
class Row:
    """One answer of a dataset, with its scores and the gate's verdict.

    Attributes:
        assessment: The judge's result, if there is one.
        verdict: The gate's verdict. It is None for a row with no sources or messages.
        error: Why the row could not be read, or was not scored in full.
        key: A hash of the row, the judge and the options. A resumed run keeps the rows whose key is the same.
    """

    id: str
    question: str = ""
    answer: str = ""
    reference: str = ""
    assessment: Assessment | None = field(default=None, repr=False)
    verdict: Verdict | None = field(default=None, repr=False)
    error: str | None = None
    key: str = field(default="", repr=False)

    @property
    def scores(self) -> dict[str, float | None]:
        """Each dimension's score, by id."""
        return dict(self.assessment.scores) if self.assessment else {}

    @property
    def aggregate(self) -> float | None:
        """The weighted mean. A row that was scored in part has none, since it could not be compared with others."""
        return self.assessment.aggregate if self.assessment and not self.error else None

    def _masked(self, quote: str) -> str:
        """Mask any fragment of this row's secrets in a quote. On its own, a fragment would not look like one."""
        return without_fragments(quote, self._secrets)

    @cached_property
    def _secrets(self) -> list[str]:
        texts = {
            self.question,
            self.answer,
            self.reference,
            *(self.assessment.texts.values() if self.assessment else ()),
        }
        return [secret for text in texts for secret in MaskedText(text).secrets(0, len(text))]


@dataclass(frozen=True)
class Results:
    """The data of an `Evaluation`, which the reports read."""

    rows: tuple[Row, ...] = field(repr=False)
    usage: Usage = field(default_factory=Usage)
    notes: tuple[str, ...] = ()

    @property
    def rubric(self) -> Rubric | None:
        """The rubric, if any row was assessed."""
        return next((row.assessment.rubric for row in self.rows if row.assessment), None)

    @property
    def means(self) -> dict[str, float | None]:
        """Each dimension's mean over the rows that have a score in it, by id."""
        given = {each.id: self.scores_in(each.id) for each in (self.rubric.dimensions if self.rubric else ())}
        return {key: round(fmean(scores), 2) if scores else None for key, scores in given.items()}

    def scores_in(self, dimension: str | None) -> list[float]:
        """The scores that the rows have in a dimension, or with None their aggregates."""
        scores = (row.aggregate if dimension is None else row.scores.get(dimension) for row in self.rows)
        return [score for score in scores if score is not None]
