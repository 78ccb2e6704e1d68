"""The anchor, and how it is shown to a person or a model."""

from __future__ import annotations

import re
from dataclasses import asdict, dataclass
from typing import Any, Literal

from sayso.errors import InputError

MODES = ("goals", "first-sentence", "full")

RequestOrigin = Literal["request", "plan", "later"]

_HEADINGS = {
    "request": "The user's first request",
    "plan": "The plan that the user approved",
    "later": "The user's first request since the conversation was summarised",
}
_OWN_TAG = re.compile(r"<(?=[\s/]*recovery_anchor)", re.IGNORECASE)
_CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class NoRequestError(InputError):
    """The conversation holds nothing that a person asked for."""


@dataclass(frozen=True, slots=True)
class Anchor:
    """The original goals of a conversation. Every text is a verbatim excerpt.

    Attributes:
        stated_goal: The opening of the first request, or in the mode `full` up to 4,000 characters of it.
        goals: Its requests, questions, list items and constraints, in order.
        constraints: Standing constraints from later turns, oldest first.
        origin: `request`; `plan` if the conversation opens with a model's plan that the person approved;
            `later` if it opens with a summary, so that the true first request is gone.
        omitted: How many goals were left out to keep to the limit.
        truncated: Whether `stated_goal` was cut to fit.
        line: Where a log recorded the request.
    """

    stated_goal: str
    goals: tuple[str, ...] = ()
    constraints: tuple[str, ...] = ()
    mode: str = "goals"
    origin: RequestOrigin = "request"
    omitted: int = 0
    truncated: bool = False
    line: int | None = None

    def to_markdown(self, turn: int | str | None = None) -> str:
        """The anchor as Markdown. `turn` only labels the heading."""
        label = "" if turn is None else f" (turn {_one_line(str(turn))})"
        parts = [f"# Recovery anchor{label}", f"## {_HEADINGS[self.origin]}"]
        if self.mode == "full":
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", self.stated_goal))])
            parts.append(f"{fence}text\n{self.stated_goal}\n{fence}")
        else:
            parts.append("\n".join(f"> {line}".rstrip() for line in self.stated_goal.splitlines()))
        if self.truncated:
            parts.append("(The request goes on.)")
        if self.mode == "goals" and self.goals != (self.stated_goal,):
            parts += ["## Goals", _bullets(self.goals)]
            if self.omitted:
                parts.append(f"({self.omitted} more not shown.)")
        if self.constraints:
            parts += ["## Standing constraints from later turns", _bullets(self.constraints)]
        return _CONTROL.sub("\ufffd", "\n\n".join(parts)) + "\n"

    def to_prompt(self, turn: int | str | None = None) -> str:
        """The anchor as a delimited block for a prompt. The quoted text cannot close the block."""
        return (
            "<recovery_anchor>\nThis quotes how the conversation began. Keep to it, except where the user has since "
            "asked for something else. Do not redo what is already done.\n\n"
            f"{_OWN_TAG.sub('&lt;', self.to_markdown(turn))}</recovery_anchor>"
        )

    def to_dict(self) -> dict[str, Any]:
        """The anchor as plain JSON."""
        return {**asdict(self), "goals": list(self.goals), "constraints": list(self.constraints)}


def _bullets(texts: tuple[str, ...]) -> str:
    return "\n".join(f"- {_one_line(text)}" for text in texts)


def _one_line(text: str) -> str:
    return " ".join(line.strip() for line in text.splitlines())
