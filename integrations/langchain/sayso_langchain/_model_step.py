"""One model step of an agent: call the model, review an answer, and repair it before anyone has seen it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any
from uuid import uuid4

from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, messages_from_dict, messages_to_dict
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from sayso.messages import Message, ToolCall
from sayso.review import Draft
from sayso.review.approval import WAITING
from sayso.review.loop import Decision, Loop
from sayso.review.options import KEY
from sayso.review.steps import Call, Steps
from sayso.review.structured import structured_text, withhold
from sayso.review.toolbox import Toolbox
from sayso_langchain import _ledger
from sayso_langchain._convert import (
    add_to_system,
    offered_call,
    provider_tools,
    repair_messages,
    text_of,
    to_neutral,
    tool_calls,
    with_text,
)
from sayso_langchain._recorder import Recorder
from sayso_langchain._state import AgentTurn

Response = ModelResponse[Any]


class ModelStep:
    """Lives for one call of `wrap_model_call`."""

    def __init__(
        self, loop: Loop, toolbox: Toolbox, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Any]
    ) -> None:
        self._loop, self._request, self._handler = loop, request, handler
        self._state: dict[str, Any] = dict(request.state)
        self._turn = AgentTurn.of(self._state)
        self._turn.concluded = None
        self._toolbox, self._offered = toolbox, toolbox.note(request.tools, self._turn)
        self._ledger = self._state.get("sayso_ledger") or []
        self._update: dict[str, Any] = {}
        self._structured = self._state.get("sayso_structured")
        self._recorder = Recorder()

    def steps(self) -> Steps[ExtendedModelResponse[Any]]:
        response = yield from self._respond()
        if (packed := self._turn.pack()) != self._state.get("sayso_turn"):
            self._update["sayso_turn"] = packed
        if entries := _ledger.new_entries(self._ledger, self._state["messages"]):
            self._update["sayso_ledger"] = entries
        structured = self._structured if self._turn.held else None
        if structured is not self._state.get("sayso_structured"):
            self._update["sayso_structured"] = structured
        return ExtendedModelResponse(response, Command(update=self._update) if self._update else None)

    def _respond(self) -> Steps[Response]:
        loop, turn = self._loop, self._turn
        if turn.owes_notice:
            turn.owes_notice = False
            return self._concluded(ModelResponse([self._notice(self._state[KEY]["action"])]))
        if loop.anchor_every and not turn.anchor:
            loop.restate_anchor(turn, self._history())
        while True:
            try:
                response: Response = yield self._call(self._prepared())
            except Exception as error:
                if not turn.repairing or isinstance(error, GraphBubbleUp):
                    raise
                turn.degrade("repair", error)
                return (yield from self._give_up())
            calls = _unanswered(response)
            if calls or _is_unfinished(response):
                ruling = loop.screen(turn, calls)
                if ruling == "run":
                    return _without_narration(response) if turn.repairing else response
                if ruling == "give_up":
                    return (yield from self._give_up())
                continue
            draft = self._draft(response)
            if turn.repairing and (cause := self._no_answer(draft, response)):
                turn.degrade("repair", cause)
                return (yield from self._give_up())
            decision = yield from loop.judge(turn, draft)
            if decision.action != "repair":
                return self._conclude(decision, response)
            self._hold(response)
            turn.after = self._request.messages[-1].id if self._request.messages else None

    def _no_answer(self, draft: Draft, response: Response) -> BaseException | str | None:
        """Why a reply is no answer. Silence, or retry middleware's word on an outage, would pass for a repair."""
        if self._recorder.error and not self._recorder.model_calls:
            return self._recorder.error
        return None if draft.text.strip() or response.structured_response is not None else "the model gave no text."

    def _give_up(self) -> Steps[Response]:
        """End a repair on the draft that began it. The lookups made since may have borne it out."""
        response = ModelResponse(messages_from_dict(self._turn.held), self._structured)
        decision = yield from self._loop.judge(self._turn, self._draft(response), can_repair=False)
        return self._conclude(decision, response)

    def _conclude(self, decision: Decision, response: Response) -> Response:
        self._update[KEY] = decision.report
        self._turn.held = []
        if decision.delivers_draft:
            return self._concluded(response)
        if decision.action == "interrupt":
            self._hold(response)
        notice, structured = self._notice(decision.action), response.structured_response
        # With no structured response at all, the graph would go on asking the model for one.
        stand_in = None if structured is None else withhold(structured, decision.review, notice.text)
        return self._concluded(ModelResponse([notice], stand_in))

    def _concluded(self, response: Response) -> Response:
        if response.result:
            last = response.result[-1]
            last.id = self._turn.concluded = last.id or str(uuid4())
        return response

    def _notice(self, action: str) -> AIMessage:
        return AIMessage(WAITING if action == "interrupt" else self._loop.notice)

    def _hold(self, response: Response) -> None:
        self._turn.held, self._structured = messages_to_dict(response.result), response.structured_response

    def _prepared(self) -> ModelRequest[Any]:
        request, turn = self._request, self._turn
        if turn.preamble:
            request = request.override(system_message=add_to_system(request.system_message, turn.preamble))
        if not turn.repairing:
            return request
        messages: list[Any] = list(request.messages)
        followed = (index + 1 for index, message in enumerate(messages) if message.id == turn.after)
        at = len(messages) if turn.refused else next(followed, len(messages))
        messages[at:at] = repair_messages(turn.draft, turn.instruction)
        # A provider runs its own tools before any middleware sees the call, so those must not be on offer.
        tools = [tool for tool in request.tools if not isinstance(tool, dict) or self._loop.may_run(offered_call(tool))]
        return request.override(messages=messages, tools=tools)

    def _call(self, request: ModelRequest[Any]) -> Call:
        self._recorder = Recorder()
        self._recorder.not_evidence.append(self._turn.preamble)
        config = self._recorder.attached(var_child_runnable_config.get() or {}, mute=self._loop.holds)

        def blocking() -> Any:
            token = var_child_runnable_config.set(config)
            try:
                return self._handler(request)
            finally:
                var_child_runnable_config.reset(token)

        async def awaited() -> Any:
            token = var_child_runnable_config.set(config)
            try:
                return await self._handler(request)
            finally:
                var_child_runnable_config.reset(token)

        return Call(blocking, awaited)

    def _history(self) -> list[Message]:
        return _ledger.history(self._ledger, self._state["messages"])

    def _draft(self, response: Response) -> Draft:
        reply = next((message for message in response.result if isinstance(message, AIMessage)), AIMessage(""))
        structured = response.structured_response
        # Where the provider gives the structure, the reply's text is that same JSON.
        text = text_of(reply) if structured is None or reply.tool_calls else ""
        text = f"{text}\n\n{structured_text(structured)}".strip() if structured is not None else text
        history = self._history()
        messages = [*self._instructions(history), *history, *provider_tools(reply)]
        tools = self._toolbox.for_run(history, self._offered)
        return Draft(
            text, self._turn.question, messages, self._recorder.sources(), author=self._request.model, tools=tools
        )

    def _instructions(self, history: list[Message]) -> list[Message]:
        """The system prompt, and whatever else other middleware told the model without putting it in the history."""
        call = self._recorder.author_of("")
        if call is None:
            return to_neutral([self._request.system_message] if self._request.system_message else [])
        preamble = self._turn.preamble
        if preamble and not any(preamble in text_of(message) for message in call.prompt):
            self._turn.degrade("guidance", "a later middleware replaced the system prompt. List SaysoMiddleware last.")
        known = {message.content for message in history}
        told = [part for part in self._recorder.prompt_of(call) if part.role in ("system", "user") and not part.kind]
        return [Message("system", part.content) for part in told if part.content not in known]


def _unanswered(response: Response) -> list[ToolCall]:
    """The calls that the graph would run next. A structured answer is a call too, but comes with its own result."""
    answered = {message.tool_call_id for message in response.result if isinstance(message, ToolMessage)}
    replies = [message for message in response.result if isinstance(message, AIMessage)]
    return [call for reply in replies for call in tool_calls(reply) if call.id not in answered]


def _is_unfinished(response: Response) -> bool:
    """A structured answer that failed validation, which the graph sends back to the model by itself."""
    return response.structured_response is None and any(isinstance(message, ToolMessage) for message in response.result)


def _without_narration(response: Response) -> Response:
    """Words beside a call made during a repair would tell the user about a draft that they never saw."""
    result: list[BaseMessage] = [with_text(m, "") if isinstance(m, AIMessage) else m for m in response.result]
    return ModelResponse(result, response.structured_response)
