"""The neutral conversation that every engine takes and every log reader yields."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sayso.errors import InputError
from sayso.tools import Tool

Role = Literal["system", "user", "assistant", "tool"]
Kind = Literal["plan", "summary", "notice"]

# Stands for a result that the model saw and a log does not hold. An empty one would mean that nothing was found.
NOT_RECORDED = "[result truncated] The log does not record what this tool returned."


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the assistant asked for. Arguments that are not a JSON object are kept under the key `input`."""

    id: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. The role `user` is for the person's own words alone.

    Attributes:
        tool_calls: On an assistant message, the calls it makes.
        tool_call_id: On a tool message, the call that it answers.
        name: On a tool message, the tool's name, if known.
        is_error: On a tool message, the host's failure flag, if it gave one.
        kind: On a system message that the application's author did not write: a model's `plan` that the person
            approved, a model's `summary` of earlier turns, or a `notice` from the host. None of them is evidence.
        interrupted: On a user message, the person cut the previous reply short.
        rejected_tool: On a user message, the words were typed into the refusal of a tool call.
        id, timestamp, line: Where a log recorded the message. The timestamp is ISO 8601, and lines count from 1.
        has_media: It came with an image, a sound or a file, which the model saw and `content` does not hold.
    """

    role: Role
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    is_error: bool | None = None
    kind: Kind | None = None
    interrupted: bool = False
    rejected_tool: bool = False
    id: str | None = None
    timestamp: str | None = None
    line: int | None = None
    has_media: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A retrieved text. The id, if given, names it in a verdict."""

    text: str
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    """The messages of one session, and where they were read.

    Attributes:
        skipped_lines: How many records could not be read.
        replayed: How many leading messages repeat a conversation that was already read (a resumed or forked log).
            They remain as context and evidence, and should not be counted again.
        tools: The tools that the model was given, if the log records them.
        skipped_tools: How many of `skipped_lines` are declarations of tools, whose loss costs no message.
    """

    messages: tuple[Message, ...]
    id: str = ""
    path: str = ""
    format: str = ""
    skipped_lines: int = 0
    replayed: int = 0
    tools: tuple[Tool, ...] = ()
    skipped_tools: int = 0


MessagesLike = Conversation | Iterable[Message | Mapping[str, Any]]
SourcesLike = str | Iterable[str | Source]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
_TEXT_BLOCKS = frozenset({"text", "input_text", "output_text"})
_MEDIA_BLOCKS = frozenset(
    {"image", "image_url", "input_image", "audio", "input_audio", "video", "media", "file", "input_file", "document"}
)


def as_messages(messages: MessagesLike) -> list[Message]:
    """Convert a conversation, or a list of OpenAI-style dicts and sayso messages."""
    if isinstance(messages, Conversation):
        return list(messages.messages)
    if isinstance(messages, str | bytes | Mapping) or not isinstance(messages, Iterable):
        raise InputError(f"messages must be a list of messages, not {type(messages).__name__}.")
    converted: list[Message] = []
    for index, message in enumerate(messages):
        if isinstance(message, Message):
            converted.append(message)
            continue
        try:
            converted.extend(from_dict(message))
        except InputError as error:
            raise InputError(f"messages[{index}]: {error}") from None
    return converted


def as_sources(sources: SourcesLike) -> list[Source]:
    """Convert one text, or a list of texts and sources."""
    if isinstance(sources, str):
        return [Source(sources)]
    if isinstance(sources, bytes | Mapping) or not isinstance(sources, Iterable):
        raise InputError(f"sources must be a list of texts, not {type(sources).__name__}.")
    converted = []
    for index, source in enumerate(sources):
        if not isinstance(source, str | Source):
            raise InputError(f"sources[{index}] must be text or a sayso.Source, not {type(source).__name__}.")
        converted.append(Source(source) if isinstance(source, str) else source)
    return converted


def from_dict(raw: object) -> list[Message]:
    """Convert one OpenAI-style dict. Anthropic-style `tool_result` blocks in it become tool messages of their own."""
    if not isinstance(raw, Mapping):
        raise InputError(f"expected a dict with a role, not {type(raw).__name__}.")
    role = _ROLES.get(str(raw.get("role")).lower())
    if role is None:
        raise InputError(f"the role is {raw.get('role')!r}; expected system, user, assistant or tool.")
    content = raw.get("content")
    if role == "tool":
        return [_tool_result(raw, raw.get("tool_call_id"))]
    listed = raw.get("tool_calls") or ([raw["function_call"]] if raw.get("function_call") else [])
    if not isinstance(listed, list | tuple):
        raise InputError(f"tool_calls must be a list, not {type(listed).__name__}.")
    if not isinstance(content, list):
        return [Message(role, text_of(content), tuple(map(_tool_call, listed)))]
    blocks = [block for block in content if isinstance(block, Mapping)]
    calls = tuple(map(_tool_call, listed or [block for block in blocks if block.get("type") == "tool_use"]))
    results = [_tool_result(block, block.get("tool_use_id")) for block in blocks if block.get("type") == "tool_result"]
    text = text_of(content)
    return results if results and not text else [*results, Message(role, text, calls, has_media=has_media(blocks))]


def text_of(content: object) -> str:
    """The visible text of a message's content: no reasoning, image or tool blocks."""
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if isinstance(content, list | tuple):
        return "\n".join(text for block in content if (text := _block_text(block)))
    return _block_text(content) or to_json(content)


def result_text(content: object) -> str:
    """The text of a tool's result. Structured data is kept as JSON, since its fields are evidence."""
    if isinstance(content, list | tuple):
        if content and all(isinstance(block, str) or _block_text(block) or _is_media(block) for block in content):
            return text_of(content)
        return to_json(content)
    return text_of(content)


def has_media(content: object) -> bool:
    """Whether a message's content has a block that only the model can read."""
    return isinstance(content, list | tuple) and any(
        isinstance(block, Mapping) and str(block.get("type")) in _MEDIA_BLOCKS for block in content
    )


def to_json(value: object) -> str:
    """Any value as text, by JSON where that is possible."""
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError):
        return str(value)
    except RecursionError:
        raise InputError("the content is nested too deeply.") from None


def parse_arguments(arguments: object) -> Mapping[str, Any]:
    """A call's arguments as a mapping, from a mapping or a JSON string."""
    if isinstance(arguments, str):
        try:
            decoded = json.loads(arguments)
        except (ValueError, RecursionError):
            decoded = None
        if isinstance(decoded, dict):
            return decoded
    if isinstance(arguments, Mapping):
        return arguments
    return {"input": arguments} if arguments else {}


def _block_text(block: object) -> str:
    if isinstance(block, str):
        return block
    if isinstance(block, Mapping) and str(block.get("type")) in _TEXT_BLOCKS and isinstance(block.get("text"), str):
        return str(block["text"])
    return ""


def _is_media(block: object) -> bool:
    return isinstance(block, Mapping) and block.get("type") in ("image", "image_url", "input_image", "audio")


def _tool_call(raw: object) -> ToolCall:
    if isinstance(raw, ToolCall):
        return raw
    if not isinstance(raw, Mapping):
        raise InputError(f"a tool call must be a dict, not {type(raw).__name__}.")
    body = raw["function"] if isinstance(raw.get("function"), Mapping) else raw
    if not body.get("name"):
        raise InputError("a tool call has no name.")
    arguments = next((body[key] for key in ("arguments", "args", "input") if key in body), None)
    return ToolCall(str(raw.get("id") or ""), str(body["name"]), parse_arguments(arguments))


def _tool_result(raw: Mapping[str, Any], call_id: object) -> Message:
    flag = raw.get("is_error")
    if flag is None and raw.get("status") == "error":
        flag = True
    return Message(
        "tool",
        result_text(raw.get("content")),
        tool_call_id=str(call_id) if call_id else None,
        name=str(raw["name"]) if raw.get("name") else None,
        is_error=None if flag is None else bool(flag),
        has_media=has_media(raw.get("content")),
    )
