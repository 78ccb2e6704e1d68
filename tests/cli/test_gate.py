"""`sayso gate`."""

import json
import subprocess
import sys

import pytest

from sayso import Gate, Verdict
from tests.gate.runs import sh, user

RUN = user("Run the tests.") + sh("pytest", "14 passed in 1s")


@pytest.mark.parametrize(
    ("draft", "code"), [("Hello.", 0), ("", 0), ("The code is now robust.", 0), ("Tests pass.", 1)]
)
def test_the_exit_code_is_the_verdict(cli, draft, code):
    result = cli("gate", stdin=draft)
    assert (result.code, result.out[:4]) == (code, ["PASS", "RISK"][code])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
@pytest.mark.parametrize(
    "text",
    [json.dumps(RUN, indent=2), json.dumps({"messages": RUN}), "\n\n".join(map(json.dumps, RUN))],
    ids=["list", "object", "lines"],
)
def test_files_are_read_however_they_were_saved(cli, tmp_path, encoding, text):
    (tmp_path / "my run.json").write_text(text, encoding=encoding, newline="\r\n")
    (tmp_path / "draft.md").write_text("Voilà.\nAll 14 tests pass.\n", encoding=encoding, newline="\r\n")
    result = cli("gate", "--draft", tmp_path / "draft.md", "--messages", tmp_path / "my run.json", "--json")
    (claim,) = json.loads(result.out)["claims"]
    assert (result.code, claim["text"], claim["support"]) == (0, "All 14 tests pass", "supported")


def test_an_empty_list_means_that_nothing_was_run(cli, tmp_path):
    (tmp_path / "m.json").write_text("[]")
    assert "unsupported" in cli("gate", "--messages", tmp_path / "m.json", stdin="Tests pass.").out


def test_sources_repeat(cli, tmp_path):
    (tmp_path / "a").write_text("Adults pay $21.")
    (tmp_path / "b").write_text("Children pay $13.40.")
    assert cli("gate", "--source", tmp_path / "a", "--source", tmp_path / "b", stdin="It is $21, or $13.40.").code == 0
    assert cli("gate", "--source", tmp_path / "a", stdin="It is $21, or $13.40.").code == 1


def test_the_report_gives_lines_and_no_terminal_escapes(cli):
    out = cli("gate", stdin="Hi.\nI sent \x1b[2J the email.").out
    assert "line 2: I sent" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("option", "data", "cause"),
    [
        ("--draft", None, "cannot read"),
        ("--draft", b"\x89PNG\0\0\1", "not text"),
        ("--source", b"\x89PNG\r\n\0\0\0\rIHDR", "not text"),
        ("--messages", b'[{"role": "wizard"}]', "the role is 'wizard'"),
        ("--tools", b"zx9", "input is not JSON"),
        ("--tools", b'[{"description": "Refund."}]', "input: tools[0]: a tool needs a name"),
        ("--messages", b"hello", "input"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, tmp_path, option, data, cause):
    if data:
        (tmp_path / "input").write_bytes(data)
    result = cli("gate", option, tmp_path / "input")
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


ZX9 = {"name": "zx9", "description": "Refund an order."}
REFUNDED = [
    *user("Please refund order A1."),
    {"role": "assistant", "tool_calls": [{"id": "1", "name": "zx9", "arguments": {"order_id": "A1"}}]},
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
]


@pytest.mark.parametrize(
    ("beside", "tools", "code"),
    [
        (None, [ZX9], 0),
        (None, {"tools": [ZX9]}, 0),
        (None, {"zx9": "lookup"}, 1),
        ([ZX9], [], 0),
        ([{**ZX9, "effect": "lookup"}], [], 1),
        (json.dumps([{**ZX9, "effect": "lookup"}]), [], 1),
        ([ZX9], {"zx9": "lookup"}, 1),
    ],
)
def test_tools_come_from_their_file_or_else_with_the_messages(cli, tmp_path, beside, tools, code):
    (tmp_path / "m.json").write_text(json.dumps({"messages": REFUNDED, "tools": beside}))
    (tmp_path / "t.json").write_text(json.dumps(tools), encoding="utf-16")
    files = ("--messages", tmp_path / "m.json", "--tools", tmp_path / "t.json")
    assert cli("gate", *files, stdin="I've refunded your order.").code == code


@pytest.mark.parametrize("is_log", [False, True])
def test_an_unreadable_tool_beside_the_messages_is_a_warning(cli, tmp_path, is_log):
    request = {"messages": REFUNDED, "tools": ["search", ZX9]}
    (tmp_path / "m.json").write_text(json.dumps({"request": request} if is_log else request))
    result = cli("gate", "--messages", tmp_path / "m.json", stdin="I've refunded your order.")
    assert (result.code, "1 of its tools cannot be read" in result.err) == (0, True)


def test_the_report_says_what_was_not_seen(cli, monkeypatch):
    monkeypatch.setattr(Gate, "check", lambda *args: Verdict(not_seen=("Only 500 calls were read.",)))
    assert "not seen: Only 500 calls were read." in cli("gate").out


def test_starting_the_command_does_not_import_pathlib():
    code = "import sys; old = set(sys.modules); import sayso.cli; sayso.cli.build_parser('gate')"
    code += "; print('pathlib' in set(sys.modules) - old)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "False\n"
