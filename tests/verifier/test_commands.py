import json
from pathlib import Path

import pytest

from tests.audit.sessions import TASK, Ran, Said, write
from tests.hosts.machine import PASSED, hook, records, stop
from tests.logs import samples as log
from tests.support.judges import ruling
from tests.support.servers import ScriptedServer, closed_url
from tests.verifier.test_local import GROUNDED, INVENTED, POLICY

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

MODEL = "--verify=openai-compatible:judge"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("policy.txt").write_text(POLICY)
    for name in ("a", "b"):
        write(Path("logs", f"{name}.jsonl"), f"{TASK} {name}", Ran("cat policy.txt", POLICY), Said(INVENTED))


@pytest.fixture
def judge(monkeypatch):
    """A server whose model objects to the first sentence."""
    reply = {"role": "assistant", "content": json.dumps({"rulings": [ruling(1, why="Not in the run.")]})}
    with ScriptedServer(lambda request: {"choices": [{"message": reply, "finish_reason": "stop"}]}) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        yield server


def gate(cli, draft, *flags):
    return cli("gate", "--source", "policy.txt", *flags, stdin=draft)


def stopped(cli, answer, *flags):
    path = log.write(Path("log.jsonl").resolve(), records("claude-code", PASSED, None))
    return hook(cli, "stop", stop("claude-code", path, answer), *flags)


def test_gate_verifies_locally(cli):
    assert (gate(cli, INVENTED).code, gate(cli, GROUNDED, "--verify").code) == (0, 0)
    assert gate(cli, INVENTED, "--verify", "--verify-threshold=1").code == 0
    done = gate(cli, INVENTED, "--verify", "local")
    assert done.code == 1 and "unsupported_sentence (med, unsupported, score 0." in done.out


def test_gate_verifies_with_a_model(cli, judge):
    assert (gate(cli, GROUNDED, MODEL, "--verify-when=risk").code, judge.requests) == (0, [])
    (finding,) = json.loads(gate(cli, GROUNDED, MODEL, "--json").out)["findings"]
    assert (finding["tier"], finding["why"], len(judge.requests)) == ("model", "Not in the run.", 1)


def test_each_command_says_that_its_model_is_down(cli, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", closed_url())
    done = gate(cli, GROUNDED, "--verify=qwen3")
    assert done.code == 0 and "not verified: ModelUnavailableError" in done.out
    assert "only the gate checked 2 answers" in cli("audit", "logs", "--verify=qwen3").err
    assert "only the gate checked" in stopped(cli, GROUNDED, "--verify=qwen3")["systemMessage"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gate", "--verify-when=risk"], "go with --verify"),
        (["gate", "--verify", "--verify-threshold=7"], "--verify-threshold must be"),
        (["audit", "--verify", "logs"], "--verify=local"),
        (["audit", "logs", "--verify=qwen3", "--jobs=2"], "--jobs"),
        (["hooks", "install", "claude-code", "--verify=qwen3", "--verify-threshold=0.5"], "local verifier"),
    ],
)
def test_bad_flags_are_named(cli, arguments, cause):
    done = cli(*arguments)
    assert done.code == 2 and cause in done.err


@pytest.mark.parametrize("jobs", [1, 2])
def test_audit_verifies_locally(cli, jobs):
    done = cli("audit", "logs", "--verify=local", "--verify-threshold=0.4", "--json", "--jobs", jobs, "--html=r.html")
    assert [finding["text"] for finding in json.loads(done.out)["findings"]] == [INVENTED] * 2
    assert "the verifier found no backing" in Path("r.html").read_text()


def test_audit_verifies_with_a_model(cli, judge):
    done = cli("audit", "logs", MODEL, "--fail-on-risk")
    assert (done.code, len(judge.requests), "Not in the run." in done.out) == (1, 2, True)


def test_the_stop_hook_verifies(cli, judge):
    assert stopped(cli, INVENTED) == {}
    assert "Harrods" in stopped(cli, INVENTED, "--verify", "--verify-threshold=0.4")["systemMessage"]
    assert "Not in the run." in stopped(cli, GROUNDED, MODEL, "--send-back")["reason"]


@pytest.mark.parametrize(("tier", "seconds"), [("local", 10), ("qwen3", 55)])
def test_an_installed_hook_has_the_flags_and_time_for_its_model(cli, home, tier, seconds):
    assert cli("hooks", "install", "claude-code", "--no-memory", "--verify", tier, "--verify-when=risk").code == 0
    (handler,) = json.loads((home / ".claude" / "settings.json").read_text())["hooks"]["Stop"][0]["hooks"]
    assert f"--verify={tier} --verify-when=risk" in handler["command"] and handler["timeout"] == seconds
