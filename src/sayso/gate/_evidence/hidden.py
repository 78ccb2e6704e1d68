"""Allow for evidence that the model had and the gate has not: hidden results, and messages that were not read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sayso.gate._verdict import Ruling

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
        return evidence.cut(_HIDDEN) if by_hidden and kind.needs_output else ruling
    if ref is not None and not by_hidden:
        return ruling
    if any(kind.may_rest_on(statement, step) for step in hidden):
        return evidence.cut(_HIDDEN)
    if evidence.turn in evidence.unread_turns or (evidence.unread_turns and kind.rests_on_any_text):
        return evidence.cut(_UNREAD)
    return ruling
