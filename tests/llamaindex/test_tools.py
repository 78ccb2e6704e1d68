"""The application's tools reach the gate from every wrapper."""

import json

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.llms import ChatMessage, ImageBlock, TextBlock
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context
from sayso_llamaindex import GateEvaluator, GateEventHandler, GuardedAgent

from tests.support.gate_spy import Counting
from tests.support.llamaindex_models import Scripted, call

ASK, SAYS, DONE = "Please refund order A1.", "Refund an order.", "I've refunded your order."
CALL = call("zx9", order_id="A1")


def zx9(order_id: str) -> str:
    """Refund an order."""
    return "ok"


async def test_a_direct_answer_is_judged_with_its_tool_which_the_context_does_not_hold(gate_inputs):
    tool = FunctionTool.from_defaults(zx9, return_direct=True)
    agent = GuardedAgent(FunctionAgent(llm=Scripted(replies=[CALL]), tools=[tool]))
    await agent.run(ASK, ctx=(ctx := Context(agent)))
    assert [given.tools["zx9"].description for given in gate_inputs] == [SAYS]
    assert ASK in (stored := json.dumps(ctx.to_dict())) and SAYS not in stored


async def test_after_a_handoff_the_first_agents_tool_is_still_known(gate_inputs):
    llm = Scripted(replies=[CALL, call("handoff", to_agent="desk", reason="done"), DONE])
    clerk = FunctionAgent(llm=llm, tools=[zx9], name="clerk", description="Acts.")
    desk = FunctionAgent(llm=llm, name="desk", description="Answers.")
    output = await GuardedAgent(AgentWorkflow([clerk, desk], root_agent="clerk"), on_risk="annotate").run(ASK)
    assert (output.current_agent_name, gate_inputs[0].tools["zx9"].description) == ("desk", SAYS)
    assert output["sayso"]["status"] == "PASS"


async def test_the_observer_sees_the_tools_of_a_call_and_not_of_the_one_before(gate_inputs, monkeypatch):
    monkeypatch.setattr(get_dispatcher(), "event_handlers", [GateEventHandler()])
    llm = Scripted(replies=[CALL, DONE])
    await FunctionAgent(llm=llm, tools=[zx9]).run(ASK)
    llm.chat_with_tools([FunctionTool.from_defaults(zx9)], ASK)
    llm.complete(ASK)
    described = [[tool.description for tool in given.tools.values()] for given in gate_inputs]
    assert described == [[SAYS], [SAYS], []]


async def test_the_evaluator_takes_tools():
    agent = FunctionAgent(llm=Scripted(replies=[CALL, DONE]), tools=[zx9])
    output = await agent.run(ASK)
    assert (await GateEvaluator(gate=Counting()).aevaluate_response(ASK, output, tools=agent.tools)).passing
    lookup = FunctionTool.from_defaults(zx9, description="Look up the refund policy.")
    assert (await GateEvaluator().aevaluate_response(ASK, output, tools=[lookup])).passing is False
    assert "not int" in GateEvaluator().evaluate(ASK, DONE, tools=[7]).invalid_reason


@pytest.mark.parametrize(("blocks", "status"), [([], "RISK"), ([ImageBlock(url="https://a.test/1.png")], "PASS")])
async def test_an_attachment_counts_as_something_to_look_at(blocks, status):
    agent = GuardedAgent(FunctionAgent(llm=Scripted(replies=["I inspected the parcel."])), on_risk="annotate")
    asked = ChatMessage(blocks=[TextBlock(text="Is the parcel damaged?"), *blocks])
    assert (await agent.run(asked))["sayso"]["status"] == status
