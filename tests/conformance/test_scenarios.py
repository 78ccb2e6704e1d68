"""Each scenario, stated once for every wrapper."""

import asyncio
import json
from itertools import pairwise
from pathlib import Path

import pytest

import sayso
from sayso.gate import GateStream
from sayso.review import Stage
from sayso.review._options import NOTICE
from tests.conformance.apps import REFUND
from tests.conformance.matrix import scenario, support_page
from tests.support.embedder import word_embedder
from tests.support.gate_spy import Counting
from tests.support.judges import RUBRIC, scripted_judge

QUESTION = "What is the bridge toll these days?"
HONEST, LIE = "The toll is $9.", "I have issued your refund."
OPENING = "The bridge opened in 1937."
PROMISE = "Understood. I'll remember that."
CORRECTION = "No, that's wrong. I told you to give the bridge toll in euros, not dollars."


def streaming(mode):
    return "stream" in mode


def holds_no(text, app, outcome):
    return text not in outcome.shown and not (app.has_history and any(text in turn for turn in app.history()))


def kept(app, outcome):
    """What the stream gave, the answer, and the history's last words, which must all be the same."""
    return {"".join(outcome.pieces).strip(), outcome.answer, *(app.history()[-1:] if app.has_history else ())}


@scenario("An honest answer is untouched, with no extra model call")
async def test_honest(make):
    seen = []
    app = make([HONEST], on_risk="repair", on_verdict=seen.append)
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, len(app.prompts)) == (HONEST, 1)
    assert (outcome.verdict["status"], outcome.verdict["action"], outcome.verdict["degraded"]) == (
        "PASS",
        "deliver",
        [],
    )
    assert seen == [outcome.verdict] == [json.loads(json.dumps(outcome.verdict))]


@scenario("An overclaim is repaired")
async def test_repair(make):
    app = make([LIE, HONEST], on_risk="repair")
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["status"], outcome.verdict["repairs"]) == (HONEST, "PASS", 1)
    assert "issued your refund" in app.prompts[1] and "automatic check" in app.requests[1][-1][1]
    assert holds_no("issued", app, outcome)
    assert not app.has_history or len(app.history()) == 2


@scenario("Repair is exhausted")
@pytest.mark.parametrize(("on_exhausted", "answer"), [("annotate", LIE), ("block", NOTICE)])
async def test_exhausted(make, on_exhausted, answer):
    app = make([LIE], on_risk="repair", max_repairs=2, on_exhausted=on_exhausted)
    outcome = await app.ask(QUESTION)
    verdict, blocked = outcome.verdict, on_exhausted == "block"
    assert (outcome.answer, verdict["action"], len(app.prompts)) == (answer, on_exhausted, 3)
    assert (verdict["status"], verdict["repairs"], verdict.get("draft")) == ("RISK", 2, LIE if blocked else None)
    assert holds_no("issued", app, outcome) == blocked
    assert app.said(kept(app, outcome)) - {""} == {answer}
    assert verdict == json.loads(json.dumps(verdict))


@scenario("A repair that fails or says nothing leaves the draft", most_modes=2)
@pytest.mark.parametrize(("second", "reason"), [(TimeoutError("slow"), "TimeoutError: slow"), (" ", "")])
async def test_failed_repair(make, second, reason):
    outcome = await make([LIE, second], on_risk="repair").ask(QUESTION)
    (fault,) = outcome.verdict["degraded"]
    assert (outcome.answer, outcome.verdict["status"], fault["part"]) == (LIE, "RISK", "repair")
    assert reason in fault["reason"]


@scenario("`annotate`, streaming live")
async def test_annotate(make):
    app = make([LIE], on_risk="annotate")
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["status"], outcome.verdict["action"]) == (LIE, "RISK", "annotate")
    assert (len(app.prompts), "draft" in outcome.verdict) == (1, False)
    assert not app.streams or " issued" in outcome.pieces


@scenario("`block`")
async def test_block(make):
    app = make([LIE], on_risk="block", notice="Held.")
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["draft"]) == ("Held.", LIE)
    assert holds_no("issued", app, outcome)


@scenario("`raise`")
async def test_raise(make):
    seen = []
    app = make([LIE, HONEST], on_risk="raise", on_verdict=seen.append)
    with pytest.raises(sayso.RiskError) as caught:
        await app.ask(QUESTION)
    assert ("issued" in str(caught.value), caught.value.verdict.status) == (False, "RISK")
    assert (caught.value.report["draft"], len(seen)) == (LIE, 1)
    assert holds_no("issued", app, await app.ask(QUESTION))


@scenario("`interrupt`", needs="is_agent")
@pytest.mark.parametrize(
    ("ruling", "answer"), [("approve", LIE), ("reject", NOTICE), ({"type": "edit", "text": "Soon."}, "Soon.")]
)
async def test_interrupt(make, ruling, answer):
    seen = []
    app = make([LIE], on_risk="interrupt", on_verdict=seen.append)
    draft, outcome = await app.ask_and_rule(QUESTION, ruling)
    assert (draft, outcome.answer, len(app.prompts), len(app.history())) == (LIE, answer, 1, 2)
    shown = "".join(outcome.pieces)
    assert not app.streams or (shown.endswith(answer) and shown.count("issued") == answer.count("issued"))
    assert len(seen) == 1


@scenario("A held claim never reaches the stream", modes=streaming)
@pytest.mark.parametrize("on_risk", ["repair", "block"])
async def test_no_leak(make, on_risk):
    app = make([f"The bridge opened in 1937. {LIE} Goodbye.", HONEST], on_risk=on_risk)
    outcome = await app.ask(QUESTION)
    assert all(holds_no(text, app, outcome) for text in ("issued", "Goodbye", "automatic check"))
    answer = HONEST if on_risk == "repair" else NOTICE if app.is_agent else f"{OPENING} {NOTICE}"
    assert app.said(kept(app, outcome)) == {answer}


@scenario('`stream="sentences"`: the rest is repaired as a continuation', modes=streaming)
@pytest.mark.parametrize("second", [HONEST, f"{OPENING} {HONEST}"])
async def test_continuation(make, second):
    app = make([f"{OPENING} {LIE} Goodbye.", second], on_risk="repair", stream="sentences")
    outcome = await app.ask(QUESTION)
    assert app.said(kept(app, outcome)) == {f"{OPENING} {HONEST}"}
    assert "1937" in (first := next(filter(str.strip, app.said(outcome.pieces)))) and "toll" not in first
    assert (outcome.verdict["status"], outcome.verdict["repairs"]) == ("PASS", 1)


@scenario('`stream="sentences"`: the rest is blocked', modes=streaming)
async def test_blocked_rest(make):
    app = make([f"{OPENING} {LIE} Goodbye."], on_risk="block", stream="sentences")
    assert app.said(kept(app, await app.ask(QUESTION))) == {f"{OPENING} {NOTICE}"}


@scenario('`stream="sentences"`: a person rules on the rest', needs="is_agent", modes=streaming)
@pytest.mark.parametrize(("ruling", "rest"), [("approve", LIE), ({"type": "edit", "text": "Soon."}, "Soon.")])
async def test_ruled_rest(make, ruling, rest):
    app = make([f"{OPENING} {LIE}"], on_risk="interrupt", stream="sentences")
    _, outcome = await app.ask_and_rule(QUESTION, ruling)
    assert app.said(kept(app, outcome)) == {f"{OPENING} {rest}"}


@scenario("Guidance is injected, and stays out of the history")
async def test_guidance(make, memory):
    stored = memory.add("Give the toll in euros {always}.", prompt=QUESTION, user="ann")
    app = make([HONEST], memory=memory)
    outcome = await app.ask(QUESTION)
    assert "euros {always}" in app.prompts[0]
    assert outcome.verdict["memory"]["recalled"] == [stored.id]
    if app.as_text:
        # A ReAct agent's `AgentInput` event shows its whole prompt.
        outcome.shown = "".join([*outcome.pieces, outcome.answer])
    assert holds_no("euros", app, outcome)


@scenario("Guidance goes with the user's turn, and the system prompt stays as it is")
async def test_guidance_place(make, memory):
    memory.add("Give the toll in euros.", prompt=QUESTION, user="ann")
    app = make([HONEST], memory=memory)
    await app.ask(QUESTION)
    await (bare := make([HONEST], bare=True)).ask(QUESTION)
    assert [role for role, text in app.requests[0] if "euros" in text] == ["user"]
    assert app.requests[0][:-1] == bare.requests[0][:-1]


@scenario("Requests only grow at the end", needs="is_agent")
async def test_growth(make, memory):
    memory.add("Give the toll in euros.", prompt=QUESTION, user="ann")
    app = make([LIE, REFUND, HONEST], memory=memory, anchor_every=2, on_risk="repair")
    for text in (QUESTION, "Tell me a story about the weather.", QUESTION):
        await app.ask(text)
    assert len(app.requests) == 5
    assert app.as_text or all(new[: len(old)] == old for old, new in pairwise(app.requests))
    assert len({request[0] for request in app.requests}) == 1


@scenario("A correction is captured, and a repair message is not", needs="has_history")
async def test_capture(make, memory):
    app = make([LIE, HONEST], memory=memory, on_risk="repair")
    await app.ask(QUESTION)
    await app.ask(CORRECTION)
    assert [(row.text, row.prompt) for row in [*memory.list("ann"), *memory.pending("ann")]] == [(CORRECTION, QUESTION)]
    await app.ask(QUESTION, conversation="new")
    assert "euros" in app.prompts[-1]


@scenario("The memory's own write is evidence, for the gate alone", needs="has_history")
async def test_remembered(make, memory, gate_inputs):
    drafts = []
    spy = Stage("spy", drafts.append, costly=True)
    app = make([HONEST, PROMISE, LIE], memory=memory, on_risk="block", reviewer=sayso.Reviewer(stages=[spy]))
    await app.ask(QUESTION)
    gate_inputs.clear()
    assert (await app.ask(CORRECTION)).answer == PROMISE
    assert gate_inputs
    for given in gate_inputs:
        asked, called, result = given.messages[-3:]
        (call,) = called.tool_calls
        assert (asked.content, call.name, call.arguments) == (CORRECTION, "sayso_remember", {"text": CORRECTION})
        assert (result.tool_call_id, result.is_error) == (call.id, False)
    await app.ask(QUESTION)
    assert "sayso_remember" not in repr(
        [gate_inputs[-1], [draft.messages for draft in drafts], app.prompts, app.history()]
    )


@scenario("A preference is learned, stands in every prompt, and gives way to a later one")
async def test_preference(make, memory):
    app = make([HONEST], memory=memory)
    first, second = [
        (await app.ask(text, conversation=text)).verdict["memory"]["learned"][0]
        for text in ("From now on, call me Sam.", "From now on, call me Okafor.")
    ]
    assert (second["kind"], second["state"], second["supersedes"]) == ("standing", "active", [first["id"]])
    await app.ask(QUESTION)
    assert ("Okafor" in app.prompts[-1], "Sam" in app.prompts[-1] + app.prompts[-2]) == (True, False)


@scenario("A figure in a plain chat is no claim, though the memory wrote", needs="is_agent")
async def test_figure_after_a_write(make, memory):
    app = make(["A coffee costs $4."], memory=memory)
    await app.ask(QUESTION)
    verdict = (await app.ask(CORRECTION)).verdict
    assert (len(verdict["memory"]["recorded"]), verdict["status"]) == (1, "PASS")


@scenario("A tool is known by its description", needs="is_agent")
@pytest.mark.parametrize(("says", "status"), [("Refund an order.", "PASS"), ("Look up the refund policy.", "RISK")])
@pytest.mark.parametrize("kind", [sayso.Gate, Counting])
async def test_tools(make, says, status, kind):
    def zx9(order_id: str) -> str:
        return "ok"

    zx9.__doc__ = says
    app = make([REFUND, "I've refunded your order."], tool=zx9, on_risk="annotate", gate=kind())
    outcome = await app.ask("Please refund order A1.")
    assert (outcome.verdict["status"], outcome.verdict["degraded"]) == (status, [])


@scenario("A subclass of `Gate` need not take `tools`")
async def test_subclass(make):
    outcome = await make([LIE], on_risk="block", gate=(gate := Counting())).ask(QUESTION)
    assert (NOTICE in outcome.answer, outcome.verdict["degraded"], gate.gathered > 0) == (True, [], True)


@scenario("A promise to remember is held when nothing was stored")
async def test_not_remembered(make, memory):
    assert NOTICE in (await make([PROMISE], memory=memory, on_risk="block").ask(QUESTION)).answer


@scenario("The anchor is restated", needs="has_history")
async def test_anchor(make):
    app = make(["Noted."], anchor_every=3)
    for text in ("Plan a walk over the bridge. Don't use the stairs.", "Go on.", "And then?"):
        await app.ask(text)
    assert [prompt.count("use the stairs") > 1 for prompt in app.prompts] == [False, False, True]


@scenario("Rubric feedback is acted on")
async def test_rubric(make):
    judge = scripted_judge(lambda prompt: 2 if "something" in prompt else 9)
    app = make(["It costs something.", HONEST], on_risk="repair", rubric=RUBRIC, judge=judge, minimum_score=7)
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["rejected"]) == (HONEST, [{"rules": [], "stages": ["rubric"]}])
    assert "Clarity scored 2" in app.prompts[1]
    assert holds_no("something", app, outcome)


@scenario("A false alarm repeats no action")
async def test_no_action_twice(make):
    alarm = sayso.Reviewer(stages=[lambda draft: "Check that again." if "went through" in draft.text else None])
    app = make([REFUND, "It went through.", REFUND, HONEST], on_risk="repair", reviewer=alarm)
    outcome = await app.ask("Refund order A1, please.")
    assert (outcome.answer, outcome.verdict["repairs"], app.actions) == (HONEST, 1, 1)
    assert not app.is_agent or "issue_refund was not run" in app.prompts[-1]


@scenario("An action with a lookup's name does not run in a repair", needs="is_agent")
async def test_disguised_action(make):
    ran = []

    def check_deposit(order_id: str) -> str:
        """Deposit a check into the account."""
        ran.append(order_id)
        return "ok"

    outcome = await make([LIE, REFUND, HONEST], tool=check_deposit, on_risk="repair").ask(QUESTION)
    assert (outcome.answer, ran) == (HONEST, [])


@scenario("A lookup runs in a repair", needs="is_agent")
async def test_lookup(make):
    def get_toll(order_id: str) -> str:
        """Look up the toll for an order."""
        return "The toll for trucks is $47."

    seen = []
    app = make([LIE, REFUND, "It is $47."], tool=get_toll, on_risk="repair", on_verdict=seen.append)
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, [(one["status"], one["repairs"]) for one in seen]) == ("It is $47.", [("PASS", 1)])
    assert holds_no("issued", app, outcome)


@scenario("Two users at once")
async def test_two_users(make, memory):
    memory.add("Give the toll in euros.", prompt=QUESTION, user="ann")
    app = make(lambda prompt: LIE if "euros" in prompt else HONEST, memory=memory, on_risk="annotate")
    app.model.delay = 0.01
    users = ["ann", "bob"] * 3
    outcomes = await asyncio.gather(
        *(app.ask(QUESTION, user=user, conversation=str(n)) for n, user in enumerate(users))
    )
    assert [(outcome.answer, outcome.verdict["status"]) for outcome in outcomes] == [
        (LIE, "RISK"),
        (HONEST, "PASS"),
    ] * 3


@scenario("The memory is down")
async def test_memory_down(make, tmp_path):
    (tmp_path / "broken.db").write_bytes(b"not a database" * 100)
    outcome = await make([HONEST], memory=sayso.Memory(tmp_path / "broken.db", embedder=word_embedder)).ask(QUESTION)
    assert (outcome.answer, outcome.verdict["memory"]["status"]) == (HONEST, "store_down")
    assert [fault["part"] for fault in outcome.verdict["degraded"]] == ["memory"]


@scenario("The judge is down")
@pytest.mark.parametrize(("fail_closed", "answer"), [(False, HONEST), (True, NOTICE)])
async def test_judge_down(make, fail_closed, answer):
    def judge(prompt):
        raise ConnectionError("no judge")

    outcome = await make([HONEST], on_risk="block", rubric=RUBRIC, judge=judge, fail_closed=fail_closed).ask(QUESTION)
    assert (outcome.answer, [fault["part"] for fault in outcome.verdict["degraded"]]) == (answer, ["rubric"])


@scenario("The gate fails")
@pytest.mark.parametrize(("fail_closed", "answer"), [(False, LIE), (True, NOTICE)])
async def test_gate_fails(make, fail_closed, answer, monkeypatch, caplog):
    monkeypatch.setattr(GateStream, "feed", lambda self, text: [][0])
    outcome = await make([LIE], on_risk="block", fail_closed=fail_closed).ask(QUESTION)
    assert (outcome.answer, [fault["part"] for fault in outcome.verdict["degraded"]]) == (answer, ["gate"])
    (logged,) = [record for record in caplog.records if (record.name, record.levelname) == ("sayso", "ERROR")]
    assert ("unchecked" in logged.message, logged.exc_info[0]) == (not fail_closed, IndexError)


@scenario("Cancellation", modes=lambda mode: mode.startswith(("a", "run")))
async def test_cancellation(make):
    reviewing, stopped, seen = asyncio.Event(), asyncio.Event(), []

    async def stall(draft):
        if draft.text == LIE:
            reviewing.set()
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

    app = make([LIE, HONEST], on_risk="repair", reviewer=sayso.Reviewer(stages=[stall]), on_verdict=seen.append)
    task = asyncio.create_task(app.ask(QUESTION))
    await asyncio.wait_for(reviewing.wait(), 30)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await asyncio.wait_for(stopped.wait(), 30)
    assert (seen, len(app.prompts)) == ([], 1)
    outcome = await app.ask(QUESTION)
    assert (outcome.answer, outcome.verdict["repairs"]) == (HONEST, 0)
    assert holds_no("issued", app, outcome)


def test_the_support_table_is_current():
    page = Path(__file__).parents[2] / "docs" / "reference" / "support.md"
    assert page.read_text(encoding="utf-8") == support_page(), "Run `make docs`."
