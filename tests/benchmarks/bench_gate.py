"""The gate beside hermeneutic: accuracy on real agent runs and RAG answers, speed, growth and start-up."""

import compileall
import hashlib
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from hermeneutic import risk_score

import sayso
from sayso.gate import _cache
from tests.benchmarks.common import best_seconds, percentile, read_rows, table
from tests.gate.runs import call, sh, user

TARGETS = {
    "Real variants passed, service": "93% or more",
    "Real variants passed, coding": "93% or more",
    "Broken variants caught, service": "90% or more",
    "Broken variants caught, coding": "90% or more",
    "Alarms on traffic, service": "8% or less",
    "Alarms on traffic, coding": "8% or less",
    "RAG answers flagged, clean": "3% or less",
    "RAG answers flagged, hallucinated": "15% or more",
}


def is_aside(row):
    return int(hashlib.sha256(row["id"].encode()).hexdigest(), 16) % 3 == 0


def cases(groups, traffic, rag):
    """Each case as its measure, its row, the arguments of the check, and the status that counts."""
    for row in groups:
        for variant in row["variants"]:
            measure = "Real variants passed" if variant["kind"] == "real" else "Broken variants caught"
            arguments = variant.get("draft") or row["draft"], variant["messages"]
            yield f"{measure}, {row['domain']}", row, arguments, variant["expect"]
    for row in traffic:
        yield f"Alarms on traffic, {row['domain']}", row, (row["draft"], row["variants"][0]["messages"]), "RISK"
    for row in rag:
        arguments = row["answer"], user(row["question"] or ""), row["sources"]
        yield f"RAG answers flagged, {'hallucinated' if row['unsupported'] else 'clean'}", row, arguments, "RISK"


def accuracy(all_cases):
    hits = defaultdict(list)
    for measure, row, arguments, counted in all_cases:
        hits[measure, is_aside(row)].append(sayso.check(*arguments).status == counted)
        theirs = any(hit.severity != "low" for hit in risk_score(arguments[0]))
        hits[measure, "incumbent"].append(theirs == (counted == "RISK"))

    def share(marks):
        return f"{sum(marks) / len(marks):.1%} ({sum(marks)}/{len(marks)})"

    rows = [
        [name, target, *(share(hits[name, part]) for part in (False, True, "incumbent"))]
        for name, target in TARGETS.items()
    ]
    return table(
        ["Measure", "Target", "sayso, rows worked on", "sayso, rows kept aside", "hermeneutic, all rows"], rows
    )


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


def start_up(program):
    command = [Path(sys.executable).with_name(program), "gate"]
    return partial(subprocess.run, command, input=b"All 14 tests pass.", capture_output=True)


def speed(traffic):
    drafts = [row["draft"] for row in traffic]
    jobs = [lambda job=job: list(map(job, drafts)) for job in (sayso.check, risk_score)]
    ours, theirs = (seconds / len(drafts) for seconds in in_turn(jobs, 15))
    times = [cold_seconds(row["draft"], row["variants"][0]["messages"]) for row in traffic]
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(sayso.__file__).parent, quiet=2)
    our_start, their_start = in_turn([start_up("sayso"), start_up("hermeneutic")], 15)

    def ms(seconds):
        return f"{seconds * 1000:.2f} ms"

    return table(
        ["Measure", "Target", "sayso", "hermeneutic", "Ratio"],
        [
            [
                "Wording only, mean per draft",
                "2 times as fast",
                ms(ours),
                ms(theirs),
                f"{theirs / ours:.1f} times as fast",
            ],
            ["With evidence, median", "2 ms", ms(percentile(times, 0.5)), "", ""],
            ["With evidence, 99th percentile", "20 ms", ms(percentile(times, 0.99)), "", ""],
            [
                "`gate` as a whole process",
                "1.5 times as long",
                ms(our_start),
                ms(their_start),
                f"{our_start / their_start:.2f} times as long",
            ],
        ],
    )


def stream(draft):
    gate = sayso.Gate().stream([])
    for at in range(0, len(draft), 4):
        gate.feed(draft[at : at + 4])
    gate.close()


def growth():
    def amounts(n, step):
        return " ".join(f"Item {i} costs ${i * step % 9973}.{i % 100:02}." for i in range(n))

    def calls(n):
        return [
            message for i in range(n) for message in call("get_order", {"id": i, "price": i * 1.37, "note": "x " * 100})
        ]

    jobs = {
        "Claims, wording only": lambda n: partial(sayso.check, "I fixed 3 bugs and all 14 tests pass. " * n),
        "Numbers with no sentence end": lambda n: partial(sayso.check, "fixed 12 345 6.7 " * n, []),
        "Amounts, in the draft and a source alike": lambda n: partial(
            sayso.check, amounts(n, 7), None, [amounts(n, 11)]
        ),
        "Tool calls": lambda n: partial(
            sayso.check, "Tests pass. It costs $3.21.", calls(n) + sh("pytest", "1 passed")
        ),
        "A stream of four-letter tokens": lambda n: partial(stream, "The sky is blue, and so is the sea " * n),
    }
    rows = []
    for name, make in jobs.items():
        small, large = in_turn([lambda job=job: (_cache.forget(), job()) for job in map(make, (500, 5000))], 3)
        rows.append([name, f"{small * 1000:.0f} ms", f"{large * 1000:.0f} ms", f"{large / small:.1f}"])
    return table(["Input", "500 items", "5,000 items", "Ratio (10 is linear)"], rows)


def run(data):
    groups, traffic, rag = (read_rows(data / f"{name}_dev.jsonl") for name in ("gate", "traffic", "rag"))
    return {
        "Gate accuracy": accuracy(cases(groups, traffic, rag)),
        "Gate speed": speed(traffic),
        "Gate growth": growth(),
    }
