"""Collect the evidence of a run. Nothing is parsed here: a result is read only when a claim needs it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Literal, NamedTuple

from sayso._tools import ToolsLike, as_tools
from sayso.gate._exceptions import Exemption
from sayso.gate._verdict import Claim
from sayso.messages import DOCUMENT, HIDDEN, RETRIEVED, UNREAD, Message, Source, ToolCall, from_dict


class Passage(NamedTuple):
    """A source, a user's message or a system prompt.

    Attributes:
        ref: A source's id, or else its position.
        turn: The only turn that a source applies to, if it came with a message.
        within: The role of the message that a source was cut out of.
        has_id: `ref` is an id, and not a position.
    """

    kind: Literal["source", "user", "system"]
    ref: str
    text: str
    turn: int | None = None
    within: Literal["user", "system"] | None = None
    has_id: bool = False


class Exchange(NamedTuple):
    """A call with its result, and the number of user messages before it."""

    call: ToolCall
    result: Message
    turn: int


class Evidence:
    """Tool calls with their results, sources, and what the user and the system prompt said.

    `Gate.evidence` makes one. Its only public member is `add`. It belongs to one conversation and one thread.
    """

    def __init__(self, tools: ToolsLike, sources: Sequence[Source] | None, given: bool) -> None:
        self.tools = {tool.name: tool for tool in as_tools(tools)} if tools else {}
        self.given = given or sources is not None
        self.entries: list[Passage | Exchange] = [
            Passage("source", source.id or str(index), source.text, has_id=bool(source.id))
            for index, source in enumerate(sources or ())
        ]
        # The assistant's latest messages are not evidence, but they may show which sum gave a total.
        self.narration: deque[str] = deque(maxlen=10)
        self.turn = 0
        self.summarised = self.has_media = False
        # The positions of the results that a provider hid, and the turns with a message that could not be read.
        self.hidden_steps: list[int] = []
        self.unread_turns: set[int] = set()
        self._steps = 0
        self.replies: list[tuple[int, str]] = []
        # The parsed view, which `EvidenceIndex.of` keeps here.
        self.index: object = None
        # The gate's exceptions travel with the evidence, so that a verifier applies them too.
        self.exceptions: Sequence[Exemption] = ()
        self._waiting: dict[str, list[ToolCall]] = {}
        self._position = 0
        self._has_sources = bool(sources)
        # When a log is replayed, the number of its last turn. A chat engine rewrites its system prompt for each
        # question, so the context that the log shows there belongs to the last turn alone.
        self.last_turn = 0
        self._for_last_turn: list[Passage] = []

    def add(self, message: object) -> None:
        """Take in the next message of the conversation."""
        self.given = True
        for one in (message,) if isinstance(message, Message) else from_dict(message):
            if one.role == "tool":
                self.entries.append(Exchange(self._answered(one), one, self.turn))
                if one.content.startswith(HIDDEN):
                    self.hidden_steps.append(self._steps)
                self._steps += 1
            elif one.role == "assistant":
                if one.content:
                    self.narration.append(one.content)
                    self.replies.append((self.turn, one.content))
                for call in one.tool_calls:
                    self._waiting.setdefault(call.id, []).append(call)
            elif one.role == "system" and one.content.startswith(UNREAD):
                if not one.has_media:
                    self.unread_turns.add(self.turn)
            elif one.name == RETRIEVED:
                self._has_sources = True
                self.entries.append(Passage("source", str(self._position), one.content))
            elif one.name == DOCUMENT:
                self.entries.append(Passage("source", str(self._position), one.content, self.turn + 1))
            elif one.kind is None:
                self.turn += one.role == "user"
                self._add_prompt(one.role, one.content)
            self.summarised |= one.kind == "summary"
            self.has_media |= one.has_media
            self._position += 1

    def _add_prompt(self, role: Literal["user", "system"], text: str) -> None:
        """Add a prompt. Retrieved text inside it becomes a source, unless the caller gave the sources."""
        from sayso.gate._evidence.prompt_context import context_in

        ref = str(self._position)
        if self.turn >= self.last_turn:
            self.entries += self._for_last_turn
            self._for_last_turn = []
        context = None if self._has_sources else context_in(text, by_user=role == "user")
        if context is None:
            self.entries.append(Passage(role, ref, text))
        elif role == "system" and not self.turn and context.per_question and self.last_turn > 1:
            self.entries.append(Passage(role, ref, text))
            self._for_last_turn.append(Passage("source", ref, context.text, None, role))
        else:
            is_answered = role == "system" and bool(self.replies) and self.replies[-1][0] == self.turn
            turn = self.turn + is_answered or None
            self.entries += [Passage(role, ref, context.rest), Passage("source", ref, context.text, turn, role)]

    def _answered(self, result: Message) -> ToolCall:
        """The call that a result answers: by id, or else the oldest waiting call of that name."""
        key = result.tool_call_id or ""
        if not key and key not in self._waiting:
            key = next((id for id, calls in self._waiting.items() if result.name in (None, calls[0].name)), "")
        calls = self._waiting.get(key)
        if not calls:
            return ToolCall(key, result.name or "")
        # Some providers use an id again in every turn; the latest call is then the one answered.
        at = -1 if key else next((at for at, call in enumerate(calls) if result.name in (None, call.name)), 0)
        call = calls.pop(at)
        if not calls:
            del self._waiting[key]
        return call


def with_exceptions(claim: Claim, evidence: Evidence) -> Claim:
    """The claim, lowered to `low` and marked `excepted` if it is a finding that an exception covers."""
    for exemption in evidence.exceptions if claim.support != "supported" else ():
        exchanges = (entry for entry in reversed(evidence.entries) if isinstance(entry, Exchange))
        this_turn = takewhile(lambda one: one.turn == evidence.turn, exchanges)
        if exemption.covers(claim, (one.call.name for one in this_turn)):
            return replace(claim, severity="low", excepted=exemption.reason)
    return claim
