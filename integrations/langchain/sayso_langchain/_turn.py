"""A turn that spans several steps of a graph."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from sayso.messages import Message
from sayso.review._adapter import TurnState


@dataclass
class GraphTurn(TurnState):
    """It is stored without the user's words, since other middleware may yet redact them.

    Attributes:
        held: The messages of the draft that is under repair, or waiting for a person.
        stream_id: The id under which the answer has begun to go out.
    """

    held: list[dict[str, Any]] = field(default_factory=list)
    stream_id: str = ""

    def to_keep(self) -> dict[str, Any]:
        fields = {**vars(self), "question": "", "remembered": [""] * len(self.remembered)}
        return {name: value for name, value in fields.items() if value or name == "number"}

    def read_question(self, history: list[Message]) -> None:
        """Put back what `to_keep` leaves out."""
        self.question = next((message.content for message in reversed(history) if message.role == "user"), "")
        self.remembered = [text or self.question for text in self.remembered]
