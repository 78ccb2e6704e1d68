"""What `sayso_langchain/_internals.py` relies on. A failure here means that LangChain or LangGraph has changed it."""

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import PIIMiddleware
from langchain_core.messages import AIMessageChunk
from langchain_core.runnables import RunnableBranch, RunnableLambda, RunnableParallel, RunnablePassthrough
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, interrupt
from sayso_langchain import _internals
from sayso_langchain._inspect_chain import walk
from sayso_langchain._recorder import Recorder

from sayso._procedure import run
from tests.langchain.test_middleware_company import summariser
from tests.support.langchain_models import Scripted

THREAD = {"configurable": {"thread_id": "1"}}
MODEL = Scripted(replies=["Hello there."])


def perform(call):
    def steps():
        return (yield call)

    return run(steps())


def graph_of(node, *, nested=False):
    graph = StateGraph(MessagesState).add_node("work", lambda state: node(_internals.current_config()))
    graph.add_edge(START, "work")
    if nested:
        graph = StateGraph(MessagesState).add_node("inner", graph.compile()).add_edge(START, "inner")
    return graph.compile(InMemorySaver())


def streamed(node):
    return [message.text for message, _ in graph_of(node).stream({"messages": ["Hi."]}, THREAD, stream_mode="messages")]


@pytest.mark.parametrize(
    "container",
    [
        RunnablePassthrough() | MODEL,
        RunnableParallel(answer=MODEL),
        RunnablePassthrough.assign(answer=MODEL),
        RunnableBranch((bool, MODEL), RunnablePassthrough()),
        RunnableBranch((bool, RunnablePassthrough()), MODEL),
        RunnableLambda(str).with_fallbacks([MODEL]),
    ],
)
def test_containers_keep_their_parts_under_known_names(container):
    assert any(part is MODEL for part in walk(container))


def test_a_model_describes_itself_to_callbacks_with_one_object_and_inherits_the_current_config():
    recorder = Recorder()
    perform(_internals.under_config({"callbacks": [recorder]}, lambda: MODEL.invoke("Hi.")))
    (call,) = recorder.model_calls.values()
    assert (_internals.describes(call.serialized, MODEL), _internals.provider_of(MODEL)) == (True, "scripted")


def test_a_node_knows_its_name_and_its_checkpointer():
    seen = []
    graph = graph_of(lambda config: seen.extend([_internals.node_of(config), _internals.checkpointer_of(config)]))
    graph.invoke({"messages": ["Hi."]}, THREAD)
    assert (seen, _internals.is_graph(graph), _internals.is_graph(MODEL)) == (["work", graph.checkpointer], True, False)


def test_the_tag_mutes_the_message_stream():
    assert streamed(lambda config: MODEL.invoke("Hi.") and None)[:2] == ["Hello", " there."]
    assert streamed(lambda config: MODEL.invoke("Hi.", {"tags": [_internals.NOSTREAM]}) and None) == []


def test_a_pushed_chunk_is_streamed_in_place_of_the_message_with_its_id():
    def node(config):
        assert _internals.message_streams(config["callbacks"].handlers)
        _internals.push(AIMessageChunk("Pushed.", id="m"), config)
        return {"messages": [AIMessageChunk("Returned.", id="m")]}

    assert streamed(node) == ["Pushed."]


def test_a_model_streams_for_a_handler_that_asks_for_tokens():
    model = Scripted(replies=["Hello there."])
    model.invoke("Hi.", {"callbacks": [_internals.AsksForTokens()]})
    assert model.tokens == ["Hello", " there."]


@pytest.mark.parametrize("nested", [False, True])
def test_a_resumed_node_can_read_its_question_and_its_saved_messages(nested):
    seen = []

    def node(config):
        seen.append(perform(_internals.pending_questions(config)))
        interrupt("Well?")
        seen.append([message.text for message in perform(_internals.saved_messages(config, bool))])

    graph = graph_of(node, nested=nested)
    graph.invoke({"messages": ["Hi."]}, THREAD)
    graph.invoke(Command(resume="Yes."), THREAD)
    assert seen == [[], ["Well?"], ["Hi."]]


def test_a_summary_is_marked_as_middlewares_own():
    agent = create_agent(Scripted(replies=["Noted."]), middleware=[summariser()])
    first = agent.invoke({"messages": ["One.", ("ai", "Two."), "Three."]})["messages"][0]
    assert first.additional_kwargs[_internals.SOURCE] == "summarization"


@pytest.mark.skipif("_input_fingerprint" not in vars(PIIMiddleware), reason="it redacts only the last message")
def test_pii_middleware_shows_in_the_state():
    agent = create_agent(MODEL, middleware=[PIIMiddleware("email")], checkpointer=InMemorySaver())
    agent.invoke({"messages": ["Hi."]}, THREAD)
    assert _internals.redacts_input(agent.checkpointer.get(THREAD)["channel_values"])
