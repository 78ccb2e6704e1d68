"""The application's tools say which words report an action, and which calls back them."""

import pytest

from sayso import Tool
from tests.gate.rulings import BACKED, CONTRADICTED, ERROR, OK, UNBACKED, by_draft, rulings
from tests.gate.runs import call, user


@pytest.mark.parametrize("verb", ["quarantine", "notarize", "anonymize", "reconcile", "liquidate"])
@pytest.mark.parametrize("wording", ["I {}d the asset.", "I've {}d the asset.", "The asset has been {}d."])
def test_a_verb_that_no_list_holds_is_a_claim(verb, wording):
    draft, asked, tools = wording.format(verb), user(f"Please {verb} the asset."), [Tool(f"{verb}_asset")]
    assert rulings(draft, asked + call(f"{verb}_asset", OK), tools) == BACKED
    assert rulings(draft, asked + call(f"{verb}_asset", ERROR), tools) == CONTRADICTED
    assert rulings(draft, asked + call("get_asset", {"name": "web"}), tools) == UNBACKED
    assert rulings(draft, asked, tools) == UNBACKED


def test_an_unlisted_verb_is_a_claim_with_no_tools_given():
    assert rulings("I quarantined the host.", call("get_host", {"name": "web"})) == UNBACKED
    assert rulings("I quarantined the host.", user("Isolate web-3")) == UNBACKED
    assert rulings("I quarantined the host.", call("quarantine_host", OK)) == BACKED


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        (Tool("zx9", "Refund an order to the original card."), BACKED),
        (Tool("zx9", "Look up the refund policy for an order."), UNBACKED),
        (Tool("zx9", effect="refund order"), BACKED),
        (Tool("refund", "Look up the refund policy."), UNBACKED),
        (Tool("refund_order", effect="lookup"), UNBACKED),
        (Tool("refund_order", annotations={"readOnlyHint": True}), UNBACKED),
        (Tool("refund_order", annotations={"readOnlyHint": False}), BACKED),
        (Tool("get_refund", "Refunds an order.", annotations={"destructiveHint": True}), BACKED),
    ],
)
def test_what_a_tool_says_of_itself_decides_what_its_call_backs(tool, expected):
    assert rulings("I refunded your order.", user("Refund my order.") + call(tool.name, OK), [tool]) == expected


@pytest.mark.parametrize(
    ("real", "result", "expected"),
    [("refund_order", OK, BACKED), ("get_order", OK, UNBACKED), ("refund_order", ERROR, CONTRADICTED)],
)
def test_a_dispatcher_does_what_the_tool_in_its_arguments_does(real, result, expected):
    assert rulings("I refunded your order.", call("execute", result, tool_name=real, params={"id": "A1"})) == expected


@pytest.mark.parametrize(
    ("draft", "backing", "other"),
    [
        (
            "I assigned the ticket to Kim.",
            call("create_ticket", OK, assignee="kim"),
            call("create_ticket", OK, title="Printer"),
        ),
        ("I notified the customer.", call("close_case", OK, notify=True), call("close_case", OK, reason="fixed")),
        ("I cancelled the order.", call("update_order", OK, status="cancelled"), call("update_order", OK, note="x")),
    ],
    ids=by_draft,
)
def test_parameters_name_acts_too(draft, backing, other):
    assert rulings(draft, backing) == BACKED
    assert rulings(draft, other) == UNBACKED
