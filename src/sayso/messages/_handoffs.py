"""The handoffs between the agents of a LlamaIndex workflow."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sayso.messages._types import Message

# The tool by which a workflow's agents hand over, and its arguments.
HANDOFF, TO_AGENT, REASON = "handoff", "to_agent", "reason"


def without_handoff_reasons(messages: list[Message]) -> list[Message]:
    """A handoff's result repeats the reason that the model gave, which would then vouch for the next agent's answer."""
    reasons: dict[str | None, str] = {}
    for index, message in enumerate(messages):
        for call in message.tool_calls:
            reasons[call.id] = _reason(call.name, call.arguments)
        if any(reasons[call.id] for call in message.tool_calls):
            calls = [
                replace(call, arguments={**call.arguments, REASON: ""}) if reasons[call.id] else call
                for call in message.tool_calls
            ]
            messages[index] = replace(message, tool_calls=tuple(calls))
        elif message.role == "tool" and (reason := reasons.get(message.tool_call_id)):
            before, _, after = message.content.rpartition(reason)
            messages[index] = replace(message, content=before + after)
    return messages


def _reason(tool: str, arguments: Mapping[str, Any]) -> str:
    """Why the model handed over, or nothing for any other call."""
    return str(arguments.get(REASON, "")).strip() if tool == HANDOFF and TO_AGENT in arguments else ""
