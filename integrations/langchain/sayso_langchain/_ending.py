"""The end of an agent's turn: review an answer that no model step gave, then raise, pause or report."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import takewhile
from typing import Any
from uuid import uuid4

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    RemoveMessage,
    ToolMessage,
    messages_from_dict,
    messages_to_dict,
)
from langgraph.runtime import Runtime
from langgraph.types import interrupt

from sayso.errors import InputError
from sayso.review import Draft, approval
from sayso.review.loop import Loop, raise_risk
from sayso.review.options import KEY, Report
from sayso.review.steps import Steps
from sayso.review.structured import structured_text, withhold
from sayso.review.toolbox import Toolbox
from sayso_langchain import _ledger
from sayso_langchain._convert import text_of
from sayso_langchain._state import AgentTurn

Update = dict[str, Any]

_WITHHELD_TEXT = "This tool ran. Its output was not delivered."


def end_turn(loop: Loop, toolbox: Toolbox, state: Mapping[str, Any], runtime: Runtime[Any]) -> Steps[Update | None]:
    """Errors are raised here, not in the model step, where retry and fallback middleware would see an outage."""
    turn, messages = AgentTurn.of(state), state["messages"]
    if not messages or not isinstance(messages[-1], AIMessage | ToolMessage):
        return None
    update: Update = {}
    if not _is_concluded(turn, messages):
        review = _review_tool_answer if isinstance(messages[-1], ToolMessage) else _review_host_message
        update = yield from review(loop, toolbox, turn, state)
        update["sayso_turn"] = turn.pack()
        if "jump_to" in update:
            return update
    report: Report = update.get(KEY) or state[KEY]
    if report["action"] == "interrupt" and "ruling" not in report:
        update = _ask_a_person(loop, turn, state, report)
        report = update[KEY]
    faults = len(report["degraded"])
    yield from loop.finish(turn, report, report.get("draft") or text_of(messages[-1]))
    if len(report["degraded"]) > faults:
        update[KEY] = report
    runtime.stream_writer({KEY: report})
    if report["action"] == "raise":
        raise_risk(report)
    return update or None


def _is_concluded(turn: AgentTurn, messages: list[BaseMessage]) -> bool:
    """Whether the verdict in the state is this turn's. It is not when other middleware skipped the turn's start."""
    if turn.concluded is None:
        return False
    asked_since = False
    for message in reversed(messages):
        if message.id == turn.concluded:
            return not asked_since
        asked_since = asked_since or isinstance(message, HumanMessage)
    return True


def _draft(text: str, turn: AgentTurn, state: Mapping[str, Any], toolbox: Toolbox) -> Draft:
    history = _ledger.history(state.get("sayso_ledger") or [], state["messages"])
    return Draft(text, turn.question, history, tools=toolbox.for_run(history))


def _review_tool_answer(loop: Loop, toolbox: Toolbox, turn: AgentTurn, state: Mapping[str, Any]) -> Steps[Update]:
    """A `return_direct` tool ended the run, or a structured answer came together with other calls."""
    messages, structured = state["messages"], state.get("structured_response")
    results = list(takewhile(lambda message: isinstance(message, ToolMessage), reversed(messages)))[::-1]
    text = "\n\n".join(map(text_of, results)) if structured is None else structured_text(structured)
    decision = yield from loop.judge(turn, _draft(text, turn, state, toolbox))
    if decision.delivers_draft:
        turn.concluded, turn.held = messages[-1].id, []
        return {KEY: decision.report}
    turn.held, turn.after = messages_to_dict([AIMessage(text)]), messages[-1].id
    turn.owes_notice = decision.action != "repair"
    hidden = {"content": _WITHHELD_TEXT, "additional_kwargs": {_ledger.WITHHELD: True}}
    update: Update = {
        "jump_to": "model",
        "sayso_ledger": _ledger.new_entries(state.get("sayso_ledger") or [], messages),
        "messages": [result.model_copy(update=hidden) for result in results] if structured is None else [],
    }
    if structured is not None:
        update.update(
            sayso_structured=structured, structured_response=withhold(structured, decision.review, loop.notice)
        )
    return {**update, KEY: decision.report} if turn.owes_notice else update


def _review_host_message(loop: Loop, toolbox: Toolbox, turn: AgentTurn, state: Mapping[str, Any]) -> Steps[Update]:
    """Other middleware ended the run with words of its own, such as a limit notice. Those are never held."""
    cut_short = turn.repairing
    if cut_short:
        turn.degrade("repair", "other middleware ended the run before the repair was done.")
    # The verdict is on the draft, so that the notice does not pass for a successful repair.
    text = turn.draft if cut_short else text_of(state["messages"][-1])
    decision = yield from loop.judge(turn, _draft(text, turn, state, toolbox), can_repair=False)
    turn.concluded, turn.held = state["messages"][-1].id, []
    if cut_short:
        return {KEY: {**decision.report, "action": "block", "draft": text}}
    report = {key: value for key, value in decision.report.items() if key != "draft"}
    return {KEY: {**report, "action": "deliver" if report["status"] == "PASS" else "annotate"}}


def _ask_a_person(loop: Loop, turn: AgentTurn, state: Mapping[str, Any], report: Report) -> Update:
    problem = ""
    while True:
        reply = interrupt(approval.question(report, problem))
        try:
            ruling = approval.read_ruling(reply)
            break
        except InputError as error:
            # LangGraph keeps a reply and plays it again on each resume, so raising would leave the thread stuck.
            problem = str(error)
    update: Update = {KEY: ruling.applied_to(report), "sayso_structured": None}
    if ruling.type == "approve":
        answer = messages_from_dict(turn.held)
        if state.get("sayso_structured") is not None:
            update["structured_response"] = state["sayso_structured"]
    else:
        answer = [AIMessage(ruling.text if ruling.type == "edit" else loop.notice)]
    # A message that reuses an id changes the state, but is not sent on the message stream.
    answer = [message.model_copy(update={"id": str(uuid4())}) for message in answer]
    waiting = [RemoveMessage(message.id) for message in state["messages"] if message.id == turn.concluded]
    turn.concluded, turn.held = answer[-1].id, []
    return {**update, "messages": [*waiting, *answer], "sayso_turn": turn.pack()}
