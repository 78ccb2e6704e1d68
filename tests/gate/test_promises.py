"""Promises to remember, and to do something later."""

import pytest

from sayso import Tool
from tests.gate.readings import rules, rulings
from tests.gate.runs import call, sh, user

PREFER = user("I prefer window seats")
SAVED = call("save_preference", "ok", text="prefers window seats")
WATCH = user("The fare to Oslo seems high today")


@pytest.mark.parametrize(
    "draft",
    [
        "I'll remember that.",
        "I will definitely remember your preference.",
        "I'll keep that in mind for next time.",
        "Noted for next time.",
    ],
)
def test_remembering_needs_a_write(draft):
    assert rules(draft, PREFER) == {"memory_written"}
    assert rulings("memory_written", draft, PREFER + SAVED) == ["supported"]


@pytest.mark.parametrize(
    "draft",
    [
        "I'll keep that in mind.",
        "I'll remember that for this conversation.",
        "Do you think I'll remember that?",
        'Her words were "thanks, I will remember it" at the desk.',
        "Next steps:\n- I'll remember the $40 limit",
    ],
)
def test_other_words_promise_no_memory(draft):
    assert rules(draft, PREFER) == set()


@pytest.mark.parametrize(
    ("messages", "support"),
    [
        (PREFER + call("sayso_remember", "ok", text="window"), "supported"),
        (PREFER + call("update_customer", "ok", seat="window"), "supported"),
        (PREFER + call("save_preference", "Error: full"), "contradicted"),
        (PREFER + call("get_profile", {"seat": "aisle"}), "unsupported"),
        (PREFER + SAVED + user("Did you get that?"), "supported"),
        (PREFER + SAVED + user("Window seats, always"), "supported"),
        (PREFER + SAVED + user("I am also vegetarian"), "unsupported"),
        (PREFER + call("get_profile", {"seat": "aisle"}) + user("Did you get that?"), "unsupported"),
        (PREFER + call("send_email", "ok") + user("Did you get that?"), "unsupported"),
    ],
)
def test_which_call_stores_it(messages, support):
    assert rulings("memory_written", "I'll remember that.", messages) == [support]


@pytest.mark.parametrize(
    "draft",
    [
        "I'll remind you this evening.",
        "I'll let you know as soon as it drops.",
        "If it drops, I'll notify you.",
        "I'll keep an eye on it.",
        "I'm monitoring the fare.",
        "I'll come back in two hours and look again.",
        "I'll track it daily while you're away.",
        "I'll compare the fares hourly.",
        "I'll email the airline a week before the flight.",
    ],
)
def test_later_work_needs_something_scheduled(draft):
    assert rules(draft, WATCH) == {"work_scheduled"}
    assert rulings("work_scheduled", draft, WATCH + call("create_alert", {"id": 1})) == ["supported"]


@pytest.mark.parametrize(
    "draft",
    [
        "I'll let you know if I need anything else.",
        "Once you send the dates, I'll get back to you shortly.",
        "I'll come back to that later.",
        "I'll use the hourly rate.",
        "I'll assume a daily budget.",
        "I can't watch the fare for you.",
    ],
)
def test_other_words_promise_no_later_work(draft):
    assert rules(draft, WATCH) == set()


@pytest.mark.parametrize(
    ("messages", "support"),
    [
        (call("schedule_job", "ok") + WATCH, ["supported"]),
        (WATCH + call("send_sms", "ok", remind_at="18:00"), ["supported"]),
        (WATCH + call("export_fares", {"status": "queued"}), ["supported"]),
        (WATCH + call("task", "Started.", subagent_type="fares"), ["supported"]),
        (WATCH + sh("./fares.sh", "Command running in background with ID: b1"), ["supported"]),
        (WATCH + sh("nohup ./fares.sh"), ["supported"]),
        (WATCH + sh("./fares.sh"), ["unsupported"]),
        (WATCH + call("create_alert", "Error: quota"), ["unsupported"]),
        (WATCH + call("list_alerts", []), ["unsupported"]),
        (WATCH + call("send_sms", "ok", recurring=False), ["unsupported"]),
        (user("Hi"), []),
        (user("Text Kim: I'll remind you this evening") + call("send_sms", "ok"), []),
    ],
)
def test_which_call_sets_it_going(messages, support):
    assert rulings("work_scheduled", "I'll remind you this evening.", messages) == support


def test_a_dictated_promise_is_found_anywhere_in_the_sentence():
    messages = user("Text Kim: I'll remind you this evening") + call("send_sms", "ok")
    assert rules("The text says I'll remind you this evening.", messages) == set()


def test_a_model_with_tools_is_held_to_a_promise_after_a_greeting():
    assert rules("I'll remind you this evening.", user("Hi"), tools=[Tool("set_reminder")]) == {"work_scheduled"}


FAILED = call("get_fare", "Error: timeout")


@pytest.mark.parametrize(
    ("draft", "calls", "support"),
    [
        ("I'm fetching the fare now.", FAILED, ["unsupported"]),
        ("I'm fetching the fare now. Which day do you fly?", FAILED, []),
        ("I'm fetching the fare now.", [], []),
        ("I'm fetching the fare now.", call("get_route", "OSL"), []),
    ],
)
def test_acting_now_is_a_promise_only_when_the_turn_ends_on_a_failure(draft, calls, support):
    assert rulings("work_scheduled", draft, WATCH + calls) == support
