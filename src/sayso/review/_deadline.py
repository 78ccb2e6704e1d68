"""One deadline for all that a turn asks of the memory."""

from __future__ import annotations

import asyncio
import copy
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import suppress
from typing import TYPE_CHECKING

from sayso._procedure import Call, Procedure
from sayso._threads import in_thread
from sayso.review._turn import Turn

if TYPE_CHECKING:
    from sayso.memory import Memory

Step = Callable[[Turn], None]


def consult(memory: Memory, turn: Turn, *, capture: Step, recall: Step | None = None) -> Procedure[None]:
    """Recall and then capture in another thread, and wait for what is left of the memory's `turn_timeout`.

    Work that is late goes on, so that a correction is still stored, but it can no longer change the turn.
    """
    from sayso.memory._embedding.breaker import TURN_SECONDS, finish_before_exit, prompt_seconds

    steps = [recall, capture] if recall else [capture]
    limit, started = getattr(memory, "turn_timeout", TURN_SECONDS), time.monotonic()
    seconds = max(0.0, limit - turn.memory_seconds)
    turn.memory = turn.memory or {"status": "unavailable", "recalled": [], "recorded": []}
    # The turn as it was, and then as each finished step left it.
    states = [copy.deepcopy(turn)]

    def work() -> None:
        # If the embedder stalls, there is still time to recall by keywords.
        prompt_seconds.set(0.75 * limit)
        for step in steps:
            step(state := copy.deepcopy(states[-1]))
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
    if done < len(steps):
        lost = "Nothing was recalled, and a" if steps[done] is recall else "A"
        turn.degrade("memory", f"No answer within {limit:g} s. {lost} correction in this turn is not stored yet.")
