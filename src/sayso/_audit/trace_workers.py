"""Weigh the answers of one large file of traces in other processes, while this one goes on reading."""

from __future__ import annotations

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from sayso._audit.scan import Failure, Scanned, Unscanned, weigh_all
from sayso._audit.workers import start, stop, tasks_from
from sayso.gate import Gate

_BATCH_MESSAGES = 500

Batch = list[Unscanned | Failure]


def weigh_in_workers(
    read: Iterable[Unscanned | Failure], gate: Gate, jobs: int
) -> Generator[Scanned | Failure, None, None]:
    """The results in order. A worker has one batch at a time, and starts only when there is a batch for it."""
    workers: dict[Connection, Any] = {}
    busy: deque[Connection] = deque()
    try:
        for batch, is_full in _batches(read):
            if not (is_full or workers):
                yield from weigh_all(batch, gate)
                continue
            if len(workers) < jobs:
                link, process = start(_work, gate)
                workers[link], done = process, []
            else:
                done = (link := busy.popleft()).recv()
            link.send(batch)
            busy.append(link)
            yield from done
        for link in busy:
            yield from link.recv()
    except (EOFError, ConnectionError):
        yield Failure("a process that weighed its answers died")
    finally:
        for link, process in workers.items():
            stop(link, process)


def _batches(read: Iterable[Unscanned | Failure]) -> Iterator[tuple[Batch, bool]]:
    """Each batch, and whether it is worth a worker. An agent's session is not: it is long, and has few answers."""
    batch: Batch = []
    size = 0
    for one in read:
        batch.append(one)
        is_trace = isinstance(one, Unscanned) and bool(one.conversation.trace_id or one.conversation.thread_id)
        size += len(one.conversation.messages) if isinstance(one, Unscanned) else 0
        if size >= _BATCH_MESSAGES or not is_trace:
            yield batch, is_trace
            batch, size = [], 0
    yield batch, False


def _work(link: Connection, gate: Gate) -> None:
    with suppress(EOFError, ConnectionError):
        for batch in tasks_from(link):
            link.send(list(weigh_all(batch, gate)))
