"""Cut a conversation into episodes: a task, the reply to it, the user's correction, and the repair."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sayso.memory.detect import ACTIVE_CONFIDENCE, detect_correction
from sayso.messages import Conversation, MessagesLike, as_messages

__all__ = ["ACTIVE_CONFIDENCE", "Episode", "find_episodes", "last_episode"]

_TAIL = 400


@dataclass(frozen=True, slots=True)
class Episode:
    """One correction in its setting."""

    correction: str
    prompt: str
    reply: str
    repair: str
    bucket: str = "other"
    confidence: float = 1.0
    source: str = ""
    line: int | None = None
    timestamp: str | None = None


def find_episodes(conversation: MessagesLike) -> Iterator[Episode]:
    """Yield every correction in a conversation, in order."""
    source, replayed = (conversation.path, conversation.replayed) if isinstance(conversation, Conversation) else ("", 0)
    task = reply = ""
    found = None
    for index, message in enumerate(as_messages(conversation)):
        if message.role == "assistant" and message.content:
            reply = message.content
        if message.role != "user":
            continue
        if found:
            yield replace(found, repair=reply)
        found = None
        seen = detect_correction(message.content, reply, message.interrupted, message.rejected_tool)
        if task and seen.is_correction:
            if index >= replayed:
                found = Episode(
                    message.content,
                    task,
                    reply,
                    "",
                    seen.bucket,
                    seen.confidence,
                    source,
                    message.line,
                    message.timestamp,
                )
        elif not task or len(message.content) > 15:
            task = message.content
        reply = ""
    if found:
        yield replace(found, repair=reply)


def last_episode(messages: MessagesLike) -> Episode | None:
    """The episode of the last user turn, if that turn is a correction."""
    tail = as_messages(messages)[-_TAIL:]
    last = next((m for m in reversed(tail) if m.role == "user"), None)
    found = list(find_episodes(tail))
    return found[-1] if found and last and found[-1].correction == last.content else None
