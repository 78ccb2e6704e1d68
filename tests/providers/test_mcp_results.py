"""The results of a real MCP server, through each framework's own client."""

import pytest

from tests.support.mcp_server import DECLINED, REFUNDABLE

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

REFUNDED = "Your refund has been issued."
ORDERS = pytest.mark.parametrize(("order", "support"), [(REFUNDABLE, "supported"), (DECLINED, "contradicted")])


def rulings(reports):
    return [(claim["support"], claim["evidence"]["tool"]) for report in reports for claim in report["claims"]]


@ORDERS
async def test_in_langchain(mcp_shop, order, support):
    client = pytest.importorskip("langchain_mcp_adapters.client")
    from langchain.agents import create_agent
    from sayso_langchain import SaysoMiddleware

    from tests.support.langchain_models import Scripted, call

    shop = client.MultiServerMCPClient({"shop": {"transport": "streamable_http", "url": mcp_shop.url}})
    model, reports = Scripted(replies=[call("issue_refund", order_id=order), REFUNDED]), []
    guard = SaysoMiddleware(on_risk="annotate", on_verdict=reports.append)
    agent = create_agent(model, await shop.get_tools(), middleware=[guard])
    first = await agent.ainvoke({"messages": [("user", f"Refund order {order}.")]})
    await agent.ainvoke({"messages": [*first["messages"], ("user", "Did it go through?")]})
    assert rulings(reports) == [(support, "issue_refund")] * 2
    assert mcp_shop.calls == ["issue_refund"]


@ORDERS
@pytest.mark.parametrize("kind", ["FunctionAgent", "ReActAgent"])
async def test_in_llamaindex_and_in_a_later_run_on_the_same_memory(mcp_shop, kind, order, support):
    mcp = pytest.importorskip("llama_index.tools.mcp")
    from llama_index.core.agent import workflow
    from llama_index.core.memory import ChatMemoryBuffer
    from sayso_llamaindex import GuardedAgent

    from tests.support.llamaindex_models import Scripted, call

    tools = await mcp.McpToolSpec(mcp.BasicMCPClient(mcp_shop.url)).to_tool_list_async()
    llm, reports = Scripted(replies=[call("issue_refund", order_id=order), REFUNDED]), []
    agent = GuardedAgent(getattr(workflow, kind)(llm=llm, tools=tools), on_risk="annotate", on_verdict=reports.append)
    memory = ChatMemoryBuffer.from_defaults()
    for question in (f"Refund order {order}.", "Did it go through?"):
        await agent.run(question, memory=memory)
    assert rulings(reports) == [(support, "issue_refund")] * 2
    shown = '{"output": "Refunded order A1723.", "order_id": "A1723", "amount": 49.5, "reference": "RF-88213"}'
    expected = shown if order == REFUNDABLE else "The card is closed."
    assert [report["claims"][0]["evidence"]["text"] for report in reports] == [expected] * 2
