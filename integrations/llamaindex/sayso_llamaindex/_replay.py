"""The record of hidden text, on LlamaIndex's messages.

It is kept in `additional_kwargs`, the only part of a message that survives storage and that a provider's converter
does not have to understand.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from pydantic_core import to_jsonable_python

from sayso.review._adapter import MARK, RECORD, Replay, subagents
from sayso_llamaindex._internals import is_sent_whole, is_signed, without_signed_thinking
from sayso_llamaindex._prompts import with_note

_OWN_KEYS = frozenset((RECORD, MARK, subagents.INNER))


class ChatReplay(Replay[ChatMessage]):
    def _read(self, message: ChatMessage) -> tuple[str, str]:
        return message.additional_kwargs.get(RECORD, ""), message.additional_kwargs.get(MARK, "")

    def _write(self, message: ChatMessage, record: str, mark: str) -> ChatMessage:
        return with_keys(message, {RECORD: record, MARK: mark if is_signed(message) else ""})

    def _as_sent(self, message: ChatMessage, *, thinking: bool) -> ChatMessage:
        return without_own_keys(message if thinking else without_signed_thinking(message))

    def _as_text(self, message: ChatMessage) -> ChatMessage:
        return ChatMessage(role=message.role, content=message.content)

    def _is_user(self, message: ChatMessage) -> bool:
        return message.role == "user"

    def _with_note(self, message: ChatMessage | None, note: str) -> list[ChatMessage]:
        return with_note([message] if message else [], note)

    def _dump(self, message: ChatMessage) -> dict[str, Any]:
        row: dict[str, Any] = to_jsonable_python(message.model_dump(), bytes_mode="base64", fallback=str)
        return row

    def _load(self, rows: list[dict[str, Any]]) -> list[ChatMessage]:
        return [ChatMessage.model_validate(row) for row in rows]


def with_keys(message: ChatMessage, keys: dict[str, str]) -> ChatMessage:
    added = {key: value for key, value in keys.items() if value}
    return message.model_copy(update={"additional_kwargs": message.additional_kwargs | added}) if added else message


def without_own_keys(message: ChatMessage) -> ChatMessage:
    if _OWN_KEYS.isdisjoint(message.additional_kwargs):
        return message
    kept = {key: value for key, value in message.additional_kwargs.items() if key not in _OWN_KEYS}
    return message.model_copy(update={"additional_kwargs": kept})


class StoringMemory:
    """Stands in for a chat memory while an agent moves its scratchpad there, and adds `inner` to the last message."""

    def __init__(self, memory: BaseMemory, inner: str) -> None:
        self._memory, self._inner = memory, inner

    def __getattr__(self, name: str) -> Any:
        return getattr(self._memory, name)

    async def aput(self, message: ChatMessage) -> None:
        await self._memory.aput(with_keys(message, {subagents.INNER: self._inner}))

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        stored = list(messages)
        for at in range(1, len(stored)):
            # An unguarded model would send the record of such a call to its provider, but not that of its result.
            if stored[at].role == "tool" and is_sent_whole(stored[at - 1]):
                _move_record(stored, at - 1, at)
        stored[-1:] = [with_keys(last, {subagents.INNER: self._inner}) for last in stored[-1:]]
        await self._memory.aput_messages(stored)


def from_storage(messages: Sequence[ChatMessage]) -> list[ChatMessage]:
    """The messages with each record back on its reply."""
    restored = list(messages)
    for at in range(1, len(restored)):
        if restored[at].role == "tool":
            _move_record(restored, at, at - 1)
    return restored


def _move_record(messages: list[ChatMessage], source: int, target: int) -> None:
    keys = {key: messages[source].additional_kwargs.get(key, "") for key in (RECORD, MARK)}
    messages[source], messages[target] = without_own_keys(messages[source]), with_keys(messages[target], keys)
