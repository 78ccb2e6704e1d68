"""The forms in which providers and frameworks declare a tool. Objects are known by their attributes, not by class."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from sayso.errors import InputError

# The arguments of `sayso.Tool`.
Fields = dict[str, Any]

# Where MCP's listing, OpenAI's namespaces and Gemini keep several tools, and where OpenAI and Bedrock keep one.
_LISTS = ("tools", "function_declarations", "functionDeclarations")
_WRAPPERS = ("function", "custom", "toolSpec")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema")
# Gemini names a tool of its own by a key, where other providers give a type.
_GEMINI_TOOL = re.compile(
    r"google_?(?:search(?:_?retrieval)?|maps)|code_?execution|url_?context|computer_?use|file_?search|retrieval"
    r"|enterprise_?web_?search",
    re.IGNORECASE,
)
_HINTS = {
    "readOnlyHint": "read_only_hint",
    "destructiveHint": "destructive_hint",
    "idempotentHint": "idempotent_hint",
    "openWorldHint": "open_world_hint",
}
_SIGNATURE = re.compile(r"\(.*\)(?: -> .+)?(?:\n|\Z)")
_ENGINE_PARTS = ("_query_engine", "_query_engines", "_engine", "_retriever", "_retrievers")
_MAX_ENGINE_DEPTH = 8
_RUNS_CODE = re.compile("SQL|Cypher|KnowledgeGraph|PGRetriever")

_model_schemas: WeakKeyDictionary[type, Fields] = WeakKeyDictionary()


def listed_in(raw: object) -> list[object] | None:
    listed = _get(raw, *_LISTS)
    if listed is None and isinstance(raw, Mapping) and "jsonrpc" in raw:
        listed = _get(raw.get("result"), "tools")
    return list(listed) if isinstance(listed, list | tuple) else None


def is_one_tool(raw: Mapping[Any, Any]) -> bool:
    """Whether a mapping declares a tool, and does not map names to tools."""
    return ("name" in raw and any(key in raw for key in ("description", *_SCHEMAS))) or raw.get("type") == "function"


def declared_by(raw: object) -> Iterator[Fields]:
    if not hasattr(raw, "args_schema") and not callable(raw) and (listed := listed_in(raw)) is not None:
        for entry in listed:
            yield from declared_by(entry)
    elif isinstance(raw, Mapping):
        yield from _from_dict(raw)
    else:
        yield _from_object(raw)


def _from_dict(raw: Mapping[Any, Any]) -> Iterator[Fields]:
    body = next((raw[key] for key in (*_WRAPPERS, "systemTool") if isinstance(raw.get(key), Mapping)), raw)
    if "name" in body:
        yield {**_declaration(body), "effect": body.get("effect")}
    elif "title" in raw and "properties" in raw:
        yield {"name": raw["title"], "description": raw.get("description") or "", "parameters": raw}
    elif raw.get("type") not in (None, "object", *_WRAPPERS):
        yield {"name": raw["type"]}
    elif names := [key for key in raw if _GEMINI_TOOL.fullmatch(str(key))]:
        yield from ({"name": name} for name in names)
    elif "cachePoint" not in raw:  # Bedrock lists this marker among its tools.
        keys = ", ".join(repr(key)[:30] for key in list(raw)[:6]) or "none"
        raise InputError(f"a tool needs a name. This one's keys are: {keys}.")


def _from_object(raw: Any) -> Fields:
    if isinstance(raw, type) and hasattr(raw, "model_fields"):
        return {"name": raw.__name__, "description": raw.__doc__ or "", "parameters": _schema_of(raw)}
    if hasattr(about := getattr(raw, "metadata", None), "fn_schema"):
        return {
            "name": _get(about, "name"),
            "description": _description(about),
            "parameters": _schema_of(_get(about, "fn_schema")),
            "annotations": {"readOnlyHint": True} if _only_retrieves(raw) else None,
        }
    if hasattr(raw, "args_schema"):
        # The model is not shown the arguments that the framework injects.
        schema = _schema_of(raw.args_schema, lambda: raw.tool_call_schema)
        hints = _annotations(None, getattr(raw, "metadata", None))
        if not hints and getattr(raw.args_schema, "__module__", "") == "langchain_core.tools.retriever":
            hints = {"readOnlyHint": True}
        return {"name": raw.name, "description": raw.description or "", "parameters": schema, "annotations": hints}
    if isinstance(getattr(raw, "name", None), str) and hasattr(raw, "description"):
        return _declaration(raw)
    if callable(raw) and hasattr(raw, "__name__"):
        return _from_function(raw)
    if hasattr(raw, "function_declarations") and hasattr(raw, "model_dump"):
        return next(_from_dict(raw.model_dump(exclude_none=True)))
    raise InputError(
        f"expected a sayso.Tool, a dict with a name, a function or a framework's tool, not {type(raw).__name__}."
    )


def _only_retrieves(raw: object, depth: int = 0) -> bool:
    """Whether a LlamaIndex tool is made of query engines and retrievers, none of which runs what a model writes."""
    if depth > _MAX_ENGINE_DEPTH or any(_RUNS_CODE.search(kind.__name__) for kind in type(raw).__mro__):
        return False
    held = [getattr(raw, name, None) for name in _ENGINE_PARTS]
    groups = [part.values() if isinstance(part, dict) else part if isinstance(part, list) else [part] for part in held]
    if parts := [part for group in groups for part in group if part is not None]:
        return all(_only_retrieves(part, depth + 1) for part in parts)
    return depth > 0 and hasattr(raw, "aretrieve") and not hasattr(raw, "aquery")


def _description(raw: object) -> object:
    """LlamaIndex starts it with the function's signature, whose words say nothing about what the tool does."""
    name, text = _get(raw, "name"), _get(raw, "description") or ""
    opens_with_name = isinstance(name, str) and isinstance(text, str) and text.startswith(name)
    signature = _SIGNATURE.match(text, len(name)) if opens_with_name else None
    return text[signature.end() :].strip() if signature else text


def _from_function(function: Any) -> Fields:
    import inspect

    if hasattr(function, "__required_keys__"):  # A TypedDict, which LangChain binds as a tool.
        names = list(function.__annotations__)
    else:
        try:
            names = list(inspect.signature(function).parameters)
        except ValueError:
            names = []
    return {"name": function.__name__, "description": inspect.cleandoc(function.__doc__ or ""), "parameters": names}


def _declaration(raw: object) -> Fields:
    schema = _get(raw, *_SCHEMAS)
    if hasattr(schema, "model_dump"):
        schema = schema.model_dump(mode="json", exclude_none=True)
    if isinstance(schema, Mapping) and list(schema) == ["json"] and _get(schema["json"], "type") == "object":
        schema = schema["json"]
    return {
        "name": _get(raw, "name"),
        "description": _description(raw),
        "parameters": schema or None,
        "annotations": _annotations(_get(raw, "annotations"), _get(raw, "metadata")),
    }


def _annotations(given: object, metadata: object) -> Fields | None:
    """MCP's hints, spelt as in the protocol. LangChain's two adapters keep them in a tool's metadata."""
    holder = given or _get(_get(_get(metadata, "mcp"), "tool"), "annotations") or metadata
    if not holder:
        return None
    hints = {name: value for name, snake in _HINTS.items() if (value := _get(holder, name, snake)) is not None}
    return {**(given if isinstance(given, Mapping) else {}), **hints} or None


def _schema_of(model: Any, shown: Callable[[], Any] | None = None) -> Mapping[str, Any] | None:
    """The names and descriptions of a pydantic model's fields, read once. Its whole JSON Schema is slow to make."""
    if not isinstance(model, type):
        return model if isinstance(model, Mapping) else None
    if (schema := _model_schemas.get(model)) is None:
        source = shown() if shown else model
        fields = _get(source, "model_fields", "__fields__") or {}
        properties = {name: _property(field) for name, field in fields.items()}
        schema = _model_schemas[model] = {"type": "object", "properties": properties}
    return schema


def _property(field: object) -> Fields:
    """A field's description and, if it is a switch, how it stands when a call leaves it out."""
    found = {"description": text} if (text := getattr(field, "description", None)) else {}
    if isinstance(default := getattr(field, "default", None), bool):
        return {**found, "type": "boolean", "default": default}
    return {**found, "type": "boolean"} if getattr(field, "annotation", None) in (bool, bool | None) else found


def _get(raw: Any, *keys: str) -> Any:
    """The first of these keys or attributes that is set."""
    if raw is None:
        return None
    is_mapping = isinstance(raw, Mapping)
    for key in keys:
        if (value := raw.get(key) if is_mapping else getattr(raw, key, None)) is not None:
            return value
    return None
