"""An evaluation as one HTML page: how the scores are spread, and each row with its citations."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from sayso._audit.page import render
from sayso.evaluation._floors import Floors
from sayso.evaluation._results import Results, Row
from sayso.evaluation._summary import Measure, cost, measures, tally


class Entry(NamedTuple):
    """A row, with the first line of each way in which it fell short."""

    row: Row
    failures: list[str]

    @property
    def is_at_risk(self) -> bool:
        return self.row.verdict is not None and self.row.verdict.status == "RISK"


def evaluation_page(evaluation: Results, floors: Floors | None) -> Iterator[str]:
    """The page, piece by piece. The worst rows come first."""
    floors = floors or Floors()
    entries = [Entry(row, [text.partition("\n")[0] for text in floors.failures(row)]) for row in evaluation.rows]
    entries.sort(key=lambda each: (not each.row.error, not each.failures, each.row.aggregate or 0, not each.is_at_risk))
    return render(
        "evaluation",
        entries=entries,
        rubric=evaluation.rubric,
        least=floors.by_dimension(evaluation.rubric) if evaluation.rubric else {},
        measures=[(measure, _histogram(measure)) for measure in measures(evaluation, floors)],
        tally=tally(evaluation, floors),
        notes=evaluation.notes,
        cost=cost(evaluation.usage) if evaluation.usage.calls or evaluation.usage.cache_hits else "",
        judge=next((row.assessment.receipt.model_id for row in evaluation.rows if row.assessment), ""),
    )


def _histogram(measure: Measure) -> list[int]:
    """The count of scores from each whole number up to the next."""
    counts = Counter(map(int, measure.scores))
    return [counts[score] for score in range(11)]
