"""What the middleware keeps in an agent's state. Nothing about a conversation lives on the middleware itself."""

from __future__ import annotations

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, OmitFromInput, PrivateStateAttr

from sayso.review.turn import Turn
from sayso_langchain import _ledger

_FORMAT = "1:"
_encode = json.JSONEncoder(default=str).encode


class SaysoState(AgentState[Any]):
    """`sayso` is the verdict on the latest answer. The other keys are private."""

    sayso: NotRequired[Annotated[dict[str, Any] | None, OmitFromInput]]
    sayso_turn: NotRequired[Annotated[str, PrivateStateAttr]]
    sayso_ledger: NotRequired[Annotated[list[dict[str, Any]], PrivateStateAttr, _ledger.append]]
    sayso_structured: NotRequired[Annotated[Any, PrivateStateAttr]]


@dataclass
class AgentTurn(Turn):
    """A turn that spans several steps of the graph.

    Attributes:
        held: The messages of the draft that is under repair, or waiting for a person.
        after: The id of the message that the draft under repair followed.
        concluded: The id of the message that ends the turn, once the verdict is final.
        owes_notice: A tool's direct answer was held, and the next model step is only to put the notice in its place.
    """

    held: list[dict[str, Any]] = field(default_factory=list)
    after: str | None = None
    concluded: str | None = None
    owes_notice: bool = False

    def pack(self) -> str:
        """An opaque string. The `updates` and `values` streams show private keys, and must not show a held draft."""
        fields = {name: value for name, value in vars(self).items() if value or name == "number"}
        return _FORMAT + base64.b64encode(_encode(fields).encode()).decode()

    @classmethod
    def of(cls, state: Mapping[str, Any]) -> AgentTurn:
        """The turn in a state, or a new one where there is none that this release can read."""
        packed = state.get("sayso_turn") or ""
        if not packed.startswith(_FORMAT):
            return cls(number=0)
        return cls(**json.loads(base64.b64decode(packed.removeprefix(_FORMAT)).decode()))
