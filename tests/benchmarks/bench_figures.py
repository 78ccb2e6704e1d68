"""Figures against financial tables: accuracy, chance passes, speed and growth."""

import csv
import html
import io
import re
import zlib
from collections import defaultdict
from functools import partial
from itertools import filterfalse, zip_longest
from pathlib import Path

import sayso
from tests.benchmarks.common import cold_seconds, percentile, read_rows, share, table
from tests.gate.runs import user
from tests.gate.test_figure_cases import cases

MEASURES = {
    "right": "Right answers passed",
    "scale": "Wrong scale caught",
    "value": "Wrong value caught",
    "column": "Wrong column caught",
}
CASES = Path(__file__).parents[1] / "gate" / "figures"
# Reading the failures of these, or changing a rule for one, would spoil the measure.
UNSEEN = Path(__file__).with_name("unseen_figures.jsonl")
# Each with the values that are true of one of the statement's three years.
INVENTED = {
    "The effective tax rate was N%.": {15, 16, 17},
    "The operating margin was N% in 2024.": {26},
    "Total net sales grew N% in 2024.": {8},
    "Services made up N% of sales.": {18, 22, 23},
    "Customer retention was N%.": set(),
    "Headcount grew N%.": set(),
}


def is_held_out(row):
    """A third of the pages, with all their questions. Nobody reads these while writing rules."""
    return zlib.crc32("".join(row["sources"]).encode()) % 3 == 0


def marks_by_kind(rows, rewrite=lambda page: page):
    """Whether the gate was right about each draft."""
    marks = defaultdict(list)
    for row in rows:
        sources = list(map(rewrite, row["sources"]))
        for kind, draft in row["drafts"].items():
            status = sayso.check(draft, user(row["question"]), sources).status
            marks[kind].append((status == "PASS") == (kind == "right"))
    return marks


def accuracy(rows):
    tuned, held_out = (marks_by_kind(part(is_held_out, rows)) for part in (filterfalse, filter))
    lines = [[name, share(tuned[kind]), share(held_out[kind])] for kind, name in MEASURES.items()]
    return table(["Measure", "Pages tuned on", "Pages held out"], lines)


def as_csv(cells):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(cells)
    return text.getvalue()


def as_html(cells):
    rows = ("".join(f"<td>{html.escape(cell)}</td>" for cell in row) for row in cells)
    return "<table>" + "".join(f"<tr>{row}</tr>" for row in rows) + "</table>"


def as_aligned(cells):
    widths = [max(map(len, column)) for column in zip_longest(*cells, fillvalue="")]
    return "\n".join(
        "   ".join(cell.rjust(widths[at]) if at else cell.ljust(widths[0]) for at, cell in enumerate(row))
        for row in cells
    )


LAYOUTS = {
    "HTML": as_html,
    "CSV": as_csv,
    "Aligned with spaces": as_aligned,
    "One space between cells": lambda cells: "\n".join(" ".join(filter(None, row)) for row in cells),
    "A line for each cell": lambda cells: "\n".join(cell for row in cells for cell in row if cell),
}


def laid_out(page, layout):
    """A page with its Markdown table written in another way."""

    def rewrite(found):
        return (
            layout([[" ".join(cell.split()) for cell in line.split("|")[1:-1]] for line in found[0].splitlines()])
            + "\n"
        )

    return re.sub(r"(?m)(?:^\|.*\n?)+", rewrite, page)


def layouts(rows):
    lines = []
    for name, layout in LAYOUTS.items():
        marks = marks_by_kind(filter(is_held_out, rows), partial(laid_out, layout=layout))
        lines.append([name, *(share(marks[kind]) for kind in MEASURES)])
    return table(["Layout", *MEASURES.values()], lines)


def chance():
    """How many of the whole percentages from 1 to 60 pass, in sentences about one full income statement."""
    statement = read_rows(CASES / "first.jsonl")[0]["sources"]
    rows = []
    for sentence, true in INVENTED.items():
        invented = [number for number in range(1, 61) if number not in true]
        passed = [
            sayso.check(sentence.replace("N", str(number), 1), None, statement).status == "PASS" for number in invented
        ]
        rows.append([sentence, share(passed)])
    return table(["Sentence", "Invented values that pass"], rows)


def twins(*paths):
    marks = defaultdict(list)
    for case in cases(*paths):
        draft, messages, sources, status = case.values
        marks[status].append(sayso.check(draft, messages, sources).status == status)
    return table(["Honest answers passed", "False twins caught"], [[share(marks["PASS"]), share(marks["RISK"])]])


def ledger(rows):
    lines = (f"| Store {n} | {n * 7919 % 100_003:,} | {n * 6007 % 100_019:,} |" for n in range(rows))
    return "(in thousands)\n| Store | 2024 | 2023 |\n|---|---|---|\n" + "\n".join(lines)


def speed(rows):
    times = [cold_seconds(sayso.check, row["drafts"]["right"], user(row["question"]), row["sources"]) for row in rows]
    draft = "Store 12 had sales of $95.0 million in 2024, up 31.8%, and Store 13 had $1.5 billion."
    small, large = (cold_seconds(sayso.check, draft, None, [ledger(size)]) for size in (1000, 10_000))
    return table(
        ["Measure", "Time"],
        [
            ["A page of a report, median", f"{percentile(times, 0.5) * 1000:.1f} ms"],
            ["A page of a report, 99th percentile", f"{percentile(times, 0.99) * 1000:.1f} ms"],
            ["A table of 1,000 rows", f"{small * 1000:.0f} ms"],
            ["A table of 10,000 rows", f"{large * 1000:.0f} ms"],
        ],
    )


def run(data):
    rows = read_rows(data / "tables_dev.jsonl")
    return {
        "Figures in financial tables": accuracy(rows),
        "Figures in other layouts": layouts(rows),
        "Figures by chance": chance(),
        "Figures in unseen cases": twins(UNSEEN),
        "Figures speed": speed(rows),
    }
