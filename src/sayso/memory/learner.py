"""From a user's words to stored corrections: redacted, given a kind and a state, and set against the earlier ones."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeAlias

from sayso.errors import InputError
from sayso.memory import times
from sayso.memory.detect import ACTIVE_CONFIDENCE
from sayso.memory.entries import MAX_TEXT_CHARS, prepare
from sayso.memory.episodes import Episode, last_episodes, last_turn
from sayso.memory.indexer import ROWS_PER_TRANSACTION, Indexer, batches
from sayso.memory.preferences.revise import Reviser
from sayso.memory.preferences.statements import has_lesson, kind_of, lifetime_of
from sayso.memory.records import TEAM, Correction, Kind, User
from sayso.memory.search import Search
from sayso.memory.stores.base import Store
from sayso.memory.stores.writes import writing
from sayso.messages import MessagesLike

if TYPE_CHECKING:
    from sayso.memory.preferences.refiner import Refiner

Capture: TypeAlias = Literal["auto", "review", "off"]
CAPTURES = ("auto", "review", "off")

_REDACTED_FIELDS = ("text", "prompt", "reply", "repair", "lesson")


class Learner:
    """Every way into the store."""

    def __init__(
        self,
        store: Store,
        indexer: Indexer,
        search: Search,
        *,
        capture: str,
        redact: Callable[[str], str] | None,
        model: object,
    ) -> None:
        if capture not in CAPTURES:
            raise InputError(f"capture must be one of {', '.join(CAPTURES)}, not {capture!r}.")
        if redact is not None and not callable(redact):
            raise InputError(f"redact must be a function from text to text, not {type(redact).__name__}.")
        self._store, self._indexer, self._capture, self._redact = store, indexer, capture, redact
        self.reviser = Reviser(store, search)
        self.refiner: Refiner | None = None
        if model is not None:
            from sayso.memory.preferences import refiner
            from sayso.models import resolve_model

            self.refiner = refiner.Refiner(resolve_model(model), store, indexer, search, self.redacted)

    def redacted(self, text: str) -> str:
        """A text after the caller's own function."""
        if self._redact is None or not (isinstance(text, str) and text):
            return text
        if not isinstance(result := self._redact(text), str):
            raise InputError(f"redact must return text, not {type(result).__name__}.")
        return result

    def prepared(self, entry: Correction) -> Correction:
        """A correction as it will be stored."""
        texts = {name: self.redacted(getattr(entry, name)) for name in _REDACTED_FIELDS}
        return prepare(replace(entry, **texts))  # type: ignore[arg-type]

    def add(self, user: User, entry: Correction, kind: Kind | None, *, wait: bool) -> Correction:
        """Store a correction that the caller vouches for. A kind that they name is not a model's to change."""
        entry = self._with_meaning(entry)
        [stored] = self._keep(user, [prepare(replace(entry, kind=kind or entry.kind))], explicit=True, wait=wait)
        return stored if kind else self._refined(user, entry, [stored], wait=wait, explicit=True)[0]

    def record(self, user: User, episodes: Iterable[Episode], *, wait: bool) -> list[Correction]:
        """Store detected episodes."""
        entries = (self._entry(user, each) for each in episodes if each.correction.strip())
        stored = []
        for batch in batches(entries, ROWS_PER_TRANSACTION):
            for row in self._keep(user, batch, explicit=False, wait=wait):
                turn = replace(row, state=self._best_state(user))
                stored += self._refined(user, turn, [row], wait=wait) if row.created else [row]
        return stored

    def learn(self, user: User, messages: MessagesLike, *, wait: bool) -> list[Correction]:
        """Store what the last turn of a live conversation says for later."""
        if self._capture == "off":
            return []
        entries = [self._entry(user, each) for each in last_episodes(messages)]
        entries = [self._if_it_reverses(user, entry, wait=wait) for entry in entries]
        stored = self._keep(user, entries, explicit=False, wait=wait, live=True) if entries else []
        if self.refiner and all(row.created for row in stored) and (said := last_turn(messages)):
            turn = replace(self._entry(user, said), state=self._best_state(user))
            return self._refined(user, turn, stored, wait=wait)
        return stored

    def _if_it_reverses(self, user: User, entry: Correction, *, wait: bool) -> Correction:
        """A doubtful statement counts if it reverses a rule, or the guidance would go on opposing the user."""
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
        lifetime = None if entry.expires else lifetime_of(entry.text)
        expires = times.expiry_of(lifetime, entry.timestamp) if lifetime else entry.expires
        return replace(entry, kind=kind_of(entry.text), expires=expires)

    def _keep(
        self, user: User, entries: list[Correction], *, explicit: bool, wait: bool, live: bool = False
    ) -> list[Correction]:
        stored = list(self._indexer.store(user, entries, explicit=explicit, wait=wait))
        changed = {row.id for row in stored if row.created or explicit}
        for at, (entry, row) in enumerate(zip(entries, stored, strict=True)):
            # In a live chat, the same words again are a new statement. In a log that is read again, they are not.
            if live and entry.state == "active" and (row.state == "superseded" or times.has_expired(row.expires)):
                with writing(self._store, user) as writer:
                    stored[at] = writer.put([entry], explicit=True)[0]
                changed.add(row.id)
        return self.reviser.revise(user, stored, changed=changed)

    def _refined(
        self, user: User, turn: Correction, stored: list[Correction], *, wait: bool, explicit: bool = False
    ) -> list[Correction]:
        """Hand a turn to the model, if there is one. Only a caller who waits gets the rows as it left them."""
        if self.refiner is None:
            return stored
        from sayso.memory.preferences.refiner import Job

        job = Job(user, turn, list(stored), explicit)
        if not wait:
            self.refiner.submit(job)
            return stored
        return self.refiner.refine_now(job)
