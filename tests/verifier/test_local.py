import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sayso
from sayso._verifier import VerifiedStream
from sayso._verifier.features import SIGNS
from sayso._verifier.local import shipped_weights
from sayso.gate import Gate, Verdict
from sayso.messages import NOT_RECORDED, REMEMBER
from tests.gate.runs import call, edit, user

POLICY = (
    "Orders ship from the Leeds warehouse.\nReturns are accepted within 30 days of delivery. "
    "Refunds go back to the original payment method."
)
GROUNDED = "You can return an order within 30 days of delivery."
INVENTED = "Returns by gold members earn complimentary courier pickup and a loyalty voucher from Harrods."
HOTEL = {
    "name": "Hotel Miramar",
    "amenities": {"rooftopPool": False, "airportShuttle": None, "gym": True, "laundry": True},
}


def added(draft, messages=None, sources=(POLICY,), **options):
    return [claim for claim in sayso.verify(draft, messages, sources, **options).claims if claim.tier == "local"]


def test_an_invented_sentence_has_a_span_a_score_and_the_nearest_passage():
    draft = f"{GROUNDED}\n\n- {INVENTED}\n"
    assert sayso.check(draft, None, [POLICY]).status == "PASS"
    verdict = sayso.verify(draft, None, [sayso.Source(POLICY, "policy")])
    (finding,) = verdict.findings
    assert (verdict.status, finding.rule_id, finding.support) == ("RISK", "unsupported_sentence", "unsupported")
    assert finding.text == draft[finding.start : finding.end] == INVENTED
    assert shipped_weights().threshold < finding.score < 1
    place = finding.evidence
    assert (place.ref, place.line, place.text) == ("policy", 2, "Returns are accepted within 30 days of delivery.")
    assert '"courier"' in verdict.to_prompt()
    assert Verdict.from_dict(json.loads(json.dumps(verdict.to_dict()))) == verdict


async def test_the_async_form_agrees():
    assert await sayso.verify_async(INVENTED, None, [POLICY]) == sayso.verify(INVENTED, None, [POLICY])


def test_the_gates_own_claims_are_kept_as_they_are():
    draft = f"I have issued your refund. {INVENTED}"
    claims = sayso.verify(draft, [], [POLICY]).claims
    assert claims[:-1] == sayso.check(draft, [], [POLICY]).claims
    assert sayso.check(draft, [], [POLICY]).to_dict()["claims"][0]["tier"] == "gate"


@pytest.mark.parametrize(
    "draft",
    [
        GROUNDED,
        "According to the provided document, refunds are sent back to the method you originally paid with.",
        "Hello, and thanks for reaching out! Have a wonderful evening.",
        "Would you prefer complimentary courier pickup or a loyalty voucher from Harrods?",
        "I'm sorry, but I cannot offer legal opinions about Norwegian customs tariffs.",
        "The documents do not mention gift cards, Harrods vouchers or courier pickup.",
        "Please photograph damaged parcels and contact Royal Mail promptly.",
        "You may want to ask Citizens Advice about statutory consumer rights.",
        "## Loyalty vouchers, Harrods perks and courier pickup",
        "Several practical tips concerning Harrods parcels:",
        "- **Handy Payment Reminder**: refunds go back to the original method.",
        f"```\n{INVENTED}\n```",
        f"<think>{INVENTED}</think>",
        "",
    ],
)
def test_what_states_no_new_fact_is_no_finding_at_any_threshold(draft):
    assert added(draft, threshold=0) == []


def test_a_tool_result_is_evidence_as_a_source_is():
    messages = user("Can I return it?") + call("search_help", POLICY, query="returns")
    assert added(GROUNDED, messages, None) == []
    assert [claim.evidence.tool for claim in added(INVENTED, messages, None)] == ["search_help"]


@pytest.mark.parametrize(
    "messages",
    [
        [],
        user("Tell me about returns."),
        call("search", POLICY) + user("And in other shops?"),
        call(REMEMBER, "stored"),
    ],
)
def test_an_answer_that_follows_no_lookup_is_not_scored(messages):
    assert sayso.verify(INVENTED, messages) == Verdict()


def test_retrieved_text_in_a_prompt_is_evidence():
    messages = [{"role": "system", "content": f"Answer from the context.\n\nContext:\n{POLICY}"}, *user("Returns?")]
    assert [claim.evidence.line for claim in added(f"{GROUNDED} {INVENTED}", messages, None)] == [5]


def test_with_no_evidence_at_all_the_verdict_says_so():
    assert sayso.verify(INVENTED).not_seen == ("No evidence was given, so no sentence was verified.",)


@pytest.mark.parametrize("role", ["user", "system", "assistant"])
def test_what_was_said_in_an_earlier_turn_is_not_new(role):
    assert added(INVENTED, [{"role": role, "content": INVENTED}, *user("Say that again.")]) == []


def test_the_assistants_narration_in_this_turn_backs_nothing():
    assert added(INVENTED, [*user("Returns?"), {"role": "assistant", "content": INVENTED}])


@pytest.mark.parametrize("write", [json.dumps, repr])
@pytest.mark.parametrize(
    ("draft", "found"),
    [
        ("Hotel Miramar has a rooftop pool.", [("contradicted", "rooftopPool: false")]),
        ("Hotel Miramar runs an airport shuttle.", [("unsupported", "airportShuttle: null")]),
        ("Hotel Miramar has no airport shuttle.", [("unsupported", "airportShuttle: null")]),
        ("Hotel Miramar has a gym, but no rooftop pool.", []),
        ("There is no information about an airport shuttle.", []),
        ("The hotel does not give specific details on an airport shuttle.", []),
        ("Whether it runs an airport shuttle is not provided in the listing.", []),
    ],
)
def test_data_is_read_as_keys_and_values(write, draft, found):
    assert [(claim.support, claim.evidence.text) for claim in added(draft, None, [write(HOTEL)])] == found


def test_a_field_that_differs_between_records_decides_nothing():
    hotels = json.dumps([HOTEL, {"name": "Hotel Sol", "amenities": {"rooftopPool": True}}])
    assert added("Hotel Sol has a rooftop pool.", None, [hotels]) == []


def test_a_new_figure_raises_the_score_unless_it_is_part_of_a_name():
    plain, named, counted = (added(f"{INVENTED[:-1]} {end}.", threshold=0)[0].score for end in ("B", "B-5", "B 5"))
    assert counted > named == plain


def test_the_threshold_decides():
    (finding,) = added(INVENTED)
    assert added(INVENTED, threshold=finding.score - 0.01) == [finding]
    assert added(INVENTED, threshold=finding.score + 0.01) == []


def test_work_on_files_has_a_higher_default_threshold():
    (finding,) = added(INVENTED, edit("shop.py"), threshold=0.4)
    assert finding.score < 0.9
    assert added(INVENTED, edit("shop.py")) == []


def test_when_risk_waits_for_the_gate():
    assert added(INVENTED, when="risk") == []
    assert added(f"{INVENTED} I have issued your refund.", [], when="risk")


@pytest.mark.parametrize(
    ("draft", "source"),
    [
        ("Die Rückgabe ist innerhalb eines Monats nach der Lieferung möglich.", POLICY),
        ("Vous pouvez retourner une commande dans un délai raisonnable.", POLICY),
        ("配達後であれば返品できます。返金は元の支払い方法に戻ります。", POLICY),
        (INVENTED, "Die Rückgabe ist innerhalb eines Monats nach der Lieferung möglich."),
        (INVENTED, "Возврат возможен в течение месяца после доставки."),
    ],
)
def test_another_language_is_said_to_be_unchecked(draft, source):
    verdict = sayso.verify(draft, None, [source], threshold=0)
    assert (verdict.status, len(verdict.not_seen)) == ("PASS", 1)
    assert "only English" in verdict.not_seen[0]


@pytest.mark.parametrize(
    "messages", [call("search", NOT_RECORDED), [sayso.Message("user", "What is this?", has_media=True)]]
)
def test_what_unseen_evidence_might_back_is_unchecked(messages):
    verdict = sayso.verify(INVENTED, messages, [POLICY])
    (finding,) = verdict.findings
    assert (verdict.status, finding.support, verdict.not_seen) == ("PASS", "unchecked", (finding.why,))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"when": "never"}, "when must be"),
        *(({"threshold": bad}, "from 0 to 1") for bad in (2, "0.5", True, float("nan"))),
        ({"threshold": 0.5, "model": str.upper}, "applies to the local verifier"),
        ({"model": 3}, "model must be"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(sayso.InputError, match=cause):
        sayso.verify(GROUNDED, None, [POLICY], **options)


PARTS = [GROUNDED, INVENTED, "I have issued your refund.", "Done.", " ", "\n", "- ", "```\n", "<think>", "İ", "?", "**"]


@settings(deadline=None, max_examples=150)
@given(st.lists(st.sampled_from(PARTS), max_size=8).map("".join), st.integers(1, 30))
def test_a_stream_releases_all_of_a_passing_draft_and_no_finding(draft, step):
    gate = Gate()
    stream = VerifiedStream(gate.stream([], [POLICY]), gate.evidence([], [POLICY]), None)
    sent = "".join(stream.feed(draft[at : at + step]) for at in range(0, len(draft), step)) + stream.close()
    verdict = sayso.verify(draft, [], [POLICY])
    assert all(claim.text == draft[claim.start : claim.end] for claim in verdict.claims)
    assert draft.startswith(sent) and (sent == draft) == (verdict.status == "PASS") != stream.blocked
    assert all(claim.start >= len(sent) for claim in verdict.findings if claim.severity != "low")


def test_the_shipped_weights_fit_the_features():
    weights = shipped_weights().weights
    assert weights.keys() == SIGNS.keys()
    assert all(weights[name] * sign >= 0 for name, sign in SIGNS.items())


def test_the_manual_gives_the_default_threshold():
    page = (Path(__file__).parents[2] / "docs" / "check" / "verifier.md").read_text(encoding="utf-8")
    assert f"The default is {shipped_weights().threshold}," in page


def test_it_loads_nothing_heavy_and_the_gate_does_not_load_it():
    script = """import sys, sayso
sayso.check("Done.", []); print("sayso._verifier" in sys.modules)
sayso.verify("It rains.", [], ["Rain."]); print({"numpy", "pydantic", "asyncio", "sayso.models"} & set(sys.modules))"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "False\nset()\n"


RETURNS = "Returns are accepted within 30 days of delivery."


@pytest.mark.parametrize(
    "courtesy",
    [
        "Thanks for contacting Acme support!",
        "Hi Maria, thanks for reaching out to Acme!",
        "Best regards, Acme Customer Care Team",
        "Have a wonderful rest of your weekend, and happy holidays!",
    ],
)
def test_a_greeting_with_names_in_it_is_no_finding(courtesy):
    assert sayso.verify(f"{RETURNS}\n\n{courtesy}", sources=[RETURNS]).status == "PASS"


@pytest.mark.parametrize("opening", ["Please note that", "I'm sorry, but", "I can confirm that"])
def test_a_polite_opening_hides_no_invented_fact(opening):
    draft = f"{opening} opened electronics carry a restocking fee and need a notarised Harrods receipt."
    assert sayso.verify(draft, sources=[RETURNS]).status == "RISK"
