"""The evidence of a run. Adding to it only files things away: a result is parsed when a claim needs it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

from sayso.messages import DOCUMENT, HIDDEN, UNREAD, Message, Source, ToolCall, from_dict
from sayso.tools import ToolsLike, as_tools

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex


class Passage(NamedTuple):
    """A source, or something that the user or the system prompt said. An attached document has a `turn`."""

    kind: Literal["source", "user", "system"]
    ref: str
    text: str
    turn: int | None = None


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
            Passage("source", source.id or str(index), source.text) for index, source in enumerate(sources or ())
        ]
        # The assistant's latest messages are no evidence, but they may show which sum gave a total.
        self.narration: deque[str] = deque(maxlen=10)
        self.turn = 0
        self.summarised = self.has_media = False
        # The numbers of the results that a provider hid, and the turns with something that could not be read.
        self.hidden_steps: list[int] = []
        self.unread_turns: set[int] = set()
        self._steps = 0
        self.replies: list[tuple[int, str]] = []
        self.index: EvidenceIndex | None = None
        self._waiting: dict[str, list[ToolCall]] = {}
        self._position = 0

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
            elif one.name == DOCUMENT:
                self.entries.append(Passage("source", str(self._position), one.content, self.turn + 1))
            elif one.kind is None:
                self.turn += one.role == "user"
                self.entries.append(Passage(one.role, str(self._position), one.content))
            self.summarised |= one.kind == "summary"
            self.has_media |= one.has_media
            self._position += 1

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
