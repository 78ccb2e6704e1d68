"""Recognise the turns that a resumed or forked log repeats."""

from __future__ import annotations

import re
from dataclasses import replace
from hashlib import blake2b
from itertools import groupby

from sayso.messages import Conversation, Message

# Each piece holds all the messages before it, so an unlimited number would take quadratic memory.
_MAX_PIECES = 32
# A UUID or a long random token, which no other conversation has by chance.
_UNIQUE_ID = re.compile(r"[0-9a-fA-F]{8}-[0-9a-fA-F]{4}-|[0-9A-Za-z]{20}")


def fingerprint(*parts: str) -> str:
    """A short hash that is the same in every process."""
    return blake2b("\0".join(parts).encode("utf-8", "replace"), digest_size=12).hexdigest()


class Seen:
    """Remembers the turns read so far, so that `read_file` can leave out repeats. It keeps hashes, and no text."""

    def __init__(self) -> None:
        self._turns: set[int] = set()

    def take(self, conversation: Conversation) -> list[Conversation]:
        """Remember a conversation, and return what is new in it, with what came before as `replayed` context.

        That is nothing for a repeat, and more than one piece only when known turns lie between new ones.
        """
        messages = conversation.messages
        identified = any(message.id for message in messages)
        stretches = self._by_id(messages) if identified else self._by_content(messages)
        stretches = [(max(start, conversation.replayed), end) for start, end in stretches]
        if stretches == [(conversation.replayed, len(messages))]:
            return [conversation]
        if len(stretches) > _MAX_PIECES:
            stretches[_MAX_PIECES - 1 :] = [(stretches[_MAX_PIECES - 1][0], stretches[-1][1])]
        pieces = [
            replace(conversation, messages=messages[:end], replayed=start, skipped_lines=0, skipped_tools=0)
            for start, end in stretches
            if any(map(_is_turn, messages[start:end]))
        ]
        lines, tools = conversation.skipped_lines, conversation.skipped_tools
        return [replace(piece, skipped_lines=lines, skipped_tools=tools) for piece in pieces[:1]] + pieces[1:]

    def _by_id(self, messages: tuple[Message, ...]) -> list[tuple[int, int]]:
        """The stretches of new messages. Tool traffic and notices go with the turn that follows them."""
        # The text is part of the key because some applications number each conversation's messages from 1.
        keys = [hash((m.id, m.content[:200])) if m.id and _is_turn(m) else None for m in messages]
        known = [False] * len(messages)
        state = False
        for index in reversed(range(len(messages))):
            if _is_turn(messages[index]):
                state = keys[index] in self._turns
            known[index] = state
        self._turns.update(key for key in keys if key is not None)

        stretches: list[tuple[int, int]] = []
        start = 0
        for is_known, run in groupby(known):
            end = start + len(list(run))
            if not is_known or (start > 0 and _may_be_chance(messages[start:end])):
                first = stretches.pop()[0] if stretches and stretches[-1][1] == start else start
                stretches.append((first, end))
            start = end
        return stretches

    def _by_content(self, messages: tuple[Message, ...]) -> list[tuple[int, int]]:
        """Without ids, equal words prove little: only a whole earlier exchange that this one extends is a repeat."""
        chain, answered = "", False
        replayed = candidate = 0
        for index, message in enumerate(messages):
            if _is_turn(message):
                replayed = candidate
                chain = fingerprint(chain, message.role, message.content)
                answered = answered or message.role == "assistant"
                if int(chain, 16) in self._turns:
                    candidate = index + 1
        if answered:
            self._turns.add(int(chain, 16))
        return [(replayed, len(messages))]


def _may_be_chance(known: tuple[Message, ...]) -> bool:
    """Whether repeated turns may be a coincidence: their ids are mere counters, and only one side's turns repeat."""
    turns = list(filter(_is_turn, known))
    return len({turn.role for turn in turns}) < 2 and not any(_UNIQUE_ID.search(turn.id or "") for turn in turns)


def _is_turn(message: Message) -> bool:
    return message.role in ("user", "assistant") and bool(message.content)
