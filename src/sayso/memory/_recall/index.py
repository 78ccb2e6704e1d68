"""One scope's vectors and keywords in memory, and the cache that keeps them in step with the store."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._forks import ForkSafe
from sayso.memory._stores import reads
from sayso.memory._stores.base import Store
from sayso.memory._stores.reads import IndexRow, ScopeVersion

Scores = NDArray[np.float32]

_BUCKET_CODES = {name: code for code, name in enumerate(BUCKETS)}
OTHER = _BUCKET_CODES["other"]
_INDEX_OVERHEAD_BYTES = 8_192
_FLOATS_IN_CPU_CACHE = 100_000


def quantize(vector: Scores) -> bytes:
    """A vector as signed bytes: a quarter of the size, and cosines that differ by about 0.001."""
    return bytes(np.rint(vector * (127 / max(float(np.abs(vector).max()), 1e-30))).astype(np.int8))


class _Column:
    """An array that grows at its end."""

    def __init__(self, dtype: type, *width: int) -> None:
        self.buffer: NDArray[Any] = np.empty((0, *width), dtype)
        self.values = self.buffer

    def extend(self, values: Any) -> None:
        start, end = len(self.values), len(self.values) + len(values)
        if end > len(self.buffer):
            self.buffer = np.empty((end + end // 4, *self.buffer.shape[1:]), self.buffer.dtype)
            self.buffer[:start] = self.values
        self.buffer[start:end] = values
        self.values = self.buffer[:end]


class _EmbedderVectors:
    """The vectors that one embedder made for one field, each with the position of its row."""

    def __init__(self, dimensions: int) -> None:
        self.matrix, self.scales, self.rows = _Column(np.int8, dimensions), _Column(np.float32), _Column(np.int32)

    def extend(self, packed: bytes, rows: list[int]) -> None:
        matrix = np.frombuffer(packed, np.int8).reshape(len(rows), -1)
        floats = matrix.astype(np.float32)
        self.matrix.extend(matrix)
        self.scales.extend(1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", floats, floats)), 1))
        self.rows.extend(rows)

    def cosines(self, query: Scores) -> Scores:
        matrix = self.matrix.values
        out, step = np.empty(len(matrix), np.float32), _FLOATS_IN_CPU_CACHE // len(query)
        for start in range(0, len(matrix), step):
            np.dot(matrix[start : start + step].astype(np.float32), query, out=out[start : start + step])
        out *= self.scales.values
        return out


class FieldIndex:
    """The corrections' own words, or their tasks."""

    def __init__(self) -> None:
        self.vectors: dict[str, _EmbedderVectors] = {}
        self.terms, self.ends = _Column(np.uint32), _Column(np.int64)

    def extend(self, store: Store, start: int, rows: list[tuple[str | None, bytes | None, bytes]]) -> None:
        self.ends.extend(len(self.terms.values) + np.cumsum([len(terms) // 4 for _, _, terms in rows]))
        self.terms.extend(np.frombuffer(b"".join(terms for _, _, terms in rows), "<u4"))
        for tag in {tag for tag, vector, _ in rows if tag and vector}:
            own = {start + at: vector for at, (each, vector, _) in enumerate(rows) if each == tag and vector}
            if tag not in self.vectors:
                self.vectors[tag] = _EmbedderVectors(int(tag.partition(":")[0]))
            self.vectors[tag].extend(store.unpack_vectors(list(own.values())), list(own))

    def cosines(self, query: Scores, tags: Collection[str]) -> Scores:
        """Each row's similarity to the query; 0 where no embedder with one of these tags made a vector."""
        out = np.zeros(len(self.ends.values), np.float32)
        for tag, vectors in self.vectors.items():
            if tag in tags:
                out[vectors.rows.values] = vectors.cosines(query)
        return out

    def cosines_to(self, row: int) -> Scores | None:
        """Each row's similarity to one of them, or None if that has no vector."""
        for tag, vectors in self.vectors.items():
            for at in np.flatnonzero(vectors.rows.values == row):
                return self.cosines(vectors.matrix.values[at] * vectors.scales.values[at], [tag])
        return None

    def rows_with(self, term: int) -> NDArray[np.intp]:
        """The positions of the rows that hold a keyword."""
        return np.searchsorted(self.ends.values, np.flatnonzero(self.terms.values == term), side="right")

    def terms_of(self, row: int) -> list[int]:
        ends = self.ends.values
        found: list[int] = self.terms.values[ends[row - 1] if row else 0 : ends[row]].tolist()
        return found

    def columns(self) -> list[_Column]:
        own = [column for each in self.vectors.values() for column in (each.matrix, each.scales, each.rows)]
        return [self.terms, self.ends, *own]


class ScopeIndex:
    """The active and superseded corrections of one scope. A changed row is marked dead, and appended anew."""

    def __init__(self, *, with_vectors: bool = True) -> None:
        self.version = ScopeVersion(0, 0)
        self.last_change: tuple[int, int, str] | None = None
        self.with_vectors = with_vectors
        self.ids, self.keys, self.alive = _Column(np.int64), _Column(np.int64), _Column(np.bool_)
        self.buckets, self.makers = _Column(np.int8), _Column(np.int16)
        self.text, self.task = FieldIndex(), FieldIndex()
        self._tags: dict[str | None, int] = {}
        self._census: dict[str | None, int] | None = None

    def apply(self, store: Store, rows: list[IndexRow]) -> None:
        self._census = None
        self.alive.values[np.isin(self.ids.values, [row.id for row in rows])] = False
        if not (rows := [row for row in rows if row.state in reads.SEARCHED]):
            return
        start = len(self.ids.values)
        self.ids.extend([row.id for row in rows])
        self.keys.extend([row.text_key for row in rows])
        self.alive.extend([True] * len(rows))
        self.buckets.extend([_BUCKET_CODES.get(row.bucket, OTHER) for row in rows])
        self.makers.extend([self._tags.setdefault(row.embedder, len(self._tags)) for row in rows])
        self.text.extend(store, start, [(row.embedder, row.text_vector, row.text_terms) for row in rows])
        self.task.extend(store, start, [(row.embedder, row.task_vector, row.task_terms) for row in rows])

    def census(self) -> dict[str | None, int]:
        """How many live rows each embedder has made vectors for; under `None`, how many have none."""
        if self._census is None:
            counts = np.bincount(self.makers.values[self.alive.values], minlength=len(self._tags))
            self._census = {tag: int(counts[code]) for tag, code in self._tags.items() if counts[code]}
        return self._census

    def made_by(self, tags: Collection[str]) -> NDArray[np.bool_]:
        """Which rows have vectors with one of these tags."""
        return np.array([tag in tags for tag in self._tags], dtype=np.bool_).take(self.makers.values)

    @property
    def size(self) -> int:
        """The bytes that it holds."""
        own = [self.ids, self.keys, self.alive, self.buckets, self.makers, *self.text.columns(), *self.task.columns()]
        return _INDEX_OVERHEAD_BYTES + sum(column.buffer.nbytes for column in own)


class _Slot:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.index: ScopeIndex | None = None
        self.size = 0


class IndexCache(ForkSafe):
    """The indexes of the scopes used last, within a budget of bytes. The two last used stay whatever their size."""

    def __init__(self, store: Store, budget: int) -> None:
        self._store, self._budget = store, budget
        super().__init__()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self.size = 0

    def drop(self, scope: str) -> None:
        with self._lock:
            if slot := self._slots.pop(scope, None):
                self.size -= slot.size

    @contextmanager
    def current(self, scope: str, version: ScopeVersion) -> Iterator[ScopeIndex]:
        """The scope's index, at least as new as the version, for this thread alone."""
        with self._lock:
            slot = self._slots.setdefault(scope, _Slot())
            self._slots.move_to_end(scope)
        with slot.lock:
            if slot.index is None or slot.index.version != version:
                # If loading fails half way, nothing half loaded is kept.
                index, slot.index = slot.index, None
                slot.index = self._refresh(scope, version, index)
                self._account(scope, slot, slot.index.size)
            yield slot.index

    def _refresh(self, scope: str, version: ScopeVersion, index: ScopeIndex | None) -> ScopeIndex:
        if index:
            alive = index.alive.values
            wasteful = len(alive) > 2 * np.count_nonzero(alive) + 1_000
            # If the last change that it saw is no longer there, the database was restored from a backup.
            if (
                wasteful
                or version.epoch != index.version.epoch
                or not reads.still_holds(self._store, index.last_change)
            ):
                index = None
        if index is None:
            index = ScopeIndex(with_vectors=self._vectors_fit(scope))
        for page in reads.changes(self._store, scope, index.version.revision, vectors=index.with_vectors):
            index.apply(self._store, page)
        index.version, index.last_change = version, reads.last_change(self._store, scope)
        return index

    def _vectors_fit(self, scope: str) -> bool:
        if not self._store.can_rank:
            return True
        tally = reads.tally(self._store, "embedder", scope)
        return sum(2 * int(tag.partition(":")[0]) * count for _, tag, count in tally if tag) < self._budget

    def _account(self, scope: str, slot: _Slot, size: int) -> None:
        with self._lock:
            if self._slots.get(scope) is slot:
                self.size += size - slot.size
                slot.size = size
            while self.size > self._budget and len(self._slots) > 2:
                self.size -= self._slots.popitem(last=False)[1].size
