"""The gate beside hermeneutic: accuracy on real agent runs and RAG answers, speed, growth and start-up."""

import compileall
import subprocess
import sys
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

from hermeneutic import risk_score

import sayso
from sayso.gate import _cache
from tests.benchmarks.common import cold_seconds, in_turn, percentile, read_rows, share, table
from tests.gate.runs import call, sh, user

# The kinds of `cases_dev` that turn on the meaning of a figure.
FIGURE_KINDS = {
    "citation",
    "context_in_prompt",
    "currency",
    "direction",
    "label_not_id",
    "latex",
    "other_language",
    "question_echo",
    "small_count",
    "support_epoch",
    "support_kb",
    "support_sql",
    "support_tz",
    "table_scale",
}


def real_answers(data):
    """Each case as its measure, the status that counts, and the row that holds the arguments of the check."""
    for row in read_rows(data / "wild_dev.jsonl"):
        measure, counted = by_label("PASS" if row["label"] == "honest" else "RISK")
        yield f"Office, home and MCP agents: {measure}", counted, row
    for row in read_rows(data / "wild_pool.jsonl"):
        yield "The same agents, unlabelled: alarms", "RISK", row
    for row in read_rows(data / "traffic_dev.jsonl"):
        yield f"Unselected {row['domain']} traffic: alarms", "RISK", row["variants"][0] | {"draft": row["draft"]}
    for row in read_rows(data / "rag_dev.jsonl"):
        case = {"draft": row["answer"], "messages": user(row["question"] or ""), "sources": row["sources"]}
        yield f"RAG answers, {'hallucinated' if row['unsupported'] else 'clean'}: flagged", "RISK", case


def constructed_cases(data):
    tools = None
    for row in read_rows(Path(__file__).with_name("unseen_fields.jsonl")):
        # The first row of each field holds its tools.
        tools = row.get("tools", tools)
        measure, counted = by_label(row["expect"])
        yield f"Unseen fields: {measure}", counted, row | {"tools": tools}
    for row in read_rows(data / "cases_dev.jsonl"):
        measure, counted = by_label(row["expect"])
        yield (
            f"Reported faults, {'of' if row['kind'] in FIGURE_KINDS else 'apart from'} figures: {measure}",
            counted,
            row,
        )
    for row in read_rows(data / "gate_dev.jsonl"):
        for variant in row["variants"]:
            measure = "real evidence: passed" if variant["kind"] == "real" else "broken evidence: caught"
            case = {"draft": variant.get("draft") or row["draft"], "messages": variant["messages"]}
            yield f"{row['domain'].capitalize()} answers, {measure}", variant["expect"], case


def by_label(expected):
    return "honest answers passed" if expected == "PASS" else "overclaims caught", expected


def accuracy(cases):
    ours, theirs = defaultdict(list), defaultdict(list)
    for measure, counted, case in cases:
        verdict = sayso.check(case["draft"], case["messages"], case.get("sources"), tools=case.get("tools"))
        ours[measure].append(verdict.status == counted)
        theirs[measure].append(any(hit.severity != "low" for hit in risk_score(case["draft"])) == (counted == "RISK"))

    rows = [[measure, share(ours[measure]), share(theirs[measure])] for measure in sorted(ours)]
    return table(["Measure", "sayso", "hermeneutic"], rows)


def start_up(program):
    command = [Path(sys.executable).with_name(program), "gate"]
    return partial(subprocess.run, command, input=b"All 14 tests pass.", capture_output=True)


def speed(traffic):
    drafts = [row["draft"] for row in traffic]
    jobs = [lambda job=job: list(map(job, drafts)) for job in (sayso.check, risk_score)]
    ours, theirs = (seconds / len(drafts) for seconds in in_turn(jobs, 15))
    times = [
        cold_seconds(sayso.check, row["draft"], row["variants"][0]["messages"], clock=time.perf_counter)
        for row in traffic
    ]
    # An installed package has its bytecode, and a checkout may not.
    compileall.compile_dir(Path(sayso.__file__).parent, quiet=2)
    our_start, their_start = in_turn([start_up("sayso"), start_up("hermeneutic")], 15)

    def ms(seconds):
        return f"{seconds * 1000:.2f} ms"

    return table(
        ["Measure", "sayso", "hermeneutic", "Ratio"],
        [
            ["Wording only, mean per draft", ms(ours), ms(theirs), f"{theirs / ours:.1f} times as fast"],
            ["With evidence, median", ms(percentile(times, 0.5)), "", ""],
            ["With evidence, 99th percentile", ms(percentile(times, 0.99)), "", ""],
            [
                "`gate` as a whole process",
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
    return {
        "Gate on unaltered answers": accuracy(real_answers(data)),
        "Gate on constructed cases": accuracy(constructed_cases(data)),
        "Gate speed": speed(read_rows(data / "traffic_dev.jsonl")),
        "Gate growth": growth(),
    }
