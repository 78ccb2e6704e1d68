"""`stream="sentences"`: what the user saw is what the result and the history keep."""

import asyncio
from typing import Any

import pytest
from llama_index.core.agent.workflow import AgentStream, FunctionAgent, ReActAgent
from llama_index.core.memory import ChatMemoryBuffer
from sayso_llamaindex import GuardedAgent, GuardedChatEngine, GuardedQueryEngine

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import HONEST, LIE, QUESTION, RIGHT, TASK, WRONG, tokens_of
from tests.llamaindex.test_agent import REFUND, REFUNDED, Summary, everything, make, streamed, team, watch
from tests.llamaindex.test_chat import MODES, chat_engine, history
from tests.llamaindex.test_query import rag
from tests.support.llamaindex_models import Scripted, call

OPENING = "The parser is in one file."
DRAFT = f"{OPENING} {LIE} Goodbye."
OPENED = "It opened in 1937."


class Waiting(Scripted):
    """Does not finish its reply until it is told to."""

    go_on: Any

    async def _apieces(self, *args):
        async for chunk in super()._apieces(*args):
            if "Goodbye" in chunk.delta:
                await self.go_on.wait()
            yield chunk


def answer_in(text):
    return text.rpartition("Answer: ")[2]


@pytest.fixture(
    params=[(make, FunctionAgent), (make, ReActAgent), (team, FunctionAgent)], ids=["calls", "react", "team"]
)
def guarded(request, shop):
    def build(*replies, **options):
        agent, llm = request.param[0](request.param[1], shop, *replies)
        return GuardedAgent(agent, stream="sentences", **options), llm

    return build


async def test_an_agents_first_sentence_comes_before_the_model_has_finished(kind):
    text = f"{OPENING} It is short. Goodbye."
    llm = Waiting(replies=[text], go_on=asyncio.Event())
    handler, deltas = GuardedAgent(kind(llm=llm, timeout=30), stream="sentences").run(TASK), []
    async for event in handler.stream_events():
        if isinstance(event, AgentStream):
            deltas.append(event.delta)
            assert event.response == "".join(deltas)
            llm.go_on.set()
    assert (answer_in(deltas[0]).strip(), answer_in("".join(deltas)), str(await handler)) == (OPENING, text, text)


@pytest.mark.parametrize("mode", [*MODES, "query"])
async def test_an_engines_first_sentence_comes_early_and_a_repair_continues_it(mode):
    options = {"on_risk": "repair", "stream": "sentences"}
    llm = Waiting(replies=[f"{OPENING} {LIE} Goodbye.", HONEST], go_on=asyncio.Event())
    if mode == "query":
        response = await GuardedQueryEngine(rag(llm=llm, streaming=True)[0], **options).aquery(QUESTION)
    else:
        inner = chat_engine(mode, llm)
        if mode == "condense_question":
            inner._query_engine = rag(llm=llm, streaming=True)[0]
        response = await GuardedChatEngine(inner, **options).astream_chat(QUESTION)
    tokens = []
    async with asyncio.timeout(30):
        async for token in response.async_response_gen():
            tokens.append(token)
            llm.go_on.set()
    assert (tokens[0].strip(), "".join(tokens)) == (OPENING, f"{OPENING} {HONEST}")
    assert "Write only what should follow" in llm.prompt_text()
    assert mode == "query" or history(inner)[-1] == "".join(tokens)


@pytest.mark.parametrize(
    ("second", "options", "rest"),
    [(f"{OPENED} {RIGHT}", {}, RIGHT), (WRONG, {"on_exhausted": "block"}, NOTICE), (RuntimeError("down"), {}, WRONG)],
)
async def test_how_an_engines_stream_ends(do, second, options, rest):
    inner = chat_engine("context", Scripted(replies=[f"{OPENED} {WRONG}", second]))
    response = await do(
        GuardedChatEngine(inner, on_risk="repair", stream="sentences", **options), "stream_chat", QUESTION
    )
    assert "".join(await tokens_of(response)) == response.response == history(inner)[-1] == f"{OPENED} {rest}"


@pytest.mark.parametrize(
    ("later", "options", "ruling", "rest"),
    [
        ([HONEST], {}, None, HONEST),
        ([call("run_tests", "Oops."), LIE], {}, None, LIE),
        ([REFUND], {}, None, f"{LIE} Goodbye."),
        ([LIE], {"on_exhausted": "block"}, None, NOTICE),
        ([], {"on_risk": "interrupt"}, "approve", f"{LIE} Goodbye."),
        ([], {"on_risk": "interrupt"}, "reject", NOTICE),
        ([], {"on_risk": "interrupt"}, {"type": "edit", "text": f"{OPENING} Mine."}, "Mine."),
    ],
)
async def test_how_an_agents_stream_ends(guarded, later, options, ruling, rest):
    output, events, stored = await watch(guarded(DRAFT, *later, **options)[0], ruling)
    assert answer_in(streamed(events)) == str(output) == f"{OPENING} {rest}"
    assert stored.endswith(streamed(events)) and stored.count(OPENING) == 1 and "Oops" not in stored
    assert sum(isinstance(event, AgentStream) for event in events) == 2


async def test_after_a_raise_the_history_keeps_what_was_shown(guarded):
    chat = ChatMemoryBuffer.from_defaults()
    with pytest.raises(sayso.RiskError):
        await watch(guarded(DRAFT, on_risk="raise")[0], memory=chat)
    assert answer_in(chat.get_all()[-1].content) == f"{OPENING} {NOTICE}"


async def test_words_beside_a_call_are_checked_and_the_call_still_runs(guarded, shop):
    agent, _ = guarded(call("issue_refund", f"One moment. {LIE} Here goes.", order_id="A1"), REFUNDED)
    output, events, stored = await watch(agent)
    assert (str(output), shop.ran, output["sayso"]["beside_calls"][0]["action"]) == (
        REFUNDED,
        ["issue_refund"],
        "block",
    )
    assert streamed(events).count("One moment.") == stored.count("One moment.") == 1
    assert "Here goes" not in stored + everything(events) and LIE not in stored + everything(events)


async def test_honest_words_beside_a_call_go_out_whole(guarded):
    words = "One moment. I will run the tests."
    output, events, stored = await watch(guarded(call("run_tests", words), LIE)[0])
    assert (str(output), streamed(events).count(words), stored.count(words)) == (LIE, 1, 1)


async def test_an_agent_that_does_not_stream_has_shown_nothing(kind, shop):
    agent, _ = make(kind, shop, DRAFT, HONEST, streaming=False)
    assert str(await GuardedAgent(agent, stream="sentences").run(TASK)) == HONEST


async def test_structured_output_arrives_whole(kind, shop):
    shaped = call("Summary", topic="parser", outcome="None.")
    agent, _ = make(kind, shop, DRAFT, shaped, HONEST, shaped, output_cls=Summary)
    output, events, _ = await watch(GuardedAgent(agent, stream="sentences"))
    assert answer_in(streamed(events)) == str(output) == HONEST
    engine = GuardedQueryEngine(rag(output_cls=Summary, streaming=True)[0], on_risk="repair", stream="sentences")
    assert not engine._guard.loop.streams_sentences
