"""Let objects that hold locks, threads or connections survive `fork`, as pre-forking servers need."""

from __future__ import annotations

import os
import threading
import weakref

_lock = threading.Lock()
_living: weakref.WeakSet[ForkSafe] = weakref.WeakSet()
_paused: list[ForkSafe] = []


class ForkSafe:
    """A base whose `_reset` sets up the per-process state, at construction and again in each forked child."""

    def __init__(self) -> None:
        self._reset()
        with _lock:
            _living.add(self)

    def _reset(self) -> None:
        raise NotImplementedError

    def _pause(self) -> None:
        """Called in the parent before it forks."""

    def _resume(self) -> None:
        """Called in the parent after it has forked."""


def _before() -> None:
    _lock.acquire()
    _paused.extend(_living)
    for each in _paused:
        each._pause()


def _after(*, child: bool) -> None:
    while _paused:
        each = _paused.pop()
        (each._reset if child else each._resume)()
    _lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before, after_in_parent=lambda: _after(child=False), after_in_child=lambda: _after(child=True)
    )
