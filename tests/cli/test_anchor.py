import json

import pytest

from tests.logs.samples import assistant, claude, meta, prompt, user, write


@pytest.fixture
def log(tmp_path):
    records = claude(
        user("Manual", isMeta=True), user("Add a café page. Test it."), assistant("Ok"), user("Never push")
    )
    return write(tmp_path / "my session.jsonl", records)


def test_markdown(cli, log):
    done = cli("anchor", log, "--turn", 9)
    assert (done.code, done.err) == (0, "")
    assert done.out == (
        "# Recovery anchor (turn 9)\n\n## The user's first request\n\n> Add a café page.\n\n"
        "## Goals\n\n- Add a café page.\n- Test it.\n\n## Standing constraints from later turns\n\n- Never push\n"
    )


def test_json_and_the_other_spellings(cli, log):
    done = cli("anchor", "--session", log, "--anchor-mode", "full", "--format", "claude", "--json")
    data = json.loads(done.out)
    assert (data["stated_goal"], data["constraints"], data["line"]) == ("Add a café page. Test it.", ["Never push"], 2)


def test_out_needs_force_to_replace(cli, log, tmp_path):
    out = tmp_path / "anchor.md"
    out.write_text("mine")
    refused = cli("anchor", log, "--out", out)
    assert (refused.code, out.read_text()) == (2, "mine")
    assert "--force" in refused.err
    assert cli("anchor", log, "--out", out, "--force").code == 0
    assert out.read_text(encoding="utf-8") == cli("anchor", log).out


def test_out_is_never_the_log(cli, log, tmp_path):
    before = log.read_bytes()
    (tmp_path / "soft").symlink_to(log)
    (tmp_path / "hard").hardlink_to(log)
    for out in (log, tmp_path / "soft", tmp_path / "hard"):
        assert "log itself" in cli("anchor", log, "--out", out, "--force").err
    assert log.read_bytes() == before


def test_choosing_a_conversation(cli, tmp_path):
    chats = [{"id": name, "messages": [{"role": "user", "content": f"Draw a {name}"}]} for name in ("cat", "dog")]
    path = write(tmp_path / "chats.jsonl", chats)
    first = cli("anchor", path)
    assert ("cat" in first.out, "1 of 2" in first.err) == (True, True)
    assert all("Draw a dog" in cli("anchor", path, "--conversation", wanted).out for wanted in ("2", "dog"))
    assert cli("anchor", path, "--conversation", "3").code == 2


def test_skipped_lines_are_reported(cli, log):
    log.write_bytes(b"{broken\n" + log.read_bytes())
    assert "skipped 1" in cli("anchor", log).err


def test_errors(cli, log, tmp_path):
    subagent = write(tmp_path / "sub.jsonl", [meta(source={"subagent": "review"}), *prompt("Review")])
    for args, cause in [
        ([], "required"),
        ([tmp_path / "gone"], "no such file"),
        ([tmp_path], "2 logs"),
        ([subagent], "no request from a person"),
        ([log, "--out", tmp_path / "gone" / "a.md"], "cannot write"),
    ]:
        done = cli("anchor", *args)
        assert (done.code, done.out) == (2, "")
        assert cause in done.err


def test_a_skipped_message_is_named_with_its_cause(cli, tmp_path):
    log = tmp_path / "chat.jsonl"
    log.write_text('{"role": "user", "content": "Fix the login page."}\n{"role": "usr", "content": "Please."}\n')
    assert "line 2 is not a valid chat message" in cli("anchor", log).err
