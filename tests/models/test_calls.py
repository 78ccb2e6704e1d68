import asyncio
import contextvars
import copy
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso import InputError, _procedure
from sayso.models import (
    BadReplyError,
    CallableModel,
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    Reply,
    Request,
    _calls,
)


def run(procedure, model):
    return _procedure.run(_calls.ask(procedure, model))


def arun(procedure, model):
    return _procedure.arun(_calls.ask(procedure, model))


def asking(*prompts):
    return (yield [Request(str(prompt)) for prompt in prompts])


@pytest.fixture(params=["sync", "async"])
def drive(request):
    return run if request.param == "sync" else lambda steps, model: asyncio.run(arun(steps, model))


class Gauge:
    """A scripted model that records how many calls overlap."""

    def __init__(self):
        self.now = self.peak = 0
        self.lock = threading.Lock()

    def __call__(self, prompt):
        with self.lock:
            self.now += 1
            self.peak = max(self.peak, self.now)
        time.sleep(0.005)
        with self.lock:
            self.now -= 1
        return prompt


def test_steps_get_their_replies_in_order(drive):
    def steps():
        assert (yield []) == []
        first = yield from asking(*range(20))
        return (yield from asking("+".join(reply.text for reply in first[:3])))

    assert drive(steps(), CallableModel(Gauge())) == [Reply("0+1+2")]


def test_calls_overlap(drive):
    barrier = threading.Barrier(3, timeout=20)
    replies = drive(asking(*"abc"), CallableModel(lambda prompt: str(barrier.wait()), concurrency=3))
    assert sorted(reply.text for reply in replies) == ["0", "1", "2"]


@pytest.mark.parametrize("fault", [RuntimeError, ConnectionError, TimeoutError, StopIteration])
def test_one_failure_loses_nothing_else(drive, fault):
    def judge(prompt):
        if prompt == "1":
            raise fault("boom")
        return prompt

    outcomes = drive(asking(*range(9)), CallableModel(judge))
    assert [isinstance(outcome, ModelError) for outcome in outcomes] == [index == 1 for index in range(9)]
    assert "boom" in str(outcomes[1])


def test_a_model_that_is_down_is_not_sent_the_whole_list(drive):
    sent = []

    def down(prompt):
        sent.append(prompt)
        raise ConnectionRefusedError

    outcomes = drive(asking(*range(50)), CallableModel(down, concurrency=1))
    assert len(sent) == 3
    assert [type(outcome) for outcome in outcomes] == [ModelUnavailableError] * 50


def test_a_backend_that_breaks_the_protocol_gives_errors(drive):
    class Own:
        id, concurrency = "own", 2

        def complete(self, request):
            return {"a": "text"}[request.prompt]

        async def acomplete(self, request):
            return self.complete(request)

    assert [str(error) for error in drive(asking("a", "b"), Own())] == [
        "own gave str instead of a Reply: text",
        "own gave KeyError instead of a Reply: 'b'",
    ]


def test_the_limit_holds_over_threads_loops_and_copies():
    gauge = Gauge()
    model = CallableModel(gauge, concurrency=3)

    def user(number):
        steps, mine = asking(*[number] * 6), copy.deepcopy(model)
        return run(steps, mine) if number % 2 else asyncio.run(arun(steps, mine))

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(user, range(12))) == [[Reply(str(number))] * 6 for number in range(12)]
    assert 1 < gauge.peak <= 3


async def test_a_queue_that_moves_may_outlast_the_timeout():
    async def judge(prompt):
        await asyncio.sleep(0.02)
        return prompt

    model = CallableModel(judge, concurrency=1, timeout=1)
    assert await asyncio.gather(*(model.acomplete(Request("a")) for _ in range(60))) == [Reply("a")] * 60


async def test_a_queue_behind_a_stall_fails_together_and_recovers():
    started = []

    async def judge(prompt):
        started.append(prompt)
        await asyncio.sleep(60 if prompt == "stall" else 0)
        return prompt

    model = CallableModel(judge, concurrency=2, timeout=0.3)
    outcomes = await asyncio.gather(*(model.acomplete(Request("stall")) for _ in range(200)), return_exceptions=True)
    assert {type(outcome) for outcome in outcomes} == {ModelTimeoutError}
    assert len(started) < 20
    assert await model.acomplete(Request("fine")) == Reply("fine")


async def test_cancelling_stops_the_calls_and_frees_their_slots():
    running, cancelled = asyncio.Event(), []

    async def judge(prompt):
        running.set()
        try:
            await asyncio.sleep(60 if prompt == "slow" else 0)
        except asyncio.CancelledError:
            cancelled.append(prompt)
            raise
        return prompt

    model = CallableModel(judge, concurrency=2, timeout=10)
    tasks = [asyncio.create_task(arun(asking(*["slow"] * 9), model)) for _ in range(3)]
    await running.wait()
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    assert all(task.cancelled() for task in tasks)
    assert cancelled == ["slow", "slow"]
    assert await arun(asking(*"abc"), model) == [Reply("a"), Reply("b"), Reply("c")]


def test_an_interrupt_passes_through():
    def judge(prompt):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(asking(*range(9)), CallableModel(judge))


def test_a_blocking_function_times_out(ask):
    release = threading.Event()
    with pytest.raises(ModelTimeoutError, match=r"within 0\.05 s"):
        ask(CallableModel(lambda prompt: release.wait(30), timeout=0.05))
    release.set()


def test_a_function_sees_the_system_message_and_the_callers_context(ask):
    tenant = contextvars.ContextVar("tenant")
    tenant.set("acme")
    assert ask(CallableModel(lambda prompt: f"{tenant.get()}|{prompt}"), "Q", system="S").text == "acme|S\n\nQ"


def test_what_a_function_may_return(ask):
    assert ask(CallableModel(lambda prompt: Reply("a", 1, 2))) == Reply("a", 1, 2)
    assert ask(CallableModel(lambda prompt: {"score": 1})).text == '{"score": 1}'
    with pytest.raises(BadReplyError, match="returned NoneType"):
        ask(CallableModel(lambda prompt: None))


def test_an_async_function_needs_an_async_caller():
    async def judge(prompt):
        return "yes"

    for model in CallableModel(judge), CallableModel(lambda prompt: judge(prompt)):
        assert asyncio.run(model.acomplete(Request("?"))).text == "yes"
        with pytest.raises(ModelUnavailableError, match="assess_async"):
            model.complete(Request("?"))


@pytest.mark.parametrize(
    ("option", "value"), [("timeout", 0), ("timeout", float("nan")), ("concurrency", 0), ("context_window", 1.5)]
)
def test_bad_options_are_refused_at_once(option, value):
    with pytest.raises(InputError, match=option):
        CallableModel(str, **{option: value})
