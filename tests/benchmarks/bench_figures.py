"""Figures against financial tables: accuracy, chance passes, speed and growth."""

import zlib
from collections import defaultdict
from functools import partial

import sayso
from sayso.gate import _cache
from tests.benchmarks.common import cold_seconds, in_turn, percentile, read_rows, table
from tests.gate.runs import user

MEASURES = {
    "right": "Right answers passed",
    "scale": "Wrong scale caught",
    "value": "Wrong value caught",
    "column": "Wrong column caught",
}


def is_held_out(row):
    """A third of the pages, with all their questions. Nobody reads these while writing rules."""
    return zlib.crc32("".join(row["sources"]).encode()) % 3 == 0


def share(marks):
    return f"{sum(marks) / len(marks):.1%} ({sum(marks)}/{len(marks)})"


def accuracy(rows):
    marks = defaultdict(list)
    for row in rows:
        for kind, draft in row["drafts"].items():
            status = sayso.check(draft, user(row["question"]), row["sources"]).status
            marks[kind, is_held_out(row)].append((status == "PASS") == (kind == "right"))
    lines = [[name, share(marks[kind, False]), share(marks[kind, True])] for kind, name in MEASURES.items()]
    return table(["Measure", "Pages in view", "Pages held out"], lines)


def ledger(rows):
    lines = (f"| Store {n} | {n * 7919 % 100_003:,} | {n * 6007 % 100_019:,} |" for n in range(rows))
    return "(in thousands)\n| Store | 2024 | 2023 |\n|---|---|---|\n" + "\n".join(lines)


def speed(rows):
    times = [cold_seconds(row["drafts"]["right"], user(row["question"]), row["sources"]) for row in rows]
    draft = "Store 12 had sales of $95.0 million in 2024, up 31.8%, and Store 13 had $1.5 billion."
    jobs = [partial(sayso.check, draft, None, [ledger(size)]) for size in (1000, 10_000)]
    small, large = in_turn([lambda job=job: (_cache.forget(), job()) for job in jobs], 3)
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
    return {"Figures in financial tables": accuracy(rows), "Figures speed": speed(rows)}
