"""The types of a conversation, and the marks that stand for what it does not hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sayso._tools import Tool

Role = Literal["system", "user", "assistant", "tool"]
Kind = Literal["plan", "summary", "notice"]

# Stands for a result that the model saw and a log does not hold. An empty one would mean that nothing was found.
NOT_RECORDED = "[result truncated] The log does not record what this tool returned."
# The call that stands for a write by a wrapper's own memory.
REMEMBER = "sayso_remember"
# The first line of a result that a provider gave to its model, and to us in part or not at all.
HIDDEN = "[The provider keeps this result to itself.]"
UNREAD = "[sayso could not read this] "
# The `name` of a system message that holds the text of a document, attached to the message after it.
DOCUMENT = "attached document"
# The `name` of a system message that stands for one of `sources`. These open a conversation that was read from a trace.
RETRIEVED = "retrieved document"
# The usual names of the variable that gives a prompt its retrieved texts.
SOURCE_KEYS: tuple[str, ...] = ("context", "contexts", "sources", "documents", "docs", "source_documents")
SOURCE_KEYS += ("retrieved_contexts", "retrieval_context")


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A call that the assistant asked for.

    Attributes:
        id: What its result gives as `tool_call_id`.
        name: The tool's name.
        arguments: By name. Arguments that are not a JSON object are kept under the key `input`.
    """

    id: str
    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Message:
    """One turn. The role `user` is for the person's own words alone.

    Attributes:
        role: `system`, `user`, `assistant` or `tool`.
        content: The visible text, or on a tool message the result.
        tool_calls: On an assistant message, the calls it makes.
        tool_call_id: On a tool message, the call that it answers.
        name: On a tool message, the tool's name, if known.
        is_error: On a tool message, the host's failure flag, if it gave one.
        kind: On a system message that the application's author did not write: a model's `plan` that the person
            approved, a model's `summary` of earlier turns, or a `notice` from the host. None of them is evidence.
        interrupted: On a user message, the person cut the previous reply short.
        rejected_tool: On a user message, the words were typed into the refusal of a tool call.
        id, timestamp, line: Where a log recorded the message. The timestamp is ISO 8601, and lines count from 1.
        has_media: It came with an image, a sound or a file, which the model saw and `content` does not hold.
    """

    role: Role
    content: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None
    name: str | None = None
    is_error: bool | None = None
    kind: Kind | None = None
    interrupted: bool = False
    rejected_tool: bool = False
    id: str | None = None
    timestamp: str | None = None
    line: int | None = None
    has_media: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A retrieved text. The id, if given, names it in a verdict."""

    text: str
    id: str | None = None


@dataclass(frozen=True, slots=True)
class Conversation:
    """The messages of one session, and where they were read.

    Attributes:
        messages: In order, with tool calls and their results.
        id, path, format: The session's id, its file, and the name of that file's format.
        skipped_lines: How many records could not be read.
        replayed: How many leading messages repeat a conversation that was already read (a resumed or forked log).
            They remain as context and evidence, and should not be counted again.
        tools: The tools that the model was given, if the log records them.
        skipped_tools: How many of `skipped_lines` are declarations of tools, whose loss costs no message.
        skipped_why: What was wrong with the first record of the file that could not be read.
        trace_id, thread_id: Its ids in a tracing service or a checkpointer, if it was read from one.
    """

    messages: tuple[Message, ...]
    id: str = ""
    path: str = ""
    format: str = ""
    skipped_lines: int = 0
    replayed: int = 0
    tools: tuple[Tool, ...] = ()
    skipped_tools: int = 0
    skipped_why: str = field(default="", kw_only=True, compare=False)
    trace_id: str = field(default="", kw_only=True)
    thread_id: str = field(default="", kw_only=True)


def unread(cause: str, *, attachment: bool = False) -> Message:
    """Stands for something that could not be read. An `attachment` could back a fact, but never an action."""
    return Message("system", UNREAD + cause, kind="notice", has_media=attachment)


def unread_in(messages: Iterable[Message]) -> list[str]:
    notices = (message.content for message in messages if message.role == "system")
    return [notice.removeprefix(UNREAD) for notice in notices if notice.startswith(UNREAD)]
