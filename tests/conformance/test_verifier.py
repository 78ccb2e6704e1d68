"""The verifier on every wrapper."""

import json

import pytest

from sayso.review._options import NOTICE
from tests.conformance.apps import REFUND
from tests.conformance.matrix import scenario
from tests.conformance.test_scenarios import HONEST, LIE, OPENING, holds_no, kept, streaming
from tests.support.judges import ruling, scripted_verifier

QUESTION = "Refund order A1, and tell me the bridge toll."
INVENTED = "Cyclists and veterans cross free thanks to a Rockefeller Foundation grant."
PRIVATE = "Only the verifier says this."


def answering(*replies):
    """A script for a model that also verifies. It objects to the invented sentence, where that is the whole answer."""
    replies = list(replies)

    def script(prompt):
        if "rulings" not in prompt:
            return replies.pop(0)
        return json.dumps({"rulings": [ruling(1, why=PRIVATE)] if f"[1] {INVENTED}" in prompt else []})

    return script


@scenario('`verify="local"`: an invented sentence is repaired')
async def test_local(make):
    app = make([REFUND, INVENTED, HONEST], on_risk="repair", verify="local")
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["status"]) == (HONEST, "PASS")
    assert outcome.verdict["rejected"] == [{"rules": ["unsupported_sentence"], "stages": ["verifier"]}]
    assert holds_no("Rockefeller", app, outcome)


@scenario('`verify="local"`: a rejected draft does not back its own repeat', most_modes=1)
async def test_repeated(make):
    outcome = await make([REFUND, INVENTED], on_risk="repair", verify="local").ask(QUESTION)
    assert (outcome.verdict["status"], outcome.verdict["repairs"]) == ("RISK", 1)


@scenario('`verify="local"` with `stream="sentences"`', modes=streaming)
@pytest.mark.parametrize(("on_risk", "rest"), [("repair", HONEST), ("block", NOTICE)])
async def test_local_sentences(make, on_risk, rest):
    app = make([REFUND, f"{OPENING} {INVENTED} Goodbye.", HONEST], on_risk=on_risk, stream="sentences", verify="local")
    assert app.said(kept(app, await app.ask(QUESTION))) == {f"{OPENING} {rest}"}


@scenario("`verify=True`: the wrapped model verifies, and its tokens stay out of the stream")
@pytest.mark.parametrize("stream", [None, "sentences"])
async def test_wrapped_model(make, stream):
    app = make(answering(f"{INVENTED} Goodbye.", HONEST), on_risk="repair", verify=True, stream=stream)
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["repairs"], outcome.verdict["degraded"]) == (HONEST, 1, [])
    assert (len(app.prompts), PRIVATE in app.prompts[2]) == (4, True)
    assert all(holds_no(text, app, outcome) for text in ("rulings", PRIVATE, "Rockefeller"))


@scenario("`verify=True` under `annotate`, streaming live", modes=streaming)
async def test_live(make):
    app = make(answering(INVENTED), on_risk="annotate", verify=True)
    outcome = await app.ask(QUESTION)
    assert (outcome.verdict["findings"][0]["why"], " veterans" in outcome.pieces) == (PRIVATE, True)
    assert app.said(kept(app, outcome)) == {INVENTED}


@scenario('`verify_when="risk"`: an honest answer costs no call, and a cited alarm is cleared')
@pytest.mark.parametrize("stream", [None, "sentences"])
@pytest.mark.parametrize(("rest", "calls"), [(HONEST, 0), ("I have emailed the receipt.", 1)])
async def test_cleared(make, stream, rest, calls):
    model = scripted_verifier(ruling(2, "supported", units=["S1"]))
    app = make([REFUND, f"{OPENING} {rest}"], on_risk="block", stream=stream, verify=model, verify_when="risk")
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["status"], len(model.prompts)) == (f"{OPENING} {rest}", "PASS", calls)
    assert not app.streams or app.said(kept(app, outcome)) == {outcome.answer}


@scenario("The verifier's model is down")
@pytest.mark.parametrize(
    ("draft", "fail_closed", "answer"), [(HONEST, False, HONEST), (LIE, False, NOTICE), (HONEST, True, NOTICE)]
)
async def test_down(make, draft, fail_closed, answer):
    def model(prompt):
        raise ConnectionError("no verifier")

    outcome = await make([draft], on_risk="block", verify=model, fail_closed=fail_closed).ask("The toll?")
    assert (outcome.answer, [fault["part"] for fault in outcome.verdict["degraded"]]) == (answer, ["verifier"])
