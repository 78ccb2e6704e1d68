"""Tell which format a file is in, or why it is in none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sayso.logs._document import END_OF_LIST
from sayso.logs._errors import LogError
from sayso.logs._formats import BY_NAME, FORMATS, REGISTRY, Format
from sayso.logs._formats.signatures import CLAUDE_KEYS, chat_format, is_copilot_cli
from sayso.logs._records import Record

SQLITE = b"SQLite format 3\0"

_DETECT_WITHIN = 1000
_TRACES_AS_CSV = re.compile(rb'[\w",; ]{0,2000}trace_?id"?[,;]', re.IGNORECASE)
_AIDER = re.compile(rb"^# aider chat started at \d", re.MULTILINE)


def detect(
    records: Iterator[tuple[int, Record]], wanted: str, path: str
) -> tuple[Format | None, list[tuple[int, Record]]]:
    """The format, if any, and the records that were consumed to find it."""
    first = []
    for line, record in islice(records, _DETECT_WITHIN):
        first.append((line, record))
        if is_copilot_cli(record):
            raise LogError(path, "it is a Copilot CLI log, which is an unsupported format")
        if name := _format_of(record):
            if wanted == "openai" and name == "codex" and "role" in record:
                name = wanted  # Old rollouts hold the items of OpenAI's Responses API.
            if wanted != "auto" and BY_NAME[wanted].module != BY_NAME[name].module:
                raise LogError(path, f"its format is {name}, not {wanted}")
            return BY_NAME[name], first
    return None, first


def is_aider(head: bytes) -> bool:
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


def _format_of(record: Record) -> str | None:
    return next((each.name for each in REGISTRY if each.matches and each.matches(record)), None) or chat_format(record)


def _lower_keys(value: Any, depth: int = 3) -> Any:
    if depth and isinstance(value, list):
        return [_lower_keys(item, depth - 1) for item in value[:20]] + value[20:]
    if depth and isinstance(value, dict):
        proper = {key.lower(): key for key in (*CLAUDE_KEYS, "sessionId", "projectHash", "resourceSpans")}
        return {proper.get(key.lower(), key.lower()): _lower_keys(item, depth - 1) for key, item in value.items()}
    return value
