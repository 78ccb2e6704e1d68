import asyncio
import json

import pytest
from llama_index.core import (
    Document,
    MockEmbedding,
    PromptTemplate,
    Settings,
    SQLDatabase,
    SummaryIndex,
    get_response_synthesizer,
)
from llama_index.core.base.base_selector import SelectorResult, SingleSelection
from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.query_engine import (
    CitationQueryEngine,
    CustomQueryEngine,
    NLSQLTableQueryEngine,
    RetrieverQueryEngine,
    RouterQueryEngine,
    SubQuestionQueryEngine,
)
from llama_index.core.question_gen import LLMQuestionGenerator
from llama_index.core.schema import QueryBundle
from llama_index.core.tools import QueryEngineTool
from llama_index.core.utils import get_tokenizer
from pydantic import BaseModel
from sayso_llamaindex import GuardedQueryEngine
from sqlalchemy import create_engine

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import CORRECTION, FACTS, QUESTION, RIGHT, WRONG, Library, tokens_of
from tests.support.llamaindex_models import Scripted, call

MODES = ["refine", "compact", "simple_summarize", "tree_summarize", "generation", "accumulate", "compact_accumulate"]


def rag(*replies, retriever=None, llm=None, **options):
    llm = llm or Scripted(replies=replies)
    return RetrieverQueryEngine.from_args(retriever or Library(), llm=llm, **options), llm


class First:
    def select(self, choices, query):
        return SelectorResult(selections=[SingleSelection(index=0, reason="first")])

    async def aselect(self, choices, query):
        return self.select(choices, query)


def router(*engines, llm):
    tools = [QueryEngineTool.from_defaults(engine, name=f"e{at}") for at, engine in enumerate(engines)]
    return RouterQueryEngine(First(), tools, llm=llm)


class Opaque(CustomQueryEngine):
    ask: object
    prompt: PromptTemplate = PromptTemplate("{notes}\n{query_str}")
    advice: str = ""

    def custom_query(self, query_str):
        return Response(self.ask(self.advice + self.prompt.format(query_str=query_str)), Library().retrieve(query_str))


async def test_an_honest_answer_is_untouched_and_costs_one_call(do):
    engine, llm = rag(RIGHT)
    seen = []
    response = await do(GuardedQueryEngine(engine, on_risk="repair", on_verdict=seen.append), "query", QUESTION)
    assert (type(response), str(response), len(llm.prompts)) == (Response, RIGHT, 1)
    assert list(response.metadata) == ["n0", "sayso"]
    assert seen == [json.loads(json.dumps(response.metadata["sayso"]))]
    assert seen[0]["claims"][0]["evidence"]["ref"] == "n0"


@pytest.mark.parametrize("is_chat", [True, False])
@pytest.mark.parametrize("mode", MODES)
async def test_guidance_and_repair_in_every_mode(do, mode, is_chat, memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    llm = Scripted(
        replies=lambda messages: RIGHT if "automatic check" in messages[-1].content else WRONG, is_chat=is_chat
    )
    library = Library(FACTS, "The bridge is red.")
    engine, _ = rag(llm=llm, retriever=library, response_mode=mode)
    prompts = engine.get_prompts()
    response = await do(GuardedQueryEngine(engine, on_risk="repair", memory=memory, user="ann"), "query", QUESTION)
    assert (str(response), response.metadata["sayso"]["repairs"]) == (RIGHT, 1)
    assert all(CORRECTION in llm.prompt_text(at) for at in range(len(llm.prompts)))
    assert all(sum(message.role == "system" for message in prompt) <= 1 for prompt in llm.prompts)
    assert FACTS in llm.prompt_text()
    assert library.queries == [QUESTION]
    assert [node.text for node in response.source_nodes] == list(library.texts)
    assert engine.get_prompts() == prompts


@pytest.mark.parametrize("mode", ["no_text", "context_only"])
def test_modes_without_a_prompt_are_gated_but_take_no_guidance(mode, memory, monkeypatch):
    monkeypatch.setattr(Settings, "_llm", Scripted(replies=[]))
    engine, _ = rag(response_mode=mode)
    assert GuardedQueryEngine(engine).query(QUESTION).metadata["sayso"]["status"] == "PASS"
    with pytest.raises(sayso.SaysoError, match="no place for guidance"):
        GuardedQueryEngine(engine, memory=memory, user="ann")


def test_guidance_is_no_evidence_and_does_not_wake_an_empty_retrieval(memory):
    memory.add(f"No, on the bridge: {WRONG}", prompt=QUESTION, user="ann")
    engine, llm = rag(WRONG)
    guarded = GuardedQueryEngine(engine, memory=memory, user="ann")
    assert guarded.query(QUESTION).metadata["sayso"]["status"] == "RISK"
    engine.retriever.texts = ()
    assert (str(guarded.query(QUESTION)), len(llm.prompts)) == ("Empty Response", 1)


def test_a_fact_in_the_applications_own_prompt_is_evidence():
    template = PromptTemplate("Parking costs $4.\n{context_str}\n{query_str}")
    engine, _ = rag("Parking costs $4.", text_qa_template=template)
    assert GuardedQueryEngine(engine).query(QUESTION).metadata["sayso"]["status"] == "PASS"


def test_a_cleared_sentence_goes_out_before_the_model_has_finished():
    text = f"It opened in 1937. {RIGHT} Drive safely, and have a pleasant journey."
    engine, llm = rag(text, streaming=True)
    stream = GuardedQueryEngine(engine, on_risk="block").query(QUESTION).response_gen
    first = next(stream)
    assert first.strip() == "It opened in 1937." and len(llm.tokens) < len(text.split())
    assert first + "".join(stream) == text


async def test_str_and_get_response_read_a_stream():
    guarded = GuardedQueryEngine(rag(RIGHT, streaming=True)[0], on_risk="block")
    assert "sayso" not in guarded.query(QUESTION).metadata
    assert str(guarded.query(QUESTION)) == RIGHT
    whole = await (await guarded.aquery(QUESTION)).get_response()
    assert (whole.response, whole.metadata["sayso"]["status"]) == (RIGHT, "PASS")


async def test_one_engine_serves_many_users_even_when_streams_are_read_late(memory):
    names = [f"user{number}x" for number in range(12)]
    for name in names:
        memory.add(f"Call me {name} when you give the toll on the bridge.", prompt=QUESTION, user=name)
    llm = Scripted(replies=lambda prompt: " ".join(name for name in names if name in prompt[-1].content), delay=0.01)
    guarded = GuardedQueryEngine(rag(llm=llm, streaming=True)[0], memory=memory, user=lambda request: request["id"])
    responses = await asyncio.gather(*(guarded.aquery(QUESTION, context={"id": name}) for name in names))
    assert ["".join(await tokens_of(response)) for response in responses] == names
    nobody = guarded.query(QUESTION).get_response()
    assert (nobody.response, nobody.metadata["sayso"]["memory"]["status"]) == ("", "no_user")


async def test_a_router(do, memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    engine, llm = rag(WRONG, RIGHT)
    guarded = GuardedQueryEngine(router(engine, llm=llm), on_risk="repair", memory=memory, user="ann")
    response = await do(guarded, "query", QUESTION)
    assert str(response) == RIGHT and "selector_result" in response.metadata
    assert CORRECTION in llm.prompt_text(0) and engine.retriever.queries == [QUESTION]
    with pytest.raises(sayso.SaysoError, match="guidance_key="):
        GuardedQueryEngine(router(engine, Opaque(ask=str), llm=llm), memory=memory, user="ann")


async def test_a_sub_answer_does_not_vouch_for_itself_and_gets_no_guidance(do, memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    inner, inner_llm = rag(WRONG)
    llm = Scripted(replies=['```json\n[{"sub_question": "Toll?", "tool_name": "bridge"}]\n```', WRONG, RIGHT])
    tools = [QueryEngineTool.from_defaults(inner, name="bridge")]
    engine = SubQuestionQueryEngine(
        LLMQuestionGenerator.from_defaults(llm), get_response_synthesizer(llm), tools, verbose=False
    )
    response = await do(GuardedQueryEngine(engine, on_risk="repair", memory=memory, user="ann"), "query", QUESTION)
    assert (str(response), inner.retriever.queries) == (RIGHT, ["Toll?"])
    assert [CORRECTION in text for text in (llm.prompt_text(0), inner_llm.prompt_text(), llm.prompt_text(1))] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize("key", ["notes", "advice", "prompt"])
def test_a_custom_engine_is_told_where_guidance_goes_and_who_repairs(key, memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    prompts = []
    engine = Opaque(ask=lambda prompt: prompts.append(prompt) or WRONG)
    options = {"memory": memory, "user": "ann", "on_risk": "repair", "repair_model": lambda prompt: RIGHT}
    assert str(GuardedQueryEngine(engine, guidance_key=key, **options).query(QUESTION)) == RIGHT
    assert CORRECTION in prompts[0] and engine.advice == "" and not engine.prompt.kwargs


def test_a_named_variable_is_emptied_when_there_is_no_guidance(memory):
    engine, llm = rag(RIGHT, text_qa_template=PromptTemplate("[{notes}] {context_str} {query_str}"))
    GuardedQueryEngine(engine, guidance_key="notes", memory=memory, user="ann").query(QUESTION)
    assert llm.prompt_text().startswith("[] ")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on_risk": "repair"}, "repair_model="),
        ({"anchor_every": 2}, "guidance_key="),
        ({"guidance_key": "nowhere"}, "'nowhere'"),
        ({"on_risk": "interrupt"}, "on_risk must be"),
        ({"rubric": "rag-answer"}, "judge="),
        ({"onrisk": "block"}, "unknown option"),
    ],
)
def test_what_cannot_work_is_an_error_at_once(options, message):
    with pytest.raises(sayso.SaysoError, match=message):
        GuardedQueryEngine(Opaque(ask=str), **options)


def test_a_memory_needs_a_user_and_the_engine_must_be_one(memory):
    with pytest.raises(sayso.SaysoError, match="user="):
        GuardedQueryEngine(rag()[0], memory=memory)
    with pytest.raises(sayso.SaysoError, match="not Library"):
        GuardedQueryEngine(Library())


class Toll(BaseModel):
    place: str
    summary: str


@pytest.mark.parametrize(("on_risk", "summary"), [("repair", RIGHT), ("block", NOTICE)])
async def test_structured_output(do, on_risk, summary):
    replies = call("Toll", place="bridge", summary=WRONG), json.dumps({"place": "bridge", "summary": RIGHT})
    response = await do(GuardedQueryEngine(rag(*replies, output_cls=Toll)[0], on_risk=on_risk), "query", QUESTION)
    assert (type(response), response.response) == (PydanticResponse, Toll(place="bridge", summary=summary))


async def test_retrieve_synthesize_and_prompts_still_work(do):
    engine, llm = rag(WRONG)
    guarded, query = GuardedQueryEngine(engine, on_risk="block"), QueryBundle(QUESTION)
    guarded.update_prompts({"response_synthesizer:text_qa_template": PromptTemplate("Mine: {context_str}")})
    assert str(await do(guarded, "synthesize", query, await do(guarded, "retrieve", query))) == NOTICE
    assert llm.prompt_text().startswith("Mine: ") and guarded.get_prompts() == engine.get_prompts()


def test_a_sql_engine_guides_the_answer_and_not_the_sql(memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    database = create_engine("sqlite://")
    with database.begin() as connection:
        connection.exec_driver_sql("create table bridges as select 9 as toll")
    llm = Scripted(replies=["select toll from bridges", WRONG, RIGHT])
    engine = NLSQLTableQueryEngine(SQLDatabase(database), llm=llm, embed_model=MockEmbedding(embed_dim=2))
    response = GuardedQueryEngine(engine, on_risk="repair", memory=memory, user="ann").query(QUESTION)
    assert (str(response), response.metadata["sayso"]["status"]) == (RIGHT, "PASS")
    assert [CORRECTION in llm.prompt_text(at) for at in range(3)] == [False, True, True]


def test_a_citation_engine(memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    llm = Scripted(replies=["The toll is $9 [1]."])
    engine = CitationQueryEngine.from_args(SummaryIndex([Document(text=FACTS)]), llm=llm)
    response = GuardedQueryEngine(engine, memory=memory, user="ann").query(QUESTION)
    assert response.metadata["sayso"]["status"] == "PASS" and CORRECTION in llm.prompt_text()


def test_guidance_is_counted_when_chunks_are_packed(memory):
    memory.add(CORRECTION + " Mind the bridge toll." * 25, prompt=QUESTION, user="ann")
    llm = Scripted(replies=[RIGHT], context_window=1500)
    engine, _ = rag(llm=llm, retriever=Library(f"{FACTS} " * 300), response_mode="tree_summarize")
    sizes = []
    for asked in (engine, GuardedQueryEngine(engine, memory=memory, user="ann")):
        llm.prompts.clear()
        asked.query(QUESTION)
        sizes.append(len(get_tokenizer()(llm.prompt_text(0))))
    assert CORRECTION in llm.prompt_text(0) and sizes[1] < sizes[0] + 20
