"""From a user's words to stored corrections: redacted, given a kind and a state, and set against the earlier ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING, Literal, TypeAlias

from sayso._options import check_choice, check_type
from sayso.errors import InputError
from sayso.memory import _times as times
from sayso.memory._detection.detector import ACTIVE_CONFIDENCE
from sayso.memory._detection.episodes import Episode, last_episodes, last_turn
from sayso.memory._learning.revise import Reviser
from sayso.memory._recall.indexer import ROWS_PER_TRANSACTION, Indexer, batches
from sayso.memory._recall.search import Search
from sayso.memory._records import TEAM, Correction, Kind, User
from sayso.memory._stores.base import Store
from sayso.memory._stores.entries import MAX_TEXT_CHARS, prepare
from sayso.memory._stores.writes import writing
from sayso.memory._transfer.jsonl import SHARED_BY
from sayso.memory._wording.periods import lifetime_of
from sayso.memory._wording.statements import has_lesson, kind_of
from sayso.messages import MessagesLike

if TYPE_CHECKING:
    from sayso.memory._learning.refiner import Refiner
    from sayso.models import ModelLike

Capture: TypeAlias = Literal["auto", "review", "off"]
CAPTURES = ("auto", "review", "off")

_REDACTED_FIELDS = ("text", "prompt", "reply", "repair", "lesson")


class Learner:
    """Stores new corrections, whether they are added, mined, learned from a chat or imported."""

    def __init__(
        self,
        store: Store,
        indexer: Indexer,
        search: Search,
        *,
        capture: str,
        redact: Callable[[str], str] | None,
        model: ModelLike | None,
    ) -> None:
        check_choice("capture", capture, CAPTURES)
        check_type("redact", redact, Callable | None, "a function from text to text")
        self._store, self._indexer, self._capture, self._redact = store, indexer, capture, redact
        self.reviser = Reviser(store, search)
        self.refiner: Refiner | None = None
        if model is not None:
            from sayso.memory._learning import refiner
            from sayso.models import resolve_model

            self.refiner = refiner.Refiner(resolve_model(model), store, indexer, search, self.redacted)

    def redacted(self, text: str) -> str:
        """A text after the caller's `redact` function, if there is one."""
        if self._redact is None or not (isinstance(text, str) and text):
            return text
        if not isinstance(result := self._redact(text), str):
            raise InputError(f"redact must return text, not {type(result).__name__}.")
        return result

    def prepared(self, entry: Correction) -> Correction:
        texts = {name: self.redacted(getattr(entry, name)) for name in _REDACTED_FIELDS}
        return prepare(replace(entry, **texts))  # type: ignore[arg-type]

    def add(self, user: User, entry: Correction, kind: Kind | None, *, wait: bool) -> Correction:
        """Store a correction as active. If the caller names its kind, the model may not change that."""
        entry = self._with_meaning(entry)
        [stored] = self._keep(user, [prepare(replace(entry, kind=kind or entry.kind))], explicit=True, wait=wait)
        return stored if kind else self._refined(user, entry, [stored], wait=wait, explicit=True)[0]

    def record(self, user: User, episodes: Iterable[Episode], *, wait: bool) -> list[Correction]:
        entries = (self._entry(user, each) for each in episodes if each.correction.strip())
        stored = []
        for batch in batches(entries, ROWS_PER_TRANSACTION):
            for row in self._keep(user, batch, explicit=False, wait=wait):
                turn = replace(row, state=self._best_state(user))
                stored += self._refined(user, turn, [row], wait=wait) if row.created else [row]
        return stored

    def learn(self, user: User, messages: MessagesLike, *, wait: bool) -> list[Correction]:
        if self._capture == "off":
            return []
        entries = [self._entry(user, each) for each in last_episodes(messages)]
        entries = [self._if_it_reverses(user, entry, wait=wait) for entry in entries]
        stored = self._keep(user, entries, explicit=False, wait=wait, live=True) if entries else []
        if self.refiner and all(row.created for row in stored) and (said := last_turn(messages)):
            turn = replace(self._entry(user, said), state=self._best_state(user))
            return self._refined(user, turn, stored, wait=wait)
        return stored

    def take_in(self, records: Iterable[tuple[User, Correction]]) -> Counter[bool]:
        """Store the records of an import as they are, and count them by whether they were new."""
        created: Counter[bool] = Counter()
        links: dict[User, dict[int, int]] = {}
        for (owner, sharer), group in groupby(records, key=lambda record: (record[0], _sharer_of(*record))):
            for batch in batches((self.prepared(entry) for _, entry in group), ROWS_PER_TRANSACTION):
                rows = [replace(entry, followed_by=None, source="" if sharer else entry.source) for entry in batch]
                for entry, row in zip(batch, self._store_imported(owner, sharer, rows), strict=True):
                    created[row.created] += 1
                    if row.created and entry.followed_by:
                        links.setdefault(owner, {})[row.id] = entry.followed_by
        for owner, successors in links.items():
            with writing(self._store, owner) as writer:
                writer.link_by_words(successors)
        return created

    def _store_imported(self, owner: User, sharer: str | None, entries: list[Correction]) -> Iterable[Correction]:
        if sharer is None:
            return self._indexer.store(owner, entries, explicit=False, wait=True)
        with writing(self._store, TEAM) as writer:
            stored = writer.put(entries, explicit=False, shared_by=sharer)
        self._indexer.embed_new(TEAM, stored, wait=True)
        return stored

    def _if_it_reverses(self, user: User, entry: Correction, *, wait: bool) -> Correction:
        """Activate a pending statement that reverses a rule. Otherwise the guidance would keep the old rule."""
        if entry.state == "pending" and self._best_state(user) == "active":
            return replace(entry, state="active") if self.reviser.would_reverse(user, entry, wait=wait) else entry
        return entry

    def _best_state(self, user: User) -> Literal["active", "pending"]:
        return "pending" if user is TEAM or self._capture == "review" else "active"

    def _entry(self, user: User, episode: Episode) -> Correction:
        words = (episode.correction[:MAX_TEXT_CHARS], episode.prompt, episode.reply, episode.repair)
        origin = {"source": str(episode.source or ""), "timestamp": str(episode.timestamp or "")}
        entry = Correction(0, *words, bucket=episode.bucket, confidence=float(episode.confidence), line=episode.line)
        entry = self._with_meaning(replace(entry, **origin))  # type: ignore[arg-type]
        is_sure = entry.confidence >= ACTIVE_CONFIDENCE and entry.kind != "one_off" and has_lesson(entry.text)
        return replace(entry, state=self._best_state(user) if is_sure else "pending")

    def _with_meaning(self, entry: Correction) -> Correction:
        entry = self.prepared(entry)
        lifetime = None if entry.expires else lifetime_of(entry.text, times.moment_of(entry.timestamp).date())
        expires = times.expiry_of(lifetime, entry.timestamp) if lifetime else entry.expires
        return replace(entry, kind=kind_of(entry.text), expires=expires)

    def _keep(
        self, user: User, entries: list[Correction], *, explicit: bool, wait: bool, live: bool = False
    ) -> list[Correction]:
        stored = list(self._indexer.store(user, entries, explicit=explicit, wait=wait))
        changed = {row.id for row in stored if row.created or explicit}
        for at, (entry, row) in enumerate(zip(entries, stored, strict=True)):
            # In a live chat, the same words again are a new statement. In a log that is read again, they are not.
            if live and not row.created and entry.state == "active" and row.state in ("active", "superseded"):
                expires = entry.expires or ("" if times.has_expired(row.expires) else row.expires)
                again = replace(entry, count=0, kind=row.kind, expires=expires)
                with writing(self._store, user) as writer:
                    stored[at] = writer.put([again], explicit=True)[0]
                changed.add(row.id)
        return self.reviser.revise(user, stored, changed=changed)

    def _refined(
        self, user: User, turn: Correction, stored: list[Correction], *, wait: bool, explicit: bool = False
    ) -> list[Correction]:
        """Hand a turn to the model, if there is one. Only a caller who waits gets the rows as it left them."""
        if self.refiner is None:
            return stored
        from sayso.memory._learning.refiner import Job

        job = Job(user, turn, list(stored), explicit)
        self.refiner.submit(job)
        if not wait:
            return stored
        self.refiner.wait(None)
        return job.stored


def _sharer_of(owner: User, entry: Correction) -> str | None:
    return entry.source.removeprefix(SHARED_BY) if owner is TEAM and entry.source.startswith(SHARED_BY) else None
