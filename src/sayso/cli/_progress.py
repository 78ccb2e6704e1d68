"""Show on standard error how far a long command has come."""

from __future__ import annotations

import shutil
import sys
import time

from sayso._terminal import counted
from sayso.cli._io import warn

_BAR_CHARS = 24
_REDRAW_SECONDS, _QUIET_SECONDS = 0.1, 5.0


class ProgressLine:
    """A bar on a terminal, and elsewhere a line every few seconds. `close` wipes the bar.

    rich's bar runs a thread, and the audit forks its workers only from a process that has none.
    """

    def __init__(self, title: str, noun: str) -> None:
        self._title, self._noun, self._live = title, noun, sys.stderr.isatty()
        self._shown, self._width = time.monotonic(), 0

    def __call__(self, done: int, total: int, detail: str = "") -> None:
        if time.monotonic() - self._shown < (_REDRAW_SECONDS if self._live else _QUIET_SECONDS):
            return
        self._shown = time.monotonic()
        line = f"{self._title}: {done:,} of {counted(total, self._noun)}{detail}"
        if self._live:
            bar = "#" * (_BAR_CHARS * done // max(total, 1))
            line = f"[{bar:{_BAR_CHARS}}] {line}"[: shutil.get_terminal_size().columns - 1]
            self._width = len(line)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        """Print a warning on a line of its own."""
        self.close()
        warn(message)

    def close(self) -> None:
        if self._width:
            print(f"\r{' ' * self._width}\r", end="", file=sys.stderr, flush=True)
            self._width = 0
