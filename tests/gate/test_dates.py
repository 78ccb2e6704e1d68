"""Dates and times. More conversations are in cases/dates.jsonl."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import sayso
from tests.gate.runs import call, found, system, user

TODAY = system("Today is 2026-12-25.")
PARCEL = call("track", {"shipped": "2026-12-22", "eta": "2026-12-29"})
CALL = call("get_event", {"start": "2026-07-08T02:00:00Z"})


@pytest.mark.parametrize(
    ("draft", "run", "why"),
    [
        ("It arrives December 27.", PARCEL, "The evidence gives another day for this: 2026-12-29, a Tuesday."),
        ("It arrives December 22.", PARCEL, "The evidence gives another day for this: 2026-12-29, a Tuesday."),
        ("It arrives tomorrow.", TODAY + PARCEL, "The evidence gives another day for this: 2026-12-29, a Tuesday."),
        ("It arrives Monday, Dec 29.", PARCEL, "2026-12-29 is a Tuesday, and not a Monday."),
        ("It arrives tomorrow, Dec 29.", TODAY + PARCEL, "Tomorrow is 2026-12-26, and not this date."),
        ("It is at 2 AM ET.", CALL, "The evidence gives 2026-07-08T02:00:00Z, which is 22:00 in that zone (ET)."),
        ("It is July 8, 10 PM ET.", CALL, "In that zone (ET), 2026-07-08T02:00:00Z is on 2026-07-07."),
    ],
)
def test_a_finding_gives_the_right_value(draft, run, why):
    assert [(claim.support, claim.why) for claim in sayso.check(draft, run).findings] == [("contradicted", why)]


@pytest.mark.parametrize("unit", [1, 10**3, 10**6, 10**9])
def test_a_unix_time_may_be_in_any_unit(unit):
    run = call("get_plan", {"at": 1798761600 * unit})
    assert not found("It is December 31, 2026 at 7 PM EST.", run)
    assert found("It is December 31, 2026 at 8 PM EST.", run)


def test_spaces_that_do_not_break_are_spaces():
    assert not found("It is on July\u202f7 at 10\u202fPM\u00a0ET.", CALL)
    assert not found("It is on May 3.", sources=["Held on May\u00a03"])
    assert found("It is on July\u202f9.", CALL)


def test_tomorrow_needs_a_stated_date():
    assert not found("It arrives tomorrow.", PARCEL)
    assert not found("It arrives tomorrow.", user("Date: 2026-12-01") + PARCEL)


def test_a_weekday_that_the_source_gets_wrong_may_be_repeated():
    assert not found("It is on Monday, December 29.", sources=["Monday, December 29, 2026"])


@pytest.mark.parametrize(("ending", "status"), [("All times are Eastern.", "PASS"), ("Bye.", "RISK")])
def test_a_stream_waits_for_a_zone_that_the_draft_names_later(ending, status):
    stream, draft = sayso.Gate().stream(CALL), f"Hello. It is at 10 PM today. {ending}"
    sent = "".join(map(stream.feed, draft)) + stream.close()
    assert (sent, stream.verdict.status) == (draft if status == "PASS" else "Hello. ", status)
    assert stream.verdict == sayso.check(draft, CALL)


PIECES = st.sampled_from(
    [
        "0001-01-01",
        "9999-12-31",
        "0000-00-00",
        "2026-02-30",
        "2026-12-29",
        "T23:59:59Z",
        "T99:99+99:99",
        "T00:00-23:59",
        "Feb 29",
        "Dec 31, 1000",
        "31/31/2026",
        "1798761600",
        "99:59",
        "0 AM",
        "12 pm",
        "٣:٣٠",
        "ſep 3",
        "Frİday",
        "tomorrow",
        "Friday",
        "Today is",
        "arrives",
        '"eta":',
        "ET",
        "UTC+99",
        "Asia/Nowhere",
        "in Tokyo",
        "999 years",
        "999 weeks",
        "monthly",
        "ſix days",
        "mİn: 3",
        "[1]",
        "[2-1]",
        "[0]",
        "(Source 2)",
        "【1†a】",
        "[a.pdf]",
        "Source 1:",
        "Context:",
        "<doc>",
        "</doc>",
        ".",
        ",",
        "\n",
    ]
)
TEXTS = st.lists(st.tuples(PIECES, st.sampled_from([" ", " ", ""])).map("".join), max_size=12).map("".join)


@settings(max_examples=300, deadline=None)
@example("Monday 0001-01-02, Frİday 0001-01-01", "", "0001-01-02 Frİday 0001-01-01")
@given(TEXTS, TEXTS, TEXTS)
def test_odd_dates_and_markers_give_one_verdict_whole_or_streamed(draft, prompt, result):
    run = system(prompt) + call("lookup", result)
    stream = sayso.Gate().stream(run)
    for letter in draft:
        stream.feed(letter)
    stream.close()
    assert stream.verdict == sayso.check(draft, run)
    assert all(claim.text == draft[claim.start : claim.end] for claim in stream.verdict.claims)
