import asyncio
import copy
import subprocess
import sys

import pytest
from llama_index.core import ChatPromptTemplate, PromptTemplate
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent
from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.memory import Memory
from llama_index.core.prompts import RichPromptTemplate
from llama_index.core.prompts.default_prompt_selectors import DEFAULT_TEXT_QA_PROMPT_SEL
from llama_index.core.schema import MetadataMode
from sayso_llamaindex import (
    BlindPromptTemplate,
    CorrectionMemoryBlock,
    CorrectionRetriever,
    GateEventHandler,
    GateOutputParser,
    GuardedChatEngine,
    GuardedQueryEngine,
)

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import CORRECTION, HONEST, LIE, QUESTION, RIGHT, TASK, WRONG, Library, tokens_of
from tests.llamaindex.test_chat import chat_engine
from tests.llamaindex.test_query import rag
from tests.support.llamaindex_models import Scripted, call

BLOCK = sayso.wrap("").strip()
SCOLDING = "No, that's wrong. I told you to give the toll in euros."


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['llama_index'] = None; import sayso_llamaindex as s; print('lazy'); s.GuardedAgent"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "lazy\n" and 'pip install "llama-index-core' in done.stderr


async def test_the_retriever_gives_one_users_corrections_as_they_were_given(do, memory):
    memory.add(CORRECTION, prompt=QUESTION)
    memory.add("Round the toll on the bridge.", prompt=QUESTION)
    found = await do(CorrectionRetriever(memory=memory), "retrieve", QUESTION)
    assert {node.get_content(MetadataMode.LLM) for node in found} == {CORRECTION, "Round the toll on the bridge."}
    assert all(node.score > 0 and node.metadata["bucket"] and node.metadata["status"] == "ok" for node in found)
    assert len(await do(CorrectionRetriever(memory=memory, k=1), "retrieve", QUESTION)) == 1
    for user in ("bob", lambda context: None):
        assert await do(CorrectionRetriever(memory=memory, user=user), "retrieve", QUESTION) == []


async def test_its_nodes_are_never_evidence_and_it_inherits_the_context(do, memory):
    memory.add(f"No, on the bridge: {WRONG}", prompt=QUESTION, user="ann")
    corrections = CorrectionRetriever(memory=memory, user=lambda name: name)

    class Both(Library):
        def _retrieve(self, query_bundle):
            return [*super()._retrieve(query_bundle), *corrections.retrieve(query_bundle)]

    response = await do(GuardedQueryEngine(rag(WRONG, retriever=Both())[0]), "query", QUESTION, context="ann")
    assert (len(response.source_nodes), response.metadata["sayso"]["status"]) == (2, "RISK")


def with_block(memory):
    block = CorrectionMemoryBlock(memory=memory, user=lambda session: session)
    return Memory.from_defaults(session_id="ann", memory_blocks=[block])


@pytest.mark.parametrize("mode", ["simple", "context", "condense_plus_context"])
async def test_the_block_records_in_a_short_chat_and_recalls_in_the_next(mode, memory):
    llm = Scripted(replies=[RIGHT])
    engine = chat_engine(mode, llm, memory=with_block(memory))
    await engine.achat(QUESTION)
    await engine.achat(SCOLDING)
    await chat_engine(mode, llm, memory=with_block(memory)).achat(QUESTION)
    assert SCOLDING in llm.prompt_text()
    assert [match.count for match in memory.recall(QUESTION, user="ann").matches] == [1]


async def test_the_block_recalls_once_in_a_turn_with_tools(shop, memory, monkeypatch):
    memory.add("Keep the parser's bug fix small.", prompt=TASK, user="ann")
    asked, recall = [], memory.recall
    monkeypatch.setattr(type(memory), "recall", lambda self, text, **kw: asked.append(text) or recall(text, **kw))
    llm = Scripted(replies=[call("run_tests"), LIE])
    await FunctionAgent(llm=llm, tools=shop.tools).run(TASK, memory=with_block(memory))
    assert asked == [TASK] and all("bug fix small" in llm.prompt_text(at) for at in (0, 1))


async def test_the_blocks_text_is_no_evidence(memory):
    memory.add(f"No, on the bridge: {WRONG}", prompt=QUESTION, user="ann")
    llm = Scripted(replies=[WRONG])
    response = await GuardedChatEngine(chat_engine("context", llm, memory=with_block(memory))).achat(QUESTION)
    assert WRONG in llm.prompt_text() and response.metadata["sayso"]["status"] == "RISK"


def test_the_block_needs_a_user(memory):
    with pytest.raises(sayso.SaysoError, match="user="):
        CorrectionMemoryBlock(memory=memory)


def test_the_parser():
    seen = []
    parser = copy.deepcopy(GateOutputParser(on_risk="block", on_verdict=seen.append))
    assert [parser.parse(LIE), parser.parse(HONEST), GateOutputParser().parse(LIE)] == [NOTICE, HONEST, LIE]
    assert [verdict["status"] for verdict in seen] == ["RISK", "PASS"]
    with pytest.raises(sayso.SaysoError, match="on_risk"):
        GateOutputParser(on_risk="repair")


async def test_the_parsers_error_is_not_swallowed_by_a_synthesiser(do):
    engine, _ = rag(llm=Scripted(replies=[LIE], output_parser=GateOutputParser(on_risk="raise")))
    with pytest.raises(sayso.RiskError):
        await do(engine, "query", QUESTION)


@pytest.fixture
def verdicts():
    seen, root = [], get_dispatcher()
    root.add_event_handler(GateEventHandler(seen.append))
    yield seen
    root.event_handlers.pop()


@pytest.mark.parametrize("is_chat", [True, False])
@pytest.mark.parametrize("streaming", [True, False])
async def test_the_handler_reports_on_a_query_and_changes_nothing(do, verdicts, streaming, is_chat):
    engine, _ = rag(llm=Scripted(replies=[RIGHT, WRONG], is_chat=is_chat), streaming=streaming)
    for expected in (RIGHT, WRONG):
        response = await do(engine, "query", QUESTION)
        assert ("".join(await tokens_of(response)) if streaming else str(response)) == expected
    assert [verdict["status"] for verdict in verdicts] == ["PASS", "RISK"]


async def test_the_handler_keeps_concurrent_runs_apart(verdicts):
    tolls = [f"The toll is ${number}." for number in range(20, 40)]
    engines = [rag(llm=Scripted(replies=[toll], delay=0.01), retriever=Library(toll))[0] for toll in tolls]
    await asyncio.gather(*(engine.aquery(QUESTION) for engine in engines))
    assert [(one["status"], len(one["claims"])) for one in verdicts] == [("PASS", 1)] * 20


async def test_the_handler_sees_an_agents_tool_results(kind, shop, verdicts):
    for replies in ([call("run_tests"), LIE], [LIE]):
        await kind(llm=Scripted(replies=replies), tools=shop.tools).run(TASK)
    assert [verdict["status"] for verdict in verdicts] == ["PASS", "RISK"]


def test_the_handler_reports_a_completion_models_chat_once_and_skips_json(verdicts):
    MockLLM().chat([ChatMessage(content="Hello.")])
    Scripted(replies=['{"reason": "All 14 tests pass."}']).complete("Grade it.")
    assert len(verdicts) == 1


@pytest.mark.parametrize(
    "template",
    [
        "Grade {query_str}",
        PromptTemplate("Grade {q}", template_var_mappings={"query_str": "q"}),
        ChatPromptTemplate.from_messages([("system", "Be fair."), ("user", "Grade {query_str}")]),
        RichPromptTemplate("Grade {{ query_str }}"),
        DEFAULT_TEXT_QA_PROMPT_SEL,
    ],
)
@pytest.mark.parametrize("is_chat", [True, False])
def test_a_blind_template_of_any_kind(template, is_chat):
    llm = Scripted(replies=["7"], is_chat=is_chat)
    llm.predict(BlindPromptTemplate(template).partial_format(query_str="{this} text"), context_str="none")
    assert llm.prompt_text().removeprefix("system: ").startswith(BLOCK) and "{this} text" in llm.prompt_text()
    assert sum(message.role == "system" for message in llm.prompts[0]) <= 1


def test_a_blind_template_equals_wrap_and_stays_inside_a_models_markup():
    template = BlindPromptTemplate("Grade {text}")
    assert (template.format(text="it"), template.template_vars) == (sayso.wrap("Grade it"), ["text"])
    assert template.format(text="it", completion_to_prompt="<s>{}</s>".format) == f"<s>{sayso.wrap('Grade it')}</s>"
    with pytest.raises(sayso.SaysoError, match="not int"):
        BlindPromptTemplate(3)


async def test_the_block_reaches_a_react_agent_through_the_users_message(memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    llm, block = Scripted(replies=[RIGHT]), CorrectionMemoryBlock(memory=memory, user="ann")
    await ReActAgent(llm=llm).run(QUESTION, memory=Memory.from_defaults(memory_blocks=[block], insert_method="user"))
    assert CORRECTION in llm.prompt_text()
