"""A guarded agent or engine inside a tool hands its evidence and its verdict to the agent that called it."""

import asyncio

import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.memory import ChatMemoryBuffer, Memory
from llama_index.core.tools import QueryEngineTool
from llama_index.core.workflow import Context
from sayso_llamaindex import GuardedAgent, GuardedChatEngine, GuardedQueryEngine

from sayso.review._subagents import INNER
from tests.llamaindex.conftest import QUESTION, RIGHT, WRONG
from tests.llamaindex.test_agent import REFUNDED, make
from tests.llamaindex.test_chat import chat_engine
from tests.llamaindex.test_query import rag
from tests.support.llamaindex_models import Calls, Scripted, call


@pytest.fixture(params=["ctx", "buffer", "sql"])
def verdicts(request):
    """Those of two turns of one conversation."""

    async def ask(agent, question):
        guarded = GuardedAgent(agent, on_risk="annotate")
        chat = (Memory if request.param == "sql" else ChatMemoryBuffer).from_defaults()
        where = {"ctx": Context(guarded)} if request.param == "ctx" else {"memory": chat}
        return [(await guarded.run(text, **where))["sayso"] for text in (question, "Are you sure?")]

    return ask


def delegate_to_clerk(shop):
    async def delegate(order: str) -> str:
        """Hand a job to a colleague."""
        clerk, llm = make(FunctionAgent, shop, call("issue_refund", order_id=order), "That is all from me.")
        llm.delay = 0.01
        return str(await GuardedAgent(clerk, on_risk="annotate").run(f"Refund order {order}."))

    return delegate


@pytest.mark.parametrize(("order", "supports"), [("A1", []), ("bad", ["contradicted"])])
async def test_a_subagents_refund_decides_the_parents_report(kind, shop, verdicts, order, supports):
    llm = Scripted(replies=[call("delegate", order=order), REFUNDED])
    now, later = await verdicts(kind(llm=llm, tools=[delegate_to_clerk(shop)]), "Refund my order.")
    assert [[finding["support"] for finding in verdict["findings"]] for verdict in (now, later)] == [supports] * 2
    assert [(one["tool"], one["status"]) for one in now["subagents"]] == [("delegate", "PASS")]
    assert "subagents" not in later and INNER not in repr(llm.prompts)


@pytest.mark.parametrize("inner", ["query", "chat"])
@pytest.mark.parametrize(("answer", "status"), [(RIGHT, "PASS"), (WRONG, "RISK")])
async def test_an_engines_answer_at_risk_is_no_evidence(kind, verdicts, inner, answer, status):
    async def search(input: str) -> str:
        """Search the library."""
        return str(await GuardedChatEngine(chat_engine("context", Scripted(replies=[answer]))).achat(input))

    tool = QueryEngineTool.from_defaults(GuardedQueryEngine(rag(answer)[0]), name="search")
    llm = Scripted(replies=[call("search", input=QUESTION), answer])
    agent = kind(llm=llm, tools=[tool if inner == "query" else search], system_prompt="The bridge is 2737 m long.")
    now, later = await verdicts(agent, QUESTION)
    assert [now["status"], now["subagents"][0]["status"], later["status"]] == [status] * 3


@pytest.mark.parametrize("host", [lambda agent: agent, lambda agent: AgentWorkflow([agent])])
async def test_parallel_calls_and_runs_do_not_mix(shop, host):
    async def ask(*orders):
        calls = Calls("", [("delegate", {"order": order}) for order in orders])
        agent = FunctionAgent(
            llm=Scripted(replies=[calls, "I have refunded order A1."]), tools=[delegate_to_clerk(shop)]
        )
        verdict = (await GuardedAgent(host(agent), on_risk="annotate").run("Refund my orders."))["sayso"]
        return verdict["status"], len(verdict["subagents"])

    assert await asyncio.gather(ask("A1", "B2", "C3"), ask("bad", "B2")) == [("PASS", 3), ("RISK", 2)]


async def test_a_models_arguments_do_not_pass_for_a_subagents_work(shop):
    agent, _ = make(FunctionAgent, shop, call("no_such_tool", **{INNER: "z1:x"}), "I could not.")
    assert "subagents" not in (await GuardedAgent(agent).run(QUESTION))["sayso"]
