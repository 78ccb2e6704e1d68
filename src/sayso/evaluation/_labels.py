"""Agreement where one side is an evaluation, or a team's own labels."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sayso._jsonl import is_blank
from sayso.errors import InputError
from sayso.evaluation._columns import column_key
from sayso.evaluation._dataset import id_text
from sayso.evaluation._fields import NAMES
from sayso.evaluation._stored import is_evaluation, load_evaluation
from sayso.evaluation._tables import read_table
from sayso.rubric._agreement import ResultScores, agreement_report, read_scores, scores_of
from sayso.rubric._definition.scale import TEN, Scale
from sayso.rubric._texts.documents import digest

_OVERALL = "Aggregate"
_ID_COLUMNS = (*NAMES["id"], "target", "file", "path")
_OVERALL_COLUMNS = ("aggregate", "overall", "score", "label", "rating", "grade", "human_score", "human_label")
_VERDICTS = dict.fromkeys(("pass", "yes", "true", "good", "correct", "1"), 1)
_VERDICTS |= dict.fromkeys(("fail", "no", "false", "bad", "incorrect", "0"), 0)
_SHORT_SCALE = 5


def read_run(path: str) -> list[ResultScores]:
    """The scores in an evaluation, or in the results of `assess`."""
    if not (os.path.isfile(path) and is_evaluation(path)):
        return read_scores(path)
    found = []
    for row in load_evaluation(path).rows:
        scores = (
            scores_of(row.assessment.to_dict(), row.id, path)
            if row.assessment
            else ResultScores(row.id, None, None, {})
        )
        found.append(replace(scores, case=digest(f"{row.question}\0{row.answer}"), aggregate=row.aggregate))
    return found


def against_labels(
    run: Sequence[ResultScores], path: str, scale: Scale | None, pass_mark: float | None
) -> dict[str, Any]:
    """The agreement of a run with a file of labels. The judge's scores are put on the labels' scale.

    Args:
        scale: That of the labels. The default is each dimension's own.
        pass_mark: Compare only pass and fail. A score of this or more, from 0 to 10, is a pass.
    """
    names = dict.fromkeys(_OVERALL_COLUMNS, _OVERALL)
    names |= {column_key(key): name for scores in run for key, name in scores.names.items()}
    scales = {name: scale or own for scores in run for name, own in scores.scales.items()}
    by_id = {key: scores for scores in run for key in _ids(scores)}
    labels, unread = _labels(path, names)
    paired, lone = [], []
    for name, cells in labels.items():
        if (judged := by_id.get(name)) is None:
            lone.append(ResultScores(name, None, None, {}))
            continue
        ours, theirs = {}, {}
        for dimension, (where, cell) in cells.items():
            on = scales.get(dimension, scale or TEN)
            score = judged.aggregate if dimension == _OVERALL else judged.by_dimension.get(dimension)
            ours[dimension] = (
                None if score is None else on.mark(score) if pass_mark is None else int(score >= pass_mark)
            )
            theirs[dimension] = _label(cell, where, on, pass_mark, is_numeric=scale is not None)
        paired.append((judged, replace(judged, by_dimension=ours), replace(judged, by_dimension=theirs)))
    if not paired:
        raise InputError(f"no id in {path} is that of a result, such as {run[0].target_path or run[0].name!r}.")
    labelled = {judged for judged, _, _ in paired}
    report = agreement_report([pair[1:] for pair in paired], [scores for scores in run if scores not in labelled], lone)
    report["unmatched_run2"] = unread
    report["warnings"] = list(_warnings(report, is_plain=scale is None and pass_mark is None))
    report["categories"] = (
        2 if pass_mark is not None else max(each.max - each.min + 1 for each in scales.values() or [TEN])
    )
    return report


def _ids(scores: ResultScores) -> list[str]:
    path = scores.target_path
    return [scores.name, *([os.path.basename(path), path] if path else [])]


def _labels(path: str, names: Mapping[str, str]) -> tuple[dict[str, dict[str, tuple[str, object]]], list[str]]:
    """Each id's labels by dimension, with their places, and the columns that are no dimension."""
    labels: dict[str, dict[str, tuple[str, object]]] = {}
    unread: dict[str, None] = {}
    for raw in read_table(path, lambda column: column_key(column) in (*_ID_COLUMNS, *names)):
        where = f"{raw.place} of {path}"
        cells = {column_key(column): cell for column, cell in raw.cells.items() if not is_blank(cell)}
        id_column = next((key for key in _ID_COLUMNS if key in cells), None)
        if raw.fault or id_column is None:
            raise InputError(f"{where}: {raw.fault or 'it has no id.'}")
        name = id_text(cells.pop(id_column))
        if "dimension" in cells:
            value = next((cells[key] for key in _OVERALL_COLUMNS if key in cells), None)
            cells = {} if value is None else {column_key(str(cells["dimension"])): value}
        for key, cell in cells.items():
            if key not in names:
                unread[key] = None
            elif names[key] in labels.setdefault(name, {}):
                raise InputError(f"{where} is a second label for {names[key]} of {name!r}.")
            else:
                labels[name][names[key]] = where, cell
    if not labels:
        raise InputError(
            f"{path} has no labels. Name its columns as the dimensions: {', '.join(dict.fromkeys(names.values()))}."
        )
    return labels, list(unread)


def _label(cell: object, where: str, scale: Scale, pass_mark: float | None, *, is_numeric: bool) -> float:
    text = id_text(cell).lower()
    if pass_mark is not None and not is_numeric:
        if text not in _VERDICTS:
            raise InputError(f"{where}: {text!r:.40} is not pass or fail. For numbers, give --label-scale too.")
        return _VERDICTS[text]
    try:
        mark = float(text.replace(",", "."))
    except ValueError:
        hint = " For pass and fail, give --pass-mark." * (text in _VERDICTS)
        raise InputError(f"{where}: the label {text!r:.40} is not a number.{hint}") from None
    if not scale.min <= mark <= scale.max:
        raise InputError(f"{where}: the label {mark:g} is not from {scale}. Give the labels' scale as --label-scale.")
    return mark if pass_mark is None else int(scale.score(mark) >= pass_mark)


def _warnings(report: Mapping[str, Any], *, is_plain: bool) -> Iterator[str]:
    if lone := len(report["unpaired_results_run2"]):
        yield f"{lone:,} of {lone + report['matched_results']:,} labelled ids have no result, and are LEFT OUT."
    judged, labelled = (max(row[key] for row in report["per_dimension"]) for key in ("score_run1", "score_run2"))
    if is_plain and labelled <= _SHORT_SCALE < judged:
        yield f"No label is above {labelled:g}, and the scores reach {judged:g}. Is --label-scale missing?"
