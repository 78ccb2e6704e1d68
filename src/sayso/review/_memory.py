"""A wrapper's use of memory: whose turn it is, what they corrected just now, and what they corrected before."""

from __future__ import annotations

import asyncio
import copy
import time
from collections.abc import Callable, Sequence
from concurrent import futures
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

from sayso._procedure import Call, Procedure
from sayso._terminal import describe
from sayso._threads import in_thread
from sayso.errors import InputError
from sayso.messages import REMEMBER, Message, ToolCall
from sayso.review._results import Draft, logger
from sayso.review._turn import TurnState

if TYPE_CHECKING:
    from sayso.memory import Memory

User = str | Callable[[Any], str | None]
_Task = Callable[[TurnState], None]

# The metadata key that marks a retrieved document as a past correction, which is not evidence.
CORRECTION = "sayso_correction"

_SHORT_TURN_WORDS = 4
_LEARNED = ("id", "text", "kind", "state", "expires")


class UserMemory:
    """A memory, and the `user=` option that says whose part of it a run may use."""

    def __init__(self, memory: Memory, user: User | None) -> None:
        if not hasattr(memory, "recall"):
            raise InputError(f"memory must be a sayso.Memory, not {type(memory).__name__}.")
        # There is no default user: one shared by accident would carry a person's words into another's prompt.
        if not isinstance(user, str) and not callable(user):
            raise InputError("a memory needs user=: a fixed id, or a function of the run's context that gives one.")
        self._memory, self._user = memory, user

    def user_for(self, context: object) -> str | None:
        """The id for this run or, with a warning in the log, None."""
        try:
            return find_user(self._user, context)
        except InputError as error:
            logger.warning("No corrections were retrieved or stored: %s", error)
            return None

    def retrieve(self, query: str, user: str | None, k: int) -> list[tuple[str, dict[str, Any]]]:
        """The text and metadata of the corrections that bear on a query, and then of the standing ones. It blocks."""
        if user is None:
            return []
        found = self._memory.recall(query, user=user, k=k, wait=False)
        matched = {match.id for match in found.matches}
        matches = [*found.matches, *(one for one in found.standing if one.id not in matched)]
        rows = [{**match.to_dict(), "status": found.status, CORRECTION: True} for match in matches[:k]]
        return [(row.pop("text"), row) for row in rows]

    def begin(self, turn: TurnState, messages: Sequence[Message], context: object) -> Procedure[None]:
        """Recall earlier corrections into a new turn, and record the one that the user is making."""
        try:
            user = find_user(self._user, context)
        except InputError as error:
            turn.memory = {"status": "no_user", "recalled": [], "recorded": []}
            turn.degrade("memory", f"{error} Nothing was recalled or stored.")
            return
        # Recall comes first, or the correction being made would be quoted back as an earlier one.
        recall, capture = (partial(task, self._memory, user, messages=[*messages]) for task in (_recall, _capture))
        yield from _within_deadline(self._memory, turn, recall=recall, capture=capture)

    def capture_late(self, turn: TurnState, messages: Sequence[Message], context: object) -> Procedure[None]:
        """Record a correction for a chain whose history is known only once it has run."""
        if turn.memory and turn.memory["status"] != "no_user" and not turn.memory["recorded"]:
            capture = partial(_capture, self._memory, find_user(self._user, context), messages=[*messages])
            yield from _within_deadline(self._memory, turn, capture=capture)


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


def with_remembered(draft: Draft, turn: TurnState) -> Draft:
    """The draft with a call for each thing that the memory stored in this turn, to back "I'll remember that"."""
    if not turn.remembered:
        return draft
    calls = []
    for number, text in enumerate(turn.remembered):
        call = ToolCall(f"{REMEMBER}_{number}", REMEMBER, {"text": text})
        calls += [Message("assistant", "", (call,)), Message("tool", "Saved.", (), call.id, call.name, False)]
    # They go where they happened: after the user spoke, and before the model did.
    given = draft.messages or ()
    at = next((index + 1 for index in reversed(range(len(given))) if given[index].role == "user"), len(given))
    return replace(draft, messages=[*given[:at], *calls, *given[at:]])


def _recall(memory: Memory, user: str, turn: TurnState, messages: Sequence[Message]) -> None:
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


def _capture(memory: Memory, user: str, turn: TurnState, messages: Sequence[Message]) -> None:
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
        _recall(memory, user, turn, messages)


def _within_deadline(
    memory: Memory, turn: TurnState, *, capture: _Task, recall: _Task | None = None
) -> Procedure[None]:
    """Recall and then capture in another thread, and wait for what is left of the memory's `turn_timeout`.

    Work that is late goes on, so that a correction is still stored, but it can no longer change the turn.
    """
    from sayso.memory._breaker import TURN_SECONDS, finish_before_exit, prompt_seconds

    tasks = [recall, capture] if recall else [capture]
    limit, started = getattr(memory, "turn_timeout", TURN_SECONDS), time.monotonic()
    seconds = max(0.0, limit - turn.memory_seconds)
    turn.memory = turn.memory or {"status": "unavailable", "recalled": [], "recorded": []}
    # The thread works on copies: the turn as it was, and then as each finished task left it.
    states = [copy.deepcopy(turn)]

    def work() -> None:
        # If the embedder stalls, there is still time to recall by keywords.
        prompt_seconds.set(0.75 * limit)
        for task in tasks:
            task(state := copy.deepcopy(states[-1]))
            states.append(state)

    async def awaited() -> None:
        # Waiting in a worker thread would let a stalled database use up the host's executor.
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(job), seconds)

    try:
        job = in_thread(work)
    except RuntimeError as error:  # The process can start no more threads.
        turn.degrade("memory", error)
        return
    finish_before_exit(job)
    yield Call(lambda: futures.wait([job], seconds), awaited)
    done = len(states) - 1
    vars(turn).update(vars(copy.deepcopy(states[done])))
    turn.memory_seconds += time.monotonic() - started
    if job.done() and (fault := job.exception()):
        raise fault
    if done < len(tasks):
        lost = "Nothing was recalled, and a" if tasks[done] is recall else "A"
        turn.degrade("memory", f"No answer within {limit:g} s. {lost} correction in this turn is not stored yet.")


def _query(turn: TurnState, messages: Sequence[Message]) -> str:
    """The question, with the request before it when it is as bare as "yes, go ahead"."""
    if len(turn.question.split()) >= _SHORT_TURN_WORDS:
        return turn.question
    requests = (message.content for message in reversed(messages) if message.role == "user")
    task = next((text for text in requests if len(text.split()) >= _SHORT_TURN_WORDS), "")
    return f"{turn.question}\n{task}".strip()
