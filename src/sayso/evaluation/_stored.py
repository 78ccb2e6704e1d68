"""An evaluation as a JSON-lines file, with a line for each row."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from sayso._files import check_writable, has_content, is_special, reporting, write_text
from sayso._jsonl import read_values
from sayso._terminal import counted
from sayso.errors import InputError
from sayso.evaluation._evaluation import Evaluation
from sayso.evaluation._results import Row
from sayso.gate import Verdict
from sayso.rubric._loading import load_result

FORMAT_KEY, FORMAT = "evaluation_format", 1

EvaluationLike = Evaluation | str | os.PathLike[str]

_TEXTS = ("id", "question", "answer", "reference", "key")


def load_evaluation(path: str | os.PathLike[str]) -> Evaluation:
    """Open the file that `evaluate(out=...)` wrote. Lines that cannot be read are counted in its `notes`."""
    rows: dict[str, Row] = {}
    faults = []
    for place, value in read_values(path):
        where = f"{place} of {os.fspath(path)}"
        if isinstance(value, Mapping) and isinstance(version := value.get(FORMAT_KEY), int) and version > FORMAT:
            raise InputError(f"{where} has format {version}, newer than this sayso reads ({FORMAT}). Upgrade sayso.")
        try:
            row = _row(value)
        except InputError as error:
            faults.append(f"{where}: {error}")
            continue
        if row.id in rows:
            raise InputError(f"{where} repeats the id {row.id!r}. Keep each run in a file of its own.")
        rows[row.id] = row
    if not rows:
        raise InputError(faults[0] if faults else f"{os.fspath(path)} is empty.")
    notes = [f"Left out {counted(len(faults), 'line')} that cannot be read, such as {fault}" for fault in faults[:1]]
    return Evaluation(tuple(rows.values()), notes=tuple(notes))


def as_evaluation(given: EvaluationLike) -> Evaluation:
    if not isinstance(given, Evaluation | str | os.PathLike):
        raise InputError(f"expected an evaluation or the path of one, not {type(given).__name__}.")
    return given if isinstance(given, Evaluation) else load_evaluation(given)


def is_evaluation(path: str | os.PathLike[str]) -> bool:
    try:
        first = next(read_values(path), ("", None))[1]
    except InputError:
        return False
    return isinstance(first, Mapping) and FORMAT_KEY in first


class ResultsFile:
    """The file that rows go to as they finish, so that a crash loses few. `earlier` has those of an earlier run."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._lines: dict[str, str] = {}
        self._is_begun = False
        check_writable(self._path)
        self._is_file = not is_special(path)
        self.earlier: tuple[Row, ...] = ()
        if has_content(self._path):
            if not is_evaluation(path):
                raise InputError(
                    f"{self._path} exists and is not an evaluation, so it was left alone. Name another file."
                )
            self.earlier = load_evaluation(path).rows

    def add(self, row: Row, *, is_new: bool) -> None:
        """Record a row. The earlier file is replaced only once there is a new result to put in it."""
        self._lines[row.id] = line = _line(row)
        if self._is_begun:
            with reporting("write", self._path), self._path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(line)
        elif is_new and self._is_file:
            write_text(self._path, self._lines.values())
            self._is_begun = True

    def finish(self, ids: Iterable[str]) -> None:
        """Write the file again, in the dataset's order."""
        write_text(self._path, (self._lines[name] for name in ids))


def _line(row: Row) -> str:
    fields = {
        FORMAT_KEY: FORMAT,
        "id": row.id,
        "aggregate": row.aggregate,
        "scores": row.scores,
        "gate": row.verdict and row.verdict.status,
        "error": row.error,
        **{name: getattr(row, name) for name in _TEXTS},
        "verdict": row.verdict and row.verdict.to_dict(),
        "assessment": row.assessment and row.assessment.to_dict(),
    }
    return json.dumps(fields) + "\n"


def _row(value: object) -> Row:
    if isinstance(value, InputError):
        raise value
    if not isinstance(value, Mapping) or value.get(FORMAT_KEY) != FORMAT:
        raise InputError("it is not a row that `sayso eval --out` wrote.")
    texts = {name: value.get(name) or "" for name in _TEXTS}
    assessment, verdict, error = (value.get(name) for name in ("assessment", "verdict", "error"))
    if not all(isinstance(text, str) for text in (*texts.values(), error or "")) or not isinstance(
        assessment or {}, Mapping
    ):
        raise InputError("a field of the row has the wrong type.")
    return Row(
        **texts,
        assessment=load_result(assessment) if assessment else None,
        verdict=Verdict.from_dict(verdict) if verdict else None,
        error=error,
    )
