"""The OpenAI backend, through the real client, against a scripted server."""

import sys

import pytest

from sayso import InputError
from sayso.errors import MissingExtraError
from sayso.models import (
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    OpenAIModel,
    PromptTooLongError,
    Reply,
    ReplyCutError,
    resolve_model,
)
from tests.support.servers import DROP, TRICKLE, ScriptedServer, closed_url, in_turn

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

OPEN = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
CLOSED = OPEN | {"additionalProperties": False}


def said(content="ok", reason="stop", **message):
    choice = {"message": {"content": content, **message}, "finish_reason": reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 5, "completion_tokens": 2}}


def refused(status, message, **more):
    return status, {"error": {"message": message, **more}}


@pytest.mark.parametrize(("schema", "strict"), [(CLOSED, True), (OPEN, False), (CLOSED | {"required": []}, False)])
def test_the_request(ask, schema, strict, monkeypatch):
    with ScriptedServer(in_turn(said())) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "key\n")
        assert ask(resolve_model("openai:m"), "Q", system="S", schema=schema, max_tokens=9) == Reply("ok", 5, 2)
    (request,) = server.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", "Bearer key")
    assert request.body == {
        "model": "m",
        "messages": [{"role": "system", "content": "S"}, {"role": "user", "content": "Q"}],
        "max_tokens": 9,
        "temperature": 0,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "schema": schema, "strict": strict},
        },
    }


def test_openais_key_is_not_sent_to_another_server(ask, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    with ScriptedServer(in_turn(said())) as server:
        ask(OpenAIModel("m", base_url=server.url))
    assert "for-openai-only" not in str(server.requests[0].headers)


def test_it_adapts_to_a_reasoning_model_and_remembers(ask):
    def reasoning_model(request):
        if "max_tokens" in request.body:
            return refused(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        if "temperature" in request.body:
            return refused(400, "Unsupported value: 'temperature' does not support 0 with this model.")
        return said() if request.body["max_completion_tokens"] > 2000 else said("", "length")

    with ScriptedServer(reasoning_model) as server:
        model = OpenAIModel("m", base_url=server.url)
        assert (ask(model).text, len(server.requests)) == ("ok", 4)
        assert (ask(model).text, len(server.requests)) == ("ok", 5)


def test_a_refused_schema_is_left_out(ask):
    with ScriptedServer(in_turn(refused(400, "response_format is not supported"), said())) as server:
        assert ask(OpenAIModel("m", base_url=server.url), schema=OPEN).text == "ok"
    assert "response_format" not in server.requests[1].body


def test_passing_faults_are_retried(ask):
    with ScriptedServer(
        in_turn(DROP, (429, {}, {"Retry-After": "0.01"}), said([{"type": "text", "text": "a"}]))
    ) as server:
        assert ask(OpenAIModel("m", base_url=server.url)).text == "a"


@pytest.mark.parametrize(
    ("answer", "error", "cause", "calls"),
    [
        (refused(401, "Incorrect API key: sk-12345678"), ModelUnavailableError, r"\*\*\*\)\. Check the API key", 1),
        (refused(404, "no such model"), ModelUnavailableError, "model's name", 1),
        (refused(429, "pay", code="insufficient_quota"), ModelUnavailableError, "credit", 1),
        (refused(400, "x", code="context_length_exceeded"), PromptTooLongError, "does not fit", 1),
        (refused(400, "bad temperature, bad schema"), ModelError, "400", 2),
        (refused(500, "oops"), ModelError, "oops", 3),
        ((429, {}, {"Retry-After": "3600"}), ModelError, "429", 1),
        (said("x" * 4000, "length"), ReplyCutError, "cut off", 1),
        (said(None, "length"), ReplyCutError, "cut off", 2),
        (said(None, refusal="I cannot"), ModelError, "declined", 1),
        (said("", "content_filter"), ModelError, "declined", 1),
        ({"choices": []}, ModelError, "no reply", 1),
        ({"error": {"message": "upstream down"}}, ModelError, "upstream down", 1),
        ("<html>", ModelUnavailableError, "/v1", 1),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_failures_name_their_cause(ask, answer, error, cause, calls):
    with ScriptedServer(in_turn(answer)) as server, pytest.raises(error, match=cause):
        ask(OpenAIModel("m", base_url=server.url, api_key="sk-12345678"))
    assert len(server.requests) == calls


def test_a_stall_and_a_closed_port(ask):
    with ScriptedServer(in_turn(TRICKLE)) as server, pytest.raises(ModelTimeoutError):
        ask(OpenAIModel("m", base_url=server.url, timeout=0.3))
    with pytest.raises(ModelUnavailableError, match="cannot reach"):
        ask(OpenAIModel("m", base_url=closed_url()))


@pytest.mark.parametrize(
    ("name", "variable"),
    [
        ("openai:m", "OPENAI_API_KEY"),
        ("openai-sdk:m", "OPENAI_API_KEY"),
        ("openai-compatible:m", "OPENAI_BASE_URL"),
        ("google-gemini:m", "GEMINI_API_KEY"),
        ("google-genai:m", "GEMINI_API_KEY"),
        ("dashscope-qwen:m", "DASHSCOPE_API_KEY"),
    ],
)
def test_a_hosted_service_is_refused_until_it_is_set_up(name, variable, monkeypatch):
    for key in ("GEMINI_API_KEY", "GOOGLE_API_KEY", "DASHSCOPE_API_KEY"):
        monkeypatch.delenv(key, raising=False)
    with pytest.raises(InputError, match=variable):
        resolve_model(name)


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(MissingExtraError, match='pip install "openai'):
        OpenAIModel("m", base_url=closed_url())
