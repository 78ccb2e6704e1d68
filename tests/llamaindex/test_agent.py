import asyncio
import json

import pytest
from llama_index.core.agent.workflow import (
    AgentStream,
    AgentStreamStructuredOutput,
    AgentWorkflow,
    BaseWorkflowAgent,
    FunctionAgent,
    ReActAgent,
)
from llama_index.core.memory import ChatMemoryBuffer, Memory
from llama_index.core.tools import RetrieverTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent, StopEvent
from pydantic import BaseModel
from sayso_llamaindex import CorrectionRetriever, GuardedAgent

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import HONEST, LIE, QUESTION, RIGHT, TASK, WRONG, Library
from tests.support.llamaindex_models import Scripted, call

REFUND = call("issue_refund", order_id="A1")
REFUNDED = "I have refunded your order."
HAND_OVER = call("handoff", to_agent="clerk", reason="Theirs.")


def make(kind, shop, *replies, **fields):
    llm = Scripted(replies=replies)
    return kind(llm=llm, tools=shop.tools, **fields), llm


def team(kind, shop, *replies, guard=lambda agent: agent, **fields):
    llm = Scripted(replies=replies)
    agents = [guard(kind(name=name, description=name, llm=llm, tools=shop.tools)) for name in ("desk", "clerk")]
    return AgentWorkflow(agents, root_agent="desk", **fields), llm


async def watch(agent, *rulings, message=TASK, **kwargs):
    """Run to the end. Returns the output, the events, and the text of chat memory."""
    chat = kwargs.pop("memory", None) or ChatMemoryBuffer.from_defaults()
    handler, events, rulings = agent.run(message, memory=chat, **kwargs), [], list(rulings)
    async for event in handler.stream_events():
        events += [] if isinstance(event, StopEvent) else [event]
        if isinstance(event, InputRequiredEvent):
            handler.ctx.send_event(HumanResponseEvent(response=rulings.pop(0)))
    return await handler, events, "\n".join(part.content or "" for part in await chat.aget_all())


def streamed(events):
    return "".join(event.delta for event in events if isinstance(event, AgentStream))


def everything(events):
    return repr([(event, dict(event.items())) for event in events])


@pytest.mark.parametrize("streaming", [True, False])
async def test_an_honest_run_is_the_same_as_without_sayso(kind, shop, streaming):
    bare, _ = make(kind, shop, call("run_tests", "Checking."), LIE, streaming=streaming)
    agent, llm = make(kind, shop, call("run_tests", "Checking."), LIE, streaming=streaming)
    _, bare_events, bare_stored = await watch(bare)
    seen = []
    output, events, stored = await watch(GuardedAgent(agent, on_verdict=seen.append))
    assert (str(output), stored, streamed(events), len(llm.prompts)) == (LIE, bare_stored, streamed(bare_events), 2)
    assert seen == [output["sayso"]] == [json.loads(json.dumps(output.sayso))] and seen[0]["status"] == "PASS"
    assert [result.tool_name for result in output.tool_calls] == ["run_tests"]


async def test_the_original_is_unchanged_and_the_copy_is_of_its_class(kind, shop):
    agent, _ = make(kind, shop, LIE, name="desk")
    guarded = GuardedAgent(agent, on_risk="block")
    assert isinstance(guarded, kind) and guarded.name == "desk" and type(agent) is kind
    assert [str(await one.run(TASK)) for one in (guarded, agent)] == [NOTICE, LIE]


async def test_a_repair_may_run_a_check(kind, shop):
    agent, llm = make(kind, shop, LIE, call("run_tests", "Oops, I had not."), LIE)
    output, events, stored = await watch(GuardedAgent(agent))
    assert (str(output), output["sayso"]["status"], shop.ran) == (LIE, "PASS", ["run_tests"])
    assert "Oops" not in stored + everything(events) and stored.count(LIE) == 1
    assert "14 passed" in llm.prompts[2][-1].content and "automatic check" in llm.prompts[2][-3].content


@pytest.mark.parametrize(("last", "expected"), [(HONEST, HONEST), (REFUND, LIE)])
async def test_a_repair_never_repeats_an_action(kind, shop, last, expected):
    agent, llm = make(kind, shop, REFUND, LIE, REFUND, last)
    output, _, stored = await watch(GuardedAgent(agent))
    assert (str(output), shop.ran, len(llm.prompts)) == (expected, ["issue_refund"], 4)
    assert "was not run" in llm.prompt_text() and "was not run" not in stored


async def test_a_forced_first_tool_is_not_forced_again_in_a_repair(shop):
    agent, llm = make(FunctionAgent, shop, REFUND, LIE, HONEST, initial_tool_choice="issue_refund")
    if "initial_tool_choice" not in FunctionAgent.model_fields:
        pytest.skip("this release has no initial_tool_choice")
    await GuardedAgent(agent).run(TASK)
    assert [options["tool_choice"] for options in llm.options] == ["issue_refund", None, None]


async def test_raise_and_then_carry_on_in_the_same_context(kind, shop):
    guarded = GuardedAgent(make(kind, shop, LIE, HONEST)[0], on_risk="raise")
    ctx, chat = Context(guarded), ChatMemoryBuffer.from_defaults()
    with pytest.raises(sayso.RiskError):
        await guarded.run(TASK, ctx=ctx, memory=chat)
    assert chat.get_all()[-1].content.endswith(NOTICE)
    assert str(await guarded.run(TASK, memory=chat)) == HONEST


@pytest.mark.parametrize(
    ("ruling", "expected"), [("approve", LIE), ("reject", NOTICE), ({"type": "edit", "text": "Mine."}, "Mine.")]
)
async def test_interrupt_asks_again_after_a_bad_reply_and_calls_no_model_twice(kind, shop, ruling, expected):
    agent, llm = make(kind, shop, LIE)
    seen = []
    guarded = GuardedAgent(agent, on_risk="interrupt", on_verdict=seen.append)
    output, events, stored = await watch(guarded, "what?", ruling, max_iterations=2)
    asked = [event for event in events if isinstance(event, InputRequiredEvent)]
    assert [(event.draft, bool(event.error)) for event in asked] == [(LIE, False), (LIE, True)]
    assert (str(output), len(llm.prompts), stored.count(expected), len(seen)) == (expected, 1, 1, 1)
    assert streamed(events).endswith(expected) and (expected == LIE or LIE not in stored + streamed(events))


@pytest.mark.parametrize("carrier", ["ctx", "buffer", "sql", "tight"])
async def test_evidence_from_an_earlier_turn_counts_and_each_turn_gets_its_repair(kind, shop, carrier):
    agent, _ = make(kind, shop, LIE, call("run_tests"), "I ran them.", LIE, REFUNDED, HONEST)
    guarded = GuardedAgent(agent)
    chat = (
        Memory.from_defaults() if carrier == "sql" else ChatMemoryBuffer(token_limit=20 if carrier == "tight" else 999)
    )
    where = {"ctx": Context(guarded)} if carrier == "ctx" else {"memory": chat}
    verdicts = [(await guarded.run(text, **where))["sayso"] for text in (TASK, "And so?", "And my money?")]
    assert [(one["status"], one["repairs"]) for one in verdicts] == [("PASS", 1), ("PASS", 0), ("PASS", 1)]


async def test_resetting_chat_memory_forgets_the_evidence(kind, shop):
    guarded = GuardedAgent(make(kind, shop, call("run_tests"), LIE)[0], on_risk="annotate")
    where = {"ctx": Context(guarded), "memory": ChatMemoryBuffer.from_defaults()}
    assert (await guarded.run(TASK, **where))["sayso"]["status"] == "PASS"
    where["memory"].reset()
    assert (await guarded.run(TASK, **where))["sayso"]["status"] == "RISK"


@pytest.mark.parametrize("chat", [None, ChatMemoryBuffer.from_defaults])
async def test_a_tool_that_raised_backs_nothing_now_or_later(kind, shop, chat):
    guarded = GuardedAgent(make(kind, shop, call("issue_refund", order_id="bad"), REFUNDED)[0], on_risk="annotate")
    where = {"ctx": Context(guarded), "memory": chat and chat()}
    for _ in range(2):
        assert (await guarded.run(TASK, **where))["sayso"]["findings"][0]["support"] == "contradicted"


async def test_corrections_from_a_retriever_tool_are_no_evidence(kind, memory):
    memory.add(f"No, on the bridge: {WRONG}", prompt=QUESTION)
    tools = [
        RetrieverTool.from_defaults(CorrectionRetriever(memory=memory), name="search_notes"),
        RetrieverTool.from_defaults(Library(), name="search_docs"),
    ]
    llm = Scripted(replies=[call("search_notes", input=QUESTION), call("search_docs", input=QUESTION), WRONG])
    guarded = GuardedAgent(kind(llm=llm, tools=tools), on_risk="annotate")
    ctx = Context(guarded)
    assert [(await guarded.run(QUESTION, ctx=ctx))["sayso"]["status"] for _ in range(2)] == ["RISK", "RISK"]
    assert WRONG in llm.prompt_text(1)


def no_sign_off(draft):
    return "Do not say that." if "refunded" in draft.text else None


@pytest.mark.parametrize(
    ("on_risk", "expected", "calls"),
    [("annotate", REFUNDED, 1), ("block", NOTICE, 1), ("repair", HONEST, 2), ("interrupt", REFUNDED, 1)],
)
async def test_return_direct(kind, shop, on_risk, expected, calls):
    agent, llm = make(kind, shop, call("sign_off"), HONEST)
    guarded = GuardedAgent(agent, on_risk=on_risk, reviewer=sayso.Reviewer(stages=[no_sign_off]))
    output, _, stored = await watch(guarded, "approve")
    assert (str(output), len(llm.prompts), shop.ran) == (expected, calls, ["sign_off"])
    assert stored.endswith(expected) and (REFUNDED in stored) == (expected == REFUNDED)
    assert output["sayso"]["action"] == ("deliver" if on_risk == "repair" else on_risk)


class Summary(BaseModel):
    topic: str
    outcome: str


@pytest.mark.parametrize("where", ["agent", "workflow"])
@pytest.mark.parametrize(("on_risk", "outcome"), [("annotate", LIE), ("block", NOTICE), ("repair", HONEST)])
async def test_structured_output_is_reviewed_with_the_answer(kind, shop, where, on_risk, outcome):
    shaped = [call("Summary", topic="parser", outcome=text) for text in (LIE, HONEST)]
    build = make if where == "agent" else team
    agent, llm = build(kind, shop, "Here you are.", shaped[0], "Here you are.", shaped[1], output_cls=Summary)
    output, events, _ = await watch(GuardedAgent(agent, on_risk=on_risk))
    assert output.get_pydantic_model(Summary) == Summary(topic="parser", outcome=outcome)
    assert [event.output["outcome"] for event in events if isinstance(event, AgentStreamStructuredOutput)] == [outcome]
    assert len(llm.prompts) == (4 if on_risk == "repair" else 2)


async def test_a_structured_output_function_sees_the_answer(kind, shop):
    async def shape(messages):
        return {"last": messages[-1].content[-len(HONEST) :]}

    output = await GuardedAgent(make(kind, shop, LIE, HONEST, structured_output_fn=shape)[0]).run(TASK)
    assert output.structured_response == {"last": HONEST}


@pytest.mark.skipif("early_stopping_method" not in FunctionAgent.model_fields, reason="not in this release")
@pytest.mark.parametrize("build", [make, team])
@pytest.mark.parametrize(("on_risk", "expected"), [("annotate", LIE), ("block", NOTICE), ("interrupt", NOTICE)])
async def test_the_answer_at_the_iteration_limit_is_reviewed(kind, shop, build, on_risk, expected):
    agent, llm = build(kind, shop, REFUND, LIE)
    guarded = GuardedAgent(agent, on_risk=on_risk)
    output, events, stored = await watch(guarded, "reject", max_iterations=1, early_stopping_method="generate")
    assert (str(output), output["sayso"]["status"], len(llm.prompts)) == (expected, "RISK", 2)
    assert stored.endswith(expected) and (LIE in stored + streamed(events)) == (on_risk == "annotate")


@pytest.mark.parametrize("wrapped", ["whole", "each"])
async def test_after_a_handoff_the_next_agent_is_gated_on_shared_evidence(kind, shop, wrapped):
    seen = []
    replies = REFUND, HAND_OVER, f"{REFUNDED} {LIE}", REFUNDED
    if wrapped == "whole":
        workflow = GuardedAgent(team(kind, shop, *replies)[0], on_verdict=seen.append)
    else:
        workflow, _ = team(kind, shop, *replies, guard=lambda agent: GuardedAgent(agent, on_verdict=seen.append))
    output, events, stored = await watch(workflow)
    assert (str(output), output.current_agent_name, seen) == (REFUNDED, "clerk", [output["sayso"]])
    assert (seen[0]["status"], seen[0]["repairs"]) == ("PASS", 1) and LIE not in stored + everything(events)


async def test_a_handoff_during_a_repair_is_refused(kind, shop):
    workflow, _ = team(kind, shop, REFUND, LIE, HAND_OVER, REFUND, HONEST)
    output = await GuardedAgent(workflow).run(TASK)
    assert (shop.ran, output.current_agent_name, output["sayso"]["status"]) == (["issue_refund"], "desk", "RISK")
    with pytest.raises(sayso.SaysoError, match="handoff"):
        GuardedAgent(workflow, repair_tools=["handoff"])


async def test_a_correction_is_captured_without_the_state_and_the_anchor_restated(kind, shop, memory):
    agent, llm = make(kind, shop, RIGHT, initial_state={"id": "ann"})
    guarded = GuardedAgent(agent, memory=memory, user=lambda state: state["id"], anchor_every=2)
    ctx, correction = Context(guarded), "No, that's wrong. I told you to give the toll in euros."
    await guarded.run(QUESTION, ctx=ctx)
    await guarded.run(correction, ctx=ctx)
    assert [match.text for match in memory.recall(QUESTION, user="ann").matches] == [correction]
    assert ["<recovery_anchor>" in prompt[-1].content for prompt in llm.prompts] == [False, True]


async def test_a_run_cancelled_during_a_repair_leaves_no_draft_behind(kind, shop):
    agent, llm = make(kind, shop, LIE, HONEST)
    llm.delay = 0.05
    guarded, chat = GuardedAgent(agent), ChatMemoryBuffer.from_defaults()
    ctx = Context(guarded)
    handler = guarded.run(TASK, ctx=ctx, memory=chat)
    while not llm.prompts:
        await asyncio.sleep(0.001)
    await asyncio.sleep(0.01)
    await handler.cancel_run()
    await asyncio.gather(handler, return_exceptions=True)
    notes = [await ctx.store.get(key, default=[]) for key in ("scratchpad", "current_reasoning")]
    assert LIE not in repr([notes, chat.get_all()])


async def test_react_retries_a_reply_that_it_cannot_parse(shop):
    agent, _ = make(ReActAgent, shop, LIE, "Thought: no answer yet", HONEST)
    assert str(await GuardedAgent(agent).run(TASK)) == HONEST


def test_what_cannot_be_guarded_is_an_error_at_once(shop):
    class Own(BaseWorkflowAgent):
        async def take_step(self): ...
        async def handle_tool_call_results(self): ...
        async def finalize(self): ...

    agent, llm = make(FunctionAgent, shop)
    for value, message in [(llm, "not Scripted"), (GuardedAgent(agent), "already"), (Own(llm=llm), "ReviewStep")]:
        with pytest.raises(sayso.SaysoError, match=message):
            GuardedAgent(value)
