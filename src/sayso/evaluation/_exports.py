"""An evaluation as JUnit XML, CSV or one HTML page. Secrets of known shapes are masked in each."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from xml.etree import ElementTree

from sayso._audit.masking import masked
from sayso._audit.page import render
from sayso.evaluation._floors import Floors
from sayso.evaluation._results import Results, Row
from sayso.evaluation._summary import Measure, cost, measures, tally

# XML 1.0 cannot hold these, even as references.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")


def junit(evaluation: Results, floors: Floors | None) -> str:
    """A test for each row. One below its floors is a failure, and one that was not evaluated an error."""
    floors = floors or Floors()
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name="sayso eval", tests=str(len(evaluation.rows)))
    for row in evaluation.rows:
        case = ElementTree.SubElement(suite, "testcase", classname="sayso.eval", name=_xml(row.id))
        if reasons := [*filter(None, [row.error]), *floors.failures(row)]:
            message = _xml(reasons[0].partition("\n")[0])
            ElementTree.SubElement(case, "error" if row.error else "failure", message=message).text = _xml(
                "\n".join(reasons)
            )
        scores = ", ".join(f"{key} {score:g}" for key, score in row.scores.items() if score is not None)
        shown = {
            "Question": row.question,
            "Answer": row.answer,
            "Scores": scores,
            "Gate": row.verdict and row.verdict.status,
        }
        text = "\n".join(f"{name}: {value}" for name, value in shown.items() if value)
        ElementTree.SubElement(case, "system-out").text = _xml(text)
    for tag in ("failure", "error"):
        suite.set(f"{tag}s", str(len(suite.findall(f"testcase/{tag}"))))
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'


def spreadsheet(evaluation: Results) -> str:
    """The rows as CSV. It begins with a byte order mark, which Excel needs to read it as UTF-8."""
    ids = [each.id for each in evaluation.rubric.dimensions] if evaluation.rubric else []
    text = io.StringIO()
    # Unless all are quoted, a reader that splits at semicolons would find formulas inside a cell.
    table = csv.writer(text, quoting=csv.QUOTE_ALL)
    table.writerow(map(_cell, ["id", "question", "answer", "reference", *ids, "aggregate", "gate", "error"]))
    for row in evaluation.rows:
        results = *map(row.scores.get, ids), row.aggregate, row.verdict and row.verdict.status, row.error
        table.writerow(map(_cell, [row.id, row.question, row.answer, row.reference, *results]))
    return f"\ufeff{text.getvalue()}"


def _xml(text: str) -> str:
    return _NOT_XML.sub(lambda char: ascii(char[0])[1:-1], masked(text))


def _cell(value: object) -> object:
    """An apostrophe keeps a spreadsheet from running a text as a formula."""
    return (
        "'" * bool(_FORMULA.match(value)) + masked(value).replace("\0", "\ufffd") if isinstance(value, str) else value
    )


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
