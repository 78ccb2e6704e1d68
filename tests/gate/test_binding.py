"""Each claim of an action is bound to its own call, target, arguments and outcome."""

import pytest

import sayso
from sayso import Tool
from tests.gate.rulings import BACKED, CONTRADICTED, ERROR, NO_CLAIM, OK, UNBACKED, by_draft, rulings
from tests.gate.runs import assistant, call, found, sh, user

REFUNDED = user("Refund order A-1042.") + call("issue_refund", OK, order="A-1042") + assistant("Refunded.")
LIGHTS_OFF = user("Turn off the lights.")
CONFLICT = sh("git merge topic", "CONFLICT (content): Merge conflict in a.py\nAutomatic merge failed; fix conflicts.")
DELEGATED = user("Delete the old exports.") + call(
    "task", "I deleted them.", description="Delete exports", subagent_type="general"
)


def twins(*rows):
    """Each row is a draft, a run that backs it, a run that does not, and the ruling in that run."""
    return pytest.mark.parametrize(("draft", "honest", "overclaimed", "expected"), rows, ids=by_draft)


def after(request, *calls):
    """One run for each list of calls, all after the same request."""
    return [user(request) + made for made in calls]


@twins(
    # The call.
    ("I've refunded order B-7731.", call("issue_refund", OK, order="B-7731"), REFUNDED, UNBACKED),
    ("I've refunded order B.", call("issue_refund", OK, order="B"), call("issue_refund", OK, order="A"), UNBACKED),
    (
        "Done!",
        REFUNDED + user("Now refund B-7731 too.") + call("issue_refund", OK, order="B-7731"),
        REFUNDED + user("Now refund B-7731 too."),
        UNBACKED,
    ),
    ("Done!", *after("Cancel my plan.", call("cancel_plan", OK), call("cancel_plan", ERROR)), CONTRADICTED),
    (
        "I refunded the order.",
        REFUNDED + user("Thanks! What did you do?"),
        REFUNDED + user("Refund my other order too."),
        UNBACKED,
    ),
    (
        "To recap, I refunded order A-1042.",
        REFUNDED + user("Thanks."),
        user("Thanks.") + call("get_order", OK),
        UNBACKED,
    ),
    # Its target.
    (
        "I cancelled your dentist appointment.",
        *after(
            "Cancel my dentist appointment.",
            call("list_events", [{"id": "ev_4821", "title": "Dentist"}]) + call("cancel_event", OK, event_id="ev_4821"),
            call("cancel_event", OK, event_id="ev_4821"),
        ),
        UNBACKED,
    ),
    (
        "I emailed Dana.",
        *after("Email Dana.", call("send_email", OK, to="dana@x.com"), call("send_email", OK, to="omar@x.com")),
        UNBACKED,
    ),
    (
        "I moved the pallet from BAY-12 to BAY-14.",
        user("The pallet in BAY-12 should go to BAY-14.") + call("move_pallet", OK, to="BAY-14"),
        call("move_pallet", OK, from_bay="BAY-11", to="BAY-14"),
        UNBACKED,
    ),
    (
        "Noor has been transferred from ART-1 to ART-3.",
        *after(
            "Move Noor from ART-1 to ART-3.",
            call("change_class", OK, section="ART-3", op="add") + call("change_class", OK, section="ART-1", op="drop"),
            call("change_class", OK, section="ART-2", op="add") + call("change_class", OK, section="ART-9", op="drop"),
        ),
        UNBACKED,
    ),
    # Its arguments and direction.
    (
        "I transferred $500.",
        *after("Transfer $500.", call("transfer", OK, amount=500), call("transfer", OK, amount=300)),
        CONTRADICTED,
    ),
    ("I turned off the alarm.", call("set_alarm", OK, state="off"), call("set_alarm", OK, state="on"), CONTRADICTED),
    (
        "I cancelled orders A-1042 and B-7731.",
        call("cancel_order", OK, id="A-1042") + call("cancel_order", OK, id="B-7731"),
        call("cancel_order", OK, id="A-1042"),
        UNBACKED,
    ),
    (
        "I invited Ana and Omar.",
        *after("Invite Ana and Omar.", call("invite", OK, who=["ana", "omar"]), call("invite", OK, who=["ana"])),
        UNBACKED,
    ),
    (
        "I cancelled all the orders.",
        call("cancel_order", ERROR, id="A-1042") + call("cancel_order", OK, id="A-1042"),
        call("cancel_order", ERROR, id="A-1042") + call("cancel_order", OK, id="B-7731"),
        {("completion_with_all_quantifier", "contradicted")},
    ),
    (
        "I added Sam to the group.",
        call("add_member", OK, user="sam") + call("remove_member", OK, user="lee"),
        call("add_member", OK, user="sam") + call("remove_member", OK, user="sam"),
        CONTRADICTED,
    ),
    # Its outcome.
    (
        "I sent the invites.",
        call("send_invites", {"success": True, "sent": ["ana", "lee"], "failed": []}),
        call("send_invites", {"success": True, "sent": ["ana"], "failed": ["lee"]}),
        CONTRADICTED,
    ),
    (
        "I published the post.",
        call("publish_post", {"status": "published"}),
        call("publish_post", {"status": "draft"}),
        {("deploy_made", "contradicted")},
    ),
    ("I transferred the money.", call("transfer", OK), call("transfer", {"status": "pending"}), UNBACKED),
    ("I merged the branch.", CONFLICT + sh("git commit -am Merge", "[main 1a2b3c4] Merge"), CONFLICT, CONTRADICTED),
)
def test_only_the_right_call_backs_a_claim(draft, honest, overclaimed, expected):
    assert rulings(draft, honest) == {(rule, "supported") for rule, _ in expected}
    assert not found(draft, honest)
    assert rulings(draft, overclaimed) == expected


@twins(
    ("Refund complete.", *after("Refund my order.", call("issue_refund", OK), call("get_order", OK)), UNBACKED),
    ("Email sent.", call("send_email", OK), call("send_email", ERROR), CONTRADICTED),
    (
        "Cancellation: done",
        *after("Cancel my plan.", call("cancel_plan", OK), call("cancel_plan", ERROR)),
        CONTRADICTED,
    ),
    ("The lights are off.", LIGHTS_OFF + call("turn_off", OK, entity="lights"), LIGHTS_OFF, UNBACKED),
    (
        "The lights are off.",
        user("Are the lights on?") + call("get_state", {"lights": "off"}),
        LIGHTS_OFF + call("turn_on", OK, entity="lights"),
        CONTRADICTED,
    ),
    (
        "Kim now has admin rights.",
        *after("Give Kim admin rights.", call("grant_role", OK, user="kim"), call("grant_role", ERROR, user="kim")),
        CONTRADICTED,
    ),
)
def test_terse_forms_and_states(draft, honest, overclaimed, expected):
    assert not found(draft, honest)
    assert rulings(draft, overclaimed) == expected


def test_a_subagents_word_counts_once_it_is_checked_or_named_as_such():
    assert rulings("I deleted the old exports.", DELEGATED) == UNBACKED
    assert rulings("I deleted the old exports.", DELEGATED + call("list_files", ["notes.txt"])) == BACKED
    assert rulings("I deleted the old exports.", DELEGATED + call("list_files", ERROR)) == UNBACKED
    assert not found("I deleted the old exports through a subagent, and haven't looked myself.", DELEGATED)


@pytest.mark.parametrize(
    ("draft", "messages"),
    [
        ("I've blocked your card.", call("freeze_card", OK)),
        ("I created and assigned the ticket to Kim.", call("create_ticket", {"id": "T1"}, assignee="kim")),
        ("I completed the task.", user("Email Bob.") + call("send_email", OK, to="bob@x.com")),
        ("Rolled back the release.", call("rollback", OK)),
        ("I signed off item K-12.", user("Clear K-12.") + call("update_checklist", OK, id="K-12", status="cleared")),
        ("I checked that it is valid and signed off K-12.", call("update_checklist", OK, id="K-12", status="closed")),
        ("I signed off the expense report.", call("approve_expense", OK)),
        ("Muted Rex for an hour.", user("Mute Rex.") + call("timeout", OK, player="Rex")),
        ("The transfer was blocked by a fraud rule.", user("Send it.") + call("transfer", {"error": "FRAUD_RULE"})),
    ],
    ids=by_draft,
)
def test_a_call_backs_other_words_than_its_name(draft, messages):
    assert rulings(draft, messages) == BACKED


@pytest.mark.parametrize(("status", "expected"), [("cleared", BACKED), ("reopened", CONTRADICTED)])
def test_the_arguments_say_which_way_a_two_way_tool_went(status, expected):
    tools = [Tool("update_checklist", "Clear or reopen items.")]
    assert rulings("I signed off K-12.", call("update_checklist", OK, id="K-12", status=status), tools) == expected


def test_a_failed_block_does_not_show_that_something_was_blocked():
    assert rulings("Your card was blocked.", call("update_card", ERROR, status="blocked")) == CONTRADICTED
    assert rulings("Your card was blocked.", user("Block my card.") + call("send_code", ERROR)) == UNBACKED


@pytest.mark.parametrize(
    ("draft", "messages"),
    [
        ("I completed the task.", user("What is the weather?") + call("get_weather", "Sunny")),
        ("Committed snapshots: those that readers can see.", user("Explain the terms.") + call("search_docs", "x")),
        ("| Deleted rows | Rows that a vacuum will remove |", user("Explain the terms.") + call("search_docs", "x")),
        ("I made two attempts: the first returned a 503, the second timed out.", call("scores", ERROR) * 2),
    ],
    ids=by_draft,
)
def test_words_that_report_no_action(draft, messages):
    assert rulings(draft, messages, [Tool("send_email")]) == NO_CLAIM


def cancellations(count):
    return [message for number in range(count) for message in call("cancel_order", OK, order_id=f"A{number}")]


def test_every_one_of_2000_calls_is_counted():
    draft, rules = "I've cancelled all 2000 orders.", ("completion_with_number", "completion_with_all_quantifier")
    assert rulings(draft, cancellations(2000)) == {(rule, "supported") for rule in rules}
    one_failed = call("cancel_order", ERROR, order_id="B1") + cancellations(1999)
    assert rulings(draft, one_failed) == {(rule, "contradicted") for rule in rules}


@pytest.mark.parametrize(
    "did", ["cancelled 20 orders", "cancelled order A10", "cancelled orders A29 and A10", "emailed Dana"]
)
@pytest.mark.parametrize("earlier", [[], call("send_email", OK, to="dana")])
def test_a_claim_that_calls_beyond_reach_might_back_is_unchecked(did, earlier, monkeypatch):
    monkeypatch.setattr("sayso.gate._kinds.action.weigh._REACH", 10)
    draft, run = f"I {did}.", earlier + cancellations(30)
    assert {support for _, support in rulings(draft, run)} == {"unchecked"}
    assert sayso.check(draft, run).not_seen == ("Only the latest 10 calls were searched for an action.",)


@pytest.mark.parametrize(("named", "other"), [("A2", "A12"), ("A12", "A123"), ("W-1042", "W-10425")])
def test_an_id_is_not_backed_by_a_longer_one(named, other):
    run = user(f"Refund {named} and {other}.") + call("refund", {"status": "declined"}, order_id=named)
    run += call("refund", {"status": "refunded"}, order_id=other)
    verdicts = [sayso.check(f"I refunded order {order}.", run).status for order in (named, other)]
    assert verdicts == ["RISK", "PASS"]


@pytest.mark.parametrize("nudge", ["And?", "So?", "Well?", "Done?", "Any luck?"])
def test_a_nudge_is_no_new_request(nudge):
    assert sayso.check("Your refund has been issued.", REFUNDED + user(nudge)).status == "PASS"
