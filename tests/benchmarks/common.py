"""Helpers shared by the benchmarks."""

import json
import time

import sayso
from sayso.gate import _cache


def read_rows(path):
    with open(path, encoding="utf-8") as file:
        return [json.loads(line) for line in file if line.strip()]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def best_seconds(job, repeats=5):
    """The fastest of several runs, which is the one least disturbed by other work on the machine."""
    best = float("inf")
    for _ in range(repeats):
        start = time.perf_counter()
        job()
        best = min(best, time.perf_counter() - start)
    return best


def cold_seconds(*arguments):
    """The time of a check that finds nothing in the cache of parsed results."""
    best = float("inf")
    for _ in range(3):
        _cache.forget()
        start = time.perf_counter()
        sayso.check(*arguments)
        best = min(best, time.perf_counter() - start)
    return best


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
