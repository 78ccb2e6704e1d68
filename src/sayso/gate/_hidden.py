"""Allow for evidence that the model had and the gate has not: hidden results, and messages that were not read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sayso.gate._verdict import Ruling
from sayso.messages import NOT_RECORDED

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._kinds.base import Kind, Statement

_HIDDEN = "The provider did not show the result of a tool that it ran."
_UNREAD = "A part of the conversation could not be read."


def unless_hidden(kind: Kind[Any], statement: Statement, ruling: Ruling, evidence: EvidenceIndex) -> Ruling:
    """The ruling, or `unchecked` if a hidden result or an unread message could have changed it.

    A finding that points at visible evidence stands.
    """
    hidden = [evidence.steps[at] for at in evidence.hidden_steps]
    ref = ruling.pointer.ref if ruling.pointer else None
    by_hidden = any(ref == (step.call.id or str(step.index)) for step in hidden)
    if ruling.support == "supported":
        return Ruling("unchecked", _HIDDEN) if by_hidden and kind.needs_output else ruling
    if ref is not None and not by_hidden:
        return ruling
    if any(kind.may_rest_on(statement, step) for step in hidden):
        return Ruling("unchecked", _HIDDEN)
    if evidence.turn in evidence.unread_turns or (evidence.unread_turns and kind.rests_on_any_text):
        return Ruling("unchecked", _UNREAD)
    return ruling


def unseen_in(evidence: EvidenceIndex) -> str:
    """A sentence on what the model saw and the evidence lacks, or "" if nothing is missing."""
    if evidence.hidden_steps:
        return _HIDDEN
    if evidence.unread_turns:
        return _UNREAD
    if evidence.has_media:
        return "The conversation holds an image, a sound or a file that was not read."
    if any(step.result.content.startswith(NOT_RECORDED) for step in evidence.this_turn()):
        return "The log does not record what a tool returned."
    return ""
