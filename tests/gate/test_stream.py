"""The incremental form, and properties that hold for any text."""

from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayso import Gate, InputError, ToolCall, check
from tests.gate import test_wording
from tests.gate.runs import call, sh, user

SENTENCES = [*test_wording.CLAIMS.splitlines(), *test_wording.NOT_CLAIMS.splitlines(), *test_wording.BLOCKS]
SCRAPS = [
    *["Done.", "Done. ", "14 files.", "All endpoints.", "It is $12.50.", "Dr. ", "e.g. ", "1. ", "May 4", "5 p.m. "],
    *[" ", "\n", "\n\n", "\r\n", ". ", '"', "`", "```", "**", "|", "<think>", "</think>", ".)", "İ", "。", "x" * 2100],
]
drafts = st.lists(st.sampled_from(SENTENCES) | st.sampled_from(SCRAPS) | st.text(max_size=4), max_size=12).map("".join)
words = st.lists(st.sampled_from(" ".join(SENTENCES + SCRAPS[:-1]).split()), max_size=14).map(" ".join)
RUNS = [None, [], sh("pytest", "14 passed in 1s") + call("issue_refund", {"amount": 12.5})]


@settings(max_examples=300)
@given(drafts, st.lists(st.integers(0, 300), max_size=40), st.booleans(), st.sampled_from(RUNS))
def test_any_chunking_gives_the_whole_verdict_and_releases_no_finding(draft, cuts, by_letter, messages):
    bounds = range(len(draft) + 1) if by_letter else [0, *sorted(cuts), len(draft) + 300]
    stream = Gate().stream(messages)
    released = "".join(stream.feed(draft[start:end]) for start, end in pairwise(bounds)) + stream.close()
    verdict = check(draft, messages)
    assert stream.verdict == verdict
    assert stream.blocked is (verdict.status == "RISK")
    assert all(claim.text == draft[claim.start : claim.end] != "" for claim in verdict.claims)
    risks = [claim.start for claim in verdict.findings if claim.severity != "low"]
    assert draft.startswith(released)
    assert len(released) <= min(risks) if risks else released == draft


values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=20) | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["status", "error", "command", "query", "path", "amount", "to", "url"]), inner
        )
    ),
    max_leaves=6,
)


@settings(max_examples=300)
@given(
    words, st.sampled_from(["Bash", "send_email", "get_order", "run_tests", "Edit", "sql", "_", "é"]), values, values
)
def test_any_words_and_any_call_give_a_verdict(draft, tool, arguments, result):
    arguments = arguments if isinstance(arguments, dict) else {"command": arguments}
    verdict = check(draft, call(tool, result, **arguments), [str(result)])
    assert all(claim.text == draft[claim.start : claim.end] for claim in verdict.claims)
    assert Gate().is_repeatable(ToolCall("1", tool, arguments)) in (True, False)


def test_a_sentence_is_released_as_soon_as_it_ends():
    stream = Gate().stream([])
    assert [stream.feed(token) for token in ("Hello", " there.", " I sent", " it. ", "Bye. ")] == [
        "",
        "",
        "Hello there. ",
        "",
        "",
    ]
    assert stream.blocked
    assert stream.close() == ""


@pytest.mark.parametrize(("after", "released"), [("Anything else? ", "Done. Anything else? "), ("14 files. ", "")])
def test_a_bare_done_waits_for_the_next_sentence(after, released):
    stream = Gate().stream([])
    assert stream.feed("Done. ") == ""
    assert stream.feed(after) == released


def test_a_closed_stream_takes_no_more():
    stream = Gate().stream()
    stream.close()
    with pytest.raises(InputError, match="closed"):
        stream.feed("x")


@pytest.mark.parametrize(("rest", "rules"), [("The log was truncated, though.", []), ("It is fine.", ["read_whole"])])
def test_a_finding_waits_for_a_later_sentence_to_own_up(rest, rules):
    messages = call("read_log", {"lines": ["started"], "has_more": True})
    stream = Gate().stream(messages)
    assert stream.feed(f"Hello. I read the entire log. {rest} ") == "Hello. "
    assert not stream.blocked
    assert stream.close() == ("" if rules else f"I read the entire log. {rest} ")
    assert [claim.rule_id for claim in stream.verdict.findings] == rules
    assert stream.verdict == check(f"Hello. I read the entire log. {rest} ", messages)


def test_a_finding_that_was_owned_up_to_before_does_not_wait():
    stream = Gate().stream(call("read_log", {"lines": ["started"], "has_more": True}))
    draft = "The log was truncated. I read all that came back. "
    assert stream.feed(draft) == draft


def test_findings_that_waited_keep_their_text_and_their_order():
    draft = "Hello. I read the entire log. That's the complete list. I sent the email."
    findings = check(draft, call("read_log", {"lines": ["started"], "has_more": True})).findings
    assert [claim.text for claim in findings] == [
        "I read the entire log",
        "That's the complete list",
        "I sent the email",
    ]


def test_of_two_bare_dones_only_the_later_waits():
    assert Gate().stream([]).feed("Done. Done. ") == "Done. "


def test_nothing_is_released_after_a_finding_by_wording_alone():
    assert Gate().stream().feed("Hello. All tests pass. Bye. ") == "Hello. "


def test_a_later_sentence_with_a_backed_claim_does_not_lift_a_block():
    stream = Gate().stream(call("send_email", "ok"))
    assert stream.feed("All tests pass. I sent the email. Bye. ") + stream.close() == ""
    assert stream.blocked


def test_the_claims_of_a_sentence_are_in_the_order_in_which_it_makes_them():
    claims = check("I sent the email and the tests pass.", []).claims
    assert [claim.rule_id for claim in claims] == ["action_done", "tests_pass"]


def test_a_figure_in_a_text_that_was_asked_for_is_still_a_claim():
    messages = call("get_order", {"total": "$12.50"}) + user("Write a reply to the customer")
    assert check("Your total is $47.20.", messages).status == "RISK"
