"""The known formats, and how to tell which one a file is in. A reader is imported when a file needs it."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import islice
from typing import Any, Protocol, cast

from sayso.errors import InputError
from sayso.logs._document import END_OF_LIST
from sayso.logs._errors import LogError
from sayso.logs._records import Record
from sayso.logs._transcript import Transcript

Numbered = Iterable[tuple[int, Record]]
Skip = Callable[[int | None, str], None]

_MODULES = {
    "claude-code": "claude_code",
    "codex": "codex",
    "openai": "chat",
    "chatgpt": "chatgpt",
    "claude-ai": "claude_ai",
    "gemini-cli": "gemini_cli",
    "langchain": "chat",
    "llamaindex": "chat",
    "langsmith": "langsmith",
    "langfuse": "langfuse",
    "otlp": "otlp",
    "langgraph": "langgraph",
}
FORMATS = tuple(_MODULES)
TRACE_FORMATS = ("langsmith", "langfuse", "otlp")
SQLITE = b"SQLite format 3\0"
_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "claude.ai": "claude-ai", "llama-index": "llamaindex"}

# Where a record may keep the object that holds its messages.
REQUEST_KEYS = ("values", "channel_values", "kwargs", "body", "request")

_DETECT_WITHIN = 1000
_CODEX_ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_ITEMS = ("function_call", "function_call_output", "local_shell_call", "reasoning")
_CLAUDE_KEYS = ("parentUuid", "leafUuid", "isSnapshotUpdate")
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "chat", "function", "AIMessageChunk", "HumanMessageChunk")
_TRACES_AS_CSV = re.compile(rb'[\w",; ]{0,2000}trace_?id"?[,;]', re.IGNORECASE)
_AIDER = re.compile(rb"^# aider chat started at \d", re.MULTILINE)


class Reader(Protocol):
    """The module of one format."""

    # The keys that it reads, as a `TypedDict` or None for all: without tools, and with them.
    FIELDS: tuple[type | None, type | None]

    def read(self, records: Numbered, tools: bool, skip: Skip) -> Iterator[Transcript]: ...


def format_name(format: str) -> str:
    """The proper name of a format that a caller asked for."""
    name = str(format).lower().replace("_", "-")
    name = _ALIASES.get(name, name)
    if name != "auto" and name not in FORMATS:
        raise InputError(f"unknown log format {format!r}; expected auto, {', '.join(FORMATS)}.")
    return name


def detect(
    records: Iterator[tuple[int, Record]], wanted: str, path: str
) -> tuple[str, Reader | None, list[tuple[int, Record]]]:
    """The format's name and reader, if any, and the records that were consumed to find them."""
    first = []
    for line, record in islice(records, _DETECT_WITHIN):
        first.append((line, record))
        if name := _format_of(record):
            if name == "copilot-cli":
                raise LogError(path, "it is a Copilot CLI log, which is an unsupported format")
            if wanted == "openai" and name == "codex" and "role" in record:
                name = wanted  # Old rollouts hold the items of OpenAI's Responses API.
            if wanted != "auto" and _MODULES[wanted] != _MODULES[name]:
                raise LogError(path, f"its format is {name}, not {wanted}")
            return name, cast(Reader, import_module(f"{__name__}.{_MODULES[name]}")), first
    return "", None, first


def is_aider(head: bytes) -> bool:
    """Whether a file that starts with these bytes is aider's Markdown history."""
    return not head.lstrip().startswith((b"{", b"[")) and _AIDER.search(head) is not None


def why_unknown(first: list[tuple[int, Record]], head: bytes, problem: str, name: str = "") -> str:
    """Why a file gave no messages, as exactly as its start can tell."""
    if not head.strip():
        return "the file is empty"
    if head.startswith(SQLITE):
        return f"no thread of these checkpoints could be read: {problem}"
    if head.startswith(b"PAR1"):
        return "it is a Parquet file, which is an unsupported format; export or convert it to JSON Lines"
    if not first and _TRACES_AS_CSV.match(head):
        return "it is a CSV file, which is an unsupported format; export the traces as JSON or JSON Lines"
    if b"\0" in head:
        return "it holds binary data, not a log"
    records = [record for _, record in first if record is not END_OF_LIST]
    for record in records[:20]:
        lowered = _lower_keys(record)
        if lowered != record and not name and _format_of(lowered):
            keys = ", ".join(repr(key[:30]) for key in islice(record, 4))
            return f"its keys ({keys}) are not in the case that {_format_of(lowered)} logs use; keys are case-sensitive"
    if name:
        return f"no message of this {name} log could be read: {problem}"
    if problem and not records:
        return f"it is not a log in a known format: {problem}"
    if not records:
        return "it holds no messages"
    return f"unknown log format; the known ones are {', '.join(FORMATS)}" + (f" ({problem})" if problem else "")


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


def _format_of(record: Record) -> str | None:
    if name := _trace_format(record):
        return name
    kind = record.get("type")
    if kind in _CODEX_ENVELOPES and "payload" in record:
        return "codex"
    if "record_type" in record or {"id", "timestamp", "instructions"} <= record.keys() or kind in _CODEX_ITEMS:
        return "codex"
    if kind == "message" and isinstance(content := record.get("content"), list) and _has_codex_text(content):
        return "codex"
    if kind in ("user", "assistant") and isinstance(record.get("message"), dict):
        return "claude-code"
    if kind == "queue-operation" or (kind and any(key in record for key in _CLAUDE_KEYS)):
        return "claude-code"
    if kind in ("session.start", "user.message", "assistant.message") and "data" in record:
        return "copilot-cli"
    if isinstance(record.get("mapping"), dict):
        return "chatgpt"
    if "chat_messages" in record:
        return "claude-ai"
    if kind == "gemini" or ("sessionId" in record and "projectHash" in record):
        return "gemini-cli"
    if isinstance(store := record.get("store"), dict) and any(isinstance(chat, list) for chat in store.values()):
        return "llamaindex"
    if isinstance(record.get("chat_store"), dict):
        return "llamaindex"
    if listed := message_list(record):
        inner = [item for item in listed[:20] if isinstance(item, dict)]
        return next(filter(None, map(_listed_format, inner)), None)
    if kind == "system" and not ("data" in record or "additional_kwargs" in record or "role" in record):
        return None  # Claude Code has such records too.
    return chat_dialect(record)


def _trace_format(record: Record) -> str | None:
    if "resourceSpans" in record:
        return "otlp"
    if "run_type" in record and "start_time" in record:
        return "langsmith"
    if "type" in record and ({"trace_id", "start_time"} <= record.keys() or {"traceId", "startTime"} <= record.keys()):
        return "langfuse"
    for key in ("runs", "items", "data", "observations"):
        if isinstance(listed := record.get(key), list) and listed and isinstance(listed[0], dict):
            return _trace_format(listed[0])
    return None


def _listed_format(item: Record) -> str | None:
    if "mapping" in item:
        return "chatgpt"
    if "chat_messages" in item:
        return "claude-ai"
    return "gemini-cli" if item.get("type") == "gemini" else chat_dialect(item)


def _has_codex_text(content: list[Any]) -> bool:
    return any(isinstance(block, dict) and block.get("type") in ("input_text", "output_text") for block in content)


def _lower_keys(value: Any, depth: int = 3) -> Any:
    if depth and isinstance(value, list):
        return [_lower_keys(item, depth - 1) for item in value[:20]] + value[20:]
    if depth and isinstance(value, dict):
        proper = {key.lower(): key for key in (*_CLAUDE_KEYS, "sessionId", "projectHash", "resourceSpans")}
        return {proper.get(key.lower(), key.lower()): _lower_keys(item, depth - 1) for key, item in value.items()}
    return value
