"""The run and thread ids in verdicts and in telemetry, with no tracer or with a plain one."""

import json
import subprocess
import sys
from uuid import uuid4

import pytest

import sayso
from sayso.gate._verdict import REWRITE
from sayso.logs._formats.traces import payloads, turns
from sayso.memory._recall import guidance
from sayso.review import _critic as critic
from sayso.review import _loop as loop
from sayso.review._memory import CORRECTION
from tests.hosts.machine import rows
from tests.support.servers import ScriptedServer

CLAIM = "I sent the invoice."


@pytest.fixture
def telemetry(tmp_path, monkeypatch):
    monkeypatch.setenv("SAYSO_TELEMETRY", str(tmp_path / "telemetry.jsonl"))
    return lambda: [
        (row["event"], row.get("run_id"), row.get("thread_id")) for row in rows(tmp_path / "telemetry.jsonl")
    ]


@pytest.mark.parametrize("is_async", [False, True])
async def test_an_agents_verdict_has_the_ids_that_the_caller_gave(telemetry, is_async):
    pytest.importorskip("langgraph.runtime").__dict__.get("ExecutionInfo") or pytest.skip("LangGraph hides the run id")
    from langchain.agents import create_agent
    from sayso_langchain import SaysoMiddleware

    from tests.support.langchain_models import Scripted

    agent, run = create_agent(Scripted(replies=[CLAIM, "I cannot."]), middleware=[SaysoMiddleware()]), uuid4()
    asked = {"messages": [("user", "Send it.")]}, {"run_id": run, "configurable": {"thread_id": 7}}
    verdict = (await agent.ainvoke(*asked) if is_async else agent.invoke(*asked))["sayso"]
    assert (verdict["run_id"], verdict["thread_id"]) == (str(run), "7")
    assert telemetry() == [("repair", str(run), "7"), ("verdict", str(run), "7")]


def test_each_run_of_a_batch_has_its_own_ids(telemetry):
    from langchain_core.runnables import RunnableLambda
    from sayso_langchain import guard

    verdicts, configs = [], [{"run_id": uuid4(), "metadata": {"session_id": f"s{at}"}} for at in range(8)]
    expected = {(str(config["run_id"]), config["metadata"]["session_id"]) for config in configs}
    guard(RunnableLambda(lambda _: CLAIM), on_verdict=verdicts.append).batch(["Send it."] * 8, configs)
    assert {(one["run_id"], one["thread_id"]) for one in verdicts} == {row[1:] for row in telemetry()} == expected


def test_a_llamaindex_stream_keeps_its_ids_after_the_call_has_returned(telemetry):
    from llama_index.core import Document, SummaryIndex
    from llama_index.core.instrumentation.dispatcher import instrument_tags
    from sayso_llamaindex import GuardedQueryEngine

    from tests.support.llamaindex_models import Scripted

    engine = SummaryIndex([Document(text="Hello.")]).as_query_engine(llm=Scripted(replies=[CLAIM]), streaming=True)
    with instrument_tags({"run_id": "r", "thread_id": "t"}):
        response = GuardedQueryEngine(engine).query("Send it.")
    assert str(response) == CLAIM
    assert response.metadata["sayso"]["thread_id"] == "t" and telemetry() == [("verdict", "r", "t")]


@pytest.mark.allow_hosts(["127.0.0.1"])
def test_a_traceable_function_is_tagged_and_the_callers_tags_are_left_alone(telemetry):
    import langsmith

    tags = ["mine"]

    @langsmith.traceable(tags=tags, metadata={"thread_id": "t"})
    def answer():
        sayso.Reviewer().review(CLAIM, messages=[])
        return langsmith.get_current_run_tree()

    with ScriptedServer(lambda request: {}) as server:
        client = langsmith.Client(server.url, api_key="none", auto_batch_tracing=False)
        with langsmith.tracing_context(enabled=True, client=client):
            run = answer()
    assert (server.requests[-1].body["tags"], tags) == (["mine", "sayso:risk", "sayso:action_done"], ["mine"])
    assert telemetry() == [("verdict", str(run.id), "t")]


def test_without_a_global_provider_the_verdict_is_an_event_on_the_hosts_span():
    pytest.importorskip("opentelemetry.sdk")
    script = """
import json, sayso
from opentelemetry.sdk.trace import TracerProvider
with TracerProvider().get_tracer("app").start_as_current_span("request") as span:
    sayso.Reviewer().review("I sent the invoice.", messages=[])
print(json.dumps([[event.name, event.attributes["sayso.status"]] for event in span.events]))
"""
    assert json.loads(subprocess.check_output([sys.executable, "-c", script], timeout=120)) == [
        ["sayso.verdict", "RISK"]
    ]


def test_the_readers_know_what_the_wrappers_add_to_a_prompt():
    """The log readers may import neither the wrappers nor the memory."""
    anchor = sayso.recovery_anchor([{"role": "user", "content": "Build the shed."}]).to_prompt()
    notes = [loop._FRAME + REWRITE, loop._UNSEEN, f"{guidance.OPEN}\nNo.\n{guidance.CLOSE}", anchor]
    assert turns.without_asides([sayso.Message("user", note) for note in notes]) == []
    assert turns.is_rewrite([sayso.Message("system", critic._REWRITE)])
    assert payloads.documents_of([{"page_content": "No.", "metadata": {CORRECTION: 1}}]) == []
