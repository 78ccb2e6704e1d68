import json
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.hosts.machine import CLAIM, hook, process, records, stop
from tests.logs import samples as log

HOOKS = ["prompt", "stop", "compact", "notify"]


@pytest.mark.parametrize("name", HOOKS)
@pytest.mark.parametrize("stdin", [b"", b"{", b"[]", b"null", b"{}", b"\xff\xfe\x00", b"[" * 100_000], ids=range(7))
def test_a_bad_payload_gives_an_empty_reply(cli, name, stdin):
    done = cli("hooks", "run", name, stdin=stdin)
    assert (done.code, done.out) == (0, "{}\n")


@pytest.mark.parametrize(
    "arguments",
    [[], ["later"], ["stop", "--later"], ["stop", "--disable"], ["stop", "--disable=no_rule"], ["stop", "a", "b"]],
)
def test_bad_arguments_never_exit_with_the_code_that_blocks(cli, tmp_path, arguments):
    sent = stop("codex", log.write(tmp_path / "log.jsonl", records("codex")))
    done = cli("hooks", "run", *arguments, stdin=json.dumps(sent))
    assert (done.code, done.out) == (0, "{}\n")
    assert done.err.startswith("sayso: ")


@pytest.mark.parametrize("kind", ["none", "missing", "folder", "empty", "binary", "pipe"])
def test_without_evidence_no_claim_is_flagged(cli, tmp_path, kind):
    path = tmp_path / "log.jsonl"
    makers = {"folder": os.mkdir, "pipe": os.mkfifo, "empty": type(path).touch}
    makers["binary"] = lambda path: path.write_bytes(bytes(range(256)))
    makers.get(kind, str)(path)
    sent = stop("codex", path) | ({"transcript_path": None} if kind == "none" else {})
    assert hook(cli, "stop", sent, "--send-back") == {}


VALUES = st.recursive(st.none() | st.booleans() | st.integers() | st.text() | st.just(CLAIM), st.lists, max_leaves=3)
FIELDS = ["prompt", "last_assistant_message", "stop_hook_active", "source", "agent_id", "type", "thread-id"]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(name=st.sampled_from(HOOKS), fields=st.dictionaries(st.sampled_from(FIELDS), VALUES))
def test_any_payload_gives_a_reply_that_the_hosts_accept(cli, tmp_path, name, fields):
    path = log.write(tmp_path / "log.jsonl", records("claude-code"))
    reply = hook(cli, name, {"transcript_path": str(path), **fields}, "--send-back")
    assert set(reply) <= {"systemMessage", "hookSpecificOutput", "decision", "reason"}
    assert "decision" not in reply or fields["stop_hook_active"] is False


@pytest.mark.parametrize(
    ("body", "reply"),
    [
        ("time.sleep(60); yield {'late': 1}", {}),
        ("re.match('(a+)+b', 'a' * 60); yield {'late': 1}", {}),
        ("sqlite3.connect('db', 60).execute('BEGIN EXCLUSIVE'); yield {'late': 1}", {}),
        ("yield {'early': 1}; time.sleep(60)", {"early": 1}),
        ("print('noise'); sys.exit(2); yield {}", {}),
        ("yield {'not JSON': object()}", {}),
    ],
)
def test_a_hang_or_an_exit_still_gives_one_reply(body, reply):
    setup = "import re, sqlite3, sys, time\nlock = sqlite3.connect('db')\nlock.execute('BEGIN EXCLUSIVE')"
    done = process("-c", f"{setup}\nfrom sayso._hosts.fail_open import serve\ndef hook(): {body}\nserve(hook, 0.2)")
    assert (done.returncode, json.loads(done.stdout)) == (0, reply)


def test_the_deadline_waits_for_a_reply_that_is_being_written():
    code = """
import signal, sys, time, types
from sayso._hosts.fail_open import serve
del signal.setitimer  # Only the deadline's thread is left.
real = sys.stdout
sys.stdout = types.SimpleNamespace(write=lambda text: time.sleep(0.6) or real.write(text), flush=real.flush)
serve(lambda: iter([{"early": 1}]), 0.3)
"""
    assert json.loads(process("-c", code).stdout) in ({"early": 1}, {})


def test_a_host_that_has_stopped_listening_gets_exit_code_0():
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "sayso", "hooks", "run", "stop"], input=b"{}", stdout=writer, timeout=60
    )
    os.close(writer)
    assert done.returncode == 0
