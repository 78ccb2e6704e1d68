"""Keep a thread's requests growing only at the end, though its visible history has no guidance and no rejected draft.

Whatever the model was sent and the history does not show is recorded on the reply that followed, and put back into
each later request. Providers cache by prefix, and Claude refuses a thinking block whose prefix has changed.
"""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from sayso._packing import pack, unpack
from sayso.review._turn import TurnState

M = TypeVar("M")

# A reply keeps its packed `HiddenText` under RECORD. MARK is a hash of all the hidden text up to that reply, which
# shows whether its signed thinking still matches the request.
RECORD, MARK = "sayso_sent", "sayso_mark"

_UNBOUND = "bound to a different conversation"


@dataclass
class HiddenText:
    """What the model was sent before a reply, beside the visible history.

    Attributes:
        note: Guidance and anchor, added to the user's latest turn.
        before: Rejected drafts and the answers to them, in the framework's own JSON form.
        mark: The hash of all the hidden text that came before this.
        restart: The thinking of all earlier replies was left out.
        as_text: The reply is a draft that is in `before` too, so only its text may be sent again.
        turn: The state of an unfinished turn, for a host that has no other place for it.
    """

    note: str = ""
    before: list[dict[str, Any]] = field(default_factory=list)
    mark: str = ""
    restart: bool = False
    as_text: bool = False
    turn: dict[str, Any] | None = None

    def pack(self) -> str:
        """An empty string when nothing was hidden."""
        fields = {name: value for name, value in vars(self).items() if value}
        return pack(fields) if fields.keys() - {"mark"} else ""

    @classmethod
    def unpack(cls, record: str) -> HiddenText:
        return cls(**unpack(record))


class Replay(ABC, Generic[M]):
    """The requests of one model step. A subclass knows one framework's messages.

    Attributes:
        messages: What to send. `add_note` and `add` extend it.
        notes: Every note in it, none of which is evidence.
        hidden: What this step has added, which `stamp` records on its reply.
    """

    def __init__(self, history: Iterable[M], turn: TurnState) -> None:
        self.messages: list[M] = []
        self.notes: list[str] = []
        self._turn, self._mark = turn, ""
        for message in history:
            record, mark = self._read(message)
            if record:
                message = self._put_back(record, message)
            # A caller may keep a reply and lose the records, and thinking that was bound to them would be refused.
            self.messages.append(self._as_sent(message, thinking=mark == self._mark))
        self.hidden = HiddenText(mark=self._mark)

    def add_note(self) -> None:
        """Send the turn's anchor and guidance with the user's words, unless an earlier step did."""
        turn = self._turn
        parts = filter(None, (turn.anchor, turn.guidance))
        owed = [part for part in parts if not (turn.noted and any(part in note for note in self.notes))]
        if owed:
            self.hidden.note, turn.noted = "\n\n".join(owed), True
            if self._note(self.hidden.note):
                self.restart()

    def add(self, messages: Iterable[M]) -> None:
        """Extend the request with messages that the history will not show."""
        for message in messages:
            self.messages.append(message)
            self.hidden.before.append(self._dump(message))

    def restart(self) -> None:
        """Leave out all earlier thinking, now and in later requests."""
        self.hidden.restart = True
        self._drop_thinking()

    def recovers_from(self, error: BaseException) -> bool:
        """Whether to send the request again, because it was refused for thinking that is now left out."""
        if self.hidden.restart or _UNBOUND not in str(error):
            return False
        self._turn.degrade("thinking", "the history had changed since the model saw it, so its thinking was left out.")
        self.restart()
        return True

    def stamp(self, replies: Sequence[M]) -> list[M]:
        """The messages that this step adds to the history, with the record on the first."""
        record = self.hidden.pack()
        mark = _next_mark(self._mark, record) if record else self._mark
        if not mark:
            return list(replies)
        return [self._write(reply, "" if at else record, mark) for at, reply in enumerate(replies)]

    def _put_back(self, record: str, reply: M) -> M:
        try:
            hidden = HiddenText.unpack(record)
            before = self._load(hidden.before)
        except (ValueError, TypeError, KeyError) as error:
            self._turn.degrade("history", f"a message's {RECORD} could not be read ({type(error).__name__}).")
            return reply
        if hidden.note:
            self._note(hidden.note)
        if hidden.restart:
            self._drop_thinking()
        self.messages += [self._as_sent(message, thinking=hidden.mark == self._mark) for message in before]
        self._mark = _next_mark(self._mark, record)
        return self._as_text(reply) if hidden.as_text else reply

    def _note(self, note: str) -> bool:
        """Add a note to the user's latest turn, and say whether the model had replied since."""
        self.notes.append(note)
        at = next((at for at in reversed(range(len(self.messages))) if self._is_user(self.messages[at])), None)
        if at is None:
            self.messages += self._with_note(None, note)
            return False
        replied = at < len(self.messages) - 1
        self.messages[at : at + 1] = self._with_note(self.messages[at], note)
        return replied

    def _drop_thinking(self) -> None:
        self.messages = [self._as_sent(message, thinking=False) for message in self.messages]

    @abstractmethod
    def _read(self, message: M) -> tuple[str, str]:
        """A message's record and mark."""

    @abstractmethod
    def _write(self, message: M, record: str, mark: str) -> M:
        """A copy with the record, if any, and with the mark if it has signed thinking."""

    @abstractmethod
    def _as_sent(self, message: M, *, thinking: bool) -> M:
        """The message without what `_write` added, and with or without its signed thinking."""

    @abstractmethod
    def _as_text(self, message: M) -> M:
        """A reply with nothing but its text."""

    @abstractmethod
    def _is_user(self, message: M) -> bool: ...

    @abstractmethod
    def _with_note(self, message: M | None, note: str) -> list[M]:
        """What takes the place of a user's message, to carry the note."""

    @abstractmethod
    def _dump(self, message: M) -> dict[str, Any]: ...

    @abstractmethod
    def _load(self, rows: list[dict[str, Any]]) -> list[M]: ...


def _next_mark(mark: str, record: str) -> str:
    return hashlib.sha256(f"{mark}{record}".encode()).hexdigest()[:12]
