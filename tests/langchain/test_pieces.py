"""The parser, the callback handler, the retriever, the blind template and the evaluator."""

import copy
from datetime import UTC, datetime
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, SystemMessage
from langchain_core.prompts import ChatPromptTemplate, FewShotPromptTemplate, PromptTemplate
from langchain_core.runnables import ConfigurableField
from langchain_tests.integration_tests import RetrieversIntegrationTests
from langsmith import Client, evaluate
from langsmith.schemas import Example
from sayso_langchain import (
    BlindPromptTemplate,
    CorrectionRetriever,
    GateCallbackHandler,
    GateOutputParser,
    RubricEvaluator,
)

import sayso
from sayso.review._options import NOTICE
from tests.langchain.conftest import ASK, HONEST, LIE
from tests.langchain.test_guard import QUESTION, RIGHT, WRONG, rag
from tests.support.embedder import word_embedder
from tests.support.judges import RUBRIC, scripted_judge
from tests.support.langchain_models import Scripted, call
from tests.support.services import free_port

BLOCK = sayso.wrap("").strip()


@pytest.mark.parametrize(
    ("draft", "on_risk", "answer"),
    [
        (HONEST, "block", HONEST),
        (LIE, "annotate", LIE),
        (LIE, "block", NOTICE),
        ("Done. 14 files changed.", "block", NOTICE),
    ],
)
async def test_the_parser_decides_the_same_whole_and_streamed(invoke, stream, draft, on_risk, answer):
    seen = []
    chain = Scripted(replies=[draft]) | GateOutputParser(on_risk=on_risk, on_verdict=seen.append)
    assert await invoke(chain, "Go.") == "".join(await stream(chain, "Go.")) == answer
    assert seen[0].pop("run_id") != seen[1].pop("run_id") and seen[0] == seen[1]


async def test_the_parser_raises_in_a_stream_too(stream):
    with pytest.raises(sayso.RiskError):
        await stream(Scripted(replies=[LIE]) | GateOutputParser(on_risk="raise"), "Go.")


async def test_the_parser_streams_live_when_annotating_and_sends_an_event():
    chain = Scripted(replies=[LIE]) | GateOutputParser()
    assert list(filter(None, chain.stream("Go."))) == ["All", " 14", " tests", " pass."]
    assert [event["name"] async for event in chain.astream_events("Go.") if event["event"] == "on_custom_event"] == [
        "sayso"
    ]


def test_the_parser_reads_text_blocks_alone():
    blocks = [
        {"type": "reasoning", "reasoning": LIE},
        {"type": "text", "text": "Hello."},
        {"type": "text", "text": "Bye."},
    ]
    assert GateOutputParser(on_risk="raise").invoke(AIMessage(blocks)) == "Hello.\nBye."


@pytest.mark.parametrize("options", [{"on_risk": "repair"}, {"onrisk": "block"}])
def test_the_parser_refuses_options_it_cannot_honour(options):
    with pytest.raises(sayso.InputError):
        GateOutputParser(**options)


async def test_one_handler_keeps_the_runs_of_a_batch_apart(shop):
    def reply(messages):
        return call("run_tests") if messages[-1].text == "run" else f"{LIE} ({messages[0].text})"

    seen = []
    handler = GateCallbackHandler(seen.append)
    agent, inputs = (
        create_agent(Scripted(replies=reply), shop.tools),
        [{"messages": [text]} for text in ["run", "no"] * 10],
    )
    agent.batch(inputs, {"callbacks": [handler]})
    await agent.abatch(inputs, {"callbacks": [handler]})
    assert sorted(report["status"] for report in seen) == ["PASS"] * 20 + ["RISK"] * 20
    assert handler._recorders == {}


async def test_the_handler_sees_retrieved_documents_and_can_raise(invoke, stream):
    config = {"callbacks": [GateCallbackHandler(on_risk="raise")]}
    assert (await invoke(rag(Scripted(replies=[RIGHT])), QUESTION, config)).text == RIGHT
    for run in (invoke, stream):
        with pytest.raises(sayso.RiskError):
            await run(rag(Scripted(replies=[WRONG])), QUESTION, config)
    assert config["callbacks"][0]._recorders == {}


def test_a_handler_on_the_model_logs_a_risk_without_the_text(caplog):
    assert Scripted(replies=[LIE], callbacks=[GateCallbackHandler()]).invoke("Go.").text == LIE
    assert "nothing in it shows" in caplog.text
    assert LIE not in caplog.text


class TestStandardRetrieverSuite(RetrieversIntegrationTests):
    @pytest.fixture(autouse=True)
    def stocked(self, tmp_path):
        self.memory = sayso.Memory(tmp_path / "memory.db", embedder=word_embedder)
        for text in ("Use pnpm.", "Pin every version.", "Skip the optional packages.", "Commit the lock file."):
            self.memory.add(text, prompt="Install the project dependencies")

    @property
    def retriever_constructor(self):
        return CorrectionRetriever

    @property
    def retriever_constructor_params(self):
        return {"memory": self.memory}

    @property
    def retriever_query_example(self):
        return "Install the project dependencies"


async def test_the_retriever_finds_its_user_in_the_config(invoke, memory):
    for user in ("ana", "bo"):
        memory.add(f"Give tolls to {user} in euros.", prompt=QUESTION, user=user)
    retriever = CorrectionRetriever(memory=memory, user=lambda config: config["configurable"]["user_id"])
    found = await invoke(retriever, QUESTION, {"configurable": {"user_id": "bo"}}, k=1)
    assert [document.page_content for document in found] == ["Give tolls to bo in euros."]
    assert await invoke(retriever, QUESTION) == []


def test_the_retriever_survives_copying_and_configuring_and_rejects_mistakes(memory):
    memory.add("Give tolls in euros.", prompt=QUESTION)
    retriever = CorrectionRetriever(memory=memory)
    configured = copy.deepcopy(retriever).configurable_fields(k=ConfigurableField(id="k"))
    assert len(configured.invoke(QUESTION, {"configurable": {"k": 2}})) == 1
    with pytest.raises(ValueError, match="usr"):
        CorrectionRetriever(memory=memory, usr="ana")
    with pytest.raises(sayso.InputError, match="must be a string"):
        retriever.invoke({"question": QUESTION})


TEMPLATES = {
    "string": "Grade {a} {{as JSON}} and {b}",
    "template": PromptTemplate.from_template("Grade {a} {{as JSON}} and {b}"),
    "mustache": PromptTemplate.from_template("Grade {{a}} {as JSON} and {{b}}", template_format="mustache"),
    "chat": ChatPromptTemplate([("human", "Grade {a} {{as JSON}} and {b}")]),
    "system": ChatPromptTemplate([("system", "Grade {a}"), ("human", "{{as JSON}} and {b}")]),
    "literal": ChatPromptTemplate([SystemMessage("{as JSON}"), ("human", "{a} {b}")]),
    "few-shot": FewShotPromptTemplate(
        examples=[{"x": "one"}], example_prompt=PromptTemplate.from_template("{x}"), suffix="{a} {{as JSON}} {b}"
    ),
}


@pytest.mark.parametrize("template", TEMPLATES.values(), ids=TEMPLATES)
async def test_the_blind_block_holds_under_async_partial_plus_and_braces(invoke, template):
    blind = BlindPromptTemplate(template).partial(b="{b}")
    for prompt in [blind] if isinstance(template, FewShotPromptTemplate) else [blind, blind + " More."]:
        messages = (await invoke(prompt, {"a": "{x}"})).to_messages()
        text = "\n".join(message.text for message in messages)
        assert text.startswith(BLOCK)
        assert all(part in text for part in ("{x}", "{as JSON}", "{b}"))
        assert [message.type for message in messages].count("system") <= 1


def test_the_null_variant_changes_nothing():
    assert BlindPromptTemplate(TEMPLATES["chat"], "null") == TEMPLATES["chat"]


async def test_the_evaluator_is_a_runnable_that_reads_a_chains_output(invoke):
    judge = scripted_judge(8)
    output = {"question": QUESTION, "context": [Document("Tolls rose in May.")], "answer": RIGHT}
    result = await invoke(RubricEvaluator(model=judge, rubric=RUBRIC), output)
    assert (result.aggregate, result.evidence_citations[0].citations[0].quote) == (8, RIGHT)
    assert all(part in judge.prompts[0] for part in (QUESTION, "Tolls rose in May."))


def test_the_evaluator_reads_an_agents_tool_results(shop):
    judge, agent = scripted_judge(8), create_agent(Scripted(replies=[call("run_tests"), LIE]), shop.tools)
    assert (agent | RubricEvaluator(model=judge, rubric="agent-run")).invoke(ASK).aggregate is not None
    assert "14 passed in 0.31s" in judge.prompts[0]


@pytest.mark.filterwarnings("ignore::langsmith._internal._beta_decorator.LangSmithBetaWarning")
def test_the_evaluator_works_in_langsmith_offline():
    def judge(prompt):
        if "break" in prompt:
            raise OSError("down")
        return scripted_judge(8)(prompt)

    now, dataset = datetime.now(UTC), uuid4()
    examples = [
        Example(id=uuid4(), dataset_id=dataset, inputs={"question": text}, created_at=now) for text in ("ok", "break")
    ]
    client = Client(api_url=f"http://127.0.0.1:{free_port()}", api_key="none", auto_batch_tracing=False, info={})
    evaluators = [RubricEvaluator(model=judge, rubric=RUBRIC)]
    rows = evaluate(lambda inputs: {"answer": RIGHT}, examples, evaluators, client=client, upload_runs=False)
    scores = {row["example"].inputs["question"]: row["evaluation_results"]["results"][0].score for row in rows}
    assert scores == {"ok": 8, "break": None}
