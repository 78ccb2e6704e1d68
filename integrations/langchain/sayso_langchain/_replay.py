"""A thread's requests in LangChain's messages: the visible history, with what it does not show put back."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    message_to_dict,
    messages_from_dict,
)

from sayso.messages import Message
from sayso.review._adapter import MARK, RECORD, HiddenText, Replay, TurnState
from sayso_langchain._convert import has_thinking, is_thinking, provider_tools, text_of, with_metadata, without_thinking
from sayso_langchain._internals import SOURCE
from sayso_langchain._turn import GraphTurn

# Marks a message that only the model sees.
HIDDEN = "sayso_hidden"


class MessageReplay(Replay[BaseMessage]):
    """Records are kept in `response_metadata`, which no provider is sent.

    Args:
        apart: Put a note in a message of its own, before the user's, for a chain that may read the last as a query.
    """

    def __init__(self, history: Iterable[BaseMessage], turn: TurnState, *, apart: bool = False) -> None:
        self._apart = apart
        super().__init__(history, turn)

    def send_back(self, reply: BaseMessage) -> None:
        """Add a rejected draft and the repair instruction. A structured answer is a call, and goes back as its text."""
        draft = AIMessage(self._turn.draft) if getattr(reply, "tool_calls", None) else reply
        self.add(map(_hidden, [draft, _from_sayso(self._turn.instruction)]))

    def refuse(self, reply: AIMessage) -> None:
        """Add calls that were not run, each with the reason as its result."""
        results = [
            ToolMessage(self._turn.refusal, tool_call_id=call["id"], name=call["name"]) for call in reply.tool_calls
        ]
        self.add(map(_hidden, [reply, *results]))

    def give_up(self, draft: Sequence[BaseMessage]) -> list[BaseMessage]:
        """A draft that was sent back, to deliver after all."""
        self.hidden.as_text = not getattr(draft[0], "tool_calls", None)
        return [message if self.hidden.as_text else without_thinking(message) for message in draft]

    def provider_results(self) -> list[Message]:
        """What the provider ran for the drafts that this step has sent back."""
        return [part for message in self._load(self.hidden.before) for part in provider_tools(message)]

    def _read(self, message: BaseMessage) -> tuple[str, str]:
        metadata = message.response_metadata
        marks = (block.get(MARK) for block in message.content if is_thinking(block)) if has_thinking(message) else ()
        return metadata.get(RECORD, ""), metadata.get(MARK) or next(filter(None, marks), "")

    def _write(self, message: BaseMessage, record: str, mark: str) -> BaseMessage:
        if has_thinking(message):
            # A caller that passes back only the role and the content still keeps this.
            content = [{**block, MARK: mark} if is_thinking(block) else block for block in message.content]
            message = with_metadata(message.model_copy(update={"content": content}), {MARK: mark})
        return with_metadata(message, {RECORD: record}) if record else message

    def _as_sent(self, message: BaseMessage, *, thinking: bool) -> BaseMessage:
        message = message if thinking else without_thinking(message)
        if not any(self._read(message)):
            return message
        changes: dict[str, Any] = {"response_metadata": _unmarked(message.response_metadata)}
        if has_thinking(message):
            changes["content"] = [_unmarked(block) if is_thinking(block) else block for block in message.content]
        return message.model_copy(update=changes)

    def _as_text(self, message: BaseMessage) -> BaseMessage:
        return AIMessage(text_of(message))

    def _is_user(self, message: BaseMessage) -> bool:
        is_user = isinstance(message, HumanMessage) or getattr(message, "role", "") == "user"
        return is_user and message.additional_kwargs.get(SOURCE) != "sayso"

    def _with_note(self, message: BaseMessage | None, note: str) -> list[BaseMessage]:
        if message is None:
            return [_from_sayso(note)]
        if self._apart:
            return [_from_sayso(note), message]
        said = message.content
        content = f"{said}\n\n{note}" if isinstance(said, str) else [*said, {"type": "text", "text": note}]
        return [message.model_copy(update={"content": content})]

    def _dump(self, message: BaseMessage) -> dict[str, Any]:
        return message_to_dict(message)

    def _load(self, rows: list[dict[str, Any]]) -> list[BaseMessage]:
        return messages_from_dict(rows)


def turn_in(messages: Sequence[BaseMessage]) -> GraphTurn | None:
    """The unfinished turn that a conversation carries, if it ends in the results of a reply's calls."""
    for message in reversed(messages):
        if isinstance(message, HumanMessage) and SOURCE not in message.additional_kwargs:
            return None
        if isinstance(message, AIMessage):
            with suppress(ValueError, TypeError, KeyError):
                if fields := HiddenText.unpack(message.response_metadata[RECORD]).turn:
                    return GraphTurn(**fields)
            return None
    return None


def _from_sayso(text: str) -> HumanMessage:
    """The tag keeps it from counting as the user's words."""
    return HumanMessage(text, additional_kwargs={SOURCE: "sayso"})


def _hidden(message: BaseMessage) -> BaseMessage:
    return with_metadata(message, {HIDDEN: True})


def _unmarked(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if key not in (RECORD, MARK)}
