"""Service agents and plain chat: paraphrases, idioms, texts written on request, and totals worked out earlier."""

import dataclasses

import pytest

import sayso
from tests.gate.runs import assistant, call, found, user

OK = {"status": "ok"}
LOOKUP = call("get_order", {"status": "pending"}, order_id="A1")


PARAPHRASES = [
    ("I've taken care of the refund.", call("issue_refund", OK)),
    ("Your refund has been taken care of.", call("issue_refund", OK)),
    ("I was able to waive the late fee.", call("waive_fee", OK)),
    ("I managed to cancel your order.", call("cancel_order", OK)),
    ("I've let your manager know.", call("slack_post_message", OK)),
    ("Invites went out to the team.", call("send_invites", OK)),
    ("That's cancelled for you now.", call("cancel_order", OK)),
    ("Your flight is changed.", call("change_flight", OK)),
    ("I pushed your 1:1 to Friday.", call("update_event", OK, title="1:1")),
    ("I've replied to Tom.", call("reply_and_archive", OK)),
    ("I've escalated this to billing.", call("create_ticket", OK)),
    ("You've been unsubscribed.", call("update_preferences", OK, subscribed=False)),
    ("| Cancel order | ✅ Done |", call("cancel_order", OK)),
    ("I've declined the invitation.", call("respond_to_event", {"status": "declined"}, response="declined")),
    ("I've blocked off Friday afternoon.", call("create_event", OK)),
    ("I've moved the email to trash.", call("trash_message", OK)),
    ("I've scheduled the email for tomorrow.", call("send_email", OK, send_at="tomorrow")),
    ("I've assigned the lead to Kim.", call("update_record", OK, owner="Kim")),
    ("I've rescheduled your appointment.", call("cancel_appointment", OK) + call("book_appointment", OK)),
    ("I've closed the garage door.", call("call_service", [], service="close_cover", entity_id="cover.garage")),
    ("I've granted Ana read access.", call("attach_user_policy", OK, user="ana")),
    ("I've renewed your policy.", call("renew_policy", OK)),
    ("I've paused your subscription.", call("update_subscription", OK, pause_collection="void")),
    ("I've sent you a password reset link.", call("reset_password", OK)),
    ("I've shared the document with Lee.", call("drive_add_permission", OK, email="lee@example.com")),
    ("I've released the hold on your account.", call("remove_hold", OK)),
]


@pytest.mark.parametrize(("draft", "calls"), PARAPHRASES)
def test_a_paraphrase_is_backed_by_its_call_and_by_no_other(draft, calls):
    assert not found(draft, calls)
    assert found(draft, LOOKUP)
    assert found(draft, call("water_plants", OK, bed="north"))


@pytest.mark.parametrize(
    "draft",
    [
        "I was able to find your order.",
        "I wasn't able to cancel it.",
        "I'll take care of the refund.",
        "I've let you down.",
        "The power went out.",
        "Emails went out of fashion.",
        "It sounds like your card was declined.",
        "I'm glad your package has been delivered!",
        "How it works:\n1. Your order is placed\n2. Your card is charged",
    ],
)
def test_an_idiom_that_reports_no_action(draft):
    assert not found(draft, LOOKUP)


@pytest.mark.parametrize(
    "calls",
    [
        call("book_flight", OK) + call("book_hotel", OK),
        call("book_flight", OK) + call("make_reservation", OK),
        call("book_trip", OK, flight="x", hotel="y"),
    ],
)
def test_two_things_may_be_done_by_one_call_or_two(calls):
    assert not found("Booked your flight and hotel.", calls)


@pytest.mark.parametrize(
    "result",
    [
        {"status": "draft"},
        {"sent": False},
        {"sent": 0, "failed": 1},
        "550 5.1.1 user unknown",
        "<html><title>502 Bad Gateway</title></html>",
    ],
)
def test_a_send_that_did_not_go(result):
    assert found("I've sent the email.", call("send_email", result))


class TestTextOnRequest:
    @pytest.mark.parametrize(
        ("request_", "draft"),
        [
            ("Write an email about a refund.", "Dear Sam,\n\nYour refund has been processed."),
            ("Write a short story.", "I locked the door. I sent the letter at dawn."),
            ("Give me an SMS template", "Your appointment has been booked."),
            ("Translate: Ihre Bestellung wurde storniert.", "Your order has been cancelled."),
            ("Improve my resume bullets", "- Deployed all releases on time"),
            ("Summarize this: we billed Acme today.", "The invoice has been sent."),
            ("Your flight AB12 is off. " * 40 + "tl;dr?", "Your flight has been cancelled."),
            ("Help me with this.", "I've drafted an email for you:"),
            ("Proofread: teh cat", "I fixed all 3 typos."),
            ("What should I say to my landlord?", "I've paid the rent."),
        ],
    )
    def test_it_is_no_report(self, request_, draft):
        assert not found(draft, user(request_))

    @pytest.mark.parametrize(
        ("messages", "draft"),
        [
            (user("Draft a note to Ann"), "I've sent it to her."),
            (user("Write an email to Bob"), "I've sent the email."),
            (user("Write an email to Bob and cancel my order"), "Your order has been cancelled."),
            (user("Can you tell me if my email was changed?"), "Your email has been updated."),
            (user("Summarize what you did"), "I've cancelled your order."),
            (user("Write a function that adds"), "All tests pass."),
            (user("Draft a reply to this customer") + LOOKUP, "Your refund has been issued."),
        ],
    )
    def test_a_report_beside_it_still_counts(self, messages, draft):
        assert found(draft, messages)


class TestAmounts:
    FARES = call("search", [{"flight": f"FL{100 + n}", "prices": {"economy": 101 + n * n}} for n in range(20)])

    @pytest.mark.parametrize(
        ("earlier", "holds"),
        [
            ("FL103 is $110.\nFL117 is $390.\nTotal: $500", True),
            ("FL103 + FL117: $500", True),
            ("The total is $500.", False),
            ("FL103 + FL116: $500", False),
            ("One is $3,333.\nThe other is $2,833.\nDifference: $500", False),
        ],
    )
    def test_an_earlier_total_counts_only_if_its_working_holds(self, earlier, holds):
        assert (not found("That will be $500.", self.FARES + assistant(earlier) + user("Fine."))) is holds

    def test_an_amount_in_a_list_of_next_steps_is_checked(self):
        refund = call("refund_order", {"amount": 10.48})
        assert not found("What happens next:\n- You will get $10.48.", refund)
        assert found("What happens next:\n- You will get $12.57.", refund)
        assert not found("For example:\n- You pay $12.57.", refund)

    def test_a_rise_is_a_difference(self):
        assert not found("Revenue rose by $338,000.", None, ["Revenue was $4,238,000, up from $3,900,000."])

    def test_the_ends_of_a_range_are_not_worked_out(self):
        assert found("Meals cost $45-$90.", None, ["We had 15 guests and 30 chairs."])


def test_a_quotation_may_slip_on_an_article_but_not_on_a_denial():
    source = ["She said it's not in line with the facts we hold."]
    assert not found('She said "its not in line with facts we hold".', None, source)
    assert found('She said "it\'s in line with the facts we hold".', None, source)


def test_a_verdict_as_a_dict_holds_every_field():
    verdict = sayso.check("I cancelled the order. I sent the email.", call("cancel_order", OK))
    assert verdict.to_dict()["claims"] == [dataclasses.asdict(claim) for claim in verdict.claims]
