"""What a tool returned: text, data, content blocks or an MCP result. Whatever is no known block is data."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sayso.messages._types import Message
from sayso.messages._values import MALFORMED, Fields, first, from_json, plain, to_json

TEXT = frozenset({"text", "input_text", "output_text"})
DOCUMENTS = frozenset({"document", "search_result", "searchResult", "text-plain", "citable", "resource", "file"})
MEDIA = frozenset(
    {"image", "image_url", "input_image", "audio", "audio_url", "input_audio", "video", "video_url", "media", "file"}
    | {"input_file", "file_data", "inline_data", "document", "document_url", "container_upload", "computer_screenshot"}
)

# A folder's listing has entries of the type `file` too. A block has no other keys than these.
_BLOCK_KEYS = MEDIA | frozenset(
    {"type", "block_type", "id", "index", "extras", "annotations", "meta", "_meta", "cache_control", "citations"}
    | {"source", "source_type", "data", "base64", "url", "file_id", "file_url", "filename", "mime_type", "mimeType"}
    | {"detail", "format", "text", "prompt_cache_breakpoint", "metadata"}
)
_MCP_KEYS = frozenset({"_meta", "meta", "content", "isError", "is_error", "structuredContent", "structured_content"})
_PRINTED = r"(?s)_?meta=.{0,2000}? content=(\[.*\]) structured_?[cC]ontent=(None|\{.*\}) is_?[eE]rror=(True|False)\s*"


class ToolOutput(NamedTuple):
    """What can be read of a result or a block, and whether there is more that only a model can read."""

    text: str
    media: bool = False
    failed: bool = False


def tool_message(content: object, call_id: object = None, name: object = None, failed: bool | None = None) -> Message:
    text, media, flagged = (content, False, False) if type(content) is str and content[:5] != "meta=" else read(content)
    answers, tool = str(call_id) if call_id else None, str(name) if name else None
    return Message("tool", text, (), answers, tool, flagged or failed, has_media=media)


def result_text(content: object) -> str:
    """The text of a tool's result. Structured data is kept as JSON, since its fields are evidence."""
    return content if isinstance(content, str) else read(content).text


def has_media(content: object) -> bool:
    """Whether content has a block that only the model can read."""
    return isinstance(content, list | tuple) and any(part.media for part in map(_block, content) if part)


def text_of(content: object) -> str:
    """The visible text of a message's content: no reasoning, image or tool blocks."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if isinstance(content, list | tuple):
        return "\n".join(text for block in content if (text := _block_text(block)))
    return _block_text(content) or to_json(content)


def read(content: object) -> ToolOutput:
    if content is None:
        return ToolOutput("")
    if isinstance(content, str):
        return _printed(content) if content.startswith("meta=") else ToolOutput(content)
    if not isinstance(content, list | tuple):
        return _mcp(content) or _block(content) or ToolOutput(to_json(content))
    parts = list(map(_block, content))
    if not any(parts):
        is_lines = content and all(isinstance(line, str) for line in content)
        return ToolOutput(text_of(content) if is_lines else to_json(content))
    if len(parts) == 1 and parts[0] and not parts[0].media:
        return read(parts[0].text)
    read_parts = [part or ToolOutput(text_of(item)) for part, item in zip(parts, content, strict=True)]
    return ToolOutput("\n".join(part.text for part in read_parts if part.text), any(part.media for part in read_parts))


def document(block: Fields) -> ToolOutput:
    """The text of a document, a search result or an MCP resource, under its title and address."""
    source = plain(first(block, "source", "resource"))
    holder = source if isinstance(source, Mapping) else block
    body = holder["data"] if holder.get("type") == "text" else first(holder, "text", "content")
    if body is None:
        return ToolOutput("", media=True)
    text, media, _ = read(body)
    labels = (block.get("title"), block.get("name"), source, holder.get("uri"), block.get("context"))
    return ToolOutput("\n".join([*(str(label) for label in labels if label and label is not holder), text]), media)


def _block_text(block: object) -> str:
    if isinstance(block, str):
        return block
    if isinstance(block, Mapping) and str(block.get("type")) in TEXT and isinstance(block.get("text"), str):
        return str(block["text"])
    return ""


def _block(raw: object) -> ToolOutput | None:
    """Read a content block. None means that it is data."""
    block = plain(raw) if hasattr(raw, "type") or hasattr(raw, "block_type") else raw
    if not isinstance(block, Mapping):
        return None
    kind = first(block, "type", "block_type")
    try:
        return _typed(str(kind), block) if kind else _untyped(block)
    except MALFORMED:
        return None


def _typed(kind: str, block: Fields) -> ToolOutput | None:
    if kind in TEXT and isinstance(block.get("text"), str):
        return ToolOutput(block["text"])
    if kind == "resource_link":
        return ToolOutput(" ".join(str(block[key]) for key in ("name", "uri", "description") if block.get(key)))
    is_block = "block_type" in block or block.keys() <= _BLOCK_KEYS
    if kind in DOCUMENTS and (is_block or _is_document(kind, block)):
        return document(block)
    return ToolOutput("", media=True) if kind in MEDIA and is_block else None


def _is_document(kind: str, block: Fields) -> bool:
    if kind == "search_result":
        return "source" in block and isinstance(block.get("content"), list)
    return kind == "text-plain" or not {"type", "uri"}.isdisjoint(plain(first(block, "source", "resource")))


def _untyped(block: Fields) -> ToolOutput | None:
    """Bedrock's blocks have one key, which names them."""
    ((kind, body),) = block.items()
    if kind == "json" or (kind == "text" and isinstance(body, str)):
        return ToolOutput(body if kind == "text" else to_json(body))
    if (kind in DOCUMENTS or kind in MEDIA) and body.keys() & {"format", "name", "title"} and "source" in body:
        return document(body)
    return None


def _mcp(raw: object) -> ToolOutput | None:
    if hasattr(raw, "content") and (hasattr(raw, "isError") or hasattr(raw, "structured_content")):
        result = {key: getattr(raw, key, None) for key in _MCP_KEYS}
    elif isinstance(raw, Mapping) and is_mcp_result(raw):
        result = dict(raw)
    else:
        return None
    text, media, _ = read(result["content"] or None)
    data = first(result, "structuredContent", "structured_content")
    if data and not text:
        text = to_json(data)
    elif data and data not in (loaded := from_json(text), {"result": loaded}, {"result": text}):
        # One piece of JSON, so that the fields are still read as fields.
        text = to_json({"output": text, **data} if isinstance(data, dict) and "output" not in data else [text, data])
    return ToolOutput(text, media, bool(first(result, "isError", "is_error")))


def is_mcp_result(fields: Fields) -> bool:
    """Whether a dict is a `CallToolResult`, and not data that has a field named `content`."""
    content = fields.get("content")
    return isinstance(content, list) and fields.keys() <= _MCP_KEYS and (len(fields) > 1 or any(map(_block, content)))


@lru_cache(maxsize=64)
def _printed(text: str) -> ToolOutput:
    """Read `str(CallToolResult)`, which is all that LlamaIndex's chat memory keeps of one."""
    import ast

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.List):
            return list(map(value, node.elts))
        if isinstance(node, ast.Call):
            return value(node.args[0]) if node.args else {field.arg: value(field.value) for field in node.keywords}
        return ast.literal_eval(node)

    if not (match := re.fullmatch(_PRINTED, text)):
        return ToolOutput(text)
    failed = match[3] == "True"
    try:
        content, data = (value(ast.parse(part, mode="eval").body) for part in (match[1], match[2]))
    except (*MALFORMED, SyntaxError, MemoryError):
        return ToolOutput(text, failed=failed)
    return read({"content": content, "structuredContent": data, "isError": failed})
