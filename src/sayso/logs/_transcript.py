"""Assemble a conversation from the events of a log. Every format's reader writes to one of these."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

from sayso._tools import Tool, read_declared
from sayso.messages import DOCUMENT, RETRIEVED, Kind, Message, Role, ToolCall, has_media, parse_arguments, result_text

# Without tools nobody reads a notice, and some hold a whole manual.
_BRIEF_NOTICE = 200
_ROLES = {name: name for name in ("user", "assistant", "tool", "system")} | {"human": "user", "developer": "system"}


def role_named(name: str) -> str:
    """The role that a log names. An unknown one raises `KeyError`: a guess would give the words to somebody else."""
    return _ROLES[name.strip().lower()]


class Place(NamedTuple):
    """Where a log recorded something, with the id and the time as the log gave them."""

    line: int | None
    id: object = None
    time: object = None


class _Reply:
    """An assistant message that later records may still extend."""

    __slots__ = ("calls", "index", "key", "place", "texts")

    def __init__(self, index: int, key: object, place: Place) -> None:
        self.index, self.key, self.place = index, key, place
        self.texts: list[str] = []
        self.calls: list[ToolCall] = []


class Transcript:
    """A conversation being read.

    A reply's text and the calls that follow it become one message, so that text without calls is an answer.

    Attributes:
        tools: Whether tool arguments and results are kept.
        declared: The tools that the log says the model was given, by name.
        skipped_tools: How many declarations could not be read.
        replayed: How many leading messages are only context, as the history in a trace is.
        trace_id, thread_id: Where a tracing service or a checkpointer has it.
        interrupted: The next user turn follows a reply that the person cut short.
    """

    def __init__(self, tools: bool, id: object = "") -> None:
        self.id = id
        self.tools = tools
        self.interrupted = False
        self.replayed = 0
        self.trace_id = self.thread_id = ""
        self.declared: dict[str, Tool] = {}
        self.skipped_tools = 0
        self._messages: list[Message | None] = []
        self._reply: _Reply | None = None
        self._waiting: dict[str, deque[tuple[ToolCall, object]]] = {}
        self._calls = 0

    @property
    def awaits_calls(self) -> bool:
        """Whether a call or a result would change anything even when tools are left out."""
        return self._reply is not None or self.interrupted

    def user(self, text: str, place: Place, *, rejected_tool: bool = False) -> None:
        if text.strip():
            self.end_reply()
            self._messages.append(_message(place, "user", text, interrupted=self.interrupted, rejected=rejected_tool))
            self.interrupted = False

    def aside(self, text: str, place: Place) -> int:
        """Add words typed while the agent worked, without ending its reply. Returns a handle for `withdraw`."""
        self._messages.append(_message(place, "user", text))
        return len(self._messages) - 1

    def withdraw(self, handle: int) -> None:
        self._messages[handle] = None

    def system(self, text: str, place: Place, kind: Kind | None = "notice") -> None:
        """Add text that neither the person nor the assistant said."""
        if text.strip():
            self.end_reply()
            if kind == "notice" and not self.tools:
                text = text[:_BRIEF_NOTICE]
            self._messages.append(_message(place, "system", text, kind=kind))

    def say(self, text: str, place: Place, reply: object = None) -> None:
        """Add the assistant's text. Pieces with the same `reply` key are one message."""
        if not text.strip():
            return
        self.interrupted = False
        current = self._reply
        if current is None or reply is None or current.key != reply or current.calls:
            current = self._start_reply(reply, place)
        current.texts.append(text)

    def call(self, id: object, name: object, arguments: object, place: Place, reply: object = None) -> None:
        """Add a tool call, to the text before it if that has the same `reply` key."""
        if not isinstance(name, str) or not name:
            raise ValueError("a tool call has no name")
        self.interrupted = False
        current = self._reply
        joins = current is not None and current.key == reply
        if not self.tools:
            if current is not None and joins:
                current.calls.append(ToolCall(str(id or ""), name))
            return
        if current is None or not joins:
            current = self._start_reply(reply, place)
        self._calls += 1
        logged = str(id or "")
        waiting = self._waiting.setdefault(logged, deque())
        if waiting and waiting[-1][1] != reply:
            waiting.clear()
        # Some logs leave ids out, and redaction makes them equal. Results then answer the calls in order.
        unique = logged if logged and not waiting else f"{logged or 'call'}#{self._calls}"
        call = ToolCall(unique, name, parse_arguments(arguments))
        waiting.append((call, reply))
        current.calls.append(call)

    def result(
        self, id: object, content: object, place: Place, is_error: object = None, name: object = None
    ) -> int | None:
        """Add a tool's result. Returns a handle for `amend`, unless tools are left out."""
        self.end_reply()
        if not self.tools:
            return None
        call_id = str(id or "")
        if waiting := self._waiting.get(call_id):
            call, _ = waiting.popleft()
            if not waiting:
                del self._waiting[call_id]
            call_id, name = call.id, call.name
        tool, failed = name if isinstance(name, str) else None, is_error if isinstance(is_error, bool) else None
        message = _message(place, "tool", result_text(content), (), call_id or None, tool, failed)
        self._messages.append(replace(message, has_media=True) if has_media(content) else message)
        return len(self._messages) - 1

    def amend(self, handle: int | None, content: str, is_error: bool | None) -> None:
        """Replace a result by what a later record shows of it."""
        if handle is not None and (result := self._messages[handle]):
            self._messages[handle] = replace(result, content=content, is_error=is_error)

    def extend(self, messages: Iterable[Message], place: Place) -> None:
        """Add messages that are already paired with their results."""
        line, id, time = place
        id, time = str(id) if id else None, time if isinstance(time, str) else _iso(time)
        for one in messages:
            if (
                self.tools
                or one.role == "user"
                or (one.content and one.role != "tool" and one.name not in (DOCUMENT, RETRIEVED))
            ):
                calls = one.tool_calls if self.tools else tuple(ToolCall(call.id, call.name) for call in one.tool_calls)
                fields = (one.role, one.content, calls, one.tool_call_id, one.name, one.is_error, one.kind)
                self._messages.append(Message(*fields, False, False, id, time, one.line or line, one.has_media))

    def mark_replayed(self) -> None:
        self.replayed = len(self._messages)

    def declare(self, tools: object) -> None:
        """Add a list of tools. One in an unknown form is counted, and its calls are judged by name."""
        if self.tools:
            read, unread = read_declared(tools)
            self.declared.update((tool.name, tool) for tool in read)
            self.skipped_tools += unread

    def end_reply(self) -> None:
        """Let nothing more join the current reply."""
        if (reply := self._reply) is not None:
            text = "\n\n".join(reply.texts)
            self._messages[reply.index] = _message(reply.place, "assistant", text, tuple(reply.calls))
            self._reply = None

    def finish(self) -> tuple[Message, ...]:
        """The messages. Where one record gave several, the later ones get a numbered id."""
        self.end_reply()
        messages = [message for message in self._messages if message is not None]
        shared, count = None, 0
        for index, message in enumerate(messages):
            if message.id is None or message.id != shared:
                shared, count = message.id, 0
            elif message.role != "tool":
                count += 1
                messages[index] = replace(message, id=f"{shared}#{count}")
        return tuple(messages)

    def _start_reply(self, key: object, place: Place) -> _Reply:
        self.end_reply()
        self._reply = _Reply(len(self._messages), key, place)
        self._messages.append(None)
        return self._reply


def _message(
    place: Place,
    role: Role,
    text: str,
    calls: tuple[ToolCall, ...] = (),
    call_id: str | None = None,
    name: str | None = None,
    failed: bool | None = None,
    kind: Kind | None = None,
    interrupted: bool = False,
    rejected: bool = False,
) -> Message:
    line, id, time = place
    id, time = str(id) if id else None, time if isinstance(time, str) else _iso(time)
    # By position, because keywords make a message half as dear again, and a log has thousands.
    return Message(role, text, calls, call_id, name, failed, kind, interrupted, rejected, id, time, line)


def _iso(epoch: object) -> str | None:
    if not isinstance(epoch, int | float):
        return None
    try:
        seconds = epoch / 1000 if epoch > 1e11 else epoch
        return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    except (ValueError, OverflowError, OSError):
        return None
