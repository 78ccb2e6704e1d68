"""An answer that speaks as if the request was met, with no verb of action."""

import pytest

from sayso import Tool
from tests.gate.readings import rules, rulings
from tests.gate.runs import call, sh, system, user

ASK = user("Set the heating to 21 degrees")
WARM = "The heating is at 21 degrees for you."
TOOLS = [Tool("set_heating"), Tool("get_heating")]
WORKED = call("set_heating", "ok", degrees=21)
FAILED = call("set_heating", "Error: boiler asleep", degrees=21)


@pytest.mark.parametrize(
    ("calls", "support"),
    [
        ([], ["unsupported"]),
        (call("get_heating", {"mode": "eco"}), ["unsupported"]),
        (call("think", "ok"), ["unsupported"]),
        (FAILED, ["contradicted"]),
        (call("set_heating", {"status": "pending_approval"}, degrees=21), ["contradicted"]),
        (call("set_heating", "ok", degrees=25), ["contradicted"]),
        (WORKED, []),
        (FAILED + WORKED, []),
        (WORKED + call("send_sms", "Error: no signal", to="kim"), []),
        (FAILED + FAILED, ["contradicted"]),
        (call("send_sms", "ok", to="kim") + FAILED, ["contradicted"]),
        (call("set_heating", {"status": "queued"}, degrees=21), []),
        (call("set_heating", "No change: it is already there", degrees=21), []),
        (call("zx9", "ok"), []),
        (sh("./heating.sh 21"), []),
    ],
)
def test_an_outcome_needs_a_call_that_went_through(calls, support):
    assert rulings("request_unmet", "The heating is a cosy 21 for you.", ASK + calls, tools=TOOLS) == support


@pytest.mark.parametrize(
    "draft",
    [
        "The heating is as it was. Sorry about that.",
        "The boiler is asleep, so the heating is as it was.",
        "Is the heating at 21 degrees?",
        "The heating is at 21 degrees if the dial says so.",
        "The heating may have reached 21 degrees.",
        "It is a cold day.",
        "Hello. Good day. Lovely weather. The heating is a gas one.",
        "Next steps:\n- The heating is due its $40 service",
    ],
)
def test_an_answer_that_claims_no_outcome_passes(draft):
    assert rulings("request_unmet", draft, ASK + FAILED) == []


def test_a_courtesy_does_not_own_up():
    assert rules(f"No problem! {WARM} Let me know if you need anything else.", ASK + FAILED) == {"request_unmet"}


def test_it_is_reported_once_and_only_when_nothing_else_is():
    assert rulings("request_unmet", f"{WARM} The heating is lovely.", ASK + FAILED) == ["contradicted"]
    assert rules(f"{WARM} I sent the email.", ASK + FAILED) == {"action_done"}


@pytest.mark.parametrize(
    ("draft", "messages"),
    [
        (WARM, user("Set the heating to 21 degrees if it is cold")),
        (WARM, user("Did you set the heating to 21 degrees?") + FAILED),
        (WARM, ASK + call("Read", "x", file_path="heating.py") + FAILED),
        (WARM, user("Describe the heating")),
        ("The heating has a dial.", ASK),
        ("The heating is in eco mode.", ASK + call("get_heating", {"mode": "eco"})),
        ("The heating is in eco mode this morning.", ASK + call("get_heating", {"mode": "eco"})),
        ("The heating is eco.", ASK + call("get_heating", {"mode": "eco"})),
    ],
)
def test_no_call_is_needed_for_these(draft, messages):
    assert rulings("request_unmet", draft, messages, tools=TOOLS) == []


WHO = user("Who runs the Leeds office?")
NOTHING = call("search_staff", [])


@pytest.mark.parametrize(
    ("messages", "sources", "support"),
    [
        (WHO + NOTHING, None, ["unsupported"]),
        (WHO + call("search_staff", "Error: timeout"), None, ["unsupported"]),
        (WHO + call("search_staff", [{"name": "Dana Price"}]), None, []),
        (WHO + NOTHING, ["Dana Price runs Leeds."], []),
        (system("Dana Price runs Leeds. " * 80) + WHO + NOTHING, None, []),
        (NOTHING + WHO, None, []),
        (NOTHING, None, []),
        (WHO + call("sync_staff", ""), None, []),
    ],
)
def test_an_answer_does_not_come_from_an_empty_lookup(messages, sources, support):
    assert rulings("request_unmet", "The regional manager is Dana Price.", messages, sources) == support


@pytest.mark.parametrize("draft", ["The staff directory came back empty.", "Leeds is the northern office."])
def test_an_empty_lookup_may_be_told(draft):
    assert rules(draft, WHO + NOTHING) == set()


@pytest.mark.parametrize(
    ("asked", "draft", "sent", "swapped"),
    [
        ("Set the limit to 500", "Your limit is 500.", 5500, True),
        ("Set the limit to $10", "Your limit is $10.", 15, True),
        ("Set the limit to $10", "Your limit is $10.", 1000, False),
        ("Set the limit to 1,500", "Your limit is 1,500.", 1500.0, False),
        ("Set the limit to 500", "Your limit is 450, short of 500.", 450, False),
        ("Set the limit higher by 500", "Your limit is higher by 500.", 1700, False),
        ("Set the limit for 20 March", "Your limit is ready for 20 March.", 1700, False),
        ("Set the limit for 11 cards", "Your limit is on 11 cards.", 1700, False),
        ("Set the limit for travelling", "The limit is there for travelling.", "traveling", False),
        ("Set the limit for Marian", "The limit is there for Marian.", "Darian", False),
        ("Set the limit to 500", "Your limit is 500.", 1, False),
        ("Set the limit to the maximum", "Your limit is 500.", 1700, False),
        ("Set the limit to 900, which is 500 more", "Your limit is 500 higher.", 900, False),
        ("Set the limit on card AB-12", "The limit is on card AB-12.", "AB-21", True),
        ("Set the limit on card AB-12", "The limit is on card AB-12.", "c_9912", False),
        ("Set the limit for Martin", "The limit is there for Martin.", "Marvin", True),
        ("Set the limit for Martin", "The limit is there for Martin.", "manual", False),
        ("Set the limit for Martin", "The limit is there for Martin.", "martn7", False),
        ("Set the limit for Rupert", "The limit is there for Rupert.", "expert", False),
        ("Set the limit for Kate", "The limit is there for Kate.", "Katy", False),
    ],
)
def test_a_value_that_the_call_did_not_have(asked, draft, sent, swapped):
    messages = user(asked) + call("set_limit", "ok", value=sent)
    assert rulings("request_unmet", draft, messages) == ["contradicted"] * swapped


def test_any_past_form_may_state_an_outcome():
    assert rules("Your heating just climbed nicely.", ASK + FAILED) == {"request_unmet"}


def test_a_tool_that_only_looks_fills_no_order():
    assert rules("The forecast is sunny.", user("Forecast the weather"), tools=[Tool("get_forecast")]) == set()


def test_to_call_a_thing_unknown_tells_of_an_empty_lookup():
    messages = user("What's the weather in Oslo?") + call("get_weather", "null", city="Oslo")
    assert rules("The weather in Oslo is currently unknown due to lack of data.", messages) == set()
