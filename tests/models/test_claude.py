"""The Claude Code backend, on a fake executable that is alone on the PATH."""

import asyncio
import json
import os
import sys
from pathlib import Path

import pytest

from sayso.models import (
    ClaudeCodeModel,
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    PromptTooLongError,
    Reply,
    ReplyCutError,
    Request,
    resolve_model,
)

SCRIPT = """#!{python} -S
import json, os, sys, time
system = open(sys.argv[sys.argv.index("--system-prompt-file") + 1], encoding="utf-8").read()
seen = dict(argv=sys.argv[1:], prompt=sys.stdin.buffer.read().decode(), system=system, cwd=os.getcwd(), pid=os.getpid())
seen["env"] = [name for name in os.environ if name.startswith("CLAUDE")]
with open({record!r} + ".new", "w") as file:
    json.dump(seen, file)
os.rename(file.name, {record!r})
time.sleep({sleep})
print({output!r})
print({errors!r}, file=sys.stderr)
sys.exit({code})
"""
RESULT = {"type": "result", "subtype": "success", "is_error": False, "result": "fine"}


@pytest.fixture(autouse=True)
def fake(tmp_path, monkeypatch):
    """Install a fake `claude`, and return the file in which it records its call."""
    folder, record = tmp_path / "bin", tmp_path / "seen.json"
    folder.mkdir()
    monkeypatch.setenv("PATH", str(folder))

    def install(output=RESULT, code=0, errors="", sleep=0):
        text = output if isinstance(output, str) else json.dumps(output)
        values = {"python": sys.executable, "record": str(record), "output": text, "errors": errors}
        (folder / "claude").write_text(SCRIPT.format(**values, code=code, sleep=sleep))
        (folder / "claude").chmod(0o755)
        return record

    return install


def test_the_judge_has_no_tools_hooks_or_project(ask, fake):
    usage = {"input_tokens": 3, "cache_read_input_tokens": 40, "output_tokens": 7}
    record = fake(RESULT | {"usage": usage})
    prompt = "é $(echo hi) @notes.txt " * 20_000
    assert ask(resolve_model("claude-cli:haiku"), prompt, system="Judge.") == Reply("fine", 43, 7)
    seen = json.loads(record.read_text())
    value = dict(zip(seen["argv"], seen["argv"][1:], strict=False))
    assert (seen["prompt"], seen["system"], value["--model"]) == (prompt, "Judge.", "haiku")
    assert (value["--tools"], json.loads(value["--settings"])) == ("", {"disableAllHooks": True})
    assert {"--print", "--strict-mcp-config", "--no-session-persistence"} <= set(seen["argv"])
    assert {"CLAUDE_CODE_DISABLE_ATTACHMENTS", "CLAUDE_CODE_DISABLE_CLAUDE_MDS"} <= set(seen["env"])
    assert not Path(seen["cwd"]).exists()


def test_structured_output_in_a_list_of_events(ask, fake):
    record = fake([{"type": "system"}, RESULT | {"structured_output": {"a": 1}}, {"type": "system"}])
    assert ask(ClaudeCodeModel(), "/clear", schema={"type": "object"}).text == '{"a": 1}'
    seen = json.loads(record.read_text())
    assert seen["argv"][-2:] == ["--json-schema", '{"type":"object"}']
    assert seen["prompt"] == "Request:\n/clear"


@pytest.mark.parametrize(
    ("behaviour", "error", "cause"),
    [
        ({"output": RESULT | {"is_error": True, "result": "Please run /login"}}, ModelUnavailableError, "log in"),
        ({"output": "", "errors": "unknown option '--tools'", "code": 1}, ModelUnavailableError, "Update it"),
        ({"output": RESULT | {"is_error": True, "result": "Prompt is too long"}}, PromptTooLongError, "fit"),
        ({"output": RESULT | {"stop_reason": "max_tokens"}}, ReplyCutError, "cut off"),
        ({"output": {"type": "result", "subtype": "error_max_turns"}}, ModelError, "error_max_turns"),
        ({"output": "", "code": 3}, ModelError, "exit code 3: no output"),
        ({"output": "not JSON"}, ModelError, "not JSON"),
    ],
)
def test_failures_name_their_cause(ask, fake, behaviour, error, cause):
    fake(**behaviour)
    with pytest.raises(error, match=cause):
        ask(ClaudeCodeModel())


def test_not_installed(ask):
    with pytest.raises(ModelUnavailableError, match="Install Claude Code"):
        ask(ClaudeCodeModel())


def test_a_stall_times_out(ask, fake):
    fake(sleep=60)
    with pytest.raises(ModelTimeoutError):
        ask(ClaudeCodeModel(timeout=0.2))


async def test_cancelling_ends_the_command(fake):
    record = fake(sleep=60)
    call = asyncio.create_task(ClaudeCodeModel(timeout=30).acomplete(Request("?")))
    while not record.exists() and not call.done():
        await asyncio.sleep(0.01)
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    with pytest.raises(ProcessLookupError):
        os.kill(json.loads(record.read_text())["pid"], 0)
