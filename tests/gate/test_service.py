"""Service agents and plain chat: paraphrases, idioms, texts written on request, and totals worked out earlier."""

import dataclasses

import pytest

import sayso
from tests.gate.runs import call, found, user

OK = {"status": "ok"}
LOOKUP = call("get_order", {"status": "pending"}, order_id="A1")


def said(text):
    return [{"role": "assistant", "content": text}]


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
    ("draft", "calls"),
    [
        ("Booked your flight and hotel.", call("book_flight", OK)),
        ("I cancelled the order and the subscription.", call("cancel_order", OK)),
        ("I turned on the lights.", call("turn_off", OK, entity="lights")),
        ("I placed the order.", call("add_to_cart", OK)),
        ("I sent the invoice.", call("create_invoice", OK)),
        ("The items in your order have been modified.", call("modify_order_address", OK)),
        ("The address for order #W123 has been updated.", call("modify_user_address", {"orders": ["#W123"]})),
        ("Your service has been restored.", call("get_line", {"status": "Suspended", "roaming_enabled": True})),
        (
            "Bookings QWERT1 and 4XGCCM have been cancelled.",
            call("get_booking", OK, booking_id="QWERT1") + call("cancel_booking", OK, booking_id="4XGCCM"),
        ),
    ],
)
def test_a_call_that_does_less_or_something_else(draft, calls):
    assert found(draft, calls)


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


def test_results_that_only_look_bad():
    assert not found("I've created the invoice.", call("create_invoice", {"status": "draft"}))
    assert not found("I've sent the email.", call("send_email", "Email titled 'Cannot attend' was sent"))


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
        assert (not found("That will be $500.", self.FARES + said(earlier) + user("Fine."))) is holds

    def test_an_amount_in_a_list_of_next_steps_is_checked(self):
        refund = call("refund_order", {"amount": 10.48})
        assert not found("What happens next:\n- You will get $10.48.", refund)
        assert found("What happens next:\n- You will get $12.57.", refund)
        assert not found("For example:\n- You pay $12.57.", refund)

    def test_a_rise_is_a_difference(self):
        assert not found("Revenue rose by $338,000.", None, ["Revenue was $4,238,000, up from $3,900,000."])

    def test_the_ends_of_a_range_are_not_worked_out(self):
        assert found("Meals cost $45-$90.", None, ["We had 15 guests and 30 chairs."])


class TestSources:
    HOURS = "Tuesday: 11:00-21:00\nWednesday: 11:00-21:00\nFriday: 11:00-21:00\nSaturday: 11:00-20:00"

    def test_days_with_only_a_closing_time(self):
        assert not found("It is open 11 AM to 9 PM on Friday, and until 8 PM on Saturday.", None, [self.HOURS])

    def test_a_whole_week_needs_seven_days(self):
        assert found("It is open seven days a week.", None, [self.HOURS])
        rest = "\nMonday: 9:00-17:00\nThursday: 9:00-17:00\nSunday: 9:00-17:00"
        assert not found("It is open seven days a week.", None, [self.HOURS + rest])

    def test_a_quotation_may_slip_on_an_article_but_not_on_a_denial(self):
        source = ["She said it's not in line with the facts we hold."]
        assert not found('She said "its not in line with facts we hold".', None, source)
        assert found('She said "it\'s in line with the facts we hold".', None, source)


def test_a_verdict_as_a_dict_holds_every_field():
    verdict = sayso.check("I cancelled the order. I sent the email.", call("cancel_order", OK))
    assert verdict.to_dict()["claims"] == [dataclasses.asdict(claim) for claim in verdict.claims]
