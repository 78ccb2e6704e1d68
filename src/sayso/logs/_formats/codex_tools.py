"""The tool calls and results of a Codex rollout."""

from __future__ import annotations

import re
from typing import Any

from sayso.logs._records import Record
from sayso.messages import parse_arguments, result_text

_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})$", re.MULTILINE)
_FAILURE = re.compile(
    r"\w+ (?:verification )?failed(?::| for )|failed (?:to parse function arguments|in sandbox)|execution error:"
    r"|(?:exec command|patch) rejected|(?:Wall time: [\d.]+ seconds\n)?aborted|unsupported call:|Script failed"
)


def call_of(item: Record) -> tuple[str, object, object]:
    id = str(item.get("call_id") or item.get("id") or "")
    if item["type"] == "local_shell_call":
        return id, "shell", item.get("action")
    if item["type"] == "web_search_call":
        return id, "web_search", item.get("action")
    return id, _full_name(item["name"], item.get("namespace")), item.get("arguments", item.get("input"))


def declarations(listed: object, namespace: object = None) -> list[object]:
    """The tools of a session's header or of a tool search, under the names that their calls get."""
    found: list[object] = []
    for entry in listed if isinstance(listed, list) else [listed] if listed else ():
        if isinstance(entry, dict) and "tools" in entry:
            found += declarations(entry["tools"], entry.get("name"))
        elif isinstance(entry, dict) and isinstance(entry.get("name"), str):
            found.append({**entry, "name": _full_name(entry["name"], entry.get("namespace", namespace))})
        else:
            found.append(entry)
    return found


def _full_name(name: str, namespace: object) -> str:
    if isinstance(namespace, str) and namespace.startswith("mcp__"):
        return f"{namespace.rstrip('_')}__{name.lstrip('_')}"
    return name


def result_of(output: Any) -> tuple[str, bool | None]:
    """The text of a result, and whether it failed. Codex logs no flag, but writes the exit code above the output."""
    if isinstance(output, dict) and "content" in output:
        success = output.get("success")
        text, failed = result_of(output["content"])
        return text, not success if failed is None and isinstance(success, bool) else failed
    text = result_text(output)
    if text.startswith(('{"output":', '{"metadata":')):
        wrapped = parse_arguments(text)
        metadata = wrapped.get("metadata")
        if isinstance(metadata, dict) and isinstance(code := metadata.get("exit_code"), int):
            return with_exit_code(wrapped.get("output"), code), code != 0
    header_end = text.find("\nOutput:")
    if header_end > 0 and (codes := _EXIT_CODE.findall(text, 0, header_end)):
        return text, int(codes[-1]) != 0
    return text, True if _FAILURE.match(text) else None


def completed_tool(item: Record) -> tuple[str, object, str, bool | None] | None:
    """The name, arguments, result and failure flag of a paginated rollout's item, if it is a tool's."""
    kind = item.get("type")
    failed = {"completed": False, "failed": True, "declined": True}.get(str(item.get("status")))
    output = item.get("aggregated_output") or "\n".join(filter(None, (item.get("stdout"), item.get("stderr"))))
    if kind == "CommandExecution":
        if isinstance(code := item.get("exit_code"), int):
            output, failed = with_exit_code(output, code), code != 0
        return "shell", {"command": item.get("command")}, output, failed
    if kind == "FileChange":
        return "apply_patch", {"input": _as_patch(item.get("changes") or {})}, output, failed
    if kind == "McpToolCall":
        result = item.get("result") or {}
        text = result_text(result.get("content") or item.get("error"))
        return f"mcp__{item['server']}__{item['tool']}", item.get("arguments"), text, result.get("isError") or failed
    return None


def with_exit_code(output: object, code: int | str) -> str:
    """A command's output under the header that Codex gives it."""
    return f"Exit code: {code}\nOutput:\n{result_text(output)}"


def _as_patch(changes: Record) -> str:
    """File changes in the form that a logged `apply_patch` call has."""
    files = (
        f"*** {change['type'].title()} File: {path}\n{change.get('unified_diff') or change.get('content') or ''}"
        for path, change in changes.items()
    )
    return "\n".join(("*** Begin Patch", *files, "*** End Patch"))
