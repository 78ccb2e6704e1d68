"""Logs whose retrieved text is inside the prompt, and logs that hold none."""

import json
from pathlib import Path

import pytest

from tests.gate.runs import assistant, system, user

ASKED = user("Context:\nThe toll is $9.\n\nQuestion: What is the toll?")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def log(*conversations):
    Path("log.jsonl").write_text("".join(json.dumps({"messages": one}) + "\n" for one in conversations))


def test_a_figure_is_checked_against_the_context_in_the_prompt(cli):
    log(ASKED + assistant("It is $9."), ASKED + assistant("It is $47."))
    done = cli("audit", "log.jsonl", "--json", "--fail-on-risk", "--queue", "queue.jsonl")
    report = json.loads(done.out)
    assert (done.code, done.err, report["flagged"], report["without_evidence"]) == (1, "", 1, 0)
    assert (
        "What is the toll?" in (prompt := json.loads(Path("queue.jsonl").read_text())["prompt"]) and "$9" not in prompt
    )


def test_answers_with_nothing_to_check_against_are_counted_and_shown(cli):
    log(ASKED + assistant("It is $9."), user("Toll?") + assistant("It is $47.") + user("Ferry?") + assistant("$3."))
    report = json.loads(cli("audit", "log.jsonl", "--json").out)
    assert (report["answers"], report["without_evidence"]) == (3, 2)
    assert report["without_evidence_in"] == [{"source": "log.jsonl", "line": 2, "answers": 2}]
    out = cli("audit", "log.jsonl", "--html", "report.html").out
    assert "2 had nothing to be checked against" in out and "2  log.jsonl:2" in out
    assert "2 of 3 answers had nothing to be checked against" in Path("report.html").read_text(encoding="utf-8")


def test_a_pass_with_no_evidence_at_all_is_not_silent(cli):
    log(user("Toll?") + assistant("It is $47."))
    done = cli("audit", "log.jsonl", "--fail-on-risk", "--json")
    assert done.code == 0 and "no figure, date or citation was checked" in done.err


@pytest.mark.parametrize(
    ("lead", "flagged", "without"),
    [("Use the context information below to assist the user.", ["$47"], 1), ("Documents:", ["$14", "$47"], 0)],
)
def test_context_that_was_retrieved_for_the_last_question_does_not_judge_earlier_answers(cli, lead, flagged, without):
    prompt = system(f"{lead}\n-----\nThe toll is $9.\n-----\n")
    log(prompt + user("Ferry?") + assistant("It is $14.") + user("Toll?") + assistant("It is $47."))
    report = json.loads(cli("audit", "log.jsonl", "--json").out)
    assert ([finding["text"] for finding in report["findings"]], report["without_evidence"]) == (flagged, without)
