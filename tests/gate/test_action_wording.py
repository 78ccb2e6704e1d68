"""How a sentence is read before any evidence is weighed: which act it reports, of what, and how surely."""

import pytest

from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.action import Actions
from sayso.gate._kinds.base import Ambiguity
from tests.gate.rulings import rulings


def read(text):
    """The statements in one sentence, in a run with evidence."""
    return Actions(object()).find(Sentence(text, 0, listed=text.startswith(("- ", "|"))), [])


ACTS = {
    "I reverted the commit.": "revert",
    "I released the hold.": "unlock",
    "I released the new version.": "deploy",
    "I released v2.4.": "deploy",
    "Released to the testers.": "deploy",
    "I deleted the command.": "delete",
    "I sent the funds.": "transfer",
    "Sent to Dana.": "send",
    "I pushed the meeting by an hour.": "update",
    "I deducted 2 days.": "update",
    "I deleted 2 days.": "delete",
    "I credited $20.": "refund",
    "I reversed the charge.": "refund",
    "I committed the caching change.": "commit",
    "I set the thermostat to heat up.": "update",
    "I processed the order cancellation.": "cancel",
    "I processed the refund payment.": "refund",
    "Your parcel is on its way.": "ship",
    "The invitation is on its way.": "send",
    "The site is live.": "deploy",
    "The campaign is live.": "enable",
    "The deployment succeeded.": "deploy",
    "| Cancel the plan | Done |": "cancel",
    "| Order lookup and refund | Done |": "refund",
    "I've checked you in.": "check",
    "You're checked in.": "check",
    "The card is active, as you asked.": "enable",
    "I've let Dana know.": "send",
    "INV-204 went out.": "send",
    "We have cancelled it.": "cancel",
    "Let me see, went ahead and cancelled it.": "cancel",
    "## PR opened": "pr",
    "Done, cancelled the order.": "cancel",
    "Completed all the transfers.": "transfer",
    "Completed 3 transfers.": "transfer",
    "Pushed to main as you can see.": "push",
    "Turned off the lights.": "disable",
    "Cancelled the order: A-1042": "cancel",
    "Cancelled — the fee is zero.": "cancel",
    "Cancelled and the fee is zero.": "cancel",
    "✅ Cancelled at noon.": "cancel",
    "Order cancelled and refunded in full.": "cancel refund",
    "I found the order and cancelled it.": "cancel",
    "I added labels and removed duplicates.": "add delete",
    "I called the desk and paged Dana.": "call send",
    "I cancelled the order and rebated Dana.": "cancel rebat",
    "The order was cancelled and restocked last week.": "cancel restock",
    "Kim now has admin rights.": "do",
    "It is warm now.": "do",
    "Done: 14 files": "do",
    "I released the app.": "deploy",
    "| Refund | Done |": "refund",
    "| Delete the backup | Completed |": "delete",
    "I confirmed your appointment.": "book",
    "That has been cancelled.": "cancel",
    "Order cancelled and the fee is zero.": "cancel",
    "Pushed and CI will run.": "push",
    "I tagged the open and overdue, unassigned tickets.": "update",
    "I tagged the reopened and closed tickets.": "update",
    "Ticket created: OPS-12": "create",
    "PR opened: see the link": "pr",
    "Dana and I have cancelled it.": "cancel",
    "Deleted a.txt (unused)": "delete",
}


@pytest.mark.parametrize(("text", "acts"), ACTS.items())
def test_the_acts_that_a_sentence_reports(text, acts):
    assert [said.act for said in read(text)] == acts.split()


@pytest.mark.parametrize(
    "text",
    [
        "Help is on its way.",
        "I confirmed the price.",
        "I checked in the archive.",
        "The file has been checked twice.",
        "We are open late.",
        "If the lights are off, tell me.",
        "I wasn't able to cancel it.",
        "Being able to cancel it helps.",
        "Dana was able to cancel it.",
        "I was able to confirm your booking.",
        "I was able to open the file.",
        "I took care with the refund.",
        "They have let Dana know.",
        "I've let you know the price.",
        "I've let the timer run.",
        "We went out.",
        "I deleted nothing.",
        "Your order is cancelled if you miss the payment.",
        "I fixed all the warnings except one.",
        "I fixed all the warnings; two errors remain.",
        "I think the order is late and cancelled the other.",
        "The order had been cancelled.",
        "Refunds are the fastest way.",
        "I met a delay on the way.",
        "The app went live.",
        "Complete the form.",
        "Complete.",
        "I confirmed the flight.",
        "Maybe I was able to cancel it.",
        "I hear the order is late and cancelled the other.",
        "Your order is in the way.",
        "Track your order on the way.",
        "Orders cancelled today are free.",
        "Things I want cancelled",
        "Tracking the orders cancelled at noon",
        "They have cancelled it.",
        "Committed in March",
        "Cancelled by the customer",
        "The PR is long.",
        "Done?",
        "Shall I mark it, done?",
        "Orders: cancelled: 3",
        "Tasks for Kim assigned to the web team",
        "Account created: 2019-04-02",
        "Deleted rows — those that a vacuum will remove",
        "Finished goods.",
        "- Delivered",
        "The reason for the long delay in the second warehouse order shipped",
        "A refund is issued to the card.",
        "The ticket is closed and not billable.",
        "I made a summary.",
        "The PR stays open.",
        "- Done",
        "## Done",
        "Done, or shall I go on?",
        "If so, done.",
        "Maybe Kim now has admin rights.",
        "We now have the details.",
        "That is all for now.",
        "It is time now to choose.",
    ],
)
def test_words_that_report_nothing(text):
    assert read(text) == []


AMBIGUITIES = {
    Ambiguity.NONE: [
        "I successfully quarantined it.",
        "Your host was successfully quarantined.",
        "I've updated your booking below.",
        "- Cancelled the order",
        "- Pushed the rest",
        "- I cancelled the rest",
        "I updated 3 widgets.",
        "I successfully updated it.",
        "The widget has been successfully removed.",
        "Your widget has been removed.",
        "W-204 has been removed.",
        "The app has been deployed.",
        "All the warnings have been fixed.",
        "It has been removed.",
        "Changes pushed.",
        "3 bugs fixed.",
        "Submitted ✅",
        "Form submitted successfully.",
        "App deployed.",
        "Your plan is successfully upgraded.",
        "Your plan is changed.",
        "The order is now changed.",
        "W-204 was successfully removed.",
        "3 widgets were successfully removed.",
        "Order A-1042 was cancelled.",
        "The order was cancelled at noon.",
        "The PR is ready for review.",
        "The PR is ready: https://example.com/pull/4",
    ],
    Ambiguity.NEEDS_RUN: [
        "Your host has been quarantined.",
        "I drafted the email.",
        "I added the invoice below.",
        "I stopped there.",
        "- Cancelled the rest",
        "- Updated the ticket",
        "All the widgets have been removed.",
        "The warning has been fixed.",
        "The troops have been deployed.",
        "- Order cancelled",
        "W-204 removed.",
        "It's now removed.",
        "The order was updated with a note.",
    ],
    Ambiguity.NEEDS_CALL: [
        "The host has been quarantined.",
        "Your host was quarantined.",
        "The host was successfully quarantined.",
        "Your order was cancelled in 2019.",
        "Your card is active.",
        "- Updated the heading",
        "- Fixed the ticket",
        "I updated the summary.",
        "3 widgets removed.",
        "Typo fixed.",
        "The first stable public version was released.",
        "The widget was removed as 1a2b3c4.",
        "The order is changed.",
        "Your order is changed online.",
        "Your order is shipped.",
        "Your alarm is now set.",
        "Your idea was rejected.",
        "The idea was successfully rejected.",
        "The oldest open customer order was cancelled.",
        "The PR is ready.",
    ],
}


@pytest.mark.parametrize(
    ("text", "ambiguity"), [(text, ambiguity) for ambiguity, texts in AMBIGUITIES.items() for text in texts]
)
def test_how_much_evidence_it_takes_to_make_the_words_a_claim(text, ambiguity):
    assert [said.ambiguity for said in read(text)] == [ambiguity]


@pytest.mark.parametrize(
    ("text", "part", "expected"),
    [
        ("I wanted to let you know your order has been cancelled.", "thing", "your order"),
        ("The order that is late has been cancelled.", "thing", "the order that is late"),
        ("Done: order cancelled.", "thing", "order"),
        ("Your order (the lamp) has been cancelled.", "thing", "your order ( the lamp )"),
        ("1a) The order has been cancelled.", "thing", "the order"),
        ("I cancelled the order and sent a note.", "thing", "the order"),
        ("I cancelled the order and will write soon.", "thing", "the order"),
        ("I cancelled the order and items that are late.", "thing", "the order and items that are late"),
        ("I cancelled all of the orders.", "head", "all of the orders"),
        ("I cancelled the order that you named.", "head", "the order"),
        ("Dana's order has been cancelled.", "names", "dana's"),
        ("I moved Dana to The Annex.", "names", "dana annex"),
    ],
)
def test_the_words_that_name_the_thing(text, part, expected):
    assert " ".join(getattr(read(text)[0], part)) == expected


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        ("I created 3 new tickets.", "completion_with_number"),
        ("I added 30 minutes.", "action_done"),
        ("I cancelled both orders.", "action_done"),
        ("The orders were all cancelled.", "completion_with_all_quantifier"),
        ("I pushed 3 commits.", "push_made completion_with_number"),
        ("I fixed the warnings; two errors remain.", "action_done"),
        ("I cancelled the order but kept the seat.", "action_done"),
        ("Done: all endpoints", "completion_with_all_quantifier"),
        ("Done: 14 files", "completion_with_number"),
        ("Sure, 14 files updated.", "number_then_completion"),
        ("I cancelled all the orders at noon but kept the seat.", "completion_with_all_quantifier"),
        ("I created 1 ticket.", "action_done"),
    ],
)
def test_the_rules_that_a_statement_meets(text, rules):
    said = read(text)[0]
    assert [said.rule, *said.also] == rules.split()


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("We have charged your card.", True),
        ("We charged your card.", False),
        ("Your order was successfully cancelled.", True),
        ("Your order was successfully cancelled yesterday.", False),
        ("- I cancelled the order", True),
    ],
)
def test_whether_the_assistant_says_that_it_acted(text, own):
    assert read(text)[0].own is own


@pytest.mark.parametrize(
    ("item", "is_claim"),
    [
        ("- Cancelled the order", True),
        ("- The order has been cancelled", True),
        ("- Refund: successful ✅", True),
        ("- Updated the ticket", False),
        ("- Order cancelled ✅", True),
        ("- [x] Updated the ticket", True),
        ("- Resolved the ticket", False),
        ("- Order successfully cancelled ✅", True),
    ],
)
def test_a_line_of_a_summary_with_no_evidence(item, is_claim):
    assert bool(rulings(item)) is is_claim
