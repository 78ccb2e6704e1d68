"""`sayso audit` over many traces in one file, as a whole process."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.benchmarks.bench_audit import HEADER, measure
from tests.benchmarks.common import table
from tests.traces.samples import content, spans, varied

FORMATS = {
    "LangSmith": "langsmith",
    "Langfuse, LangChain": "langfuse",
    "Langfuse, LlamaIndex": "langfuse-llamaindex",
    "OpenInference, LangChain": "openinference",
    "OpenInference, LlamaIndex": "openinference-llamaindex",
    "GenAI conventions": "genai",
}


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
    row = measure(path, repeats=2)
    path.unlink()
    if row[1] != traces:
        raise ValueError(f"{label}: {row[1]} answers were counted in {traces} traces")
    return [label, *row]


def run(data):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "traces")
        rows = [measured("LangSmith, a tenth as many", spans(path, "langsmith", 1_000), 1_000)]
        rows += [measured(label, spans(path, sample, 10_000), 10_000) for label, sample in FORMATS.items()]
        rows.append(measured("LangGraph checkpoints", checkpoints(path, 10_000), 10_000))
    return {"Audit of 10,000 traces": table(["Format", *HEADER], rows)}
