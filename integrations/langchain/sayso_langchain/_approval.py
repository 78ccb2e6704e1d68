"""Pause a graph until a person has ruled on a held answer."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, messages_from_dict
from langchain_core.runnables import RunnableConfig

from sayso._packing import pack, unpack
from sayso._procedure import Procedure
from sayso.errors import InputError
from sayso.messages import Message
from sayso.review._adapter import KEY, RECORD, Loop, Report, ask_person
from sayso_langchain._internals import checkpointer_of, node_of, pending_questions
from sayso_langchain._turn import GraphTurn

# The key of the question under which a guard keeps what it needs to resume.
_STATE = "sayso_state"
_CHANGED = "the run was started again, so this is another draft than the one that you ruled on."


class Pause:
    """The pause of a guarded model. Resuming runs its node again, and must not ask the model for another draft.

    Attributes:
        report: The verdict that a person was asked about, if this run is the resumption.
    """

    def __init__(self, loop: Loop, config: RunnableConfig, conversation: Sequence[Message]) -> None:
        if node_of(config) is None or checkpointer_of(config) is None:
            raise InputError('"interrupt" needs the model to run in a node of a graph that has a checkpointer.')
        self._loop, self._config = loop, config
        self._place = [config["configurable"].get("checkpoint_ns"), len(conversation)]
        self._stale = 0
        self.report: Report | None = None

    def resumed(self) -> Procedure[GraphTurn | None]:
        for asked in (yield pending_questions(self._config)):
            if isinstance(asked, dict) and _STATE in asked and (state := unpack(asked[_STATE]))["place"] == self._place:
                self.report, self._stale = asked[KEY], state["stale"]
                return GraphTurn(**state["turn"])
        return None

    def ask(self, turn: GraphTurn, report: Report) -> Procedure[tuple[BaseMessage, Report]]:
        """The answer and the verdict after the ruling. Until there is one, this raises LangGraph's interrupt."""
        from langgraph.types import interrupt

        def state(stale: int) -> dict[str, str]:
            return {_STATE: pack({"place": self._place, "turn": turn.to_keep(), "stale": stale})}

        # Replies that LangGraph already holds when a draft is first shown were given on another draft.
        to_skip = count() if self.report is None else iter(range(self._stale))

        def pause(question: dict[str, Any]) -> object:
            for stale in to_skip:
                interrupt({**question, **({"error": _CHANGED} if stale else {}), **state(stale)})
            return interrupt({**question, **state(self._stale)})

        report, text = yield from ask_person(report, self._loop.notice, pause)
        return ruled_answer(turn, text)[0], report


def ruled_answer(turn: GraphTurn, text: str | None) -> list[BaseMessage]:
    """The held draft or, if there is a text to take its place, that text with the draft's record of hidden text."""
    held = messages_from_dict(turn.held)
    if text is None:
        return held
    record = {key: value for key, value in held[0].response_metadata.items() if key == RECORD}
    return [AIMessage(turn.continued(text), response_metadata=record)]
