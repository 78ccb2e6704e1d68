"""Tools that the provider runs by itself, before any wrapper sees the call."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

# The keys that mark a tool as the application's own function, in each provider's form.
_FUNCTION_KEYS = {"function", "parameters", "input_schema", "function_declarations", "toolSpec", "properties"}
# Kinds that only look things up, and kinds whose calls come back for the application to run.
_HARMLESS = re.compile(
    r"web_?(?:search|fetch)|file_?search|google_?(?:search|maps)|url_?context|tool_search|retrieval|cachePoint"
    r"|function|custom|namespace|bash_|text_editor|memory_|computer|local_shell|apply_patch",
    re.IGNORECASE,
)


def acting_tools(settings: Iterable[Mapping[str, Any]], allowed: Collection[str]) -> list[str]:
    """The names of those that might act, among the `tools` and `mcp_servers` of a request's settings."""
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
