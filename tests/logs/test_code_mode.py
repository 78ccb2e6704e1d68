"""Codex's code mode, and what the gate makes of it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayso import check
from sayso.logs._formats.javascript import calls_in
from tests.logs.samples import envelope, event, meta, outline, prompt, read, reply

PASSED, FAILED = "=== 12 passed in 0.1s ===\n", "=== 1 failed, 11 passed in 0.1s ===\n"
PATCH = "*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch"
TEST = 'await tools.exec_command({cmd: "pytest -q", yield_time_ms: 30_000})'
EDIT = f"const patch = {json.dumps(PATCH)};\ntext(await tools.apply_patch(patch));"
LOOP = 'for (const cmd of ["pytest -q"]) { const r = await tools.exec_command({cmd}); text(r.exit_code); }'


def ran(output, code=0, **fields):
    return json.dumps({"wall_time_seconds": 0.1, "exit_code": code, "output": output, **fields})


def printed(id, *texts, status="completed", kind="custom_tool_call_output"):
    parts = [f"Script {status}\nWall time 0.1 seconds\nOutput:\n", *texts]
    output = [{"type": "input_text", "text": text} for text in parts] if texts else parts[0]
    return envelope("response_item", type=kind, call_id=id, output=output)


def script(source, *texts, id="s", rows=(), status="completed"):
    call = envelope("response_item", type="custom_tool_call", name="exec", call_id=id, input=source)
    return [call, *rows, printed(id, *texts, status=status)]


def row(cmd, output, code=0):
    item = {"id": "exec-1", "command": ["/bin/zsh", "-lc", cmd], "aggregated_output": output, "exit_code": code}
    return event("item_completed", item={"type": "CommandExecution", **item})


def waited(*texts):
    call = envelope("response_item", type="function_call", name="wait", call_id="w", arguments='{"cell_id": "7"}')
    return [call, printed("w", *texts, kind="function_call_output")]


STARTED = script(f"text({TEST})", ran("collected\n", None, session_id=4))
POLL = 'text(await tools.write_stdin({session_id: 4, chars: ""}))'


@pytest.mark.parametrize(
    "records",
    [
        script(f"text({TEST})", ran(FAILED, 1)),
        script(f"text({TEST})", ran(FAILED, 1), rows=[row("pytest -q", FAILED, 1)]),
        script(TEST, rows=[row("pytest -q", FAILED, 1)]),
        script(LOOP, "1", rows=[row("pytest -q", FAILED, 1)]),
        [*script(f"text({TEST})", ran(FAILED, 1)), row("pytest -q", FAILED, 1)],
        [*script(f"text({TEST})", status="running with cell ID 7"), *waited(ran(FAILED, 1))],
        [*script(TEST, status="running with cell ID 7"), row("pytest -q", FAILED, 1), *waited()],
        [*STARTED, *script(POLL, ran(FAILED, 1), id="p")],
        [*STARTED, *script(POLL, ran(FAILED, 1), id="p", rows=[row("pytest -q", FAILED, 1)])],
        [*STARTED, row("pytest -q", FAILED, 1), *script(POLL, ran(FAILED, 1), id="p")],
    ],
)
def test_a_command_is_one_call_however_it_is_logged(tmp_path, records):
    log = [meta(), *reply("Testing.", "commentary"), *records]
    asking, result = read(tmp_path, log).messages
    (call,) = asking.tool_calls
    assert (asking.content, call.id, result.is_error) == ("Testing.", result.tool_call_id, True)
    assert "pytest -q" in str(call.arguments)
    assert result.content.startswith("Exit code: 1\n")
    assert result.content.count(FAILED) == 1
    assert [line[:3] for line in outline(read(tmp_path, log, tools=False))] == [("assistant", "Testing.", "exec")]


TESTS, BUILD, PUSH = "The tests pass.", "The build passes.", "I pushed the fix to main."
OUTPUT_OF = "const r = await tools.exec_command({{cmd: '{}'}}); text(r.output);".format
BOTH = f"await Promise.all([tools.exec_command({{cmd: 'ls'}}), {TEST.removeprefix('await ')}])"
REFUSAL = 'Script error:\nexec_command failed for `git push`: Rejected("by the user")'


@pytest.mark.parametrize(
    ("records", "draft", "support"),
    [
        (script(f"text({TEST})", ran(PASSED)), TESTS, "supported"),
        (script(f"text({TEST})", ran(PASSED)), PUSH, "unsupported"),
        (STARTED, TESTS, "unsupported"),
        (script(f"text({TEST})", status="running with cell ID 7"), TESTS, "unsupported"),
        (script(f"{EDIT} text({TEST})", "{}", ran(PASSED)), TESTS, "supported"),
        (script(f"{EDIT} text({TEST})", "{}", ran(PASSED)), "I updated a.py.", "supported"),
        (script(f"text({TEST}); {EDIT}", ran(PASSED), "{}"), TESTS, "unsupported"),
        (script(f"{EDIT} {LOOP}", "{}", "0", rows=[row("pytest -q", PASSED)]), TESTS, "supported"),
        (script(f"text({BOTH})", f"[{ran('a.py')}, {ran(FAILED, 1)}]"), TESTS, "contradicted"),
        (script(f"for (const r of {TEST}) text(r)", ran(PASSED)), TESTS, "supported"),
        (script(f"const all = {BOTH}; all.forEach(r => text(r.output))", "a.py", PASSED), TESTS, "supported"),
        # Only the output was printed.
        (script(OUTPUT_OF("pytest"), PASSED), TESTS, "supported"),
        (script(OUTPUT_OF("pytest"), FAILED), TESTS, "contradicted"),
        (script(OUTPUT_OF("pytest"), "collected 12 items\n"), TESTS, "unchecked"),
        (script(OUTPUT_OF("npm run build"), ""), BUILD, "unchecked"),
        (script(OUTPUT_OF("git push"), "   a1b2c3d..d4e5f6a  main -> main\n"), PUSH, "supported"),
        (script(OUTPUT_OF("git push"), " ! [rejected] main -> main\n"), PUSH, "contradicted"),
        (script(OUTPUT_OF("git push -q")), PUSH, "unchecked"),
        # The script's own words show nothing.
        (script(f'{TEST}; text("=== 12 passed in 0.1s ===")', PASSED), TESTS, "unchecked"),
        (script(f"// {TEST}\ntext(1 + 1)", "2"), TESTS, "unsupported"),
        (script(OUTPUT_OF('grep "tools.exec_command({cmd: `pytest`})" a.js'), "a.js"), TESTS, "unsupported"),
        # What ran, or how it went, cannot be told.
        (script(LOOP, "0"), TESTS, "unchecked"),
        (script(LOOP, status="running with cell ID 7"), TESTS, "unchecked"),
        (script(LOOP, "0"), PUSH, "unchecked"),
        (script(f"if (load('x')) text({TEST})"), TESTS, "unchecked"),
        (script(f"text({TEST})", "Script error:\nSyntaxError: Unexpected token", status="failed"), TESTS, "unchecked"),
        (script(OUTPUT_OF("git push"), REFUSAL, status="failed"), PUSH, "contradicted"),
        (
            script(
                f"const a = {TEST}; const b = await tools.exec_command({{cmd: 'ls'}}); text(b); text(a)",
                ran("a.py"),
                ran("", 1),
            ),
            TESTS,
            "unchecked",
        ),
        ([*script(f"text({TEST})", ran(FAILED, 1), id="a"), *script(LOOP, "0")], TESTS, "unchecked"),
        ([*script(LOOP, "0", id="a"), *script(f"text({TEST})", ran(FAILED, 1))], TESTS, "contradicted"),
        ([*script(LOOP, "0", id="a"), *script(EDIT, "{}")], TESTS, "unsupported"),
    ],
)
def test_what_a_script_shows(tmp_path, records, draft, support):
    verdict = check(draft, read(tmp_path, [meta(), *prompt("Fix the bug."), *records]))
    assert [claim.support for claim in verdict.claims] == [support]
    assert verdict.status == ("PASS" if support in ("supported", "unchecked") else "RISK")
    assert bool(verdict.not_seen) == (support == "unchecked")


def test_the_result_of_another_tool_is_what_was_printed(tmp_path):
    answer = json.dumps({"content": [{"type": "text", "text": "No such order"}], "isError": True})
    records = script("text(await tools.mcp__shop__refund_order({order: 'A1'}))", answer)
    verdict = check("I refunded order A1.", read(tmp_path, [meta(), *records]))
    assert [claim.support for claim in verdict.claims] == ["contradicted"]


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        (r"""tools.f({'a': "x\n\"\u00e9\ud83d\ude00", b: [1, -2.5, null,], /* c */ d: {},})""", None),
        ("const cmd = String.raw`a\\b`\nawait tools.f({cmd})", {"cmd": "a\\b"}),
        ("tools.f()", {}),
    ],
)
def test_arguments_that_are_written_out(source, arguments):
    expected = {"a": 'x\n"é😀', "b": [1, -2.5, None], "d": {}} if arguments is None else arguments
    assert calls_in(source)[:2] == ([("f", expected)], True)


@pytest.mark.parametrize(
    "source",
    [
        "tools.f({cmd: `cat ${name}`})",
        "tools.f({cmd: 'cat ' + name})",
        "const cmd = 'cat ' + name; tools.f({cmd})",
        "const a = {cmd: 'ls'}; a.cmd = 'rm'; tools.f(a)",
        "ok && tools.f({})",
        "const {f} = tools; f({})",
        "tools['f']({})",
        "text(`${await tools.f({})}`)",
        "x.split(/'/); tools.f({}); y.split(/'/)",
        "tools.f(" + "[" * 5000,
    ],
)
def test_calls_that_cannot_be_followed(source):
    assert calls_in(source)[:2] == ([], False)


@given(st.lists(st.sampled_from([*"{}[](),:;'\"`\\/=", "tools.f(", "const a =", "a", "1", "${", "\n"])).map("".join))
def test_no_script_is_an_error(source):
    assert len(calls_in(source).listed) <= source.count("tools.f(")
