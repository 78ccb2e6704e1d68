import hashlib
import json
import os
import subprocess
import sys

import pytest

from sayso import Memory, check
from sayso import _telemetry as telemetry
from tests.hosts.machine import rows
from tests.support.embedder import word_embedder

SECRET = "sk-ant-api03-" + "a1B2" * 10
DRAFT = f"All 14 tests pass for Zoë, with the key {SECRET}"


@pytest.fixture
def file(tmp_path, monkeypatch):
    monkeypatch.setattr(telemetry, "_reported", set())
    monkeypatch.setenv("SAYSO_TELEMETRY", str(path := tmp_path / "new folder" / "t.jsonl"))
    return path


def record():
    telemetry.record_verdict("test", check(DRAFT, []).to_dict(), seconds=0.0123, text=DRAFT)


@pytest.mark.parametrize("value", [None, "", "0", "off", "1", "True"])
def test_it_is_off_unless_a_file_is_named(tmp_path, home, monkeypatch, value):
    monkeypatch.chdir(tmp_path)
    if value is not None:
        monkeypatch.setenv("SAYSO_TELEMETRY", value)
    record()
    assert not [*tmp_path.iterdir(), *home.iterdir()]


@pytest.mark.parametrize("mode", ["", "omit", "mistyped"])
def test_text_is_left_out_by_default(file, monkeypatch, mode):
    monkeypatch.setenv("SAYSO_TELEMETRY_TEXT", mode)
    record()
    (row,) = rows(file)
    assert row.pop("time").endswith("Z")
    fields = {"origin": "test", "status": "RISK", "claims": 1, "rules": ["tests_pass"], "degraded": []}
    assert row == {"version": 1, "event": "verdict", "ms": 12.3, **fields}
    assert file.stat().st_mode & 0o777 == 0o600


def test_text_is_hashed_or_kept_on_request(file, monkeypatch):
    for mode in ("hash", "RAW"):
        monkeypatch.setenv("SAYSO_TELEMETRY_TEXT", mode)
        record()
    hashed, raw = rows(file)
    assert hashed["text_sha256"] == hashlib.sha256(DRAFT.encode()).hexdigest()
    assert "text" not in hashed
    assert raw["text"].startswith("All 14 tests pass for Zoë")
    assert SECRET not in file.read_text()


def test_recalls_and_the_gate_command_are_recorded(cli, file):
    with Memory(":memory:", word_embedder) as memory:
        memory.add("Never put walnuts in the salad.", user="zoe")
        memory.recall("walnuts salad", user="zoe")
    cli("gate", stdin="All 14 tests pass.")
    recall, verdict = rows(file)
    assert (recall["event"], recall["status"], recall["matches"]) == ("recall", "ok", 1)
    assert (verdict["origin"], verdict["status"]) == ("cli.gate", "RISK")
    assert not any(word in file.read_text() for word in ("walnuts", "zoe"))


@pytest.mark.parametrize("kind", ["folder", "under a file", "pipe", "full disk"])
def test_an_unwritable_path_warns_once_and_never_raises(file, monkeypatch, caplog, kind):
    if kind == "under a file":
        file.parent.touch()
    elif kind == "full disk":
        monkeypatch.setattr(telemetry.os, "write", lambda *_: (_ for _ in ()).throw(OSError(28, "No space left")))
    else:
        file.parent.mkdir()
        (os.mkdir if kind == "folder" else os.mkfifo)(file)
    record()
    record()
    assert len(caplog.records) == 1
    assert "telemetry was not recorded" in caplog.text


def test_bad_fields_never_raise(file, caplog):
    telemetry.record("verdict", {"value": object()}, seconds=0)
    telemetry.record_verdict("test", {}, seconds=0, text="")
    assert len(caplog.records) == 2


def test_lines_stay_whole_across_processes_and_threads(file):
    script = """
import sys, threading
from sayso._telemetry import record
def work(name):
    for n in range(100):
        record("recall", {"id": f"{name}-{n}"}, seconds=0, text="word " * (n * 30))
sys.stdin.read()
for thread in range(2):
    threading.Thread(target=work, args=[f"{sys.argv[1]}-{thread}"]).start()
"""
    env = {**os.environ, "SAYSO_TELEMETRY_TEXT": "raw"}
    writers = [
        subprocess.Popen([sys.executable, "-c", script, str(n)], stdin=subprocess.PIPE, env=env) for n in range(4)
    ]
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait(60) for writer in writers] == [0] * 4
    assert len({row["id"] for row in rows(file)}) == len(rows(file)) == 800


def test_spans_join_the_applications_trace_and_hold_no_text():
    """In a process of its own, because a tracer provider can be set only once."""
    script = """
import json, sys
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
import sayso
provider, exporter = TracerProvider(), InMemorySpanExporter()
provider.add_span_processor(SimpleSpanProcessor(exporter))
trace.set_tracer_provider(provider)
with trace.get_tracer("app").start_as_current_span("request"):
    sayso.Memory(":memory:").recall(sys.argv[1])
    sayso.Reviewer(repair=lambda draft, note: "Zoe, I ran nothing.").review(sys.argv[1], messages=[])
print(json.dumps([json.loads(span.to_json()) for span in exporter.get_finished_spans()]))
"""
    env = {**os.environ, "SAYSO_TELEMETRY_TEXT": "raw"}
    done = subprocess.run([sys.executable, "-c", script, DRAFT], capture_output=True, text=True, env=env, timeout=60)
    assert done.stderr == ""
    *ours, request = json.loads(done.stdout)
    assert [span["name"] for span in ours] == ["sayso.recall", "sayso.repair", "sayso.verdict"]
    assert {span["parent_id"] for span in ours} == {request["context"]["span_id"]}
    assert ours[1]["attributes"] == {"sayso.rules": ["tests_pass"], "sayso.stages": ["gate"], "sayso.cleared": True}
    assert not any(text in done.stdout for text in ("Zo", "14 tests", SECRET))
