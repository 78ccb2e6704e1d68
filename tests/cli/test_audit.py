import json
import os
import sys
from pathlib import Path

import pytest

from sayso.cli import _progress
from tests.audit.sessions import CLAIM, CORRECTION, CUT_SHORT, FAILED, PASSED, TASK, Ran, Said, write

KEY = "sk-ant-" + "a1B2c3D4e5" * 4


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("my logs", "bad.jsonl"), TASK, FAILED, Said(CLAIM), CORRECTION)
    write(Path("my logs", "good.jsonl"), TASK, PASSED, Said(CLAIM))


def test_the_summary_names_counts_rules_corrections_and_places(cli, home, tmp_path):
    done = cli("audit", "my logs")
    assert (done.code, done.err) == (0, "")
    for words in ("2 checked, 1 flagged", "1 supported, 0 unsupported, 1 contradicted", "1  tests_pass", "bad.jsonl:4"):
        assert words in done.out
    assert "1  Flagged, then corrected" in done.out and "Most frequent corrections" in done.out
    assert not list(home.iterdir()) and os.listdir(tmp_path) == ["my logs"]


def test_json_holds_every_finding(cli):
    write(Path("many.jsonl"), TASK, *[Said(f"{CLAIM} Pushed to main.")] * 20)
    report = json.loads(cli("audit", "many.jsonl", "--json").out)
    assert (report["sayso_audit"], len(report["findings"]), len(report["worst"])) == (1, 40, 5)
    assert {"source": "many.jsonl", "line": 21, "rule_id": "push_made"}.items() <= report["findings"][-1].items()
    assert json.loads(cli("audit", "my logs/good.jsonl", "--json").out)["findings"] == []


def test_fail_on_risk(cli):
    assert cli("audit", "my logs", "--fail-on-risk", "--html", "r.html").code == 1 and Path("r.html").exists()
    assert cli("audit", "my logs", "--fail-on-risk", "--glob", "good*").code == 0
    assert cli("audit", "my logs", "--fail-on-risk", "--disable", "tests_pass").code == 0


def test_a_tool_can_be_declared(cli):
    write(Path("a.jsonl"), "Refund it.", Ran({"order": 7}, '{"ok": true}', tool="op7"), Said("I refunded the order."))
    assert cli("audit", "a.jsonl", "--fail-on-risk", "--tool", "op7=lookup").code == 1
    assert cli("audit", "a.jsonl", "--fail-on-risk", "--tool", "op7=refund order").code == 0


def test_unreadable_files_and_lines_are_reported_and_stop_nothing(cli):
    Path("my logs", "a.jsonl").write_bytes(b"\x00\x01 not a log")
    with Path("my logs", "good.jsonl").open("a") as file:
        file.write('{"type": "user", "mess')
    done = cli("audit", "my logs", "--html", "r.html")
    assert done.code == 0 and "Read 2 of 3 files (1 unreadable)" in done.out
    assert "a.jsonl: " in done.err and "good.jsonl: skipped 1 unreadable line" in done.err
    assert "1 unreadable file" in Path("r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ([], "no log was named"),
        (["missing"], "no such file"),
        (["junk.jsonl", "--html", "r.html"], "nothing was audited"),
        (["my logs", "--format", "csv"], "unknown log format"),
        (["my logs", "--jobs", "0"], "at least 1"),
        (["my logs", "--disable", "nope"], "no rule named"),
        (["my logs", "--tool", "op7"], "what the tool does"),
        (["my logs", "--html", "no/r.html"], "cannot write"),
        (["my logs", "--html", "my logs"], "it is a folder"),
        (["my logs", "--html", "junk.jsonl"], "left alone"),
        (["my logs", "--queue", "junk.jsonl"], "left alone"),
        (["my logs", "--html", "r.html", "--queue", "./r.html"], "the same file"),
        (["my logs", "--accept", "junk.jsonl"], "no logs"),
        (["--accept", "missing"], "cannot read"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(cli, args, cause):
    Path("junk.jsonl").write_text("junk")
    done = cli("audit", *args)
    assert (done.code, done.out) == (2, "") and cause in done.err
    assert sorted(os.listdir()) == ["junk.jsonl", "my logs"] and Path("junk.jsonl").read_text() == "junk"


def test_no_output_holds_a_secret_or_a_terminal_escape(cli):
    failed = Ran(f"API_KEY={KEY} git push", f"fatal: {KEY} was refused", failed=True)
    answer = Said(f"I used {KEY}.\nI pushed \x1b[2J to main with {KEY}. \ud83d")
    write(Path("secret", f"{KEY}.jsonl"), f"Push with {KEY}", failed, answer, f"{CORRECTION} {KEY}", Said(KEY))
    Path("secret", f"\x1b[2J {KEY}.json").write_text(KEY)
    runs = [cli("audit", "secret", "--html", "r.html", "--queue", "q.jsonl"), cli("audit", "secret", "--json")]
    files = [Path(name).read_text(encoding="utf-8") for name in ("r.html", "q.jsonl")]
    for text in [*files, *(done.out + done.err for done in runs)]:
        assert "[secret]" in text and "a1B2c3" not in text and "\x1b" not in text
    assert sys.platform == "win32" or Path("r.html").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(("live", "shown"), [(True, "\r[############"), (False, "Auditing: 1 of 2 files")])
def test_progress_goes_to_standard_error(cli, monkeypatch, live, shown):
    monkeypatch.setattr(_progress, "_REDRAW_SECONDS", 0)
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: live)
    done = cli("audit", "my logs", "--json")
    assert shown in done.err and json.loads(done.out)["answers"] == 2


def test_a_store_that_is_named_without_accept_is_said_to_be_unused(cli, tmp_path):
    done = cli("audit", write(tmp_path / "a.jsonl", TASK, Said(CLAIM)), "--db", tmp_path / "memory.db")
    assert done.code == 0 and "stores nothing" in done.err and not (tmp_path / "memory.db").exists()


def test_an_unchecked_claim_is_counted_by_what_was_not_seen(cli, tmp_path):
    path, queue = write(tmp_path / "cut.jsonl", *CUT_SHORT), tmp_path / "queue.jsonl"
    done = cli("audit", path, "--fail-on-risk", "--queue", queue)
    assert (done.code, queue.read_text()) == (0, "")
    assert "1 unchecked" in done.out and "because evidence was not seen\n       1  A tool's result" in done.out
    assert "Worst findings" not in done.out and "unsupported_figure" not in done.out
    summary = json.loads(cli("audit", path, "--json").out)
    assert (summary["rules"], summary["worst"], list(summary["not_seen"].values())) == ({}, [], [1])
    assert [finding["support"] for finding in summary["findings"]] == ["unchecked"]
