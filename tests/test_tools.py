"""Every form in which an application may give its tools."""

from typing import Annotated, TypedDict

import pytest
from langchain.tools import ToolRuntime
from langchain_core.tools import InjectedToolArg, StructuredTool, tool
from langchain_core.tools import Tool as SimpleTool
from llama_index.core.tools import FunctionTool, adapt_to_async_tool
from pydantic import BaseModel, Field

import sayso
from sayso._tools import as_tools, parameter_names
from sayso.errors import InputError

SAYS = "Refund an order."
SCHEMA = {"type": "object", "properties": {"order_id": {"type": "string"}}}
PLAIN = {"name": "zx9", "description": SAYS, "parameters": SCHEMA}
MCP = {"name": "zx9", "description": SAYS, "inputSchema": SCHEMA}


def zx9(order_id: str) -> str:
    """Refund an order."""
    return "ok"


@tool("zx9")
def injected(order_id: str, runtime: ToolRuntime, key: Annotated[str, InjectedToolArg]) -> str:
    """Refund an order."""
    return "ok"


class Arguments(BaseModel):
    order_id: str = Field(description="The order's number.")


class Hints(BaseModel):
    read_only_hint: bool | None = None
    destructive_hint: bool | None = None


class SdkTool(BaseModel):
    """The fields of the MCP SDK's `Tool`."""

    name: str = "zx9"
    description: str | None = SAYS
    input_schema: dict = SCHEMA
    annotations: Hints | None = None


class SdkListing(BaseModel):
    tools: list[SdkTool]


def typed_dict():
    class zx9(TypedDict):
        """Refund an order."""

        order_id: str

    return zx9


def langchain_tool(**fields):
    return StructuredTool(name="zx9", description=SAYS, args_schema=SCHEMA, func=zx9, **fields)


FORMS = {
    "plain": [PLAIN],
    "one alone": PLAIN,
    "by name": {"zx9": {"description": SAYS, "parameters": ["order_id"]}},
    "objects by name": {"zx9": tool(zx9)},
    "generator": None,
    "openai": [{"type": "function", "function": PLAIN}],
    "openai responses": [{"type": "function", **PLAIN}],
    "openai namespace": [{"type": "namespace", "name": "shop", "tools": [PLAIN]}],
    "anthropic": [{"name": "zx9", "description": SAYS, "input_schema": SCHEMA}],
    "gemini": [{"functionDeclarations": [PLAIN]}],
    "gemini alone": {"function_declarations": [PLAIN]},
    "bedrock": {"tools": [{"toolSpec": {**MCP, "inputSchema": {"json": SCHEMA}}}, {"cachePoint": {"type": "default"}}]},
    "json schema": [{"title": "zx9", "description": SAYS, **SCHEMA}],
    "mcp": [MCP],
    "mcp listing": {"tools": [MCP], "nextCursor": "2"},
    "mcp reply": {"jsonrpc": "2.0", "id": 1, "result": {"tools": [MCP]}},
    "mcp sdk": [SdkTool()],
    "mcp sdk listing": SdkListing(tools=[SdkTool()]),
    "function": [zx9],
    "pydantic class": [type("zx9", (Arguments,), {"__doc__": SAYS})],
    "typed dict": [typed_dict()],
    "langchain": [tool(zx9)],
    "langchain, injected arguments": [injected],
    "langchain, json schema": [langchain_tool()],
    "llamaindex": [FunctionTool.from_defaults(zx9)],
    "llamaindex, described": [adapt_to_async_tool(FunctionTool.from_defaults(zx9, description=SAYS))],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_tool(form):
    (read,) = as_tools(FORMS[form] or iter([PLAIN]))
    assert (read.name, read.description, parameter_names(read), read.annotations) == ("zx9", SAYS, ["order_id"], None)


@pytest.mark.parametrize(
    "given",
    [
        {**MCP, "annotations": {"readOnlyHint": False, "destructiveHint": True}},
        SdkTool(annotations=Hints(read_only_hint=False, destructive_hint=True)),
        langchain_tool(metadata={"readOnlyHint": False, "destructiveHint": True, "openWorldHint": None, "team": "a"}),
        langchain_tool(metadata={"read_only_hint": False, "destructive_hint": True}),
        langchain_tool(
            metadata={"mcp": {"tool": {"annotations": {"read_only_hint": False, "destructive_hint": True}}}}
        ),
    ],
)
def test_hints_are_spelt_as_in_the_protocol(given):
    assert as_tools([given])[0].annotations == {"readOnlyHint": False, "destructiveHint": True}


def test_a_providers_own_tools_are_named():
    given = [{"type": "web_search"}, {"type": "bash_20250124", "name": "bash"}, {"google_search": {}}]
    assert [read.name for read in as_tools(given)] == ["web_search", "bash", "google_search"]


def test_a_tool_with_no_schema():
    assert as_tools([SimpleTool("zx9", zx9, SAYS)]) == [sayso.Tool("zx9", SAYS)]


def test_a_tool_with_no_arguments():
    def ping() -> str:
        """Ping the host."""

    assert [parameter_names(read) for read in as_tools([tool(ping), FunctionTool.from_defaults(ping)])] == [[], []]


def test_a_mapping_of_names_still_gives_effects():
    read = as_tools({"tools": "lookup", "name": "send email"})
    assert [(each.name, each.effect) for each in read] == [("tools", "lookup"), ("name", "send email")]


def test_no_json_schema_is_made_and_a_model_is_read_once(monkeypatch):
    given = [StructuredTool.from_function(zx9, args_schema=Arguments), FunctionTool.from_defaults(zx9)]
    monkeypatch.delattr(BaseModel, "model_json_schema")
    first, second = as_tools(given), as_tools(given)
    assert first[0].parameters["properties"] == {"order_id": {"description": "The order's number."}}
    assert [one.parameters is other.parameters for one, other in zip(first, second, strict=True)] == [True, True]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("zx9", "must be a list of tools, not str"),
        (tool(zx9), "must be a list of tools, not StructuredTool"),
        ([PLAIN, 7], r"tools\[1\]: expected .* not int"),
        ([{"Name": "zx9"}], "needs a name. This one's keys are: 'Name'"),
        ([{"type": "function", "function": {"description": SAYS}}], "needs a name"),
        ([{"name": "zx9", "description": ["x"]}], "description of zx9 must be text"),
        ([{"name": "zx9", "parameters": "order_id"}], "parameters of zx9 must be"),
        ([{"name": "zx9", "parameters": 3}], "parameters of zx9 must be"),
        ({"zx9": None}, "must say what the tool does"),
    ],
)
def test_an_unknown_shape_is_an_error(given, cause):
    with pytest.raises(InputError, match=cause):
        sayso.check("Hello.", [], tools=given)
