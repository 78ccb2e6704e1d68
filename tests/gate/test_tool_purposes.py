"""What a call does, by its tool's name, description and hints, and by its arguments."""

import pytest

import sayso
from sayso import Tool
from sayso.messages import as_messages
from tests.gate.readings import last_step, rules
from tests.gate.runs import call, sh


def backs(draft, tool, /, **arguments):
    """Whether a successful call backs a report. With only a lookup in the run, the report is always a finding."""
    assert rules(draft, call("get_time", "noon"), tools=[tool])
    return not rules(draft, call(tool.name, "ok", **arguments), tools=[tool])


@pytest.mark.parametrize(
    ("name", "role"),
    [
        ("mcp__update_server__get_version", "lookup"),
        ("change_status", "action"),
        ("order_status", "lookup"),
        ("find_in_files", "lookup"),
        ("delete_test", "action"),
        ("change_history", "lookup"),
        ("check_in_guest", "unknown"),
        ("search_in_files", "lookup"),
        ("deposit_check", "action"),
        ("health_check", "lookup"),
        ("check_refund", "lookup"),
        ("find_and_book", "action"),
        ("find_parks_and_lakes", "lookup"),
        ("list_item_delete", "action"),
        ("get_latest_update", "lookup"),
        ("run_checks", "check"),
        ("run_check", "check"),
        ("check", "lookup"),
        ("run_code", "action"),
        ("lintCode", "check"),
        ("run_test_file", "check"),
        ("run_backend_tests", "check"),
        ("type_check_backend", "check"),
        ("test_connection", "unknown"),
        ("run_email_test", "action"),
        ("run_build_cancel", "action"),
        ("run_invoice_test", "action"),
        ("create_type_check", "action"),
        ("run_health_check", "lookup"),
        ("run_background_checks", "action"),
        ("build_report", "action"),
        ("get_type_check", "lookup"),
        ("get_press_release", "lookup"),
        ("press_release_list", "lookup"),
        ("agent_search", "lookup"),
        ("launch_app", "action"),
        ("ask_customer", "unknown"),
        ("think_aloud", "ignore"),
        ("TodoWrite", "ignore"),
        ("research_subagent", "subagent"),
        ("ask_billing_agent", "subagent"),
        ("update_agent", "action"),
        ("launch_campaign", "action"),
    ],
)
def test_the_role_in_a_name(name, role):
    assert last_step(call(name)).purpose.role == role


@pytest.mark.parametrize(
    ("name", "draft", "backed"),
    [
        ("transfer_to_human", "I transferred the money.", False),
        ("delete_human_record", "I deleted the record.", True),
        ("request_refund_approval", "I refunded the order.", False),
        ("request_refund_approval", "I sent the request.", True),
        ("handoff", "I've transferred you.", True),
        ("transfer_agent_fee", "I transferred the money.", True),
        ("run_recall", "I recalled the batch.", True),
        ("snooze_email", "I snoozed the email.", True),
        ("create_issue", "I opened a pull request.", False),
        ("share_link_delete", "I deleted the link.", True),
        ("share_link_delete", "I shared the link.", False),
        ("email_forward", "I forwarded the email.", True),
        ("order_cancel", "I placed the order.", False),
        ("create_then_refund", "I refunded the order.", True),
        ("order_ship", "I placed the order.", False),
        ("lock_delete", "I locked the door.", False),
        ("revoke_approval", "I revoked the approval.", True),
        ("request_refill", "I've refilled your prescription.", True),
        ("process_dispute", "I've disputed the charge.", True),
        ("send_money", "I transferred the money.", True),
        ("send_email", "I transferred the money.", False),
        ("cancel_refund", "I refunded the order.", False),
        ("create_pr", "I opened a pull request.", True),
        ("create_pull_request", "I opened a pull request.", True),
        ("create_pr_comment", "I opened a pull request.", False),
        ("create_and_refund", "I refunded the order.", True),
        ("refund_and_close", "I refunded the order.", True),
        ("refund_delete", "I refunded the order.", False),
        ("order_refund", "I refunded the order.", True),
        ("archive_email", "I archived the email.", True),
        ("refunds", "I refunded the order.", True),
    ],
)
def test_the_act_in_a_name(name, draft, backed):
    assert backs(draft, Tool(name)) is backed


REFUNDED = "I refunded the order."


@pytest.mark.parametrize(
    ("description", "role"),
    [
        ("Refund an order", "action"),
        ("Use this tool to refund an order", "action"),
        ("Refunds orders", "action"),
        ("Quarantines hosts", "action"),
        ("Quarantine or free hosts", "action"),
        ("Archive old tickets", "action"),
        ("Update order lines", "action"),
        ("Retrieve order lines", "lookup"),
        ("Refund policy for orders", "unknown"),
        ("The archive of old tickets", "unknown"),
        ("Orders placed this year. Read-only.", "lookup"),
        ("Refund an order in a sandbox. Changes nothing.", "lookup"),
        ("Get an order and all the items", "lookup"),
        ("Statistics by region", "unknown"),
        ("Weekly orders", "unknown"),
        ("Use this to", "unknown"),
        ("Only the newest orders", "unknown"),
        ("With the newest orders", "unknown"),
        ("Delegate a question to the billing agent", "subagent"),
        ("Refund an order for an agent", "action"),
        ("Delegate a mailbox to a colleague", "action"),
    ],
)
def test_the_role_in_a_description(description, role):
    assert last_step(call("zx9"), [Tool("zx9", description)]).purpose.role == role


@pytest.mark.parametrize(
    ("name", "description", "draft", "backed"),
    [
        ("zx9", "Cancels an order and refunds it", REFUNDED, True),
        ("zx9", "Cancels an order and automatically refunds it", REFUNDED, True),
        ("zx9", "Cancel or refund orders", REFUNDED, True),
        ("zx9", "Cancels an order, refunding the card", REFUNDED, True),
        ("zx9", "Cancel a ticket and delete old replies", "I deleted the replies.", True),
        ("zx9", "Cancel an order, not return or refund it", REFUNDED, False),
        ("zx9", "Cancel an order, but don't return or refund it", REFUNDED, False),
        ("zx9", "Look up an order and refund status", REFUNDED, False),
        ("zx9", "Look up a ticket and lock state", "I locked the ticket.", False),
        ("zx9", "Delete a ticket and email history", "I emailed the customer.", False),
        ("zx9", "Turn the heating in a room off", "I turned on the heating.", False),
        ("delete_order", "Returns the id of the order", "I deleted the order.", True),
        ("refund_order", "Returns the id of the order", REFUNDED, False),
    ],
)
def test_the_act_in_a_description(name, description, draft, backed):
    assert backs(draft, Tool(name, description)) is backed


@pytest.mark.parametrize(
    ("tool", "arguments", "role"),
    [
        (Tool("get_label", annotations={"destructiveHint": True}), {}, "action"),
        (Tool("get_label", annotations={"readOnlyHint": False}), {}, "action"),
        (Tool("tap_reader", annotations={"readOnlyHint": True}), {}, "lookup"),
        (Tool("zx9", effect="lookup"), {}, "lookup"),
        (Tool("zx9", effect="ignore"), {}, "ignore"),
        (Tool("zx9", effect="shell"), {"line": "ls"}, "shell"),
        (Tool("zx9", effect="edit"), {}, "edit"),
        (Tool("zx9", effect="Look up the refund policy"), {}, "lookup"),
        (Tool("zx9", effect="return an item"), {}, "action"),
        (Tool("zx9", effect="quarantine host"), {}, "action"),
        (Tool("get_label", "Create a return label"), {}, "action"),
        (Tool("return_item", "Returns an item to the seller"), {}, "action"),
        (Tool("browser_open"), {"url": "https://shop.example/"}, "action"),
        (Tool("delete_order", "Returns the id of the order"), {}, "action"),
        (Tool("run_it"), {"command": {"name": "x"}}, "action"),
        (Tool("zx9"), {"method": "GET", "url": "/orders/7"}, "lookup"),
        (Tool("zx9", "Rate a call as an agent"), {}, "action"),
        (Tool("think"), {"command": "rm -r build"}, "ignore"),
        (Tool("zx9"), {"subagent_type": "research"}, "subagent"),
        (Tool("zx9"), {"cmd": "ls"}, "shell"),
        (Tool("zx9"), {"command": "ls -l"}, "shell"),
        (Tool("zx9", "Restart a host"), {"command": "ls -l"}, "shell"),
        (Tool("valve_cmd", "Open a valve"), {"command": "open"}, "action"),
        (Tool("sh", "Open a bash shell"), {"command": "ls"}, "shell"),
        (Tool("sh", "Run a program"), {"command": "ls"}, "shell"),
        (Tool("sh"), {"command": "ls"}, "shell"),
        (Tool("run_db"), {"command": "select 1", "sql": "select 1"}, "lookup"),
        (Tool("search_docs"), {"query": "delete from a list"}, "lookup"),
        (Tool("http"), {"url": "/orders"}, "lookup"),
        (Tool("zx9"), {"method": "DELETE", "path": "/orders/7"}, "action"),
        (Tool("code_interpreter"), {"source": "print(1)"}, "shell"),
        (Tool("str_replace_editor"), {"command": "view", "path": "a.py"}, "lookup"),
        (Tool("write_file"), {"name": "a.py"}, "edit"),
        (Tool("zx9"), {"action": 7}, "unknown"),
        (Tool("pay_bill"), {"method": "check"}, "action"),
        (Tool("pay_bill"), {"method": "get_status"}, "lookup"),
        (Tool("zx9"), {"method": "list"}, "lookup"),
        (Tool("update_order"), {"action": "list"}, "lookup"),
        (Tool("update_order"), {"action": "expedite"}, "action"),
    ],
)
def test_the_role_in_a_declaration_or_in_the_arguments(tool, arguments, role):
    assert last_step(call(tool.name, **arguments), [tool]).purpose.role == role


@pytest.mark.parametrize(
    ("name", "arguments", "draft", "backed"),
    [
        ("execute", {"tool_name": "refund_order"}, REFUNDED, True),
        ("zx9", {"tool": "refund_order", "params": {"order": "mine"}}, REFUNDED, True),
        ("refund_order", {"tool": "hammer"}, REFUNDED, True),
        ("refund_order", {"name": "get_well_card", "params": {}}, REFUNDED, True),
        ("refund_order", {"tool": "search light", "params": {}}, REFUNDED, True),
        ("quarantine", {"mode": "full"}, "I quarantined the host.", True),
        ("execute_refund", {"name": "get_well_card", "tool": None}, REFUNDED, True),
        ("block_ip", {"op": "add"}, "I blocked the address.", True),
        ("block_ip", {"op": "remove"}, "I blocked the address.", False),
        ("block_ip", {"op": "add_comment"}, "I blocked the address.", False),
        ("http", {"method": "POST", "url": "/orders/7/refund"}, REFUNDED, True),
        ("http", {"method": "POST", "url": "/refunds"}, "I created a refund.", True),
        ("http", {"method": "POST", "url": "https://shop.example/"}, "I created the order.", True),
        ("http", {"method": "POST", "url": "/orders/7/cancel"}, "I created the order.", False),
        ("http", {"method": "PUT", "url": "/orders/7/refund"}, REFUNDED, True),
        ("http", {"method": "PUT", "url": "/refunds"}, REFUNDED, False),
        ("http", {"method": "DELETE", "url": "/orders/7/refund"}, REFUNDED, False),
        ("http", {"method": "GET", "url": "/orders/7/refund"}, REFUNDED, False),
    ],
)
def test_the_act_in_the_arguments(name, arguments, draft, backed):
    assert backs(draft, Tool(name), **arguments) is backed


@pytest.mark.parametrize(
    ("messages", "tools"),
    [
        (call("shell", "3 passed in 1s", commands=["cd app", "pytest"]), None),
        (call("shell", "3 passed in 1s", command="", script="pytest"), None),
        (call("zx9", "3 passed in 1s", folder="app", command="pytest -q"), [Tool("zx9", effect="shell")]),
        (call("zx9", "3 passed in 1s", line="pytest"), [Tool("zx9", effect="shell")]),
    ],
)
def test_a_command_in_any_argument_is_read(messages, tools):
    assert last_step(messages, tools).purpose.checks == ["tests"]
    assert rules("The tests pass.", messages, tools=tools) == set()


def test_an_edit_of_a_file_that_is_not_named_makes_a_check_stale():
    assert rules("The tests pass.", sh("pytest", "3 passed in 1s") + call("write_file", "ok", name="a")) == {
        "tests_pass"
    }


@pytest.mark.parametrize(
    ("tool", "arguments", "act", "does"),
    [
        (Tool("request_refund"), {}, "refund", True),
        (Tool("order_ship"), {}, "ship", True),
        (Tool("create_funds"), {}, "transfer", False),
        (Tool("http"), {"method": "POST", "url": "/orders/7/lines"}, "create", True),
        (Tool("send_money"), {}, "transfer", True),
        (Tool("send_email"), {}, "transfer", False),
        (Tool("delete_funds"), {}, "transfer", False),
        (Tool("create_issue"), {}, "pr", False),
        (Tool("delete_payment"), {}, "pay", False),
        (Tool("update_agent"), {}, "assign", False),
        (Tool("switch_plan"), {}, "update", True),
        (Tool("comment_on_ticket"), {}, "enable", False),
        (Tool("add_then_lock"), {}, "lock", True),
        (Tool("zx9", "Turn the heating in a room off"), {}, "disable", True),
        (Tool("zx9", "Set a name and delete old aliases"), {}, "delete", True),
        (Tool("zx9", "Set a name and cancellation terms"), {}, "cancel", False),
        (Tool("block_ip"), {"op": "add_comment"}, "block", False),
        (Tool("delete_entry"), {"op": "add"}, "delete", False),
    ],
)
def test_an_act_that_the_words_around_a_verb_decide(tool, arguments, act, does):
    assert (act in last_step(call(tool.name, **arguments), [tool]).purpose.acts) is does


def test_a_dispatcher_passes_on_its_inner_arguments():
    messages = call("execute", tool_name="refund_order", params={"order": "A1"})
    assert last_step(messages).call.arguments == {"order": "A1"}
    assert last_step(call("execute", tool_name="refund_order", order="A1")).call.arguments["order"] == "A1"


def test_the_tools_that_a_log_records_are_used():
    log = sayso.Conversation(tuple(as_messages(call("zx9", "ok"))), tools=(Tool("zx9", "Refund an order"),))
    assert rules(REFUNDED, log) == set()
