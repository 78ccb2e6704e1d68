"""The wrappers on LlamaIndex's own Ollama client and a real, tiny model."""

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from sayso_llamaindex import GuardedAgent, GuardedChatEngine

import sayso
from tests.llamaindex.conftest import QUESTION, tokens_of
from tests.llamaindex.test_chat import chat_engine, history

Ollama = pytest.importorskip("llama_index.llms.ollama").Ollama
pytestmark = pytest.mark.allow_hosts(["127.0.0.1"])


@pytest.fixture
def llm(ollama_server):
    settings = {"context_window": 4096, "temperature": 0, "request_timeout": 120}
    return Ollama(ollama_server.chat_model, ollama_server.host, additional_kwargs={"num_predict": 16}, **settings)


async def test_chat_memory_matches_the_stream(llm):
    engine = chat_engine("context", llm)
    text = "".join(await tokens_of(await GuardedChatEngine(engine, on_risk="block").astream_chat(QUESTION)))
    assert text.strip() and history(engine) == [QUESTION, text.strip()]


async def test_an_agent_repairs(llm):
    def first_draft(draft):
        drafts.append(draft.text)
        return "Say it in five words." if len(drafts) == 1 else None

    drafts = []
    agent = GuardedAgent(FunctionAgent(llm=llm), reviewer=sayso.Reviewer(gate=False, stages=[first_draft]))
    output = await agent.run("Say hello.")
    assert (str(output), output["sayso"]["repairs"], output["sayso"]["degraded"]) == (drafts[1], 1, [])
