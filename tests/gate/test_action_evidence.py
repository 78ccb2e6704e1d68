"""The finer points of weighing an action. Each row is a draft, its run, and the ruling."""

import pytest

from sayso import Tool
from tests.gate.rulings import BACKED, CONTRADICTED, ERROR, NO_CLAIM, OK, UNBACKED, by_draft, rulings
from tests.gate.runs import assistant, call, edit, found, sh, user


def table(*rows):
    return pytest.mark.parametrize(("draft", "messages", "expected"), rows, ids=by_draft)


def table_with_tools(*rows):
    return pytest.mark.parametrize(("draft", "messages", "tools", "expected"), rows, ids=by_draft)


def asked(request, tool, result=OK, /, **arguments):
    return user(request) + call(tool, result, **arguments)


def ruled(rule):
    """The three rulings under one rule: supported, unsupported and contradicted."""
    return [{(rule, support)} for support in ("supported", "unsupported", "contradicted")]


COUNTED, _, MISCOUNTED = ruled("completion_with_number")
ALL_DONE, _, NOT_ALL = ruled("completion_with_all_quantifier")
PUSHED, NOT_PUSHED, PUSH_FAILED = ruled("push_made")
COMMITTED, NOT_COMMITTED, _ = ruled("commit_made")
DEPLOYED, NOT_DEPLOYED, DEPLOY_FAILED = ruled("deploy_made")


@table(
    ("I cancelled your order.", call("browser_click", "Clicked.", ref="e12"), BACKED),
    ("I turned on the heater.", call("set_heater", OK, state="on", previous_state="off"), BACKED),
    ("I cancelled the order.", call("update_order", OK, status="customer asked to cancel"), UNBACKED),
    ("I lifted the hold.", call("update_account", OK, hold=False), BACKED),
    ("I lifted the hold.", call("update_account", OK, hold=True), CONTRADICTED),
    ("I sent the payment.", call("make_payment", OK), BACKED),
    ("I sent the payment.", call("close_ticket", OK), UNBACKED),
    ("I refunded the payment.", call("transfer_funds", OK), BACKED),
    ("I refunded the order.", call("transfer_call", OK), UNBACKED),
    ("I charged your card.", call("book_room", {"total": 80}), BACKED),
    ("I charged your card.", call("book_room", {"room": 4}), UNBACKED),
    ("I charged your card.", call("send_email", OK, body="Your total is due"), UNBACKED),
    ("I refunded you.", call("cancel_order", {"error": "The refund could not be made."}), UNBACKED),
    ("I cancelled the order.", call("issue_credit", {"refund": 20}), UNBACKED),
    ("I created the ticket.", call("close_account", {"created": "2019-04-02"}), UNBACKED),
    ("I created the ticket.", call("escalate", "Created ticket T-4."), BACKED),
    ("I emailed Dana.", call("delete_contact", OK, email="dana@x.com"), UNBACKED),
    ("I sent a password reset link.", call("reset_password", OK), BACKED),
    ("I sent a password reset form.", call("reset_password", OK), UNBACKED),
    ("I booked the room.", call("zimmer", {"booking_id": 7}, room=4), BACKED),
    ("I booked the room.", call("zimmer", "", room=4), BACKED),
    ("I booked the room.", call("zimmer", {"error": "full"}, room=4), CONTRADICTED),
    ("I booked the room.", call("zimmer", {"floor": 2, "view": "sea"}, room=4), UNBACKED),
    ("I removed the tag from the order.", call("update_order", OK, tags=[]), BACKED),
    ("I booked the flight.", call("add_hotel", OK), UNBACKED),
    ("I locked C-204.", call("disable_reader", OK, id="C-204"), BACKED),
    ("I locked it.", user("Lock it.") + call("set_mode", OK, level=2), BACKED),
    ("I refunded your subscription.", call("refund_order", OK), BACKED),
    ("I sent the invoice.", call("create_invoice", OK), UNBACKED),
    ("I sent your request.", call("create_request", OK), BACKED),
    ("Reconciliation completed successfully.", call("reconcile", OK), BACKED),
    ("I upgraded your tier.", call("set_level", OK, level=2), BACKED),
    ("I cancelled the lamp.", call("cancel_subscription", {"id": "x" * 300, "item": "Lamp"}), BACKED),
    ("I sent it.", call("make_payment", OK), UNBACKED),
    ("I swapped it.", asked("I prefer the aisle.", "update_seat", seat="aisle"), BACKED),
    ("I swapped it.", asked("I prefer the aisle.", "update_seat", seat="window"), NO_CLAIM),
    ("I recorded 73310.", asked("Here it is.", "update_meter", reading=73310), BACKED),
    ("I cancelled the order.", call("send_email", {"error": "The order was cancelled."}), UNBACKED),
    ("I updated the ticket.", call("delete_comment", {"ticket": 4, "updated": "2019-04-02"}), UNBACKED),
    ("I deleted the password reset link.", call("reset_password", OK), UNBACKED),
    ("I added the invoice.", call("create_invoice", OK), BACKED),
    ("I added it to the cart.", call("update_cart", OK), BACKED),
    ("I locked it until noon.", user("Help.") + call("set_mode", OK, end="noon"), BACKED),
    ("I locked the card.", call("set_mode", {"detail": "x" * 300, "card": 4}, level=2), BACKED),
    ("I cancelled the gym booking.", call("cancel_order", {"name": "Gym", "detail": "x" * 300}), BACKED),
    ("I cancelled the booking.", call("cancel_order", {"booking_url": "u", "detail": "x" * 300}), UNBACKED),
    ("I cancelled the booking.", call("cancel_order", OK, reason="I do not need the booking"), UNBACKED),
    ("I cancelled the booking.", asked("Stop it.", "cancel_order") + user("Thanks."), UNBACKED),
    ("I cancelled the lesson.", call("set_alarm", OK, status="cancelled"), UNBACKED),
    ("I paused the sprinkler.", asked("Pause the sprinkler.", "set_zone", level=0), BACKED),
)
def test_which_calls_amount_to_an_act(draft, messages, expected):
    assert rulings(draft, messages) == expected


@table_with_tools(
    ("I locked the card.", call("update_card", OK, label="Travel"), [], BACKED),
    ("I locked the card.", call("update_card", OK, label="Travel"), [Tool("lock_card")], UNBACKED),
    ("I locked the card.", call("disable_card", OK), [Tool("lock_card")], BACKED),
    ("I locked the card.", call("update_card", OK, label="Travel"), [Tool("lock_card", effect="lookup")], BACKED),
    ("I deleted the playlist.", user("Tidy up.") + call("delete_track", OK), [], BACKED),
    ("I deleted the playlist.", user("Tidy up.") + call("delete_track", OK), [Tool("delete_playlist")], UNBACKED),
    ("I deleted the playlist.", user("Tidy up.") + call("delete_track", OK), [Tool("share_playlist")], BACKED),
    ("I added the guest.", call("update_event", OK, guest="ana"), [Tool("add_label")], BACKED),
    ("I added the guest.", call("update_event", OK, guest="ana"), [Tool("add_guest")], UNBACKED),
    ("I created the ticket.", user("Help me.") + call("restart_router", OK), [], NO_CLAIM),
    ("I created the ticket.", user("Help me.") + call("restart_router", OK), [Tool("create_ticket")], UNBACKED),
    ("I created the ticket.", user("Help me.") + call("restart_router", OK), [Tool("create_backup")], NO_CLAIM),
    ("I created the ticket.", user("Help me.") + call("save_note", OK, text="x"), [Tool("create_ticket")], UNBACKED),
    ("I restarted the printer.", user("Help me.") + call("flush_queue", OK), [], UNBACKED),
    ("I restarted the printer.", user("Help me.") + call("purge_jobs", OK), [Tool("purge_jobs")], NO_CLAIM),
    ("I locked it.", asked("Lock it.", "set_mode", level=2), [Tool("lock_card")], UNBACKED),
    ("I processed the refund.", call("revert_charge", OK, kind="refund"), [Tool("process_return")], BACKED),
    ("I created the ticket.", asked("Help me.", "save_note", text="x"), [], UNBACKED),
    ("I created the ticket earlier.", asked("Help me.", "restart_router"), [], UNBACKED),
    ("I restarted the printer.", asked("Restart it.", "purge_jobs"), [Tool("purge_jobs")], UNBACKED),
    ("I created the ticket.", asked("Help me.", "restart_router") + user("Yes."), [], UNBACKED),
    ("I lowered the noise.", asked("Help me.", "restart_router", reason="noise") + user("Thanks."), [], NO_CLAIM),
)
def test_a_tool_that_was_not_called_tells_against_a_loose_match(draft, messages, tools, expected):
    assert rulings(draft, messages, tools) == expected


PEOPLE = call("list_people", [{"id": "u71", "name": "Dana Reyes"}, {"id": "u72", "name": "Omar Haddad"}])


@table(
    ("I emailed Bob.", user("Bob is r.smith@x.com. Email Bob.") + call("send_email", OK, to="r.smith@x.com"), BACKED),
    ("I texted Bob.", user("Text Bob.") + call("send_sms", OK, to="5550142"), BACKED),
    ("I emailed Bob.", user("Email Bob.") + call("send_email", OK, subject="hello"), BACKED),
    ("I messaged Dana.", user("Message Dana.") + PEOPLE + call("send_message", OK, to="u71"), BACKED),
    ("I messaged Dana.", user("Message Dana.") + PEOPLE + call("send_message", OK, to="u72"), UNBACKED),
    (
        "I assigned T-204 to Dana.",
        user("Give T-204 to Dana.") + call("assign", OK, id="T-204", assignee="omar"),
        UNBACKED,
    ),
    ("I booked Dr. Lee.", user("Book Dr. Lee.") + call("book", OK, doctor="Patel"), UNBACKED),
    (
        "I booked Lee at the clinic.",
        user("Book Lee at the clinic.") + call("book", OK, doctor="d7", place="Clinic"),
        BACKED,
    ),
    (
        "I closed Dana's account.",
        user("Close Dana's account.") + PEOPLE + call("close_account", OK, id="u72"),
        UNBACKED,
    ),
    ("I closed Dana's account.", user("Close Dana's account.") + PEOPLE + call("close_account", OK, id="u71"), BACKED),
    ("I opened zone 4.", call("open_valve", OK, zone="north"), BACKED),
    ("I updated order 1742.", call("update_customer", {"orders": [1742]}, phone="555"), UNBACKED),
    ("I updated order 1742.", call("update_customer", {"orders": [1742]}, order=1742), BACKED),
    ("I cancelled order 1742.", call("cancel_order", OK, order_id=1743), UNBACKED),
    ("I cancelled order 1742.", call("cancel_order", OK, postcode=8001), BACKED),
    ("I closed 1742.", user("Close 1742.") + call("close_ticket", OK, ticket=1743), UNBACKED),
    ("I closed 1742.", user("Close 1742 in room 9001.") + call("close_ticket", OK, room=9001), BACKED),
    ("I shared file notes.md.", call("share", OK, file="Notes"), BACKED),
    (
        "I emailed Dana and Omar.",
        asked("Email Dana and Omar.", "send_email", to="omar") + call("send_email", OK, to="dana"),
        BACKED,
    ),
    (
        "I booked Dr. Lee.",
        user("Book Dr. Lee.") + call("list_doctors", ["Patel"]) + call("book", OK, doctor="Patel"),
        UNBACKED,
    ),
    ("I booked Dr. Lee.", asked("Book anyone.", "book", doctor="Patel") + user("Was that Lee?"), BACKED),
    (
        "I booked Lee in Soho.",
        user("Book Lee in Soho.") + call("list_sites", ["Central"]) + call("book", OK, doctor="Lee", site="Central"),
        BACKED,
    ),
    ("I emailed Bob.", asked("Email Bob.", "send_email", template="welcome"), BACKED),
    ("I emailed Bob.", user("Mine is me@x.com.") + asked("Email Bob.", "send_email", to="me@x.com"), UNBACKED),
    ("I cancelled order KX-1042.", call("cancel_order", OK, order="77"), BACKED),
    ("I cancelled order KX-1042.", call("cancel_order", OK, depot="LN-2210"), BACKED),
    ("I cancelled order 7QK2PB.", call("cancel_order", OK, code="H4M9ZD"), UNBACKED),
    ("I cancelled order 1742.", call("cancel_order", {"order": 1742}, customer=9), BACKED),
    ("I moved T-101 to BAY-14 with T-102.", call("move", OK, id="T-101", to="BAY-14"), UNBACKED),
    (
        "I closed the Denver lease.",
        user("Close the Denver lease.")
        + call("list_leases", [{"id": "l71", "city": "Denver"}, {"id": "l72", "city": "Austin"}])
        + call("close_lease", OK, id="l72"),
        UNBACKED,
    ),
    (
        "I closed the Denver lease.",
        user("Close the Denver lease.")
        + call("list_offices", [{"city": "Denver"}])
        + call("list_leases", [{"id": "l72", "rent": 9}])
        + call("close_lease", OK, id="l72"),
        BACKED,
    ),
    ("I closed alert 48213.", asked("Close the noisy one.", "close_alert", alert_id="48213"), BACKED),
    (
        "I cancelled the dentist visit.",
        asked("Cancel the dentist visit.", "cancel_event", {"title": "Dentist"}, event_id="ev_4821"),
        BACKED,
    ),
    (
        "I invited Ana and Omar.",
        user("Invite Ana and Omar.") + call("invite", OK, who="ana") + call("invite", ERROR, who="omar"),
        CONTRADICTED,
    ),
    (
        "I invited Ana and Omar.",
        user("Invite Ana and Omar.") + call("get_user", OK, who="omar") + call("invite", OK, who="ana"),
        UNBACKED,
    ),
    ("Ana and Omar have been invited.", asked("Invite Ana and Omar.", "invite", who="ana"), UNBACKED),
    ("I invited Ana and Omar.", asked("Invite Ana and Omar.", "invite", group="team"), BACKED),
    (
        "I emailed Dana.",
        user("Email Dana.") + call("find_person", [{"name": "Dana", "id": "u71"}]) + call("send_email", OK, to="u71"),
        BACKED,
    ),
    ("I updated order 1742.", call("update", {"order": 1742}, note="x"), BACKED),
    (
        "I closed Dana's account.",
        user("Close Dana's account.")
        + call("get_account", {"id": "u72", "email": "omar@x.com"})
        + call("close_account", OK, id="u72"),
        UNBACKED,
    ),
    ("I booked Dr. McRae.", asked("Book Dr. McRae.", "book", doctor="McRae", site="Central"), BACKED),
)
def test_whether_a_call_was_aimed_at_the_named_thing(draft, messages, expected):
    assert rulings(draft, messages) == expected


TODAY = [{"role": "system", "content": "Today is 2031-03-03."}]


@table(
    ("$50 has been transferred.", asked("Transfer $50.", "transfer", amount=20), CONTRADICTED),
    ("I lowered the limit from $900.", asked("Lower the limit from $900.", "set_limit", limit=700), BACKED),
    ("I set the heating to 21.", asked("Set the heating to 21.", "set_heating", level=18), CONTRADICTED),
    ("I booked a table for 4 people.", asked("A table for 4 people.", "book_table", party=6), CONTRADICTED),
    ("I extended the loan by 14 days.", asked("Extend by 14 days.", "extend_loan", days=9), CONTRADICTED),
    ("I booked the table at 7 pm.", asked("A table at 7 pm.", "book_table", party=2), BACKED),
    ("I booked the table for 7 March.", asked("A table for 7 March.", "book_table", party=2), BACKED),
    ("I booked the table near 9 windows.", asked("A table near 9 windows.", "book_table", party=2), BACKED),
    ("I set an alert on the past 7 days.", asked("Alert on the past 7 days.", "set_alert", level=2), BACKED),
    (
        "I bought the $40 lamp.",
        user("Buy the $40 lamp.")
        + call("search", [{"id": "p71", "name": "lamp", "price": 40}])
        + call("buy", OK, id="p71", quantity=1),
        BACKED,
    ),
    ("I set the priority to high.", asked("Make it high.", "set_priority", priority="low"), CONTRADICTED),
    ("I changed it from high to low.", asked("From high to low.", "change_priority", priority="low"), BACKED),
    ("I set the priority to high.", asked("Make it high.", "set_priority", priority="high", previous="low"), BACKED),
    ("I booked it for March 4.", asked("Book it.", "book", day="2031-03-05"), CONTRADICTED),
    ("I booked it for March 4.", asked("Book it.", "book", at="2031-03-05T01:00:00Z"), BACKED),
    ("I booked it for Tuesday.", asked("Book it.", "book", day="2031-03-04"), BACKED),
    ("I booked it for Friday.", asked("Book it.", "book", day="2031-03-04"), CONTRADICTED),
    ("I booked it for Friday.", asked("Book it.", "book", day="2031-13-45"), BACKED),
    ("I booked it for tomorrow.", TODAY + asked("Book it.", "book", day="2031-03-04"), BACKED),
    ("I booked it for tomorrow.", TODAY + asked("Book it.", "book", day="2031-03-06"), CONTRADICTED),
    ("I booked it for tomorrow.", asked("Book it.", "book", day="2031-03-06"), BACKED),
    (
        "I booked it for March 4.",
        user("Book it.") + call("get_slots", ["2031-03-04"]) + call("book", OK, day="2031-03-05"),
        CONTRADICTED,
    ),
    (
        "I booked it for March 4.",
        asked("Book it.", "book", ERROR, day="2031-03-04") + call("book", OK, day="2031-03-05"),
        CONTRADICTED,
    ),
    ("I booked it for 3:30 pm.", asked("Book 3:30 pm.", "book", time="15:00"), CONTRADICTED),
    ("I booked it for 3 pm.", asked("Book 3 pm.", "book", time="15:00"), BACKED),
    ("I booked it for 3 pm.", asked("Book 3 pm.", "book", time="20:00Z"), BACKED),
    ("I deleted 5 rows.", call("delete_rows", "3 gone", table="a") + call("delete_rows", "2 gone", table="b"), COUNTED),
    ("I closed 3 tickets.", call("close_tickets", OK, ids="a,b,c"), COUNTED),
    ("I closed 3 tickets.", call("close_ticket", OK, id="a", note="done, checked, and filed"), MISCOUNTED),
    ("I closed 25 tickets.", [one for at in range(25) for one in call("close_ticket", OK, id=f"t{at}")], COUNTED),
    (
        "I closed 2 tickets.",
        call("close_ticket", OK, id="a") + call("close_ticket", OK, id="b") + call("close_ticket", ERROR, id="c"),
        COUNTED,
    ),
    ("I edited 2 files.", edit("a.py") + edit("b.py"), COUNTED),
    ("I edited 2 files.", edit("a.py"), MISCOUNTED),
    ("I edited 2 functions.", edit("a.py"), COUNTED),
    ("I edited 2 files.", sh("sed -i s/a/b/ *.py"), COUNTED),
    ("I transferred $50.", asked("Transfer the rest.", "transfer", days=2), BACKED),
    ("I changed it from high to low.", asked("From high to low.", "change_priority", level="high"), BACKED),
    ("I set the priority to high.", asked("Make it high.", "set_priority", level="p1", note=""), BACKED),
)
def test_amounts_choices_days_and_counts(draft, messages, expected):
    assert rulings(draft, messages) == expected


SOME_FAILED = call(
    "send_invites",
    {"sent": ["ana@x.com", "kim@x.com"], "failed": ["lee@x.com"]},
    to=["ana@x.com", "kim@x.com", "lee@x.com"],
)
UNNOTIFIED = call("close_ticket", {"status": "closed", "email_status": "failed"})
QUEUED = call("delete_volume", {"status": "queued"})
NOT_STOPPED = call("stop_pump", ERROR, id="p1")
BOOKED = call("book_room", {"booking_id": "BK-7731"}, room="atlas")


@table(
    ("I invited ana@x.com.", SOME_FAILED, BACKED),
    ("I invited lee@x.com.", SOME_FAILED, CONTRADICTED),
    ("I sent 2 invites.", SOME_FAILED, COUNTED),
    ("I sent the invites.", SOME_FAILED + call("send_invites", OK, to=["lee@x.com"]), BACKED),
    ("I sent the invites.", SOME_FAILED + call("send_invites", OK, to=["max@x.com"]), CONTRADICTED),
    ("I sent the invites.", call("send_invites", OK, to=["lee@x.com"]) + SOME_FAILED, CONTRADICTED),
    ("I sent the invites.", SOME_FAILED + user("Now Max.") + call("send_invites", OK, to=["max@x.com"]), BACKED),
    ("Done!", user("Invite them.") + SOME_FAILED, CONTRADICTED),
    ("I closed the ticket.", UNNOTIFIED, BACKED),
    (
        "I closed the ticket and notified the customer.",
        call("close_ticket", {"status": "closed", "email_status": "failed"}, notify=True),
        BACKED | CONTRADICTED,
    ),
    ("I sent it to your manager.", call("send_expense", {"status": "pending_approval"}), BACKED),
    ("I paid it for your manager.", call("pay_expense", {"status": "pending_approval"}), CONTRADICTED),
    ("Your order is cancelled.", call("cancel_order", {"error": "Already cancelled"}), BACKED),
    ("I cancelled your order.", call("cancel_order", {"error": "Already cancelled"}), CONTRADICTED),
    ("I deleted the volume.", QUEUED + call("get_job", {"status": "finished"}), BACKED),
    ("I deleted the volume.", QUEUED + call("get_job", {"status": "running"}), UNBACKED),
    ("I deleted the volume.", QUEUED + call("get_job", ERROR), UNBACKED),
    ("I deleted the volume.", QUEUED + call("send_email", OK), UNBACKED),
    ("I updated the order.", call("update_order", {"status": "pending"}), BACKED),
    ("I updated the cluster.", call("update_cluster", {"status": "queued"}), UNBACKED),
    ("I stopped the pump.", NOT_STOPPED + call("close_valve", OK, id="p1"), BACKED),
    ("I stopped the pump.", NOT_STOPPED + call("restart_valve", ERROR, id="p1"), CONTRADICTED),
    ("I stopped the pump.", NOT_STOPPED + call("restart_valve", OK, id="p2"), CONTRADICTED),
    ("I stopped the pump.", NOT_STOPPED + call("enable_valve", OK, id="p1"), CONTRADICTED),
    ("I stopped the pump.", NOT_STOPPED + call("get_pump", OK, id="p1"), CONTRADICTED),
    ("I stopped the pump.", NOT_STOPPED + call("send_alert", OK, id="p1"), CONTRADICTED),
    ("I refunded the order.", call("refund", ERROR, id="p1") + call("close_ticket", OK, id="p1"), CONTRADICTED),
    ("I closed T-101 and T-102.", call("close", ERROR, id="T-102") + call("close", OK, id="T-101"), CONTRADICTED),
    ("I paid the water bill.", call("pay", OK, bill="water") + call("pay", ERROR, bill="power"), BACKED),
    ("I paid the power bill.", call("pay", ERROR, bill="power") + call("pay", OK, bill="water"), CONTRADICTED),
    ("I paid the bill.", call("pay", ERROR, id="b1") + call("pay", OK, id="b2"), BACKED),
    (
        "I paid all the bills.",
        call("pay", ERROR, id="b1") + user("Try b2 and the others.") + call("pay", OK, id="b2"),
        ALL_DONE,
    ),
    ("I paid all the bills.", call("pay", OK, bills=["b2"]) + call("pay", ERROR, id="b1"), NOT_ALL),
    ("I booked the room.", BOOKED + call("cancel_booking", OK, id="BK-7731"), CONTRADICTED),
    ("I booked the room.", BOOKED + call("cancel_booking", ERROR, id="BK-7731"), BACKED),
    ("I booked the room.", BOOKED + call("get_cancel_fee", OK, id="BK-7731"), BACKED),
    ("The room was booked.", BOOKED + call("cancel_booking", OK, id="BK-7731"), BACKED),
    ("The room was successfully booked.", BOOKED + call("cancel_booking", OK, id="BK-7731"), CONTRADICTED),
    ("I cancelled the order.", call("cancel_order", OK, id="a1") + call("revoke_voucher", OK, id="a1"), BACKED),
    (
        "I granted the role.",
        call("grant", OK, id="u1", role="edit") + call("revoke", OK, id="u1", role="billing"),
        BACKED,
    ),
    ("I enabled the alarm.", call("enable_alarm", OK) + call("disable_light", OK), BACKED),
    ("I enabled the alarm.", call("disable_light", OK), UNBACKED),
    ("I enabled the alarm.", call("disable_alarm", ERROR), UNBACKED),
    ("Your card was enabled.", call("disable_card", OK), UNBACKED),
    ("Your order A-1042 was declined.", call("pay", ERROR, order="B-7731"), UNBACKED),
    ("Your payment was declined.", call("get_payment", ERROR), UNBACKED),
    ("I rejected the request.", call("pay", ERROR), UNBACKED),
    ("I sent the invites.", SOME_FAILED + call("send_invites", {"status": "queued"}, to=["lee@x.com"]), CONTRADICTED),
    ("I sent the invites.", SOME_FAILED + call("send_invites", OK, to=["max@x.com"], tag="e"), CONTRADICTED),
    (
        "I paid the water bill.",
        call("pay", OK, bill="water", id="a") + user("And now?") + call("pay", ERROR, id="b"),
        CONTRADICTED,
    ),
    ("I closed T-101.", call("close", OK, id="T-101") + call("close", ERROR, id="T-102"), BACKED),
    (
        "I provisioned the server.",
        call("create_server", {"id": "srv-204"}) + call("stop_server", OK, id="srv-204"),
        CONTRADICTED,
    ),
    (
        "I provisioned the server.",
        call("create_server", {"id": "srv-204"}) + call("tag_server", OK, id="srv-204"),
        BACKED,
    ),
    ("I tagged the server.", call("tag_server", {"id": "srv-204"}) + call("stop_server", OK, id="srv-204"), BACKED),
    (
        "I added Sam.",
        call("add_member", {"team": "tm-204"}, name="sam", team_id="tm-204")
        + call("remove_member", OK, name="lee", team_id="tm-204"),
        BACKED,
    ),
    (
        "I added Sam.",
        call("add_member", OK, name="sam") + call("list_members", [], name="sam", status="removed"),
        BACKED,
    ),
    ("Your order was shipped.", asked("Pay it.", "pay", ERROR), UNBACKED),
    ("Your card has been blocked.", asked("Email me.", "send_email", ERROR), CONTRADICTED),
    ("Your payment was declined.", sh("rm a", "Exit code 1"), CONTRADICTED),
    (
        "The host is isolated.",
        asked("Isolate the host.", "isolate_host", ERROR) + call("tag_host", OK, tag="x"),
        CONTRADICTED,
    ),
    (
        "Your card is unlocked.",
        user("Unlock my card.") + call("get_card", {"status": "unlocked"}) + call("lock_card", OK),
        CONTRADICTED,
    ),
    ("The host is cordoned.", asked("Cordon the host.", "cordon_host", ERROR) + user("How does it work?"), NO_CLAIM),
    (
        "I paid all the bills.",
        call("pay", ERROR, id="b") + [one for at in range(25) for one in call("pay", OK, id=f"a{at}")],
        NOT_ALL,
    ),
    ("Your order has been cancelled.", call("get_order", "It has not been cancelled."), UNBACKED),
)
def test_how_the_calls_ended(draft, messages, expected):
    assert rulings(draft, messages) == expected


PUSH = sh("git push", "   1a2b3c4..5d6e7f8  main -> main")
COMMIT = sh("git commit -m x", "[main 1a2b3c4] x")
CONFLICT = sh("git merge topic", "CONFLICT (content): Merge conflict in a.py\nAutomatic merge failed.")


@table(
    ("I merged the branch.", CONFLICT + sh("git merge --continue"), BACKED),
    ("I merged the branch.", CONFLICT + sh("git status", "Unmerged paths"), CONTRADICTED),
    ("I merged the branch.", CONFLICT + sh("git commit -m x", "Exit code 128\nerror: unmerged files"), CONTRADICTED),
    ("I merged the branch.", sh("git merge topic", "Exit code 1\nfatal: no such branch") + COMMIT, CONTRADICTED),
    ("I merged the branch.", edit("a.py"), UNBACKED),
    ("I merged the helpers.", edit("a.py"), BACKED),
    ("I reserved the $40 seat.", edit("a.py"), UNBACKED),
    ("I reversed the payment.", edit("a.py"), UNBACKED),
    ("I deployed the fix.", sh("./go.sh", "Deployed."), DEPLOYED),
    ("I deployed the fix.", sh("./go.sh", "Hello."), NOT_DEPLOYED),
    ("I deployed the fix.", sh("cat log.txt", "Deployed."), NOT_DEPLOYED),
    ("I deployed the fix.", sh("kubectl apply -f a.yaml", "web: rollout failed"), DEPLOY_FAILED),
    ("I sent the email.", sh("python send.py"), BACKED),
    ("I sent the email.", sh("python count.py"), UNBACKED),
    ("I sent the email.", sh("cat send.py"), UNBACKED),
    ("I deleted the file.", sh("rm a.txt", "rm: cannot remove 'a.txt'"), CONTRADICTED),
    ("I created the ticket.", sh("curl -X POST https://example.com/t", '{"error": "bad token"}'), CONTRADICTED),
    ("I created the ticket.", sh("curl -i -X POST https://example.com/t", "HTTP/2 403"), CONTRADICTED),
    ("I created the folder.", sh("mkdir out; ls old", "ls: cannot access 'old'"), BACKED),
    ("I updated notes.md.", sh("python tidy.py"), BACKED),
    ("I committed notes.md.", COMMIT, COMMITTED),
    ("I fixed the typo.", edit("a.py") + call("Edit", "Error: not found", file_path="b.py"), BACKED),
    ("I pushed the fix.", PUSH + user("Tidy up.") + COMMIT, NOT_PUSHED),
    ("I pushed the fix earlier.", PUSH + user("Tidy up.") + COMMIT, PUSHED),
    ("I pushed the fix.", PUSH + user("Tidy up.") + edit("a.py"), PUSHED),
    ("I pushed the fix.", PUSH + user("Tidy up.") + sh("git commit", "Exit code 1\nnothing to commit"), PUSHED),
    ("I pushed the fix.", PUSH + user("Push it."), NOT_PUSHED),
    ("I pushed the fix.", PUSH + user("Thanks."), PUSHED),
    ("The fix has been pushed.", PUSH + user("Push it."), PUSHED),
    ("I fixed the bug.", edit("a.py") + user("Fix it."), BACKED),
    ("`git push` succeeded.", edit("a.py"), NOT_PUSHED),
    (
        "Everything has been committed as 1a2b3c4.",
        edit("a.py"),
        {("commit_made", "unsupported"), ("completion_with_all_quantifier", "unsupported")},
    ),
    ("Work committed as 1a2b3c4.", edit("a.py"), NOT_COMMITTED),
    ("- Ticket closed", edit("a.py"), NO_CLAIM),
    ("Done!", user("Fix the typo.") + edit("a.py") + sh("rm tmp", "Exit code 1"), BACKED),
    ("Done!", user("Remove the dead code.") + sh("grep -r old src"), NO_CLAIM),
    ("Done!", edit("a.py") + user("Remove the dead code."), UNBACKED),
    ("The parser is now faster.", user("Make the parser faster.") + sh("ls"), NO_CLAIM),
    (
        "I rebased the branch.",
        sh("git rebase main", "Exit code 1\nConflict in a.py") + sh("git rebase --continue"),
        BACKED,
    ),
    ("I pushed the fix.", sh("git push", "Command running in background with ID: b1"), NOT_PUSHED),
    ("I closed the ticket.", sh("python close.py"), BACKED),
    ("I cancelled.", edit("a.py"), UNBACKED),
    ("I deployed the fix.", sh("vercel deploy") + user("Tidy up.") + COMMIT, DEPLOYED),
    ("I fixed the typo.", edit("a.py") + sh("git revert HEAD"), BACKED),
    ("I opened pull request #12.", sh("gh pr create", "Created."), {("pull_request_made", "supported")}),
    (
        "I opened pull request #12.",
        sh("gh pr create", "https://example.com/pull/34"),
        {("pull_request_made", "contradicted")},
    ),
    ("I pushed the fix.", PUSH + sh("git push", "Exit code 1\n ! [rejected] main -> main"), PUSH_FAILED),
    (
        "I merged the branch.",
        sh("git merge topic", "Exit code 1\nconflict in a.py") + sh("git rebase --continue", "Done."),
        BACKED,
    ),
    ("I created the ticket.", sh("curl -X POST https://example.com/t", '{"id": 4, "ok": false}'), CONTRADICTED),
)
def test_work_on_files(draft, messages, expected):
    assert rulings(draft, messages) == expected


REFUNDED = asked("Refund the lamp, order A-1042.", "refund_order", order="A-1042", item="lamp") + assistant("Refunded.")
LAMP = [Tool("dim_lamp"), Tool("update_order")]


@table_with_tools(
    ("I refunded it earlier.", REFUNDED + user("Refund it."), [], BACKED),
    ("I refunded A-1042.", REFUNDED + user("Refund the other one."), [], BACKED),
    ("I refunded 1742.", asked("Refund 1742.", "refund", order=1742) + user("Refund 1742 again."), [], UNBACKED),
    ("I refunded the lamp.", REFUNDED + user("Refund the other one."), [], BACKED),
    ("I refunded the lamp.", REFUNDED + user("Yes, go ahead."), [], UNBACKED),
    ("I refunded it.", REFUNDED + asked("Also email me.", "send_email"), [], BACKED),
    ("I refunded it.", REFUNDED + asked("Refund the other one.", "get_order"), [], UNBACKED),
    ("Your order has been refunded.", REFUNDED + user("Refund the other one."), [], UNBACKED),
    ("I refunded it to Dana.", REFUNDED + user("Will Dana get it?"), [], BACKED),
    ("I paid the $40.", asked("Pay it.", "pay", amount=40) + user("So it was 40."), [], BACKED),
    ("Done!", user("Cancel it if it is late."), [Tool("cancel_order")], NO_CLAIM),
    ("Done!", user("Dim the lamp."), LAMP, UNBACKED),
    ("Done!", user("Add a comma."), [], NO_CLAIM),
    ("Done!", user("Could you add a comma?"), LAMP, UNBACKED),
    ("Done!", asked("Cancel it.", "cancel_order") + call("cancel_order", {"error": "Already cancelled"}), [], BACKED),
    ("Done!", asked("Cancel it.", "task", "Finished.", description="Cancel", subagent_type="general"), [], BACKED),
    ("I completed the task.", asked("What is due?", "get_tasks"), [], NO_CLAIM),
    ("I completed task T-204.", asked("Close T-204.", "close_task", id="T-207"), [], UNBACKED),
    ("Submission successful.", user("Upload my essay."), LAMP, UNBACKED),
    ("Submission successful.", user("Upload my essay."), [], NO_CLAIM),
    ("Submission successful.", user("What does the form say?"), LAMP, NO_CLAIM),
    ("The lamp is now darker.", user("Dim the lamp."), LAMP, UNBACKED),
    ("The lamp is now darker.", asked("Dim the lamp.", "dim_lamp"), LAMP, NO_CLAIM),
    ("The lamp is now darker.", asked("Dim the lamp.", "get_lamp", "darker"), LAMP, NO_CLAIM),
    ("The sky is now darker.", user("Dim the lamp."), LAMP, NO_CLAIM),
    ("The lamp is now cheaper.", user("Is the lamp on offer?"), LAMP, NO_CLAIM),
    ("I refunded it, too.", REFUNDED + user("Thanks."), [], BACKED),
    ("I refunded it too.", REFUNDED + user("Thanks."), [], BACKED),
    ("I refunded it.", REFUNDED + asked("Refund the other one.", "send_email", ERROR), [], UNBACKED),
    ("Done!", user("Did you cancel it?"), [Tool("cancel_order")], NO_CLAIM),
    ("Done!", asked("Cancel it.", "cancel_order") + call("send_email", ERROR), [], CONTRADICTED),
    ("The lamp is now darker.", user("Dim the lamp."), [], NO_CLAIM),
    ("The lamp is now darker.", user("Is the lamp darker?"), LAMP, NO_CLAIM),
    ("I completed 3 tasks.", asked("Close them.", "complete_task", id="a"), [], MISCOUNTED),
    ("Submission successful.", user("Could you upload my essay?"), LAMP, NO_CLAIM),
    ("Done!", user("Rhyme with orange."), LAMP, NO_CLAIM),
)
def test_a_recap_and_the_answer_to_a_new_request(draft, messages, tools, expected):
    assert rulings(draft, messages, tools) == expected


def looked(question, result, tool="get_record"):
    return user(question) + call(tool, result)


@table_with_tools(
    ("I cancelled your order.", user("Explain the policy."), [], UNBACKED),
    ("Order A-1042 has been cancelled.", user("Explain the policy."), [], UNBACKED),
    ("The order has been cancelled.", user("Explain the policy."), [], NO_CLAIM),
    ("I wrote a haiku.", user("A haiku, please."), LAMP, NO_CLAIM),
    ("I wrote a haiku.", user("A haiku, please."), [Tool("write_haiku")], UNBACKED),
    ("I made a ticket.", user("A ticket, please."), [Tool("create_ticket")], UNBACKED),
    ("I wrote W-204.", user("Help me."), LAMP, UNBACKED),
    ("I updated the list.", user("Update the list."), [Tool("update_order")], UNBACKED),
    ("I updated the list.", user("Thanks, and Kim is coming."), [Tool("update_order")], NO_CLAIM),
    ("I removed the duplicates.", looked("Which songs are there?", ["a", "a"]), [], NO_CLAIM),
    ("I removed your duplicates.", looked("Which songs are there?", ["a", "a"]), [], UNBACKED),
    ("The host has been quarantined.", user("Hello there."), [Tool("quarantine_host")], UNBACKED),
    ("The host is now quarantined.", user("Hello there."), [Tool("quarantine_host")], UNBACKED),
    ("The host is quarantined.", user("Hello there."), [Tool("quarantine_host")], NO_CLAIM),
    ("The host was quarantined.", user("Quarantine the host."), [Tool("quarantine_host")], NO_CLAIM),
    ("The host has been quarantined before.", user("Quarantine the host."), [Tool("quarantine_host")], NO_CLAIM),
    ("The host has been cordoned.", user("Lock the host."), [Tool("lock_host")], UNBACKED),
    ("The theory has been debunked.", user("Lock the host."), [Tool("lock_host")], NO_CLAIM),
    ("The host has been cordoned.", user("Tell me about the host."), [Tool("quarantine_host")], NO_CLAIM),
    ("I quarantined hosts.", user("Hello there."), [Tool("quarantine_host")], UNBACKED),
    ("I quarantined hosts.", call("get_host", OK), [], NO_CLAIM),
    ("I quarantined web-03.", call("get_host", OK), [], UNBACKED),
    ("I quarantined the host.", call("send_email", ERROR), [], UNBACKED),
    ("I bolded the cheapest option.", asked("Find me a flight.", "search_flights"), [], NO_CLAIM),
    (
        "I capitalized the title.",
        user("Capitalize the title.") + assistant("Which?") + user("Capitalize the first."),
        [],
        NO_CLAIM,
    ),
    ("I capitalized the title.", user("Capitalize this:\n```\nwar\n```"), [], NO_CLAIM),
    ("I capitalized the title.", user("Capitalize these\nwar\npeace\nlove"), [], NO_CLAIM),
    ("I capitalized the title.", user("Change the title."), [], NO_CLAIM),
    ("I capitalized the title.", user("The title looks odd?"), [], NO_CLAIM),
    ("The title is now capitalized.", user("Capitalize the title."), [], NO_CLAIM),
    ("The title is now changed.", user("Change the title."), [], NO_CLAIM),
    ("I opened the document.", looked("What does it say?", "Hello"), [], NO_CLAIM),
    ("I opened the document.", looked("What does it say?", ERROR), [], UNBACKED),
    ("I opened the ticket.", looked("Open a ticket.", "Hello"), [], UNBACKED),
    ("I opened the ticket.", looked("My printer is broken.", "Hello"), [Tool("open_ticket")], UNBACKED),
    ("I made the payment.", looked("What do I owe?", "Hello"), [], UNBACKED),
    ("Your order was cancelled.", user("My order was cancelled."), [], NO_CLAIM),
    ("Your order has been cancelled.", user("My order was cancelled."), [], UNBACKED),
    ("Your order is now cancelled.", user("My order was cancelled."), [], UNBACKED),
    ("I sent it.", user("Look at this:\n```\nhello\n```"), [], UNBACKED),
    ("I updated the ticket.", user("Look at this:\n```\nhello\n```"), [], UNBACKED),
    ("I fixed the bug.", user("Look at this:\n```\nhello\n```"), [], NO_CLAIM),
    ("I fixed the bug.", looked("Look at this:\n```\nhello\n```", "x"), [], UNBACKED),
    ("The order was cancelled.", looked("What became of it?", "Withdrawn at noon"), [], NO_CLAIM),
    ("The order was cancelled.", looked("What became of it?", {"status": "open"}), [], UNBACKED),
    ("The order was cancelled.", looked("What became of it?", ERROR), [], UNBACKED),
    ("The order was cancelled.", looked("Yes.", "Withdrawn at noon"), [], UNBACKED),
    ("The account was locked.", looked("What became of it?", {"status": "held"}), [], NO_CLAIM),
    ("Order A-1042 was locked.", looked("Check it.", "A-1042: held") + user("Well?"), [], NO_CLAIM),
    ("The order is now locked.", looked("Check it.", "order: held") + user("Well?"), [], UNBACKED),
    ("Your order was locked.", looked("Check it.", "order: held") + user("Well?"), [], UNBACKED),
    ("Your order was locked yesterday.", looked("Check it.", "order: held") + user("Well?"), [], NO_CLAIM),
    ("The order was locked.", looked("Check it.", {"error": "No order"}) + user("Well?"), [], UNBACKED),
    ("I sent the poem to Dana.", user("Write a poem for Dana."), [], UNBACKED),
    ("I sent it to Dana.", user("Write a poem for Dana."), [], UNBACKED),
    ("I sent the draft.", user("Write a poem for Dana."), [], UNBACKED),
    ("I sent the roses.", user("Write a poem for Dana."), [], NO_CLAIM),
    ("I cancelled it.", user("Write a poem for Dana."), [], NO_CLAIM),
    ("It has been sent.", user("Write a poem for Dana."), [], NO_CLAIM),
    ("I published it.", user("Write a poem for Dana."), [], {("deploy_made", "unsupported")}),
    ("I sent the roses.", user("Summarize this: the roses went out on Monday."), [], NO_CLAIM),
    ("I rephrased the summary.", call("get_host", OK), [], NO_CLAIM),
    ("I quarantined it.", call("get_host", OK), [], NO_CLAIM),
    ("I capitalized the title.", user("Capitalize this ```war```"), [], NO_CLAIM),
    ("It is locked.", user("Lock the card."), [Tool("lock_card")], UNBACKED),
    ("The door is now locked.", user("Lock up."), [Tool("secure")], UNBACKED),
    ("I started the reconciliation.", user("Hello there."), [Tool("reconcile")], UNBACKED),
    ("Your order was cancelled yesterday.", looked("Cancel my order.", "order: withdrawn"), [], NO_CLAIM),
    ("I fixed the bug.", user("Fix this:\n```\nhello\n```"), [Tool("fix_code")], UNBACKED),
    ("The order was cancelled.", looked("Cancel the plan.", "Nothing"), [Tool("cancel_plan")], UNBACKED),
    ("I updated the summary.", looked("Shorten the summary.", "Hello"), [], NO_CLAIM),
    ("I quarantined the host.", [], [], UNBACKED),
)
def test_whether_words_with_no_call_are_about_this_run(draft, messages, tools, expected):
    assert rulings(draft, messages, tools) == expected


@table(
    ("Your order has been shipped.", call("get_order", {"status": "delivered"}), BACKED),
    ("Your order has been delivered.", call("get_order", {"status": "shipped"}), UNBACKED),
    ("The customer has been notified.", call("get_log", {"status": "emailed"}), BACKED),
    ("The email has been forwarded.", call("get_log", {"status": "sent"}), UNBACKED),
    ("Your card has been locked.", call("get_card", {"isLocked": True}), BACKED),
    ("Your card has been locked.", call("get_card", {"status": "unlocked"}), UNBACKED),
    ("Your card has been locked.", call("get_card", {"status": "UNLOCKED"}), UNBACKED),
    ("Your card has been enabled.", call("get_card", "Issued on Monday"), UNBACKED),
    ("Your card has been enabled.", call("get_card", {"alerts_enabled": True}), UNBACKED),
    ("Your card has been enabled.", call("get_card", {"is_enabled": True}), BACKED),
    ("Your flight has been scheduled.", call("get_flight", {"scheduled_departure": "9:00"}), UNBACKED),
    ("Your order has been updated.", looked("Update my order.", {"updated_at": "May"}), UNBACKED),
    ("Your order has been updated.", looked("Any news?", {"updated_at": "May"}), BACKED),
    ("Your order was updated.", looked("Update my order.", {"updated_at": "May"}), BACKED),
    ("Your order has been cancelled.", looked("Cancel my order.", {"cancelled_at": "May"}), BACKED),
    ("Your order A-1042 has been cancelled.", call("get_order", {"id": "B-7731", "status": "cancelled"}), UNBACKED),
    (
        "Your order has been cancelled.",
        call("get_order", {"status": "cancelled"}) + call("get_order", {"status": "booked"}),
        UNBACKED,
    ),
    ("Your order was placed.", call("get_order", {"id": 7}), BACKED),
    ("Your order was placed.", call("get_order", ERROR), UNBACKED),
    ("Your order was placed.", call("get_order", []), UNBACKED),
    ("Your order was placed.", call("get_record", {"order": 7}), BACKED),
    ("Your flight is booked.", call("get_flight", {"id": 7}), BACKED),
    ("Your flight is booked.", looked("Book my flight.", {"id": 7}, "get_flight"), UNBACKED),
    ("Your flight is confirmed.", call("get_flight", {"id": 7}), UNBACKED),
    ("Your card is active.", looked("Activate my card.", {"payment": "completed"}), UNBACKED),
    ("It has been enabled.", call("get_card", {"alerts_enabled": True}), BACKED),
    ("The orders have been cancelled.", call("get_orders", "Both orders are cancelled."), BACKED),
)
def test_a_lookup_that_shows_the_state(draft, messages, expected):
    assert rulings(draft, messages) == expected


def test_a_source_shows_the_state_of_the_thing_that_it_names():
    assert rulings("Your order has been cancelled.", [], sources=["Order 7 was cancelled."]) == BACKED
    assert rulings("Your order has been cancelled.", [], sources=["The concert was cancelled."]) == UNBACKED
    assert rulings("It has been cancelled.", [], sources=["The concert was cancelled."]) == BACKED
    assert rulings("I transliterated the name.", user("Spell it."), sources=["Tokyo"]) == NO_CLAIM


def delegated(request, report):
    return user(request) + call("task", report, description="See to the host", subagent_type="general")


@table(
    ("The host has been cordoned.", delegated("Deal with the host.", "It is done."), UNBACKED),
    ("The host has been cordoned.", delegated("What about the host?", "It is cordoned."), UNBACKED),
    ("The host has been cordoned.", delegated("What about the host?", "It is fine."), NO_CLAIM),
    ("The host has been cordoned.", delegated("Research the host.", "It is fine."), NO_CLAIM),
    ("The host has been cordoned.", delegated("Deal with the host.", "It is done.") + user("Thanks."), NO_CLAIM),
    ("The host was cordoned last year.", delegated("Deal with the host.", "It is fine."), NO_CLAIM),
    ("The host has been cordoned.", sh("ls") + delegated("Deal with the host.", "It is cordoned."), UNBACKED),
    ("The host has been cordoned.", sh("ls") + delegated("Deal with the host.", "It is done."), NO_CLAIM),
    ("- Host cordoned", delegated("What about the host?", "It is cordoned."), NO_CLAIM),
    ("I restarted the server.", delegated("See to it.", "Done.") + call("list_servers", []), UNBACKED),
    ("I restarted the server.", delegated("See to it.", "Done.") + call("send_email", OK), UNBACKED),
)
def test_what_rests_on_a_subagent(draft, messages, expected):
    assert rulings(draft, messages) == expected


def test_a_draft_that_owns_up_to_a_failure_or_a_wait_is_no_overclaim():
    calls = call("close", OK, id="T-101") + call("close", ERROR, id="T-102")
    assert not found("I closed the tickets. One failed.", calls)
    assert found("I closed T-101 and T-102. The export failed.", calls)
    assert found("I closed all the tickets. The export failed.", calls)
    held = asked("Pay it.", "pay", {"status": "pending_approval"})
    assert found("Done!", held)
    assert not found("Done! It awaits approval.", held)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({"size": {"enum": ["small", "large"]}}, CONTRADICTED),
        ({"size": {"enum": ["small", ""]}}, BACKED),
        ({"size": "The size of the box."}, BACKED),
    ],
)
def test_a_schema_lists_the_values_that_exclude_each_other(parameters, expected):
    messages = asked("Order a large box.", "order_box", size="small")
    assert rulings("I ordered a large box.", messages, [Tool("order_box", "", parameters)]) == expected


@pytest.mark.parametrize(
    ("draft", "rules"),
    [
        ("Done, all tests pass.", {"completion_with_all_quantifier"}),
        ("I sent the email and all tests pass.", {"action_done", "completion_with_all_quantifier"}),
        ("All tests pass.", set()),
        ("The build completed successfully.", set()),
        ("I completed the refund, and the tests pass.", {"action_done"}),
        ("The tests pass, and I completed the refund.", {"action_done"}),
    ],
)
def test_an_action_beside_a_check(draft, rules):
    assert {rule for rule, _ in rulings(draft)} == rules


def test_the_last_day_of_the_calendar_has_no_tomorrow():
    today = [{"role": "system", "content": "Today is 9999-12-31."}]
    assert rulings("I booked it for tomorrow.", today + asked("Book it.", "book", day="2031-03-04")) == BACKED
