"""Run an audit."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from sayso._audit.masking import masked
from sayso._audit.merged_results import MergedResults
from sayso._audit.scan import Failure, Results, read, scan
from sayso._audit.summary import AuditSummary
from sayso.errors import SaysoError
from sayso.gate import Gate
from sayso.logs import group_logs

Progress = Callable[[int, AuditSummary], object]
_MAX_DEFAULT_JOBS = 8
# Each worker loads the gate's patterns for itself, which on less than this costs more than the worker saves.
_BYTES_PER_WORKER = 16 << 20
_PACKING = 8  # About how much a compressed log grows.


class Audit(NamedTuple):
    """The figures, and the merged results that hold every case."""

    summary: AuditSummary
    merged: MergedResults


@contextmanager
def audit(
    files: Sequence[Path],
    format: str = "auto",
    gate: Gate | None = None,
    *,
    jobs: int | None = 1,
    progress: Progress = lambda done, summary: None,
) -> Iterator[Audit]:
    """Audit these files. The result is the same for any number of `jobs`, and lasts as long as the `with` block.

    With `jobs` None, the size of the files and the number of processors decide.
    `progress` is called after each conversation and each file, with the number of files done and the counts so far.
    """
    summary = AuditSummary()
    try:
        with closing(MergedResults()) as merged:
            try:
                _scan_into(files, format, gate or Gate(), jobs, Audit(summary, merged), progress)
            except BrokenPipeError:
                raise
            except OSError as error:
                raise SaysoError(f"the audit could not go on: {error.strerror or error}.") from None
            summary.count(merged)
            yield Audit(summary, merged)
    except sqlite3.OperationalError as error:
        raise SaysoError(f"the audit's temporary file failed: {error}. TMPDIR names the folder for it.") from None


def _scan_into(
    files: Sequence[Path], format: str, gate: Gate, jobs: int | None, into: Audit, progress: Progress
) -> None:
    summary, tally = into.summary, into.summary.files
    ordered = list(chain.from_iterable(group_logs(files)))
    tally.found = len(ordered)
    with closing(scan_all(ordered, format, gate, jobs)) as scans:
        for done, (file, results) in enumerate(zip(ordered, scans, strict=True)):
            name, read, failed = masked(str(file)), False, False
            for result in results:
                if isinstance(result, Failure):
                    failed = True
                    tally.unreadable.append({"path": name, "cause": result.cause})
                    continue
                read = True
                summary.conversations += into.merged.add(result.turns)
                if result.skipped_lines:
                    tally.skipped_lines[name] = tally.skipped_lines.get(name, 0) + result.skipped_lines
                    tally.skipped_why.setdefault(name, result.skipped_why)
                progress(done, summary)
            tally.read += read
            tally.without_messages += not read and not failed
            progress(done + 1, summary)


def scan_all(files: Sequence[Path], format: str, gate: Gate, jobs: int | None) -> Generator[Results, None, None]:
    """Each file's results, from this process or from workers. They must be used up before the next are asked for."""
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
