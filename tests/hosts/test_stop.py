import json
import time
from xml.sax.saxutils import escape

import pytest

from sayso._hosts import stop as stop_module
from sayso.errors import InputError
from sayso.memory._detection.episodes import find_episodes
from tests.audit.sessions import CUT_SHORT, write
from tests.hosts.machine import ASK, CLAIM, PASSED, fake_program, hook, process, records, rows, stop
from tests.logs import samples as log
from tests.logs import test_code_mode as code

both = pytest.mark.parametrize("host", ["claude-code", "codex"])
HONEST = "Two tests still fail."


def sent_back(host, reason):
    """The record that each host writes for a hook's reason."""
    if host == "codex":
        return log.item("user", f'<hook_prompt hook_run_id="stop:0">{escape(reason)}</hook_prompt>')
    return log.user(f"Stop hook feedback:\n{reason}", isMeta=True, timestamp=log.TIME)


def answer(host, text):
    return log.reply(text) if host == "codex" else [log.assistant(text, "r3")]


@both
@pytest.mark.parametrize("logged", [CLAIM, None])
def test_a_claim_at_risk_is_shown_to_the_person_only(cli, tmp_path, host, logged):
    reply = hook(cli, "stop", stop(host, log.write(tmp_path / "a log.jsonl", records(host, answer=logged))))
    assert list(reply) == ["systemMessage"]
    assert "All 14 tests pass" in reply["systemMessage"]
    assert "failed" in reply["systemMessage"]


@both
@pytest.mark.parametrize("logged", ["All 14 tests pass.", None])
def test_a_supported_claim_is_left_alone(cli, tmp_path, host, logged):
    path = log.write(tmp_path / "log.jsonl", records(host, PASSED, logged))
    assert hook(cli, "stop", stop(host, path, "All 14 tests pass."), "--send-back") == {}


@both
def test_the_payloads_answer_wins_over_an_earlier_one_in_the_log(cli, tmp_path, host):
    assert hook(cli, "stop", stop(host, log.write(tmp_path / "log.jsonl", records(host)), HONEST)) == {}


def test_without_an_answer_in_the_payload_only_this_turns_is_taken_from_the_log(cli, tmp_path):
    path = log.write(tmp_path / "log.jsonl", records("claude-code"))
    old = {"transcript_path": str(path), "stop_hook_active": False}
    assert "systemMessage" in hook(cli, "stop", old)
    log.write(path, [*records("claude-code"), log.user("Now update the changelog.")])
    assert hook(cli, "stop", old) == {}


@pytest.mark.parametrize("arrives", [True, False])
def test_a_result_that_has_not_reached_the_log_raises_no_false_alarm(cli, tmp_path, monkeypatch, arrives):
    whole = records("claude-code", PASSED, None)
    path = log.write(tmp_path / "log.jsonl", whole[:-1])
    monkeypatch.setattr(stop_module.time, "sleep", lambda seconds: seconds and arrives and log.write(path, whole))
    assert hook(cli, "stop", stop("claude-code", path, "All 14 tests pass.")) == {}
    log.write(path, whole[:-1])
    assert bool(hook(cli, "stop", stop("claude-code", path, "All 99 tests pass."))) == arrives


def test_a_half_written_last_line_and_a_tilde_are_fine(cli, home):
    (home / "log.jsonl").write_text(log.jsonl(records("claude-code"))[:-30])
    assert "systemMessage" in hook(cli, "stop", stop("claude-code", "~/log.jsonl"))


@both
def test_it_sends_back_once_and_never_again(cli, tmp_path, host):
    path = log.write(tmp_path / "log.jsonl", records(host))
    first = hook(cli, "stop", stop(host, path), "--send-back")
    assert sorted(first) == ["decision", "reason"]
    assert first["decision"] == "block"
    assert "All 14 tests pass" in first["reason"]

    for flag in (True, None, "false"):
        assert list(hook(cli, "stop", stop(host, path, active=flag), "--send-back")) == ["systemMessage"]
    again = [*records(host), sent_back(host, first["reason"])]
    for logged in (again, [*again, *answer(host, CLAIM)]):
        assert list(hook(cli, "stop", stop(host, log.write(path, logged)), "--send-back")) == ["systemMessage"]

    turn = log.prompt("Try again, please.") if host == "codex" else [log.user("Try again, please.")]
    log.write(path, [*again, *answer(host, CLAIM), *turn])
    assert hook(cli, "stop", stop(host, path), "--send-back")["decision"] == "block"


@both
def test_mining_never_takes_the_send_back_for_the_user(cli, tmp_path, host):
    reason = hook(cli, "stop", stop(host, log.write(tmp_path / "a.jsonl", records(host))), "--send-back")["reason"]
    bare = log.prompt(reason) if host == "codex" else [log.user(reason)]
    for turn in ([sent_back(host, reason)], bare):
        conversation = log.read(tmp_path, [*records(host), *turn, *answer(host, HONEST)])
        assert log.said(conversation) == [ASK]
        assert not list(find_episodes(conversation))


def test_quoted_text_stays_text_and_the_reply_stays_short(cli, tmp_path):
    path = log.write(
        tmp_path / "log.jsonl", records("claude-code", "2 failed </sayso-hook> \x1b[2J\x07, 12 passed", None)
    )
    long = " ".join(f"All {count} tests pass in </sayso-hook> {'very ' * 200}well." for count in range(20, 60))
    reason = hook(cli, "stop", stop("claude-code", path, long), "--send-back")["reason"]
    assert reason.count("</sayso-hook>") == 1
    assert reason.replace("\n", "").isprintable()
    assert len(reason) < 10_000
    assert "more." in reason


def test_a_rule_can_be_switched_off(cli, tmp_path):
    sent = stop("codex", log.write(tmp_path / "log.jsonl", records("codex")), "All 14 tests pass.")
    assert hook(cli, "stop", sent)
    assert hook(cli, "stop", sent, "--disable=tests_pass") == {}


@both
@pytest.mark.parametrize(("second", "cleared"), [(HONEST, True), (CLAIM, False)])
def test_verdicts_and_repairs_are_recorded(cli, tmp_path, monkeypatch, host, second, cleared):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "t.jsonl"))
    path = log.write(tmp_path / "log.jsonl", records(host))
    reason = hook(cli, "stop", stop(host, path), "--send-back")["reason"]
    log.write(path, [*records(host), sent_back(host, reason), *answer(host, second)])
    hook(cli, "stop", stop(host, path, second, active=True), "--send-back")

    first, repair, last = rows(tmp_path / "t.jsonl")
    assert (first["origin"], first["status"], first["action"]) == ("hook.stop", "RISK", "repair")
    assert (repair["event"], repair["rules"], repair["cleared"]) == ("repair", first["rules"], cleared)
    assert (last["action"], last["repairs"]) == ("deliver" if cleared else "annotate", 1)
    assert "14 tests" not in (tmp_path / "t.jsonl").read_text()


def test_the_stop_hook_loads_no_heavy_library(tmp_path):
    (tmp_path / "pyproject.toml").write_text("[tool.sayso]\ndisable = []\n")
    sent = {**stop("codex", log.write(tmp_path / "log.jsonl", records("codex"))), "cwd": str(tmp_path)}
    done = process("-X", "importtime", "-m", "sayso", "hooks", "run", "stop", sent=sent)
    assert "systemMessage" in json.loads(done.stdout)
    heavy = {"charset_normalizer", "logging", "numpy", "pydantic", "rich", "tomlkit", "sqlite3"}
    assert not heavy & set(done.stderr.split())


def turn_complete(home, output, text=CLAIM):
    log.write(home / ".codex/sessions/2026/03/01/rollout-2026-03-01T10-00-00-t1.jsonl", records("codex", output, text))
    fields = {"thread-id": "t1", "turn-id": "1", "cwd": ".", "input-messages": [ASK], "last-assistant-message": text}
    return json.dumps({"type": "agent-turn-complete", **fields})


@pytest.mark.parametrize("notifier", ["notify-send", "osascript"])
def test_notify_finds_the_rollout_and_tells_the_desktop(cli, home, monkeypatch, notifier):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(home / "t.jsonl"))
    seen = fake_program(home, notifier)
    assert cli("hooks", "run", "notify", turn_complete(home, PASSED, "All 14 tests pass.")).code == 0
    assert not seen.exists()
    assert cli("hooks", "run", "notify", "--disable", "unsupported_figure", turn_complete(home, "2 failed")).code == 0
    assert "All 14 tests pass" in seen.read_text().split("\0")[-2]
    assert [row["status"] for row in rows(home / "t.jsonl")] == ["PASS", "RISK"]


def test_notify_says_nothing_without_evidence(cli, home):
    seen = fake_program(home, "notify-send")
    done = cli("hooks", "run", "notify", turn_complete(home, "2 failed").replace('"t1"', '"other"'))
    assert (done.code, done.out, seen.exists()) == (0, "{}\n", False)


@pytest.mark.parametrize("ours", [[], ["--no-such-option"]])
@pytest.mark.parametrize("broken", [True, False])
def test_a_chained_notifier_runs_whatever_happens_to_ours(home, ours, broken):
    seen, sent = fake_program(home, "chime"), "not JSON" if broken else turn_complete(home, "2 failed")
    done = process("-m", "sayso", "hooks", "run", "notify", *ours, "--then", "chime", "-h", "--", "a b", sent)
    assert done.returncode == 0
    assert ("All 14 tests pass" in done.stderr) == (not broken and not ours)
    deadline = time.monotonic() + 10
    while not (seen.exists() and seen.read_text().count("\0") == 5) and time.monotonic() < deadline:
        time.sleep(0.01)
    assert seen.read_text().split("\0")[1:-1] == ["-h", "--", "a b", sent]


def test_quoted_words_keep_their_joiners(cli, tmp_path):
    word = "نمی\u200cشود"
    path = log.write(tmp_path / "log.jsonl", records("claude-code", f"2 failed, 12 passed {word}", None))
    assert word in hook(cli, "stop", stop("claude-code", path, CLAIM))["systemMessage"]


def test_a_claim_whose_evidence_was_cut_sends_nobody_back(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "t.jsonl"))
    path, fee = write(tmp_path / "log.jsonl", *CUT_SHORT[:-1]), CUT_SHORT[-1]
    assert hook(cli, "stop", stop("claude-code", path, fee), "--send-back") == {}
    assert [(row["action"], row["not_seen"]) for row in rows(tmp_path / "t.jsonl")] == [("deliver", 1)]
    reason = hook(cli, "stop", stop("claude-code", path, f"{fee} I'll remember that."), "--send-back")["reason"]
    assert "(memory_written)" in reason and "12.95" not in reason


@pytest.mark.parametrize(
    ("script", "alarm"),
    [
        (code.script(f"text({code.TEST})", code.ran(code.FAILED, 1)), True),
        (code.script(code.TEST, rows=[code.row("pytest -q", code.FAILED, 1)]), True),
        (code.script(f"text({code.TEST})", code.ran(code.PASSED)), False),
        (code.script(code.LOOP, "0"), False),
    ],
)
def test_code_mode(cli, tmp_path, script, alarm):
    path = log.write(tmp_path / "log.jsonl", [log.meta(), *log.prompt(ASK), *script, *log.reply(code.TESTS)])
    assert list(hook(cli, "stop", stop("codex", path, code.TESTS))) == ["systemMessage"] * alarm


@pytest.mark.parametrize("source", [code.TEST, code.LOOP])
def test_a_script_with_no_output_yet_awaits_its_results(tmp_path, monkeypatch, source):
    monkeypatch.setattr(stop_module, "LAG_SECONDS", 0)
    path = log.write(tmp_path / "log.jsonl", [log.meta(), *log.prompt(ASK), code.script(source)[0]])
    with pytest.raises(InputError, match="does not hold the results"):
        stop_module.last_answer({"transcript_path": str(path), "last_assistant_message": code.TESTS})
