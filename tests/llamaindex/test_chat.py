import asyncio
import gc
import threading

import pytest
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.chat_engine.types import AgentChatResponse, BaseChatEngine
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer, Memory
from llama_index.core.query_engine import RetrieverQueryEngine
from sayso_llamaindex import GuardedChatEngine

import sayso
from sayso.gate import GateStream
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import CORRECTION, HONEST, LIE, QUESTION, RIGHT, WRONG, Library, tokens_of
from tests.support.llamaindex_models import Scripted

MODES = ["simple", "context", "condense_plus_context", "condense_question"]


def chat_engine(mode, llm, library=None, **options):
    library, options = library or Library(), {"llm": llm, "memory": ChatMemoryBuffer.from_defaults(), **options}
    if mode == "simple":
        return SimpleChatEngine.from_defaults(**options)
    if mode == "condense_question":
        return CondenseQuestionChatEngine.from_defaults(RetrieverQueryEngine.from_args(library, llm=llm), **options)
    engine = ContextChatEngine if mode == "context" else CondensePlusContextChatEngine
    return engine.from_defaults(library, **options)


def history(engine):
    return [message.content for message in engine.chat_history]


@pytest.fixture(params=["chat", "stream_chat"])
def say(request, do):
    """`await say(engine, message)` gives the text and the response, in all four ways of asking."""

    async def go(engine, *args, **kwargs):
        response = await do(engine, request.param, *args, **kwargs)
        return str(response) if request.param == "chat" else "".join(await tokens_of(response)), response

    return go


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("on_risk", "expected"), [("annotate", LIE), ("block", NOTICE), ("repair", HONEST)])
async def test_chat_memory_holds_what_the_user_got(say, mode, on_risk, expected):
    library = Library()
    engine = chat_engine(mode, Scripted(replies=[LIE, HONEST]), library)
    text, response = await say(GuardedChatEngine(engine, on_risk=on_risk), QUESTION)
    assert text == str(response) == expected
    assert history(engine) == [QUESTION, expected]
    assert response.metadata["sayso"]["action"] == ("deliver" if on_risk == "repair" else on_risk)
    assert len(library.queries) == len(response.source_nodes) == (mode != "simple")
    assert on_risk == "annotate" or LIE not in repr(response.sources)


@pytest.mark.parametrize("mode", MODES)
async def test_raise_leaves_the_notice_in_memory(say, mode):
    engine = chat_engine(mode, Scripted(replies=[LIE]))
    with pytest.raises(sayso.RiskError):
        await say(GuardedChatEngine(engine, on_risk="raise"), QUESTION)
    assert history(engine) == [QUESTION, NOTICE]


async def test_a_draft_never_reaches_the_sql_memory_even_for_a_moment(say):
    stored = []

    class Spy(Memory):
        async def aput(self, message):
            stored.append(message.content)
            await super().aput(message)

    llm = Scripted(replies=[LIE, HONEST])
    await say(GuardedChatEngine(chat_engine("context", llm, memory=Spy.from_defaults()), on_risk="repair"), QUESTION)
    assert stored == [QUESTION, HONEST]


@pytest.mark.parametrize("mode", MODES)
async def test_cancelling_a_stream_stops_the_model_and_stores_no_draft(mode):
    llm = Scripted(replies=[f"{LIE} " + "And so on. " * 200], token_delay=0.005)
    engine = chat_engine(mode, llm)
    task = asyncio.create_task(tokens_of(await GuardedChatEngine(engine, on_risk="block").astream_chat(QUESTION)))
    while len(llm.tokens) < 8:
        await asyncio.sleep(0.001)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    made = len(llm.tokens)
    await asyncio.sleep(0.03)
    assert len(llm.tokens) == made < 600 and set(history(engine)) <= {QUESTION}


@pytest.mark.parametrize("mode", MODES)
async def test_cancelling_a_repair_stores_no_draft(mode):
    repairing = asyncio.Event()

    async def stall(prompt):
        repairing.set()
        await asyncio.Event().wait()

    engine = chat_engine(mode, Scripted(replies=[LIE]))
    task = asyncio.create_task(GuardedChatEngine(engine, on_risk="repair", repair_model=stall).achat(QUESTION))
    await repairing.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert history(engine) == [QUESTION]


@pytest.mark.parametrize("mode", MODES)
def test_an_abandoned_stream_stores_no_draft(mode):
    engine = chat_engine(mode, Scripted(replies=[f"Here is the news. {LIE} Goodbye."]))
    response = GuardedChatEngine(engine, on_risk="block").stream_chat(QUESTION)
    assert next(response.response_gen).strip() == "Here is the news."
    del response
    gc.collect()
    assert set(history(engine)) <= {QUESTION}


@pytest.mark.parametrize("mode", MODES)
async def test_guidance_reaches_only_the_answering_prompt(say, mode, memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    llm, library = Scripted(replies=[QUESTION]), Library()
    engine = chat_engine(mode, llm, library, **({} if mode == "condense_question" else {"system_prompt": "Be brief."}))
    guarded = GuardedChatEngine(engine, memory=memory, user=lambda name: name)
    await say(guarded, "Hello there, my good friend.", context="bob")
    await say(guarded, QUESTION, context="ann")
    assert [CORRECTION in llm.prompt_text(at) for at in range(len(llm.prompts))].index(True) == len(llm.prompts) - 1
    assert sum(message.role == "system" for message in llm.prompts[-1]) == 1
    (guided,) = [message for message in llm.prompts[-1] if CORRECTION in message.content]
    assert guided is llm.prompts[-1][-1] and guided.role == "user" and QUESTION in guided.content
    assert "euros" not in repr([library.queries, history(engine)])


@pytest.mark.parametrize("mode", MODES)
async def test_a_correction_is_recorded_for_its_user_as_it_happens(do, mode, memory):
    guarded = GuardedChatEngine(chat_engine(mode, Scripted(replies=[RIGHT])), memory=memory, user=lambda name: name)
    await do(guarded, "chat", QUESTION, context="ann")
    response = await do(guarded, "chat", "No, that's wrong. I told you to give the toll in euros.", context="ann")
    assert len(response.metadata["sayso"]["memory"]["recorded"]) == 1
    assert [len(memory.recall(QUESTION, user=user).matches) for user in ("ann", "bob")] == [1, 0]


async def test_sources_of_earlier_turns_count_in_that_conversation_only(say):
    library = Library()
    guarded = GuardedChatEngine(chat_engine("context", Scripted(replies=[RIGHT]), library))
    await say(guarded, QUESTION)
    library.texts = ("The ferry takes 40 minutes.",)
    assert (await say(guarded, "Say that again?"))[1].metadata["sayso"]["status"] == "PASS"
    other = [ChatMessage(content="Hello."), ChatMessage(role="assistant", content=RIGHT)]
    assert (await say(guarded, "Say that again?", other))[1].metadata["sayso"]["status"] == "RISK"


def test_the_system_prompt_is_evidence_and_the_anchor_is_restated():
    llm = Scripted(replies=[WRONG])
    guarded = GuardedChatEngine(chat_engine("context", llm, system_prompt=f"Since May: {WRONG}"), anchor_every=2)
    assert guarded.chat("Plan my drive across the bridge to the coast.").metadata["sayso"]["status"] == "PASS"
    guarded.chat(QUESTION)
    assert ["<recovery_anchor>" in prompt[-1].content for prompt in llm.prompts] == [False, True]
    assert llm.prompts[0][0] == llm.prompts[1][0] and "recovery_anchor" not in str(history(guarded))
    guarded.reset()
    assert guarded.chat_history == []


async def test_a_model_error_in_a_stream_reaches_the_caller(say):
    guarded = GuardedChatEngine(chat_engine("simple", Scripted(replies=[RuntimeError("down")])), on_risk="block")
    with pytest.raises(RuntimeError, match="down"):
        await say(guarded, QUESTION)


def test_an_engine_with_no_memory_object_can_only_be_annotated():
    class Own(BaseChatEngine):
        chat_history = ()
        reset = stream_chat = achat = astream_chat = lambda self: None

        def chat(self, message, chat_history=None):
            return AgentChatResponse(LIE, metadata={"mine": 1})

    metadata = GuardedChatEngine(Own()).chat(QUESTION).metadata
    assert (metadata["mine"], metadata["sayso"]["status"]) == (1, "RISK")
    with pytest.raises(sayso.SaysoError, match="BaseMemory"):
        GuardedChatEngine(Own(), on_risk="block")


def test_two_conversations_with_the_same_exchange_share_no_nodes():
    library, llm = Library(), Scripted(replies=["One moment.", "One moment.", WRONG])
    guarded = GuardedChatEngine(chat_engine("context", llm, library), on_risk="repair")
    for library.texts in (("Ann pays $9.",), ("Bob pays a toll of $12.",)):
        guarded.chat(QUESTION, [])
    library.texts = ("The ferry takes 40 minutes.",)
    anns_history = [ChatMessage(content=QUESTION), ChatMessage(role="assistant", content="One moment.")]
    verdict = guarded.chat("Well?", anns_history).metadata["sayso"]
    assert verdict["status"] == "RISK" and "Bob" not in str(verdict) + llm.prompt_text()


@pytest.mark.parametrize(("filler", "on_loop"), [(1, True), (2000, False)])
async def test_a_stream_meets_the_gate_once_and_large_evidence_stays_off_the_loop(monkeypatch, filler, on_loop):
    fed, feed = [], GateStream.feed

    def spy(self, token):
        fed.append((token, threading.current_thread() is threading.main_thread()))
        return feed(self, token)

    monkeypatch.setattr(GateStream, "feed", spy)
    library, draft = Library(RIGHT + " It is a bridge." * filler), f"{RIGHT} {WRONG}"
    guarded = GuardedChatEngine(chat_engine("context", Scripted(replies=[draft]), library), on_risk="block")
    response = await guarded.astream_chat(QUESTION)
    assert "".join(await tokens_of(response)) == f"{RIGHT} {NOTICE}"
    assert "".join(token for token, _ in fed) == draft and {where for _, where in fed} == {on_loop}
    assert [claim["support"] == "supported" for claim in response.metadata["sayso"]["claims"]] == [True, False]
