"""Helpers shared by the benchmarks."""

import json
import time
import timeit
from functools import partial

from sayso.gate import _cache


def read_rows(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def share(marks):
    return f"{sum(marks) / len(marks):.1%} ({sum(marks)}/{len(marks)})"


def real_logs(folder):
    return [path for path in sorted(folder.glob("*.jsonl")) if not path.name.startswith("fixture")]


def best_seconds(job, repeats=5):
    """The fastest of several runs, which is the one least disturbed by other work on the machine."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


def cold_seconds(check, *arguments, clock=time.process_time):
    """The least time of three checks, each with nothing in the cache of parsed texts."""
    return min(timeit.repeat(partial(check, *arguments), _cache.forget, clock, 3, 1))


def in_turn(jobs, rounds):
    """The best time of each job. They take turns, so that a busy spell on the machine slows them alike."""
    times = [[best_seconds(job, 1) for job in jobs] for _ in range(rounds)]
    return map(min, zip(*times, strict=True))


def percentile(values, share):
    ordered = sorted(values)
    return ordered[min(len(ordered) - 1, int(share * len(ordered)))]


def fill(memory, corrections, user="default"):
    """Store copies of a few texts as an import does. `record` would merge them as rewordings."""
    entries = map(memory._learner.prepared, corrections)
    list(memory._indexer.store(user, entries, explicit=False, wait=True))
