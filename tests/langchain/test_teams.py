"""A guarded agent, chain or query engine inside another agent's tool."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from sayso_langchain import SaysoMiddleware, guard

from tests.langchain.conftest import Library
from tests.support.langchain_models import Scripted, call

THREAD = {"configurable": {"thread_id": "1"}}
ASK = {"messages": [("user", "Please refund orders A1 and B2.")]}


@tool
def issue_refund(order_id: str) -> str:
    """Refund an order."""
    return f'{{"order_id": "{order_id}", "status": "{"refunded" if order_id == "A1" else "declined"}"}}'


def clerk(messages):
    """Refunds the order that it is asked about, and says that it worked."""
    order = next(message.text for message in messages if message.type == "human")[-2:]
    return f"I have refunded order {order}." if messages[-1].type == "tool" else call("issue_refund", order_id=order)


def both(name, **arguments):
    calls = [call(name, description=f"Refund order {order}", **arguments) for order in ("A1", "B2")]
    return AIMessage("", tool_calls=[one.tool_calls[0] for one in calls])


def deep_team(replies):
    create = pytest.importorskip("deepagents").create_deep_agent
    member = {"name": "clerk", "description": "Refunds.", "system_prompt": "Refund.", "tools": [issue_refund]}
    member.update(model=Scripted(replies=clerk), middleware=[SaysoMiddleware(on_risk="annotate")])
    model = Scripted(replies=[both("task", subagent_type="clerk"), *replies])
    middleware = [SaysoMiddleware(on_risk="annotate")]
    return create(model, subagents=[member], middleware=middleware, checkpointer=InMemorySaver())


def plain_team(replies):
    inner = create_agent(Scripted(replies=clerk), [issue_refund], middleware=[SaysoMiddleware(on_risk="annotate")])

    @tool
    def ask_clerk(description: str) -> str:
        """Hand a task to the clerk."""
        return inner.invoke({"messages": [description]})["messages"][-1].text

    model, middleware = Scripted(replies=[both("ask_clerk"), *replies]), [SaysoMiddleware(on_risk="annotate")]
    return create_agent(model, [ask_clerk], middleware=middleware, checkpointer=InMemorySaver())


@pytest.mark.parametrize("team", [deep_team, plain_team])
@pytest.mark.parametrize(("order", "support"), [("A1", "supported"), ("B2", "contradicted")])
async def test_parallel_subagents_back_or_contradict_the_report(invoke, team, order, support):
    agent = team([f"I have refunded order {order}."])
    verdict = (await invoke(agent, ASK, THREAD))["sayso"]
    claim = verdict["claims"][0]
    assert (claim["support"], claim["evidence"]["tool"], verdict["degraded"]) == (support, "issue_refund", [])
    assert [one["status"] for one in verdict["subagents"]] == ["PASS", "RISK"]
    later = (await invoke(agent, {"messages": ["What did you do?"]}, THREAD))["sayso"]
    assert (later["claims"][0]["support"], "subagents" in later) == (support, False)


@pytest.mark.parametrize(("toll", "status"), [("$9", "PASS"), ("$47", "RISK")])
def test_an_inner_answer_at_risk_is_no_evidence(toll, status):
    answer = f"The toll is {toll}."
    inner = guard(Library() | (lambda found: found[0].page_content) | Scripted(replies=[answer]))

    @tool
    def ask_library(question: str) -> str:
        """Look something up."""
        return inner.invoke(question).text

    model = Scripted(replies=[call("ask_library", question="Toll?"), answer])
    agent = create_agent(model, [ask_library], middleware=[SaysoMiddleware(on_risk="annotate")])
    assert agent.invoke({"messages": ["What is the toll?"]})["sayso"]["status"] == status
