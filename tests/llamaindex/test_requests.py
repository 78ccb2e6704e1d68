"""Requests only grow at the end, and what is hidden in them is never taken for the conversation."""

from itertools import pairwise

import pytest
from llama_index.core.agent.workflow import AgentInput, FunctionAgent, ReActAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.workflow import Context
from sayso_llamaindex import GuardedAgent, GuardedChatEngine, ReviewStep
from sayso_llamaindex._agent_turn import AgentTurn

from sayso.review._replay import RECORD
from tests.llamaindex.conftest import CORRECTION, HONEST, LIE, QUESTION, RIGHT, TASK, WRONG
from tests.llamaindex.test_agent import REFUND, REFUNDED, everything, make, watch
from tests.llamaindex.test_chat import chat_engine
from tests.support.llamaindex_models import Scripted, call


def grows(llm):
    sent = [[message.model_dump() for message in prompt] for prompt in llm.prompts]
    return all(new[: len(old)] == old for old, new in pairwise(sent))


@pytest.mark.parametrize("ending", ["annotate", "block", "interrupt"])
async def test_later_turns_replay_guidance_drafts_and_refused_calls(shop, memory, ending):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    replies = REFUNDED, REFUND, call("run_tests"), HONEST, REFUNDED, REFUND, REFUND, "Hello."
    agent, llm = make(FunctionAgent, shop, *replies)
    guarded = GuardedAgent(agent, memory=memory, user="ann", anchor_every=2, on_exhausted=ending)
    chat = ChatMemoryBuffer(token_limit=9999)
    for question in (QUESTION, TASK, "Hello?"):
        _, events, stored = await watch(guarded, "reject", message=question, memory=chat)
    assert grows(llm) and len(llm.prompts) == len(replies) and shop.ran == ["run_tests"]
    assert [message.role for message in llm.prompts[2][-2:]] == ["assistant", "tool"]
    for hidden in (CORRECTION, "recovery_anchor", "automatic check", "was not run"):
        assert hidden in llm.prompt_text() and hidden not in stored + everything(events)
    assert "sayso_" not in repr(llm.prompts)
    assert [len(event.input) for event in events if isinstance(event, AgentInput)] == [len(chat.get_all()) - 1]


async def test_a_react_turn_grows_through_two_repairs_a_refusal_and_a_lookup(shop):
    agent, llm = make(ReActAgent, shop, REFUNDED, REFUND, call("run_tests"), REFUNDED, HONEST)
    assert str(await GuardedAgent(agent, max_repairs=2).run(TASK)) == HONEST
    assert grows(llm) and [message.role for message in llm.prompts[-1][1:]] == ["user", *["assistant", "user"] * 4]


async def test_the_answer_carries_its_record_to_a_history_that_the_caller_builds(shop):
    agent, llm = make(FunctionAgent, shop, LIE, HONEST)
    guarded = GuardedAgent(agent)
    answer = (await guarded.run(TASK)).response
    history = [ChatMessage(content=TASK), ChatMessage.model_validate_json(answer.model_dump_json())]
    await guarded.run("Thanks.", chat_history=history)
    assert grows(llm) and len(llm.prompts[-1]) == 5


async def test_hidden_text_is_no_evidence_and_no_correction(shop, memory):
    memory.add(f"No, on the bridge: {WRONG}", prompt=QUESTION, user="ann")
    agent, _ = make(FunctionAgent, shop, REFUND, *["The refund was $12.", "The refund was $25."] * 2)
    guarded, chat = GuardedAgent(agent, memory=memory, user="ann"), ChatMemoryBuffer.from_defaults()
    verdicts = [(await guarded.run(QUESTION, memory=chat))["sayso"] for _ in range(2)]
    assert [(verdict["repairs"], verdict["memory"]["recorded"]) for verdict in verdicts] == [(1, [])] * 2


async def test_a_request_that_failed_is_not_replayed(shop):
    agent, llm = make(FunctionAgent, shop, LIE, RuntimeError("too long"), HONEST)
    guarded, chat = GuardedAgent(agent), ChatMemoryBuffer.from_defaults()
    for question in (TASK, "Sure?"):
        await guarded.run(question, memory=chat)
    assert [message.content for message in llm.prompts[-1]] == [TASK, LIE, "Sure?"]


async def test_a_damaged_record_degrades_the_turn(shop):
    history = [ChatMessage(content=TASK), ChatMessage(HONEST, role="assistant", additional_kwargs={RECORD: "z1:x"})]
    output = await GuardedAgent(make(FunctionAgent, shop, HONEST)[0]).run("Sure?", chat_history=history)
    assert (str(output), output["sayso"]["degraded"][0]["part"]) == (HONEST, "history")


async def test_a_turn_that_the_last_release_stored_is_read(shop):
    ctx = Context(make(FunctionAgent, shop)[0])
    await ctx.store.set("sayso_turn", {"question": TASK, "answer": LIE, "after": 2})
    assert (await AgentTurn.load(ctx)).answer == LIE


async def test_a_workflows_repair_prompt_only_adds_to_the_conversation(memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    review = ReviewStep(on_risk="repair", memory=memory, user="ann")
    messages = [ChatMessage("Be brief.", role="system"), ChatMessage(QUESTION)]
    prompt = (await review((await review.begin(QUESTION, messages=messages)).redraft(WRONG, sources=[RIGHT]))).prompt
    assert prompt[:2] == messages and CORRECTION in prompt[-1].content and RIGHT in prompt[-1].content


class Hosting(Scripted):
    mcp_servers: list


@pytest.mark.parametrize(("allowed", "calls"), [((), 1), (["shop"], 2)])
async def test_no_repair_is_asked_of_a_model_whose_own_tools_cannot_be_stopped(kind, allowed, calls):
    options = {"on_risk": "repair", "repair_tools": allowed}
    llms = [Hosting(replies=[LIE, HONEST], mcp_servers=[{"name": "shop"}]) for _ in range(2)]
    verdicts = [
        (await GuardedAgent(kind(llm=llms[0]), **options).run(TASK))["sayso"],
        GuardedChatEngine(chat_engine("simple", llms[1]), **options).chat(TASK).metadata["sayso"],
    ]
    assert [len(llm.prompts) for llm in llms] == [calls] * 2
    assert [[one["part"] for one in verdict["degraded"]] for verdict in verdicts] == [[] if allowed else ["repair"]] * 2
