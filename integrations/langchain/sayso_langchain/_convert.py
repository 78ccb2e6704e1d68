"""Between LangChain's messages and sayso's."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from sayso.messages import Message, Source, ToolCall, prose, provider_part, read_or_mark, unshown

M = TypeVar("M", bound=BaseMessage)


def text_of(message: BaseMessage) -> str:
    """The visible text, without reasoning blocks."""
    if isinstance(message.content, str):
        return message.content
    blocks = filter(_is_text, message.content)
    return prose(block if isinstance(block, str) else str(block.get("text") or "") for block in blocks)


def with_text(message: M, text: str) -> M:
    """A copy with other visible text. Tool calls and signed reasoning blocks stay, since providers want them back."""
    if isinstance(message.content, str):
        return message.model_copy(update={"content": text})
    first = next((block for block in message.content if _is_text(block)), None)
    index = {"index": first["index"]} if isinstance(first, dict) and "index" in first else {}
    blocks: list[Any] = [block for block in message.content if not _is_text(block)]
    return message.model_copy(
        update={"content": [*blocks, {"type": "text", "text": text, **index}] if text else blocks}
    )


def to_neutral(messages: Iterable[BaseMessage]) -> list[Message]:
    return [converted for message in messages for converted in read_or_mark(message)]


def tool_calls(message: AIMessage) -> tuple[ToolCall, ...]:
    return tuple(ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls)


def offered_call(tool: Mapping[str, Any]) -> ToolCall:
    """A call to a tool that is offered to a model as a dict, in any provider's form."""
    function = tool.get("function")
    named = function if isinstance(function, dict) else tool
    return ToolCall("", str(named.get("name") or tool.get("type") or next(iter(tool), "")))


def to_source(document: Document) -> Source:
    """A document's text, with its metadata: prompts often show a title, a date or a URL from there."""
    facts = [f"{key}: {value}" for key, value in document.metadata.items() if isinstance(value, str | int | float)]
    name = document.id or document.metadata.get("source")
    return Source("\n".join([document.page_content, *facts]), None if name is None else str(name))


def add_to_system(system: BaseMessage | None, text: str) -> SystemMessage:
    """One system message with the text at its end. Several providers refuse a second one."""
    if not isinstance(system, SystemMessage):
        return SystemMessage(text)
    if isinstance(system.content, str):
        return system.model_copy(update={"content": f"{system.content}\n\n{text}"})
    return system.model_copy(update={"content": [*system.content, {"type": "text", "text": f"\n\n{text}"}]})


def with_system(messages: Sequence[BaseMessage], text: str) -> list[BaseMessage]:
    if messages and isinstance(messages[0], SystemMessage):
        return [add_to_system(messages[0], text), *messages[1:]]
    return [SystemMessage(text), *messages]


def repair_messages(draft: str, instruction: str) -> list[BaseMessage]:
    """The exchange that sends a draft back. The tag keeps the instruction from counting as the user's words."""
    return [AIMessage(draft), HumanMessage(instruction, additional_kwargs={"lc_source": "sayso"})]


def _is_text(block: object) -> bool:
    return isinstance(block, str) or (isinstance(block, dict) and block.get("type") in ("text", "output_text"))


def provider_tools(message: BaseMessage, offered: Iterable[object] = ()) -> list[Message]:
    """Searches and code runs on the provider's side, which come back as blocks of the answer itself.

    Args:
        offered: The tools that were bound to the model. langchain-openai drops every trace of a hosted shell's runs.
    """
    found = provider_part(message)
    if any(map(_is_hosted_shell, offered)) and not any(part.name == "shell" for part in found):
        return [*found, *unshown("hosted_shell")]
    return found


def _is_hosted_shell(tool: object) -> bool:
    place = tool.get("environment") if isinstance(tool, dict) and tool.get("type") == "shell" else None
    return isinstance(place, dict) and place.get("type") != "local"
