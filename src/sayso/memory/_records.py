"""What the memory hands to its callers."""

from __future__ import annotations

import enum
from dataclasses import asdict, dataclass
from typing import Any, Final, Literal, TypeAlias

from sayso.errors import SaysoError


class StoreError(SaysoError):
    """The database cannot be used. The message names the cause."""


class EmbedderError(SaysoError):
    """The embedder gave no vectors. The message names the cause."""


class Team(enum.Enum):
    """The type of `TEAM`. It is no string, so no user id can be mistaken for it."""

    TEAM = enum.auto()


TEAM: Final = Team.TEAM
"""Pass this as `user` to read or write the corrections that every user shares."""

User: TypeAlias = str | Team
State: TypeAlias = Literal["active", "pending", "superseded", "rejected", "forgotten"]
Kind: TypeAlias = Literal["standing", "topical", "one_off"]
KINDS: Final[tuple[Kind, ...]] = ("standing", "topical", "one_off")
Status: TypeAlias = Literal["ok", "no_match", "empty", "indexing", "wrong_index", "embedder_down", "store_down"]


@dataclass(frozen=True, slots=True)
class Correction:
    """One stored correction.

    Attributes:
        id: Unique in the store, and never used again.
        text: The user's words, with secrets masked.
        prompt: The task that was under way.
        reply: The answer that was corrected.
        repair: The answer that followed.
        lesson: An optional line that says what to do next time.
        bucket: The sort of mistake, such as `tool_choice`.
        state: Only an active correction is recalled. A superseded one is history, and a rejected or forgotten one has
            no text left.
        confidence: The detector's score from 0 to 1. It is 1 for what was added by hand.
        count: How many times it was added.
        source, line: The log that it was mined from, and its line there.
        timestamp: When it was said or else stored, in ISO 8601.
        created: Whether the call that returned it also stored it for the first time.
        kind: A `standing` one is in every recall, a `topical` one where it is relevant, and a `one_off` in none.
        expires: When it stops being recalled, in ISO 8601, or `""`.
        followed_by: The id of the later statement that superseded it or, if it is still active, may conflict with it.
        supersedes: The ids that the call which returned it moved to history.
    """

    id: int
    text: str
    prompt: str = ""
    reply: str = ""
    repair: str = ""
    lesson: str = ""
    bucket: str = "other"
    state: State = "active"
    confidence: float = 1.0
    count: int = 1
    source: str = ""
    line: int | None = None
    timestamp: str = ""
    created: bool = False
    kind: Kind = "topical"
    expires: str = ""
    followed_by: int | None = None
    supersedes: tuple[int, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        """The stored fields, as plain JSON."""
        return {name: value for name, value in asdict(self).items() if name not in ("created", "supersedes")}


@dataclass(frozen=True, slots=True)
class Match:
    """A correction that bears on a prompt.

    Attributes:
        score: From 0 to 1; comparable within one recall.
        count: How many times the same words were stored, whatever the task.
        team: Whether it comes from the shared scope.
        timestamp: When it was said.
        id, text, bucket, prompt, lesson, kind, expires: As in `Correction`.
    """

    id: int
    text: str
    score: float
    bucket: str
    prompt: str = ""
    lesson: str = ""
    count: int = 1
    team: bool = False
    kind: Kind = "topical"
    timestamp: str = ""
    expires: str = ""

    def to_dict(self) -> dict[str, Any]:
        """The match as plain JSON."""
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Recall:
    """What `Memory.recall` found.

    Attributes:
        status: `ok`, `no_match` or `empty` when all is well; otherwise the fault. A degraded recall can still
            have matches, found by keywords.
        matches: The relevant ones, best first.
        guidance: A block to send with the user's turn, or `""`.
        reason: Why the status is not `ok`, or why keywords were used, in a sentence.
        standing: The latest standing ones, which are in the guidance whatever the prompt and the status.
        by_keywords: The embedder cannot read the prompt's script, so it was matched by its words.
    """

    status: Status
    matches: tuple[Match, ...] = ()
    guidance: str = ""
    reason: str = ""
    standing: tuple[Match, ...] = ()
    by_keywords: bool = False

    @property
    def degraded(self) -> bool:
        """Whether a fault may have cost matches."""
        return self.status not in ("ok", "no_match", "empty")

    def to_dict(self) -> dict[str, Any]:
        """The recall as plain JSON."""
        return {
            "status": self.status,
            "degraded": self.degraded,
            "reason": self.reason,
            "matches": [match.to_dict() for match in self.matches],
            "guidance": self.guidance,
            "standing": [match.to_dict() for match in self.standing],
            "by_keywords": self.by_keywords,
        }


@dataclass(frozen=True, slots=True)
class Health:
    """The state of the store and the embedder, over all users.

    Attributes:
        status: `ok`, or the gravest fault, named as in a recall.
        location: The store, without its password.
        embedder: The embedder's name.
        reason: Why the status is not `ok`, in a sentence.
        active, pending: How many corrections are in each of these states.
        unembedded: Active corrections that have no vectors yet.
        foreign: Active corrections whose vectors another embedder made.
    """

    status: Status
    location: str
    embedder: str
    reason: str = ""
    active: int = 0
    pending: int = 0
    unembedded: int = 0
    foreign: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The report as plain JSON."""
        return asdict(self)


@dataclass(frozen=True, slots=True)
class Imported:
    """What `Memory.import_file` did.

    Attributes:
        added: New corrections.
        known: Records that were stored, rejected or forgotten before.
        skipped: The cause for each record that could not be read.
    """

    added: int
    known: int
    skipped: tuple[str, ...] = ()
