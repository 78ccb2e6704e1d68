"""Store the corrections in log files, reading each file only when it has changed."""

from __future__ import annotations

import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sayso._version import __version__
from sayso.memory._detection.episodes import Episode, find_episodes
from sayso.messages import Conversation

if TYPE_CHECKING:
    from sayso.memory._memory import Memory

_BATCH = 200


@dataclass(slots=True)
class MiningCounts:
    """What mining has seen. Each correction that is found is new and `active`, new and `pending`, or `known`."""

    conversations: int = 0
    user_turns: int = 0
    active: int = 0
    pending: int = 0
    known: int = 0


class Miner:
    """Mines files into one user's memory. It stores in batches, and the last one when its `with` block ends.

    A file that was mined as another `format` counts as changed. With `keep_ids`, `ids` has every correction found.
    """

    def __init__(self, memory: Memory, user: str, format: str = "auto", *, keep_ids: bool = False) -> None:
        self._memory, self._user, self._format, self._keep_ids = memory, user, format, keep_ids
        self.tally = MiningCounts()
        self.ids: set[int] = set()
        self._found: list[Episode] = []
        self._finished: dict[Path, dict[str, str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._flush()

    def changed(self, paths: Iterable[Path]) -> Iterator[Path]:
        """The files that are not just as they were when they were last mined to their end."""
        for folder, files in groupby(paths, key=lambda path: path.parent):
            marks = self._marks_in(folder)
            yield from (path for path in files if marks.get(path.name, "") != self._mark(path))

    def mine(self, path: Path, conversations: Iterable[Conversation]) -> int | None:
        """Take the corrections in a file's conversations, which must be read lazily.

        A file that breaks off still gives what came before. It gets no mark, and is tried again on the next run.

        Returns:
            How many lines the reader skipped, or None if the file held no conversation.
        """
        # Taken first, so that what is appended during the read makes the file count as changed.
        mark = self._mark(path)
        skipped: int | None = None
        for conversation in conversations:
            skipped = (skipped or 0) + conversation.skipped_lines
            if new := conversation.messages[conversation.replayed :]:
                self.tally.conversations += 1
                self.tally.user_turns += sum(message.role == "user" for message in new)
                self._found += find_episodes(conversation)
            if len(self._found) >= _BATCH:
                self._flush()
        if mark is not None and skipped is not None:
            self._finished.setdefault(path.parent, {})[path.name] = mark
        return skipped

    def _flush(self) -> None:
        found, finished, self._found, self._finished = self._found, self._finished, [], {}
        # Corrections are stored before marks. After a crash between the two, the file is then mined again.
        self._store(found)
        for folder, marks in finished.items():
            self._memory.set_file_mark(folder, self._user, self._marks_in(folder) | marks)

    def _marks_in(self, folder: Path) -> dict[str, str]:
        """One stored value holds a whole folder's marks, since a commit costs more than reading a log."""
        return self._memory.file_mark(folder, self._user) or {}

    def _store(self, episodes: list[Episode]) -> None:
        for stored in self._memory.record(episodes, user=self._user):
            if not stored.created:
                self.tally.known += 1
            elif stored.state == "active":
                self.tally.active += 1
            else:
                self.tally.pending += 1
            if self._keep_ids:
                self.ids.add(stored.id)

    def _mark(self, path: Path) -> str | None:
        """None for a pipe or a missing file. The version is part of it because a new detector finds other turns."""
        try:
            status = path.stat()
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        return f"{status.st_size} {status.st_mtime_ns} {self._format} {__version__}"
