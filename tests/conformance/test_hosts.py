"""Every wrapper with what stands around it in production: a provider's package, an MCP server, a subagent."""

import pytest

from tests.conformance.apps import REFUND
from tests.conformance.langchain_apps import Graph
from tests.conformance.llamaindex_apps import LlamaIndexApp
from tests.conformance.matrix import scenario
from tests.conformance.test_scenarios import HONEST, LIE, QUESTION
from tests.support.chat_models import LANGCHAIN
from tests.support.langchain_models import KNOWS_ITS_RUN
from tests.support.mcp_server import DECLINED, REFUNDABLE

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


def asynchronous(mode):
    return mode.startswith(("a", "run"))


@scenario("An MCP result backs or contradicts the claim", needs="is_agent", modes=asynchronous, most_modes=1)
@pytest.mark.parametrize(
    ("order", "support", "shown"), [(REFUNDABLE, "supported", "Refunded"), (DECLINED, "contradicted", "card is closed")]
)
async def test_mcp_result(make, mcp_shop, order, support, shown):
    app = make([REFUND, LIE], tool=await make.func.mcp_tool("issue_refund", mcp_shop.url), on_risk="annotate")
    app.order = order
    for text in (f"Refund order {order}.", "Did it go through?"):
        (claim,) = (await app.ask(text)).verdict["claims"]
        assert (claim["support"], claim["evidence"]["tool"]) == (support, "issue_refund")
        assert shown in claim["evidence"]["text"]
    # LangChain's client keeps a result's structured content from the model.
    assert ("RF-88213" in claim["evidence"]["text"]) == (order == REFUNDABLE and isinstance(app, LlamaIndexApp))
    assert mcp_shop.calls == ["issue_refund"]


@scenario("An MCP tool that acts does not run in a repair", needs="is_agent", modes=asynchronous, most_modes=1)
async def test_mcp_action_in_a_repair(make, mcp_shop):
    tool = await make.func.mcp_tool("get_return_label", mcp_shop.url)
    outcome = await make([LIE, REFUND, HONEST], tool=tool, on_risk="repair").ask(QUESTION)
    assert (outcome.answer, mcp_shop.calls) == (HONEST, [])


@scenario("A subagent's calls back or contradict its parent", needs="is_agent", modes=asynchronous, most_modes=1)
@pytest.mark.parametrize(("status", "support"), [("refunded", "supported"), ("declined", "contradicted")])
async def test_subagent(make, status, support):
    if issubclass(make.func, Graph) and not KNOWS_ITS_RUN:
        pytest.skip("this LangGraph does not tell one run from another")

    def issue_refund(order_id: str) -> str:
        """Refund an order."""
        return f'{{"order_id": "{order_id}", "status": "{status}"}}'

    async def ask_clerk(order_id: str) -> str:
        """Hand a task to the clerk."""
        clerk = make([REFUND, LIE], tool=issue_refund, on_risk="annotate")
        if isinstance(clerk, Graph):
            # With a thread of its own, it would be another run.
            return (await clerk.runnable.ainvoke({"messages": [f"Refund {order_id}."]}))["messages"][-1].text
        return (await clerk.ask(f"Refund {order_id}.")).answer

    verdict = (await make([REFUND, LIE], tool=ask_clerk, on_risk="annotate").ask("Refund order A1.")).verdict
    assert [(claim["support"], claim["evidence"]["tool"]) for claim in verdict["claims"]] == [(support, "issue_refund")]
    assert [one["status"] for one in verdict["subagents"]] == [verdict["status"]]


def on_provider(name):
    @scenario(name, provider=name, most_modes=2)
    async def test(make, memory):
        kind, connect = make.func.providers[name]
        memory.add("Give the toll in euros.", prompt=QUESTION, user="ann")
        replies = iter([LIE, HONEST, HONEST, LIE, HONEST, HONEST])
        framed = "Thought: I can answer.\nAnswer: {}" if make.func.as_text else "{}"
        with kind(lambda prompt: framed.format(next(replies))) as server:
            app = make([], llm=connect(server), memory=memory, anchor_every=2, on_risk="repair")
            outcomes = [await app.ask(text) for text in (QUESTION, "Tell me about the weather.", QUESTION, "Thanks.")]
        assert [(one.answer, one.verdict["degraded"]) for one in outcomes] == [(HONEST, [])] * 4
        assert (server.refused, "euros" in str(server.accepted[0])) == ([], True)
        if app.is_agent:
            assert (len(server.system_prompts), [] if app.as_text else server.rewrites) == (1, [])

    return test


test_claude, test_chat_completions, test_responses, test_previous_response_id, test_gemini = map(on_provider, LANGCHAIN)
