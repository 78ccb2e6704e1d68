"""The keys by which one record shows which program wrote it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from sayso.logs._records import Record

# Where a record may keep the object that holds its messages.
REQUEST_KEYS = ("values", "channel_values", "kwargs", "body", "request")
CLAUDE_KEYS = ("parentUuid", "leafUuid", "isSnapshotUpdate")

_CODEX_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_ITEMS = ("function_call", "function_call_output", "local_shell_call", "reasoning")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "chat", "function", "AIMessageChunk", "HumanMessageChunk")


def is_claude_code(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant") and isinstance(record.get("message"), dict):
        return True
    return kind == "queue-operation" or bool(kind and any(key in record for key in CLAUDE_KEYS))


def is_codex(record: Record) -> bool:
    kind = record.get("type")
    if kind in _CODEX_ITEMS or (kind in _CODEX_ENVELOPES and "payload" in record):
        return True
    if "record_type" in record or {"id", "timestamp", "instructions"} <= record.keys():
        return True
    blocks = _objects(record.get("content")) if kind == "message" else []
    return any(block.get("type") in ("input_text", "output_text") for block in blocks)


def is_copilot_cli(record: Record) -> bool:
    return record.get("type") in ("session.start", "user.message", "assistant.message") and "data" in record


def is_chatgpt(record: Record) -> bool:
    return isinstance(record.get("mapping"), dict) or any("mapping" in item for item in _first_listed(record))


def is_claude_ai(record: Record) -> bool:
    return any("chat_messages" in item for item in (record, *_first_listed(record)))


def is_gemini_cli(record: Record) -> bool:
    is_header = "sessionId" in record and "projectHash" in record
    return is_header or any(item.get("type") == "gemini" for item in (record, *_first_listed(record)))


def is_chat_store(record: Record) -> bool:
    store = record.get("store")
    holds_chats = isinstance(store, dict) and any(isinstance(chat, list) for chat in store.values())
    return holds_chats or isinstance(record.get("chat_store"), dict)


def is_langsmith(record: Record) -> bool:
    return any("run_type" in row and "start_time" in row for row in _first_rows(record))


def is_langfuse(record: Record) -> bool:
    spellings = ({"type", "trace_id", "start_time"}, {"type", "traceId", "startTime"})
    return any(keys <= row.keys() for row in _first_rows(record) for keys in spellings)


def is_otlp(record: Record) -> bool:
    return any("resourceSpans" in row for row in _first_rows(record))


def chat_format(record: Record) -> str | None:
    """Which library wrote a record that is a chat message, or holds a list of them."""
    if message_list(record):
        return next(filter(None, map(chat_dialect, _first_listed(record))), None)
    if record.get("type") == "system" and record.keys().isdisjoint(("data", "additional_kwargs", "role")):
        return None  # Claude Code has such records too.
    return chat_dialect(record)


def message_list(record: Record) -> list[Any] | None:
    """The messages of a record that holds a whole chat."""
    for key in ("messages", "chat_history", "conversation", "conversations"):
        if isinstance(listed := record.get(key), list):
            return listed
    for key in REQUEST_KEYS:
        if isinstance(inner := record.get(key), dict) and isinstance(listed := inner.get("messages"), list):
            return listed
    return None


def chat_dialect(message: object) -> str | None:
    """Which library wrote one chat message."""
    if not isinstance(message, dict):
        return None
    if "role" in message and message.get("type") != "chat":
        return "llamaindex" if "blocks" in message or "additional_kwargs" in message else "openai"
    if message.get("type") in _CODEX_ITEMS:
        return "openai"
    if "lc" in message and "kwargs" in message:
        return "langchain"
    if message.get("type") in _LANGCHAIN_TYPES and ("data" in message or "content" in message):
        return "langchain"
    return None


def _first_listed(record: Record) -> list[Record]:
    """The first few objects in a record's list of messages or conversations, up to the first plain chat message."""
    listed = _objects((message_list(record) or [])[:20])
    end = next((at + 1 for at, item in enumerate(listed) if chat_dialect(item)), None)
    return listed[:end]


def _first_rows(record: Record) -> Iterator[Record]:
    """The record and, where it is a page of an API's reply, the first row on that page."""
    yield record
    for key in ("runs", "items", "data", "observations"):
        if isinstance(listed := record.get(key), list) and listed and isinstance(listed[0], dict):
            yield from _first_rows(listed[0])
            return


def _objects(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
