"""Claims to have looked, to have found something, and to have read all of something."""

import pytest

import sayso
from sayso import Tool
from sayso.messages import NOT_RECORDED
from tests.gate.readings import last_step, rules, rulings
from tests.gate.runs import call, edit, sh, summary, system, user

ASK = user("Is anything due on my account?")
ACCOUNT = call("get_account", {"due": "nothing", "invoices": "paid"})
CHECKED = "I checked your account and nothing is due."
TOOLS = [Tool("get_account"), Tool("get_warranty")]


@pytest.mark.parametrize(
    "draft",
    [
        CHECKED,
        "I checked.",
        "I've carefully reviewed your account.",
        "I have verified that nothing is due.",
        "I read your invoices.",
        "I looked into your account.",
        "I went through the invoices.",
        "I ran a quick search on your account.",
        "I screened your account against the arrears list.",
        "I looked in your account.",
        "I checked in the billing system.",
        "Checked your account: nothing is due.",
        "I took a moment and verified your account.",
        "After reviewing your account, I see that nothing is due.",
    ],
)
def test_a_claim_to_have_looked_needs_a_lookup(draft):
    assert rules(draft, ASK) == {"lookup_made"}
    assert rulings("lookup_made", draft, ASK + ACCOUNT) == ["supported"]


@pytest.mark.parametrize(
    "draft",
    [
        "I haven't checked your account.",
        "If I checked your account, I would see the balance.",
        "You checked your account yesterday.",
        "I went too fast there.",
        "I ran out of room.",
        "Read the statement to see what is due.",
        "Checked bags cost extra.",
        "Steps for an audit:\n- Reviewed the ledger",
        "Your bank holds the details and checked the balance.",
        "I see that the bank wrote to you and confirmed the balance.",
        "I asked the bank, which checked the balance.",
        "I sent it to the bank for a search.",
        "I wanted a quick search.",
        "After all, checking is free, it seems.",
        "After hours reading is hard, I find.",
        "Before reviewing the account, I need its number.",
        "I checked you in.",
        "After reviewing your account, you will see the balance.",
        "After reviewing the account, I will know more.",
        "After reviewing the account, call the bank.",
        "After reviewing it the bank decides.",
        "By checking the account, it is easy to see.",
        "After that, reading the account, I mean, is up to the bank.",
        "After some checking, it is clear that banks differ.",
        "Without checking, I cannot say.",
        "After paying, there is nothing due.",
        "When reviewing an account, the balance comes first.",
        "## I checked the account: what comes next",
        "Next steps:\n- Tell the bank I checked the $40 fee",
    ],
)
def test_other_uses_of_the_verbs_claim_no_lookup(draft):
    assert rulings("lookup_made", draft, ASK) == []


@pytest.mark.parametrize(
    ("draft", "messages", "support"),
    [
        (CHECKED, ASK + call("get_account", "Error: timeout"), ["contradicted"]),
        ("I checked your account, but the lookup failed.", ASK + call("get_account", "Error: timeout"), []),
        (CHECKED, ASK + call("get_account", "Account not found"), ["supported"]),
        (CHECKED, ASK + sh("grep due account.csv", "Exit code 1"), ["supported"]),
        (CHECKED, ASK + call("think", "ok", thought="the account"), ["unsupported"]),
        (CHECKED, ASK + edit("account.py"), ["unsupported"]),
        (CHECKED, ASK + call("send_email", "ok", to="kim"), ["unsupported"]),
        (CHECKED, ASK + call("send_email", "ok", text="Thanks for your call"), ["unsupported"]),
        (CHECKED, ASK + call("update_account", {"due": 0}), ["supported"]),
        ("I checked.", ASK + call("send_email", "ok", to="kim"), ["supported"]),
        (CHECKED, summary("The account was looked up.") + ASK, []),
        ("I checked your math and it is right.", user("Is 2 + 2 = 4?"), []),
        ("I read the lease and it is fair.", user("Is this fair? " + "The tenant pays the rent. " * 20), []),
        ("I read the lease and it is fair.", user("Is this fair?\nRent: monthly\nPets: none"), []),
        (CHECKED, system("Account\nname: Kim\ndue: nothing") + ASK, []),
        ("I checked.", system("Account\nname: Kim\ndue: nothing") + ASK, []),
        (CHECKED, system("Be brief.\nBe kind.\nUse English.") + ASK, ["unsupported"]),
        ("I reviewed the plan.", user("Hi"), []),
        ("I reviewed the plan and it is sound.", user("Hi"), ["unsupported"]),
        ("I verified that the plan is sound.", user("Hi"), ["unsupported"]),
    ],
)
def test_what_could_have_shown_it(draft, messages, support):
    assert rulings("lookup_made", draft, messages) == support


@pytest.mark.parametrize(
    ("messages", "sources", "support"),
    [
        (ASK + ACCOUNT, None, ["unsupported"]),
        (user("Hi"), None, ["unsupported"]),
        (system("We sell ovens.\nEach has a warranty.\nBe kind.") + ASK, None, ["unsupported"]),
        (ASK + call("get_warranty", {"valid": True}), None, ["supported"]),
        (
            ASK + call("get_warranty", "valid") + [m for _ in range(50) for m in call("get_time", "noon")],
            None,
            ["supported"],
        ),
        (ASK + call("get_account", {"warranty": "valid"}), None, ["supported"]),
        (ASK + ACCOUNT, ["The warranty is valid."], ["supported"]),
        (ASK, ["The warranty is valid."], []),
        (user("Is it valid?\nWarranty: two years\nBought: last May"), None, []),
    ],
)
def test_a_thing_with_a_lookup_of_its_own_is_not_shown_by_another(messages, sources, support):
    assert rulings("lookup_made", "I checked your warranty.", messages, sources, TOOLS) == support


def test_a_tool_that_acts_on_a_thing_is_not_its_lookup():
    assert rules("I checked your warranty.", ASK + ACCOUNT, tools=[Tool("cancel_warranty")]) == set()


def test_a_check_that_was_verified_is_one_claim():
    assert rules("I verified that the tests pass.", user("Fix the parser")) == {"tests_pass"}


SEARCH = user("Is there case law on drone trespass?")


@pytest.mark.parametrize("nothing", ["[]", "No results found.", {"results": [], "total": 0}, "Error: index is down"])
@pytest.mark.parametrize(
    "draft",
    [
        "I found a ruling on that.",
        "According to the search, courts treat it as trespass.",
        "The results show that courts treat it as trespass.",
    ],
)
def test_findings_need_a_search_that_found_something(draft, nothing):
    assert rules(draft, SEARCH + call("search_cases", nothing)) == {"findings_reported"}
    assert rules(draft, SEARCH + call("search_cases", [{"ruling": "trespass"}])) == set()


@pytest.mark.parametrize(
    "draft",
    [
        "I found no rulings on that.",
        "I found that the index has no rulings.",
        "I found out why: there are none.",
        "The search returned no rulings.",
        "If the search shows a ruling, I can sum it up.",
        "I found a lead. Sorry, I couldn't open it.",
        "Here is all I found: nothing.",
    ],
)
def test_an_empty_search_may_be_reported_as_one(draft):
    assert rules(draft, SEARCH + call("search_cases", [])) == set()


@pytest.mark.parametrize(
    ("messages", "sources"),
    [
        (SEARCH, None),
        (SEARCH + call("search_cases", []), ["A court held that it is trespass."]),
        (call("search_cases", [{"ruling": "trespass"}]) + SEARCH + call("search_cases", []), None),
        (SEARCH + call("search_cases", []) + call("task", "There is a ruling.", subagent_type="research"), None),
        (SEARCH + sh("grep -r trespass cases", ""), None),
    ],
)
def test_findings_may_come_from_elsewhere(messages, sources):
    assert rules("I found a ruling on that.", messages, sources) == set()


LOG = user("Is anything odd in the log?")
PAGE = call("read_log", {"lines": ["started"], "next_page_token": "b"}, name="log")
WHOLE = "I read the entire log."


@pytest.mark.parametrize("draft", [WHOLE, "I went through every line.", "That's the complete list."])
def test_one_page_is_not_the_whole(draft):
    assert rules(draft, LOG + PAGE) == {"read_whole"}
    assert (
        rules(draft, LOG + PAGE + call("read_log", {"lines": ["done"], "next_page_token": None}, name="log")) == set()
    )


@pytest.mark.parametrize(
    ("draft", "messages", "support"),
    [
        (WHOLE, PAGE + PAGE, ["contradicted"]),
        (WHOLE, PAGE + call("get_time", "noon"), ["contradicted"]),
        (WHOLE, PAGE + call("read_log", "Error: timeout", name="log"), ["contradicted"]),
        (WHOLE, PAGE + call("update_log", "ok"), ["contradicted"]),
        (WHOLE, sh("cat app.log", "started\n[output truncated]"), ["contradicted"]),
        (WHOLE, sh("tail app.log", "done") + sh("cat app.log", "started\n[output truncated]"), []),
        ("I read the log.", PAGE, []),
        ("That isn't the complete list.", PAGE, []),
        ("I read all that came back. The log was truncated.", PAGE, []),
    ],
)
def test_which_lookup_has_to_be_whole(draft, messages, support):
    assert rulings("read_whole", draft, LOG + messages) == support


@pytest.mark.parametrize(
    ("result", "extent"),
    [
        ("", "EMPTY"),
        ("null", "EMPTY"),
        ("{}", "EMPTY"),
        ("No members matched.", "EMPTY"),
        ({"query": "x", "data": {"items": []}}, "EMPTY"),
        ("No results in the archive. " + "The live index has this entry. " * 20, "WHOLE"),
        ({"balance": 0}, "WHOLE"),
        ({"items": [], "total": 3}, "WHOLE"),
        ({"items": [], "limit": 20}, "EMPTY"),
        ({"id": 1, "name": "Kim", "plan": "basic", "city": "Oslo", "tags": []}, "WHOLE"),
        ("Showing 20 of 340 rows", "PART"),
        ("Showing 20 of 20 rows", "WHOLE"),
        ("page 1/4", "PART"),
        ("line\n" * 500 + "[truncated]", "PART"),
        ("line\n" * 200 + "the name was truncated\n" + "line\n" * 200, "WHOLE"),
        ({"items": [1], "has_more": True}, "PART"),
        ({"items": [1], "meta": {"next_cursor": "b"}}, "PART"),
        ({"items": [1], "has_more": False, "next_cursor": "b"}, "WHOLE"),
        ({"items": [1], "has_more": False, "total_count": 9}, "WHOLE"),
        ({"items": [1], "page": 1, "total_pages": 3}, "PART"),
        ({"items": [1], "page": 3, "total_pages": 3}, "WHOLE"),
        ({"title": "Emma", "pages": 400}, "WHOLE"),
        ({"items": [1], "total_count": 9}, "PART"),
        ({"items": [1], "total_count": 9, "page": 1}, "PART"),
        ({"items": [1], "total_count": 9, "page": 2}, "WHOLE"),
        ({"items": [1], "total_count": 9, "offset": 8}, "WHOLE"),
        ({"items": [1], "total_count": 1}, "WHOLE"),
        ({"items": [1], "id": 90}, "WHOLE"),
        ({"items": [1], "total": 90}, "WHOLE"),
    ],
)
def test_how_much_a_result_shows(result, extent):
    assert last_step(call("search", result)).completeness.name == extent


@pytest.mark.parametrize(
    ("draft", "messages", "rule", "note"),
    [
        (WHOLE, LOG + call("read_log", NOT_RECORDED), "read_whole", "A tool's result was not recorded."),
        (
            CHECKED,
            ASK + ACCOUNT + [message for _ in range(500) for message in call("send_sms", "ok")],
            "lookup_made",
            "Only the latest 500 calls were searched for a lookup.",
        ),
    ],
)
def test_evidence_that_was_not_read_is_named_and_holds_nothing_back(draft, messages, rule, note):
    verdict = sayso.check(draft, messages)
    assert (verdict.status, verdict.not_seen) == ("PASS", (note,))
    assert [(claim.rule_id, claim.support) for claim in verdict.findings] == [(rule, "unchecked")]
    assert sayso.Verdict.from_dict(verdict.to_dict()) == verdict


def test_evidence_that_was_all_read_leaves_no_note():
    assert "not_seen" not in sayso.check(CHECKED, ASK + ACCOUNT).to_dict()


def test_a_thought_or_an_earlier_action_is_no_finding():
    messages = call("send_email", "ok") + SEARCH + call("search_cases", []) + call("think", "ok")
    assert rules("I found a ruling on that.", messages) == {"findings_reported"}


def test_a_lookup_beside_an_action_is_a_claim_of_its_own():
    assert rules("I checked your account and sent the email.", ASK) == {"lookup_made", "action_done"}
