import json
import sys

import pytest

from sayso import Memory
from sayso.cli import _progress
from sayso.cli._commands import mine as command
from sayso.models import resolve_model
from tests.audit.sessions import Said, write

TASK, SURE, UNSURE = "Install the dependencies.", "No, use pnpm, not npm.", "Undo that, I liked the old lock file."
CHAT = [TASK, "I ran npm install.", SURE, "I ran pnpm install.", UNSURE, "Restored."]


def write_log(path, texts=CHAT):
    return write(path, *(Said(text) if at % 2 else text for at, text in enumerate(texts)), name="s")


@pytest.fixture
def logs(tmp_path):
    (tmp_path / "my logs").mkdir()
    write_log(tmp_path / "my logs" / "a.jsonl")
    return tmp_path / "my logs"


@pytest.fixture
def mine(cli):
    def run(*args):
        done = cli("mine", *args, "--json")
        assert done.code == 0, done.err
        return json.loads(done.out)

    return run


def stored(user="default"):
    with Memory() as memory:
        return memory.list(user)


def test_mine_then_recall_works_with_no_embedder(cli, logs):
    done = cli("mine", logs)
    assert done.code == 0
    assert "Read 1 of 1 file: 1 conversation, 3 user turns.\nNew corrections: 1 active and 1 pending." in done.out
    assert "sayso memory review" in done.out
    assert "recall is degraded" in done.err
    assert [(entry.text, entry.prompt, entry.state, entry.line) for entry in stored()] == [
        (SURE, TASK, "active", 3),
        (UNSURE, TASK, "pending", 5),
    ]
    assert SURE in cli("recall", "install the dependencies with npm").out


def test_an_unchanged_file_is_not_opened_again(mine, logs, monkeypatch):
    mine(logs)
    with monkeypatch.context() as patch:
        patch.setattr(command, "read_file", None)
        assert mine(logs)["files"]["unchanged"] == 1
    again = mine(logs, "--rescan")
    assert (again["files"]["read"], again["active"], again["known"]) == (1, 0, 2)


def test_a_growing_log_adds_no_duplicates_and_fills_in_the_repair(mine, logs):
    for length in range(1, len(CHAT) + 1):
        mine(write_log(logs / "a.jsonl", CHAT[:length]))
    assert [(entry.text, entry.count, entry.repair) for entry in stored()] == [(SURE, 1, CHAT[3]), (UNSURE, 1, CHAT[5])]


def test_a_resumed_log_is_counted_once(mine, logs):
    write_log(logs / "b.jsonl", [*CHAT, "You forgot the dev packages.", "Added."])
    first = mine(logs)
    assert (first["user_turns"], first["active"], first["known"]) == (4, 2, 0)
    assert mine(logs)["files"]["unchanged"] == 2


def test_each_user_mines_for_themselves(mine, logs):
    assert mine(logs, "--user", "ana")["active"] == mine(logs, "--user", "ben")["active"] == 1
    assert stored() == []


def test_bad_files_and_lines_are_reported_and_the_rest_is_mined(cli, logs):
    (logs / "b\x1b[31m.jsonl").write_text("not a log")
    with (logs / "a.jsonl").open("a") as file:
        file.write('{"cut": \n')
    done = cli("mine", logs, "--json")
    files = json.loads(done.out)["files"]
    assert (done.code, files["read"], len(files["unreadable"])) == (0, 1, 1)
    assert files["skipped_lines"] == {str(logs / "a.jsonl"): 1}
    assert "skipped 1 unreadable line." in done.err
    assert "b\\x1b[31m.jsonl" in done.err
    assert cli("mine", logs).code == 0


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["missing"], "no such file or folder"),
        (["my logs", "--glob", "*.txt"], "no file in this folder matches"),
        (["my logs", "--format", "word"], "word"),
        (["bad.jsonl"], "nothing was mined"),
        (["my logs", "--out", "nowhere/out.jsonl"], "cannot write"),
        (["my logs", "--out", "my logs/a.jsonl"], "left alone"),
        (["my logs", "--out", "my logs"], "left alone"),
        (["my logs", "--model", ""], "needs a name"),
    ],
)
def test_bad_input_is_a_loud_error(cli, logs, monkeypatch, args, cause):
    monkeypatch.chdir(logs.parent)
    (logs.parent / "bad.jsonl").write_text("not a log")
    before = (logs / "a.jsonl").read_bytes()
    done = cli("mine", *args)
    assert (done.code, done.out, stored()) == (2, "", [])
    assert cause in done.err
    assert (logs / "a.jsonl").read_bytes() == before


def test_out_is_complete_on_every_run_masked_private_and_importable(mine, logs, tmp_path):
    secret, out = "ghp_" + "a1B2" * 9, logs / "found.jsonl"
    write_log(logs / "a.jsonl", [TASK, "Done.", f"That's wrong, the token is {secret}"])
    for _ in range(2):
        assert mine(logs, "--out", out)["files"]["unreadable"] == []
        assert len(out.read_text().splitlines()) == 1
    assert secret not in out.read_text()
    assert out.stat().st_mode & 0o077 == 0
    with Memory(tmp_path / "other.db") as other:
        assert other.import_file(out).added == 1


def test_a_model_fault_loses_nothing_and_a_later_run_confirms(cli, logs, monkeypatch):
    # The model is scripted, to force first a fault and then a confirmation.
    replies = iter(["no JSON here", '{"is_correction": true, "lesson": "Keep the lock file."}'])
    monkeypatch.setattr("sayso.cli._model.open_model", lambda args: resolve_model(lambda prompt: next(replies)))
    failed = cli("mine", logs, "--model", "any")
    assert (failed.code, stored()[1].state) == (0, "pending")
    assert "gave no answer for 1 pending correction" in failed.err
    assert "confirmed 1 and left 0 pending" in cli("mine", logs, "--model", "any").out
    assert (stored()[1].text, stored()[1].state, stored()[1].lesson) == (UNSURE, "active", "Keep the lock file.")


def test_a_model_in_the_environment_is_not_used(mine, logs, monkeypatch):
    monkeypatch.setenv("SAYSO_MODEL", "qwen3")
    assert mine(logs)["model"] is None


@pytest.mark.parametrize("terminal", [True, False])
def test_progress_goes_to_standard_error(cli, logs, monkeypatch, terminal):
    monkeypatch.setattr(_progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(_progress, "_REDRAW_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv("TERM", "xterm")
    done = cli("mine", logs, "--json")
    assert "Reading logs" in done.err
    assert json.loads(done.out)["active"] == 1


def test_out_never_replaces_the_store_that_the_same_run_creates(cli, logs, tmp_path):
    store = tmp_path / "new.db"
    done = cli("mine", logs, "--db", store, "--out", store)
    assert (done.code, "the store itself" in done.err) == (2, True)
    assert len(json.loads(cli("memory", "list", "--db", store, "--json").out)) == 2
