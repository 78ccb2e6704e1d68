"""The base classes for a kind of claim. docs/contributing.md shows how to add one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, ClassVar, Generic, NamedTuple, TypeVar

from sayso.gate._verdict import Ruling, Severity

if TYPE_CHECKING:
    from sayso.gate._english.grammar import Sentence
    from sayso.gate._english.sentences import Piece
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step


class BuiltIn(NamedTuple):
    """A row of the rule table: its severity, what it finds, what backs such a claim, and a draft that triggers it."""

    severity: Severity
    finds: str
    backed_by: str
    example: str


class Ambiguity(IntEnum):
    """What a run must show before some wording counts as a claim about it.

    "I sent the e-mail" always is a claim. "The lights are off" may just describe the world.
    """

    NONE = 0
    # It is a claim only in a run that called tools.
    NEEDS_RUN = 1
    # It is a claim only if a call, a tool or the user's request relates to it.
    NEEDS_CALL = 2


@dataclass(slots=True, unsafe_hash=True)
class Statement:
    """A claim before it is weighed. Equal statements in one draft are weighed once.

    Attributes:
        start: Its offset in the draft.
        end: The offset after it.
        ambiguity: Whether the wording may be about something other than this run.
        also: Further rules that the wording meets. They share its ruling.
        owns_digits: Its digits belong to a date or a citation, so later kinds must not read them as figures.
    """

    owns_digits: ClassVar[bool] = False

    rule: str
    start: int = field(compare=False)
    end: int = field(compare=False)
    ambiguity: Ambiguity = field(default=Ambiguity.NONE, kw_only=True)
    also: tuple[str, ...] = field(default=(), kw_only=True)


def unclaimed_text(sentence: Sentence, found: Sequence[Statement]) -> str:
    """The text of a sentence, with the statements that own their digits blanked out."""
    text = sentence.text
    for statement in found:
        if statement.owns_digits:
            start, end = statement.start - sentence.start, statement.end - sentence.start
            text = text[:start] + " " * (end - start) + text[end:]
    return text


S = TypeVar("S", bound=Statement)


class Kind(ABC, Generic[S]):
    """Finds and weighs one kind of claim. An instance reads one draft, so it may remember earlier sentences.

    Attributes:
        rules: Its rows of the rule table, by id.
        cues: Lower-case words. `find` gets only the sentences that have one. With None, it gets them all.
        wording_cues: The same for a check without evidence. If this is empty, the kind is then skipped.
        last_resort: It gives at most one finding, and only if the draft has no other.
        rests_on_any_text: Any text of any turn could back it, so it is `unchecked` if some text was not read. It is
            also a claim inside a text that the user asked for.
        needs_output: A call whose result the provider hid cannot support it.
        evidence: The run, or None in a check without evidence.
    """

    rules: ClassVar[Mapping[str, BuiltIn]]
    cues: ClassVar[frozenset[str] | None] = None
    wording_cues: ClassVar[frozenset[str]] = frozenset()
    last_resort: ClassVar[bool] = False
    rests_on_any_text: ClassVar[bool] = False
    needs_output: ClassVar[bool] = False

    def __init__(self, evidence: EvidenceIndex | None) -> None:
        self.evidence = evidence

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterable[S]:
        """The statements in a sentence of prose. `found` holds those of the kinds before this one."""
        return ()

    def find_in_raw(self, piece: Piece) -> Iterable[S]:
        """The statements in a piece of the draft as it was written, code blocks included."""
        return ()

    @abstractmethod
    def weigh(self, statement: S, evidence: EvidenceIndex) -> Ruling | None:
        """The ruling on a statement, or None if the evidence shows that it is no claim about this run."""

    def may_rest_on(self, statement: S, hidden: Step) -> bool:
        """Whether a result that the provider hid could have backed a statement."""
        return self.rests_on_any_text

    def awaits_rest(self, ruling: Ruling) -> bool:
        """Whether a later sentence could change a ruling. The statement is then weighed again when the draft ends."""
        return False

    def holds_in_requested_text(self, statement: S, request: str) -> bool:
        """Whether a statement is a claim even though the user asked only for a text, such as a story or a letter."""
        return self.rests_on_any_text
