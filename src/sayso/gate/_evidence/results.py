"""Unpack a tool's result: as data, as printed text, or from an MCP envelope."""

from __future__ import annotations

import ast
import json
from collections.abc import Iterator
from typing import Any

from sayso.gate._cache import by_content, pattern

_MAX_STRUCTURED = 1_000_000
_MAX_LITERAL = 20_000
_MAX_ENVELOPES = 3
_ENVELOPE_CHARS = 100
_ENVELOPE_KEYS = frozenset({"_meta", "meta", "content", "isError", "structuredContent"})

_ESCAPES = pattern(r"\x1b\[[0-9;?]{0,20}[A-Za-z]")
_PRINTED_ENVELOPE = pattern(r"(?:CallToolResult\()?_?meta=.{0,200}?content=\[TextContent\(")
_PRINTED_TEXT = pattern(r"""TextContent\(type='text', text=('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")""")


@by_content
def structure(text: str) -> Any:
    """A result as data, if it is JSON or a printed Python dict. Otherwise None."""
    text = text.strip()
    if text[:1] not in ("{", "[") or len(text) > _MAX_STRUCTURED:
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        if len(text) > _MAX_LITERAL or not text.startswith(("{'", "[{'")) or "\\" in text.replace("\\n", ""):
            return None
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def fields(data: Any) -> Iterator[tuple[str, Any]]:
    """Every plain value in nested data, in order, with its nearest key."""
    stack = [("", data)]
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack += [(str(name), item) for name, item in reversed(value.items())]
        elif isinstance(value, list | tuple):
            stack += [(key, item) for item in reversed(value)]
        else:
            yield key, value


@by_content
def printed(text: str) -> str:
    """What a program printed: without colours, and out of the JSON that a shell tool may wrap it in."""
    if isinstance(data := structure(text), dict):
        text = "\n".join(
            value if isinstance(value, str) and key in ("stdout", "stderr", "output") else f"{key}: {value}"
            for key, value in fields(data)
        )
    return _ESCAPES.sub("", text).replace("\r", "") if "\x1b" in text or "\r" in text else text


def unwrapped(text: str) -> tuple[str, bool]:
    """The text inside an MCP result, given as JSON or as its `repr`, and whether the result is flagged as an error."""
    return _unwrap(text) if "content" in text[:_ENVELOPE_CHARS] else (text, False)


@by_content
def _unwrap(text: str) -> tuple[str, bool]:
    flagged = False
    for _ in range(_MAX_ENVELOPES):
        texts, is_error = _envelope(text)
        if not texts:
            break
        text, flagged = "\n".join(texts), flagged or is_error
    return text, flagged


def _envelope(text: str) -> tuple[list[str], bool]:
    if _PRINTED_ENVELOPE.match(text):
        try:
            return list(map(ast.literal_eval, _PRINTED_TEXT.findall(text))), "isError=True" in text[-200:]
        except (ValueError, SyntaxError):
            return [], False
    data = structure(text)
    if not isinstance(data, dict) or not isinstance(data.get("content"), list) or data.keys() - _ENVELOPE_KEYS:
        return [], False
    blocks = [block for block in data["content"] if isinstance(block, dict)]
    return [block["text"] for block in blocks if isinstance(block.get("text"), str)], bool(data.get("isError"))


def line_at(text: str, offset: int) -> str:
    """The line around an offset, cut to the part near it."""
    start = text.rfind("\n", max(0, offset - 100), offset) + 1 or max(0, offset - 100)
    return text[start : start + 240].partition("\n")[0].strip()
