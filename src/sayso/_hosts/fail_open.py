"""Run a hook so that no fault, and no hang, reaches the host as anything but an empty reply."""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import Any, NoReturn

DEADLINE_SECONDS = 5.0
# A hook that verifies with a model has this much more, which is also the limit on the call.
MODEL_SECONDS = 45.0

Payload = dict[str, Any]
Output = dict[str, Any]
Hook = Callable[[], Iterator[Output]]


def serve(hook: Hook, seconds: float = DEADLINE_SECONDS) -> None:
    """Print exactly one JSON object: the first that the hook yields, or else `{}`.

    What a hook does after it has yielded can no longer cost the host that reply. Past the deadline the process
    exits with code 0.
    """
    stdout, writing, answered = sys.stdout, threading.RLock(), threading.Event()

    def reply(output: Output) -> None:
        text = json.dumps(output) + "\n"
        # The lock keeps the deadline's thread from ending the process in the middle of a reply.
        with writing:
            if answered.is_set():
                return
            answered.set()
            try:
                stdout.write(text)
                stdout.flush()
            except (OSError, ValueError):
                # The host has gone. Flushing again at exit would fail too, and change the exit code.
                os._exit(0)

    def give_up(*_: object) -> NoReturn:
        try:
            reply({})
            log(f"the hook gave up after {seconds:g} s.")
        finally:
            os._exit(0)

    # Reading a log makes many objects and no cycles, so collecting would only cost time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        # A library's stray print would make the reply invalid.
        with _deadline(seconds, give_up), redirect_stdout(sys.stderr):
            for output in hook():
                reply(output)
    except BaseException as error:
        log(f"the hook did nothing more: {type(error).__name__}: {error}")
    reply({})
    gc.freeze()  # Or Python would go through them all on its way out.
    if collecting:
        gc.enable()


def log(message: str) -> None:
    """Write to standard error, which the hosts keep from the model when the exit code is 0."""
    with suppress(Exception):
        print(f"sayso: {message}", file=sys.stderr, flush=True)


@contextmanager
def _deadline(seconds: float, expire: Callable[..., NoReturn]) -> Iterator[None]:
    """A thread ends a wait in SQLite, which ignores signals. A signal ends a pattern match, which starves threads."""
    timer = threading.Timer(seconds, expire)
    timer.daemon = True
    timer.start()
    alarmed = hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
    if alarmed:
        previous = signal.signal(signal.SIGALRM, expire)
        signal.setitimer(signal.ITIMER_REAL, seconds + 0.5)
    try:
        yield
    finally:
        timer.cancel()
        if alarmed:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.signal(signal.SIGALRM, previous)
