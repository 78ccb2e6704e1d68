"""Workflow events."""

from __future__ import annotations

from typing import Any

from llama_index.core.llms import ChatMessage
from llama_index.core.schema import NodeWithScore
from llama_index.core.workflow import Event, InputRequiredEvent
from pydantic import Field

from sayso.review._adapter import TurnState


class DraftEvent(Event):
    """An answer for `ReviewStep`, with its evidence.

    Attributes:
        sources: Retrieved nodes, or texts.
        messages: The conversation before it, with any tool calls and their results.
        turn: What `ReviewStep` knows about this answer so far, as plain JSON. `redraft` passes it on.
    """

    text: str
    question: str = ""
    sources: list[NodeWithScore | str] = Field(default_factory=list)
    messages: list[ChatMessage] = Field(default_factory=list)
    turn: dict[str, Any] | None = None

    @property
    def guidance(self) -> str:
        """The corrections and the anchor that `ReviewStep.begin` found, to send with the user's message."""
        return TurnState(**self.turn).preamble if self.turn else ""

    def redraft(self, text: str, **changes: Any) -> DraftEvent:
        """A copy with another text, and with any other fields that are given."""
        fields = {name: getattr(self, name) for name in type(self).model_fields}
        return type(self)(**{**dict(self.items()), **fields, "text": text, **changes})


class RepairEvent(Event):
    """A draft that was sent back. Give `prompt` to the model, and return `redraft` of its reply."""

    draft: DraftEvent
    instruction: str
    prompt: list[ChatMessage]

    def redraft(self, text: str | None, **changes: Any) -> DraftEvent:
        """The next draft. It carries the count of repairs, which a new `DraftEvent` would start again.

        With no text the repair has failed, and `on_exhausted` applies to the draft that was sent back.
        """
        return self.draft.redraft(text or "", **changes)


class ReviewedEvent(Event):
    """The text to deliver, which is the notice if the draft was blocked, and the verdict."""

    text: str
    sayso: dict[str, Any]


class ApprovalEvent(InputRequiredEvent):
    """An agent's answer waits for a person. Reply with `HumanResponseEvent(response=...)`.

    Attributes:
        prefix: The question to put to that person.
        error: Why the last reply was not understood.
    """

    prefix: str
    draft: str
    sayso: dict[str, Any]
    choices: list[str]
    description: str
    error: str = ""
