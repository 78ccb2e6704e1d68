"""`Memory`: the one object through which corrections are stored and recalled."""

from __future__ import annotations

import builtins
import heapq
import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, Self

from sayso import _telemetry as telemetry
from sayso._options import check_int, check_number, check_type
from sayso.errors import InputError, SaysoError
from sayso.memory._breaker import TURN_SECONDS
from sayso.memory._detection.buckets import BUCKETS
from sayso.memory._embedding.embedders import Embedder, EmbedderLike
from sayso.memory._learning.learner import Capture, Learner
from sayso.memory._recall import guidance
from sayso.memory._recall.index import IndexCache
from sayso.memory._recall.indexer import Indexer
from sayso.memory._recall.search import Search, index_fault
from sayso.memory._records import TEAM, Correction, EmbedderError, Health, Imported, Kind, Recall, StoreError, User
from sayso.memory._stores import open_store, reads
from sayso.memory._stores.entries import digest, prepare, scope_of
from sayso.memory._stores.writes import ScopeWriter, writing
from sayso.memory._times import Expiry, expiry_of
from sayso.memory._transfer import jsonl as transfer

if TYPE_CHECKING:
    from sayso.memory._detection.episodes import Episode
    from sayso.messages import MessagesLike
    from sayso.models import ModelLike

logger = logging.getLogger("sayso.memory")

MAX_K = 1_000
_KEPT = ("active", "pending", "superseded")


class Memory:
    """Stores each user's corrections, and recalls those that bear on a new prompt.

    It is safe to share between threads and across a fork, and can be pickled.

    Args:
        location: A SQLite path, or a PostgreSQL URL or connection string. The default is `SAYSO_DB`, or else a file in
            the user's data folder. Nothing is opened until it is needed.
        embedder: `"default"`, `"ollama:NAME"`, a folder with an ONNX model, a function from a list of texts to their
            vectors, or LangChain or LlamaIndex embeddings. The default is `SAYSO_EMBEDDER`, or else MiniLM.
        threshold: The similarity at which a correction is relevant. The default depends on the embedder.
        max_guidance_chars: The size budget of the guidance.
        timeout: Seconds to wait for an embedder that does not run in this process.
        turn_timeout: Seconds that a wrapper waits for the memory in one turn, recall and capture together.
        download: Whether the default model may be downloaded.
        cache_mb: How much memory the vectors and keywords of recent users may take.
        capture: What is found in a live chat becomes active if it is clear (`"auto"`), always waits for review
            (`"review"`), or is not stored (`"off"`). The default is `SAYSO_CAPTURE`, or else `"auto"`.
        redact: A function from text to text, run on everything before it is stored, embedded or sent to `model`.
        model: Reads each turn in the background, in any language, and decides its kind, its lesson and what it
            supersedes. It takes whatever `sayso.assess` takes.

    Example:
        ```python
        memory = Memory("corrections.db")
        memory.add("No, use pnpm, not npm.", prompt="Install the dependencies.", user="ann")
        print(memory.recall("Install a package for dates.", user="ann").guidance)
        ```
    """

    def __init__(
        self,
        location: str | os.PathLike[str] | None = None,
        embedder: EmbedderLike | None = None,
        *,
        threshold: float | None = None,
        max_guidance_chars: int = 2_000,
        timeout: float = 5.0,
        turn_timeout: float = TURN_SECONDS,
        download: bool = True,
        cache_mb: float = 256,
        capture: Capture | None = None,
        redact: Callable[[str], str] | None = None,
        model: ModelLike | None = None,
    ) -> None:
        # This stays first, while the arguments are the only locals.
        self._arguments = {name: value for name, value in locals().items() if name not in ("self", "__class__")}
        self.turn_timeout = check_number("turn_timeout", turn_timeout, 0.001, 3_600)
        if threshold is not None:
            check_number("threshold", threshold, 0, 1)
        check_int("max_guidance_chars", max_guidance_chars, guidance.MIN_CHARS)
        check_number("cache_mb", cache_mb, 0, 2**20)
        if embedder is None:
            embedder = os.environ.get("SAYSO_EMBEDDER") or None
        self._max_chars = max_guidance_chars
        self._store = open_store(location)
        self._embedder = Embedder(embedder, timeout=timeout, download=download)
        self._indexer = Indexer(self._store, self._embedder)
        self._cache = IndexCache(self._store, int(cache_mb * 2**20))
        self._search = Search(self._store, self._embedder, self._indexer, self._cache, threshold)
        mode = capture or os.environ.get("SAYSO_CAPTURE") or "auto"
        self._learner = Learner(self._store, self._indexer, self._search, capture=mode, redact=redact, model=model)
        self._last_fault = ""

    @property
    def location(self) -> str:
        """The store's path, or its URL without the password."""
        return self._store.location

    def warm(self) -> None:
        """Load the embedder now, downloading it if need be. Raises `EmbedderError` if it does not work."""
        self._embedder.check(wait=True, insist=True)

    def add(
        self,
        correction: str,
        prompt: str = "",
        reply: str = "",
        repair: str = "",
        user: User = "default",
        *,
        bucket: str | None = None,
        lesson: str = "",
        kind: Kind | None = None,
        expires: Expiry | None = None,
        wait: bool = True,
    ) -> Correction:
        """Store a correction, active at once. It is kept even if the embedder is down.

        Args:
            correction: The user's words.
            prompt: The task that was under way. It helps to recall the correction for a similar task.
            reply: The answer that was corrected.
            repair: The answer that followed.
            user: Whose correction it is, or `TEAM`.
            bucket: The sort of mistake, such as `"tool_choice"`. By default it is read from the words.
            lesson: One line that says what to do next time.
            kind: `"standing"`, `"topical"` or `"one_off"`. By default it is read from the words.
            expires: When it stops being recalled: a date, a time, or a `timedelta` from now.
            wait: If false, a missing model is downloaded in the background, and the vectors are made later.

        Raises:
            StoreError: It was not stored.
        """
        entry = Correction(0, correction, prompt, reply, repair, lesson, bucket or "", expires=expiry_of(expires or ""))
        return self._learner.add(user, entry, kind, wait=wait)

    def learn(self, messages: MessagesLike, user: User = "default", *, wait: bool = True) -> builtins.list[Correction]:
        """Store the correction or the preferences in a conversation's last user turn, as a wrapper does.

        Args:
            messages: The conversation so far.
            user: Whose turn it is.
            wait: If false, a download and the model's reading go on in the background.
        """
        return self._learner.learn(user, messages, wait=wait)

    def record(
        self, episodes: Iterable[Episode], user: User = "default", *, wait: bool = True
    ) -> builtins.list[Correction]:
        """Store detected episodes: active if confident, otherwise pending. Storing one again changes nothing.

        Episodes for `TEAM` are always pending. One that was rejected or forgotten stays so.
        """
        return self._learner.record(user, episodes, wait=wait)

    def recall(
        self, prompt: str, user: User = "default", k: int = 5, *, wait: bool = True, team: bool = True
    ) -> Recall:
        """The user's corrections that bear on a prompt. A fault is reported in the status, and never raised.

        Args:
            prompt: The new request.
            user: Whose corrections to search.
            k: The most matches to return.
            wait: If false, a missing model is downloaded in the background, and keywords are used meanwhile.
            team: Whether to search the shared scope too.
        """
        check_type("prompt", prompt, str, "a string")
        check_int("k", k, 1, MAX_K)
        started = time.perf_counter()
        try:
            result = self._search.run(self._learner.redacted(prompt), [user, TEAM] if team else [user], k, wait=wait)
        except StoreError as error:
            result = Recall("store_down", reason=str(error))
        if result.degraded and result.status != self._last_fault:
            logger.warning("Recall is degraded (%s). %s", result.status, result.reason)
        if result.status != "empty":
            self._last_fault = result.status
        fields = {"status": result.status, "matches": len(result.matches)}
        telemetry.record("recall", fields, seconds=time.perf_counter() - started, text=prompt)
        return guidance.with_guidance(result, self._max_chars)

    def list(
        self,
        user: User = "default",
        *,
        state: Literal["active", "pending", "superseded"] | None = None,
        bucket: str | None = None,
        limit: int | None = None,
    ) -> builtins.list[Correction]:
        """A user's corrections, oldest first: active and pending ones, unless a state is named."""
        if state not in (None, *_KEPT):
            raise InputError(f"state must be 'active', 'pending' or 'superseded', not {state!r}.")
        if bucket is not None and bucket not in BUCKETS:
            raise InputError(f"unknown bucket {bucket!r}. Choose from: {', '.join(BUCKETS)}.")
        if limit is not None:
            check_int("limit", limit, 0)
        return list(islice(self._rows(user, [state] if state else _KEPT[:2], bucket), limit))

    def get(self, id: int | str, user: User = "default") -> Correction:
        """One of the user's corrections. Raises `InputError` if the id is not one of theirs."""
        with self._store.read() as db:
            return reads.by_id(db, scope_of(user), id)

    def pending(self, user: User = "default") -> builtins.list[Correction]:
        """The corrections that wait for review."""
        return self.list(user, state="pending")

    def buckets(self, user: User = "default") -> dict[str, dict[str, int]]:
        """For each bucket, how many of the user's corrections are `active` and `pending`."""
        counts = {(state, name): count for state, name, count in reads.tally(self._store, "bucket", scope_of(user))}
        return {name: {state: counts.get((state, name), 0) for state in ("active", "pending")} for name in BUCKETS}

    def users(self) -> builtins.list[str]:
        """Every user for whom something is stored."""
        return [user for user in reads.users(self._store) if user is not TEAM]

    def edit(
        self,
        id: int | str,
        user: User = "default",
        *,
        text: str | None = None,
        prompt: str | None = None,
        lesson: str | None = None,
        bucket: str | None = None,
        kind: Kind | None = None,
        expires: Expiry | None = None,
    ) -> Correction:
        """Change the fields that are given. `expires=""` takes an expiry away."""
        words = {"text": text, "prompt": prompt, "lesson": lesson}
        fields = {name: given and self._learner.redacted(given) for name, given in words.items()}
        until = None if expires is None else expiry_of(expires)
        return self._change(id, user, share=False, **fields, bucket=bucket, kind=kind, expires=until)

    def restore(self, id: int | str, user: User = "default", *, keep_later: bool = False) -> Correction:
        """Bring a superseded correction back. What took its place becomes history, unless `keep_later`."""
        return self._learner.reviser.restore(user, id, keep_later=keep_later)

    def accept(
        self, id: int | str, user: User = "default", lesson: str | None = None, *, share: bool = False
    ) -> Correction:
        """Make a correction active. With `share`, its words, task and lesson are also copied to the team."""
        lesson = lesson and self._learner.redacted(lesson)
        return self._change(id, user, share=share and user is not TEAM, state="active", lesson=lesson)

    def reject(self, id: int | str, user: User = "default") -> None:
        """Erase something that was no correction. Mining will not store it again, and what it superseded is back."""
        with writing(self._store, user) as writer:
            writer.release(number := writer.get(id).id)
            writer.erase(number, "rejected")

    def forget(self, id: int | str, user: User = "default") -> int:
        """Erase a correction and every repeat of its words, and return how many there were."""
        with writing(self._store, user) as writer:
            ids = writer.repeats_of(writer.get(id))
            for each in ids:
                writer.erase(each, "forgotten")
        return len(ids)

    def forget_user(self, user: User) -> int:
        """Delete a user's id, corrections and file marks, and what they shared. Returns the number of corrections."""
        if self._learner.refiner:
            self._learner.refiner.cancel(user)
        if not reads.versions(self._store, [scope_of(user)]):
            return 0
        with writing(self._store, user) as writer:
            count = writer.drop_scope()
        self._cache.drop(scope_of(user))
        self._store.scrub()
        return count

    def export(self, user: User | None = "default") -> Iterator[str]:
        """The lines of a JSONL export of one user, or with `None` of everyone and the team."""
        for owner in reads.users(self._store) if user is None else [user]:
            sharers = reads.sharers(self._store) if owner is TEAM else {}
            for entry in self._rows(owner, _KEPT, None):
                successor = reads.successor(self._store, scope_of(owner), entry)
                yield transfer.to_line(entry, owner, successor, sharers.get(entry.id))

    def import_file(self, path: str | os.PathLike[str], user: User | None = None) -> Imported:
        """Store an export or a hermeneutic triples file. Importing it again adds nothing.

        Args:
            path: The file.
            user: Who gets the records. By default each goes to the user that it names, or else to `"default"`.

        Raises:
            InputError: The file cannot be used, or it is unclear whose its records are. Nothing was stored.
        """
        skipped = transfer.survey(path, user)
        records = (record for record in transfer.read_records(path) if not isinstance(record, str))
        owned = (
            (next(each for each in (user, named, "default") if each is not None), entry) for named, entry in records
        )
        created = self._learner.take_in(owned)
        return Imported(created[True], created[False], tuple(skipped))

    def reindex(
        self, user: User | None = None, *, everything: bool = False, progress: Callable[[int], object] | None = None
    ) -> int:
        """Embed what has no vectors or another embedder's, for one user or all. Returns how many were embedded.

        Args:
            user: Whose corrections to embed; by default everyone's.
            everything: Also embed those that seem up to date.
            progress: Called with the size of each finished batch.
        """
        self.warm()
        users = reads.users(self._store) if user is None else [user]
        return sum(self._indexer.reindex(each, everything, progress or (lambda count: None)) for each in users)

    def health(self) -> Health:
        """Check the store and the embedder. It never raises, and never waits for a download."""
        report = Health("ok", self.location, self._embedder.name)
        try:
            tally = reads.tally(self._store, "embedder")
        except SaysoError as error:
            return replace(report, status="store_down", reason=str(error))
        census = {tag: count for state, tag, count in tally if state == "active"}
        pending = sum(count for state, _, count in tally if state == "pending")
        report = replace(report, active=sum(census.values()), pending=pending, unembedded=census.get(None, 0))
        try:
            self._embedder.check(wait=False, insist=False)
        except EmbedderError as error:
            return replace(report, status="embedder_down", reason=str(error))
        status, reason, foreign = index_fault(census, self._embedder.tag)
        return replace(report, status=status, reason=reason, foreign=foreign)

    def file_mark(self, path: str | os.PathLike[str], user: User = "default") -> Any:
        """What `set_file_mark` last stored for this file and user, or `None`."""
        mark = reads.mark(self._store, scope_of(user), digest(os.path.abspath(path)))
        return None if mark is None else json.loads(mark)

    def set_file_mark(self, path: str | os.PathLike[str], user: User, mark: Any) -> None:
        """Keep a JSON value for a log file, by which mining can tell that it has not changed."""
        with writing(self._store, user) as writer:
            writer.set_mark(digest(os.path.abspath(path)), json.dumps(mark))

    def close(self, seconds: float = 60) -> None:
        """Give the model `seconds` to finish, stop other work, and close the connections. A later call reopens them."""
        if self._learner.refiner and not self._learner.refiner.wait(seconds):
            logger.warning("The memory was closed before its model had read every turn.")
        self._indexer.stop()
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __deepcopy__(self, memo: object = None) -> Self:
        return self

    __copy__ = __deepcopy__

    def __getstate__(self) -> dict[str, Any]:
        """The arguments, but for those that a worker's folder or environment could make mean something else."""
        if self.location == ":memory:":
            raise InputError('a ":memory:" store cannot be pickled: the copy would be empty. Give it a file.')
        return self._arguments | {"location": self._store.address, "embedder": self._embedder.spec}

    def __setstate__(self, arguments: dict[str, Any]) -> None:
        Memory.__init__(self, **arguments)

    def __repr__(self) -> str:
        return f"Memory({self.location!r}, embedder={self._embedder.name!r})"

    def _rows(self, user: User, states: Sequence[str], bucket: str | None) -> Iterator[Correction]:
        where = ("bucket = ?", [bucket]) if bucket else ("", [])
        pages = [reads.pages(self._store, scope_of(user), each, *where) for each in states]
        return iter(heapq.merge(*pages, key=lambda entry: entry.id))

    def _change(self, id: int | str, user: User, *, share: bool, **fields: Any) -> Correction:
        with writing(self._store, user) as writer:
            old = writer.get(id)
            if old.state == "superseded" and "state" in fields:
                raise InputError(f"correction {old.id} was superseded. Restore it instead.")
            given = {name: value for name, value in fields.items() if value is not None}
            new = writer.change(old, prepare(replace(old, **given)))
            copy = replace(new, reply="", repair="", source="", line=None, count=1, followed_by=None)
            shared = ScopeWriter(writer.db, TEAM).put([copy], explicit=True, shared_by=writer.scope) if share else []
        self._indexer.embed_new(user, [new], wait=True)
        self._indexer.embed_new(TEAM, shared, wait=True)
        if old.state != "pending":
            return new
        return self._learner.reviser.revise(user, [new], changed={new.id})[0]
