"""Claude.ai's data export."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sayso.logs._formats import Numbered, Skip
from sayso.logs._formats.exports import branch, read_export
from sayso.logs._records import Record
from sayso.logs._transcript import Place, Transcript, role_named
from sayso.messages import text_of

_PARENT = "parent_message_uuid"


def read(records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]:
    return read_export(records, tools, skip, _messages, _add)


def _messages(conversation: Record) -> list[Any]:
    messages = list(conversation["chat_messages"])
    if len(messages) < 2 or not all(isinstance(message, dict) and "uuid" in message for message in messages):
        return messages
    if not all(message.get(_PARENT) for message in messages[1:]):
        return messages
    nodes = {message["uuid"]: message for message in messages}
    leaf = conversation.get("current_leaf_message_uuid")
    return branch(nodes, leaf if leaf in nodes else messages[-1]["uuid"], _PARENT)


def _add(out: Transcript, message: Record, line: int) -> None:
    place = Place(line, message.get("uuid"), message.get("created_at"))
    content = message.get("content")
    role = role_named(message["sender"])
    if role not in ("user", "assistant"):
        out.system(text_of(content) or message.get("text") or "", place)
        return
    if role == "user":
        # What was attached is material for the request, not the request.
        for attachment in message.get("attachments") or ():
            out.system(attachment.get("extracted_content") or "", place._replace(id=None))
        out.user(text_of(content) or message.get("text") or "", place)
        return
    # With blocks, `text` also holds the reasoning, and a placeholder for each tool.
    blocks = content if isinstance(content, list) else []
    for block in blocks:
        kind = block.get("type")
        if kind == "text":
            out.say(block.get("text") or "", place, id(message))
        elif kind == "tool_use":
            out.call(block.get("id"), block.get("name"), block.get("input"), place, id(message))
        elif kind == "tool_result":
            out.result(block.get("tool_use_id"), block.get("content"), place, block.get("is_error"), block.get("name"))
    if not any(block.get("text") or block.get("type") == "tool_use" for block in blocks):
        out.say(message.get("text") or text_of(content), place)
