"""What an application says about its tools, from any provider's or framework's form."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sayso._tool_forms import declared_by, is_one_tool, listed_in
from sayso.errors import InputError


@dataclass(frozen=True, slots=True)
class Tool:
    """A tool that the model may call. The gate learns from it what a call does, and which words report that.

    Attributes:
        parameters: A JSON Schema, a mapping from each parameter's name to its schema, or a list of names.
        effect: What the tool does, which wins over its name and description: `lookup`, `shell`, `edit`, `subagent`,
            `ignore`, a check (`tests`, `build`, `lint`, `types`, `checks`), or an action in words (`refund order`).
        annotations: MCP's hints, such as `readOnlyHint` and `destructiveHint`.
    """

    name: str
    description: str = ""
    parameters: Mapping[str, Any] | Iterable[str] | None = field(default=None, hash=False)
    effect: str | None = None
    annotations: Mapping[str, Any] | None = field(default=None, hash=False, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.name, str) or not self.name:
            raise InputError("a tool needs a name.")
        if not isinstance(self.description, str):
            raise InputError(f"the description of {self.name} must be text, not {type(self.description).__name__}.")
        if isinstance(self.parameters, str) or not isinstance(self.parameters or (), Iterable):
            kind = type(self.parameters).__name__
            raise InputError(f"the parameters of {self.name} must be a JSON Schema or a list of names, not {kind}.")
        if self.effect is not None and not (isinstance(self.effect, str) and self.effect.strip()):
            raise InputError(f"tools[{self.name!r}] must say what the tool does, such as 'lookup' or 'send email'.")


ToolsLike = Mapping[str, Any] | Iterable[object]


def as_tools(tools: ToolsLike) -> list[Tool]:
    """Convert a list of tools in any known form, a listing that holds one, or a mapping from names to effects."""
    if not isinstance(tools, list | tuple):
        tools = _entries(tools)
    converted = []
    for index, tool in enumerate(tools):
        try:
            converted += [tool] if isinstance(tool, Tool) else [Tool(**fields) for fields in declared_by(tool)]
        except InputError as error:
            raise InputError(f"tools[{index}]: {error}") from None
        except RecursionError:
            raise InputError(f"tools[{index}] is nested too deeply.") from None
    return converted


def bound_in(arguments: Mapping[str, Any] | None) -> Sequence[object]:
    """The tools among the keyword arguments of a call to a model."""
    tools = arguments and (arguments.get("tools") or arguments.get("functions"))
    return tools if isinstance(tools, list | tuple) else [tools] if tools else ()


def read_declared(declared: object) -> tuple[list[Tool], int]:
    """The tools that a file lists beside its messages, and how many of the declarations could not be read."""
    if isinstance(declared, str):  # Data sets often keep the list as JSON in a string.
        with suppress(ValueError, RecursionError):
            declared = json.loads(declared)
    tools, unread = [], 0
    for entry in declared if isinstance(declared, list) else [declared] if declared else ():
        try:
            tools += as_tools([entry])
        except InputError:
            unread += 1
    return tools, unread


def _entries(tools: object) -> Iterable[object]:
    if (listed := listed_in(tools)) is not None:
        return listed
    if isinstance(tools, Mapping):
        return [tools] if is_one_tool(tools) else [_named(name, value) for name, value in tools.items()]
    # A framework's tool is a pydantic model, which iterates over its fields.
    if isinstance(tools, str | bytes) or not isinstance(tools, Iterable) or hasattr(tools, "model_dump"):
        raise InputError(f"tools must be a list of tools, not {type(tools).__name__}.")
    return tools


def _named(name: str, value: object) -> object:
    """An entry of a mapping, whose value is an effect or a tool."""
    if isinstance(value, Mapping) and ("description" in value or "effect" in value):
        return {"name": name, **value}
    if value is None or isinstance(value, str | int | float | list):
        return Tool(name, effect=value if isinstance(value, str) else "")
    return value


def parameter_names(tool: Tool) -> list[str]:
    given = tool.parameters or ()
    if isinstance(given, Mapping) and (
        given.get("type") in ("object", "OBJECT") or isinstance(given.get("properties"), Mapping)
    ):
        given = given.get("properties") or ()
    return [str(name) for name in given]
