"""A wrapper's use of memory: whose turn it is, what they corrected just now, and what they corrected before."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any
from uuid import UUID

from sayso.errors import InputError
from sayso.messages import REMEMBER, Message, ToolCall
from sayso.review._results import describe
from sayso.review._turn import Turn

if TYPE_CHECKING:
    from sayso.memory import Memory

User = str | Callable[[Any], str | None]

# In the metadata of a retrieved document that is a past correction, and so no evidence.
CORRECTION = "sayso_correction"

_SHORT_TURN_WORDS = 4
_LEARNED = ("id", "text", "kind", "state", "expires")


def check_user(user: User | None) -> User:
    """There is no default user: one shared by accident would carry a person's words into another's prompt."""
    if not isinstance(user, str) and not callable(user):
        raise InputError("a memory needs user=: a fixed id, or a function of the run's context that gives one.")
    return user


def find_user(user: User, context: object) -> str:
    """The id for this run. Raises `InputError` when there is none."""
    if isinstance(user, str):
        return user
    try:
        found = user(context)
    except Exception as error:
        raise InputError(f"user= gave no id for this run ({describe(error)}).") from error
    # Anything else, such as a coroutine or a whole user object, has no stable text to separate people by.
    if found == "" or isinstance(found, bool) or not isinstance(found, str | int | UUID):
        raise InputError(f"user= gave no id for this run (it returned {type(found).__name__}).")
    return str(found)


def recall(memory: Memory, user: str, turn: Turn, messages: Sequence[Message]) -> None:
    """Put the guidance for this turn on it. It blocks, and never raises."""
    turn.memory = {"recorded": [], **(turn.memory or {}), "status": "unavailable", "recalled": []}
    try:
        found = memory.recall(_query(turn, messages), user=user, wait=False)
        turn.guidance, recalled = found.guidance, dict.fromkeys(one.id for one in (*found.matches, *found.standing))
        turn.memory.update(status=found.status, recalled=list(recalled))
        if found.by_keywords:
            turn.memory["note"] = found.reason
        if found.degraded:
            turn.degrade("memory", found.reason or found.status)
    except Exception as error:
        turn.degrade("memory", error)


def capture(memory: Memory, user: str, turn: Turn, messages: Sequence[Message]) -> None:
    """Store the correction or the preferences in the user's last message. It blocks, and never raises."""
    if turn.memory is None:
        return
    try:
        stored = memory.learn(messages, user=user, wait=False)
    except Exception as error:
        turn.degrade("memory", f"a correction was not stored: {describe(error)}")
        return
    turn.memory["recorded"] = [{"id": row.id, "state": row.state} for row in stored]
    turn.remembered = [row.text for row in stored if row.state == "active"]
    if kept := [row for row in stored if row.text]:
        rows = ({**{name: getattr(row, name) for name in _LEARNED}, "supersedes": [*row.supersedes]} for row in kept)
        turn.memory["learned"] = list(rows)
    if any(id in turn.memory["recalled"] for row in stored for id in row.supersedes):
        # The model is not to be told a rule that this very message has withdrawn.
        recall(memory, user, turn, messages)


def as_calls(turn: Turn) -> list[Message]:
    """What was stored from this turn, as the calls that back "I'll remember that"."""
    messages = []
    for number, text in enumerate(turn.remembered):
        call = ToolCall(f"{REMEMBER}_{number}", REMEMBER, {"text": text})
        messages += [Message("assistant", "", (call,)), Message("tool", "Saved.", (), call.id, call.name, False)]
    return messages


def retrieve(memory: Memory, query: str, user: str, k: int) -> list[tuple[str, dict[str, Any]]]:
    """For a retriever: the text and the metadata of each correction that bears on the query, and of
    the standing ones where there is room. It blocks."""
    found = memory.recall(query, user=user, k=k, wait=False)
    matches = [*found.matches, *(one for one in found.standing if all(one.id != match.id for match in found.matches))]
    rows = [{**match.to_dict(), "status": found.status, CORRECTION: True} for match in matches[:k]]
    return [(row.pop("text"), row) for row in rows]


def _query(turn: Turn, messages: Sequence[Message]) -> str:
    """The question, with the request before it when it is as bare as "yes, go ahead"."""
    if len(turn.question.split()) >= _SHORT_TURN_WORDS:
        return turn.question
    requests = (message.content for message in reversed(messages) if message.role == "user")
    task = next((text for text in requests if len(text.split()) >= _SHORT_TURN_WORDS), "")
    return f"{turn.question}\n{task}".strip()
