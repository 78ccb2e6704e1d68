"""The `context=` of a run, which a `user=` function is given. Wrappers called inside the run inherit it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_context: ContextVar[object] = ContextVar("sayso_context", default=None)


def current_context() -> object:
    return _context.get()


@contextmanager
def run_context(context: object) -> Iterator[None]:
    token = _context.set(_context.get() if context is None else context)
    try:
        yield
    finally:
        _context.reset(token)
