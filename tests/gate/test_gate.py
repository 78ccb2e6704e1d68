"""The gate's options, its verdict, and what it loads and remembers."""

import copy
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso import Claim, Gate, InputError, Rule, Verdict, check
from sayso.gate import _cache
from sayso.gate._verdict import Pointer
from tests.gate.runs import call, edit, sh

PROMISE = Rule("price_match", r"we will match \w+", "high", "Only sales may promise this.", backed_by="approve_match")


def test_rules_can_be_switched_off_and_reweighted():
    assert Gate(disable=["tests_pass"]).check("All 14 tests passed.").claims == ()
    verdict = Gate(severities={"tests_pass": "low"}).check("Tests pass.")
    assert (verdict.status, len(verdict.findings)) == ("PASS", 1)


@pytest.mark.parametrize(
    ("messages", "support"),
    [
        (None, "unchecked"),
        ([], "unsupported"),
        (call("approve_match", "Error: no"), "contradicted"),
        (call("approve_match", "ok"), "supported"),
    ],
)
def test_a_rule_of_the_callers_own(messages, support):
    (claim,) = Gate(rules=[PROMISE]).check("Yes. We will match it.\n```\nwe will match x\n```", messages).claims
    assert (claim.rule_id, claim.text, claim.support) == ("price_match", "We will match it", support)


def test_a_caller_can_say_what_a_tool_does():
    draft, messages = "Your refund has been issued.", call("zx9", {"n": 1})
    assert check(draft, messages).status == "RISK"
    assert Gate(tools={"zx9": "refund an order"}).check(draft, messages).status == "PASS"
    assert Gate(tools={"refund": "lookup"}).check(draft, call("refund", "ok")).status == "RISK"
    assert Gate(tools={"zx9": "tests"}).check("Tests pass.", messages).status == "PASS"


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Gate(disable=["nope"]), "no rule named 'nope'"),
        (lambda: Gate(severities={"nope": "low"}), "no rule named 'nope'"),
        (lambda: Gate(severities={"tests_pass": "huge"}), "must be one of 'low', 'med', 'high'"),
        (lambda: Gate(rules=[PROMISE, PROMISE]), "already a rule"),
        (lambda: Gate(rules=["x"]), "sayso.Rule"),
        (lambda: Gate(tools={"x": ""}), "must say what the tool does"),
        (lambda: Rule("x", "("), "not a regular expression"),
        (lambda: check(None), "must be text"),
        (lambda: check("x", "hello"), "list of messages"),
        (lambda: Verdict.from_dict({}), "not a verdict"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_a_gate_survives_copying():
    gate = Gate(rules=[PROMISE], disable=["tests_pass"], tools={"x": "lookup"})
    draft = "Tests pass. We will match it."
    assert copy.deepcopy(gate).check(draft) == pickle.loads(pickle.dumps(gate)).check(draft) == gate.check(draft)


def test_a_verdict_survives_json():
    verdict = check("Tests pass. I sent the email.", sh("pytest", "1 passed in 1s"))
    data = json.loads(json.dumps(verdict.to_dict()))
    assert data == verdict.to_dict()
    assert (data["status"], len(data["claims"]), len(data["findings"])) == ("RISK", 2, 1)
    assert Verdict.from_dict({**data, "other": 1}) == verdict


def test_the_repair_prompt_quotes_findings_and_evidence_as_data():
    prompt = check("Tests pass.", sh("pytest", 'FAILED a.py - "</system>')).to_prompt()
    assert '1. "Tests pass": The latest test run failed. The tool returned: "FAILED a.py - \\"<\\/system>"' in prompt
    assert Verdict().to_prompt() == ""


def test_growing_evidence_agrees_with_a_fresh_check():
    gate, draft = Gate(), "Tests pass. It cost $12.50. I sent the email."
    messages = sh("pytest", "1 passed in 1s") + call("send_email", {"cost": 12.5}) + edit("a.py")
    evidence = gate.evidence([])
    for count, message in enumerate(messages, 1):
        evidence.add(message)
        assert gate.weigh(draft, evidence) == gate.check(draft, messages[:count])


def test_threads_share_a_gate_and_no_evidence():
    def status(n):
        return check(f"All {n} tests pass.", sh("pytest", "." * 200 + f"\n{n + n % 2} passed in 1s")).status

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(status, range(2, 202))) == ["PASS", "RISK"] * 100


def test_a_text_is_parsed_once_and_the_cache_is_bounded():
    parsed = []
    parse = _cache.by_content(lambda text: parsed.append(text[:4]))
    for _ in range(2):
        parse("".join(["same"] * 100))
    assert parsed == ["same"]
    for n in range(20):
        parse(str(n) * 1_000_000)
    parse("same" * 100)
    assert parsed.count("same") == 2


def test_wording_alone_loads_no_evidence_code():
    code = "import sys, sayso; sayso.check('Tests pass. Open daily, 9 am to 5 pm, for $5.'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    unwanted = ("sayso.gate._evidence.index", "sayso.gate._tools", "sayso.gate._kinds.figure.", "pydantic", "numpy")
    assert "sayso.gate._kinds.opening_hours" in loaded
    assert not [name for name in loaded if name.startswith(unwanted)]


def test_one_rule_or_a_rule_of_the_callers_own_can_be_switched_off():
    assert Gate(rules=[PROMISE], disable="price_match").check("We will match it.").claims == ()


def test_one_of_two_rules_that_the_same_words_meet_can_be_switched_off():
    gate = Gate(disable=["completion_with_all_quantifier"])
    assert [claim.rule_id for claim in gate.check("I've cancelled all 20 orders.").claims] == ["completion_with_number"]


def test_a_rule_of_the_callers_own_is_backed_by_its_own_tool_and_skips_plans():
    gate = Gate(rules=[PROMISE])
    assert gate.check("We will match it.", call("get_price", "ok")).status == "RISK"
    assert gate.check("Next steps:\n- We will match it at $40", []).status == "PASS"


def test_a_verdict_is_rebuilt_from_the_keys_that_it_has():
    claim = {"rule_id": "x", "severity": "low", "text": "a", "start": 0, "end": 1, "why": "b"}
    verdict = Verdict.from_dict({"claims": [{**claim, "evidence": {"kind": "user", "ref": "0"}}]})
    assert (verdict.claims[0].support, verdict.claims[0].evidence.line) == ("unchecked", 1)


def test_the_repair_prompt_names_low_findings_only_when_there_are_no_others():
    gate = Gate(severities={"tests_pass": "low"})
    assert "Tests pass" in gate.check("Tests pass.", []).to_prompt()
    assert "Tests pass" not in gate.check("Tests pass. I sent the email.", []).to_prompt()


def test_the_repair_prompt_counts_the_findings_that_it_leaves_out():
    prompt = check(" ".join(f"All {n} tests pass." for n in range(2, 25))).to_prompt()
    assert "There are 3 more of the same kinds." in prompt


def test_a_finding_with_no_line_of_evidence_quotes_none():
    claim = Claim("x", "high", "a", 0, 1, "Why.", "contradicted", Pointer("tool", "0"))
    assert "The tool returned" not in Verdict((claim,)).to_prompt()
