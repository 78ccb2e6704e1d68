"""A limit on calls under way that threads and any number of event loops share."""

from __future__ import annotations

import asyncio
import threading
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future, wait
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from sayso.models._errors import ModelTimeoutError


class Slots:
    """A first-come semaphore. Neither `threading`'s nor `asyncio`'s serves both threads and several event loops.

    A waiting caller gives up only after `timeout` seconds in which no call succeeded, so a long queue that moves is
    fine. Behind a stalled model, the whole queue fails together instead of one timeout after another.
    """

    def __init__(self, size: int, timeout: float, name: str) -> None:
        self._size, self._timeout, self._name = size, timeout, name
        self._free = size
        self._queue: OrderedDict[Future[None], None] = OrderedDict()
        self._lock = threading.RLock()
        self._last_success = 0.0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._size, self._timeout, self._name)

    @contextmanager
    def hold(self) -> Iterator[None]:
        with self._ticket() as ticket:
            since = time.monotonic()
            while not ticket.done():
                wait([ticket], self._time_left(since))
            yield

    @asynccontextmanager
    async def ahold(self) -> AsyncIterator[None]:
        with self._ticket() as ticket:
            since = time.monotonic()
            if not ticket.done():
                turn = asyncio.wrap_future(ticket)
                while not ticket.done():
                    await asyncio.wait([turn], timeout=self._time_left(since))
            yield

    def _time_left(self, since: float) -> float:
        left = max(since, self._last_success) + self._timeout - time.monotonic()
        if left <= 0:
            raise ModelTimeoutError(f"{self._name} is busy: it has answered no call for {self._timeout:g} s.")
        return left

    @contextmanager
    def _ticket(self) -> Iterator[Future[None]]:
        """A place in the queue, done when its turn has come. It is given up on the way out, whatever happened."""
        ticket: Future[None] = Future()
        with self._lock:
            self._queue[ticket] = None
            self._admit()
        try:
            yield ticket
            self._last_success = time.monotonic()
        finally:
            with self._lock:
                if ticket in self._queue:
                    del self._queue[ticket]
                else:
                    self._free += 1
                    self._admit()

    def _admit(self) -> None:
        while self._free and self._queue:
            self._free -= 1
            self._queue.popitem(last=False)[0].set_result(None)
