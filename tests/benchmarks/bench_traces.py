"""`sayso audit` over many traces in one file, as a whole process."""

import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks.bench_audit import measure
from tests.benchmarks.common import table
from tests.traces.samples import content, spans, varied

FORMATS = {
    "LangSmith": "langsmith",
    "Langfuse": "langfuse",
    "OpenInference": "openinference",
    "GenAI conventions": "genai",
}
HEADER = ["Format", "Traces", "MB", "CPU seconds", "MB per CPU second", "Memory, MB"]


def checkpoints(path, turns):
    path.write_bytes(content("checkpoints"))
    with closing(sqlite3.connect(path)) as database, database:
        rows = database.execute("SELECT * FROM checkpoints").fetchall()
        database.execute("DELETE FROM checkpoints")
        for copy in range(turns // 2):
            copies = [(f"thread-{copy:05}", *row[1:5], varied(row[5], copy), row[6]) for row in rows]
            database.executemany("INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?, ?, ?)", copies)
    return path


def measured(label, path, traces):
    """One process, by its CPU time, which other work on the machine changes least."""
    size, answers, _, cpu, _, peak = measure(path, "--jobs", "1", repeats=1)
    path.unlink()
    if answers != traces:
        raise ValueError(f"{label}: {answers} answers were counted in {traces} traces")
    print(f"{label}: {size} MB in {cpu} CPU seconds, {peak} MB", file=sys.stderr)
    return [label, f"{traces:,}", size, cpu, f"{float(size) / float(cpu):.1f}", peak]


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traces")
        rows = [measured("LangSmith", spans(path, "langsmith", 1_000), 1_000)]
        rows += [measured(label, spans(path, sample, 10_000), 10_000) for label, sample in FORMATS.items()]
        rows.append(measured("LangGraph checkpoints", checkpoints(path, 10_000), 10_000))
        rows.append(measured("LangSmith, 4 KB tool results", spans(path, "langsmith", 10_000, padding=4_000), 10_000))
    return {"Audit of 10,000 traces": table(HEADER, rows)}
