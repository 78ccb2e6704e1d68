"""Decide whether this process scans the files itself, or starts workers."""

from __future__ import annotations

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path

from sayso._audit.scan import Results, read, scan
from sayso.gate import Gate

_MAX_DEFAULT_JOBS = 8
# Each worker loads the gate's patterns for itself, which on less than this costs more than the worker saves.
_BYTES_PER_WORKER = 16 << 20
_PACKING = 8  # About how much a compressed log grows.


def scan_all(files: Sequence[Path], format: str, gate: Gate, jobs: int | None) -> Generator[Results, None, None]:
    """Each file's results, which must be used up before the next are asked for."""
    jobs = jobs or worthwhile_jobs(files)
    if jobs < 2 or not files:
        yield from (scan(file, format, gate) for file in files)
    elif len(files) == 1:
        from sayso._audit.trace_workers import weigh_in_workers

        with closing(weigh_in_workers(read(files[0], format), gate, jobs)) as results:
            yield results
    else:
        from sayso._audit.workers import scan_in_workers

        yield from scan_in_workers(files, format, gate, min(jobs, len(files)))


def worthwhile_jobs(files: Sequence[Path]) -> int:
    """How many processes these files are worth, up to a number that memory can bear."""
    return max(1, min(_processors(), _MAX_DEFAULT_JOBS, sum(map(_size, files)) // _BYTES_PER_WORKER))


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _size(file: Path) -> int:
    try:
        return file.stat().st_size * (_PACKING if file.suffix in (".gz", ".zst") else 1)
    except OSError:
        return 0  # Scanning it reports the cause.
