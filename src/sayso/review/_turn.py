"""What a wrapper keeps between the user's message and the answer to it."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Any

from sayso.review._continuation import continued
from sayso.review._results import describe, fault, logger


@dataclass
class Turn:
    """Every field is plain JSON, so that an agent can keep it in a checkpoint: `Turn(**vars(turn))`.

    Attributes:
        number: Which of the user's turns this is, from 1.
        guidance: Recalled corrections, to send with the user's turn.
        anchor: The conversation's original goals, when they are due.
        memory: What the memory did, for the result.
        memory_seconds: How long the turn has waited for the memory.
        rejected: A summary of each draft that was sent back.
        draft, instruction: The draft under repair, and what its author is told about it.
        disputed: The words of that draft's findings.
        lookups: Rounds of tool calls made during this repair.
        refused: Whether a call was already refused during this repair.
        remembered: What the memory stored from this turn, and will recall.
        noted: Whether the guidance and the anchor have been sent.
        refusal: What the model is told about the calls that were just refused.
        shown: The beginning of the answer, which has gone out and so cannot be repaired.
        beside_calls: The findings on words that were said beside a tool call, and what was done with those words.
        subagents: The verdicts of the wrappers that ran inside this turn's tools.
    """

    question: str = ""
    number: int = 1
    guidance: str = ""
    anchor: str = ""
    memory: dict[str, Any] | None = None
    degraded: list[dict[str, str]] = field(default_factory=list)
    rejected: list[dict[str, Any]] = field(default_factory=list)
    draft: str = ""
    instruction: str = ""
    lookups: int = 0
    refused: bool = False
    sent_back_at: float = field(default_factory=time.time)
    review_seconds: float = 0.0
    memory_seconds: float = 0.0
    disputed: list[str] = field(default_factory=list)
    remembered: list[str] = field(default_factory=list)
    noted: bool = False
    refusal: str = ""
    shown: str = ""
    beside_calls: list[dict[str, Any]] = field(default_factory=list)
    subagents: list[dict[str, Any]] = field(default_factory=list)

    @property
    def repairing(self) -> bool:
        return bool(self.instruction)

    @property
    def preamble(self) -> str:
        """The anchor and the guidance, as they are added to the prompt."""
        return "\n\n".join(part for part in (self.anchor, self.guidance) if part)

    def continued(self, text: str) -> str:
        """The whole answer: what was shown, and then this text without any repetition of that."""
        return continued(self.shown, text)

    def unsent(self, text: str) -> str:
        """What the stream still needs, to end with this answer or notice."""
        return self.continued(text)[len(self.shown) :]

    def degrade(self, part: str, cause: BaseException | str) -> None:
        """Note a fault that the run survives, in the log and in the result."""
        entry = fault(part, cause if isinstance(cause, str) else describe(cause))
        if entry not in self.degraded:
            logger.warning("Degraded (%s): %s", part, entry["reason"])
            self.degraded.append(entry)
