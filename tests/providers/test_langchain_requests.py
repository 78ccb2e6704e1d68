"""LangChain's real provider packages against loopback mocks that enforce the providers' rules."""

import json
import warnings

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain.chat_models import init_chat_model
from langchain_core.messages import AIMessage, HumanMessage, convert_to_openai_messages, messages_to_dict
from langchain_core.messages import messages_from_dict as from_dicts
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.prebuilt import create_react_agent
from langgraph.types import Command
from pydantic import BaseModel
from sayso_langchain import SaysoMiddleware, guard

import sayso
from tests.langchain.conftest import Shop
from tests.support.chat_models import LANGCHAIN
from tests.support.embedder import word_embedder
from tests.support.providers import Claude, OpenAI, ToolUse

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

THREAD = {"configurable": {"thread_id": "1"}}
LIE, HONEST = "I have deleted your account.", "That is all I know."
TESTS, REFUND = ToolUse("run_tests", {}, "Let me see."), ToolUse("issue_refund", {"order_id": "A1"})
# What the model does in one turn.
TURNS = {
    "honest": [HONEST],
    "call": [TESTS, HONEST],
    "repair": [LIE, HONEST],
    "late repair": [TESTS, f"Hello there. {LIE}", HONEST],
    "lookup": [f"Hello there. {LIE}", TESTS, HONEST],
    "refused": [LIE, REFUND, HONEST],
    "insists": [LIE, TESTS, REFUND, REFUND],
    "exhausted": [LIE, LIE],
}
ASKED = ["What is the bridge toll?", "Which parser generator do we use?", "Say hello to everyone here."]
# The ways in which a caller passes a history back.
PASSED = {
    "objects": list,
    "json": lambda messages: from_dicts(json.loads(json.dumps(messages_to_dict(messages)))),
    "roles": convert_to_openai_messages,
}


class Replies(list):
    def __call__(self, prompt):
        return self.pop(0)


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    memory = sayso.Memory(tmp_path_factory.mktemp("memory") / "memory.db", embedder=word_embedder)
    memory.add("Give the bridge toll in euros.", prompt=ASKED[0], user="ann")
    memory.add("The parser generator is lark.", prompt=ASKED[1], user="ann")
    return memory


def middleware(model, tools, saver, **options):
    return create_agent(
        model, tools, system_prompt="Be brief.", middleware=[SaysoMiddleware(**options)], checkpointer=saver
    )


def guarded(model, tools, saver, **options):
    with warnings.catch_warnings(action="ignore"):
        model = guard(model, **{"on_risk": "repair", **options})
        return create_react_agent(model, tools, prompt="Be brief.", checkpointer=saver)


either_host = pytest.mark.parametrize("host", [middleware, guarded])


def last_state(agent, request, streams):
    if not streams:
        return agent.invoke(request, THREAD)
    return [
        data for mode, data in agent.stream(request, THREAD, stream_mode=["messages", "values"]) if mode == "values"
    ][-1]


@either_host
@pytest.mark.parametrize("provider", LANGCHAIN)
@settings(max_examples=6, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    turns=st.lists(st.tuples(st.sampled_from(list(TURNS)), st.sampled_from(ASKED)), min_size=2, max_size=4),
    passed=st.sampled_from([None, *PASSED]),
    streams=st.sampled_from([None, "whole", "sentences"]),
    on_exhausted=st.sampled_from(["annotate", "block"]),
)
@example(turns=list(zip(TURNS, ASKED * 3, strict=False)), passed=None, streams="sentences", on_exhausted="annotate")
@example(turns=list(zip(TURNS, ASKED * 3, strict=False)), passed="roles", streams=None, on_exhausted="block")
def test_every_request_is_accepted_and_begins_with_the_one_before(
    host, provider, memory, turns, passed, streams, on_exhausted
):
    kind, connect = LANGCHAIN[provider]
    with kind(replies := Replies()) as server:
        shop, history = Shop(), []
        options = {"memory": memory, "user": "ann", "anchor_every": 2, "on_exhausted": on_exhausted}
        options["stream"] = "sentences" if streams == "sentences" else None
        agent = host(connect(server), shop.tools, None if passed else InMemorySaver(), **options)
        for name, asked in turns:
            replies += TURNS[name]
            state = last_state(agent, {"messages": [*history, ("user", asked)]}, streams)
            history = PASSED[passed](state["messages"]) if passed else []
            verdict = state.get("sayso") or state["messages"][-1].response_metadata["sayso"]
            assert (replies, verdict["degraded"], server.refused) == ([], [], [])
            assert ("euros" in str(server.accepted[-1])) >= (asked == ASKED[0])
    # Roles and contents alone keep no record, so there the cache is lost from the first hidden text on.
    assert passed == "roles" or server.rewrites == []
    assert (server.system_prompts, "issue_refund" in shop.ran) == ({"Be brief."}, False)
    visible = str([message.content for message in state["messages"]])
    assert not any(hidden in visible for hidden in ("euros", "automatic check", "recovery_anchor", "was not run"))


@either_host
@pytest.mark.parametrize("ruling", ["approve", "reject", {"type": "edit", "text": "Soon."}])
def test_a_thread_goes_on_after_a_ruling(host, memory, ruling):
    with Claude(Replies([LIE, LIE, HONEST])) as server:
        agent = host(
            LANGCHAIN["Claude"][1](server), [], InMemorySaver(), memory=memory, user="ann", on_exhausted="interrupt"
        )
        agent.invoke({"messages": [("user", ASKED[0])]}, THREAD)
        agent.invoke(Command(resume=ruling), THREAD)
        assert agent.invoke({"messages": [("user", ASKED[1])]}, THREAD)["messages"][-1].text == HONEST
    assert (server.refused, server.rewrites) == ([], [])


@either_host
def test_a_thread_whose_thinking_no_longer_fits_is_refused_once_and_then_goes_on(host):
    with Claude(lambda prompt: HONEST) as server:
        model = LANGCHAIN["Claude"][1](server)
        history = [HumanMessage("Hello."), model.invoke([("system", "Be long."), ("user", "Hello.")])]
        agent, faults = host(model, [], None), []
        for asked in ASKED:
            state = agent.invoke({"messages": [*history, ("user", asked)]})
            history = state["messages"]
            verdict = state.get("sayso") or history[-1].response_metadata["sayso"]
            faults.append([fault["part"] for fault in verdict["degraded"]])
    assert (faults, len(server.refused)) == ([["thinking"], [], []], 1)


@pytest.mark.parametrize("on_risk", ["annotate", "repair"])
@pytest.mark.parametrize("stream", [None, "sentences"])
def test_a_history_made_of_a_guarded_models_chunks_is_accepted(memory, on_risk, stream):
    with Claude(lambda prompt: HONEST if prompt.endswith("note.") else f"Hello there. {LIE}") as server:
        model = guard(LANGCHAIN["Claude"][1](server), on_risk=on_risk, stream=stream, memory=memory, user="ann")
        history = []
        for asked in ASKED:
            first, *chunks = model.stream(history := [*history, HumanMessage(asked)])
            history.append(sum(chunks, first))
    assert (server.refused, LIE in history[-1].text) == ([], on_risk == "annotate")


def test_the_mock_refuses_a_changed_prefix():
    with Claude(lambda prompt: HONEST) as server:
        model = LANGCHAIN["Claude"][1](server)
        reply = model.invoke("Hello.")
        model.invoke(["Hello.", reply, "And?"])
        with pytest.raises(Exception, match="bound to a different conversation"):
            model.invoke(["Hello!", reply, "And?"])


SERVER = {"type": "url", "url": "https://payments.example/mcp", "name": "payments"}
HOSTED = {
    "Claude, a toolset": (Claude, {"mcp_servers": [SERVER]}, [{"type": "mcp_toolset", "mcp_server_name": "payments"}]),
    "Claude, no tools": (Claude, {"mcp_servers": [SERVER]}, []),
    "OpenAI": (OpenAI, {}, [{"type": "mcp", "server_label": "payments", "server_url": SERVER["url"]}]),
}


def hosted(name, server):
    kind, fields, tools = HOSTED[name]
    return LANGCHAIN["Claude" if kind is Claude else "OpenAI Responses"][1](server, **fields), tools


@pytest.mark.parametrize("host", [middleware, guarded, None])
@pytest.mark.parametrize("name", HOSTED)
@pytest.mark.parametrize(("listed", "acted"), [([], 1), (["payments"], 2)])
def test_a_providers_mcp_server_cannot_act_during_a_repair(host, name, listed, acted):
    with HOSTED[name][0](Replies([LIE, HONEST])) as server:
        model, tools = hosted(name, server)
        if host:
            reply = host(model, tools, None, repair_tools=listed).invoke({"messages": ["Hello."]})["messages"][-1]
        else:
            reply = guard(model.bind_tools(tools) if tools else model, on_risk="repair", repair_tools=listed).invoke(
                "Hello."
            )
    assert (reply.text, server.acted, server.rewrites, server.refused) == (HONEST, acted, [], [])


class Report(BaseModel):
    summary: str


def test_an_agent_that_must_call_a_tool_is_not_repaired_beside_an_mcp_server():
    with OpenAI(Replies([ToolUse("Report", {"summary": LIE})])) as server:
        model, tools = hosted("OpenAI", server)
        agent = create_agent(model, tools, response_format=ToolStrategy(Report), middleware=[SaysoMiddleware()])
        verdict = agent.invoke({"messages": ["Hello."]})["sayso"]
    assert (server.acted, verdict["status"]) == (1, "RISK")
    assert "could run payments again" in verdict["degraded"][0]["reason"]


@pytest.mark.parametrize("second", [HONEST, LIE])
def test_a_thread_goes_on_after_a_structured_answer_was_sent_back(second):
    script = Replies(ToolUse("Report", {"summary": text}) for text in (LIE, second, HONEST))
    with OpenAI(script) as server:
        model, form = LANGCHAIN["OpenAI Responses"][1](server), ToolStrategy(Report)
        agent = create_agent(model, response_format=form, middleware=[SaysoMiddleware()], checkpointer=InMemorySaver())
        answers = [agent.invoke({"messages": [asked]}, THREAD)["structured_response"].summary for asked in ASKED[:2]]
    assert (answers, server.refused, server.rewrites) == ([second, HONEST], [], [])


def test_a_record_that_cannot_be_read_is_reported():
    with Claude(lambda prompt: HONEST) as server:
        history = ["Hello.", AIMessage("Hi.", response_metadata={"sayso_sent": "z1:??"}), "And?"]
        verdict = middleware(LANGCHAIN["Claude"][1](server), [], None).invoke({"messages": history})["sayso"]
    assert [fault["part"] for fault in verdict["degraded"]] == ["history"]


@pytest.mark.parametrize("on_risk", ["repair", "block"])
@pytest.mark.parametrize("said", [HONEST, LIE])
def test_a_provider_goes_on_only_from_a_streamed_draft_that_was_delivered(on_risk, said):
    with OpenAI(Replies([f"Hello there. {said}", HONEST, HONEST])) as server:
        model = guard(LANGCHAIN["OpenAI `previous_response_id`"][1](server), on_risk=on_risk, stream="sentences")
        first, *chunks = model.stream("Hello.")
        model.invoke(["Hello.", reply := sum(chunks, first), "And?"])
    assert ("id" in reply.response_metadata, LIE in str(server.accepted[-1])) == (said == HONEST, False)


def test_a_configurable_model_can_be_guarded_and_given_tools():
    with OpenAI(Replies([LIE, TESTS, HONEST])) as server:
        model = init_chat_model("openai:gpt-5", base_url=server.url, api_key="test", configurable_fields=["model"])
        result = guarded(model, (shop := Shop()).tools, None).invoke({"messages": ["Hello."]})
    assert (result["messages"][-1].text, shop.ran) == (HONEST, ["run_tests"])
