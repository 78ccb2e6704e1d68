"""Each framework's real provider packages, pointed at a mock. An entry is the mock's class, and how to connect."""

from pytest import importorskip

from tests.support.providers import Claude, Gemini, OpenAI


def langchain_claude(server, **fields):
    kind = importorskip("langchain_anthropic").ChatAnthropic
    fields = {"max_tokens": 2000, "thinking": {"type": "adaptive"}, **fields}
    return kind(model=server.model, base_url=server.url, api_key="test", max_retries=0, **fields)


def langchain_openai(**defaults):
    def connect(server, **fields):
        kind = importorskip("langchain_openai").ChatOpenAI
        return kind(model=server.model, base_url=server.url, api_key="test", max_retries=0, **defaults, **fields)

    return connect


def langchain_gemini(server):
    kind = importorskip("langchain_google_genai").ChatGoogleGenerativeAI
    return kind(model=server.model, base_url=server.url, api_key="test", max_retries=1)


LANGCHAIN = {
    "Claude": (Claude, langchain_claude),
    "OpenAI Chat Completions": (OpenAI, langchain_openai(use_responses_api=False)),
    "OpenAI Responses": (OpenAI, langchain_openai(use_responses_api=True)),
    "OpenAI `previous_response_id`": (OpenAI, langchain_openai(use_previous_response_id=True)),
    "Gemini": (Gemini, langchain_gemini),
}


def llamaindex_claude(server, **fields):
    package = importorskip("llama_index.llms.anthropic")
    # Its release 0.12 calls this name to make a dict, and the SDK has since made it a union.
    package.utils.MessageParam = dict
    return package.Anthropic(model=server.model, base_url=server.url, api_key="test", max_retries=0, **fields)


def llamaindex_openai(name):
    def connect(server, **fields):
        kind = getattr(importorskip("llama_index.llms.openai"), name)
        return kind(model=server.model, api_base=f"{server.url}/v1", api_key="test", max_retries=0, **fields)

    return connect


LLAMAINDEX = {
    "Claude": (Claude, llamaindex_claude),
    "OpenAI Chat Completions": (OpenAI, llamaindex_openai("OpenAI")),
    "OpenAI Responses": (OpenAI, llamaindex_openai("OpenAIResponses")),
}
