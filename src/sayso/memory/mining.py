"""Store the corrections in log files, reading each file only when it has changed."""

from __future__ import annotations

import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sayso import __version__
from sayso.memory.episodes import Episode, find_episodes
from sayso.messages import Conversation

if TYPE_CHECKING:
    from sayso.memory.core import Memory

_BATCH = 200


@dataclass(slots=True)
class Tally:
    """What mining has seen. Each correction that is found is new and `active`, new and `pending`, or `known`."""

    conversations: int = 0
    user_turns: int = 0
    active: int = 0
    pending: int = 0
    known: int = 0


class Miner:
    """Mines files into one user's memory.

    Args:
        memory: Where corrections and file marks are kept.
        user: Whose they are.
        format: The format that the files are read as. A file that was mined as another counts as changed.
        keep_ids: Whether to collect in `ids` every correction that is found, new or not.
    """

    def __init__(self, memory: Memory, user: str, format: str = "auto", *, keep_ids: bool = False) -> None:
        self._memory, self._user, self._format, self._keep_ids = memory, user, format, keep_ids
        self.tally = Tally()
        self.ids: set[int] = set()

    def is_unchanged(self, path: Path) -> bool:
        """Whether the file is just as it was when it was last mined to its end."""
        mark = self._mark(path)
        return mark is not None and mark == self._memory.file_mark(path, self._user)

    def mine(self, path: Path, conversations: Iterable[Conversation]) -> int | None:
        """Store the corrections in a file's conversations, which must be read lazily.

        Returns:
            How many lines the reader skipped, or None if the file held no conversation.
        """
        # Taken first, so that what is appended during the read makes the file count as changed.
        mark = self._mark(path)
        skipped: int | None = None
        found: list[Episode] = []
        try:
            for conversation in conversations:
                skipped = (skipped or 0) + conversation.skipped_lines
                new = conversation.messages[conversation.replayed :]
                self.tally.conversations += bool(new)
                self.tally.user_turns += sum(message.role == "user" for message in new)
                found += find_episodes(conversation)
                if len(found) >= _BATCH:
                    batch, found = found, []
                    self._store(batch)
        finally:
            # A file that breaks off still gives what came before. It gets no mark, and is tried again.
            self._store(found)
        if mark is not None and skipped is not None:
            self._memory.set_file_mark(path, self._user, mark)
        return skipped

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

    def _mark(self, path: Path) -> list[int | str] | None:
        """None for a pipe or a missing file. The version is part of it because a new detector finds other turns."""
        try:
            status = path.stat()
        except OSError:
            return None
        return [status.st_size, status.st_mtime_ns, self._format, __version__] if stat.S_ISREG(status.st_mode) else None
