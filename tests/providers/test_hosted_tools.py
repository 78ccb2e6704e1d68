"""Tools that a provider runs by itself, through its real SDK and each framework's real package for it."""

import pytest

import sayso
from tests.providers.hosted import CLAUDE, GEMINI, HOSTED_SHELL, OPENAI, REFUND, REFUNDED, serve

pytestmark = [pytest.mark.allow_hosts(["127.0.0.1"]), pytest.mark.filterwarnings("ignore:(?s).*Output may vary")]

CASES = {"claude": CLAUDE, "openai": OPENAI, "gemini": GEMINI}
SHELL = {"type": "shell", "environment": {"type": "container_auto"}}
SERVERS = [{"type": "url", "url": "https://mcp.example.com/sse", "name": "shop"}]

streams = pytest.mark.parametrize("streaming", [False, True], ids=["whole", "streamed"])


@pytest.fixture
def message_dicts(monkeypatch):
    """llama-index-llms-anthropic calls `MessageParam` to make a dict, and the current SDK has made that a union."""
    monkeypatch.setattr(pytest.importorskip("llama_index.llms.anthropic.utils"), "MessageParam", dict)


def cases(*providers):
    listed = [pytest.param(one, case, id=f"{one} {name}") for one in providers for name, case in CASES[one].items()]
    return pytest.mark.parametrize(("provider", "case"), listed)


def assert_ruled(report, support):
    assert {claim["support"] for claim in report["claims"]} == {support}
    assert report["status"] == ("PASS" if support in ("supported", "unchecked") else "RISK")
    assert bool(report.get("not_seen")) == (support == "unchecked")
    assert not report.get("degraded")


def langchain_model(provider, url, **options):
    if provider == "claude":
        chat = pytest.importorskip("langchain_anthropic").ChatAnthropic
        return chat(model="claude-opus-5-5", base_url=url, api_key="test", mcp_servers=SERVERS, **options)
    if provider == "openai":
        chat = pytest.importorskip("langchain_openai").ChatOpenAI
        return chat(model="gpt-5", base_url=url, api_key="test", use_responses_api=True, **options)
    chat = pytest.importorskip("langchain_google_genai").ChatGoogleGenerativeAI
    return chat(model="gemini-3-pro", base_url=url, api_key="test", **options)


def llamaindex_model(provider, url):
    if provider == "claude":
        chat = pytest.importorskip("llama_index.llms.anthropic").Anthropic
        return chat(model="claude-opus-5-5", base_url=url, api_key="test")
    return pytest.importorskip("llama_index.llms.openai").OpenAIResponses(model="gpt-5", api_base=url, api_key="test")


@cases("claude", "openai", "gemini")
def test_an_sdks_response_is_evidence(provider, case):
    with serve(case) as server:
        if provider == "claude":
            client = pytest.importorskip("anthropic").Anthropic(base_url=server.url, api_key="test")
            response = client.beta.messages.create(model="claude", max_tokens=9, messages=[])
        elif provider == "openai":
            client = pytest.importorskip("openai").OpenAI(base_url=server.url, api_key="test")
            response = client.responses.create(model="gpt-5", input="Hi")
        else:
            client = pytest.importorskip("google.genai").Client(api_key="test", http_options={"base_url": server.url})
            response = client.models.generate_content(model="gemini-3-pro", contents="Hi")
        client.close()
    messages = [{"role": "user", "content": case.question}, response]
    assert_ruled(sayso.check(case.answer, messages).to_dict(), case.support)


@streams
@pytest.mark.parametrize("version", [None, "v1"], ids=["own blocks", "standard blocks"])
@cases("claude", "openai", "gemini")
def test_a_langchain_agent(provider, case, version, streaming):
    from langchain.agents import create_agent
    from sayso_langchain import SaysoMiddleware

    with serve(case) as server:
        model = langchain_model(provider, server.url, output_version=version, streaming=streaming)
        agent = create_agent(model, middleware=[SaysoMiddleware(on_risk="annotate")])
        assert_ruled(agent.invoke({"messages": [("user", case.question)]})["sayso"], case.support)


def test_langchains_older_form_of_a_response():
    case = OPENAI["failed mcp"]
    with serve(case) as server:
        reply = langchain_model("openai", server.url, output_version="v0").invoke(case.question)
    assert_ruled(sayso.check(case.answer, [reply]).to_dict(), case.support)


@streams
def test_a_hosted_shell_that_langchain_drops_is_not_seen(streaming):
    from sayso_langchain._convert import provider_tools

    with serve(HOSTED_SHELL) as server:
        reply = langchain_model("openai", server.url, streaming=streaming).bind(tools=[SHELL]).invoke("Run the tests.")
    assert_ruled(sayso.check(HOSTED_SHELL.answer, provider_tools(reply, [SHELL])).to_dict(), "unchecked")
    local = {**SHELL, "environment": {"type": "local"}}
    assert_ruled(sayso.check(HOSTED_SHELL.answer, provider_tools(reply, [local])).to_dict(), "unsupported")
    assert sayso.check(REFUNDED, [sayso.Message("user", REFUND), *provider_tools(reply, [SHELL])]).status == "RISK"


async def llamaindex_report(provider, case, streaming):
    from llama_index.core.agent.workflow import FunctionAgent
    from sayso_llamaindex._convert import provider_tools

    with serve(case) as server:
        llm = llamaindex_model(provider, server.url)
        output = await FunctionAgent(llm=llm, streaming=streaming).run(case.question)
    return sayso.check(case.answer, [sayso.Message("user", case.question), *provider_tools(output)]).to_dict()


@streams
@pytest.mark.parametrize("case", [*OPENAI.values(), HOSTED_SHELL], ids=[*OPENAI, "shell"])
async def test_a_llamaindex_agent_on_openai(case, streaming):
    assert_ruled(await llamaindex_report("openai", case, streaming), case.support)


# llama-index-llms-anthropic itself fails on a reply with an MCP call.
@pytest.mark.parametrize("name", [name for name in CLAUDE if "mcp" not in name])
async def test_a_llamaindex_agent_on_claude(name, message_dicts):
    assert_ruled(await llamaindex_report("claude", CLAUDE[name], streaming=False), CLAUDE[name].support)


@pytest.mark.parametrize("name", ["cited search", "fetch", "shell"])
async def test_what_llamaindex_drops_from_claudes_stream_is_not_seen(name, message_dicts):
    assert_ruled(await llamaindex_report("claude", CLAUDE[name], streaming=True), "unchecked")
