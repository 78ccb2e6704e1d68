import json
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from langchain_core.messages import AIMessage, HumanMessage
from langsmith import Client, evaluate
from langsmith.schemas import Example
from sayso_langchain import RubricEvaluator

import sayso
from tests.support.judges import RUBRIC, scripted_judge
from tests.support.servers import ScriptedServer

SHOP = {"city": "Turku", "open": False, "price": 41}


def shown(value):
    result = RubricEvaluator(model=scripted_judge(), rubric=RUBRIC).invoke(value)
    return {origin: text for (origin, _), text in result.texts.items()}


@pytest.mark.parametrize(
    "keys",
    [
        ("question", "answer", "contexts", "ground_truth"),
        ("user_input", "response", "retrieved_contexts", "reference"),
        ("input", "actual_output", "retrieval_context", "expected_output"),
    ],
)
@pytest.mark.parametrize("source", ["Tolls are $9.", {"page_content": "Tolls are $9.", "metadata": {}}])
def test_each_part_of_an_example_keeps_its_role(keys, source, caplog):
    example = dict(zip(keys, ["How much?", "It is $9.", [source], "Nine dollars."], strict=True))
    expected = {"question": "How much?", "target": "It is $9.", "source": "Tolls are $9.", "reference": "Nine dollars."}
    assert shown(example) == expected and not caplog.text


@pytest.mark.parametrize(
    "value",
    [
        SHOP,
        {"question": "Where?", "answer": SHOP},
        {"messages": [HumanMessage("Where?"), AIMessage("Here it is.")], "structured_response": SHOP},
    ],
)
def test_the_judge_sees_every_field_of_a_structured_answer(value):
    assert shown(value)["target"] == "city: Turku\n\nopen: false\n\nprice: 41"


def test_an_example_without_an_answer_is_refused():
    with pytest.raises(sayso.InputError, match="answer_key"):
        shown({"question": "Where?", "reply": "Here."})


def test_a_key_that_the_judge_does_not_see_is_named_once(caplog):
    evaluator = RubricEvaluator(model=scripted_judge(), rubric=RUBRIC)
    evaluator.batch([{"question": "Where?", "answer": "Here.", "chunks": ["A fact."]}] * 2, {"max_concurrency": 1})
    assert caplog.text.count("these keys: chunks.") == 1


@pytest.mark.allow_hosts(["127.0.0.1"])
def test_citations_and_the_reference_reach_langsmith():
    now, dataset = datetime.now(UTC), uuid4()
    example = Example(
        id=uuid4(), dataset_id=dataset, inputs={"question": "How much?"}, outputs={"answer": "Nine."}, created_at=now
    )
    project = {"id": str(uuid4()), "tenant_id": str(uuid4()), "reference_dataset_id": str(dataset), "name": "trial"}
    evaluator = RubricEvaluator(model=scripted_judge(cite=[1, "R1"]), rubric="correctness")
    with ScriptedServer(lambda request: project if request.path.startswith("/sessions") else {}) as server:
        client = Client(api_url=server.url, api_key="none", auto_batch_tracing=False, info={})
        evaluate(lambda inputs: {"answer": "It is $9."}, [example], [evaluator], client=client)
    sent = {request.body["key"]: request.body for request in server.requests if request.path == "/feedback"}
    feedback = sent["rubric.correctness"]
    assert [one["quote"] for one in feedback["feedback_source"]["metadata"]["citations"]] == ["It is $9.", "Nine."]
    assert 'for, reference:1: "Nine."' in feedback["comment"] and "coverage" in json.dumps(sent["rubric"])
