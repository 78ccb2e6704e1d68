"""The application's run that sayso is working in: its ids, its span and its LangSmith runs. No SDK is imported."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from typing import Any, NamedTuple


class HostRun(NamedTuple):
    """Every part may be missing.

    Attributes:
        span: The OpenTelemetry span that sayso's own belong under.
        traced: The LangSmith runs that get a verdict's tags.
    """

    run_id: str = ""
    thread_id: str = ""
    span: Any = None
    traced: tuple[Any, ...] = ()

    @property
    def ids(self) -> dict[str, str]:
        """The ids that are known, as a verdict carries them."""
        context = self.span and self.span.get_span_context()
        trace_id = f"{context.trace_id:032x}" if context and context.is_valid else ""
        ids = {"run_id": self.run_id, "thread_id": self.thread_id, "trace_id": trace_id}
        return {name: value for name, value in ids.items() if value}


Finder = Callable[[], HostRun]

_finders: list[Finder] = []
_resumed: ContextVar[HostRun | None] = ContextVar("sayso_host_run", default=None)


def finder(find: Finder) -> Finder:
    """Register an adapter's way to find its framework's current run."""
    _finders.append(find)
    return find


def current_run() -> HostRun:
    """What the frameworks know of the run, and then what the tracing SDKs do. It never raises."""
    if resumed := _resumed.get():
        return resumed
    found = HostRun()
    for find in (*_finders, _from_langsmith, _from_opentelemetry):
        with suppress(Exception):
            found = HostRun._make(known or more for known, more in zip(found, find(), strict=True))
    return found


def lasting_run() -> HostRun:
    """The current run, to go on with later. An instrumentor's span may come to stand for another once it has ended."""
    run = current_run()
    trace = sys.modules.get("opentelemetry.trace")
    return run._replace(span=trace.NonRecordingSpan(run.span.get_span_context())) if trace and run.span else run


@contextmanager
def within(run: HostRun) -> Iterator[None]:
    """Work in a run that is no longer current, as when its stream is read after the call has returned."""
    token = _resumed.set(run)
    try:
        with sys.modules["opentelemetry.trace"].use_span(run.span) if "trace_id" in run.ids else nullcontext():
            yield
    finally:
        _resumed.reset(token)


def _from_langsmith() -> HostRun:
    helpers = sys.modules.get("langsmith.run_helpers")
    if (run := helpers and helpers.get_current_run_tree()) is None:
        return HostRun()
    thread = next(filter(None, map(run.metadata.get, ("thread_id", "session_id", "conversation_id"))), "")
    return HostRun(str(run.trace_id), str(thread), traced=(run,))


def _from_opentelemetry() -> HostRun:
    trace = sys.modules.get("opentelemetry.trace")
    return HostRun(span=trace and trace.get_current_span())
