"""Give corrections their vectors: as they are stored, or later if the embedder was away."""

from __future__ import annotations

import atexit
import logging
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import suppress
from itertools import islice
from typing import TypeVar

from sayso._threads import in_thread
from sayso.errors import SaysoError
from sayso.memory._embedding import minilm
from sayso.memory._embedding.embedders import Embedder, same_space
from sayso.memory._forks import ForkSafe
from sayso.memory._recall.index import quantize
from sayso.memory._records import Correction, EmbedderError, User
from sayso.memory._stores import reads
from sayso.memory._stores.base import Store
from sayso.memory._stores.entries import fingerprint, scope_of
from sayso.memory._stores.writes import PackedVectors, set_vectors, writing

T = TypeVar("T")
logger = logging.getLogger("sayso.memory")

ROWS_PER_TRANSACTION = 500
BATCH = 32
BACKGROUND_BATCH = 8
MAX_REFUSED = 1_000
_DIET = re.compile(r"allerg|intoleran|co?eliac|anaphyla", re.IGNORECASE)
CATCH_UP_SECONDS = 1.0


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


class Indexer(ForkSafe):
    """Embeds rows and stores the vectors. No fault of the embedder keeps a row from being stored."""

    def __init__(self, store: Store, embedder: Embedder) -> None:
        self._store, self._embedder = store, embedder
        self._refused: set[int] = set()
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._worker: futures.Future[None] | None = None
        self._stopping = False

    def store(self, user: User, entries: Iterable[Correction], *, explicit: bool, wait: bool) -> Iterator[Correction]:
        """Store corrections. New ones go in with their vectors, so that a recall meanwhile is not degraded."""
        scope = scope_of(user)
        for batch in batches(entries, ROWS_PER_TRANSACTION):
            active = {fingerprint(scope, entry): entry for entry in reversed(batch) if entry.state in reads.SEARCHED}
            with self._store.read() as db:
                known = reads.ids_of(db, list(active))
            vectors: dict[Correction, PackedVectors] = {}
            working = True
            try:
                self._compute([active[key] for key in reversed(active) if key not in known], vectors, wait, False)
            except EmbedderError as error:
                logger.info("Corrections are stored without vectors. %s", error)
                working = False
            with writing(self._store, user) as writer:
                stored = writer.put(batch, explicit=explicit, vectors=vectors)
            if working and known:
                self.embed_new(user, stored, wait=wait)
            yield from stored

    def embed(self, user: User, entries: list[Correction], *, wait: bool = True, insist: bool = False) -> int:
        """Embed stored corrections, and write their vectors in one transaction."""
        vectors: dict[Correction, PackedVectors] = {}
        try:
            self._compute(entries, vectors, wait, insist)
        finally:
            if vectors:
                set_vectors(self._store, scope_of(user), vectors)
        return len(vectors)

    def _compute(
        self, entries: list[Correction], into: dict[Correction, PackedVectors], wait: bool, insist: bool
    ) -> None:
        """Embed a batch at a time, each distinct text once. What was done before a failure is kept."""
        packed: dict[str, object] = {}
        for batch in batches(entries, BATCH):
            texts = dict.fromkeys(text for entry in batch for text in (self._own_words(entry), entry.prompt))
            if new := [text for text in texts if text.strip() and text not in packed]:
                vectors = map(quantize, self._embedder.embed(new, wait=wait, insist=insist))
                packed.update(zip(new, map(self._store.pack_vector, vectors), strict=True))
            for entry in batch:
                into[entry] = PackedVectors(
                    self._embedder.tag, packed[self._own_words(entry)], packed.get(entry.prompt)
                )

    def _own_words(self, entry: Correction) -> str:
        words = f"{entry.lesson}\n{entry.text}" if entry.lesson else entry.text
        # An allergy bears on every meal, though to the default embedder it is a medical matter.
        is_diet = self._embedder.name == minilm.REPOSITORY and _DIET.search(words[:500])
        return f"Recipe, dinner, meal, snack, restaurant.\n{words}" if is_diet else words

    def embed_new(self, user: User, entries: Iterable[Correction], *, wait: bool) -> None:
        """Embed what was just changed, if that can be done now. If not, a later recall does it."""
        active = {entry.id: entry for entry in entries if entry.state == "active"}
        try:
            self.embed(user, [active[id] for id in reads.unembedded(self._store, list(active))], wait=wait)
        except SaysoError as error:
            logger.info("Corrections were stored without vectors. %s", error)

    def reindex(self, user: User, everything: bool, progress: Callable[[int], object]) -> int:
        """Embed the rows that have no vectors, or another embedder's."""
        scope, done = scope_of(user), 0
        tags = {tag for state, tag, _ in reads.tally(self._store, "embedder", scope) if state in reads.SEARCHED}
        own = [tag for tag in tags if tag and not everything and same_space(tag, self._embedder.tag)]
        stale = f"(embedder IS NULL OR embedder NOT IN ({', '.join('?' * len(own))}))" if own else ""
        for batch in batches(self._searched(scope, stale, own), 4 * BATCH):
            done += self.embed(user, batch, insist=True)
            progress(len(batch))
        return done

    def catch_up(self, user: User, missing: int, *, wait: bool) -> None:
        """Fill in missing vectors: now if they are few, and otherwise in the background."""
        with self._lock:
            if self._worker and not self._worker.done():
                return
            worker = None
            if not wait or missing > 256:
                self._stopping = False
                worker = self._worker = in_thread(lambda: self._work(user))
        if not worker:
            self._fill(user, BATCH)
        elif missing <= BACKGROUND_BATCH:
            # Storing the vectors is a write, which a lock on the database can hold up for long.
            futures.wait([worker], CATCH_UP_SECONDS)

    def stop(self) -> None:
        """End the background work after its current batch."""
        if worker := self._worker:
            self._stopping = True
            futures.wait([worker], 2)
            self._stopping = not worker.done()

    def _searched(self, scope: str, condition: str, values: Sequence[str] = ()) -> Iterator[Correction]:
        for state in reads.SEARCHED:
            yield from reads.pages(self._store, scope, state, condition, values)

    def _work(self, user: User) -> None:
        # A daemon thread that is inside the ONNX runtime when Python exits can abort the process.
        atexit.register(self.stop)
        try:
            self._fill(user, BACKGROUND_BATCH)
        finally:
            atexit.unregister(self.stop)

    def _fill(self, user: User, size: int) -> None:
        rows = self._searched(scope_of(user), "embedder IS NULL")
        with suppress(SaysoError):
            for batch in batches((row for row in rows if row.id not in self._refused), size):
                if self._stopping:
                    return
                try:
                    self.embed(user, batch, wait=False)
                except EmbedderError:
                    self._one_by_one(user, batch)

    def _one_by_one(self, user: User, batch: list[Correction]) -> None:
        """Keep a text that a working embedder refuses from holding back the rest."""
        self._embedder.check(wait=False, insist=False)
        for entry in batch:
            try:
                self.embed(user, [entry], wait=False)
            except EmbedderError:
                self._embedder.check(wait=False, insist=False)
                if len(self._refused) >= MAX_REFUSED:
                    self._refused.clear()
                self._refused.add(entry.id)
