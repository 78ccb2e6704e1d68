"""An evaluation as text for a terminal."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from sayso._audit.masking import masked
from sayso._options import check_number
from sayso._terminal import counted, one_line
from sayso.errors import InputError
from sayso.evaluation._floors import Floors
from sayso.evaluation._results import Results, Row
from sayso.evaluation._usage import BYTES_PER_TOKEN, Usage

ROWS_SHOWN = 10

_LINE_CHARS = 400


class Measure(NamedTuple):
    name: str
    scores: list[float]
    floor: float | None

    @property
    def mean(self) -> float:
        return fmean(self.scores)

    @property
    def below(self) -> int:
        return sum(score < (self.floor or 0) for score in self.scores)


def measures(evaluation: Results, floors: Floors) -> list[Measure]:
    """Each dimension that has a score, and then the aggregate."""
    if (rubric := evaluation.rubric) is None:
        return []
    least = floors.by_dimension(rubric)
    found = [Measure(each.name, evaluation.scores_in(each.id), least.get(each.id)) for each in rubric.dimensions]
    found.append(Measure("Aggregate", evaluation.scores_in(None), floors.minimum_score))
    return [measure for measure in found if measure.scores]


def summary(evaluation: Results, floors: Floors | None) -> str:
    """The means, the rows that failed, and the cost."""
    floors, rows = floors or Floors(), evaluation.rows
    errors = [(row, [row.error]) for row in rows if row.error]
    failed = [(row, failures) for row in rows if (failures := floors.failures(row))]
    checked = [row.verdict.status for row in rows if row.verdict]
    # Where risk fails a row, its findings are among the failures.
    gate = Floors(fail_on_risk=not floors.fail_on_risk)
    at_risk = [(row, findings) for row in rows if (findings := gate.failures(row))]
    blocks = [
        [f"{counted(len(rows), 'row')}: {tally(evaluation, floors)}.", *map(safe, evaluation.notes)],
        _scores(measures(evaluation, floors)),
        [f"Gate: {checked.count('RISK'):,} of {counted(len(checked), 'row')} at risk."] if checked else [],
        list(listing("At risk", at_risk)),
        list(listing("Failed", failed)),
        list(listing("Not evaluated", errors)),
        [cost(evaluation.usage)] if evaluation.rubric or evaluation.usage != Usage() else [],
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def tally(evaluation: Results, floors: Floors) -> str:
    """How many rows passed, failed and could not be evaluated."""
    errors = sum(bool(row.error) for row in evaluation.rows)
    failed = sum(bool(floors.failures(row)) for row in evaluation.rows if not row.error)
    rest = len(evaluation.rows) - errors - failed
    if floors.needs_scores or floors.fail_on_risk:
        parts = [f"{rest:,} passed", f"{failed:,} failed"]
    else:
        parts = [f"{rest:,} evaluated"]
    if evaluation.usage.is_estimate:
        parts = [f"{rest:,} to evaluate"]
    return ", ".join(parts + [f"{errors:,} not evaluated"] * bool(errors))


def passes(evaluation: Results, floors: Floors, pass_rate: float) -> bool:
    """Whether enough rows pass. A row with an error fails, and floors with no scores at all are an error."""
    check_pass_rate(pass_rate)
    if not any(row.error for row in evaluation.rows):
        if floors.needs_scores and evaluation.rubric is None:
            raise InputError("no row has a score to hold to a floor.")
        if floors.fail_on_risk and not any(row.verdict for row in evaluation.rows):
            raise InputError("the gate checked no row, so none can fail on risk.")
    passed = sum(not row.error and not floors.failures(row) for row in evaluation.rows)
    return passed / len(evaluation.rows) >= pass_rate


def check_pass_rate(pass_rate: object) -> None:
    check_number("the pass rate, such as 0.95,", pass_rate, 0, 1)


def cost(usage: Usage) -> str:
    tokens = f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out"
    saved = f"Cache hits: {usage.cache_hits:,}."
    saved += f" Kept from the earlier run: {counted(usage.resumed_rows, 'row')}." * bool(usage.resumed_rows)
    if usage.is_estimate:
        return f"Dry run: {counted(usage.calls, 'call')}, about {tokens}, at {BYTES_PER_TOKEN} bytes a token. {saved}"
    tokens = tokens if usage.input_tokens or not usage.calls else "whose tokens it did not report"
    return f"Judge: {counted(usage.calls, 'call')}, {tokens}. {saved}"


def listing(title: str, entries: Sequence[tuple[Row, Sequence[str]]]) -> Iterator[str]:
    """The first rows of a kind, each with its reasons."""
    if entries:
        yield f"{title}:"
    for row, reasons in entries[:ROWS_SHOWN]:
        yield f"  {safe(row.id, 60)}  {safe(row.question, 80)}".rstrip()
        yield from (f"  {line}" for line in indented(reasons))
    if len(entries) > ROWS_SHOWN:
        yield f"  and {len(entries) - ROWS_SHOWN:,} more"


def indented(reasons: Sequence[str]) -> Iterator[str]:
    """The lines of some reasons, with each one's evidence beneath it."""
    for reason in reasons:
        first, *rest = reason.split("\n  ")
        yield from (f"  {safe(first)}", *(f"    {safe(line)}" for line in rest))


def safe(text: str, limit: int = _LINE_CHARS) -> str:
    """A user's text on one line, with secrets masked and nothing that a terminal would obey."""
    return one_line(masked(text), limit)


def aligned(table: Sequence[Sequence[str]]) -> list[str]:
    """A table whose first column is names, and the others numbers."""
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return ["  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for name, *cells in table]


def _scores(found: Sequence[Measure]) -> list[str]:
    has_floors = any(measure.floor is not None for measure in found)
    table = [["Dimension", "Rows", "Mean", "Median", "Lowest", *["Floor", "Below it"] * has_floors]]
    for each in found:
        floor = ["", ""] if each.floor is None else [f"{each.floor:g}", f"{each.below:,}"]
        numbers = f"{len(each.scores):,}", f"{each.mean:.2f}", f"{median(each.scores):.3g}", f"{min(each.scores):g}"
        table.append([safe(each.name, 40), *numbers, *floor * has_floors])
    return aligned(table) if found else []
