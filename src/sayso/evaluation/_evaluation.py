"""What `evaluate` returns."""

from __future__ import annotations

from dataclasses import dataclass

from sayso.evaluation._exports import evaluation_page, junit, spreadsheet
from sayso.evaluation._floors import Floors
from sayso.evaluation._results import Results
from sayso.evaluation._summary import summary


@dataclass(frozen=True)
class Evaluation(Results):
    """The results of a dataset, and the reports that can be made of them.

    Attributes:
        rows: A `Row` for each answer, in the dataset's order.
        usage: What this run cost, or would cost if it was a dry run.
        notes: Which columns were read, and whatever else a reader of the scores should know.
    """

    def summary(self, floors: Floors | None = None) -> str:
        """The text that `sayso eval` prints."""
        return summary(self, floors)

    def to_html(self, floors: Floors | None = None) -> str:
        """A self-contained HTML report, with the worst rows first."""
        return "".join(evaluation_page(self, floors))

    def to_junit(self, floors: Floors | None = None) -> str:
        """JUnit XML, with a test for each row."""
        return junit(self, floors)

    def to_csv(self) -> str:
        """CSV text with a line for each row and its scores."""
        return spreadsheet(self)
