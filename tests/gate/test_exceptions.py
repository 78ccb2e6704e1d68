"""Narrow exceptions."""

import pickle

import pytest

import sayso
from sayso._verifier import Verifier, VerifyingGate

LINK = {"rule": "unsupported_url", "pattern": r"^https://track\.example\.com/", "reason": "We add these."}
TRACKED, INVENTED = "Track it at https://track.example.com/p/81.", "See https://example.com/help/17."


def ran(tool, result="Your parcel has left the depot.", failed=None):
    call = sayso.ToolCall("1", tool, {"order": "A-1"})
    return [sayso.Message("assistant", "", (call,)), sayso.Message("tool", result, tool_call_id="1", is_error=failed)]


def test_an_excepted_finding_stays_visible_and_holds_nothing_back():
    gate = pickle.loads(pickle.dumps(sayso.Gate(exceptions=[LINK])))
    verdict = gate.check(TRACKED, ran("find_parcel"))
    (finding,) = verdict.findings
    assert (verdict.status, finding.severity, finding.support) == ("PASS", "low", "unsupported")
    assert (finding.excepted, verdict.to_prompt()) == ("We add these.", "")
    assert sayso.Verdict.from_dict(verdict.to_dict()) == verdict
    stream = gate.stream(ran("find_parcel"))
    assert "".join(map(stream.feed, TRACKED)) + stream.close() == TRACKED


def test_the_rule_still_holds_for_everything_else():
    verdict = sayso.Gate(exceptions=[LINK]).check(f"{TRACKED} {INVENTED}", ran("find_parcel"))
    assert (verdict.status, [bool(one.excepted) for one in verdict.findings]) == ("RISK", [True, False])
    assert "track.example" not in verdict.to_prompt()


def test_a_supported_claim_is_not_marked():
    assert sayso.Gate(exceptions=[LINK]).check(TRACKED, ran("find_parcel", TRACKED)).claims[0].excepted is None


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        (ran("draw_chart"), "PASS"),
        (ran("find_parcel"), "RISK"),
        ([*ran("draw_chart"), sayso.Message("user", "And?"), *ran("find_parcel")], "RISK"),
    ],
)
def test_a_finding_that_no_call_decided_is_about_the_tools_of_this_turn(messages, status):
    gate = sayso.Gate(exceptions=[{"rule": "unsupported_figure", "tool": "draw_chart"}])
    assert gate.check("Sales rose by 37.5%.", messages).status == status


@pytest.mark.parametrize(("tool", "status"), [("cancel_order", "PASS"), ("find_parcel", "RISK")])
def test_a_finding_that_a_call_decided_is_about_that_tool_alone(tool, status):
    messages = [sayso.Message("user", "Cancel order A-1."), *ran("find_parcel"), *ran("cancel_order", "Error", True)]
    verdict = sayso.Gate(exceptions=[{"rule": ["action_done"], "tool": tool}]).check("I cancelled order A-1.", messages)
    assert (verdict.status, [one.rule_id for one in verdict.findings]) == (status, ["action_done"])


def test_the_verifier_follows_them():
    draft, source = "The museum also runs a rooftop cinema with free popcorn.", "The museum shows old maps of the town."
    assert VerifyingGate(Verifier()).check(draft, [], [source]).status == "RISK"
    gate = VerifyingGate(Verifier(), exceptions=[{"rule": "unsupported_sentence", "pattern": "cinema"}])
    verdict = gate.check(draft, [], [source])
    assert (verdict.status, verdict.findings[0].excepted) == ("PASS", "An exception for the pattern cinema.")


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"rule": "unsupported_url"}, "needs a pattern or a tool"),
        ({"pattern": "x"}, "needs a rule"),
        ({"rule": "url", "pattern": "x"}, "no rule named 'url'"),
        ({"rule": "unsupported_url", "pattern": "("}, "not a regular expression"),
        ({"rule": "unsupported_url", "pattern": ""}, "must be text, and not empty"),
        ({"rule": "unsupported_url", "patern": "x"}, "no key 'patern'"),
        ("unsupported_url", "must be a table"),
    ],
)
def test_a_bad_exception_is_refused(entry, cause):
    with pytest.raises(sayso.InputError, match=f"exception 2: .*{cause}"):
        sayso.Gate(exceptions=[LINK, entry])
