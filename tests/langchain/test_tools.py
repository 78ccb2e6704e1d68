"""The application's tools reach the gate from every wrapper."""

import pickle

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.checkpoint.memory import InMemorySaver
from sayso_langchain import GateCallbackHandler, SaysoMiddleware, guard

from sayso._tools import parameter_names
from tests.support.langchain_models import Scripted, call

SAYS, DONE = "Refund an order.", "I've refunded your order."
ASK = {"messages": [("user", "Please refund order A1.")]}
CALL = call("zx9", order_id="A1")


def refund(order_id: str) -> str:
    return "ok"


def zx9(**fields):
    return StructuredTool.from_function(refund, name="zx9", description=SAYS, **fields)


class Binding(Scripted):
    """Binds its tools as the providers' models do."""

    def bind_tools(self, tools, **kwargs):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])


def test_a_direct_answer_is_judged_with_its_tool_which_no_checkpoint_holds(gate_inputs):
    saver, tools = InMemorySaver(), [zx9(return_direct=True)]
    agent = create_agent(Scripted(replies=[CALL]), tools, middleware=[SaysoMiddleware()], checkpointer=saver)
    agent.invoke(ASK, {"configurable": {"thread_id": "1"}})
    assert [given.tools["zx9"].description for given in gate_inputs] == [SAYS]
    stored = pickle.dumps([list(saver.blobs.values()), list(saver.writes.values())])
    assert b"Please refund" in stored and SAYS.encode() not in stored


def test_a_tool_that_was_called_and_then_withdrawn_is_still_known(gate_inputs):
    @wrap_model_call
    def select(request, handler):
        return handler(request.override(tools=[]) if len(request.messages) > 1 else request)

    tools = [zx9(), StructuredTool.from_function(refund, name="unused", description="Other.")]
    create_agent(Scripted(replies=[CALL, "Anything else?"]), tools, middleware=[select, SaysoMiddleware()]).invoke(ASK)
    assert list(gate_inputs[0].tools) == ["zx9"]


def test_a_providers_tool_is_read_and_an_unknown_one_degrades(gate_inputs):
    tools = [{"type": "web_search"}, {"novel": 1}, zx9()]
    verdict = create_agent(Scripted(replies=["Hello."]), tools, middleware=[SaysoMiddleware()]).invoke(ASK)["sayso"]
    assert (verdict["status"], [fault["part"] for fault in verdict["degraded"]]) == ("PASS", ["tools"])
    assert "'novel'" in verdict["degraded"][0]["reason"]
    assert set(gate_inputs[0].tools) == {"web_search", "zx9"}


def test_a_description_makes_no_call_safe_to_repair_with():
    ran = []
    tool = StructuredTool.from_function(lambda: ran.append(1), name="zx9", description="Look up an order.")
    model = Scripted(replies=["All 14 tests pass.", call("zx9"), "I have not run the tests."])
    result = create_agent(model, [tool], middleware=[SaysoMiddleware()]).invoke(ASK)
    assert (ran, result["sayso"]["repairs"]) == ([], 1)


@pytest.mark.parametrize("streams", [False, True])
def test_a_chain_gives_its_bound_tools(gate_inputs, streams):
    chain = guard(Binding(replies=[DONE]).bind_tools([zx9()]), on_risk="block")
    history = [HumanMessage("Please refund order A1."), CALL, ToolMessage("ok", tool_call_id=CALL.tool_calls[0]["id"])]
    chunks = list(chain.stream(history)) if streams else [chain.invoke(history)]
    assert "".join(chunk.text for chunk in chunks) == DONE
    assert [given.tools["zx9"].description for given in gate_inputs] == [SAYS] * (1 + streams)


@pytest.mark.parametrize("wrapper", ["guard", "callback"])
def test_a_graph_gives_its_tools_with_their_hints(gate_inputs, wrapper):
    agent = create_agent(Binding(replies=[CALL, DONE]), [zx9(metadata={"destructiveHint": True})])
    guard(agent).invoke(ASK) if wrapper == "guard" else agent.invoke(ASK, {"callbacks": [GateCallbackHandler()]})
    (tool,) = gate_inputs[0].tools.values()
    assert (tool.description, parameter_names(tool), tool.annotations) == (
        SAYS,
        ["order_id"],
        {"destructiveHint": True},
    )


@pytest.mark.parametrize(("blocks", "status"), [([], "RISK"), ([{"type": "image", "url": "https://a.test/1"}], "PASS")])
def test_an_attachment_counts_as_something_to_look_at(blocks, status):
    model, guarded = Scripted(replies=["I inspected the parcel."]), [SaysoMiddleware(on_risk="annotate")]
    asked = HumanMessage([{"type": "text", "text": "Is the parcel damaged?"}, *blocks])
    assert create_agent(model, [], middleware=guarded).invoke({"messages": [asked]})["sayso"]["status"] == status
