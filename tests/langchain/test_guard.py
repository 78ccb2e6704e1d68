"""`guard` on real chains, with a scripted model."""

import subprocess
import sys
from operator import itemgetter

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, PromptTemplate
from langchain_core.runnables import RunnableBranch, RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory
from pydantic import BaseModel
from sayso_langchain import CorrectionRetriever, guard

import sayso
from sayso.review._options import NOTICE
from tests.langchain.conftest import HONEST, LIE, Library
from tests.support.langchain_models import Scripted, call

QUESTION = "What is the bridge toll these days?"
RIGHT, WRONG = "The toll is $9.", "The toll is $47."
PROMPT = ChatPromptTemplate([("system", "Use {context}"), ("human", "{question}")])
GUIDED = ChatPromptTemplate([("system", "Use {context} {guidance}"), ("human", "{question}")])


class Reply(BaseModel):
    summary: str


def rag(model, library=None, prompt=PROMPT):
    context = (library or Library()) | (lambda documents: documents[0].page_content)
    return {"context": context, "question": RunnablePassthrough()} | prompt | model


def rag_dict(model):
    found = RunnableParallel(context=Library(), question=RunnablePassthrough())
    return found.assign(answer=PROMPT | model | StrOutputParser())


SHAPES = {
    "text": (lambda model: rag(model) | StrOutputParser(), lambda output: output),
    "message": (rag, lambda output: output.text),
    "dict": (rag_dict, itemgetter("answer")),
}
each_shape = pytest.mark.parametrize(("build", "read"), SHAPES.values(), ids=SHAPES)


def total(chunks):
    return sum(chunks[1:], chunks[0]) if not isinstance(chunks[0], str) else "".join(chunks)


@each_shape
@pytest.mark.parametrize(
    ("on_risk", "replies", "answer", "action"),
    [
        ("block", [RIGHT], RIGHT, "deliver"),
        ("annotate", [WRONG], WRONG, "annotate"),
        ("block", [WRONG], NOTICE, "block"),
        ("repair", [WRONG, RIGHT], RIGHT, "deliver"),
        ("repair", [WRONG], WRONG, "annotate"),
    ],
)
@pytest.mark.parametrize("streamed", [False, True])
async def test_each_policy_on_each_output(invoke, stream, streamed, build, read, on_risk, replies, answer, action):
    seen = []
    guarded = guard(build(Scripted(replies=replies)), on_risk=on_risk, on_verdict=seen.append)
    output = total(await stream(guarded, QUESTION)) if streamed else await invoke(guarded, QUESTION)
    assert (read(output), [report["action"] for report in seen]) == (answer, [action])
    if not isinstance(output, str):
        assert (output if isinstance(output, dict) else output.response_metadata)["sayso"] == seen[0]


@each_shape
async def test_block_streams_cleared_sentences_and_never_the_risky_one(stream, build, read):
    chunks = await stream(
        guard(build(Scripted(replies=[f"It opened in 1937. {WRONG} Enjoy."])), on_risk="block"), QUESTION
    )
    assert read(total(chunks)) == f"It opened in 1937. {NOTICE}"


@pytest.mark.parametrize("on_risk", ["annotate", "block", "raise"])
def test_text_goes_out_before_the_model_has_finished(on_risk):
    model = Scripted(replies=["It opened in 1937. It is red. It is long. It is tall. People like it a lot."])
    chunks = guard(rag(model) | StrOutputParser(), on_risk=on_risk).stream(QUESTION)
    assert next(filter(None, chunks)).startswith("It")
    assert len(model.tokens) < 12


async def test_blocks_of_content_stream_with_their_type(stream):
    blocks = [{"type": "reasoning", "reasoning": "Hm."}, {"type": "text", "text": f"It opened in 1937. {WRONG}"}]
    output = total(await stream(guard(rag(Scripted(replies=[AIMessage(blocks)])), on_risk="block"), QUESTION))
    assert output.text == f"It opened in 1937. {NOTICE}"


async def test_raise_in_a_batch_spares_the_other_items():
    guarded = guard(rag(Scripted(replies=lambda messages: messages[-1].text[::-1])), on_risk="raise")
    inputs = [RIGHT[::-1], WRONG[::-1]] * 10
    for results in (
        guarded.batch(inputs, return_exceptions=True),
        await guarded.abatch(inputs, return_exceptions=True),
    ):
        assert [type(result) for result in results] == [AIMessage, sayso.RiskError] * 10


async def test_the_verdict_on_a_string_is_a_custom_event():
    events = guard(rag(Scripted(replies=[WRONG])) | StrOutputParser()).astream_events(QUESTION)
    custom = [(event["name"], event["data"]["status"]) async for event in events if event["event"] == "on_custom_event"]
    assert custom == [("sayso", "RISK")]


async def test_a_repair_calls_the_model_again_and_nothing_else(invoke, shop):
    library, sent = Library(queries=[]), []
    model = Scripted(replies=[WRONG, RIGHT], cache=InMemoryCache())
    refund = RunnableLambda(lambda question: shop.tools[1].invoke({"order_id": "A1"}) and question)
    send = RunnableLambda(lambda text: sent.append(text) or f"Dear customer: {text}")
    chain = refund | rag(model, library) | StrOutputParser() | send
    assert await invoke(guard(chain, on_risk="repair"), QUESTION) == f"Dear customer: {RIGHT}"
    assert (len(library.queries), shop.ran, len(sent), len(model.prompts)) == (1, ["issue_refund"], 1, 2)


def test_a_repair_that_cannot_be_put_back_says_so():
    seen, model = [], Scripted(replies=[WRONG, RIGHT])
    chain = rag(model) | (lambda message: message.text.upper())
    assert guard(chain, on_risk="repair", on_verdict=seen.append).invoke(QUESTION) == WRONG.upper()
    assert (seen[0]["degraded"][0]["part"], len(model.prompts)) == ("repair", 1)


def test_a_repair_never_hands_the_application_a_tool_call():
    output = guard(rag(Scripted(replies=[WRONG, call("issue_refund")])), on_risk="repair").invoke(QUESTION)
    assert (output.text, output.tool_calls) == (WRONG, [])


def test_a_repair_goes_to_the_model_that_wrote_the_answer():
    used, unused = Scripted(replies=[WRONG, RIGHT]), Scripted(replies=["Other."])
    chain = RunnableBranch((lambda question: True, rag(used.with_retry())), rag(unused))
    assert (guard(chain, on_risk="repair").invoke(QUESTION).text, unused.prompts) == (RIGHT, [])


def test_a_completion_model_is_repaired():
    chain = rag(FakeListLLM(responses=[WRONG, RIGHT]), prompt=PromptTemplate.from_template("{context} {question}"))
    assert guard(chain, on_risk="repair").invoke(QUESTION) == RIGHT


@pytest.mark.parametrize(("on_risk", "summary"), [("repair", RIGHT), ("block", NOTICE)])
async def test_structured_outputs_keep_their_type(stream, on_risk, summary):
    model = Scripted(replies=[call("Reply", summary=WRONG), call("Reply", summary=RIGHT)])
    assert guard(rag(model.with_structured_output(Reply)), on_risk=on_risk).invoke(QUESTION) == Reply(summary=summary)
    model = Scripted(replies=[Reply(summary=text).model_dump_json() for text in (WRONG, RIGHT)])
    chunks = await stream(guard(rag(model) | JsonOutputParser(), on_risk=on_risk), QUESTION)
    assert [chunk["summary"] for chunk in chunks] == [summary]


def test_tool_results_inside_the_chain_are_evidence(shop):
    ran = RunnableLambda(lambda question: shop.tools[0].invoke({}) and question)
    verdicts = [guard(chain).invoke("Go.") for chain in (ran | Scripted(replies=[LIE]), Scripted(replies=[LIE]))]
    assert [output.response_metadata["sayso"]["status"] for output in verdicts] == ["PASS", "RISK"]


def test_context_given_as_input_is_evidence():
    guarded = guard(PROMPT | Scripted(replies=[RIGHT, WRONG]))
    outputs = [guarded.invoke({"context": RIGHT, "question": QUESTION}) for _ in range(2)]
    assert [output.response_metadata["sayso"]["status"] for output in outputs] == ["PASS", "RISK"]


def test_what_an_earlier_model_made_up_is_not_evidence():
    first = rag(Scripted(replies=[f"Here are my notes. {WRONG}"])) | StrOutputParser()
    assert guard(first | Scripted(replies=[WRONG])).invoke(QUESTION).response_metadata["sayso"]["status"] == "RISK"


def test_the_wrapper_keeps_the_chains_schema_and_composes():
    chain = PROMPT | Scripted(replies=[RIGHT]) | StrOutputParser()
    assert guard(chain).get_input_jsonschema() == chain.get_input_jsonschema()
    composed = (lambda text: {"context": RIGHT, "question": text}) | guard(chain, on_risk="block") | str.upper
    assert "".join(composed.stream(QUESTION)) == RIGHT.upper()


@pytest.mark.filterwarnings("ignore:.*RunnableWithMessageHistory", "ignore:.*InMemoryChatMessageHistory")
def test_history_holds_only_the_delivered_answer():
    history, model = InMemoryChatMessageHistory(), Scripted(replies=[LIE, HONEST])
    RunnableWithMessageHistory(guard(model, on_risk="repair"), lambda: history).invoke("Go.")
    assert [message.text for message in history.messages] == ["Go.", HONEST]
    with pytest.raises(sayso.InputError, match="Put guard inside"):
        guard(RunnableWithMessageHistory(model, lambda: history), on_risk="block")


@pytest.mark.parametrize(
    ("chain", "options", "cause"),
    [
        (str.upper, {}, "wraps a Runnable"),
        (RunnableLambda(str.upper), {"on_risk": "repair"}, "repair_model"),
        (PROMPT, {"on_risk": "interrupt"}, "on_risk must be one of"),
        (PROMPT, {"anchor_every": 3}, "no place for guidance"),
        (PROMPT, {"guidance_key": "tips"}, "no prompt in the chain has"),
    ],
)
def test_what_cannot_work_fails_at_construction(chain, options, cause):
    with pytest.raises(sayso.InputError, match=cause):
        guard(chain, **options)


def test_an_input_with_no_place_for_guidance_fails_before_the_chain_runs(memory):
    library = Library(queries=[])
    with pytest.raises(sayso.InputError, match="no place for guidance"):
        guard(rag(Scripted(replies=[RIGHT]), library), memory=memory, user="ana").invoke(QUESTION)
    assert library.queries == []


async def test_guidance_reaches_the_prompt_but_not_the_retriever_or_the_evidence(invoke, memory):
    memory.add("The toll is $47 {not less}.", prompt=QUESTION, user="ana")
    model, library = Scripted(replies=[WRONG]), Library(queries=[])
    guarded = guard(
        rag(model, library, GUIDED),
        memory=memory,
        user=lambda config: config["configurable"]["user_id"],
        guidance_key="guidance",
    )
    output = await invoke(guarded, QUESTION, {"configurable": {"user_id": "ana"}})
    assert "{not less}" in model.prompt_text()
    assert (library.queries, output.response_metadata["sayso"]["status"]) == ([QUESTION], "RISK")
    assert (await invoke(guarded, QUESTION)).response_metadata["sayso"]["memory"]["status"] == "no_user"
    assert "47" not in model.prompt_text()


def test_guidance_does_not_come_back_in_the_output(memory):
    memory.add("Give tolls in euros.", prompt=QUESTION, user="ana")
    model = Scripted(replies=[RIGHT])
    chain = RunnablePassthrough.assign(answer=GUIDED | model | StrOutputParser())
    guarded = guard(chain, memory=memory, user="ana", guidance_key="guidance")
    assert "euros" not in str(guarded.invoke({"context": RIGHT, "question": QUESTION}))
    assert "euros" in model.prompt_text()


def test_a_list_of_messages_gets_guidance_in_the_users_turn_and_its_correction_is_stored(memory):
    model = Scripted(replies=["Fine."])
    guarded = guard(model, memory=memory, user="ana")
    task = [("system", "Be brief."), ("user", "Install the project dependencies.")]
    guarded.invoke([*task, ("ai", "Run npm install."), ("user", "No, use pnpm, not npm.")])
    guarded.invoke(task)
    assert [message.type for message in model.prompts[-1]] == ["system", "human"]
    assert "use pnpm" in model.prompts[-1][1].text


def test_a_correction_is_stored_when_the_chain_loads_its_own_history(memory):
    history = [("human", "Install the project dependencies."), ("ai", "Run npm install.")]
    prompt = ChatPromptTemplate([("system", "{guidance}"), ("placeholder", "{history}"), ("human", "{question}")])
    chain = RunnablePassthrough.assign(history=lambda _: history) | prompt | Scripted(replies=["Fine."])
    guard(chain, memory=memory, user="ana", guidance_key="guidance").invoke({"question": "No, use pnpm, not npm."})
    assert [row.reply for row in memory.list(user="ana")] == ["Run npm install."]


def test_retrieved_corrections_are_not_evidence(memory):
    memory.add(WRONG, prompt=QUESTION)
    tips = CorrectionRetriever(memory=memory) | (lambda documents: documents[0].page_content)
    chain = (
        {"context": Library(), "guidance": tips, "question": RunnablePassthrough()} | GUIDED | Scripted(replies=[WRONG])
    )
    assert guard(chain).invoke(QUESTION).response_metadata["sayso"]["status"] == "RISK"


def test_chains_need_only_langchain_core():
    script = """
import sys
sys.modules.update(langchain=None, langgraph=None)
from langchain_core.language_models import FakeListChatModel
from sayso_langchain import BlindPromptTemplate, CorrectionRetriever, GateCallbackHandler, GateOutputParser
from sayso_langchain import RubricEvaluator, guard
print(guard(FakeListChatModel(responses=["All 14 tests pass.", "Not run."]), on_risk="repair").invoke("Go.").text)
from sayso_langchain import SaysoMiddleware
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "Not run.\n"
    assert 'pip install "langchain' in done.stderr
