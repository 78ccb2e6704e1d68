"""`stream="sentences"` on the middleware, beside other middleware."""

import threading

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, PIIMiddleware
from sayso_langchain import SaysoMiddleware

from tests.langchain.conftest import ASK, HONEST, LIE
from tests.support.langchain_models import Scripted


def texts(events):
    return [message.text for message, _ in events if message.text]


def test_the_first_sentence_arrives_while_the_model_is_still_writing():
    heard = threading.Event()

    class Waits(Scripted):
        def _stream(self, *args, **kwargs):
            for number, chunk in enumerate(super()._stream(*args, **kwargs)):
                assert number < 4 or heard.wait(30)
                yield chunk

    agent = create_agent(Waits(replies=[f"Hello there. {HONEST}"]), middleware=[SaysoMiddleware(stream="sentences")])
    shown = []
    for message, _ in agent.stream(ASK, stream_mode="messages"):
        heard.set()
        shown.append(message)
    assert ([one.text for one in shown if one.text], len({one.id for one in shown})) == (["Hello there. ", HONEST], 1)


async def test_with_nobody_listening_the_whole_answer_is_repaired(invoke):
    agent = create_agent(
        Scripted(replies=[f"Hello there. {LIE}", HONEST]), middleware=[SaysoMiddleware(stream="sentences")]
    )
    assert (await invoke(agent, ASK))["messages"][-1].text == HONEST


@pytest.mark.skipif("wrap_model_call" not in vars(PIIMiddleware), reason="this PIIMiddleware does not mute the stream")
@pytest.mark.parametrize("order", [1, -1])
async def test_a_stream_that_other_middleware_mutes_stays_muted(stream, order):
    middleware = [PIIMiddleware("email", apply_to_output=True), SaysoMiddleware(stream="sentences")][::order]
    model = Scripted(replies=["Write to ann@example.com today. Goodbye."])
    plain = create_agent(model, middleware=[PIIMiddleware("email", apply_to_output=True)])
    guarded = texts(await stream(create_agent(model, middleware=middleware), ASK, stream_mode="messages"))
    assert guarded == texts(await stream(plain, ASK, stream_mode="messages"))


def test_a_retry_after_a_broken_stream_continues_what_was_shown():
    class Breaks(Scripted):
        def _stream(self, *args, **kwargs):
            for number, chunk in enumerate(super()._stream(*args, **kwargs)):
                if number == 4 and len(self.prompts) == 1:
                    raise OSError("cut")
                yield chunk

    middleware = [SaysoMiddleware(stream="sentences"), ModelRetryMiddleware(initial_delay=0)]
    agent = create_agent(Breaks(replies=[f"Hello there. {HONEST}"]), middleware=middleware)
    assert texts(agent.stream(ASK, stream_mode="messages")) == ["Hello there. ", HONEST]
