"""Plain data from the objects of any SDK, with none of them imported."""

from __future__ import annotations

import json
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from sayso.errors import InputError
from sayso.messages._types import ToolCall

Fields = Mapping[str, Any]

# What reading a field raises when a value does not have the shape that its type promises.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)


def plain(value: Any) -> Any:
    """An SDK's object as a dict. Anything else is left as it is."""
    if hasattr(value, "model_dump") and not isinstance(value, type):
        # An SDK puts a block that is newer than itself into the wrong class, and pydantic would warn of that.
        return value.model_dump(exclude_none=True, warnings=False)
    return vars(value) if isinstance(value, SimpleNamespace) else value


def snake(value: object) -> dict[str, Any]:
    """The fields that are set, with camelCase names in snake_case."""
    return {
        key if key.islower() else "".join(f"_{c.lower()}" if c.isupper() else c for c in key): item
        for key, item in plain(value).items()
        if item is not None
    }


def first(fields: Fields, *keys: str) -> Any:
    for key in keys:
        if (value := fields.get(key)) is not None:
            return value
    return None


def shape_of(value: object) -> str:
    """Names a shape for an error, with none of its content."""
    if not isinstance(value, Mapping):
        return type(value).__name__
    if isinstance(kind := first(value, "type", "block_type"), str):
        return f"type {kind[:60]!r}"
    return f"a dict with the keys {[str(key)[:30] for key in value][:8]}"


def to_json(value: object) -> str:
    """Any value as text, by JSON where that is possible."""
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return str(value)
    except RecursionError:
        raise InputError("the content is nested too deeply.") from None


def from_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def parse_arguments(arguments: object) -> Fields:
    if isinstance(arguments, str) and isinstance(decoded := from_json(arguments), dict):
        return decoded
    if isinstance(arguments, Mapping):
        return arguments
    return {"input": arguments} if arguments else {}


def tool_call(raw: Any) -> ToolCall:
    if type(raw) is not dict:
        if isinstance(raw, ToolCall):
            return raw
        if not isinstance(raw := plain(raw), Mapping):
            raise InputError(f"a tool call must be a dict, not {type(raw).__name__}.")
    body = raw.get("function") or raw.get("custom") or raw
    if type(body) is not dict and not isinstance(body := plain(body), Mapping):
        body = raw
    if not (name := body.get("name") or body.get("tool_name")):
        raise InputError("a tool call has no name.")
    call_id = raw.get("id") or first(raw, "call_id", "tool_call_id", "tool_id", "tool_use_id", "toolUseId") or ""
    arguments = first(body, "arguments", "args", "input", "tool_kwargs")
    return ToolCall(str(call_id), str(name), parse_arguments(arguments))
