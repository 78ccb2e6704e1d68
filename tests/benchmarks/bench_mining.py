"""Correction detection and mining, beside hermeneutic."""

import json
import re
import subprocess
import sys
import tempfile
from collections import Counter
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from hermeneutic.triples import mine_dir, mine_file
from scipy.stats import binomtest

from sayso import Memory, detect_correction
from sayso.cli._commands.mine import mine_files
from sayso.logs import find_logs, read_file
from sayso.memory._detection.detector import ACTIVE_CONFIDENCE, CORRECTION_CONFIDENCE
from sayso.memory._detection.episodes import find_episodes
from sayso.memory._mining import Miner
from sayso.messages import as_messages
from tests.benchmarks import fit_detector
from tests.benchmarks.common import best_seconds, in_turn, read_rows, real_logs, table
from tests.support.embedder import word_embedder

FRESH = Path(__file__).with_name("fresh_turns.txt")
FORMATS = ("claude-code", "codex")
_ID = re.compile(rb"[0-9a-f]{4}(-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12})")
_PEAK = """
import sys
from tests.benchmarks.bench_mining import mine
turns = mine(sys.argv[1], sys.argv[2]).user_turns
print(turns, next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def run(data):
    rows = read_rows(data / "corrections_dev.jsonl")
    fresh = fresh_rows(data)
    with tempfile.TemporaryDirectory() as scratch:
        return {
            "Correction detection": detection(rows, fresh, Path(scratch)),
            "Detector details": details(rows, fresh, data),
            "Mining speed": speed(data / "logs", Path(scratch)),
            "Mining memory": memory_use(data / "logs", Path(scratch)),
        }


def hermeneutic_finds(row, scratch):
    turns = [("user", "Go on."), ("assistant", row["assistant"] or "."), ("user", row["turn"]), ("assistant", "Ok.")]
    lines = [json.dumps({"type": role, "message": {"role": role, "content": text}}) for role, text in turns]
    (scratch / "turn.jsonl").write_text("\n".join(lines))
    return bool(mine_file(scratch / "turn.jsonl"))


def fresh_rows(data):
    """The turns that `fresh_turns.txt` points to, in the shape of the rows that the detector is fitted on."""
    groups = {row["id"]: row for name in ("gate_dev", "traffic_dev") for row in read_rows(data / f"{name}.jsonl")}

    @cache
    def messages_of(source, name):
        if source == "logs":
            return next(iter(read_file(data / "logs" / name, tools=False))).messages
        return as_messages(groups[name]["variants"][0]["messages"])

    def row(source, name, index, bucket, _):
        *before, turn = messages_of(source, name)[: int(index) + 1]
        assert turn.role == "user", f"Message {index} of {name} is not the turn that was labelled."
        return {
            "conversation": name,
            "turn": turn.content,
            "assistant": [each.content for each in before if each.role == "assistant" and each.content.strip()][-1],
            "after_interrupt": turn.interrupted,
            "channel": "tool_rejection" if turn.rejected_tool else "typed",
            "is_correction": bucket != "-",
            "bucket": bucket,
        }

    return [row(*line.split()) for line in FRESH.read_text(encoding="utf-8").splitlines() if line[0] != "#"]


def scores(found, truth, groups):
    """Counts, precision, recall and F1, with 95% intervals: Wilson's, and for F1 a bootstrap over groups."""
    hits = int((found & truth).sum())
    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    draws = np.random.default_rng(0).integers(len(members), size=(2000, len(members)))
    samples = (np.concatenate([members[index] for index in draw]) for draw in draws)
    spans = [
        *(binomtest(hits, max(int(total.sum()), 1)).proportion_ci(method="wilson") for total in (found, truth)),
        np.percentile([fit_detector.measures(found[rows], truth[rows])[2] for rows in samples], [2.5, 97.5]),
    ]
    values = zip(fit_detector.measures(found, truth), spans, strict=True)
    shown = (f"{value:.2f} ({low:.2f} to {high:.2f})" for value, (low, high) in values)
    return [f"{hits} of {truth.sum()}", (found & ~truth).sum(), *shown]


def detection(rows, fresh, scratch):
    confidence = np.array([detect_correction(*fit_detector.arguments(row)).confidence for row in fresh])
    held_out = fit_detector.held_out_decisions(fit_detector.real_turns(rows), fit_detector.written_turns())
    lines = []
    for title, turns, key, (detected, active) in (
        ("Fresh", fresh, "conversation", (confidence >= CORRECTION_CONFIDENCE, confidence >= ACTIVE_CONFIDENCE)),
        ("Development (optimistic)", rows, "user_key", held_out),
    ):
        truth, groups = (np.array([row[name] for row in turns]) for name in ("is_correction", key))
        theirs = np.array([hermeneutic_finds(row, scratch) for row in turns])
        for name, found in (("sayso", detected), ("sayso, active tier", active), ("hermeneutic", theirs)):
            lines.append([title, name, *scores(found, truth, groups)])
    return table(["Turns", "Detector", "Found", "False", "Precision", "Recall", "F1"], lines)


def customer_turns(data):
    turns = set()
    for group in read_rows(data / "traffic_dev.jsonl"):
        reply = ""
        for message in group["variants"][0]["messages"] if group["domain"] == "service" else ():
            if message["role"] == "assistant":
                reply = message.get("content") or reply
            elif message["role"] == "user" and reply:
                turns.add((message["content"], reply))
    return turns


def details(rows, fresh, data):
    def share(hits):
        return f"{sum(hits)} of {len(hits)} ({sum(hits) / len(hits):.1%})"

    def right(chosen):
        return share([detect_correction(*fit_detector.arguments(row)).bucket == row["bucket"] for row in chosen])

    corrections, unseen = ([row for row in turns if row["is_correction"]] for turns in (rows, fresh))
    commonest = Counter(row["bucket"] for row in corrections).most_common(1)[0][0]
    customers = [detect_correction(*turn) for turn in customer_turns(data)]
    each = best_seconds(lambda: [detect_correction(*fit_detector.arguments(row)) for row in rows]) / len(rows)
    paste = "That is wrong.\n" + "a line of pasted output\n" * 400_000
    lines = [
        ["Right bucket, fresh", right(unseen)],
        ["Always naming the commonest bucket, fresh", share([row["bucket"] == commonest for row in unseen])],
        ["Right bucket, development (optimistic)", right(corrections)],
        ["Customers' turns detected (unlabelled)", share([seen.is_correction for seen in customers])],
        ["Customers' turns active (unlabelled)", share([seen.confidence >= ACTIVE_CONFIDENCE for seen in customers])],
        ["Mean time for a turn", f"{each * 1000:.2f} ms"],
        ["Time for a turn with 10 MB pasted", f"{best_seconds(lambda: detect_correction(paste)) * 1000:.2f} ms"],
    ]
    return table(["Measure", "Result"], lines)


def mine(folder, database):
    with Memory(database, word_embedder) as memory:
        miner = Miner(memory, "default")
        mine_files(miner, find_logs(folder), "auto", rescan=False)
    return miner.tally


def copy_logs(logs, formats, folder, copies):
    """Each copy gets ids of its own, or it would be passed over as a resumed log. Returns the size in MB."""
    folder.mkdir()
    for copy in range(copies):
        for path in (path for format in formats for path in real_logs(logs / format)):
            (folder / f"{copy}-{path.name}").write_bytes(_ID.sub(b"%04x\\1" % copy, path.read_bytes()))
    return sum(path.stat().st_size for path in folder.iterdir()) / 1e6


def speed(logs, scratch):
    def measure(format):
        folder, runs = scratch / format, count()
        size = copy_logs(logs, [format], folder, 3)
        jobs = [
            lambda: list(mine_dir(folder, format)),
            lambda: [[*find_episodes(each)] for path in find_logs(folder) for each in read_file(path, tools=False)],
            lambda: mine(folder, scratch / f"{format}-{next(runs)}.db"),
            lambda: mine(folder, scratch / f"{format}-0.db"),
        ]
        theirs, *ours = (size / seconds for seconds in in_turn(jobs, 7))
        return [format, f"{size:.0f}", f"{theirs:.0f}", *(f"{rate:.0f} ({rate / theirs:.1f}x)" for rate in ours)]

    header = ["Logs", "MB", "hermeneutic, MB/s", "sayso, finding", "sayso, finding and storing", "sayso, unchanged"]
    return table(header, map(measure, FORMATS))


def memory_use(logs, scratch):
    lines = []
    for copies in (1, 10):
        folder = scratch / f"times-{copies}"
        size = copy_logs(logs, FORMATS, folder, copies)
        command = [sys.executable, "-c", _PEAK, folder, f"{folder}.db"]
        done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=True)
        turns, peak = map(int, done.stdout.split())
        lines.append([f"{size:.0f}", turns, f"{peak / 1024:.0f}"])
    return table(["Input, MB", "User turns read", "Peak resident memory, MB"], lines)
