"""Run every example as a script: scripted, and on a real Ollama where its small model is able."""

import re
import runpy
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

EXAMPLES = Path(__file__).parents[1] / "examples"
REPAIRED = "PASS, repairs: 1"
EXPECTED = {
    "demo": [
        '"All 3 tests pass" is unsupported',
        "run_tests() -> FAILED",
        REPAIRED,
        'loyalty voucher." is unsupported',
        "corrections recalled: 1",
    ],
    "fastapi_streaming": [
        'event: text\ndata: "Thank you for waiting. "\n\nevent: text\ndata: "I could not cancel order A17',
        '{"status": "PASS", "repairs": 1}',
    ],
    "langchain_rag": ["The restocking fee is $12.", REPAIRED],
    "langchain_agent": ["I could not cancel order A17", REPAIRED],
    "langchain_evaluation": ["Score: 9.0. Cited: ['The fee is $12.']", "Score: 3.0"],
    "llamaindex_rag": ["The restocking fee is $12.", REPAIRED],
    "llamaindex_agent": ["I could not cancel order A17", REPAIRED],
    "llamaindex_evaluation": ["Score: 9.0. Passes the gate: True", "Score: 3.0. Passes the gate: False"],
}


@pytest.fixture
def run(monkeypatch, capsys, caplog):
    def script(name, *arguments):
        # An example may change this level, and `caplog` puts it back.
        caplog.set_level("NOTSET", "sayso")
        monkeypatch.syspath_prepend(EXAMPLES)
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    return script


@pytest.mark.parametrize("name", sorted(path.stem for path in EXAMPLES.glob("[!_]*.py")))
def test_scripted(name, run):
    output = run(name)
    assert "the model is scripted" in output.splitlines()[0]
    assert [line for line in EXPECTED[name] if line not in output] == []


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("langchain_rag", r"(PASS|RISK), repairs: [01]"),
        ("llamaindex_rag", r"(PASS|RISK), repairs: [01]"),
        ("langchain_evaluation", r"Score: \d"),
        ("llamaindex_evaluation", r"Score: \d"),
    ],
)
def test_on_a_real_ollama(name, ending, run, ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    output = run(name, "--model", f"ollama:{ollama_server.chat_model}")
    assert "scripted" not in output
    assert re.search(ending, output.splitlines()[-1])
