"""Which of a framework's tools a repair may call."""

import sys

import pytest

from sayso import Gate, ToolCall
from tests.support import mcp_server

SHOP = {"issue_refund": "never", "customer_360": "always", "get_return_label": "never"}


def access(tools, gate=None):
    return {name: when for name, when, _ in (gate or Gate()).repair_access(tools)}


async def test_llamaindex_drops_mcp_annotations_so_the_gate_is_given_the_servers_list():
    mcp = pytest.importorskip("llama_index.tools.mcp")
    spec = mcp.McpToolSpec(mcp.BasicMCPClient(sys.executable, [mcp_server.__file__]))
    tools = await spec.to_tool_list_async()
    gate = Gate(tools=await spec.fetch_tools())
    assert access(tools)["customer_360"] == "never"
    assert access(tools, gate) == SHOP
    assert gate.is_repeatable(ToolCall("1", "customer_360", {"customer_id": "7"}), tools=tools)


async def test_langchain_keeps_mcp_annotations():
    adapter = pytest.importorskip("langchain_mcp_adapters.client")
    shop = {"transport": "stdio", "command": sys.executable, "args": [mcp_server.__file__]}
    tools = await adapter.MultiServerMCPClient({"shop": shop}).get_tools()
    assert access(tools) == SHOP


def test_llamaindex_tools_that_only_retrieve_run_under_any_name():
    from llama_index.core import Document, MockEmbedding, SQLDatabase, SummaryIndex
    from llama_index.core.llms import MockLLM
    from llama_index.core.query_engine import NLSQLTableQueryEngine, RouterQueryEngine
    from llama_index.core.tools import QueryEngineTool, RetrieverTool
    from sayso_llamaindex import GuardedQueryEngine
    from sqlalchemy import create_engine

    index, llm = SummaryIndex.from_documents([Document(text="Leave is 20 days.")]), MockLLM()
    engine = index.as_query_engine(llm=llm)
    sql = NLSQLTableQueryEngine(SQLDatabase(create_engine("sqlite://")), llm=llm, embed_model=MockEmbedding(2))
    engines = {"handbook": engine, "guarded": GuardedQueryEngine(engine), "sales": sql}
    tools = [QueryEngineTool.from_defaults(engine, name) for name, engine in engines.items()]
    tools += [
        QueryEngineTool.from_defaults(RouterQueryEngine.from_defaults(tools[:2], llm=llm), "documents"),
        QueryEngineTool.from_defaults(RouterQueryEngine.from_defaults(tools, llm=llm), "everything"),
        RetrieverTool.from_defaults(index.as_retriever(), name="passages"),
    ]
    assert access(tools) == {
        **dict.fromkeys(["handbook", "guarded", "documents", "passages"], "always"),
        **dict.fromkeys(["sales", "everything"], "never"),
    }


def test_a_langchain_retriever_tool_runs_under_any_name():
    from langchain_core.embeddings import FakeEmbeddings
    from langchain_core.tools import create_retriever_tool
    from langchain_core.vectorstores import InMemoryVectorStore

    retriever = InMemoryVectorStore(FakeEmbeddings(size=2)).as_retriever()
    assert access([create_retriever_tool(retriever, "handbook", "Our rules.")]) == {"handbook": "always"}


@pytest.mark.parametrize("default", [True, False])
def test_the_default_of_a_functions_switch_counts(default):
    from langchain_core.tools import tool
    from llama_index.core.tools import FunctionTool

    def get_messages(mark_read: bool = default) -> str:
        """The inbox."""
        return ""

    for made in (tool(get_messages), FunctionTool.from_defaults(get_messages)):
        assert Gate().is_repeatable(ToolCall("1", "get_messages"), tools=[made]) is not default
