"""What a guarded chat engine remembers: its own chat memory, and the sources of earlier answers."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory

from sayso.messages import Message, Source
from sayso_llamaindex._internals import without_signed_thinking
from sayso_llamaindex._prompts import with_note

MAX_SOURCE_CHARS = 2_000_000
_MAX_TURNS = 2_000


class WatchedMemory:
    """Stands in for a chat memory during one turn. It notes what the model was shown, and can keep replies out.

    A draft that was stored and then removed would be seen by a concurrent reader, stay after a crash, and could
    already have been passed on to a long-term memory block.

    Args:
        guidance: What the engine sends with the user's turn, and the history does not keep.
        carries_guidance: Add it here, for an engine that gives the model its history and nothing else.
    """

    def __init__(self, memory: BaseMemory, *, holds: bool, guidance: str = "", carries_guidance: bool = False) -> None:
        self._memory, self._holds = memory, holds
        self._guidance, self._carries_guidance = guidance, carries_guidance
        self.shown: list[ChatMessage] | None = None
        self.reply: ChatMessage | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._memory, name)

    def get(self, *args: Any, **kwargs: Any) -> list[ChatMessage]:
        return self._show(self._memory.get(*args, **kwargs))

    async def aget(self, *args: Any, **kwargs: Any) -> list[ChatMessage]:
        return self._show(await self._memory.aget(*args, **kwargs))

    def put(self, message: ChatMessage) -> None:
        for kept in self._kept([message]):
            self._memory.put(kept)

    async def aput(self, message: ChatMessage) -> None:
        for kept in self._kept([message]):
            await self._memory.aput(kept)

    def put_messages(self, messages: list[ChatMessage]) -> None:
        self._memory.put_messages(self._kept(messages))

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        await self._memory.aput_messages(self._kept(messages))

    def _show(self, messages: list[ChatMessage]) -> list[ChatMessage]:
        self.shown = list(messages)
        return with_note(messages, self._guidance) if self._carries_guidance else messages

    def _kept(self, messages: list[ChatMessage]) -> list[ChatMessage]:
        kept = []
        # Thinking that is bound to the guidance would be refused once that has gone from the request.
        for message in map(without_signed_thinking, messages) if self._guidance else messages:
            if self._holds and message.role in ("assistant", "model", "chatbot"):
                self.reply = message
            else:
                kept.append(message)
        return kept


class EarlierSources:
    """The sources of recent answers, which chat memory does not keep.

    They are keyed by user, question and answer, so they count only in a conversation that has that exchange.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._turns: OrderedDict[int, Sequence[Source]] = OrderedDict()
        self._chars = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()

    def add(self, user: str, question: str, answer: str, sources: Sequence[Source]) -> None:
        key = _key(user, question, answer)
        with self._lock:
            if (known := self._turns.pop(key, None)) is not None:
                # Two conversations can share an exchange, and neither may see what only the other retrieved.
                texts = {source.text for source in known}
                sources = [source for source in sources if source.text in texts]
            self._chars += _size(sources) - _size(known or ())
            self._turns[key] = sources
            while self._chars > MAX_SOURCE_CHARS or len(self._turns) > _MAX_TURNS:
                self._chars -= _size(self._turns.popitem(last=False)[1])

    def behind(self, user: str, history: Sequence[Message]) -> list[Source]:
        keys = [_key(user, one.content, two.content) for one, two in pairwise(history) if two.role == "assistant"]
        with self._lock:
            return [source for key in keys for source in self._turns.get(key, ())]

    def clear(self) -> None:
        with self._lock:
            self._turns.clear()
            self._chars = 0


def _key(user: str, question: str, answer: str) -> int:
    return hash((user, question, answer.strip()))


def _size(sources: Sequence[Source]) -> int:
    return sum(len(source.text) for source in sources)
