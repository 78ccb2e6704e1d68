"""The data in a cell, which a spreadsheet holds as text."""

from __future__ import annotations

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from sayso.errors import InputError
from sayso.messages import Message, ToolCall, as_messages, parse_arguments, to_json

_RAGAS_TYPES = ("human", "ai", "tool")
_RAGAS_KEYS = {"content", "metadata", "type", "tool_calls"}
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(['"].*)""", re.DOTALL)


def unpacked(value: Any) -> Any:
    """The list or object that a text spells in JSON, or as Python and numpy print it. Other text stays as it is."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if not isinstance(value, str) or (text := value.strip())[:1] + text[-1:] not in ("[]", "{}"):
        return value
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        # numpy puts no commas between texts, and Python would join them into one.
        if not _QUOTED.sub(lambda match: match[1] or "", text).strip("[], \n"):
            return [ast.literal_eval(match[0]) for match in _QUOTED.finditer(text)]
        if isinstance(data := ast.literal_eval(text), list | dict):
            return data
    return value


def conversation(value: object) -> list[Message]:
    listed = unpacked(value)
    if not isinstance(listed, list | tuple):
        raise InputError("its messages are not a list. To leave that column out, give the field messages no name.")
    return as_messages(list(_with_roles(listed)))


def _with_roles(messages: Iterable[Any]) -> Iterator[Any]:
    """ragas gives a message a `type` for its role, and no ids: results follow in the order of their calls."""
    waiting: list[str] = []
    for at, message in enumerate(messages):
        given = message if isinstance(message, Mapping) else getattr(message, "__dict__", {})
        if given.get("type") not in _RAGAS_TYPES or "content" not in given or not given.keys() <= _RAGAS_KEYS:
            yield message
        elif given["type"] == "tool":
            yield {"role": "tool", "content": given["content"], "tool_call_id": waiting.pop(0) if waiting else None}
        else:
            if isinstance(content := given["content"], Mapping):
                given = {**given, "content": content.get("text"), "tool_calls": content.get("tool_calls")}
            calls = [
                {**dict(call), "id": f"call {at}.{index}"} for index, call in enumerate(given.get("tool_calls") or ())
            ]
            waiting = [call["id"] for call in calls]
            yield {"role": given["type"], "content": given["content"], "tool_calls": calls}


def tool_messages(value: object) -> list[Message]:
    """deepeval's `tools_called` as calls and their results."""
    messages = []
    calls = unpacked(value)
    for index, given in enumerate(calls if isinstance(calls, list | tuple) else [calls]):
        call = given if isinstance(given, Mapping) else getattr(given, "__dict__", {})
        if not isinstance(call.get("name"), str):
            raise InputError("each of its tools_called must be an object with a name.")
        arguments = parse_arguments(call.get("input_parameters") or call.get("inputParameters"))
        made, output = ToolCall(f"tools_called[{index}]", call["name"], arguments), call.get("output")
        text = output if isinstance(output, str) else "" if output is None else to_json(output)
        messages += [
            Message("assistant", "", tool_calls=(made,)),
            Message("tool", text, tool_call_id=made.id, name=made.name),
        ]
    return messages
