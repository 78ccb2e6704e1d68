"""Pause a graph until a person has ruled on a held answer."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count

from langchain_core.messages import AIMessage, BaseMessage, messages_from_dict
from langchain_core.runnables import RunnableConfig

from sayso._procedure import Procedure
from sayso.errors import InputError
from sayso.messages import Message
from sayso.review._approval import Ruling, question, read_ruling
from sayso.review._continuation import continued
from sayso.review._loop import Loop
from sayso.review._options import KEY, Report
from sayso.review._packing import pack, unpack
from sayso.review._replay import RECORD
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

    def ask(self, turn: GraphTurn, report: Report) -> tuple[BaseMessage, Report]:
        """The answer and the verdict after the ruling. Until there is one, this raises LangGraph's interrupt."""
        from langgraph.types import interrupt

        def state(stale: int) -> dict[str, str]:
            return {_STATE: pack({"place": self._place, "turn": turn.to_keep(), "stale": stale})}

        # Replies that LangGraph already holds when a draft is first shown were given on another draft.
        for stale in count() if self.report is None else range(self._stale):
            interrupt({**question(report, _CHANGED if stale else ""), **state(stale)})
        ruling = ask_a_person(report, state(self._stale))
        return ruled_answer(self._loop, turn, ruling)[0], ruling.applied_to(report)


def ask_a_person(report: Report, extra: Mapping[str, str] | None = None) -> Ruling:
    from langgraph.types import interrupt

    problem = ""
    while True:
        try:
            return read_ruling(interrupt({**question(report, problem), **(extra or {})}))
        except InputError as error:
            # LangGraph keeps a reply and plays it again on each resume, so raising would leave the thread stuck.
            problem = str(error)


def ruled_answer(loop: Loop, turn: GraphTurn, ruling: Ruling) -> list[BaseMessage]:
    """The held draft, or the words in its place, with its record of what the model was sent."""
    held = messages_from_dict(turn.held)
    if ruling.type == "approve":
        return held
    record = {key: value for key, value in held[0].response_metadata.items() if key == RECORD}
    return [
        AIMessage(
            continued(turn.shown, ruling.text if ruling.type == "edit" else loop.notice), response_metadata=record
        )
    ]
