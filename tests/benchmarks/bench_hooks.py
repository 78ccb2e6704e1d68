"""The hooks as whole processes, started as a host starts them, on transcripts joined from real sessions."""

import json
import os
import re
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from sayso import check
from sayso.logs import read_file, read_log
from sayso.memory._detection.episodes import find_episodes
from tests.benchmarks.common import real_logs, table
from tests.support.embedder import download_minilm
from tests.support.services import free_port

HOSTS = {"claude-code": "settings.json", "codex": "hooks.json"}
ROUNDS = 7
STORED = 1_000
# One claim of each kind, so that every part of the gate is loaded and has to search the evidence.
HARD_ANSWER = "All 4,817 tests pass and the build succeeds. I pushed the fix to main. Latency fell by 37.3%, to 912 ms."
_ID = re.compile(rb'("(?:uuid|id|call_id|tool_use_id)": ?")')


def spoken_logs(data, host):
    """The sessions in which a person speaks, and so not a subagent's."""
    paths = real_logs(data / "logs" / host)
    return [path for path in paths if any(each.role == "user" for log in read_file(path) for each in log.messages)]


def transcript(data, host, megabytes, folder):
    """Real sessions end to end. Each copy gets new ids, or the reader would drop it as a repeat."""
    path, logs, size, copy = folder / f"{host}-{megabytes}.jsonl", spoken_logs(data, host), 0, 0
    with path.open("wb") as file:
        while True:
            for log in logs:
                copy += 1
                size += file.write(_ID.sub(rb"\g<1>%d-" % copy, log.read_bytes().rstrip() + b"\n"))
                if size >= megabytes * 1e6:
                    return path


def usual_answer(path):
    """The last real answer in which the gate finds a claim."""
    messages = next(read_file(path, tools=False)).messages
    answers = (each.content for each in reversed(messages) if each.role == "assistant" and not each.tool_calls)
    return next(text for text in answers if check(text).claims)


class Machine:
    """A scratch home with the hooks installed."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {
            "PATH": os.defpath,
            "HOME": str(folder),
            "CLAUDE_CONFIG_DIR": str(folder / "claude-code"),
            "CODEX_HOME": str(folder / "codex"),
            "OLLAMA_HOST": f"127.0.0.1:{free_port()}",
            "HF_HUB_CACHE": str(download_minilm()),
            "HF_HUB_OFFLINE": "1",
            # An installed package has its bytecode, whatever this checkout has.
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        }
        self.run(shlex.join([sys.executable, "-m", "sayso", "hooks", "install", *HOSTS]))

    def run(self, command, payload=None):
        options = {"env": self.env, "cwd": self.folder, "capture_output": True, "text": True, "check": True}
        return subprocess.run(command, shell=True, input=json.dumps(payload), **options)

    def job(self, host, event, **payload):
        settings = json.loads((self.folder / host / HOSTS[host]).read_text())
        command = settings["hooks"][event][0]["hooks"][0]["command"]

        def job():
            # A hook that fails is silent and quick, which must not pass for speed. One that times out is just slow.
            fault = self.run(command, {"hook_event_name": event, **payload}).stderr
            if fault and "gave up" not in fault:
                raise RuntimeError(fault)

        return job

    def remember(self, data):
        episodes = [
            each for log in read_log(spoken_logs(data, "claude-code"), tools=False) for each in find_episodes(log)
        ]
        script = "import json, sys, sayso\nmemory = sayso.Memory()\nfor row in json.load(sys.stdin): memory.add(*row)"
        rows = [(f"{each.correction[:300]} ({at})", each.prompt[:300]) for at, each in enumerate(episodes * STORED)]
        self.run(shlex.join([sys.executable, "-c", script]), rows[:STORED])


def timed(job):
    """The wall time and the processor time of a job's processes."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    job()
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def timings(jobs):
    """Each job's fastest, median and least processor time. They take turns, so a busy moment slows all alike."""
    rounds = [[timed(job) for job in jobs] for _ in range(ROUNDS + 1)][1:]
    columns = (tuple(zip(*runs, strict=True)) for runs in zip(*rounds, strict=True))
    return [(min(walls), statistics.median(walls), min(processor)) for walls, processor in columns]


def run(data):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        machine = Machine(folder)
        machine.remember(data)
        jobs = {("Python alone", "", ""): lambda: machine.run(shlex.join([sys.executable, "-c", "pass"]))}
        for host in HOSTS:
            path = transcript(data, host, 10, folder)
            size, log = f"{path.stat().st_size / 1e6:.1f}", {"transcript_path": str(path)}
            stop = {**log, "stop_hook_active": False}
            for label, answer in (("a real answer", usual_answer(path)), ("every kind of claim", HARD_ANSWER)):
                jobs[f"Stop, {label}", host, size] = machine.job(host, "Stop", **stop, last_assistant_message=answer)
            prompt = "No, that's wrong. I told you to run the tests before you commit."
            jobs["Prompt, a correction", host, size] = machine.job(host, "UserPromptSubmit", **log, prompt=prompt)
            jobs["Compaction", host, size] = machine.job(host, "SessionStart", **log, source="compact")
        path = transcript(data, "claude-code", 100, folder)
        stop = {"transcript_path": str(path), "stop_hook_active": False, "last_assistant_message": HARD_ANSWER}
        label = ("Stop, every kind of claim", "claude-code", f"{path.stat().st_size / 1e6:.1f}")
        jobs[label] = machine.job("claude-code", "Stop", **stop)
        times = timings(list(jobs.values()))
    rows = [
        [*label, *(f"{each:.3f}" for each in seconds), f"{seconds[0] / times[0][0]:.1f}x"]
        for label, seconds in zip(jobs, times, strict=True)
    ]
    header = ["Process", "Host", "Transcript, MB", "Fastest, s", "Median, s", "Processor, s", "Against Python alone"]
    return {"Hooks as whole processes": table(header, rows)}
