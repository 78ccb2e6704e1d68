"""What a wrapper keeps between the user's message and the answer to it."""

from __future__ import annotations

import json
import re
import time
from dataclasses import dataclass, field
from typing import Any

from sayso._terminal import describe
from sayso.gate._verdict import REWRITE
from sayso.review._results import fault, logger

_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?:](?=\s|\Z)|\n|\Z)")
_QUOTED_CHARS = 200


@dataclass
class TurnState:
    """Every field is plain JSON, so that an agent can keep it in a checkpoint: `TurnState(**vars(turn))`.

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


def ask_to_continue(instruction: str, shown: str) -> str:
    """A repair instruction, changed to ask for the rest of the answer alone."""
    ending = json.dumps(shown.strip()[-_QUOTED_CHARS:], ensure_ascii=False)
    return (
        f"{instruction.replace(REWRITE, '').strip()}\n\n"
        f"The user has seen the beginning of your draft, up to: {ending}. That cannot be changed. "
        "Write only what should follow it. Do not repeat it, and do not mention this note."
    )


def continued(shown: str, reply: str) -> str:
    """The whole answer. A model that was asked to continue often begins again, so repeated sentences are left out."""
    if not shown:
        return reply
    if (rest := _after(shown, reply)) is not None:
        return shown + rest
    seen = {sentence.strip() for sentence in _SENTENCE.findall(shown)}
    while (first := _SENTENCE.match(reply)) and first[0].strip() in seen:
        reply = reply[first.end() :]
    rest = reply.lstrip()
    return f"{shown} {rest}" if rest and not shown[-1].isspace() else shown + rest


def _after(shown: str, text: str) -> str | None:
    """The rest of a text that begins with `shown`, or None. White space is ignored: tokens can differ in it."""
    if text.startswith(shown):
        return text[len(shown) :]
    at = 0
    for word in shown.split():
        for letter in word:
            while text[at : at + 1].isspace():
                at += 1
            if text[at : at + 1] != letter:
                return None
            at += 1
    return text[at:].lstrip() if shown[-1].isspace() else text[at:]
