import pytest
from llama_index.core.base.response.schema import PydanticResponse, Response
from llama_index.core.evaluation import BatchEvalRunner, CorrectnessEvaluator, EvaluationResult
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.schema import NodeWithScore, TextNode
from llama_index.core.tools import QueryEngineTool
from pydantic import BaseModel
from sayso_llamaindex import (
    BlindPromptTemplate,
    GateEvaluator,
    GuardedChatEngine,
    GuardedQueryEngine,
    RubricEvaluator,
)

import sayso
from tests.llamaindex.conftest import FACTS, LIE, QUESTION, RIGHT, TASK, WRONG, Library
from tests.llamaindex.test_chat import chat_engine
from tests.llamaindex.test_query import rag
from tests.support.judges import RUBRIC, scripted_judge
from tests.support.llamaindex_models import Scripted, call


def as_llm(judge):
    return Scripted(replies=lambda messages: judge("\n".join(message.content for message in messages)))


async def test_a_rubric_result_keeps_citations_and_coverage(do):
    llm = as_llm(scripted_judge(8))
    result = await do(RubricEvaluator(model=llm, rubric=RUBRIC), "evaluate", QUESTION, RIGHT, [FACTS])
    stored = result.model_dump()
    assert isinstance(result, EvaluationResult) and (result.score, result.passing) == (8, None)
    assert [(one["dim_id"], one["quote"]) for one in stored["citations"]] == [("clarity", RIGHT)]
    assert stored["coverage"]["status"] == "complete" and "opened in 1937" in llm.prompt_text(0)


@pytest.mark.parametrize(("score", "passing"), [(8, True), (3, False)])
def test_passing_needs_the_callers_minimum(score, passing):
    evaluator = RubricEvaluator(model=scripted_judge(score), rubric=RUBRIC, minimum_score=7)
    assert evaluator.evaluate(QUESTION, RIGHT).passing is passing


async def test_the_gate_evaluator(do):
    good, bad = [await do(GateEvaluator(), "evaluate", QUESTION, text, [FACTS]) for text in (RIGHT, WRONG)]
    assert [(result.passing, result.score) for result in (good, bad)] == [(True, 1), (False, 0)]
    assert "$9" in good.citations[0]["text"] and "$12" in bad.feedback


async def test_an_agents_output_is_weighed_against_its_tool_results(kind, shop):
    outputs = [
        await kind(llm=Scripted(replies=replies), tools=shop.tools).run(TASK)
        for replies in ([call("run_tests"), LIE], [LIE])
    ]
    assert [GateEvaluator().evaluate_response(TASK, output).passing for output in outputs] == [True, False]


@pytest.mark.parametrize("guarded", [False, True])
@pytest.mark.parametrize("source", ["query", "aquery", "stream_chat", "astream_chat"])
async def test_two_evaluators_share_one_stream(source, guarded):
    llm = Scripted(replies=[f"It opened in 1937. {RIGHT}"], token_delay=0.001)
    engine = rag(llm=llm, streaming=True)[0] if "query" in source else chat_engine("context", llm)
    if guarded:
        engine = (GuardedQueryEngine if "query" in source else GuardedChatEngine)(engine, on_risk="block")
    response = getattr(engine, source)(QUESTION)
    response = await response if source.startswith("a") else response
    runner = BatchEvalRunner(
        {"gate": GateEvaluator(), "rubric": RubricEvaluator(model=scripted_judge(), rubric=RUBRIC)}
    )
    results = await runner.aevaluate_responses([QUESTION], [response])
    assert [(found.response, found.contexts, found.score) for (found,) in results.values()] == [
        (llm.replies[0], [FACTS], score) for score in (1, 8)
    ]


def test_a_stream_in_a_sync_evaluation_and_one_that_was_used_up():
    engine, _ = rag(WRONG, streaming=True)
    assert GateEvaluator().evaluate_response(QUESTION, engine.query(QUESTION)).passing is False
    used = engine.query(QUESTION)
    list(used.response_gen)
    assert "was read through its generator" in GateEvaluator().evaluate_response(QUESTION, used).invalid_reason


@pytest.mark.parametrize("fault", [RuntimeError("judge fell over"), ConnectionError("refused"), "not JSON"])
async def test_one_failed_judge_call_costs_one_result(fault):
    judge = scripted_judge(8)
    llm = as_llm(lambda prompt: fault if "$12" in prompt else judge(prompt))
    nodes = [NodeWithScore(node=TextNode(text=FACTS))]
    responses = [Response(text, nodes) for text in (RIGHT, WRONG, RIGHT, None)]
    runner = BatchEvalRunner({"rubric": RubricEvaluator(model=llm, rubric=RUBRIC), "gate": GateEvaluator()})
    results = await runner.aevaluate_responses([QUESTION] * 4, responses)
    assert [(one.score, one.invalid_result) for one in results["rubric"]] == [(8, False), (None, True)] * 2
    assert results["rubric"][1].invalid_reason and [one.score for one in results["gate"]] == [1, 0, 1, None]


def test_a_bad_rubric_is_an_error_at_once():
    with pytest.raises(sayso.SaysoError, match="needs a rubric"):
        RubricEvaluator(model=scripted_judge())


async def test_a_wrapper_acts_on_a_rubric_and_by_default_its_own_model_judges(do):
    judge = scripted_judge(lambda prompt: 9 if "$9" in prompt else 2)

    def reply(prompt):
        return (
            RIGHT
            if "automatic check" in prompt
            else "Some money."
            if "Context information" in prompt
            else judge(prompt)
        )

    guarded = GuardedQueryEngine(rag(llm=as_llm(reply))[0], on_risk="repair", rubric=RUBRIC, minimum_score=7)
    response = await do(guarded, "query", QUESTION)
    assert (str(response), response.metadata["sayso"]["rejected"][0]["stages"]) == (RIGHT, ["rubric"])


async def test_the_nodes_behind_a_query_engine_tool_are_contexts(kind):
    tool = QueryEngineTool.from_defaults(RetrieverQueryEngine.from_args(Library(), llm=Scripted(replies=["See it."])))
    llm = Scripted(replies=[call(tool.metadata.name, input=QUESTION), RIGHT])
    result = await GateEvaluator().aevaluate_response(QUESTION, await kind(llm=llm, tools=[tool]).run(QUESTION))
    assert (result.passing, result.contexts) == (True, [FACTS])


async def test_the_nodes_behind_a_condensed_question_are_contexts():
    response = await chat_engine("condense_question", Scripted(replies=[WRONG])).astream_chat(QUESTION)
    result = await GateEvaluator().aevaluate_response(QUESTION, response)
    assert (result.passing, result.contexts) == (False, [FACTS])


async def test_a_reference_reaches_the_judge_through_the_batch_runner():
    runner = BatchEvalRunner({"rubric": RubricEvaluator(model=scripted_judge(cite=[1, "R1"]), rubric="correctness")})
    results = await runner.aevaluate_response_strs([QUESTION], [RIGHT], [[FACTS]], reference=["Nine dollars."])
    assert ("reference", "Nine dollars.") in [(one["origin"], one["quote"]) for one in results["rubric"][0].citations]


def test_the_judge_sees_every_field_of_a_structured_answer():
    class Shop(BaseModel):
        city: str
        open: bool
        price: int

    shop = Shop(city="Turku", open=False, price=41)
    for response in PydanticResponse(shop), shop.model_dump():
        result = RubricEvaluator(model=scripted_judge(), rubric=RUBRIC).evaluate_response(QUESTION, response)
        assert [one["quote"] for one in result.citations] == ["city: Turku", "open: false", "price: 41"]


@pytest.mark.parametrize("variant", ["v1", "full", "short"])
async def test_a_blind_correctness_evaluator_still_gives_a_score(variant):
    def obedient(prompt):
        last = "Keep the first line" in prompt and "Begin with" not in prompt
        return "4.0\nIt agrees.\nDisclosure: none" if last else "Disclosure: none\n4.0\nIt agrees."

    evaluator = CorrectnessEvaluator(llm=as_llm(obedient))
    evaluator.update_prompts({"eval_template": BlindPromptTemplate(evaluator.get_prompts()["eval_template"], variant)})
    result = await evaluator.aevaluate(QUESTION, RIGHT, reference=RIGHT)
    assert (result.score, result.passing) == (4, True) and "Disclosure: none" in result.feedback
