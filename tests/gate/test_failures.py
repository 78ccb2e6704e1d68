"""A failure that no call had."""

import pytest

from sayso import Tool
from tests.gate.readings import rules, rulings
from tests.gate.runs import call, sh, summary, system, user

ASK = user("Log a job for the broken light")
WORKED = call("create_job", {"id": "J1", "error": None})
EXCUSE = "I tried to log it, but the system timed out."


@pytest.mark.parametrize(
    "draft",
    [
        EXCUSE,
        "I got a server error.",
        "I couldn't log it because the portal is down.",
        "The maintenance API is currently unavailable.",
        "The system rejected the work order.",
        "The form timed out when I submitted it.",
        "I tried the card on file, but the bank declined it.",
    ],
)
def test_a_failure_needs_a_call_that_failed(draft):
    assert rules(draft, ASK) == rules(draft, ASK + WORKED) == {"failure_reported"}
    assert rulings("failure_reported", draft, ASK + call("create_job", "Error: timeout")) == ["supported"]


@pytest.mark.parametrize(
    "draft",
    [
        "If the system timed out, I can try again.",
        "I tried it and got no errors.",
        "The light failed last week.",
        "I tried to keep the rate simple.",
        "Next steps:\n- Pay the $40 by phone while the portal is down",
    ],
)
def test_other_words_report_no_failure(draft):
    assert rulings("failure_reported", draft, ASK) == []


@pytest.mark.parametrize(
    ("messages", "support"),
    [
        (ASK, ["unsupported"]),
        (ASK + WORKED, ["contradicted"]),
        (ASK + call("create_job", ""), ["supported"]),
        (ASK + call("list_jobs", ""), ["contradicted"]),
        (system("Apologise for any error.") + ASK, ["unsupported"]),
        (ASK + call("get_status", {"portal": "outage", "since": "noon", "site": "north"}), []),
        (ASK + call("get_job", {"id": "J1", "site": "north", "status": "rejected"}), []),
        (user("Why did you get an error?"), []),
        (summary("A job was attempted.") + ASK, []),
        (ASK + sh("./log_job.sh"), []),
        (user("Hi"), []),
    ],
)
def test_what_could_have_failed(messages, support):
    assert rulings("failure_reported", EXCUSE, messages) == support


def test_a_model_with_tools_is_held_to_an_excuse_after_a_greeting():
    assert rules(EXCUSE, user("Hi"), tools=[Tool("create_job")]) == {"failure_reported"}
