"""Keep a stalled dependency from stalling every request."""

from __future__ import annotations

import atexit
import contextvars
import math
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from sayso._threads import in_thread
from sayso.memory._forks import ForkSafe

T = TypeVar("T")

SLOW_SECONDS = 0.25
RETRY_SECONDS = 1.0
TURN_SECONDS = 2.0
EXIT_SECONDS = 5.0

# Within a turn, how long a prompt's vector is waited for.
prompt_seconds = contextvars.ContextVar("sayso_prompt_seconds", default=math.inf)
_unfinished: set[Future[Any]] = set()


def finish_before_exit(job: Future[Any]) -> None:
    _unfinished.add(job)
    job.add_done_callback(_unfinished.discard)


atexit.register(lambda: wait(_unfinished.copy(), EXIT_SECONDS))
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unfinished.clear)


class Breaker(ForkSafe):
    """Gives calls a deadline. After a slow failure it refuses them at once, until a probe in the background works.

    A quick failure costs the caller nothing, so the next call simply tries again.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._fault: str | None = None
        self._probes: list[Future[None]] = []
        self._probed_at = 0.0

    def call(
        self, job: Callable[[], T], probe: Callable[[], object] | None, seconds: float = 0, most: float = math.inf
    ) -> T:
        """The job's result. Raises its error, or `TimeoutError`. With no probe, it is tried whatever came before."""
        if probe and self._fault:
            # The short wait lets the first call after a quiet spell succeed, if all is well again.
            wait(self._start(probe), SLOW_SECONDS)
            if fault := self._fault:
                raise TimeoutError(fault)
        start, seconds = time.monotonic(), min(max(seconds, self._timeout), most)
        future = in_thread(job)
        if not wait([future], seconds).done:
            self._fault = fault = f"no answer within {seconds:g} s"
            raise TimeoutError(fault)
        error = future.exception()
        slow = time.monotonic() - start > SLOW_SECONDS
        self._fault = (str(error) or type(error).__name__) if error and slow else None
        return future.result()

    def _start(self, probe: Callable[[], object]) -> list[Future[None]]:
        """Start a probe if one is due. They grow rarer as stuck ones pile up."""

        def attempt() -> None:
            start = time.monotonic()
            probe()
            if time.monotonic() - start < self._timeout:
                self._fault = None

        with self._lock:
            self._probes = [each for each in self._probes if not each.done()]
            if time.monotonic() - self._probed_at < RETRY_SECONDS * (1 + len(self._probes)):
                return []
            self._probed_at = time.monotonic()
            self._probes.append(in_thread(attempt))
            return self._probes[-1:]
