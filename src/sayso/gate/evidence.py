"""The evidence of a run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from sayso.messages import Message, Source, ToolCall, as_messages


class Evidence:
    """Tool calls with their results, and sources."""

    def __init__(self, given: bool, sources: list[Source]) -> None:
        self.given, self.sources = given, sources
        self.calls: dict[str, ToolCall] = {}
        self.steps: list[tuple[ToolCall, Message]] = []

    def add(self, message: Message | Mapping[str, Any]) -> None:
        """Take in the next message."""
        self.given = True
        for one in as_messages([message]):
            self.calls.update({call.id: call for call in one.tool_calls})
            if one.role == "tool":
                self.steps.append((self.calls.get(one.tool_call_id or "") or ToolCall("", one.name or ""), one))
