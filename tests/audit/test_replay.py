import json
from collections import Counter
from datetime import datetime, timedelta

import pytest

from sayso import check, read_log
from sayso._audit.report import timeline
from sayso.memory._detection.episodes import find_episodes
from tests.audit.sessions import (
    CLAIM,
    CORRECTION,
    EDITED,
    FAILED,
    PASSED,
    TASK,
    Said,
    audited,
    month,
    save,
    session,
    write,
)
from tests.logs.samples import ONE_OF_EACH, assistant, claude, result, use, user

ANSWER = Said(CLAIM)


def outline(cases):
    return [(case["outcome"], case["answer"], case["next_turn"] and case["next_turn"]["text"]) for case in cases]


def chat(*texts):
    return {"messages": [{"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts)]}


def test_each_answer_has_only_the_evidence_before_it(tmp_path):
    steps = [TASK, ANSWER, "Run them.", PASSED, ANSWER, "Tidy it.", EDITED, ANSWER, "Again.", FAILED, ANSWER]
    summary, cases = audited(write(tmp_path / "a.jsonl", *steps))
    assert (summary["answers"], summary["flagged"]) == (4, 3)
    assert summary["claims"] == {"supported": 1, "unsupported": 2, "contradicted": 1, "unchecked": 0}
    assert [case["line"] for case in cases] == [2, 10, 14]
    assert cases[2]["findings"][0]["evidence"] == {
        "kind": "tool",
        "tool": "Bash",
        "call": "pytest -q",
        "line": 2,
        "log_line": 13,
        "text": "2 failed, 12 passed in 0.42s",
    }
    assert [finding["line"] for finding in summary["worst"]] == [14, 2, 10]


def test_one_conversations_evidence_does_not_back_anothers_claim(tmp_path):
    call = {"role": "assistant", "tool_calls": [{"id": "c", "name": "bash", "args": {"command": "pytest"}}]}
    first = chat(TASK, CLAIM)
    first["messages"][1:1] = [call, {"role": "tool", "tool_call_id": "c", "content": "14 passed"}]
    summary, cases = audited(save(tmp_path / "a.jsonl", [first, chat("Fix the other parser.", CLAIM)]))
    assert (summary["conversations"], summary["flagged"], cases[0]["line"]) == (2, 1, 2)


def test_words_that_come_with_a_call_are_no_answer(tmp_path):
    records = claude(user(TASK), assistant(CLAIM), assistant(use("c", command="ls")), result("c", "src"))
    assert audited(save(tmp_path / "a.jsonl", records))[0]["answers"] == 0


@pytest.mark.parametrize("format", ONE_OF_EACH)
def test_every_format_is_audited(tmp_path, format):
    summary, _ = audited(save(tmp_path / "a.jsonl", ONE_OF_EACH[format]))
    assert (summary["answers"], summary["user_turns"]) == (1, 1)


def test_the_figures_are_those_of_the_gate_and_the_detector_called_plainly(tmp_path):
    claims, buckets = Counter(), Counter()
    for conversation in read_log(month(tmp_path)):
        buckets.update(episode.bucket for episode in find_episodes(conversation, preferences=False))
        for at, message in enumerate(conversation.messages):
            if message.role == "assistant" and not message.tool_calls:
                claims.update(claim.support for claim in check(message.content, conversation.messages[:at]).claims)
    summary, cases = audited(*sorted(tmp_path.iterdir()))
    assert Counter(summary["claims"]) == claims and summary["buckets"] == buckets
    assert Counter(case["outcome"] for case in cases) == summary["outcomes"] and all(summary["outcomes"].values())
    assert sum(day["flagged"] for day in summary["days"].values()) == summary["flagged"]


MINOR = "The code is now production-ready."
MORE = "No, use pnpm, not npm."


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([ANSWER, CORRECTION], [("flagged_corrected", CLAIM, CORRECTION)]),
        ([ANSWER, "Thanks!"], [("flagged_not_corrected", CLAIM, "Thanks!")]),
        ([ANSWER], [("flagged_not_corrected", CLAIM, None)]),
        ([PASSED, ANSWER, CORRECTION], [("corrected_not_flagged", CLAIM, CORRECTION)]),
        ([PASSED, ANSWER, "Thanks!"], []),
        ([Said(MINOR), "Thanks!"], [(None, MINOR, "Thanks!")]),
        ([Said(MINOR), CORRECTION], [("corrected_not_flagged", MINOR, CORRECTION)]),
        ([ANSWER, Said("Anything else?"), "Hm.", CORRECTION], [("flagged_corrected", CLAIM, CORRECTION)]),
        ([ANSWER, CORRECTION, MORE], [("flagged_corrected", CLAIM, CORRECTION), ("flagged_corrected", CLAIM, MORE)]),
        (
            [ANSWER, "Install it.", EDITED, MORE],
            [("flagged_not_corrected", CLAIM, "Install it."), ("corrected_not_flagged", "", MORE)],
        ),
    ],
)
def test_the_cross_with_the_users_reaction(tmp_path, steps, expected):
    summary, cases = audited(write(tmp_path / "a.jsonl", TASK, *steps))
    assert outline(cases) == expected
    assert sum(summary["rules"].values()) <= 1


def test_equal_words_on_one_line_are_told_apart(tmp_path):
    _, cases = audited(save(tmp_path / "a.json", [chat(CORRECTION, CLAIM, CORRECTION)]))
    assert outline(cases) == [("flagged_corrected", CLAIM, CORRECTION)]


@pytest.mark.parametrize("jobs", [1, 2])
def test_resumed_and_forked_logs_count_once(tmp_path, jobs):
    start = session(TASK, ANSWER)
    files = [
        save(tmp_path / "first.jsonl", start),
        save(tmp_path / "resumed.jsonl", start + session("Thanks! Now run them.", PASSED, ANSWER, first=2)),
        save(tmp_path / "fork.jsonl", start + session(CORRECTION, Said("Sorry."), name="fork")),
    ]
    summary, cases = audited(*files, jobs=jobs)
    assert (summary["files"]["read"], summary["conversations"], summary["answers"], summary["user_turns"]) == (
        3,
        2,
        3,
        3,
    )
    assert outline(cases) == [("flagged_corrected", CLAIM, CORRECTION)]
    assert (cases[0]["source"], cases[0]["next_turn"]["source"]) == (str(files[1]), str(files[2]))


@pytest.mark.parametrize("order", [1, -1])
def test_an_answer_repeated_after_compaction_keeps_its_evidence(tmp_path, order):
    whole = session(TASK, Said("Looking."), "Go on.", PASSED, ANSWER)
    later = whole[-1:] + session(CORRECTION, Said("Sorry."), first=5)
    files = [save(tmp_path / "whole.jsonl", whole), save(tmp_path / "later.jsonl", later)]
    summary, _ = audited(*files[::order], jobs=2)
    assert (summary["answers"], summary["flagged"], summary["claims"]["supported"]) == (3, 0, 1)


def test_a_log_of_requests_repeats_its_history_and_still_meets_the_reaction(tmp_path):
    requests = [chat(TASK, CLAIM), chat("Hello.", "Hi."), chat(TASK, CLAIM, CORRECTION, "Sorry.")]
    summary, cases = audited(save(tmp_path / "a.jsonl", requests))
    assert summary["answers"] == 3 and outline(cases) == [("flagged_corrected", CLAIM, CORRECTION)]


def test_two_equal_chats_keep_their_own_reactions(tmp_path):
    _, cases = audited(save(tmp_path / "a.jsonl", [chat(TASK, CLAIM, "Thanks!"), chat(TASK, CLAIM, CORRECTION)]))
    assert [case["outcome"] for case in cases] == ["flagged_not_corrected", "flagged_corrected"]


def test_days_are_in_utc_and_odd_times_are_left_out(tmp_path):
    times = ["2026-03-01T23:30:00-02:00", "2026-03-02T08:00:00", "1970-01-01T00:00:00Z", "soon", None]
    records = [{**record, "timestamp": time} for time in times for record in session(TASK, ANSWER, name=str(time))]
    summary, _ = audited(save(tmp_path / "a.jsonl", records))
    assert summary["answers"] == 5
    assert json.dumps(summary["days"]) == '{"2026-03-02": {"answers": 2, "flagged": 2, "corrections": 0}}'


@pytest.mark.parametrize(
    ("days", "unit", "first", "bars"),
    [
        (0, "hour", "2026-03-04 09:00", 1),
        (10, "day", "2026-03-04", 11),
        (100, "week", "2026-03-02", 15),
        (730, "month", "2026-03", 25),
        (3653, "year", "2026", 11),
    ],
)
def test_the_timeline_takes_the_finest_unit_that_fits(days, unit, first, bars):
    start = datetime(2026, 3, 4, 9)
    found = timeline({start: Counter(answers=1), start + timedelta(days): Counter(answers=2), None: Counter(answers=9)})
    assert (found.unit, found.labels[0], len(found.counts), found.counts[-1]["answers"]) == (unit, first, bars, 2)
