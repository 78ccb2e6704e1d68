"""A statement that something was done."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto

from sayso.gate._data import word_lists
from sayso.gate._kinds.base import Statement

WORDS = word_lists("action")
OUTCOMES = WORDS["outcomes"]
WRITING_ACTS = WORDS["writing_acts"]
RULE_OF_ACT = {"commit": "commit_made", "push": "push_made", "pr": "pull_request_made", "deploy": "deploy_made"}


class VerbForm(Enum):
    """How a verb is used."""

    # OWN is "I sent it". BARE is "Sent the email".
    OWN = auto()
    BARE = auto()
    # In order: "It has been sent", "It was sent", "It is sent" and "Email sent".
    PERFECT = auto()
    PAST = auto()
    STATE = auto()
    TERSE = auto()

    @property
    def active(self) -> bool:
        """Whether the thing follows the verb."""
        return self in (VerbForm.OWN, VerbForm.BARE)


@dataclass(slots=True, unsafe_hash=True)
class ActionStatement(Statement):
    """Who did what to which things, and to how many. Words are in lower case.

    Attributes:
        act: A row of the table `acts` in `synonyms.toml`, or else the stem of the verb.
        thing: The phrase that names what was acted on.
        head: That phrase up to its first preposition.
        rest: The words of the clause after the verb.
        identifiers: The ids and file names in the clause.
        names: The capitalised words in the clause.
        count: How many things it says were acted on.
        total: It says "all", "every" or "each".
        own: The assistant says that it did this itself, so a lookup cannot back it.
        earlier: It says that this happened earlier.
        now: It says "now".
    """

    act: str
    verb: str
    form: VerbForm
    thing: tuple[str, ...] = ()
    head: tuple[str, ...] = ()
    rest: tuple[str, ...] = ()
    identifiers: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    count: int | None = None
    total: bool = False
    own: bool = False
    earlier: bool = False
    now: bool = False
