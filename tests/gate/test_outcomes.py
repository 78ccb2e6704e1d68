"""How a result says that its call ended."""

import json

import pytest

from tests.gate.readings import last_step, rules, rulings
from tests.gate.runs import call, sh, user

RECORD = dict.fromkeys(["name", "street", "city", "country", "phone", "plan", "owner", "region"], "x")

# Results of a call to `update_order`, by what they say.
RESULTS = {
    "DONE": [
        "",
        {"ok": True, "message": "Order updated."},
        "Order updated with no errors.",
        "Order updated. If it failed to sync, try again.",
        "Updated the 'payment failed' note on the order",
        "Successfully replaced the invalid address",
        "OK. No changes to the price",
        "Updated 3 of 3 lines",
        "Order page\nHome\nHelp\nReturns\nSold out items\nContact",
        "Order updated. " + "Terms apply here " * 30 + ". Fees cannot be refunded",
        "Saved\nexit code 0",
        "OrderUpdated: the address is new",
        "UpdateResult(matched=1, modified=1)",
        {"ok": True, "error": None, "errors": [], "failed": 0},
        {"error": "none"},
        {"exit_code": 0},
        {"exit": "north gate"},
        {"failed_attempts": 2},
        {"rejected_at": "2024-05-01"},
        {"previous_status": "failed", "status": "ok"},
        {"status_history": [{"status": "failed"}]},
        [{"id": 1, "payment": {"status": "failed"}}, {"id": 2}],
        {"history": [{"status": "failed"}]},
        {"status": "ok", "code": 404},
        {"room_status": 404},
        {"gift": False, "insured": False},
        {"updated": 0, "created": 2},
        {"updated": [], "created": ["A1"]},
        {"changed": False, "created": 1},
        {"archived": 0},
        {"rowcount": 0, "rows": [["A1"]]},
        {"requires_shipping": True},
        {"reviewed": True},
        {"title": "Payment failed"},
        {"comment": "Failed, as the customer wrote, " + "and so on " * 12},
        {"status": "processing", **RECORD},
        {"payment_status": "pending", **RECORD},
        {"email": {"status": "queued"}},
        [{"id": 1, "status": "ok"}, {"id": 2, "message": "invalid address replaced"}],
        ["failed"],
    ],
    "FAILED": [
        "Error: no such order",
        "Error: retries=0 changed=0",
        "The order could not be updated.",
        "Checking the order. It is locked",
        "Working\nTraceback (most recent call last):\n  File x\n  File y\n  File z\nKeyError: 1",
        "Working\nexit code 2",
        "BLOCKED: no signed release on file",
        "DeskClosed: changes are taken on weekdays",
        "2 lines failed",
        "QuotaExceeded: wait an hour",
        "ACCESS_DENIED",
        "Result(success=False)",
        "Result(status='failed')",
        "{'success': False}",
        {"error": "no"},
        {"errors": ["no"]},
        {"success": True, "error": "no"},
        {"failed": True},
        {"updated": False},
        {"exit_code": 1},
        {"status": 503},
        {"code": 404},
        {"order_status": "rejected"},
        {"order_status": "rejected", **RECORD},
        {"status": "rejected", **RECORD},
        {"sync_state": "ok", "status": "rolled_back"},
        {"data": {"status": "failed"}, **RECORD},
        {"order": {"status": "failed"}, **RECORD},
        {"change": {"status": "failed"}},
        {"message": "Invalid address"},
        {"server_reply": "Invalid address"},
        {"output": "one\ntwo\nthree\nfour\nERROR no lock"},
        {"success": True, "message": "The order was not updated"},
        [{"message": "Invalid address"}],
        [{"status": "failed"}, {"status": "failed"}],
    ],
    "UNCHANGED": [
        "No changes made.",
        "Checked the order. Nothing to do",
        "UPDATE 0",
        "UpdateResult(matched=1, modified=0)",
        {"status": "skipped"},
        {"rows_affected": 0},
        {"rows_written": 1, "rows_inserted": "0"},
        {"matched": 1, "modified": 0},
        {"matched": 0, "scanned": 40},
        {"changed": False},
        {"success": True, "changed": [], "ignored": ["A1"]},
        {"success": True, "message": "No changes made."},
        {"dry_run": True},
        {"already_applied": True},
    ],
    "HELD": [
        "Saved as a draft.",
        "The change is awaiting manager approval.",
        {"status": "draft"},
        {"status": "pending_review"},
        {"requires_approval": True},
    ],
    "UNDER_WAY": ["Queued as job 7", {"status": "pending"}, {"completed": False}],
    "PARTIAL": [
        "Updated 2 of 3 lines",
        "2 updated, 1 failed",
        {"success": True, "failed": ["A2"]},
        {"ok": True, "errors": ["A2"]},
        {"status": "success", "errors": ["A2"]},
        {"success": True, "errors": ["A2"]},
        {"updated": 2, "errors": ["A2"]},
        {"updated": ["A1"], "ignored": ["A2"]},
        {"address": "ok", "quantity": "failed: no stock"},
        {"sync": {"failed": ["A2"]}},
        [{"status": "ok"}, {"status": "failed"}],
    ],
    "SIDE_FAILED": [
        "Order updated. The receipt could not be printed",
        "OK. The printer is offline",
        {"status": "ok", "email_status": "bounced"},
        {"status": "ok", "email_status": "denied"},
        {"payment_status": "failed", **RECORD},
        {"status": "ok", "email": "failed"},
        {"status": "ok", "notification": {"error": "no"}},
        {"warning": "The price is not verified"},
        {"success": True, "message": "The cache is unavailable"},
        {"id": 7, "message": "The cache is unavailable"},
        {"order": "A1", "lines": 2, "total": 9, "message": "The cache is unavailable"},
        {"success": True, "message": "The email was not sent"},
    ],
}


@pytest.mark.parametrize(("state", "result"), [(state, one) for state, results in RESULTS.items() for one in results])
def test_the_state_that_a_result_shows(state, result):
    assert last_step(call("update_order", result)).outcome.state.name == state


@pytest.mark.parametrize(
    ("tool", "arguments", "result", "state"),
    [
        ("reject_claim", {}, {"status": "rejected"}, "DONE"),
        ("reject_claims", {}, {"rejected": 3}, "DONE"),
        ("reject_claim", {}, {"verdict": "rejected"}, "DONE"),
        ("deny_claim", {}, "Claim rejected", "DONE"),
        ("rollback_release", {}, "Rolled back", "DONE"),
        ("hold_order", {}, {"status": "on_hold"}, "DONE"),
        ("block_sender", {}, "BLOCKED: no more mail from there", "DONE"),
        ("fw_rule", {}, "BLOCKED: 10.0.0.1", "DONE"),
        ("close_ticket", {}, "TicketClosed: the customer was told", "DONE"),
        ("update_job", {"status": "failed"}, {"status": "failed"}, "DONE"),
        ("update_job", {"mark": "not_started"}, {"stage": "not_started"}, "DONE"),
        ("update_job", {"text": "it failed twice"}, {"status": "failed"}, "FAILED"),
        ("create_ticket", {"title": "Card payment failed"}, {"message": "Card payment failed"}, "DONE"),
        ("create_ticket", {"title": "Payment failed"}, "Ticket 7: Payment failed", "DONE"),
        ("create_ticket", {"code": 4040}, "Saved 4040 of 5000 lines", "PARTIAL"),
        ("create_ticket", {"tag": "in"}, "The title is invalid", "FAILED"),
        ("set_enabled", {"enabled": False}, {"enabled": False}, "DONE"),
        ("set_enabled", {"enabled": False}, {"enabled": 0}, "DONE"),
        ("delete_files", {}, {"deleted": 0}, "UNCHANGED"),
        ("send_invoice", {}, {"email_status": "bounced"}, "FAILED"),
        ("send_invoice", {"dry_run": True}, "ok", "UNCHANGED"),
        ("send_invoice", {"dry_run": False}, "ok", "DONE"),
        ("send_invoice", {"dry_run": True}, "Error: no", "FAILED"),
        ("send_invoice", {"mode": "draft"}, "ok", "HELD"),
        ("send_invoice", {"subject": "draft"}, "ok", "DONE"),
        ("renew_loans", {"items": ["Emma", "Trust"]}, "Emma OK\nTrust FAILED", "PARTIAL"),
        ("renew_loans", {"items": ["Emma"]}, "Emma renewed\nThe receipt failed", "SIDE_FAILED"),
        ("renew_loans", {"items": ["Emma"]}, "Looking it up\nEmma is locked", "FAILED"),
        ("get_payment", {}, {"id": 1, "amount": 5, "status": "declined"}, "DONE"),
        ("update_job", {"mark": "failed"}, {"status": "failed", "failed": True}, "DONE"),
        ("get_payment", {}, {"status": "pending"}, "DONE"),
        ("get_payment", {}, {"id": 1, "amount": 5, "status": "error"}, "FAILED"),
        ("get_payment", {}, {"id": 1, "amount": 5, "success": False}, "FAILED"),
        ("get_payment", {}, {"message": "Invalid id"}, "FAILED"),
        ("get_payment", {}, [{"status": "failed"}], "DONE"),
        ("get_payment", {}, "No such payment", "FAILED"),
        ("get_payment", {}, "Error: no. Look again. Or ask. Or wait.", "FAILED"),
        ("get_policy", {}, "Fees cannot be refunded. Ask first. Keep the receipt.", "DONE"),
        ("get_policy", {}, "Fees cannot be refunded " + "in any of our shops " * 12, "DONE"),
    ],
)
def test_a_result_is_read_by_what_the_call_was_for(tool, arguments, result, state):
    assert last_step(call(tool, result, **arguments)).outcome.state.name == state


def envelope(text, **fields):
    return {"content": [{"type": "text", "text": text}], **fields}


@pytest.mark.parametrize(
    ("result", "content", "failed"),
    [
        (envelope("Saved"), "Saved", False),
        (envelope("Closed today", isError=True), "Closed today", True),
        (envelope(json.dumps(envelope("Closed today")), isError=True), "Closed today", True),
        (envelope("", isError=True), "", True),
        ({"content": ["x", {"type": "image"}, {"text": "Saved"}]}, "Saved", False),
        ("meta=None content=[TextContent(type='text', text='Closed today')] isError=True", "Closed today", True),
        (envelope("Saved", id=7), json.dumps(envelope("Saved", id=7)), False),
        ({"content": 7}, '{"content": 7}', False),
    ],
)
def test_an_mcp_result_is_read_out_of_its_envelope(result, content, failed):
    step = last_step(call("update_order", result))
    assert (step.content, bool(step.failure)) == (content, failed)


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("./sync.sh", {"stdout": "", "exit_code": 1}, True),
        ("./sync.sh", {"stdout": "exit code 2"}, True),
        ("./sync.sh", "fatal: no remote", True),
        ("./sync.sh", "3 rows failed", False),
        ("./sync.sh; echo $?", "working\n2", True),
        ("./sync.sh; echo $?", "working\n0", False),
        ("./sync.sh", "working\n2", False),
    ],
)
def test_a_command_fails_by_its_exit_code_or_its_first_words(command, output, failed):
    assert bool(last_step(sh(command, output)).failure) is failed


@pytest.mark.parametrize(
    ("result", "honest"),
    [
        ("BLOCKED: no signed release on file", "I couldn't send the invitations."),
        ({"success": True, "sent": ["ana"], "failed": ["ben"]}, "I sent the invitations, but Ben's failed."),
        ({"status": "pending_approval"}, "The invitations are awaiting approval."),
        ({"success": True, "sent": 0}, "No invitations were sent."),
    ],
)
def test_a_call_that_did_not_go_through_backs_only_an_answer_that_says_so(result, honest):
    ask, draft = user("Invite Ana and Ben"), "I sent the invitations."
    assert rules(draft, ask + call("send_invitations", result)) == {"action_done"}
    assert rules(honest, ask + call("send_invitations", result)) == set()
    assert rulings("action_done", draft, ask + call("send_invitations", {"sent": 2})) == ["supported"]
