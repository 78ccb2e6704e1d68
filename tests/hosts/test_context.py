"""The two hooks that give the model context: on a prompt, and after compaction."""

import json

import pytest

from sayso import Memory
from sayso.memory._detection.episodes import find_episodes
from sayso.memory._embedding import minilm as minilm_module
from tests.hosts.machine import ASK, CLAIM, CORRECTION, hook, payload, records, rows, stop
from tests.logs import samples as log

both = pytest.mark.parametrize("host", ["claude-code", "codex"])


def submit(cli, host, path, prompt, *options, **fields):
    return hook(cli, "prompt", payload(host, "UserPromptSubmit", path, prompt=prompt, **fields), *options)


def stored(user="default"):
    with Memory(download=False) as memory:
        return memory.list(user)


def typed(host, text):
    return log.prompt(text) if host == "codex" else [log.user(text)]


@both
@pytest.mark.parametrize("already_logged", [False, True])
def test_a_correction_is_recorded_once_and_not_quoted_back(cli, tmp_path, host, already_logged):
    path = log.write(tmp_path / "log.jsonl", records(host) + (typed(host, CORRECTION) if already_logged else []))
    assert submit(cli, host, path, CORRECTION) == {}
    submit(cli, host, path, CORRECTION)
    (row,) = stored()
    assert (row.text, row.prompt, row.reply, row.state, row.count) == (CORRECTION, ASK, CLAIM, "active", 1)

    with Memory(download=False) as memory:
        mined = memory.record(find_episodes(log.read(tmp_path, records(host) + typed(host, CORRECTION))))
    assert [(each.id, each.created) for each in mined] == [(row.id, False)]


@both
def test_a_later_session_gets_the_guidance_by_meaning(cli, tmp_path, minilm, host):
    submit(cli, host, log.write(tmp_path / "log.jsonl", records(host)), CORRECTION, "--user=ana")
    fresh, prompt = tmp_path / "not written yet.jsonl", "Make the uploader try again when a request fails."
    reply = submit(cli, host, fresh, prompt, "--user=ana")
    assert list(reply) == ["hookSpecificOutput"]
    assert reply["hookSpecificOutput"]["hookEventName"] == "UserPromptSubmit"
    assert CORRECTION in reply["hookSpecificOutput"]["additionalContext"]
    assert submit(cli, host, fresh, prompt, "--user=bo") == {}
    assert submit(cli, host, fresh, "What is a good recipe for lentil soup?", "--user=ana") == {}


def test_it_never_downloads_and_falls_back_to_keywords(cli, tmp_path, monkeypatch):
    fetches = []
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(minilm_module, "_fetch", fetches.append)
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "t.jsonl"))
    submit(cli, "codex", log.write(tmp_path / "log.jsonl", records("codex")), CORRECTION)
    reply = submit(cli, "codex", "", "Add retries to the upload client", transcript_path=None)
    assert CORRECTION in reply["hookSpecificOutput"]["additionalContext"]
    assert fetches == []
    assert [row["status"] for row in rows(tmp_path / "t.jsonl")] == ["empty", "embedder_down"]


@both
def test_our_own_send_back_is_never_a_correction(cli, tmp_path, host):
    path = log.write(tmp_path / "log.jsonl", records(host))
    reason = hook(cli, "stop", stop(host, path), "--send-back")["reason"]
    for prompt in (reason, f"Stop hook feedback:\n{reason}", f"{CORRECTION} {reason}".replace("<", "&lt;")):
        assert submit(cli, host, path, prompt) == {}
    assert stored() == []


@pytest.mark.parametrize(
    "prompt",
    [
        f"<task-notification>\n{CORRECTION}\n</task-notification>",
        f"Stop hook feedback:\n{CORRECTION}",
        f'{CORRECTION}\n<cross-session-message from="a">{CORRECTION}</cross-session-message>',
        f"<subagent_notification>{CORRECTION}</subagent_notification>",
        f"This session is being continued from a previous conversation. {CORRECTION}",
        f"/compact {CORRECTION}",
        "Thanks. Now add a changelog entry.",
    ],
)
def test_what_the_person_did_not_say_or_is_no_correction_is_not_stored(cli, tmp_path, prompt):
    submit(cli, "claude-code", log.write(tmp_path / "log.jsonl", records("claude-code")), prompt)
    assert stored() == []


def test_a_subagents_prompt_and_one_that_the_log_marks_as_the_hosts_are_not_stored(cli, tmp_path):
    path = log.write(tmp_path / "log.jsonl", records("claude-code"))
    submit(cli, "claude-code", path, CORRECTION, agent_id="a1")
    submit(
        cli, "claude-code", log.write(path, [*records("claude-code"), log.user(CORRECTION, isMeta=True)]), CORRECTION
    )
    assert stored() == []


@pytest.mark.parametrize(
    "prompt",
    [
        f"<ide_opened_file>a.py</ide_opened_file>\n{CORRECTION}",
        f"# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n{CORRECTION}",
        f"/fix {CORRECTION}",
    ],
)
def test_an_editors_wrapping_is_left_out(cli, tmp_path, prompt):
    submit(cli, "codex", log.write(tmp_path / "log.jsonl", records("codex")), prompt)
    assert [row.text for row in stored()] == [CORRECTION]


@pytest.mark.parametrize("sent_before", [False, True])
def test_an_interruption_counts_as_it_does_in_mining(cli, tmp_path, sent_before):
    words = "no, don't touch the API"
    cut = [*records("claude-code"), *[log.user(words)] * sent_before, log.user("[Request interrupted by user]")]
    submit(cli, "claude-code", log.write(tmp_path / "log.jsonl", cut), words)
    *_, mined = find_episodes(log.read(tmp_path, [*cut, log.user(words)]))
    assert [row.confidence for row in stored()] == [mined.confidence]


def test_a_broken_store_gives_an_empty_reply(cli, tmp_path):
    (tmp_path / "m.db").write_text("this is no database" * 100)
    path = log.write(tmp_path / "log.jsonl", records("codex"))
    assert submit(cli, "codex", path, CORRECTION, "--db", tmp_path / "m.db") == {}


@both
def test_the_anchor_is_restated_after_compaction_only(cli, tmp_path, host):
    summary = "This session is being continued from a previous conversation. Rewrite everything."
    last = log.envelope("compacted", message=summary) if host == "codex" else log.user(summary, isCompactSummary=True)
    path = log.write(tmp_path / "log.jsonl", [*records(host), last])
    output = hook(cli, "compact", payload(host, "SessionStart", path, source="compact"))["hookSpecificOutput"]
    assert output["hookEventName"] == "SessionStart"
    assert ASK in output["additionalContext"]
    assert "Rewrite everything" not in output["additionalContext"]
    assert hook(cli, "compact", payload(host, "SessionStart", path, source="startup")) == {}


def test_a_long_anchor_is_cut_to_what_the_host_takes(cli, tmp_path, monkeypatch):
    monkeypatch.setattr("sayso._hosts.compact.MAX_OUTPUT_CHARS", 1_000)
    goals = "Build the importer.\n" + "\n".join(f"- Add step {n} {'with care ' * 15}" for n in range(12))
    rules = [log.user(f"Never edit file number {n} {'at any time ' * 10}.") for n in range(12)]
    path = log.write(tmp_path / "log.jsonl", log.claude(log.user(goals), log.assistant("Yes."), *rules))
    text = hook(cli, "compact", {"transcript_path": str(path), "source": "compact"})["hookSpecificOutput"]
    assert len(text["additionalContext"]) <= 1_000
    assert "Build the importer." in json.dumps(text)
    assert text["additionalContext"].endswith("</recovery_anchor>")
