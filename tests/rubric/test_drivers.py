import asyncio
import threading

import pytest

import sayso
from sayso.models import CallableModel
from sayso.models._ollama import OllamaModel
from tests.support.judges import RUBRIC, rubric_of, scripted_judge, stage_of

LONG = " ".join(f"Sentence number {index} is here." for index in range(40))


async def test_sync_and_async_ask_and_give_the_same(tmp_path):
    (tmp_path / "a.md").write_text(LONG)
    options = {"intent": "Is it clear?", "target_window_bytes": 300}
    sync, other = scripted_judge(), scripted_judge()
    results = [
        sayso.assess_path(tmp_path, model=sync, **options),
        await sayso.assess_path_async(tmp_path, model=other, **options),
    ]
    first, second = (result.model_dump(exclude={"receipt": {"timestamp_utc"}}) for result in results)
    assert first == second and sorted(sync.prompts) == sorted(other.prompts)


def test_chunks_are_read_concurrently():
    both = threading.Barrier(2, timeout=20)

    def judge(prompt):
        if stage_of(prompt) == "evidence":
            both.wait()
        return scripted_judge()(prompt)

    assert sayso.assess(LONG, rubric=RUBRIC, model=judge, target_window_bytes=800).coverage.status == "complete"


async def test_only_an_async_judge_and_progress_run_on_the_loop():
    threads, updates = {}, []

    async def judge(prompt):
        threads["judge"] = threading.current_thread()
        return scripted_judge()(prompt)

    def check(text):
        threads["check"] = threading.current_thread()
        return True

    def progress(update):
        threads["progress"] = threading.current_thread()
        updates.append((update.stage, update.done, update.total))

    rubric = {"dimensions": [*RUBRIC["dimensions"], {"id": "own", "check": check}]}
    model = CallableModel(judge, concurrency=1)
    await sayso.assess_async(LONG, rubric=rubric, model=model, progress=progress, target_window_bytes=300)
    assert threads["judge"] is threads["progress"] is threading.current_thread() is not threads["check"]
    assert updates == [("evidence", 0, 5), ("evidence", 4, 5), ("evidence", 5, 5), ("score", 0, 1), ("score", 1, 1)]


async def test_cancelling_cancels_the_call():
    started, stopped = asyncio.Event(), asyncio.Event()

    async def judge(prompt):
        started.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    task = asyncio.create_task(sayso.assess_async(LONG, rubric=RUBRIC, model=judge))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert stopped.is_set()


async def test_concurrent_assessments_share_nothing():
    model = CallableModel(scripted_judge())
    texts = [f"Report {index} is done." for index in range(50)]
    results = await asyncio.gather(*(sayso.assess_async(text, rubric="rag-answer", model=model) for text in texts))
    assert [result.evidence_citations[0].citations[0].quote for result in results] == texts
    assert {result.receipt.calls for result in results} == {2}


@pytest.mark.allow_hosts(["127.0.0.1"])
def test_a_real_ollama_is_held_to_the_schema(ollama_server):
    model = OllamaModel(ollama_server.chat_model, host=ollama_server.host, timeout=600)
    text = "The shop opens at nine. It shuts at five."
    result = sayso.assess(text, rubric=rubric_of("clarity"), sources=["Open 9 to 5."], model=model)
    evidence = result.evidence_citations[0]
    assert result.aggregate is not None and result.coverage.status == "complete"
    assert evidence.citations and evidence.rejected_citations == []
    assert all(result.texts[each.origin, each.file][each.start : each.end] == each.quote for each in evidence.citations)
    assert result.receipt.input_tokens > 0 and result.receipt.output_tokens > 0
