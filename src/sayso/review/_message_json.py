"""A message as plain JSON, for the copy of its evidence that an agent keeps in its state."""

from __future__ import annotations

from typing import Any

from sayso.messages import Message, to_json

_MAX_CHARS = 32_000


def as_row(message: Message) -> dict[str, Any]:
    """A row that `as_messages` reads back. A long text keeps both ends, since a runner's summary comes last."""
    text, half = message.content, _MAX_CHARS // 2
    row: dict[str, Any] = {"role": message.role, "content": text}
    if len(text) > _MAX_CHARS:
        row["content"] = f"{text[:half]}\n…\n{text[-half:]}"
    if message.tool_calls:
        row["tool_calls"] = [
            {"id": call.id, "name": call.name or "tool", "args": to_json(dict(call.arguments))}
            for call in message.tool_calls
        ]
    if message.role == "tool":
        row.update(tool_call_id=message.tool_call_id, name=message.name, is_error=message.is_error)
    return row
