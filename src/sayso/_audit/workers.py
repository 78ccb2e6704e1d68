"""Scan files in other processes, and give their results in the order of the files.

A pool from the standard library would not do: when one of its workers dies, every waiting task is lost with it.
"""

from __future__ import annotations

import multiprocessing
import pickle
import signal
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from sayso._audit.scan import Failure, Results, Scanned, scan
from sayso.gate import Gate


def scan_in_workers(files: Sequence[Path], format: str, gate: Gate, jobs: int) -> Iterator[Results]:
    with tempfile.TemporaryDirectory(prefix="sayso-audit-") as folder:
        tasks = [(file, Path(folder, str(at))) for at, file in enumerate(files)]
        with closing(_Pool(tasks, jobs, format, gate)) as pool:
            yield from map(pool.results, range(len(files)))


class _Pool:
    """Workers that write each file's results to a file, so that those who run ahead take no memory."""

    def __init__(self, tasks: list[tuple[Path, Path]], jobs: int, format: str, gate: Gate) -> None:
        self._tasks, self._jobs, self._settings = tasks, jobs, (format, gate)
        self._waiting = deque(range(len(tasks)))
        self._processes: dict[Connection, Any] = {}
        self._busy: dict[Connection, int] = {}
        self._ended: dict[int, Failure | None] = {}

    def results(self, at: int) -> Iterator[Scanned | Failure]:
        self._collect(timeout=0)
        while at not in self._ended:
            self._collect(timeout=None)
        spool = self._tasks[at][1]
        if failure := self._ended.pop(at):
            yield failure
        else:
            with spool.open("rb") as file:
                while file.peek(1):
                    yield pickle.load(file)
        spool.unlink(missing_ok=True)

    def close(self) -> None:
        for link, process in self._processes.items():
            stop(link, process)

    def _collect(self, timeout: float | None) -> None:
        while self._waiting and len(self._processes) < self._jobs:
            link, process = start(_work, *self._settings)
            self._processes[link] = process
            self._assign(link)
        ready = wait(list(self._busy), timeout)
        for link in [link for link in self._busy if link in ready]:
            at = self._busy.pop(link)
            try:
                self._ended[at] = link.recv()
            except (EOFError, OSError):
                code = stop(link, self._processes.pop(link))
                self._ended[at] = Failure(f"the process that read it died (exit code {code})")
            else:
                self._assign(link)

    def _assign(self, link: Connection) -> None:
        if self._waiting:
            self._busy[link] = at = self._waiting.popleft()
            with suppress(OSError):  # A dead worker is noticed when its answer is awaited.
                link.send(self._tasks[at])


def start(work: Callable[..., None], *settings: object) -> tuple[Connection, Any]:
    """Run `work(link, *settings)` in a new process. Returns this end of the link, and the process."""
    # A fork saves the imports, but may inherit a lock that another thread holds.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    context: Any = multiprocessing.get_context("fork" if can_fork else "spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=work, args=(theirs, *settings), daemon=True)
    process.start()
    theirs.close()
    return ours, process


def stop(link: Connection, process: Any) -> int:
    """End a worker, and return its exit code."""
    process.kill()
    process.join()
    link.close()
    return int(process.exitcode)


def tasks_from(link: Connection) -> Iterator[Any]:
    """In a worker, what it is sent, for as long as its parent lives."""
    # Ctrl-C reaches the whole group, and the parent does the stopping.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    assert parent is not None
    while parent.sentinel not in wait([link, parent.sentinel]):
        yield link.recv()


def _work(link: Connection, format: str, gate: Gate) -> None:
    with suppress(EOFError, BrokenPipeError, ConnectionResetError):
        for path, spool in tasks_from(link):
            link.send(_save(scan(path, format, gate), spool))


def _save(results: Results, spool: Path) -> Failure | None:
    try:
        with spool.open("wb") as file:
            for result in results:
                pickle.dump(result, file)
    except OSError as error:
        return Failure(f"its results could not be kept in the temporary folder ({error.strerror or error})")
    return None
