"""The real frameworks, around scripted models and around the real Ollama."""

import asyncio
import json
import threading

import pytest
from langchain_core.language_models.fake_chat_models import FakeListChatModel, FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langchain_ollama import ChatOllama
from langgraph.graph import START, MessagesState, StateGraph
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.llms.ollama import Ollama

from sayso import InputError
from sayso.errors import MissingExtraError
from sayso.models import (
    ModelUnavailableError,
    PromptTooLongError,
    Reply,
    ReplyCutError,
    Request,
    resolve_model,
)
from tests.models.test_ollama import COLOUR, SHORT, is_colour
from tests.support.servers import closed_url

loopback = pytest.mark.allow_hosts(["127.0.0.1"])


def scripted(content, **fields):
    return FakeMessagesListChatModel(responses=[AIMessage(content, **fields)])


def graph_with(spec, blocking):
    judge, writer = resolve_model(spec), FakeListChatModel(responses=["answer"])

    def node(state):
        assert judge.complete(Request("?")).text == "ZZZ"
        return {"messages": [writer.invoke("hi")]}

    async def anode(state):
        assert (await judge.acomplete(Request("?"))).text == "ZZZ"
        return {"messages": [await writer.ainvoke("hi")]}

    return StateGraph(MessagesState).add_node("n", node if blocking else anode).add_edge(START, "n").compile()


@pytest.mark.parametrize("blocking", [True, False])
@pytest.mark.parametrize("wrap", [lambda llm: llm, lambda llm: llm.with_retry(), lambda llm: llm.invoke])
async def test_a_judges_tokens_stay_out_of_the_users_streams(wrap, blocking):
    graph = graph_with(wrap(FakeListChatModel(responses=["ZZZ"])), blocking)
    chunks = [chunk.text async for chunk, _ in graph.astream({"messages": []}, stream_mode="messages")]
    assert chunks == list("answer")
    events = [event async for event in graph.astream_events({"messages": []}, version="v2")]
    assert "answer" in str(events)
    assert "Z" not in str([event["data"] for event in events])


def test_langchain_text_and_usage(ask):
    blocks = [{"type": "reasoning", "reasoning": "hm"}, {"type": "text", "text": "yes"}]
    llm = scripted(blocks, usage_metadata={"input_tokens": 4, "output_tokens": 2, "total_tokens": 6})
    model = resolve_model(llm.with_fallbacks([llm]))
    assert ask(model, "{braces}", system="{too}") == Reply("yes", 4, 2)
    assert (model.id, model.prompt_budget(10)) == ("langchain:FakeMessagesListChatModel", None)


@pytest.mark.parametrize(
    "metadata",
    [
        {"finish_reason": "length"},
        {"finish_reason": "MAX_TOKENS"},
        {"stop_reason": "max_tokens"},
        {"incomplete_details": {"reason": "max_output_tokens"}},
    ],
)
def test_each_providers_cut_off_is_an_error(ask, metadata):
    with pytest.raises(ReplyCutError):
        ask(resolve_model(scripted("half", response_metadata=metadata)))


def test_a_profile_gives_the_window_and_native_schemas(ask):
    class Native(FakeListChatModel):
        def with_structured_output(self, schema, *, method, include_raw):
            return RunnableLambda(lambda messages: {"raw": AIMessage(json.dumps(schema["required"]))})

    profile = {"structured_output": True, "max_input_tokens": 5000}
    model = resolve_model(Native(responses=["plain"], profile=profile))
    assert (ask(model, schema=COLOUR).text, ask(model).text) == ('["colour"]', "plain")
    assert model.prompt_budget(1000) == 3872
    assert ask(resolve_model(FakeListChatModel(responses=["plain"], profile=profile)), schema=COLOUR).text == "plain"


def test_a_prompt_refused_for_its_length_does_not_cost_the_schema(ask):
    class Refusal(Exception):
        status_code = 400

    def answer(messages):
        if len(messages[0]["content"]) > 10:
            raise Refusal("The maximum context length is 10.")
        return {"raw": AIMessage("with schema")}

    class Native(FakeListChatModel):
        def with_structured_output(self, schema, **options):
            return RunnableLambda(answer)

    model = resolve_model(Native(responses=["plain"], profile={"structured_output": True}))
    with pytest.raises(PromptTooLongError):
        ask(model, "word " * 9, schema=COLOUR)
    assert ask(model, schema=COLOUR).text == "with schema"


def test_a_llamaindex_judge_neither_streams_nor_blocks_the_loop(ask):
    class Scripted(CustomLLM):
        @property
        def metadata(self):
            return LLMMetadata()

        def complete(self, prompt, formatted=False, **options):
            assert threading.current_thread() is not threading.main_thread()
            return CompletionResponse(text=prompt)

        def stream_complete(self, prompt, formatted=False, **options):
            raise AssertionError("streamed")

    model = resolve_model(Scripted())
    assert ask(model, "Q {x}", system="S").text.startswith("system: S\nuser: Q {x}")
    assert model.prompt_budget(10) is None


def chat_ollama(host, limit=40):
    return ChatOllama(model="smollm2-135m", base_url=host, num_ctx=320, num_predict=limit, temperature=0)


def llamaindex_ollama(host, limit=40):
    return Ollama("smollm2-135m", host, 0, 320, request_timeout=120, additional_kwargs={"num_predict": limit})


@loopback
@pytest.mark.parametrize("make", [chat_ollama, llamaindex_ollama])
def test_on_the_real_ollama(ollama_server, make):
    model = resolve_model(make(ollama_server.host))
    for reply in model.complete(SHORT), asyncio.run(model.acomplete(SHORT)), asyncio.run(model.acomplete(SHORT)):
        assert is_colour(reply.text) and reply.input_tokens > 5
    assert model.id.endswith("Ollama:smollm2-135m")
    assert model.prompt_budget(40) == 320 - 40 - 128
    curt = resolve_model(make(ollama_server.host, limit=2))
    with pytest.raises(ReplyCutError):
        curt.complete(SHORT)
    with pytest.raises(PromptTooLongError):
        curt.complete(Request("word " * 900))
    with pytest.raises(ModelUnavailableError):
        resolve_model(make(closed_url())).complete(SHORT)


@loopback
def test_a_name_goes_through_init_chat_model(ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host)
    model = resolve_model("langchain:ollama:smollm2-135m:latest")
    assert model.id == "langchain:ollama:smollm2-135m:latest"
    assert is_colour(model.complete(SHORT).text)


def test_names_that_langchain_cannot_open():
    with pytest.raises(MissingExtraError, match="langchain-upstage"):
        resolve_model("upstage:solar")
    with pytest.raises(InputError, match="as in ollama:qwen3"):
        resolve_model("qwen3:8b")
