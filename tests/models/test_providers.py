"""Judges made with the providers' real packages, against a server that answers in each provider's format."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

import sayso
from sayso.models import ModelError, ModelUnavailableError, OpenAIModel, ReplyCutError, resolve_model
from tests.models.test_ollama import COLOUR
from tests.support.judges import RUBRIC, scripted_judge, stage_of
from tests.support.servers import ScriptedServer, in_turn

pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])

RED, HALF, SORRY = '{"colour": "red"}', '{"colour": "re', "I cannot help with that."


def openai_error(message, code=None):
    return 400, {"error": {"message": message, "type": "invalid_request_error", "code": code}}


def chat(text, stop="stop", refusal=None):
    message = {"role": "assistant", "content": text, "refusal": refusal}
    choices = [{"index": 0, "message": message, "finish_reason": stop}]
    return {"id": "c", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}


def response(text, stop=None, refusal=None):
    block = {"type": "output_text", "text": text, "annotations": []}
    block = {"type": "refusal", "refusal": refusal} if refusal else block
    output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": [block]}]
    ending = {"status": "incomplete" if stop else "completed", "incomplete_details": stop and {"reason": stop}}
    usage = {"input_tokens": 5, "output_tokens": 2, "total_tokens": 7, "output_tokens_details": {"reasoning_tokens": 0}}
    return {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": output, "usage": usage, **ending}


def claude(text, stop="end_turn"):
    content, usage = [{"type": "text", "text": text}] if text else [], {"input_tokens": 5, "output_tokens": 2}
    message = {"id": "m", "type": "message", "role": "assistant", "model": "m"}
    return {**message, "content": content, "stop_reason": stop, "usage": usage}


def claude_error(message):
    return 400, {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def gemini(text, stop="STOP"):
    content = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    return {"candidates": [{**content, "finishReason": stop}]}


def gemini_error(message):
    return 400, {"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}


OPENAI_CUT = openai_error("Could not finish the message because max_tokens or model output limit was reached.")
OPENAI_FILTERED = openai_error("Your prompt was flagged.", "invalid_prompt")
OPENAI_ERRORS = {
    "long": [openai_error("Your input exceeds the context window of this model.", "context_length_exceeded")],
    "schema": [openai_error("Invalid schema for response_format 'reply': an enum is too long.")],
}
ANSWERS = {
    chat: {
        "cut": [chat(HALF, "length"), OPENAI_CUT],
        "refused": [chat(None, refusal=SORRY), chat(None, "content_filter"), OPENAI_FILTERED],
        **OPENAI_ERRORS,
    },
    response: {
        "cut": [response(HALF, "max_output_tokens"), OPENAI_CUT],
        "refused": [response("", refusal=SORRY), response("", "content_filter"), OPENAI_FILTERED],
        **OPENAI_ERRORS,
    },
    claude: {
        "cut": [claude(HALF, "max_tokens")],
        "refused": [claude("", "refusal"), claude(HALF, "refusal")],
        "long": [
            claude_error("prompt is too long: 210000 tokens > 200000 maximum"),
            claude_error("input length and `max_tokens` exceed context limit: 199000 + 4096 > 200000"),
            claude(HALF, "model_context_window_exceeded"),
        ],
        "schema": [claude_error("The compiled grammar is too large.")],
    },
    gemini: {
        "cut": [gemini(HALF, "MAX_TOKENS"), gemini("", "MAX_TOKENS")],
        "refused": [gemini("", "SAFETY"), gemini("", "RECITATION"), {"promptFeedback": {"blockReason": "OTHER"}}],
        "long": [gemini_error("The input token count (9) exceeds the maximum number of tokens allowed (8).")],
        "schema": [
            gemini_error("Request contains an invalid argument."),
            gemini_error("The specified schema produces a constraint that has too many states for serving."),
        ],
    },
}

NATIVE = {"profile": {"structured_output": True}}
CLAUDE = {"model": "claude-sonnet-4-5", "max_tokens": 1000}
RESPONSES = {"model": "gpt-4o", "use_responses_api": True}
# The format, the package, the class, its name for the address, and its options.
JUDGES = {
    "openai": (chat, "langchain_openai", "ChatOpenAI", "base_url", {"model": "gpt-4o", **NATIVE}),
    "responses": (response, "langchain_openai", "ChatOpenAI", "base_url", RESPONSES | NATIVE),
    "anthropic": (claude, "langchain_anthropic", "ChatAnthropic", "base_url", CLAUDE | NATIVE),
    "gemini": (gemini, "langchain_google_genai", "ChatGoogleGenerativeAI", "base_url", {"model": "gemini-x", **NATIVE}),
    "llamaindex-openai": (chat, "llama_index.llms.openai", "OpenAI", "api_base", {"model": "gpt-4o"}),
    "llamaindex-responses": (response, "llama_index.llms.openai", "OpenAIResponses", "api_base", {"model": "gpt-4o"}),
}


def llm(name, server):
    _, package, kind, address, options = JUDGES[name]
    return getattr(pytest.importorskip(package), kind)(api_key="key", max_retries=0, **{address: server.url}, **options)


def answers(fault, names=JUDGES):
    cases = [(name, at, one) for name in names for at, one in enumerate(ANSWERS[JUDGES[name][0]][fault])]
    params = [pytest.param(name, one, id=f"{name}-{at}") for name, at, one in cases]
    return pytest.mark.parametrize(("name", "answer"), params)


def has_schema(request):
    return "required" in json.dumps({key: value for key, value in request.body.items() if key != "messages"})


def prompt_of(value):
    """The longest text in a request."""
    if isinstance(value, dict | list):
        return max(map(prompt_of, value.values() if isinstance(value, dict) else value), key=len, default="")
    return str(value)


@pytest.fixture(params=["sync", "async"])
def assess(request):
    def call(text, **options):
        if request.param == "sync":
            return sayso.assess(text, **options)
        return asyncio.run(sayso.assess_async(text, **options))

    return call


@answers("cut")
def test_a_cut_off_reply_is_asked_for_again(assess, name, answer):
    judge, reply = scripted_judge(), JUDGES[name][0]

    def serve(request):
        return answer if len(server.requests) == 1 else reply(judge(prompt_of(request.body)))

    with ScriptedServer(serve) as server:
        assert assess("It went well.", rubric=RUBRIC, model=llm(name, server)).aggregate == 8
    assert "cut off" in judge.prompts[0]
    assert len(set(map(has_schema, server.requests))) == 1


@answers("refused")
@pytest.mark.parametrize("schema", [COLOUR, None])
def test_a_refusal_is_reported_as_one(ask, name, answer, schema):
    with ScriptedServer(in_turn(answer)) as server, pytest.raises(ModelError, match="declined to answer: "):
        ask(resolve_model(llm(name, server)), schema=schema)
    assert len(server.requests) == 1


@answers("schema", [name for name in JUDGES if "llamaindex" not in name])
@pytest.mark.filterwarnings("ignore:Invalid schema")
def test_a_rejected_schema_is_left_out(ask, name, answer):
    with ScriptedServer(lambda request: answer if has_schema(request) else JUDGES[name][0](RED)) as server:
        assert ask(resolve_model(llm(name, server)), schema=COLOUR).text == RED
    assert list(map(has_schema, server.requests)) == [True, False]


@answers("long")
def test_a_text_that_is_too_long_is_read_in_parts(assess, name, answer):
    judge, lines = scripted_judge(), [f"Step {at} of the migration went as it was planned." for at in range(100)]

    def serve(request):
        prompt = prompt_of(request.body)
        return answer if len(prompt) > 5000 else JUDGES[name][0](judge(prompt))

    with ScriptedServer(serve) as server:
        result = assess("\n".join(lines), rubric=RUBRIC, model=llm(name, server))
    read = "".join(prompt for prompt in judge.prompts if stage_of(prompt) == "evidence")
    assert (result.aggregate, result.coverage.status) == (8, "complete")
    assert len(server.requests) > len(judge.prompts)
    assert all(line in read for line in lines)


def test_a_bad_gemini_key_is_not_taken_for_a_bad_schema(ask):
    answer = gemini_error("API key not valid. Please pass a valid API key.")
    with ScriptedServer(in_turn(answer)) as server, pytest.raises(ModelUnavailableError):
        ask(resolve_model(llm("gemini", server)), schema=COLOUR)
    assert len(server.requests) == 1


def test_the_openai_backend_takes_that_400_for_a_cut(ask):
    with ScriptedServer(in_turn(OPENAI_CUT)) as server, pytest.raises(ReplyCutError):
        ask(OpenAIModel("m", base_url=server.url))


@pytest.mark.parametrize(("reason", "said"), [("MAX_TOKENS", "cut off"), ("SAFETY []", "declined to answer: safety")])
def test_a_reason_for_stopping_that_is_raised(ask, reason, said):
    def stopped(prompt):
        raise RuntimeError(f"Response was terminated early: {reason}")

    with pytest.raises(ModelError, match=said):
        ask(resolve_model(stopped))


@pytest.mark.parametrize(("stop", "said"), [("max_tokens", "cut off"), ("refusal", "declined to answer: refusal")])
def test_the_raw_response_of_a_llamaindex_claude(ask, stop, said):
    llms = pytest.importorskip("llama_index.core.llms")

    class Scripted(llms.MockLLM):
        def chat(self, messages, **options):
            return llms.ChatResponse(message=llms.ChatMessage(role="assistant", content=HALF), raw=claude(HALF, stop))

    with pytest.raises(ModelError, match=said):
        ask(resolve_model(Scripted()))


@pytest.mark.parametrize("name", JUDGES)
def test_a_rerun_with_four_workers_makes_no_call(name, tmp_path):
    judge, reply = scripted_judge(), JUDGES[name][0]

    def grade_all(model):
        with ThreadPoolExecutor(4) as pool:
            grade = partial(sayso.assess, rubric=RUBRIC, model=model, cache_dir=tmp_path)
            assert {result.aggregate for result in pool.map(grade, (f"Run {n} went well." for n in range(8)))} == {8}

    with ScriptedServer(lambda request: reply(judge(prompt_of(request.body)))) as server:
        used = llm(name, server)
        unused = resolve_model(used).fingerprint()
        for model in used, used, llm(name, server):
            grade_all(model)
        assert len(server.requests) == 16 and resolve_model(used).fingerprint() == unused
        assert resolve_model(used.model_copy(update={"temperature": 0.3})).fingerprint() != unused
