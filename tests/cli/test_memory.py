import json
import stat

import pytest

from sayso import Memory
from sayso.memory import TEAM
from tests.memory.helpers import episode


@pytest.fixture
def pending():
    memory = Memory()
    memory.record(episode(f"rule {number} \x1b[2J", confidence=0.4 - number / 100) for number in range(1, 6))
    return memory


def active(memory, user="default"):
    return [(each.id, each.lesson) for each in memory.list(user, state="active")]


def test_add_edit_list_and_forget(cli):
    added = cli("memory", "add", "-", "--bucket", "tool_choice", "--json", stdin="Use [bold]pnpm\x1b[2J\n")
    assert (json.loads(added.out)["id"], added.code) == (1, 0)
    assert "embedder_down" in added.err
    assert r"Use [bold]pnpm\x1b[2J" in cli("memory", "list").out
    cli("memory", "edit", 1, "--text", "Use bun")
    assert [each["text"] for each in json.loads(cli("memory", "list", "--json").out)] == ["Use bun"]
    assert json.loads(cli("memory", "buckets", "--json").out)["tool_choice"] == {"active": 1, "pending": 0}
    assert cli("memory", "list", "--user", "").out == "No corrections.\n"
    assert cli("memory", "forget", 1).out == "Forgot 1.\n"


def test_forgetting_everything_needs_a_named_user(cli, pending):
    assert cli("memory", "forget", "--all").code == 2
    assert cli("memory", "forget", "--all", "--user", "default").out == "Forgot 5.\n"


def test_learn_expire_and_restore(cli):
    assert cli("memory", "learn", "What time is it?").out == "Nothing to remember.\n"
    assert "standing" in cli("memory", "learn", "Never use emojis.").out
    assert "It supersedes 1." in cli("memory", "add", "Always use emojis.", "--kind", "standing").out
    assert "Never use emojis. (see 2)" in cli("memory", "list", "--state", "superseded").out
    assert cli("memory", "restore", 1).out == "Restored 1. It supersedes 2.\n"
    assert "Never use emojis." in cli("recall", "Bake a cake").out
    cli("memory", "edit", 1, "--expires", "2020-01-01")
    assert cli("recall", "Bake a cake").out == ""
    assert "expires must be" in cli("memory", "edit", 1, "--expires", "soon").err


def test_capture_and_redact(cli):
    learned = cli("memory", "learn", "Always ship to elm street.", "--capture", "review", "--redact", "string:capwords")
    assert "pending" in learned.out and "Always Ship To Elm Street." in learned.out
    assert "names no function" in cli("memory", "add", "Use bun", "--redact", "no.such:thing").err


def test_review_by_flags(cli, pending):
    assert len(json.loads(cli("memory", "review", "--json").out)) == 5
    result = cli("memory", "review", "--accept", 1, "--share", 2, "--lesson", "Do so", "--reject", 3, "--json")
    assert json.loads(result.out) == {"accepted": [1, 2], "rejected": [3], "pending": 2}
    assert (active(pending), len(active(pending, TEAM))) == ([(1, "Do so"), (2, "Do so")], 1)
    assert cli("memory", "review", "--accept", 4, "--reject-all").out == "Accepted 1, rejected 1, still pending 0.\n"


def test_review_one_by_one_keeps_the_decisions_made_before_the_input_ends(cli, pending):
    result = cli("memory", "review", stdin="?\na\nl\nBe brief\nr\ns\n")
    assert result.out.endswith("Accepted 2, rejected 1, still pending 2.\n") and "\x1b" not in result.out
    assert active(pending) == [(1, ""), (2, "Be brief")]


@pytest.mark.parametrize(
    "arguments",
    [
        ["review", "--accept", 1, 99],
        ["review", "--accept", 1, "--reject", 1],
        ["forget", 1, "x"],
        ["forget", 1, "--user", "bob"],
        ["edit", 1],
        ["list", "--team", "--user", "ann"],
        ["import", "absent.jsonl"],
        ["reindex"],
    ],
)
def test_a_mistake_is_one_line_and_changes_nothing(cli, pending, arguments):
    result = cli("memory", *arguments)
    assert (result.code, result.err.count("\n"), len(pending.pending())) == (2, 1, 5)


def test_export_and_import(cli, pending, tmp_path):
    file = tmp_path / "my export.jsonl"
    assert cli("memory", "export", file).code == 0
    assert (file.read_text(), stat.S_IMODE(file.stat().st_mode)) == (cli("memory", "export").out, 0o600)
    assert "--force" in cli("memory", "export", file).err
    assert cli("memory", "export", pending.location, "--force").code == 2
    result = cli("memory", "import", file, "--user", "bob", "--json")
    assert (json.loads(result.out), len(pending.pending("bob"))) == ({"added": 5, "known": 0, "skipped": []}, 5)


def test_reindex_embeds_what_was_added_without_the_model(cli, minilm_cache, monkeypatch):
    cli("memory", "add", "Use pnpm", "--user", "ann")
    monkeypatch.setenv("HF_HUB_CACHE", str(minilm_cache))
    assert [cli("memory", "reindex").out for _ in range(2)] == ["Embedded 1.\n", "Embedded 0.\n"]
