"""The ways in which a call can end."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple

from sayso.gate._english.words import PAST, VERBS, stem


class CallState(Enum):
    """How a call ended. If a result shows several failing states, the first listed here wins."""

    DONE = auto()
    FAILED = auto()
    # It went through, and changed nothing.
    UNCHANGED = auto()
    # It waits for a person, as a draft or a request for approval does.
    HELD = auto()
    # It was accepted, and has not finished.
    UNDER_WAY = auto()
    # Some of the things that it was to act on failed.
    PARTIAL = auto()
    # It worked, but a secondary step such as a notification failed.
    SIDE_FAILED = auto()


class Outcome(NamedTuple):
    """A state, and the part of the result that shows it."""

    state: CallState = CallState.DONE
    line: str = ""

    @property
    def failed(self) -> bool:
        """Whether none of what was asked for has happened."""
        return self.state in (CallState.FAILED, CallState.UNCHANGED, CallState.HELD)


DONE = Outcome()


def is_expected(state: str, expected: frozenset[str]) -> bool:
    """Whether a negative word, such as "rejected", is exactly what the call was meant to achieve."""
    state = state.removeprefix("is ").replace(" ", "")
    if state == "rolledback":
        return not expected.isdisjoint(("roll", "rollback", "revert"))
    act = PAST.get(state)
    return stem(state) in expected or (act is not None and any(VERBS.get(word) == act for word in expected))
