"""What evaluating a dataset costs beside its judge, and how often `compare` is right. Every judge here is scripted."""

import json
import random
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import sayso
from sayso.evaluation import Evaluation, Row, compare
from sayso.models import CallableModel
from tests.benchmarks.common import read_rows, table
from tests.support.judges import scripted_judge

ROWS = 2000
TRIALS = 1000
DIMENSIONS = ("faithfulness", "relevance", "completeness", "calibration")
EVIDENCE = json.dumps({key: {"for": [1, "S1"], "against": [], "confidence": "high"} for key in DIMENSIONS})
SCORES = json.dumps({key: {"why": "A scripted score.", "score": 8} for key in DIMENSIONS})


def instant(prompt):
    return EVIDENCE if prompt.startswith("Find") else SCORES


def short_rows():
    for number in range(ROWS):
        sources = [f"Plan {number} costs ${number + 20} a month.", "A plan can be cancelled at any time."]
        answer = f"Plan {number} costs ${number + 20} a month. You can cancel it at any time."
        yield {"id": number, "question": f"What does plan {number} cost?", "answer": answer, "contexts": sources}


def rag_rows(data):
    for number, row in enumerate(islice(cycle(read_rows(data / "rag_dev.jsonl")), ROWS)):
        question = f"{number}. {row.get('question') or ''}"
        yield {"id": number, "question": question, "answer": row["answer"], "contexts": row["sources"]}


def timings(name, rows, folder):
    path = folder / "rows.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    runs = {
        "Judge and gate": {},
        "The gate alone": {"model": None, "rubric": None},
        "With `out` and an empty cache": {"out": folder / "out.jsonl", "cache_dir": folder},
        "Rerun from the cache": {"cache_dir": folder},
        "Resumed from `out`": {"out": folder / "out.jsonl"},
    }
    for run, options in runs.items():
        wall, processor = time.perf_counter(), time.process_time()
        result = sayso.evaluate(path, **{"model": CallableModel(instant), "rubric": "rag-answer", **options})
        spent = time.perf_counter() - wall, time.process_time() - processor
        assert not any(row.error for row in result.rows)
        size = f"{name}, {path.stat().st_size / ROWS / 1000:.1f} KB"
        yield size, run, f"{result.usage.calls:,}", *(f"{1000 * seconds / ROWS:.1f}" for seconds in spent)


def alarms():
    """Each row has a level of its own, and each score scatters around it."""
    chance = random.Random(1)
    model = sayso.assess("It works.", rubric="rag-answer", model=scripted_judge())
    marked = [[score.model_copy(update={"score": mark}) for mark in range(11)] for score in model.per_dim_scores]

    def run(levels, fall):
        rows = []
        for number, level in enumerate(levels):
            marks = [min(10, max(0, round(chance.gauss(level - fall * (not at), 1.5)))) for at in range(4)]
            mean = sum(mark * each.weight for mark, each in zip(marks, model.rubric.dimensions, strict=True)) / 8
            scores = [scores[mark] for scores, mark in zip(marked, marks, strict=True)]
            result = model.model_copy(update={"per_dim_scores": scores, "aggregate": mean})
            rows.append(replace(Row(str(number)), assessment=result))
        return Evaluation(tuple(rows))

    def share(rows, fall):
        trials = ([chance.uniform(5, 9) for _ in range(rows)] for _ in range(TRIALS))
        return f"{sum(bool(compare(run(each, 0), run(each, fall)).regressions()) for each in trials) / TRIALS:.1%}"

    lines = [[rows, *(share(rows, fall) for fall in (0, 0.5, 1))] for rows in (20, 50, 200)]
    return table(["Rows", "Nothing changed", "One dimension fell by 0.5", "By 1"], lines)


def run(data):
    lines = []
    for name, rows in {"Short": short_rows(), "RAGTruth": rag_rows(data)}.items():
        with tempfile.TemporaryDirectory() as folder:
            lines += timings(name, rows, Path(folder))
    header = ["Rows", "Run", "Calls", "Wall, ms a row", "Processor, ms a row"]
    return {"Evaluation time": table(header, lines), "How often compare fails a run": alarms()}
