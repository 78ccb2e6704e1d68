"""The application's tools, as a wrapper finds them. They stay in the process, and never enter a checkpoint."""

from __future__ import annotations

import re
import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from sayso._terminal import describe
from sayso._tools import Tool, as_tools
from sayso.messages import Message
from sayso.review._turn import TurnState

_MAX_TOOLS = 2000
# The lock is not an attribute, because agents get deep-copied and a lock cannot be.
_LOCK = threading.Lock()
# The keys that mark a tool as the application's own function, in each provider's form.
_FUNCTION_KEYS = {"function", "parameters", "input_schema", "function_declarations", "toolSpec", "properties"}
# Kinds that only look things up, and kinds whose calls come back for the application to run.
_HARMLESS = re.compile(
    r"web_?(?:search|fetch)|file_?search|google_?(?:search|maps)|url_?context|tool_search|retrieval|cachePoint"
    r"|function|custom|namespace|bash_|text_editor|memory_|computer|local_shell|apply_patch",
    re.IGNORECASE,
)


def read_tools(offered: Iterable[object], turn: TurnState) -> tuple[Tool, ...]:
    """Convert tools, and merge those of one name. An unreadable one is reported in the turn's `degraded`."""
    found: dict[str, Tool] = {}
    for entry in offered:
        try:
            for tool in as_tools([entry]):
                found[tool.name] = _filled(found[tool.name], tool) if tool.name in found else tool
        except Exception as error:
            cause = describe(error).replace("tools[0]: ", "")
            turn.degrade("tools", f"a tool could not be read, so its calls are judged by name alone ({cause})")
    return tuple(found.values())


def _filled(tool: Tool, other: Tool) -> Tool:
    return replace(
        tool,
        description=tool.description or other.description,
        parameters=tool.parameters or other.parameters,
        annotations=tool.annotations or other.annotations,
    )


class RecentTools:
    """The tools that an agent was lately offered, shared by all its runs.

    After a tool's direct answer, a handoff or a new selection of tools, an answer can rest on a call whose tool is no
    longer on offer. Its description is then found here.
    """

    def __init__(self) -> None:
        self._tools: dict[str, Tool] = {}

    def add(self, offered: Iterable[object], turn: TurnState) -> tuple[Tool, ...]:
        """Convert the tools of a model step, and keep them."""
        tools = read_tools(offered, turn)
        with _LOCK:
            for tool in tools:
                self._tools.pop(tool.name, None)
                self._tools[tool.name] = tool
            while len(self._tools) > _MAX_TOOLS:
                del self._tools[next(iter(self._tools))]
        return tools

    def for_run(self, messages: Sequence[Message], offered: Sequence[Tool] = ()) -> tuple[Tool, ...]:
        """The tools on offer, and the others that these messages call. The rest may be another user's."""
        called = dict.fromkeys(call.name for message in messages for call in message.tool_calls)
        for tool in offered:
            called.pop(tool.name, None)
        with _LOCK:
            return (*offered, *(self._tools[name] for name in called if name in self._tools))


def acting_tools(settings: Iterable[Mapping[str, Any]], allowed: Collection[str]) -> list[str]:
    """The names of the tools that a provider runs by itself and that might act, among those in a request's settings."""
    acting = []
    for given in settings:
        servers = [{**server, "type": "mcp"} for server in given.get("mcp_servers") or ()]
        for tool in [*(given.get("tools") or ()), *servers]:
            if isinstance(tool, Mapping) and _FUNCTION_KEYS.isdisjoint(tool):
                kind = str(tool.get("type") or ("custom" if "name" in tool else next(iter(tool), "custom")))
                name = str(tool.get("server_label") or tool.get("mcp_server_name") or tool.get("name") or kind)
                if not _HARMLESS.match(kind) and name not in allowed and kind not in allowed:
                    acting.append(name)
    return list(dict.fromkeys(acting))
