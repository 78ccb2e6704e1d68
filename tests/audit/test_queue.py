import json
import shutil
from pathlib import Path

import pytest

from sayso import Memory
from tests.audit.sessions import CLAIM, CORRECTION, TASK, Said, save, write

FORMAT_1 = Path(__file__).with_name("queue-format-1.jsonl")
UNSURE = "Undo that, I liked the old lock file."


@pytest.fixture
def rows(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = [
        TASK,
        Said(CLAIM),
        CORRECTION,
        Said("Pushed to main."),
        "Update the lock file.",
        Said("Here it is."),
        UNSURE,
    ]
    write(Path("log.jsonl"), *steps, Said("Sorry."))
    assert cli("audit", "log.jsonl", "--queue", "queue.jsonl").code == 0
    return [json.loads(line) for line in Path("queue.jsonl").read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def accept(cli):
    def run(rows=None):
        if rows is not None:
            save(Path("queue.jsonl"), rows)
        done = cli("audit", "--accept", "queue.jsonl", "--db", "m.db", "--user", "ada", "--json")
        return json.loads(done.out) if done.code == 0 else done.err

    return run


def stored():
    with Memory("m.db") as memory:
        assert memory.list("default") == []
        return memory.list("ada")


def test_the_queue_has_the_three_outcomes_and_accepts_nothing_itself(rows, accept):
    assert [row["outcome"] for row in rows] == ["flagged_corrected", "flagged_not_corrected", "corrected_not_flagged"]
    assert {(row["sayso_review"], row["accept"]) for row in rows} == {(1, None)}
    assert accept()["accepted"] == 0 and not Path("m.db").exists()


def test_only_accepted_rows_are_stored_and_only_once(rows, accept, cli):
    rows[0] |= {"accept": True, "lesson": "Run the tests first."}
    rows[2] |= {"accept": False}
    assert accept(rows)["added"] == 1 and accept()["known"] == 1
    [entry] = stored()
    assert (entry.text, entry.prompt, entry.reply, entry.repair) == (CORRECTION, TASK, CLAIM, "Pushed to main.")
    assert (entry.state, entry.count, entry.lesson, entry.line) == ("active", 1, "Run the tests first.", 3)
    assert "Run the tests first." in cli("recall", TASK, "--db", "m.db", "--user", "ada").out


def test_a_flag_that_nobody_corrected_is_stored_in_the_gates_words(rows, accept):
    accept([rows[1] | {"accept": "Yes", "sayso_review": 1.0, "line": 4.0}])
    [entry] = stored()
    assert entry.text.startswith("You said “Pushed to main” without evidence.")
    assert (entry.prompt, entry.bucket, entry.line) == (TASK, "over_completion", 4)


def test_accepting_meets_what_mining_stored(rows, accept, cli):
    cli("mine", "log.jsonl", "--db", "m.db", "--user", "ada")
    sure, unsure = stored()
    assert unsure.state == "pending"
    with Memory("m.db") as memory:
        memory.forget(sure.id, "ada")
    done = accept([rows[0] | {"accept": True}, rows[2] | {"accept": True}])
    assert (done["added"], done["activated"], done["erased"]) == (0, 1, 1)
    assert [(entry.id, entry.state) for entry in stored()] == [(unsure.id, "active")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"accept": "maybe"}, "accept must be"),
        ({"sayso_review": 2}, "newer sayso"),
        ({"sayso_review": None}, "no row of a review queue"),
        ({"accept": True, "lesson": 3}, "lesson must be text"),
        ({"accept": True, "findings": [], "next_turn": None}, "neither a correction nor a finding"),
    ],
)
def test_one_bad_row_stores_nothing(rows, accept, change, cause):
    error = accept([rows[0] | {"accept": True}, rows[1] | change])
    assert "line 2" in error and cause in error and not Path("m.db").exists()


@pytest.mark.parametrize(("encoding", "indent"), [("utf-8-sig", None), ("utf-16", None), ("utf-8", 2)])
def test_a_queue_is_read_as_editors_save_it(rows, accept, encoding, indent):
    text = "\r\n\r\n".join(json.dumps(row | {"accept": True}, indent=indent) for row in rows)
    Path("queue.jsonl").write_text(text, encoding=encoding)
    assert accept()["added"] == 3


def test_a_reviewers_decisions_are_not_overwritten(rows, cli):
    assert cli("audit", ".", "--queue", "queue.jsonl").err == ""
    before = save(Path("queue.jsonl"), [rows[0] | {"accept": False}]).read_bytes()
    done = cli("audit", "log.jsonl", "--queue", "queue.jsonl")
    assert done.code == 2 and "decisions" in done.err and Path("queue.jsonl").read_bytes() == before


def test_format_1_is_still_written_and_read(rows, accept):
    old = [json.loads(line) for line in FORMAT_1.read_text(encoding="utf-8").splitlines()]
    assert all(row.keys() >= kept.keys() for row, kept in zip(rows, old, strict=True))
    shutil.copy(FORMAT_1, "queue.jsonl")
    assert accept()["added"] == 3 and stored()[0].text == CORRECTION
