"""Opening hours against a weekly timetable."""

import pytest

import sayso
from tests.gate.runs import found

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def timetable(*hours):
    return "\n".join(f"{day}: {times}" for day, times in zip(DAYS, hours, strict=False))


SHORT_WEEK = timetable(*["9:00-17:00"] * 3, "9:00-13:00")
WHOLE_WEEK = timetable(*["9:00-17:00"] * 5, *["9:00-13:00"] * 2)


@pytest.mark.parametrize(
    ("source", "draft", "right"),
    [
        (SHORT_WEEK, "We are open Monday to Wednesday from 9 am to 5 pm.", True),
        (SHORT_WEEK, "We are open 9 am to 5 pm Monday to Wednesday, and 9 am to 1 pm on Thursday.", True),
        (SHORT_WEEK, "We are open 9 am to 5 pm on Monday, and until 1 pm on Thursday.", True),
        (SHORT_WEEK, "On Monday we are open 9 am to 5 pm, and on Thursday for less.", True),
        (SHORT_WEEK, "Hours vary, but are 9 am to 5 pm Monday to Thursday.", True),
        (SHORT_WEEK, "Are you open Monday to Thursday from 9 am to 5 pm?", True),
        (SHORT_WEEK, "On Monday we seat 2-4 guests.", True),
        (f"{SHORT_WEEK}\nEntry: $9", "Next I will:\n- open daily and charge $9", True),
        (SHORT_WEEK, "We are open Monday through Thursday from 9 am to 5 pm.", False),
        (SHORT_WEEK, "We are open every day from 9 am to 5 pm.", False),
        (SHORT_WEEK, "We are open daily.", False),
        (SHORT_WEEK, "It is open seven days a week.", False),
        (WHOLE_WEEK, "It is open seven days a week.", True),
        (WHOLE_WEEK, "We are open daily.", True),
        (WHOLE_WEEK, "We are open 9 am to 5 pm on weekdays and 9 am to 1 pm on weekends.", True),
        (WHOLE_WEEK, "We are open Saturday to Monday from 9 am to 1 pm.", False),
        (WHOLE_WEEK, "We are open on weekends from 9 am to 5 pm.", False),
    ],
)
def test_hours_are_weighed_day_by_day(source, draft, right):
    assert bool(found(draft, sources=[source])) is not right


@pytest.mark.parametrize("same", ["0:0-0:0", "00:00-24:00", "9:00-9:00"])
def test_a_day_that_closes_when_it_opens_contradicts_nothing(same):
    assert not found("We are open Monday to Wednesday, 9 am to 5 pm.", sources=[timetable(same, *["9:00-17:00"] * 2)])
    assert not found("We are open daily.", sources=[timetable(*[same] * 7)])


@pytest.mark.parametrize(
    "sources", [[SHORT_WEEK, WHOLE_WEEK], [f"{WHOLE_WEEK}\n{SHORT_WEEK}"], [timetable("9:00-17:00", "9:00-13:00")]]
)
def test_only_one_whole_timetable_decides(sources):
    assert not found("We are open Monday to Friday from 9 am to 5 pm.", sources=sources)


def test_the_rule_for_dates_switches_it_off():
    assert sayso.Gate(disable=["unsupported_date"]).check("We are open daily.", sources=[SHORT_WEEK]).claims == ()
