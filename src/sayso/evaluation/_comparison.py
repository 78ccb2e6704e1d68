"""What changed between two evaluations of one dataset."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, stdev
from typing import Any

from sayso._options import check_number
from sayso._terminal import counted
from sayso.errors import InputError
from sayso.evaluation._evaluation import Evaluation
from sayso.evaluation._results import Row
from sayso.evaluation._stored import EvaluationLike, as_evaluation
from sayso.evaluation._summary import ROWS_SHOWN, aligned, safe

CONFIDENCE = 0.95

_AGGREGATE, _GATE = "Aggregate", "Gate"
_FEW_ROWS = 20
_BISECTIONS = 50


@dataclass(frozen=True)
class MeasureChange:
    """One measure over the rows that have it in both runs. The gate counts 10 for PASS and 0 for RISK.

    Attributes:
        interval: Where the true change of the mean lies. It is None for a single row.
    """

    name: str
    rows: int
    before: float
    after: float
    change: float
    interval: tuple[float, float] | None


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`: how the scores changed between two evaluations, whose rows are paired by id.

    Attributes:
        changes: Each dimension, the aggregate and the gate. Their intervals hold together with 95% confidence.
        worse: For each row that fell in some measure, the furthest first, those measures before and after.
        lost: The rows that lack a result which they had before.
        warnings: Whatever else makes the runs hard to compare.
    """

    paired_rows: int
    changes: tuple[MeasureChange, ...]
    worse: dict[str, dict[str, tuple[float, float]]]
    lost: tuple[str, ...]
    warnings: tuple[str, ...]

    def regressions(self, margin: float = 0) -> list[str]:
        """Why the second run should fail: a mean fell significantly, beyond `margin`, or rows were lost."""
        check_number("the margin", margin, 0, 10)
        fallen = [each for each in self.changes if each.interval and each.interval[1] < -margin]
        found = [f"{safe(each.name)} fell from {each.before:.2f} to {each.after:.2f}." for each in fallen]
        return found + [self._lost()] * bool(self.lost)

    def summary(self) -> str:
        """The text that `sayso compare` prints."""
        table = [["Measure", "Rows", "Before", "After", "Change", "95% interval", ""]]
        for each in self.changes:
            low, high = each.interval or (0, 0)
            span = f"{low:+.2f} to {high:+.2f}" if each.interval else "none"
            name = "Gate, 10 for PASS" if each.name == _GATE else safe(each.name, 40)
            numbers = f"{each.rows:,}", f"{each.before:.2f}", f"{each.after:.2f}", f"{each.change:+.2f}"
            table.append([name, *numbers, span, "worse" if high < 0 else "better" if low > 0 else ""])
        falls = [
            f"  {safe(name, 60)}: {', '.join(f'{safe(key, 40)} {a:g} to {b:g}' for key, (a, b) in fell.items())}"
            for name, fell in list(self.worse.items())[:ROWS_SHOWN]
        ]
        falls += [f"  and {len(self.worse) - ROWS_SHOWN:,} more"] * (len(self.worse) > ROWS_SHOWN)
        warnings = [f"Warning: {safe(line)}" for line in (*[self._lost()] * bool(self.lost), *self.warnings)]
        blocks = [
            [f"{counted(self.paired_rows, 'row')} in both runs.", *warnings],
            aligned(table),
            [f"{counted(len(self.worse), 'row')} got worse in something{':' if falls else '.'}", *falls],
        ]
        return "\n\n".join(map("\n".join, blocks))

    def to_dict(self) -> dict[str, Any]:
        """The comparison as plain data."""
        return asdict(self)

    def _lost(self) -> str:
        return f"The second run lacks results that the first has, for {_some(self.lost)}."


def compare(before: EvaluationLike, after: EvaluationLike) -> Comparison:
    """Compare two evaluations, or the files that they wrote.

    Raises:
        InputError: They have no row, or no measure, in common.
    """
    first, second = as_evaluation(before), as_evaluation(after)
    old, new = ({row.id: _measures(row) for row in run.rows} for run in (first, second))
    shared = [name for name in old if name in new]
    if not shared:
        raise InputError("the two runs have no row id in common.")
    pairs: dict[tuple[str, str], list[tuple[float, float]]] = {}
    worse: dict[str, dict[str, tuple[float, float]]] = {}
    labels = {key: label for run in (second, first) for key, label in _labels(run)}
    for name in shared:
        for key in (key for key in old[name] if key in new[name]):
            pairs.setdefault(key, []).append(pair := (old[name][key], new[name][key]))
            if pair[1] < pair[0]:
                worse.setdefault(name, {})[labels[key]] = pair
    if not pairs:
        raise InputError("the two runs have no scored dimension in common. Evaluate both with one rubric.")
    # Each measure is another chance of a false alarm, so they share the 5% (Bonferroni).
    confidence = 1 - (1 - CONFIDENCE) / len(pairs)
    order = sorted(worse, key=lambda name: min(after - before for before, after in worse[name].values()))
    return Comparison(
        len(shared),
        tuple(_change(labels[key], pairs[key], confidence) for key, _ in _labels(first) if key in pairs),
        {name: worse[name] for name in order},
        tuple(name for name in old if old[name].keys() - new.get(name, {}).keys()),
        tuple(_warnings(first, second, len(shared))),
    )


def _measures(row: Row) -> dict[tuple[str, str], float]:
    found = {("dimension", key): score for key, score in row.scores.items()}
    found["", _AGGREGATE] = row.aggregate
    found["", _GATE] = None if row.verdict is None else 10 * (row.verdict.status == "PASS")
    return {key: value for key, value in found.items() if value is not None}


def _labels(run: Evaluation) -> list[tuple[tuple[str, str], str]]:
    rubrics = (row.assessment.rubric for row in run.rows if row.assessment)
    named = {("dimension", each.id): each.name for rubric in rubrics for each in rubric.dimensions}
    return [*named.items(), (("", _AGGREGATE), _AGGREGATE), (("", _GATE), _GATE)]


def _change(name: str, pairs: Sequence[tuple[float, float]], confidence: float) -> MeasureChange:
    steps = [after - before for before, after in pairs]
    change, interval = fmean(steps), None
    if len(steps) > 1:
        reach = t_quantile(confidence, len(steps) - 1) * stdev(steps) / math.sqrt(len(steps))
        interval = round(change - reach, 4), round(change + reach, 4)
    before, after = (round(fmean(side), 4) for side in zip(*pairs, strict=True))
    return MeasureChange(name, len(pairs), before, after, round(change, 4), interval)


def _warnings(first: Evaluation, second: Evaluation, shared: int) -> Iterator[str]:
    yield from (note for run in (first, second) for note in run.notes if note.startswith("Left out"))
    questions = {row.id: row.question for row in first.rows}
    if added := [row.id for row in second.rows if row.id not in questions]:
        yield f"Only the second run has {_some(added)}."
    if moved := [
        row.id for row in second.rows if row.question and questions.get(row.id) not in (None, "", row.question)
    ]:
        yield f"The question differs between the runs in {_some(moved)}. Give each row an id that stays with it."
    if first.rubric and second.rubric and first.rubric.sha256 != second.rubric.sha256:
        yield "The rubrics differ, so a change may be theirs and not the answers'."
    judges = [{row.assessment.receipt.model_id for row in run.rows if row.assessment} for run in (first, second)]
    if all(judges) and judges[0] != judges[1]:
        yield f"The judges differ: {' and '.join(sorted(judges[0] | judges[1]))}."
    if shared < _FEW_ROWS:
        yield f"With fewer than {_FEW_ROWS} rows, the intervals are rough and only a large change shows."


def _some(ids: Sequence[str]) -> str:
    return f"{counted(len(ids), 'row')} ({', '.join(safe(name, 40) for name in ids[:5])}{', ...' * (len(ids) > 5)})"


def t_quantile(confidence: float, freedom: int) -> float:
    """Student's t within which this share lies, on both sides. scipy would be a large dependency for one quantile."""
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTIONS):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """The share within `sqrt(freedom) * tan(angle)`, by the finite series for whole degrees of freedom."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total
