import asyncio

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import StartEvent, StopEvent, Workflow, step
from sayso_llamaindex import DraftEvent, RepairEvent, ReviewedEvent, ReviewStep

import sayso
from sayso.review._options import NOTICE
from tests.llamaindex.conftest import CORRECTION, FACTS, LIE, QUESTION, RIGHT, TASK, WRONG, Library
from tests.support.llamaindex_models import Scripted


class Rag(Workflow):
    def __init__(self, llm, **options):
        super().__init__()
        self.llm, self.library, self.reviewer = llm, Library(), ReviewStep(**options)

    @step
    async def write(self, ev: StartEvent) -> DraftEvent:
        draft = await self.reviewer.begin(QUESTION, context=ev.get("user"))
        nodes = await self.library.aretrieve(QUESTION)
        return draft.redraft((await self.llm.acomplete(draft.guidance + QUESTION)).text, sources=nodes)

    @step
    async def review(self, ev: DraftEvent) -> ReviewedEvent | RepairEvent:
        return await self.reviewer(ev)

    @step
    async def repair(self, ev: RepairEvent) -> DraftEvent:
        return ev.redraft((await self.llm.achat(ev.prompt)).message.content)

    @step
    async def deliver(self, ev: ReviewedEvent) -> StopEvent:
        return StopEvent(result=(ev.text, ev.sayso))


async def test_a_repair_reuses_the_nodes_and_the_guidance(memory):
    memory.add(CORRECTION, prompt=QUESTION, user="ann")
    workflow = Rag(Scripted(replies=[WRONG, RIGHT]), on_risk="repair", memory=memory, user=lambda name: name)
    text, verdict = await workflow.run(user="ann")
    assert (text, verdict["status"], verdict["repairs"], workflow.library.queries) == (RIGHT, "PASS", 1, [QUESTION])
    assert all(part in workflow.llm.prompt_text() for part in (FACTS, CORRECTION, QUESTION, WRONG))


async def test_repairs_are_bounded_for_each_of_many_runs():
    workflow = Rag(Scripted(replies=[WRONG], delay=0.005), on_risk="repair", max_repairs=2, on_exhausted="block")
    results = await asyncio.gather(*(workflow.run() for _ in range(5)))
    assert {(text, verdict["repairs"], verdict["draft"]) for text, verdict in results} == {(NOTICE, 2, WRONG)}
    assert len(workflow.llm.prompts) == 15


async def test_a_plain_draft_with_texts_or_tool_messages():
    review = ReviewStep(on_risk="raise")
    calls = [{"id": "1", "function": {"name": "run_tests", "arguments": "{}"}}]
    messages = [
        ChatMessage(content=TASK),
        ChatMessage(role="assistant", additional_kwargs={"tool_calls": calls}),
        ChatMessage(role="tool", content="14 passed in 0.3s", additional_kwargs={"tool_call_id": "1"}),
    ]
    assert (await review(DraftEvent(text=LIE, question=TASK, messages=messages))).text == LIE
    assert (await review(DraftEvent(text=RIGHT, sources=[FACTS]))).text == RIGHT
    with pytest.raises(sayso.RiskError):
        await review(DraftEvent(text=WRONG, sources=[FACTS]))


async def test_a_memory_that_was_never_consulted_is_reported(memory):
    reviewed = await ReviewStep(memory=memory, user="ann")(DraftEvent(text="Hello."))
    assert "begin()" in reviewed.sayso["degraded"][0]["reason"]


@pytest.mark.parametrize("reply", ["", " \n", None])
async def test_an_empty_repair_leaves_the_draft_at_risk(reply):
    review = ReviewStep(on_risk="repair", max_repairs=3)
    sent_back = await review(DraftEvent(text=WRONG, question=QUESTION, sources=[FACTS]))
    reviewed = await review(sent_back.redraft(reply))
    assert (reviewed.text, reviewed.sayso["status"], reviewed.sayso["degraded"][0]["part"]) == (WRONG, "RISK", "repair")
