"""A message as plain JSON, for the copy of its evidence that an agent keeps in its state."""

from __future__ import annotations

from typing import Any

from sayso.messages._types import Message
from sayso.messages._values import to_json

_MAX_CHARS = 32_000


def as_row(message: Message) -> dict[str, Any]:
    """A row that `as_messages` reads back."""
    row = shortened({"role": message.role, "content": message.content}, _MAX_CHARS)
    if message.tool_calls:
        row["tool_calls"] = [
            {"id": call.id, "name": call.name or "tool", "args": to_json(dict(call.arguments))}
            for call in message.tool_calls
        ]
    if message.role == "tool":
        row.update(tool_call_id=message.tool_call_id, name=message.name, is_error=message.is_error)
    return row


def shortened(row: dict[str, Any], limit: int) -> dict[str, Any]:
    """The row with a long text cut to its two ends, since a test runner's summary comes last."""
    text, half = row["content"], limit // 2
    return row if len(text) <= limit else {**row, "content": f"{text[:half]}\n…\n{text[-half:]}"}
