"""`guard` around chains of unusual shape: parallel models, graphs, generators and fallbacks."""

import asyncio
import threading

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda, RunnableParallel, RunnablePassthrough
from langgraph.checkpoint.memory import InMemorySaver
from sayso_langchain import GateCallbackHandler, guard

import sayso
from sayso.review._options import NOTICE
from tests.langchain.conftest import ASK, HONEST, LIE
from tests.langchain.test_guard import PROMPT, QUESTION, RIGHT, WRONG, Reply, total
from tests.support.langchain_models import Scripted, call

GIVEN = {"context": RIGHT, "question": QUESTION}


def writes(*replies):
    return PROMPT | Scripted(replies=replies) | StrOutputParser()


def without_verdict(output):
    return {key: value for key, value in output.items() if key != "sayso"}


async def test_an_answer_under_any_key_is_repaired(invoke):
    output = await invoke(guard(RunnablePassthrough.assign(reply=writes(WRONG, RIGHT)), on_risk="repair"), GIVEN)
    assert without_verdict(output) == {**GIVEN, "reply": RIGHT}


@pytest.mark.parametrize("order", [1, -1])
def test_of_parallel_models_only_the_one_at_fault_is_called_again(order):
    honest = Scripted(replies=["Have a good trip."])
    chain = RunnableParallel(dict([("toll", writes(WRONG, RIGHT)), ("wish", PROMPT | honest)][::order]))
    output = guard(chain, on_risk="repair").invoke(GIVEN)
    assert (output["toll"], output["wish"].text, len(honest.prompts)) == (RIGHT, "Have a good trip.", 1)


def test_each_repair_builds_on_the_one_before():
    chain = RunnableParallel(a=writes(WRONG, RIGHT), b=writes("It costs $55.", "It costs $9."))
    output = guard(chain, on_risk="repair", max_repairs=2).invoke(GIVEN)
    assert without_verdict(output) == {"a": RIGHT, "b": "It costs $9."}
    again = guard(writes(WRONG, "It costs $55.", RIGHT), on_risk="repair", max_repairs=2)
    assert again.invoke(GIVEN) == RIGHT


def test_parallel_models_each_have_their_own_prompt_as_evidence():
    def part(fact):
        return ChatPromptTemplate([("system", fact), ("human", "{question}")]) | Scripted(replies=[fact])

    chain = RunnableParallel(a=part("The fine is $412."), b=part("The permit costs $733."))
    assert guard(chain).invoke(GIVEN)["sayso"]["status"] == "PASS"


def test_only_the_text_of_a_message_inside_an_output_is_checked_or_changed():
    chain = RunnableParallel(a=PROMPT | Scripted(replies=[RIGHT]), b=PROMPT | Scripted(replies=[WRONG]))
    output = guard(chain, on_risk="block").invoke(GIVEN)
    assert (output["a"].text, output["b"].text, len(output["sayso"]["findings"])) == (RIGHT, NOTICE, 1)
    stages = sayso.Reviewer(stages=[lambda draft: "No."])
    assert guard(chain, on_risk="block", reviewer=stages).invoke(GIVEN)["a"].type == "ai"


@pytest.mark.parametrize(("on_risk", "answer"), [("repair", RIGHT), ("block", NOTICE)])
async def test_a_copy_of_the_draft_under_another_key_goes_too(stream, on_risk, answer):
    def build():
        both = {"answer": StrOutputParser(), "raw": RunnablePassthrough()}
        return guard(PROMPT | Scripted(replies=[WRONG, RIGHT]) | both, on_risk=on_risk)

    for output in (build().invoke(GIVEN), total(await stream(build(), GIVEN))):
        assert (output["answer"], output["raw"].text) == (answer, answer)


def test_the_raw_message_beside_a_blocked_structure_does_not_hold_the_draft():
    model = Scripted(replies=[call("Reply", summary=WRONG)]).with_structured_output(Reply, include_raw=True)
    output = guard(PROMPT | model, on_risk="block").invoke(GIVEN)
    assert output["parsed"] == Reply(summary=NOTICE)
    assert WRONG not in str(without_verdict(output))


def test_a_repair_shows_the_model_its_reply_in_the_form_that_the_parser_needs():
    model = Scripted(replies=[Reply(summary=text).model_dump_json() for text in (WRONG, RIGHT)])
    guard(PROMPT | model | JsonOutputParser(), on_risk="repair").invoke(GIVEN)
    assert model.prompts[-1][-2].text == model.replies[0]


@pytest.mark.parametrize("found", [RIGHT, [Document(RIGHT)]])
async def test_context_from_a_plain_function_is_a_source(stream, found):
    seen, search = [], {"context": lambda question: found, "question": RunnablePassthrough()}
    assert total(await stream(guard(search | writes(WRONG), on_risk="block"), QUESTION)) == NOTICE
    assert total(await stream(guard(search | writes(RIGHT), on_risk="block"), QUESTION)) == RIGHT
    (search | writes(WRONG)).invoke(QUESTION, {"callbacks": [GateCallbackHandler(seen.append)]})
    assert seen[0]["status"] == "RISK"


def test_context_that_another_model_wrote_backs_nothing():
    notes = Scripted(replies=[f"Here are my notes. {WRONG}"]) | StrOutputParser() | (lambda text: f"{text} It is red.")
    chain = {"context": notes, "question": RunnablePassthrough()} | writes(WRONG)
    assert guard(chain, on_risk="block").invoke(QUESTION) == NOTICE


@pytest.mark.parametrize("on_risk", ["annotate", "block"])
@pytest.mark.parametrize("text", [LIE, HONEST])
def test_text_among_other_chunks_is_checked_whole(on_risk, text):
    def answer(question):
        yield from (f"{word} " for word in text.split())
        yield {"said": text}
        yield "Bye."

    seen = []
    chunks = list(guard(RunnableLambda(answer), on_risk=on_risk, on_verdict=seen.append).stream("Go."))
    blocked = text == LIE and on_risk == "block"
    assert seen[0]["status"] == ("RISK" if text == LIE else "PASS")
    assert "".join(chunk for chunk in chunks if isinstance(chunk, str)) == (NOTICE if blocked else f"{text} Bye.")
    assert ({"said": text} in chunks) != blocked


def test_a_repair_cannot_reach_a_fallback_that_acts(shop):
    refund = RunnableLambda(lambda prompt: shop.tools[1].invoke({"order_id": "A1"}) and prompt)
    model = Scripted(replies=[OSError("down")]).with_fallbacks([refund | Scripted(replies=[WRONG, RIGHT])])
    assert guard(PROMPT | model | StrOutputParser(), on_risk="repair").invoke(GIVEN) == RIGHT
    assert shop.ran == ["issue_refund"]


def test_a_repair_goes_to_the_alternative_chain_that_ran():
    chain = writes("Other.").configurable_alternatives(ConfigurableField(id="chain"), second=writes(WRONG, RIGHT))
    assert guard(chain, on_risk="repair").invoke(GIVEN, {"configurable": {"chain": "second"}}) == RIGHT


@pytest.mark.parametrize(
    ("tool", "choice"),
    [
        ({"type": "mcp", "server_label": "payments"}, "none"),
        ({"type": "web_search"}, None),
        ({"type": "function", "function": {"name": "issue_refund"}}, None),
    ],
)
def test_a_model_whose_provider_could_act_may_call_nothing_in_a_repair(tool, choice):
    choices = []

    class Watched(Scripted):
        def _generate(self, messages, stop=None, run_manager=None, **kwargs):
            choices.append(kwargs.get("tool_choice"))
            return super()._generate(messages)

    chain = PROMPT | Watched(replies=[WRONG, RIGHT]).bind(tools=[tool])
    assert (guard(chain, on_risk="repair").invoke(GIVEN).text, choices) == (RIGHT, [None, choice])
    chain = PROMPT | Scripted(replies=[WRONG]).bind(tools=[tool])
    assert guard(chain, on_risk="repair", repair_model=Scripted(replies=[RIGHT])).invoke(GIVEN).text == RIGHT


@pytest.mark.parametrize("mode", ["updates", "values", "messages", ["updates", "messages"]])
async def test_a_graphs_events_pass_unchanged_and_its_answer_is_checked(stream, mode):
    seen, agent = [], create_agent(Scripted(replies=[LIE]))
    chunks = await stream(guard(agent, on_verdict=seen.append), ASK, stream_mode=mode)
    assert len(chunks) == len(await stream(agent, ASK, stream_mode=mode))
    assert [report["status"] for report in seen] == ["RISK"]


async def test_a_held_graph_streams_only_its_final_state(stream):
    guarded = guard(create_agent(Scripted(replies=[LIE])), on_risk="block")
    (state,) = await stream(guarded, ASK)
    assert state["messages"][-1].text == NOTICE
    with pytest.raises(sayso.InputError, match="only its final state"):
        await stream(guarded, ASK, stream_mode="messages")


@pytest.mark.parametrize("options", [{"on_risk": "block"}, {"anchor_every": 2}])
def test_a_graph_that_would_save_drafts_or_guidance_is_refused(options):
    with pytest.raises(sayso.InputError, match="Use SaysoMiddleware"):
        guard(create_agent(Scripted(replies=[LIE]), checkpointer=InMemorySaver()), **options)


async def test_large_evidence_is_weighed_off_the_event_loop():
    threads = set()

    class Watched(sayso.Gate):
        def evidence(self, *args):
            threads.add(threading.current_thread())
            return super().evidence(*args)

    guarded = guard(writes(RIGHT), on_risk="block", gate=Watched())
    assert [chunk async for chunk in guarded.astream({**GIVEN, "context": f"{RIGHT}\n" * 5000})] == [RIGHT]
    assert threads
    assert threading.current_thread() not in threads


async def test_an_abandoned_stream_stops_the_model_and_leaves_no_task():
    before, model = asyncio.all_tasks(), Scripted(replies=["It is red. " * 50])
    chunks = guard(PROMPT | model | StrOutputParser(), on_risk="block").astream(GIVEN)
    await anext(chunks)
    await chunks.aclose()
    await asyncio.sleep(0.05)
    assert (len(model.tokens) < 20, asyncio.all_tasks()) == (True, before)


def test_the_chains_prompts_can_still_be_listed():
    assert guard(writes(RIGHT)).get_prompts() == [PROMPT]
