"""What the model may have been shown, and the verifier was not."""

from __future__ import annotations

from sayso.gate._evidence.index import EvidenceIndex
from sayso.messages import NOT_RECORDED


def unseen_in(evidence: EvidenceIndex) -> str:
    """Why a sentence that nothing here backs may still have been backed, or nothing if all was seen."""
    if evidence.hidden_steps:
        return "The provider did not show the result of a tool that it ran."
    if evidence.unread_turns:
        return "A part of the conversation could not be read."
    if evidence.has_media:
        return "The conversation holds an image, a sound or a file that was not read."
    if any(step.result.content.startswith(NOT_RECORDED) for step in evidence.this_turn()):
        return "The log does not record what a tool returned."
    return ""
