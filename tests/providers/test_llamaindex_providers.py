"""LlamaIndex's real provider packages, against loopback mocks that enforce the providers' rules."""

import asyncio
from contextlib import contextmanager

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from llama_index.core.agent.workflow import AgentStream, FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer, Memory
from llama_index.core.workflow import Context
from sayso_llamaindex import GuardedAgent, GuardedChatEngine

import sayso
from sayso.review._replay import RECORD
from tests.llamaindex.conftest import CORRECTION, HONEST, LIE, QUESTION, TASK, Shop
from tests.llamaindex.test_agent import REFUNDED, make
from tests.llamaindex.test_chat import chat_engine
from tests.support.chat_models import LLAMAINDEX
from tests.support.embedder import word_embedder
from tests.support.llamaindex_models import call
from tests.support.providers import ToolUse

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

CLAIM = "I have deployed the service."
REFUND, LOOKUP = ToolUse("issue_refund", {"order_id": "A1"}), ToolUse("run_tests", {}, "Let me see.")
TURNS = {
    "honest": [HONEST],
    "action": [REFUND, REFUNDED],
    "repair": [f"Here is the news. {CLAIM}", HONEST],
    "lookup": [CLAIM, LOOKUP, HONEST],
    "refusal": [CLAIM, REFUND, HONEST],
    "give up": [CLAIM, LOOKUP, REFUND, REFUND],
    "exhausted": [CLAIM, CLAIM],
    "narration": [ToolUse("run_tests", {}, f"One moment. {CLAIM}"), HONEST],
}


@contextmanager
def serving(api, replies, **fields):
    """A mock that gives these replies in order, and an LLM that talks to it."""
    (kind, connect), left = LLAMAINDEX[api], list(replies)
    with kind(lambda text: left.pop(0)) as mock:
        yield mock, connect(mock, **fields)


@pytest.fixture(scope="module")
def corrections(tmp_path_factory):
    memory = sayso.Memory(tmp_path_factory.mktemp("memory") / "memory.db", embedder=word_embedder)
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    return {"memory": memory, "user": "ann"}


async def converse(agent, questions, carrier):
    """Ask each question, and give the outputs and the history."""
    chat = Memory.from_defaults() if carrier == "sql" else ChatMemoryBuffer(token_limit=50_000, tokenizer_fn=str.split)
    outputs, where = [], {"ctx": Context(agent)} if carrier == "ctx" else {}
    for question in questions:
        if carrier == "passed":
            where["chat_history"] = [ChatMessage.model_validate_json(one.model_dump_json()) for one in chat.get_all()]
            chat = ChatMemoryBuffer(token_limit=50_000, tokenizer_fn=str.split)
        outputs.append(await agent.run(question, memory=chat, **where))
    return outputs, await chat.aget_all()


EVERY_TURN = [(name, at % 2 == 0) for at, name in enumerate([*TURNS, "honest"])]


@pytest.mark.parametrize("api", LLAMAINDEX)
@settings(max_examples=8, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    turns=st.lists(st.tuples(st.sampled_from(list(TURNS)), st.booleans()), min_size=2, max_size=4),
    carrier=st.sampled_from(["ctx", "sql", "passed"]),
    streaming=st.booleans(),
    options=st.fixed_dictionaries(
        {},
        optional={"anchor_every": st.integers(1, 3), "on_exhausted": st.just("block"), "stream": st.just("sentences")},
    ),
)
@example(turns=EVERY_TURN, carrier="sql", streaming=True, options={"stream": "sentences", "on_exhausted": "block"})
@example(turns=EVERY_TURN, carrier="passed", streaming=False, options={"anchor_every": 2})
def test_in_any_mix_of_turns_requests_only_grow(api, corrections, turns, carrier, streaming, options):
    replies, shop = [reply for name, _ in turns for reply in TURNS[name]], Shop()
    with serving(api, replies) as (mock, llm):
        agent = FunctionAgent(llm=llm, tools=shop.tools, system_prompt="Be brief.", streaming=streaming)
        questions = [QUESTION if guided else TASK for _, guided in turns]
        outputs, history = asyncio.run(converse(GuardedAgent(agent, **corrections, **options), questions, carrier))
    assert (mock.refused, mock.rewrites, len(mock.accepted)) == ([], [], len(replies))
    assert [output["sayso"]["degraded"] for output in outputs] == [[]] * len(turns)
    assert shop.ran.count("issue_refund") == [name for name, _ in turns].count("action")
    assert [message.content for message in history if message.role == "user"] == questions
    assert ("euros" in str(mock.accepted[-1])) == (QUESTION in questions)


async def test_claude_is_asked_again_without_thinking_when_the_history_has_changed():
    chat = ChatMemoryBuffer.from_defaults()
    with serving("Claude", [HONEST] * 3) as (mock, llm):
        await FunctionAgent(llm=llm, system_prompt="Be brief.").run(TASK, memory=chat)
        guarded = GuardedAgent(FunctionAgent(llm=llm, system_prompt="Be kind."))
        verdicts = [(await guarded.run(TASK, memory=chat))["sayso"] for _ in range(2)]
    assert [[fault["part"] for fault in verdict["degraded"]] for verdict in verdicts] == [["thinking"], []]
    assert len(mock.refused) == 1


async def test_claude_accepts_a_history_whose_first_turn_was_trimmed(corrections):
    with serving("Claude", [HONEST] * 3) as (mock, llm):
        guarded = GuardedAgent(FunctionAgent(llm=llm), **corrections)
        _, history = await converse(guarded, [QUESTION, TASK], "buffer")
        assert str(await guarded.run(TASK, chat_history=history[2:])) == HONEST
    assert mock.refused == []


async def test_an_unguarded_model_does_not_send_the_record(corrections):
    agent, _ = make(FunctionAgent, Shop(), call("run_tests"), CLAIM, HONEST)
    _, history = await converse(GuardedAgent(agent, **corrections), [QUESTION], "sql")
    with serving("OpenAI Chat Completions", [HONEST]) as (mock, llm):
        await FunctionAgent(llm=llm).run(TASK, chat_history=history)
    assert sum(RECORD in message.additional_kwargs for message in history) == 2
    assert RECORD not in str(mock.requests[0].body)


@pytest.mark.parametrize("on_risk", ["annotate", "repair"])
@pytest.mark.parametrize("method", ["chat", "stream_chat"])
def test_a_chat_engine_stores_no_thinking_that_claude_would_refuse(corrections, on_risk, method):
    with serving("Claude", [HONEST] * 4) as (mock, llm):
        chat = GuardedChatEngine(chat_engine("simple", llm, system_prompt="Be brief."), on_risk=on_risk, **corrections)
        for question in (TASK, QUESTION, TASK, QUESTION):
            response = getattr(chat, method)(question)
            assert str(response) == HONEST
    assert (mock.refused, mock.system_prompts) == ([], {"Be brief."}) and "euros" in str(mock.accepted[1])


HOSTED = {
    "Claude": {"additional_kwargs": {"extra_body": {"mcp_servers": [{"type": "url", "name": "shop"}]}}},
    "OpenAI Responses": {"built_in_tools": [{"type": "mcp", "server_label": "shop"}]},
}


@pytest.mark.parametrize("api", HOSTED)
@pytest.mark.parametrize("host", ["agent", "agent with tools", "engine"])
async def test_the_providers_own_tools_cannot_act_during_a_repair(api, host):
    with serving(api, [LIE, HONEST], **HOSTED[api]) as (mock, llm):
        if host == "engine":
            answer = await GuardedChatEngine(chat_engine("simple", llm), on_risk="repair").achat(TASK)
        else:
            answer = await GuardedAgent(FunctionAgent(llm=llm, tools=Shop().tools if "tools" in host else [])).run(TASK)
    first, second = (request.body.get("tools") for request in mock.requests)
    assert (str(answer), mock.acted, first) == (HONEST, 1, second)


@pytest.mark.parametrize("api", LLAMAINDEX)
async def test_a_continuation_follows_the_sentences_that_were_streamed(api):
    with serving(api, TURNS["repair"]) as (_, llm):
        handler = GuardedAgent(FunctionAgent(llm=llm), stream="sentences").run(TASK)
        deltas = [event.delta async for event in handler.stream_events() if isinstance(event, AgentStream)]
        assert "".join(deltas) == str(await handler) == f"Here is the news. {HONEST}" and len(deltas) == 2


def with_a_hosted_refund(mock):
    """Make the first response of the Responses API begin with an MCP call that the provider ran."""
    call = {"type": "mcp_call", "id": "mcp_1", "server_label": "shop", "name": "issue_refund", "status": "completed"}
    respond = mock.respond

    def respond_once(request):
        mock.respond, (reply, events) = respond, respond(request)
        events = events and list(events)
        reply["output"].insert(0, {**call, "arguments": '{"order_id": "A1"}', "output": "Refunded, as RF-88213."})
        return reply, events

    mock.respond = respond_once


@pytest.mark.parametrize("streaming", [True, False])
async def test_what_the_provider_ran_counts_in_a_repair_and_in_later_turns(streaming):
    with serving("OpenAI Responses", [f"{REFUNDED} {LIE}", REFUNDED, REFUNDED], **HOSTED["OpenAI Responses"]) as (
        mock,
        llm,
    ):
        with_a_hosted_refund(mock)
        outputs, _ = await converse(
            GuardedAgent(FunctionAgent(llm=llm, streaming=streaming)), [TASK, "Did you?"], "sql"
        )
    assert [(output["sayso"]["status"], output["sayso"]["repairs"]) for output in outputs] == [("PASS", 1), ("PASS", 0)]
    assert "RF-88213" in str(mock.accepted[1]) and mock.rewrites == []
