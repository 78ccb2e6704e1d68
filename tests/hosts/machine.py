"""A scratch machine, and payloads in the shapes that the hosts document. No host is ever run."""

import json
import subprocess
import sys

import pytest

from tests.logs import samples as log
from tests.support.servers import closed_url

ASK = "Add retries to the upload client, and keep the public API as it is."
CLAIM = "I added the retries. All 14 tests pass."
PASSED, FAILED = "14 passed in 0.31s", "2 failed, 12 passed in 0.31s"
CORRECTION = "No, that's wrong. I told you to run the upload tests before you say they pass."


@pytest.fixture(autouse=True)
def project(home, tmp_path, monkeypatch):
    """The working folder. Every folder that a hook or `doctor` looks at is scratch, and the PATH holds only fakes."""
    folder = tmp_path / "my project"
    (folder / ".git").mkdir(parents=True)
    (home / "bin").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("CODEX_HOME", str(home / ".codex"))
    monkeypatch.setenv("OLLAMA_HOST", closed_url())
    monkeypatch.setenv("PATH", str(home / "bin"))
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    return folder


def fake_program(home, name, script=""):
    """A program on the PATH that writes its arguments, each ended by NUL, to the file that is returned."""
    path, seen = home / "bin" / name, home / f"{name}.arguments"
    path.write_text(f"#!/bin/sh\nprintf '%s\\0' \"$0\" \"$@\" > '{seen}'\n{script}\n")
    path.chmod(0o755)
    return seen


def records(host, output=FAILED, answer=CLAIM):
    """A request, one test run, and the answer if it has reached the log."""
    if host == "codex":
        result = f"Process exited with code {int(output != PASSED)}\nOutput:\n{output}"
        return [
            log.meta(),
            *log.prompt(ASK),
            *log.command("c1", "pytest", result),
            *(log.reply(answer) if answer else []),
        ]
    run = [log.assistant(log.use("c1", command="pytest")), log.result("c1", output, is_error=output != PASSED)]
    return log.claude(log.user(ASK), *run, *([log.assistant(answer, "r2")] if answer else []))


def payload(host, event, transcript, **fields):
    common = {"session_id": "s", "transcript_path": str(transcript), "cwd": ".", "permission_mode": "default"}
    own = {"model": "some-model", "turn_id": "t"} if host == "codex" else {"prompt_id": "p"}
    return {**common, **own, "hook_event_name": event, **fields}


def stop(host, transcript, answer=CLAIM, active=False):
    return payload(host, "Stop", transcript, stop_hook_active=active, last_assistant_message=answer)


def hook(cli, name, sent, *options):
    """A hook's reply. Whatever happens, it is one JSON object, and the exit code is 0."""
    done = cli("hooks", "run", name, *options, stdin=json.dumps(sent))
    assert done.code == 0
    return json.loads(done.out)


def process(*arguments, sent=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, input=json.dumps(sent), capture_output=True, text=True, timeout=120)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
