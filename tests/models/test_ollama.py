"""The Ollama backend against a real server."""

import asyncio
import json
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sayso.models import (
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    OllamaModel,
    OpenAIModel,
    PromptTooLongError,
    ReplyCutError,
    Request,
    resolve_model,
)

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

COLOUR = {"type": "object", "properties": {"colour": {"enum": ["mauve", "teal"]}}, "required": ["colour"]}
SHORT = Request("Name a colour, in JSON.", schema=COLOUR, max_tokens=40)
ENDLESS = Request("Write words.", schema={"type": "array", "items": COLOUR, "minItems": 300}, max_tokens=6000)


def small(server, **options):
    return OllamaModel(server.chat_model, host=server.host, **{"context_window": 320, **options})


def is_colour(text):
    return json.loads(text)["colour"] in ("mauve", "teal")


def test_a_schema_is_enforced_from_any_event_loop(ollama_server):
    model = small(ollama_server)
    for reply in model.complete(SHORT), asyncio.run(model.acomplete(SHORT)), asyncio.run(model.acomplete(SHORT)):
        assert is_colour(reply.text)
        assert reply.input_tokens > 5 and reply.output_tokens > 3


def test_the_budget_follows_the_models_own_window(ollama_server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama_server.host.removeprefix("http://"))
    assert resolve_model("ollama:qwen3").prompt_budget(1000) == 8192 - 1000 - 128
    assert small(ollama_server, context_window=100_000).prompt_budget(1000) == 8192 - 1000 - 128


@pytest.mark.parametrize("unit", ["7", "鬱齉", "ሀᚠ", "🧪"])
def test_a_prompt_within_the_budget_fits_in_any_script(ollama_server, unit):
    model = small(ollama_server)
    prompt = unit * (model.prompt_budget(40) // len(unit.encode()))
    assert model.complete(Request(prompt, schema=COLOUR, max_tokens=40)).input_tokens + 40 <= 320


def test_a_prompt_that_the_server_would_cut_is_an_error(ollama_server, ask):
    with pytest.raises(PromptTooLongError, match="320 tokens"):
        ask(small(ollama_server), "word " * 900)


def test_the_counts_reveal_a_cut_when_the_server_ignores_truncate(ollama_server):
    class OnOlderServer(OllamaModel):
        def _body(self, request):
            return {key: value for key, value in super()._body(request).items() if key not in ("truncate", "shift")}

    model = OnOlderServer(ollama_server.chat_model, host=ollama_server.host, context_window=320)
    with pytest.raises(PromptTooLongError):
        model.complete(Request("word " * 900, max_tokens=2))


def test_a_reply_cut_at_its_limit_is_an_error(ollama_server, ask):
    with pytest.raises(ReplyCutError):
        ask(small(ollama_server), schema=COLOUR, max_tokens=2)


def test_a_reply_that_fills_the_window_is_an_error(ollama_server):
    with pytest.raises(ReplyCutError):
        small(ollama_server).complete(Request("word " * 295, schema=ENDLESS.schema, max_tokens=100))


def test_the_wrong_model_is_named(ollama_server, ask):
    with pytest.raises(ModelUnavailableError, match="ollama pull absent"):
        ask(OllamaModel("absent", host=ollama_server.host))
    with pytest.raises(ModelUnavailableError, match="Name a chat model"):
        ask(OllamaModel(ollama_server.embedding_model, host=ollama_server.host))


def test_its_openai_endpoint_serves_that_backend(ollama_server, ask):
    model = OpenAIModel(ollama_server.chat_model, base_url=f"{ollama_server.host}/v1")
    assert is_colour(ask(model, SHORT.prompt, schema=COLOUR, max_tokens=40).text)
    with pytest.raises(ModelUnavailableError, match="404"):
        ask(OpenAIModel("absent", base_url=f"{ollama_server.host}/v1"))


def test_stalled_then_killed_mid_call_and_back_each_time(own_ollama):
    model = small(own_ollama, context_window=8192)
    assert is_colour(model.complete(SHORT).text)
    with ThreadPoolExecutor() as pool:
        hasty = small(own_ollama, context_window=8192, timeout=1)
        calls = [pool.submit(hasty.complete, ENDLESS), pool.submit(asyncio.run, hasty.acomplete(ENDLESS))]
        time.sleep(0.3)
        own_ollama.pause()
        assert [type(call.exception()) for call in calls] == [ModelTimeoutError] * 2
        own_ollama.resume()
        assert is_colour(model.complete(SHORT).text)

        calls = [pool.submit(model.complete, ENDLESS), pool.submit(asyncio.run, model.acomplete(ENDLESS))]
        time.sleep(0.3)
        own_ollama.kill()
        for call in calls:
            with pytest.raises(ModelUnavailableError, match="ollama serve"):
                call.result()
    own_ollama.start()
    assert is_colour(model.complete(SHORT).text)


async def test_overloaded_and_back(own_ollama):
    model = small(own_ollama, concurrency=12, retries=0)
    await model.aprepare()
    outcomes = await asyncio.gather(*(model.acomplete(SHORT) for _ in range(12)), return_exceptions=True)
    errors = [outcome for outcome in outcomes if isinstance(outcome, Exception)]
    assert 0 < len(errors) < 12
    assert all(isinstance(error, ModelError) and "is overloaded" in str(error) for error in errors)
    assert is_colour((await model.acomplete(SHORT)).text)
