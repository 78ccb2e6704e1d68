"""What the middleware keeps in an agent's state. Nothing about a conversation lives on the middleware itself."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, OmitFromInput, PrivateStateAttr

from sayso_langchain._turn import GraphTurn

_FORMAT = "1:"
_encode = json.JSONEncoder(default=str, separators=(",", ":")).encode


def _latest(old: dict[str, Any] | None, new: dict[str, Any] | None) -> dict[str, Any] | None:
    """A reducer is needed because parallel subagents all write their verdict to the parent in one step."""
    return new


class SaysoState(AgentState[Any]):
    """`sayso` is the verdict on the latest answer. The other keys are private."""

    sayso: NotRequired[Annotated[dict[str, Any] | None, OmitFromInput, _latest]]
    sayso_turn: NotRequired[Annotated[str, PrivateStateAttr]]
    sayso_structured: NotRequired[Annotated[Any, PrivateStateAttr]]
    # The evidence that has left the history. See `_history.py`.
    sayso_recent: NotRequired[Annotated[str, PrivateStateAttr]]
    sayso_older: NotRequired[Annotated[str, PrivateStateAttr]]
    sayso_ledger: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr]]


@dataclass
class MiddlewareTurn(GraphTurn):
    """The turn of an agent that has the middleware.

    Attributes:
        after: The id of a tool's direct answer that is to be sent back in the next model step.
        concluded: The id of the message that ends the turn, once the verdict is final.
        owes_notice: A tool's direct answer was held, and the next model step is only to put the notice in its place.
        withheld: The texts of such answers, by the call's id.
        owes_recall: The memory is yet to be consulted. A model step does that, after `PIIMiddleware` has redacted.
        run: An id for this turn, the key of what `History` keeps in the process.
        seen, seen_last: How many messages the history had when it was last seen, and the id of the last.
    """

    after: str | None = None
    concluded: str | None = None
    owes_notice: bool = False
    owes_recall: bool = False
    withheld: dict[str, str] = field(default_factory=dict)
    run: str = ""
    seen: int = 0
    seen_last: str | None = None

    def pack(self) -> str:
        """An opaque string. The `updates` and `values` streams show private keys, and must not show a held draft."""
        return _FORMAT + base64.b64encode(_encode(self.to_keep()).encode()).decode()

    @classmethod
    def of(cls, state: Mapping[str, Any]) -> MiddlewareTurn:
        """The turn in a state, or a new one where there is none that this release can read."""
        packed = state.get("sayso_turn") or ""
        if not packed.startswith(_FORMAT):
            return cls(number=0)
        return cls(**json.loads(base64.b64decode(packed.removeprefix(_FORMAT)).decode()))
