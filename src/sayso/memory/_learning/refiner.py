"""Revise what was learned offline by a model's reading of the same turn, in the background."""

from __future__ import annotations

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent import futures
from dataclasses import replace
from typing import NamedTuple

from sayso._threads import in_thread
from sayso.memory._forks import ForkSafe
from sayso.memory._learning.by_model import ModelStatement, read_turn
from sayso.memory._recall.indexer import Indexer
from sayso.memory._recall.search import Search
from sayso.memory._records import Correction, User
from sayso.memory._stores import reads
from sayso.memory._stores.base import Store
from sayso.memory._stores.entries import prepare, scope_of
from sayso.memory._stores.writes import ScopeWriter, writing
from sayso.memory._times import moment_of
from sayso.models import Model

logger = logging.getLogger("sayso.memory")

MAX_WAITING = 1_000
_RELEVANT, _LATEST = 8, 6


class Job(NamedTuple):
    """One turn, ready for storage, and what was stored from it.

    Attributes:
        stored: The worker brings this list up to date.
        explicit: The caller stored it, so it stays active whatever the model thinks.
    """

    user: User
    turn: Correction
    stored: list[Correction]
    explicit: bool = False


class Refiner(ForkSafe):
    """One worker takes the turns in order, since a later one may supersede an earlier one."""

    def __init__(
        self, model: Model, store: Store, indexer: Indexer, search: Search, redact: Callable[[str], str]
    ) -> None:
        self._model, self._store, self._indexer, self._search, self._redact = model, store, indexer, search, redact
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._waiting: deque[Job] = deque()
        self._current: Job | None = None
        self._worker: futures.Future[None] | None = None

    def submit(self, job: Job) -> None:
        """Queue a turn. If too many wait, its offline result stands."""
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                logger.warning("The memory's model is %d turns behind, so this one is not sent to it.", MAX_WAITING)
                return
            self._waiting.append(job)
            self._worker = self._worker or in_thread(self._work)

    def wait(self, seconds: float | None) -> bool:
        """Whether the queue was worked off in time."""
        worker = self._worker
        return worker is None or bool(futures.wait([worker], seconds).done)

    def cancel(self, user: User) -> None:
        """Store nothing more from the turns of a user who is being forgotten."""
        with self._lock:
            self._waiting = deque(job for job in self._waiting if job.user != user)
            if self._current and self._current.user == user:
                self._current = None

    def _work(self) -> None:
        while job := self._next():
            try:
                self._refine(job)
            except Exception as error:
                logger.warning("The memory's model gave no reading, so the offline one stands: %s", error)

    def _next(self) -> Job | None:
        with self._lock:
            self._current = self._waiting.popleft() if self._waiting else None
            self._worker = self._current and self._worker
            return self._current

    def _refine(self, job: Job) -> None:
        known = self._known(job)
        readings = read_turn(self._model, job.turn, known)
        if not (readings or job.stored):
            return
        with writing(self._store, job.user) as writer:
            if self._current is not job:
                raise LookupError("the user was forgotten meanwhile.")
            changed = self._apply(writer, job, readings)
            created = {row.id: row.created for row in (*changed, *job.stored)}
            job.stored[:] = [replace(writer.with_history(id), created=new) for id, new in created.items()]
        self._indexer.embed_new(job.user, changed, wait=True)

    def _known(self, job: Job) -> list[Correction]:
        """The earlier statements that this turn may bear on, with those that it has superseded offline."""
        found = self._search.run(job.turn.text, [job.user], _RELEVANT, wait=True)
        ids = {match.id for match in (*found.matches, *found.standing)}.union(*(row.supersedes for row in job.stored))
        with self._store.read() as db:
            scope = scope_of(job.user)
            rows = reads.select(db, scope, f"state = 'active' ORDER BY id DESC LIMIT {_LATEST}", [])
            rows += reads.select(db, scope, f"id IN ({', '.join(map(str, [0, *ids]))}) AND {reads.KEPT}", [])
        own, said = {row.id for row in job.stored}, moment_of(job.turn.timestamp)
        earlier = {row.id: row for row in rows if row.id not in own and moment_of(row.timestamp) <= said}
        return [earlier[id] for id in sorted(earlier)]

    def _apply(self, writer: ScopeWriter, job: Job, readings: list[ModelStatement]) -> list[Correction]:
        """Store the model's reading. What it does not confirm goes to review, and is never erased."""
        # If a person has edited one of the rows meanwhile, the model's reading is dropped.
        left = [row for row in job.stored if _words(writer.row(row.id)) == _words(row)]
        if len(left) < len(job.stored) or (job.explicit and not readings):
            return []
        for row in left:
            writer.release(row.id)
        changed = []
        for reading in readings[:1] if job.explicit else readings:
            same = next((row for row in left if _overlap(row.text, reading.quote)), None)
            left = [row for row in left if row is not same]
            changed.append(row := self._store_reading(writer, job, reading, same and writer.row(same.id)))
            for old in reading.supersedes if row.state == "active" and row.kind != "one_off" else ():
                writer.follow(old, row.id, supersede=not row.expires)
        for row in map(writer.row, (row.id for row in left)):
            writer.change(row, replace(row, state="pending") if row.state == "active" else row)
        return changed

    def _store_reading(
        self, writer: ScopeWriter, job: Job, reading: ModelStatement, same: Correction | None
    ) -> Correction:
        lesson = prepare(replace(job.turn, lesson=self._redact(reading.lesson))).lesson
        state = "pending" if reading.kind == "one_off" and not job.explicit else job.turn.state
        if same is None:
            entry = replace(job.turn, text=reading.quote, kind=reading.kind, lesson=lesson, state=state)
            return writer.put([entry], explicit=False)[0]
        state = same.state if same.state == "superseded" else state
        return writer.change(same, replace(same, kind=reading.kind, lesson=same.lesson or lesson, state=state))


def _words(row: Correction) -> tuple[str, str, str]:
    return row.text, row.lesson, row.kind


def _overlap(text: str, quote: str) -> bool:
    text = " ".join(text.split())
    return quote in text or text in quote
