"""The end of an agent's turn: review an answer that no model step gave, then raise, pause or report."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage, messages_to_dict
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from sayso._procedure import Procedure, call_function
from sayso._structured import structured_text
from sayso.review._adapter import KEY, WITHHELD_TEXT, Decision, Draft, Loop, RecentTools, Report, ask_person
from sayso_langchain._approval import ruled_answer
from sayso_langchain._convert import text_of, to_sayso
from sayso_langchain._history import WITHHELD, History
from sayso_langchain._internals import current_config
from sayso_langchain._sentences import send_rest
from sayso_langchain._state import MiddlewareTurn

Update = dict[str, Any]


class TurnEnd:
    """Lives for one call of `after_agent`."""

    def __init__(self, loop: Loop, recent_tools: RecentTools, state: Mapping[str, Any]) -> None:
        self._loop, self._recent_tools, self._state = loop, recent_tools, state
        self._turn, self._messages = MiddlewareTurn.of(state), state["messages"]

    def steps(self, runtime: Runtime[Any]) -> Procedure[Update | None]:
        """Errors are raised here, not in the model step, where retry and fallback middleware would see an outage."""
        turn, messages = self._turn, self._messages
        if not messages or not isinstance(messages[-1], AIMessage | ToolMessage):
            return None
        update: Update = {}
        if not self._is_concluded():
            review = self._review_tool_answer if isinstance(messages[-1], ToolMessage) else self._review_host_message
            update = yield from review()
            update["sayso_turn"] = turn.pack()
            if "jump_to" in update:
                return update
        report: Report = update.get(KEY) or self._state[KEY]
        if report["action"] == "interrupt" and "ruling" not in report:
            update = yield from self._ask_a_person(report)
            report = update[KEY]
        faults = len(report["degraded"])
        history = History(self._state, turn)
        history.end()
        answer = report.get("draft") or text_of(messages[-1])
        announce = call_function(runtime.stream_writer, {KEY: report}, inline=True)
        yield from self._loop.finish(turn, report, answer, lambda: Draft(answer, messages=history.recent()), announce)
        if len(report["degraded"]) > faults:
            update[KEY] = report
        return update or None

    def _is_concluded(self) -> bool:
        """Whether the verdict in the state is this turn's. It is not when other middleware skipped the turn's start."""
        if self._turn.concluded is None:
            return False
        asked_since = False
        for message in reversed(self._messages):
            if message.id == self._turn.concluded:
                return not asked_since
            asked_since = asked_since or isinstance(message, HumanMessage)
        return True

    def _judge(self, text: str, *, can_repair: bool) -> Procedure[Decision]:
        draft = Draft(text, tools=self._recent_tools.for_run(to_sayso(self._messages)))
        return History(self._state, self._turn).judge(self._loop, draft, can_repair=can_repair)

    def _review_tool_answer(self) -> Procedure[Update]:
        """A `return_direct` tool ended the run, or a structured answer came together with other calls."""
        turn, messages, structured = self._turn, self._messages, self._state.get("structured_response")
        results = list(takewhile(lambda message: isinstance(message, ToolMessage), reversed(messages)))[::-1]
        text = "\n\n".join(map(text_of, results)) if structured is None else structured_text(structured)
        decision = yield from self._judge(text, can_repair=True)
        if decision.delivers_draft:
            turn.concluded, turn.held = messages[-1].id, []
            return {KEY: decision.report}
        turn.held, turn.after = messages_to_dict([AIMessage(text)]), messages[-1].id
        turn.owes_notice = decision.action != "repair"
        turn.withheld |= {result.tool_call_id: text_of(result) for result in results}
        hidden = {"content": WITHHELD_TEXT, "additional_kwargs": {WITHHELD: True}}
        update: Update = {
            "jump_to": "model",
            "messages": [result.model_copy(update=hidden) for result in results] if structured is None else [],
        }
        if structured is not None:
            update.update(sayso_structured=structured, structured_response=decision.withhold(structured))
        return {**update, KEY: decision.report} if turn.owes_notice else update

    def _review_host_message(self) -> Procedure[Update]:
        """Other middleware ended the run with words of its own, such as a limit notice. Those are never held."""
        turn, cut_short = self._turn, self._turn.repairing
        if cut_short:
            turn.degrade("repair", "other middleware ended the run before the repair was done.")
        # The verdict is on the draft, so that the notice does not pass for a successful repair.
        text = turn.draft if cut_short else text_of(self._messages[-1])
        decision = yield from self._judge(text, can_repair=False)
        turn.concluded, turn.held = self._messages[-1].id, []
        if cut_short:
            return {KEY: {**decision.report, "action": "block", "draft": text}}
        report = {key: value for key, value in decision.report.items() if key != "draft"}
        return {KEY: {**report, "action": "deliver" if report["status"] == "PASS" else "annotate"}}

    def _ask_a_person(self, report: Report) -> Procedure[Update]:
        turn = self._turn
        report, text = yield from ask_person(report, self._loop.notice, interrupt)
        update: Update = {KEY: report, "sayso_structured": None}
        if text is None and self._state.get("sayso_structured") is not None:
            update["structured_response"] = self._state["sayso_structured"]
        # A message that reuses an id changes the state, but is not sent on the message stream.
        answer = [message.model_copy(update={"id": str(uuid4())}) for message in ruled_answer(turn, text)]
        if turn.shown:
            answer[0] = send_rest(turn, answer[0], current_config())
        waiting = [RemoveMessage(one.id) for one in self._messages if one.id == turn.concluded != answer[0].id]
        turn.concluded, turn.held = answer[-1].id, []
        return {**update, "messages": [*waiting, *answer], "sayso_turn": turn.pack()}
