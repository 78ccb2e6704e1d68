"""What an application says about its tools, from any provider's or framework's form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sayso.errors import InputError

_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")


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
        if self.effect is not None and not (isinstance(self.effect, str) and self.effect.strip()):
            raise InputError(f"tools[{self.name!r}] must say what the tool does, such as 'lookup' or 'send email'.")


ToolsLike = Mapping[str, str | Tool] | Iterable[object]


def as_tools(tools: ToolsLike) -> list[Tool]:
    """Convert a list of tools in any known form, or a mapping from each tool's name to its effect."""
    if isinstance(tools, Mapping):
        return [does if isinstance(does, Tool) else Tool(name, effect=does or "") for name, does in tools.items()]
    if isinstance(tools, str | bytes) or not isinstance(tools, Iterable):
        raise InputError(f"tools must be a list of tools, not {type(tools).__name__}.")
    converted = []
    for index, tool in enumerate(tools):
        try:
            converted.append(tool if isinstance(tool, Tool) else _from_dict(tool))
        except InputError as error:
            raise InputError(f"tools[{index}]: {error}") from None
    return converted


def _from_dict(raw: object) -> Tool:
    if not isinstance(raw, Mapping):
        raise InputError(f"expected a sayso.Tool or a dict with a name, not {type(raw).__name__}.")
    body = raw["function"] if isinstance(raw.get("function"), Mapping) else raw
    schema = next((body[key] for key in _SCHEMA_KEYS if body.get(key)), None)
    return Tool(
        body.get("name", ""),
        body.get("description") or "",
        schema,
        body.get("effect"),
        annotations=body.get("annotations"),
    )


def parameter_names(tool: Tool) -> list[str]:
    """The names of a tool's parameters."""
    given = tool.parameters or ()
    if isinstance(given, Mapping) and (given.get("type") == "object" or isinstance(given.get("properties"), Mapping)):
        given = given.get("properties") or ()
    return [str(name) for name in given]
