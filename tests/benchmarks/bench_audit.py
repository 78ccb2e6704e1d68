"""`sayso audit` as a whole process, and its report in Chromium."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sayso.logs import find_logs
from tests.audit.chromium import chromium
from tests.audit.sessions import CLAIM, CORRECTION, EDITED, FAILED, PASSED, TASK, Ran, Said, write
from tests.benchmarks.common import best_seconds, real_logs, table

# A process inherits its parent's peak memory, so a small one stands between this and the command.
MEASURE = """
import json, resource, subprocess, sys, time
start = time.perf_counter()
command = [sys.executable, "-m", "sayso", "audit", "--json", *sys.argv[1:]]
done = subprocess.run(command, capture_output=True, check=True)
seconds, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
peak = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(json.dumps([seconds, used.ru_utime + used.ru_stime, peak, json.loads(done.stdout)["answers"]]))
"""
TIMED = """(change) => {
  const start = performance.now(), control = document.getElementById(change[0]);
  control.value = change[1];
  control.dispatchEvent(new Event("input"));
  document.body.getBoundingClientRect();
  return performance.now() - start;
}"""
HEADER = ["MB", "Answers", "Seconds", "CPU seconds", "MB/s", "Largest process, MB"]


def measure(logs, *options, repeats=3):
    command = [sys.executable, "-c", MEASURE, logs, *options]
    # An installed package has its bytecode, so compiling it is no part of a run.
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    seconds, cpu, peak, answers = min(json.loads(subprocess.check_output(command, env=env)) for _ in range(repeats))
    size = sum(path.stat().st_size for path in find_logs(logs)) / 1e6
    return [f"{size:.1f}", answers, f"{seconds:.2f}", f"{cpu:.2f}", f"{size / seconds:.1f}", f"{peak:.0f}"]


def distinct(value, copy, key=""):
    """New ids and times defeat de-duplication, and spaces after each long text defeat the gate's cache."""
    if isinstance(value, dict):
        return {name: distinct(item, copy, name) for name, item in value.items()}
    if isinstance(value, list):
        return [distinct(item, copy) for item in value]
    if not isinstance(value, str):
        return value
    if key in ("uuid", "id", "call_id", "tool_use_id", "turn_id"):
        return f"{copy}{value}"
    if key == "timestamp":
        return f"{2030 + copy}{value[4:]}"
    return value + " " * copy if len(value) >= 100 else value


def records_in(path):
    """Some real logs have two records on a line."""
    for line in path.read_text(encoding="utf-8").split("\n"):
        while line := line.strip():
            record, end = json.JSONDecoder().raw_decode(line)
            line = line[end:]
            yield record


def copied(logs, folder, copies):
    folder.mkdir()
    for path in [*real_logs(logs / "claude-code"), *real_logs(logs / "codex")]:
        records = list(records_in(path))
        for copy in range(copies):
            lines = (json.dumps(distinct(one, copy), ensure_ascii=False, separators=(",", ":")) for one in records)
            (folder / f"{copy}-{path.name}").write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder


def long_session(path, rounds):
    steps = []
    for number in range(rounds):
        listing = Ran(f"cat data/{number}.csv", "".join(f"item {number * 50 + row},in stock\n" for row in range(50)))
        answer = Said(f"I updated the parser for item {number * 50}. {CLAIM}")
        steps += [CORRECTION if number % 9 == 1 else TASK, listing, EDITED, PASSED if number % 9 else FAILED, answer]
    return write(path, *steps)


def page_speed(folder):
    steps = [step for at in range(10_000) for step in (f"Fix part {at}.", Said(f"{'Some notes. ' * 30}{CLAIM}"))]
    report = folder / "report.html"
    measure(write(folder / "findings.jsonl", *steps), "--html", report, repeats=1)
    with chromium() as browser:
        page = browser.new_page()
        opening = best_seconds(lambda: page.goto(report.as_uri()), 3)
        changes = [("search", "part 77"), ("search", ""), ("rule", "tests_pass"), ("order", "newest")]
        slowest = max(page.evaluate(TIMED, change) for change in changes)
        row = [
            page.text_content("#by-rule b"),
            f"{report.stat().st_size / 1e6:.1f}",
            f"{opening:.2f}",
            f"{slowest:.0f}",
        ]
    return table(["Findings", "Page, MB", "Seconds to open", "Slowest of four filter changes, ms"], [row])


def run(data):
    logs = data / "logs"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        speed = [
            ["default", *measure(logs, repeats=5)],
            ["`--jobs 2`", *measure(logs, "--jobs", "2", repeats=5)],
            ["`--html`", *measure(logs, "--html", folder / "shared.html", repeats=5)],
        ]
        growth = [
            ["Real sessions, once", *measure(copied(logs, folder / "once", 1))],
            ["Ten distinct copies", *measure(copied(logs, folder / "ten", 10), repeats=2)],
            ["One invented session", *measure(long_session(folder / "short.jsonl", 500))],
            ["Ten times as long", *measure(long_session(folder / "long.jsonl", 5_000), repeats=1)],
        ]
        if growth[1][2] != 10 * growth[0][2]:
            raise ValueError(f"the copies were not all counted: {growth}")
        return {
            "Audit speed": table(["Options", *HEADER], speed),
            "Audit at ten times the size": table(["Logs", *HEADER], growth),
            "Audit report in Chromium": page_speed(folder),
        }
