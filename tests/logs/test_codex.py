import json

import pytest

from sayso.logs._prompts import typed_words
from tests.logs.samples import command, envelope, event, item, meta, outline, prompt, read, reply, said

EXPECTED = [
    ("notice", "<environment_context>\n/repo\n</environment_context>"),
    ("user", "Test it"),
    ("assistant", "Running.", "exec_command"),
    ("tool", "Exit code: 1\nOutput:\n1 failed"),
    ("assistant", "One fails."),
]
CONTEXT = item("user", EXPECTED[0][1])
RUN = command("c1", "pytest", EXPECTED[3][1])


def completed(kind, **fields):
    return event("item_completed", item={"type": kind, **fields})


def test_current_shape(tmp_path):
    log = [meta(), CONTEXT, *prompt("Test it"), *reply("Running.", "commentary"), *RUN, *reply("One fails.")]
    conversation = read(tmp_path, log)
    assert outline(conversation) == EXPECTED
    assert [m.line for m in conversation.messages] == [2, 3, 5, 8, 9]
    assert (conversation.id, conversation.messages[2].tool_calls[0].arguments) == ("t1", {"cmd": "pytest"})


def test_old_shape(tmp_path):
    items = [CONTEXT, item("user", "Test it"), item("assistant", "Running."), *RUN, item("assistant", "One fails.")]
    header = [{"id": "t1", "timestamp": "2025-06-01T10:00:00Z", "instructions": None}, {"record_type": "state"}]
    assert outline(read(tmp_path, header + [record["payload"] for record in items])) == EXPECTED


def test_paginated_shape(tmp_path):
    log = [
        meta(history_mode="paginated"),
        CONTEXT,
        item("user", "Test it"),
        completed("UserMessage", content=[{"type": "text", "text": "Test it"}, {"type": "local_image"}]),
        completed("AgentMessage", content=[{"type": "Text", "text": "Running."}]),
        item("assistant", "Running."),
        RUN[0],
        completed("CommandExecution", id="c1", command=["pytest"], exit_code=1),
        RUN[1],
        completed("AgentMessage", content=[{"type": "Text", "text": "One fails."}], phase="final_answer"),
    ]
    assert outline(read(tmp_path, log)) == EXPECTED


def test_tools_that_are_logged_only_as_completed_items(tmp_path):
    log = [
        meta(),
        completed("CommandExecution", id="a", command=["make"], aggregated_output="boom", exit_code=2),
        completed("FileChange", id="b", status="completed", changes={"a.py": {"type": "update", "unified_diff": "+x"}}),
        completed("McpToolCall", id="c", server="git", tool="push", status="failed", error={"message": "denied"}),
    ]
    messages = read(tmp_path, log).messages
    assert [(m.name, m.is_error, m.content) for m in messages[1::2]] == [
        ("shell", True, "Exit code: 2\nOutput:\nboom"),
        ("apply_patch", False, ""),
        ("mcp__git__push", True, '{"message": "denied"}'),
    ]
    assert "*** Update File: a.py" in messages[2].tool_calls[0].arguments["input"]


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Wall time: 1 seconds\nProcess exited with code 0\nOutput:\nExit code: 3", False),
        ("Wall time: 1 seconds\nProcess exited with code 2\nOutput:\n", True),
        ("Wall time: 1 seconds\nProcess running with session ID 4\nOutput:\nProcess exited with code 0", None),
        (json.dumps({"output": "no", "metadata": {"exit_code": 1}}), True),
        ([{"type": "input_text", "text": "Exit code: 0\nOutput:\nyes"}], False),
        ({"content": "no", "success": False}, True),
        ("apply_patch verification failed: no such line", True),
        ("Plan updated", None),
    ],
)
def test_failure_comes_from_the_header(tmp_path, output, failed):
    assert read(tmp_path, [meta(), *command("c", "x", output)]).messages[-1].is_error is failed


def test_only_the_persons_words_are_turns(tmp_path):
    wrapped = "\n# Files mentioned by the user:\n\n## a.png: /a.png\n\n## My request for Codex:\nAdd this logo"
    log = [
        meta(),
        item("developer", "Sandbox rules"),
        item("user", "# AGENTS.md instructions for /repo\n\n<INSTRUCTIONS>x</INSTRUCTIONS>", EXPECTED[0][1]),
        item("user", wrapped, "<image name=[Image #1]>", "</image>"),
        event("user_message", message=wrapped),
        item("user", "<skill>\nA manual\n</skill>"),
        item("user", '<hook_prompt hook_run_id="1">Try again</hook_prompt>'),
        item("user", "<not_yet_known>x</not_yet_known>"),
        *prompt("<user_story>Export</user_story>"),
        envelope("compacted", message="So far", replacement_history=[item("user", "Add this logo")["payload"]]),
        *prompt("PLEASE IMPLEMENT THIS PLAN:\n# Logo"),
        event("turn_aborted", reason="interrupted"),
        *prompt("go"),
        *prompt("go"),
    ]
    conversation = read(tmp_path, log)
    assert said(conversation) == ["Add this logo", "<user_story>Export</user_story>", "go", "go"]
    assert [m.interrupted for m in conversation.messages[-2:]] == [True, False]
    assert [m.kind for m in conversation.messages[-4:-2]] == ["summary", "plan"]


@pytest.mark.parametrize(
    ("source", "turns"), [({"subagent": "review"}, 0), ("exec", 0), ("vscode", 1), ({"custom": "app"}, 1)]
)
def test_subagents_and_scripts_are_not_people(tmp_path, source, turns):
    assert len(said(read(tmp_path, [meta(source=source), meta("parent"), *prompt("Review it")]))) == turns


@pytest.mark.parametrize(
    "context",
    [
        "# Context from my IDE setup:\nActive file: a.md\n\n",
        '<in-app-browser-context source="ui">\nurl: x\n</in-app-browser-context>\n',
    ],
)
def test_the_short_heading_of_a_request(tmp_path, context):
    text = f"{context}## My request:\nAdd a logo"
    assert said(read(tmp_path, [meta(), *prompt(text)])) == [typed_words(text)] == ["Add a logo"]
