"""Read a message of any provider or framework."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from sayso.errors import InputError
from sayso.messages._blocks import Blocks, error_flag
from sayso.messages._hosted import grounding
from sayso.messages._results import DOCUMENTS, MEDIA, TEXT, is_mcp_result, text_of, tool_message
from sayso.messages._types import Conversation, Message, Role, Source, ToolCall, unread, unread_in
from sayso.messages._values import MALFORMED, Fields, first, plain, shape_of, snake, tool_call

MessagesLike = Conversation | Iterable[object]
SourcesLike = str | Iterable[str | Source]

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "chatbot": "assistant",
    "tool": "tool",
    "function": "tool",
}
_CONTENT = TEXT | MEDIA | DOCUMENTS
# The keys that an empty message may have. Any other key may hold content in a shape that is not known.
_EMPTY_KEYS = frozenset(
    {"role", "type", "id", "name", "tool_call_id", "is_error", "isError", "status", "refusal", "audio", "annotations"}
    | {"reasoning", "reasoning_content", "thinking", "timestamp"}
)


def as_messages(messages: MessagesLike) -> list[Message]:
    if isinstance(messages, Conversation):
        return list(messages.messages)
    is_one = isinstance(messages, str | bytes | Mapping) or hasattr(messages, "model_dump")
    if is_one or not isinstance(messages, Iterable):
        raise InputError(f"messages must be a list of messages, not {type(messages).__name__}.")
    converted: list[Message] = []
    for index, message in enumerate(messages):
        if isinstance(message, Message):
            converted.append(message)
            continue
        try:
            converted += from_dict(message)
        except InputError as error:
            raise InputError(f"messages[{index}]: {error}") from None
    return converted


def as_sources(sources: SourcesLike) -> list[Source]:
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
    """Convert one message, a dict or an object. The results and documents in it become messages of their own.

    Raises:
        InputError: Any part of it is in an unknown shape.
    """
    messages = read_message(raw)
    if messages and (len(messages) > 1 or messages[0].kind):
        for cause in unread_in(message for message in messages if message.kind):
            raise InputError(cause)
    return messages


def read_or_mark(raw: object) -> list[Message]:
    """Convert one message for a wrapper, which must not fail. What cannot be read leaves a mark."""
    try:
        return read_message(raw)
    except Exception as error:
        return [unread(str(error) if isinstance(error, InputError) else f"{shape_of(raw)}: {type(error).__name__}.")]


def read_message(raw: Any) -> list[Message]:
    """Convert one message. A block that cannot be read leaves a mark, and a message that cannot is an error."""
    try:
        if type(raw) is not dict:
            if hasattr(raw, "additional_kwargs"):
                # Both frameworks' messages have this field. Dumping one would copy every block.
                return _by_shape(vars(raw))
            raw = plain(raw)
            if not isinstance(raw, Mapping):
                raise InputError(f"expected a message with a role, not {type(raw).__name__}.")
        is_chat = raw.get("content") or (raw.get("tool_calls") and "blocks" not in raw)
        if is_chat and (role := _ROLES.get(str(raw.get("role")))):
            return _chat(role, raw, raw.get("content"))
        return _by_shape(raw)
    except InputError:
        raise
    except MALFORMED as error:
        raise InputError(f"malformed message: {shape_of(raw)} ({type(error).__name__}).") from None


def provider_part(reply: object) -> list[Message]:
    """What a provider ran and cited for a reply, and a mark for each part of it that cannot be read."""
    parts = read_or_mark(reply)
    return parts[:-1] if parts and parts[-1].role == "assistant" else parts


def prose(texts: Iterable[str]) -> str:
    """Join text blocks. Citations split a sentence over several, so a line break goes only between sentences."""
    whole = ""
    for text in texts:
        whole += f"\n{text}" if whole.endswith((".", "!", "?", ":")) and text[:1].isupper() else text
    return whole


def _by_shape(raw: Fields) -> list[Message]:
    if "response_metadata" in raw and "additional_kwargs" in raw and "type" in raw:
        return _langchain(raw)
    if raw.get("blocks") is not None:
        return _llamaindex(raw)
    if raw.get("parts") is not None:
        role = _role(raw.get("role") or "user")
        return _message("user" if role == "tool" else role, raw["parts"])
    if raw.get("role") is None or raw.get("type") == "additional_tools":
        return _without_role(raw)
    said = [key for key, value in raw.items() if value and key not in _EMPTY_KEYS]
    if said and not raw.keys() & {"content", "tool_calls", "function_call"}:
        raise InputError(f"expected the key content, parts or blocks, not {shape_of(dict.fromkeys(said))}.")
    return _chat(_role(raw["role"]), raw, raw.get("content"))


def _role(name: object) -> Role:
    if role := _ROLES.get(str(getattr(name, "value", name)).lower()):
        return role
    raise InputError(f"the role is {name!r}; expected system, user, assistant or tool.")


def _chat(role: Role, raw: Fields, content: Any) -> list[Message]:
    """A message in the shape of OpenAI's chat API, which most others follow."""
    if role == "tool":
        return [tool_message(content, raw.get("tool_call_id"), raw.get("name"), error_flag(raw))]
    listed = raw.get("tool_calls") or ([raw["function_call"]] if raw.get("function_call") else ())
    if listed and not isinstance(listed, list | tuple):
        raise InputError(f"tool_calls must be a list, not {type(listed).__name__}.")
    calls = tuple(map(tool_call, listed)) if listed else ()
    if content is None or isinstance(content, str):
        if not raw.get("annotations"):
            return [Message(role, content or "", calls)]
        content = {"type": "text", "text": content, "annotations": raw["annotations"]}
    if isinstance(content, list | tuple):
        return _message(role, content, calls)
    is_data = isinstance(content, int | float) or (isinstance(content, Mapping) and not _is_block(content))
    return [Message(role, text_of(content), calls)] if is_data else _message(role, [content], calls)


def _is_block(content: Fields) -> bool:
    return str(content.get("type")) in _CONTENT


def _message(
    role: Role,
    content: Iterable[object],
    calls: tuple[ToolCall, ...] = (),
    join: Callable[[list[str]], str] = "\n".join,
) -> list[Message]:
    if isinstance(content, str | Mapping):
        content = [content]
    blocks = Blocks(role, content)
    said = Message(role, join(blocks.texts), calls or tuple(blocks.calls), has_media=blocks.media)
    if said.content or said.tool_calls or not any(message.role == "tool" for message in blocks.before):
        return [*blocks.before, said]
    # Results come in the user's role, and are no turn of the user's.
    return [*blocks.before, Message("system", kind="notice", has_media=True)] if blocks.media else blocks.before


def _without_role(raw: Fields) -> list[Message]:
    """A provider's whole response, an item of the Responses API, or an MCP result."""
    if isinstance(raw.get("type"), str) and raw["type"] not in _CONTENT and raw["type"] != "message":
        item = Blocks("assistant", [raw])
        return [*item.before, Message("assistant", "", tuple(item.calls))] if item.calls else item.before
    if is_mcp_result(raw):
        return [tool_message(raw)]
    if (inner := _held_in(raw)) is not None:
        return [message for one in inner for message in read_message(one)]
    if isinstance(content := plain(raw.get("content")), Mapping) and content.keys() & {"parts", "role"}:
        return [*grounding(snake(raw)), *_message("assistant", content.get("parts") or ())]
    raise InputError(f"the role is None; expected system, user, assistant or tool. This is {shape_of(raw)}.")


def _held_in(response: Fields) -> Sequence[object] | None:
    if isinstance(choices := first(response, "choices", "candidates"), list):
        # Gemini's SDK can run functions by itself. Its history of that starts with the request's own contents.
        ran = takewhile(_is_function_turn, reversed(response.get("automatic_function_calling_history") or ()))
        return [*reversed(list(ran)), *choices[:1]]
    output = first(response, "output", "message")
    if isinstance(output, list):
        return output
    return None if output is None or isinstance(output, str) else [output]


def _is_function_turn(content: object) -> bool:
    return any(snake(part).keys() & {"function_call", "function_response"} for part in snake(content).get("parts", ()))


def _langchain(raw: Fields) -> list[Message]:
    kind, content, extra = raw["type"], raw["content"], raw["additional_kwargs"]
    role = _ROLES.get(kind) or _ROLES.get(str(raw.get("role") or kind).removesuffix("MessageChunk").lower(), "system")
    if role == "tool":
        # The model is shown the content, and middleware redacts only that.
        data = raw["artifact"].get("structured_content") if not content and type(raw.get("artifact")) is dict else None
        return [tool_message(data or content, raw.get("tool_call_id"), raw.get("name"), error_flag(raw))]
    if role == "assistant":
        listed = raw.get("tool_calls")
        calls = tuple([ToolCall(call["id"] or "", call["name"], call["args"]) for call in listed]) if listed else ()
        about = raw["response_metadata"]
        found = grounding(about) if "grounding_metadata" in about or "url_context_metadata" in about else []
        if isinstance(content, str) and "annotations" not in extra and "tool_outputs" not in extra:
            return [*found, Message(role, content, calls)]
        notes = [{"type": "text", "annotations": extra["annotations"]}] if extra.get("annotations") else []
        blocks = [*extra.get("tool_outputs", ()), *([content] if isinstance(content, str) else content), *notes]
        return [*found, *_message(role, blocks, calls, prose)]
    if source := extra.get("lc_source"):
        return [Message("system", text_of(content), kind="summary" if source == "summarization" else "notice")]
    return [Message(role, content)] if isinstance(content, str) else _message(role, content, join=prose)


def _llamaindex(raw: Fields) -> list[Message]:
    role, extra = _ROLES.get(raw["role"]) or _role(raw["role"]), raw.get("additional_kwargs") or {}
    blocks = raw["blocks"]
    is_text = len(blocks) == 1 and getattr(blocks[0], "block_type", None) == "text"
    content = blocks[0].text if is_text else blocks or ""
    if role == "tool":
        return [tool_message(content, extra.get("tool_call_id"), extra.get("name"))]
    if is_text and "tool_calls" not in extra:
        return [Message(role, content)]
    messages = _message(role, content)
    # Older releases keep each provider's own objects here.
    if (listed := extra.get("tool_calls")) and not messages[-1].tool_calls:
        return _message(role, content, tuple(map(tool_call, listed)))
    return messages
