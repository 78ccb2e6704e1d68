"""The tools that a log records, and their way to the gate."""

import json

import pytest

from tests.audit.sessions import audited
from tests.hosts.machine import hook, stop
from tests.logs import samples as log
from tests.support.gate_spy import Counting

SAYS = "Refund an order."
ZX9 = {"name": "zx9", "description": SAYS}
LISTED = [{"type": "function", "function": ZX9}]
CHAT = log.ONE_OF_EACH["openai"]


def described(tools):
    return {tool.name: tool.description for tool in tools}


@pytest.mark.parametrize(
    "record",
    [
        {"messages": CHAT, "tools": LISTED},
        {"messages": CHAT, "functions": [ZX9]},
        {"messages": CHAT, "tools": json.dumps(LISTED)},
        {"request": {"messages": CHAT, "tools": LISTED}},
    ],
)
def test_a_logged_request_gives_its_tools(tmp_path, record):
    conversation = log.read(tmp_path, [record])
    assert (described(conversation.tools), conversation.skipped_lines) == ({"zx9": SAYS}, 0)
    assert log.read(tmp_path, [record], tools=False).tools == ()


@pytest.mark.parametrize(
    ("records", "names", "count"),
    [
        ([{"messages": CHAT, "tools": [7, {"novel": 1}, *LISTED]}], ["zx9"], 2),
        ([{"messages": CHAT, "tools": '[{"name": "zx'}], [], 1),
        ([{"messages": CHAT, "tools": True}], [], 1),
        ([{"messages": CHAT, "tools": "null"}], [], 0),
        ([log.meta(dynamic_tools=[7, {"name": 7}, {"tools": 7}, ZX9]), *log.prompt("Hi.")], ["zx9"], 3),
        ([log.meta(), *log.prompt("Hi."), log.envelope("response_item", type="tool_search_output", tools="?")], [], 1),
    ],
)
def test_a_declaration_that_cannot_be_read_is_counted(tmp_path, records, names, count):
    whole = log.read(tmp_path, records)
    assert (list(described(whole.tools)), whole.skipped_lines, whole.skipped_tools) == (names, count, count)
    assert whole.messages and log.read(tmp_path, records, tools=False).skipped_lines == 0
    summary, _ = audited(log.write(tmp_path / "a.jsonl", records))
    assert sum(summary["files"]["skipped_lines"].values()) == count


def test_codex_tools_have_the_names_of_their_calls(tmp_path):
    found = [{"type": "namespace", "name": "mcp__shop", "tools": [{"type": "function", **ZX9, "name": "_undo"}]}]
    records = [
        log.meta(dynamic_tools=[{"namespace": "app", **ZX9}]),
        *log.prompt("Undo it."),
        log.envelope("response_item", type="tool_search_output", tools=found),
        log.envelope("response_item", type="function_call", name="_undo", namespace="mcp__shop", call_id="c"),
    ]
    conversation = log.read(tmp_path, records)
    assert described(conversation.tools) == {"zx9": SAYS, conversation.messages[-1].tool_calls[0].name: SAYS}


def test_the_audit_and_the_hook_pass_them_on(cli, tmp_path, gate_inputs):
    path = log.write(tmp_path / "a.jsonl", [log.meta(dynamic_tools=[ZX9]), *log.prompt("Hi."), *log.reply("Hello.")])
    audited(path, gate=Counting())
    hook(cli, "stop", stop("codex", path, "Hello."))
    assert [described(given.tools.values()) for given in gate_inputs] == [{"zx9": SAYS}] * 2
