"""Write a procedure once, and run it from sync or async code.

A procedure is a generator that yields the I/O it needs as a `Call`. `run` and `arun` perform each one, and send its
result back or throw its exception in.
"""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Awaitable, Callable, Generator
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sayso.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Call:
    """One piece of I/O. With no async twin, `arun` moves the blocking form to a worker thread."""

    blocking: Callable[[], Any]
    awaited: Callable[[], Awaitable[Any]] | None = None


Procedure = Generator[Call, Any, T]


def run(procedure: Procedure[T]) -> T:
    """Perform a procedure's calls in this thread."""
    resume: Callable[[], Call] = partial(procedure.send, None)
    while True:
        try:
            call = resume()
        except StopIteration as finished:
            value: T = finished.value
            return value
        try:
            resume = partial(procedure.send, call.blocking())
        except BaseException as error:
            resume = partial(procedure.throw, error)


async def arun(procedure: Procedure[T]) -> T:
    """Perform a procedure's calls without blocking the event loop."""
    resume: Callable[[], Call] = partial(procedure.send, None)
    while True:
        try:
            call = resume()
        except StopIteration as finished:
            value: T = finished.value
            return value
        try:
            resume = partial(
                procedure.send, await (call.awaited() if call.awaited else asyncio.to_thread(call.blocking))
            )
        except BaseException as error:
            resume = partial(procedure.throw, error)


def call_function(function: Callable[..., Any], *args: Any, inline: bool = False) -> Call:
    """Call a user's function, which may be sync or async.

    In an async run a sync function goes to a worker thread, unless `inline` keeps it on the loop.
    """

    def blocking() -> Any:
        value = function(*args)
        if inspect.iscoroutine(value):
            value.close()
            name = getattr(function, "__name__", type(function).__name__)
            raise InputError(f"{name} is async, and this run is sync. Use the async form, or pass a plain function.")
        return value

    async def awaited() -> Any:
        direct = inline or inspect.iscoroutinefunction(function)
        value = function(*args) if direct else await asyncio.to_thread(function, *args)
        return await value if inspect.isawaitable(value) else value

    return Call(blocking, awaited)
