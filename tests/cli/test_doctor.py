import json
import os
import platform
from importlib import metadata

import psycopg
import pytest

from sayso import Gate, Memory
from sayso.cli._checks import selftest
from sayso.gate import GateStream
from sayso.gate._kinds import RULES
from sayso.logs._transcript import Transcript
from sayso.memory._embedding import minilm as minilm_module
from tests.hosts.machine import fake_program, files_in, process, project  # noqa: F401
from tests.support.embedder import word_embedder
from tests.support.servers import ScriptedServer, closed_url

loopback = pytest.mark.allow_hosts(["127.0.0.1"])


@pytest.fixture
def doctor(cli):
    """The checks by name, each as its status and its words."""

    def run(*options):
        done = cli("doctor", "--json", *options)
        checks = json.loads(done.out)["checks"]
        assert done.code == any(check["status"] == "fault" for check in checks)
        return {check["name"]: f"{check['status']}: {check['detail']} {check['fix']}".strip() for check in checks}

    return run


def test_a_new_machine_has_no_fault_and_stays_untouched(cli, home, monkeypatch):
    fetches = []
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(minilm_module, "_fetch", fetches.append)
    done = cli("doctor")
    assert (done.code, done.out.splitlines()[-1]) == (0, "No faults.")
    assert "sayso memory reindex" in done.out
    assert (fetches, list(home.rglob("*"))) == ([], [home / "bin"])


def test_a_full_setup_is_read_and_not_changed(cli, doctor, home, minilm, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(home / "t.jsonl"))
    with Memory() as memory:
        memory.add("Never put walnuts in the salad.")
    cli("hooks", "install", "claude-code", "codex")
    before = files_in(home)
    checks = doctor()
    assert {name for name, text in checks.items() if not text.startswith("ok")} == {"model", "settings"}
    assert "1 active and 0 pending" in checks["store"]
    assert metadata.version("llama-index-core") in checks["llamaindex"]
    assert files_in(home) == before


def test_vectors_that_are_missing_or_anothers_need_a_reindex(doctor, tmp_path, minilm):
    def down(texts):
        raise OSError("down")

    for embedder, status in ((down, "warning"), (word_embedder, "fault")):
        with Memory(tmp_path / status, embedder) as memory:
            memory.add("Never put walnuts in the salad.")
        index = doctor("--db", tmp_path / status)["index"]
        assert index.startswith(status)
        assert "sayso memory reindex" in index


@pytest.mark.parametrize("place", ["start", "end"])
def test_a_damaged_store_is_a_fault(doctor, tmp_path, place):
    with Memory(path := tmp_path / "m.db", word_embedder) as memory:
        for n in range(30):
            memory.add(f"Correction {n} " + "word " * 400)
    data = path.read_bytes()
    path.write_bytes(data := b"x" * 8192 + data[8192:] if place == "start" else data[:-8192] + b"x" * 8192)
    store = doctor("--db", path)["store"]
    assert store.startswith("fault")
    assert "Restore it" in store
    assert path.read_bytes() == data


def test_one_bad_setting_does_not_hide_the_other_checks(doctor, monkeypatch):
    checks = doctor("--embedder", "nonsense")
    assert checks["embedder"].startswith("fault: unknown embedder")
    assert checks["store"].startswith("absent")
    checks = doctor("--db", "mysql://db/app")
    assert checks["store"].startswith("fault: cannot use a mysql://")
    assert checks["embedder"].startswith("absent")
    monkeypatch.setattr(os, "access", lambda *_: False)
    assert "read-only. Make it writable" in doctor()["store"]


@loopback
def test_postgres_is_checked_without_making_tables(doctor, postgres_url):
    assert doctor("--db", postgres_url)["store"].startswith("absent")
    with psycopg.connect(postgres_url) as db:
        assert db.execute("SELECT to_regclass('sayso_format')").fetchone() == (None,)
    with Memory(postgres_url, word_embedder) as memory:
        memory.add("Never put walnuts in the salad.")
    assert "1 active" in doctor("--db", postgres_url)["store"]

    store = doctor("--db", closed_url().replace("http://", "postgresql://me:hunter2@") + "/app")["store"]
    assert store.startswith("fault")
    assert "hunter2" not in store


@loopback
def test_a_real_ollama(doctor, ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    checks = doctor("--model", ollama_server.chat_model, "--embedder", f"ollama:{ollama_server.embedding_model}")
    assert checks["model"].startswith("ok")
    assert checks["embedder"].startswith("ok")
    checks = doctor("--model", "missing", "--embedder", "ollama:gone")
    assert checks["model"].endswith("ollama pull missing")
    assert "ollama pull gone" in checks["embedder"]


@loopback
def test_an_ollama_that_is_down(doctor):
    checks = doctor("--model", "qwen3", "--embedder", "ollama:nomic-embed-text")
    assert all(checks[name].startswith("fault") and "ollama serve" in checks[name] for name in ("model", "embedder"))


@loopback
def test_a_model_is_called_only_on_request(doctor, monkeypatch):
    with ScriptedServer(lambda request: {"choices": [{"message": {"content": "ready"}}]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert "--call" in doctor("--model", "openai:m")["model"]
        assert server.requests == []
        assert doctor("--model", "openai:m", "--call")["model"] == "ok: openai:m answers."
        server.answer = lambda request: (401, {"error": {"message": "bad key"}})
        assert doctor("--model", "openai:m", "--call")["model"].startswith("fault")


def test_no_host_program_is_started(cli, doctor, home):
    assert doctor("--backend", "claude-cli")["model"].startswith("fault")
    seen = [fake_program(home, name) for name in ("claude", "codex", "sayso")]
    cli("hooks", "install", "claude-code", "codex", "--scope", "project")
    checks = doctor("--backend", "claude-cli", "--call")
    assert all(checks[name].startswith("ok") for name in ("model", "claude-code", "codex"))
    assert not any(path.exists() for path in seen)


def test_broken_settings_are_a_fault_only_if_they_hold_our_hooks(cli, doctor, home):
    cli("hooks", "install", "codex")
    path = home / ".codex/hooks.json"
    path.write_text(path.read_text()[:-5])
    assert doctor()["codex"].startswith("fault")
    path.write_text("{")
    assert doctor()["codex"].startswith("warning")


def test_versions_are_held_against_the_requirements(doctor, monkeypatch):
    real = metadata.version

    def version(name):
        if name in ("llama-index-core", "zstandard"):
            raise metadata.PackageNotFoundError(name)
        return "0.3.27" if name == "langchain" else real(name)

    monkeypatch.setattr(metadata, "version", version)
    checks = doctor()
    assert checks["langchain"].startswith("fault: langchain is 0.3.27")
    assert 'pip install "langchain' in checks["langchain"]
    assert checks["llamaindex"].startswith('absent: Not installed. Run: pip install "llama-index-core')
    assert checks["sayso"].startswith("fault: zstandard is missing")


def test_a_broken_library_is_a_fault_and_no_traceback():
    done = process("-c", "import sys; sys.modules['numpy'] = None; import sayso.cli as c; sys.exit(c.main(['doctor']))")
    assert (done.returncode, done.stderr) == (1, "")
    assert "Reinstall sayso" in done.stdout
    assert "telemetry" in done.stdout


@pytest.mark.parametrize(
    ("path", "text", "status"),
    [("~", "", "fault"), ("1", "", "fault"), ("~/t", "full", "fault"), ("t", "", "warning"), ("~/a/t", "hash", "ok")],
)
def test_telemetry(doctor, monkeypatch, path, text, status):
    monkeypatch.setenv("SAYSO_TELEMETRY", path)
    monkeypatch.setenv("SAYSO_TELEMETRY_TEXT", text)
    assert doctor()["telemetry"].startswith(status)


def test_a_gate_that_raises_is_a_fault_with_its_cause(doctor, monkeypatch):
    monkeypatch.setattr(GateStream, "feed", lambda self, text: [][0])
    checks = doctor()
    assert checks["gate"].startswith(f"fault: The self-test failed on Python {platform.python_version()}: IndexError")
    assert "test_doctor.py, line" in checks["gate"]
    assert checks["logs"].startswith("ok")


@pytest.mark.parametrize(
    ("gate", "words"),
    [
        (Gate(disable=RULES), "it gave PASS, not RISK"),
        (Gate(tools={"cancel_order": "lookup"}), "it gave RISK, not PASS"),
    ],
)
def test_a_gate_that_misjudges_is_a_fault(doctor, monkeypatch, gate, words):
    monkeypatch.setattr(selftest, "check", gate.check)
    assert words in doctor()["gate"]


def test_a_reader_that_loses_results_is_a_fault(doctor, monkeypatch):
    monkeypatch.setattr(Transcript, "result", lambda self, *args: None)
    checks = doctor()
    assert (checks["logs"][:5], checks["gate"][:2]) == ("fault", "ok")
