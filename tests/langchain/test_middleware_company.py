"""The middleware beside LangChain's own middleware, and on turns that do not end in a plain message."""

from dataclasses import dataclass

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    dynamic_prompt,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel
from sayso_langchain import SaysoMiddleware

import sayso
from sayso.review._options import NOTICE
from tests.langchain.conftest import ASK, HONEST, LIE
from tests.support.judges import RUBRIC, scripted_judge
from tests.support.langchain_models import Scripted, call

THREAD = {"configurable": {"thread_id": "1"}}
either_order = pytest.mark.parametrize("order", [1, -1], ids=["listed last", "listed first"])


class Report(BaseModel):
    summary: str
    title: str = "Parser"


@dataclass
class Context:
    user_id: str | None


@tool(return_direct=True)
def final_answer(text: str) -> str:
    """Answer the user."""
    return text


def summariser(summary="Work went on."):
    return SummarizationMiddleware(Scripted(replies=[summary]), trigger=("messages", 3), keep=("messages", 1))


@either_order
async def test_a_fallback_model_is_muted_too(stream, order):
    middleware = [ModelFallbackMiddleware(Scripted(replies=[LIE, HONEST])), SaysoMiddleware()][::order]
    agent = create_agent(Scripted(replies=[OSError("down")]), middleware=middleware)
    assert [message.text for message, _ in await stream(agent, ASK, stream_mode="messages")] == [HONEST]


@either_order
def test_retry_middleware_does_not_take_a_risk_for_an_outage(order):
    model = Scripted(replies=[LIE])
    middleware = [ModelRetryMiddleware(initial_delay=0), SaysoMiddleware(on_risk="raise")][::order]
    with pytest.raises(sayso.RiskError):
        create_agent(model, middleware=middleware).invoke(ASK)
    assert len(model.prompts) == 1


@either_order
def test_a_limit_notice_does_not_pass_for_a_repair(shop, order):
    model = Scripted(replies=["Your refund has been issued.", call("run_tests"), HONEST])
    middleware = [ModelCallLimitMiddleware(run_limit=1), SaysoMiddleware()][::order]
    result = create_agent(model, shop.tools, middleware=middleware).invoke(ASK)
    assert "limit" in result["messages"][-1].text
    assert (result["sayso"]["status"], result["sayso"]["degraded"][0]["part"]) == ("RISK", "repair")


@either_order
def test_evidence_survives_summarisation(shop, order):
    model = Scripted(replies=[call("run_tests"), call("frobnicate"), LIE, LIE])
    middleware = [summariser(), SaysoMiddleware()][::order]
    agent = create_agent(model, shop.tools, middleware=middleware, checkpointer=InMemorySaver())
    for _ in range(2):
        result = agent.invoke(ASK, THREAD)
        assert "14 passed" not in str(result["messages"])
        assert (result["sayso"]["status"], result["sayso"]["repairs"]) == ("PASS", 0)


def test_a_summary_is_not_evidence(shop):
    model = Scripted(replies=[call("frobnicate"), "The total is $4,812."])
    middleware = [summariser("The total is $4,812."), SaysoMiddleware(on_risk="annotate")]
    assert create_agent(model, shop.tools, middleware=middleware).invoke(ASK)["sayso"]["status"] == "RISK"


@either_order
def test_figures_from_a_dynamic_prompt_are_evidence(shop, order):
    prompt = dynamic_prompt(lambda request: "The late fee is $4,812.")
    model = Scripted(replies=[call("frobnicate"), "The late fee is $4,812."])
    agent = create_agent(model, shop.tools, middleware=[prompt, SaysoMiddleware(on_risk="annotate")][::order])
    assert agent.invoke(ASK)["sayso"]["status"] == "PASS"


def test_a_repair_stays_restricted_across_a_pause_for_tool_approval(shop):
    model = Scripted(replies=[LIE, call("run_tests"), call("issue_refund", order_id="A1"), "14 tests passed."])
    middleware = [HumanInTheLoopMiddleware({"run_tests": True}), SaysoMiddleware()]
    agent = create_agent(model, shop.tools, middleware=middleware, checkpointer=InMemorySaver())
    agent.invoke(ASK, THREAD)
    result = agent.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert (shop.ran, result["sayso"]["status"]) == (["run_tests"], "PASS")


async def test_a_direct_tool_answer_is_checked_and_repaired(invoke):
    model = Scripted(replies=[call("final_answer", text=LIE), HONEST])
    result = await invoke(create_agent(model, [final_answer], middleware=[SaysoMiddleware()]), ASK)
    assert (result["messages"][-1].text, result["sayso"]["repairs"]) == (HONEST, 1)
    assert not any("14" in message.text for message in result["messages"])


@pytest.mark.parametrize(
    ("text", "on_risk", "last", "action"),
    [(HONEST, "block", HONEST, "deliver"), (LIE, "annotate", LIE, "annotate"), (LIE, "block", NOTICE, "block")],
)
def test_each_policy_applies_to_a_direct_tool_answer(text, on_risk, last, action):
    model = Scripted(replies=[call("final_answer", text=text)])
    result = create_agent(model, [final_answer], middleware=[SaysoMiddleware(on_risk=on_risk)]).invoke(ASK)
    assert (result["messages"][-1].text, result["sayso"]["action"], len(model.prompts)) == (last, action, 1)


STRATEGIES = {
    "tool": (ToolStrategy(Report), lambda text: call("Report", summary=text)),
    "provider": (ProviderStrategy(Report), lambda text: Report(summary=text).model_dump_json()),
}


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("on_risk", "summary"), [("repair", HONEST), ("block", NOTICE), ("annotate", LIE)])
async def test_structured_output_is_checked_and_keeps_its_type(invoke, strategy, on_risk, summary):
    form, reply = STRATEGIES[strategy]
    model = Scripted(replies=[reply(LIE), reply(HONEST)])
    result = await invoke(create_agent(model, response_format=form, middleware=[SaysoMiddleware(on_risk=on_risk)]), ASK)
    assert result["structured_response"] == Report(summary=summary)
    assert ("All 14" in str(result["messages"])) == (on_risk == "annotate")


def test_an_approved_structured_answer_comes_back_whole():
    model = Scripted(replies=[call("Report", summary=LIE)])
    middleware = [SaysoMiddleware(on_risk="interrupt")]
    agent = create_agent(
        model, response_format=ToolStrategy(Report), middleware=middleware, checkpointer=InMemorySaver()
    )
    assert agent.invoke(ASK, THREAD)["structured_response"].summary != LIE
    assert agent.invoke(Command(resume="approve"), THREAD)["structured_response"] == Report(summary=LIE)


def remembering(memory, replies, extra=(), **options):
    model = Scripted(replies=replies)
    middleware = [SaysoMiddleware(memory=memory, user=lambda context: context.user_id, **options), *extra]
    return create_agent(model, system_prompt="Be brief.", middleware=middleware), model


@pytest.mark.parametrize("context", [None, Context(None), Context("")])
def test_with_no_user_id_nothing_is_recalled_and_the_result_says_so(memory, context):
    memory.add("Use the parser generator.", prompt=ASK["messages"][0][1])
    agent, model = remembering(memory, [HONEST])
    assert agent.invoke(ASK, context=context)["sayso"]["memory"]["status"] == "no_user"
    assert "generator" not in model.prompt_text()


def test_guidance_is_not_evidence_and_repair_messages_are_not_stored(memory, shop):
    memory.add("The parser bug cost $4,812.", prompt=ASK["messages"][0][1], user="ana")
    model = Scripted(replies=[call("frobnicate"), "The cost is $4,812."])
    result = create_agent(model, shop.tools, middleware=[SaysoMiddleware(memory=memory, user="ana")]).invoke(ASK)
    assert "$4,812" in model.prompts[0][0].text
    assert (result["sayso"]["status"], result["sayso"]["repairs"]) == ("RISK", 1)
    assert len(memory.list(user="ana")) + len(memory.pending("ana")) == 1


def test_guidance_that_later_middleware_drops_is_reported(memory):
    memory.add("Use the parser generator.", prompt=ASK["messages"][0][1], user="ana")

    def replace(request, handler):
        return handler(request.override(messages=[HumanMessage("Other.")]))

    agent, _ = remembering(memory, [HONEST], [wrap_model_call(replace)])
    assert agent.invoke(ASK, context=Context("ana"))["sayso"]["degraded"][0]["part"] == "guidance"


@pytest.mark.parametrize(("extra", "every", "due"), [([], 3, [3, 6]), ([summariser()], 50, [2, 3, 4, 5, 6])])
def test_the_anchor_is_restated_every_n_turns_and_after_summarisation(extra, every, due):
    model = Scripted(replies=["Noted."])
    agent = create_agent(model, middleware=[*extra, SaysoMiddleware(anchor_every=every)], checkpointer=InMemorySaver())
    for text in ["Port the importer to Rust. Don't touch the schema.", *["Go on."] * 5]:
        agent.invoke({"messages": [("user", text)]}, THREAD)
    anchored = [
        prompt[-1].text.startswith("Go on.") and "touch the schema" in prompt[-1].text for prompt in model.prompts
    ]
    assert [turn for turn, found in enumerate(anchored, 1) if found] == due


async def test_rubric_feedback_is_acted_on_and_the_judge_never_streams(stream):
    judge = scripted_judge(lambda prompt: 2 if "Vague" in prompt else 9)

    def reply(messages):
        text = "\n".join(message.text for message in messages)
        return judge(text) if '"clarity"' in text else "Clear words." if "Clarity" in text else "Vague words."

    agent = create_agent(Scripted(replies=reply), middleware=[SaysoMiddleware(rubric=RUBRIC, minimum_score=7)])
    assert [message.text for message, _ in await stream(agent, ASK, stream_mode="messages")] == ["Clear words."]
    assert len(judge.prompts) == 4


@either_order
def test_an_outage_notice_does_not_pass_for_a_repair(order):
    middleware = [ModelRetryMiddleware(initial_delay=0), SaysoMiddleware(on_exhausted="block")][::order]
    result = create_agent(Scripted(replies=[LIE, OSError("down")]), middleware=middleware).invoke(ASK)
    assert (result["messages"][-1].text, result["sayso"]["degraded"][0]["reason"]) == (NOTICE, "OSError: down")


async def test_an_agent_that_is_a_tool_of_another_streams_no_draft(stream):
    inner = create_agent(Scripted(replies=[LIE, HONEST]), middleware=[SaysoMiddleware()])

    @tool
    def ask_colleague() -> str:
        """Hand the task on."""
        return inner.invoke(ASK)["messages"][-1].text

    outer = create_agent(
        Scripted(replies=[call("ask_colleague"), "Noted."]), [ask_colleague], middleware=[SaysoMiddleware()]
    )
    streamed = str(await stream(outer, ASK, stream_mode=["messages", "updates"], subgraphs=True))
    assert (LIE in streamed, HONEST in streamed) == (False, True)
