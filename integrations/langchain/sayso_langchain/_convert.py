"""Between LangChain's messages and sayso's."""

from __future__ import annotations

from collections.abc import Iterable

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage

from sayso.messages import Message, Source, ToolCall, prose, provider_part, read_or_mark, unshown


def text_of(message: BaseMessage) -> str:
    """The visible text, without reasoning blocks."""
    if isinstance(message.content, str):
        return message.content
    blocks = filter(_is_text, message.content)
    return prose(block if isinstance(block, str) else str(block.get("text") or "") for block in blocks)


def to_neutral(messages: Iterable[BaseMessage]) -> list[Message]:
    return [converted for message in messages for converted in read_or_mark(message)]


def tool_calls(message: AIMessage) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls)


def to_source(document: Document) -> Source:
    """A document's text, with its metadata: prompts often show a title, a date or a URL from there."""
    facts = [f"{key}: {value}" for key, value in document.metadata.items() if isinstance(value, str | int | float)]
    name = document.id or document.metadata.get("source")
    return Source("\n".join([document.page_content, *facts]), None if name is None else str(name))


def _is_text(block: object) -> bool:
    return isinstance(block, str) or (isinstance(block, dict) and block.get("type") in ("text", "output_text"))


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
