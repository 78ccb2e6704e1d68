import pytest
from sayso_langchain import GateCallbackHandler, SaysoMiddleware
from sayso_llamaindex import GateEvaluator, GateEventHandler, ReviewStep

import sayso
from tests.review.test_reviewer import decisions
from tests.support.judges import ruling, scripted_verifier
from tests.support.langchain_models import Scripted
from tests.verifier.test_local import GROUNDED, INVENTED, POLICY
from tests.verifier.test_model import OPAQUE, REFUNDED, down


async def test_a_local_finding_is_repaired():
    asked = []
    reviewer = sayso.Reviewer(verify="local", repair=lambda draft, instruction: asked.append(instruction) or GROUNDED)
    for review in (reviewer.review(INVENTED, [], [POLICY]), await reviewer.review_async(INVENTED, [], [POLICY])):
        assert (review.answer, review.status) == (GROUNDED, "PASS")
        assert review.to_dict()["rejected"] == [{"rules": ["unsupported_sentence"], "stages": ["verifier"]}]
    assert INVENTED in asked[0]


def test_two_objectors_give_one_instruction():
    review = sayso.Reviewer(verify="local").review(f"{REFUNDED} {INVENTED}", [], [POLICY])
    assert decisions(review) == {"gate": "revise", "verifier": "revise"}
    assert review.to_prompt() == review.verdict.to_prompt()


def test_a_cleared_alarm_starts_no_critic():
    model = scripted_verifier(ruling(1, "supported", units=["S2"]))
    review = sayso.Reviewer(verify=True, critic=True, model=model).review(REFUNDED, OPAQUE)
    assert decisions(review) == {"gate": "ship", "verifier": "ship", "critic": "skipped"}


def test_it_works_without_the_gate():
    review = sayso.Reviewer(gate=False, verify="local").review(INVENTED, [], [POLICY])
    assert decisions(review) == {"verifier": "revise"}


def test_a_fault_of_its_own_leaves_the_gates_verdict(monkeypatch):
    monkeypatch.setattr("sayso._verifier.verifier.verify_locally", lambda *_: [][0])
    review = sayso.Reviewer(verify="local").review(REFUNDED, [])
    assert decisions(review) == {"gate": "revise", "verifier": "failed"}


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: sayso.Reviewer(verify=True), "needs a model"),
        (lambda: sayso.Reviewer(verify="locl"), "unknown model"),
        (lambda: sayso.Reviewer(verify_when="risk"), "go with verify="),
        (lambda: sayso.Reviewer(verify_threshold=0), "go with verify="),
        (lambda: sayso.Reviewer(verify="local", verify_when="never"), "verify_when must be"),
        (lambda: sayso.Reviewer(verify=down, verify_threshold=0.5), "verify_threshold applies"),
        (lambda: sayso.Reviewer(gate=False, verify=down, verify_when="risk"), "no gate"),
        (lambda: SaysoMiddleware(verify="local", reviewer=sayso.Reviewer()), "to the Reviewer itself"),
        (lambda: ReviewStep(verify=True), "none can be seen"),
        (lambda: GateEvaluator(verify=True), "wraps no model"),
        (lambda: GateCallbackHandler(verify=down), "use a wrapper"),
        (lambda: GateEventHandler(verify=True), "use a wrapper"),
    ],
)
def test_bad_options_fail_at_construction(build, cause):
    with pytest.raises(sayso.InputError, match=cause):
        build()


async def test_the_evaluator_verifies():
    evaluator = GateEvaluator(verify="local")
    assert evaluator.evaluate("Returns?", GROUNDED, [POLICY]).passing
    result = await evaluator.aevaluate("Returns?", INVENTED, [POLICY])
    assert (result.passing, result.citations[0]["claim"]) == (False, INVENTED)
    result = GateEvaluator(verify=down).evaluate("Returns?", INVENTED, [POLICY])
    assert (result.passing, result.sayso["degraded"][0]["part"]) == (True, "verifier")


def test_a_handler_verifies():
    seen = []
    Scripted(replies=[INVENTED]).invoke(
        [{"content": "", **message} for message in OPAQUE],
        {"callbacks": [GateCallbackHandler(seen.append, verify="local")]},
    )
    assert [finding["text"] for finding in seen[0]["findings"]] == [INVENTED]
