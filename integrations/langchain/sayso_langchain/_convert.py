"""Read LangChain's messages and documents, and change a message's text without touching the rest."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeGuard, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage

from sayso.messages import Message, Source, ToolCall, prose, provider_part, read_or_mark, unshown

M = TypeVar("M", bound=BaseMessage)

_TEXT = ("text", "output_text")
# Claude's thinking as its API and Bedrock give it. OpenAI's `reasoning` is not bound to the prompt, and must stay.
_THINKING = ("thinking", "redacted_thinking", "reasoning_content")


def text_of(message: BaseMessage) -> str:
    """The visible text, without reasoning blocks."""
    if isinstance(message.content, str):
        return message.content
    blocks = filter(_is_text, message.content)
    return prose(block if isinstance(block, str) else str(block.get("text") or "") for block in blocks)


def to_sayso(messages: Iterable[BaseMessage]) -> list[Message]:
    return [converted for message in messages for converted in read_or_mark(message)]


def tool_calls(message: AIMessage) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls)


def to_source(document: Document) -> Source:
    """A document's text, with its metadata: prompts often show a title, a date or a URL from there."""
    facts = [f"{key}: {value}" for key, value in document.metadata.items() if isinstance(value, str | int | float)]
    name = document.id or document.metadata.get("source")
    return Source("\n".join([document.page_content, *facts]), None if name is None else str(name))


def provider_tools(message: BaseMessage, offered: Iterable[object] = ()) -> list[Message]:
    """Searches and code runs on the provider's side, which come back as blocks of the answer itself.

    Args:
        offered: The tools that were bound to the model. langchain-openai drops every trace of a hosted shell's runs.
    """
    found = provider_part(message) if isinstance(message, AIMessage) else []
    if any(map(_is_hosted_shell, offered)) and not any(part.name == "shell" for part in found):
        return [*found, *unshown("hosted_shell")]
    return found


def _is_hosted_shell(tool: object) -> bool:
    place = tool.get("environment") if isinstance(tool, dict) and tool.get("type") == "shell" else None
    return isinstance(place, dict) and place.get("type") != "local"


def with_text(message: M, text: str) -> M:
    """A copy with other visible text, in the place of the first. Thinking that followed the old text goes with it."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    blocks = message.content
    at = next((at for at, block in enumerate(blocks) if block and _is_text(block)), len(blocks))
    first = blocks[at] if at < len(blocks) else None
    kept = {key: first[key] for key in ("index", "id") if key in first} if isinstance(first, dict) else {}
    new: list[Any] = [{"type": "text", "text": text, **kept}] if text else []
    rest = [block for block in blocks[at:] if not _is_text(block) and not is_thinking(block)]
    return message.model_copy(update={"content": [*blocks[:at], *new, *rest]})


def without_thinking(message: M) -> M:
    if not has_thinking(message):
        return message
    return message.model_copy(update={"content": [block for block in message.content if not is_thinking(block)]})


def has_thinking(message: BaseMessage) -> bool:
    return not isinstance(message.content, str) and any(map(is_thinking, message.content))


def is_thinking(block: object) -> TypeGuard[dict[str, Any]]:
    """Whether a block is thinking that is signed for one prompt."""
    if not isinstance(block, dict):
        return False
    return block.get("type") in _THINKING or (
        block.get("type") == "reasoning" and "signature" in block.get("extras", ())
    )


def with_metadata(message: M, entries: dict[str, Any]) -> M:
    return message.model_copy(update={"response_metadata": {**message.response_metadata, **entries}})


def _is_text(block: object) -> bool:
    return isinstance(block, str) or (isinstance(block, dict) and block.get("type") in _TEXT)
