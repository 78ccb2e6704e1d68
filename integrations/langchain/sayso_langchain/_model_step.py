"""One model step of an agent: call the model, review an answer, and repair it before anyone has seen it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import uuid4

from langchain.agents.middleware.types import ExtendedModelResponse, ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage, messages_from_dict, messages_to_dict
from langgraph.errors import GraphBubbleUp
from langgraph.types import Command

from sayso._procedure import Call, Procedure
from sayso._structured import structured_text
from sayso._tools import Tool
from sayso.errors import SaysoError
from sayso.messages import Message, ToolCall
from sayso.review._adapter import KEY, WAITING, Decision, Draft, Loop, RecentTools, RepairLoop
from sayso_langchain._convert import provider_tools, text_of, to_sayso, tool_calls, with_text
from sayso_langchain._history import History
from sayso_langchain._inspect_chain import repair_settings
from sayso_langchain._internals import current_config, under_config
from sayso_langchain._recorder import Recorder
from sayso_langchain._replay import MessageReplay
from sayso_langchain._sentences import SentenceStream, send_rest
from sayso_langchain._state import MiddlewareTurn

Response = ModelResponse[Any]


class ModelStep(RepairLoop):
    """Lives for one call of `wrap_model_call`."""

    _turn: MiddlewareTurn
    _host_errors = (GraphBubbleUp,)
    # The model's latest response as it came, and the same with the sentences that were already streamed before it.
    _response: Response
    _answer: Response

    def __init__(
        self,
        loop: Loop,
        recent_tools: RecentTools,
        request: ModelRequest[Any],
        handler: Callable[[ModelRequest[Any]], Any],
    ) -> None:
        self._loop, self._request, self._handler = loop, request, handler
        self._state: dict[str, Any] = dict(request.state)
        self._turn = MiddlewareTurn.of(self._state)
        self._turn.concluded = None
        self._recent_tools, self._offered = recent_tools, recent_tools.add(request.tools, self._turn)
        self._history = History(self._state, self._turn)
        self._replay = MessageReplay(request.messages, self._turn)
        self._update: dict[str, Any] = {}
        self._structured = self._state.get("sayso_structured")
        self._recorder, self._config = Recorder(), current_config()

    def steps(self) -> Procedure[ExtendedModelResponse[Any]]:
        yield from self._history.keep_departed(redacted=True)
        if self._turn.owes_recall:
            yield from self._begin()
        response = yield from self._respond()
        update = {**self._history.update, **self._update}
        if (packed := self._turn.pack()) != self._state.get("sayso_turn"):
            update["sayso_turn"] = packed
        structured = self._structured if self._turn.held else None
        if structured is not self._state.get("sayso_structured"):
            update["sayso_structured"] = structured
        return ExtendedModelResponse(response, Command(update=update) if update else None)

    def _begin(self) -> Procedure[None]:
        turn, context = self._turn, getattr(self._request.runtime, "context", None)
        begun = yield from self._loop.begin(self._history.recent(), context, after_turn=turn.number - 1)
        # The anchor is made later, from the whole history.
        vars(turn).update(vars(begun), anchor="", degraded=[*turn.degraded, *begun.degraded], owes_recall=False)

    def _respond(self) -> Procedure[Response]:
        loop, turn, replay = self._loop, self._turn, self._replay
        if turn.owes_notice:
            turn.owes_notice = False
            return self._concluded(ModelResponse([self._notice(self._state[KEY]["action"])]))
        if loop.anchor_every and not turn.anchor:
            loop.restate_anchor(turn, self._history.whole())
        replay.add_note()
        if turn.repairing and turn.after:
            turn.after = None
            replay.send_back(AIMessage(turn.draft))
        decision = yield from self._settle()
        return self._pass_on_calls(self._response) if decision is None else self._conclude(decision, self._answer)

    def _ask(self) -> Procedure[None]:
        try:
            response: Response = yield self._call()
        except Exception as error:
            if not self._replay.recovers_from(error):
                raise
            return (yield from self._ask())
        # Retry middleware turns an outage into a message, which must not pass for a repaired answer.
        if (outage := self._recorder.error) and not self._recorder.model_calls:
            if self._replay.recovers_from(outage):
                return (yield from self._ask())
            if self._turn.repairing:
                raise outage
        reply = _reply_in(response)
        if self._turn.repairing and not (reply.tool_calls or text_of(reply).strip()):
            raise SaysoError("the model gave no text.")
        self._response, self._answer = response, _with_reply_text(response, self._turn.continued(text_of(reply)))

    def _pending_calls(self) -> Sequence[ToolCall] | None:
        calls = _unanswered(self._response)
        return calls if calls or _is_unfinished(self._response) else None

    def _offered_tools(self) -> Sequence[Tool]:
        return self._offered

    def _judge(self, *, can_repair: bool) -> Procedure[Decision]:
        return self._history.judge(self._loop, self._draft(self._answer), can_repair=can_repair)

    def _send_back(self) -> None:
        self._hold(self._answer)
        self._replay.send_back(_reply_in(self._response))

    def _refuse(self) -> None:
        self._replay.refuse(_reply_in(self._response))

    def _restore_draft(self) -> None:
        self._answer = ModelResponse(self._replay.give_up(messages_from_dict(self._turn.held)), self._structured)

    def _pass_on_calls(self, response: Response) -> Response:
        turn, reply = self._turn, _reply_in(response)
        if turn.repairing:
            # Words beside the call would tell the user about a draft that they never saw.
            return self._stamped(_with_reply_text(response, ""))
        if self._loop.by_sentence:
            words = self._loop.clear_narration(turn, self._in_context(turn.continued(text_of(reply))))
            response = _with_reply_text(response, words)
        return self._sent(self._stamped(response))

    def _conclude(self, decision: Decision, response: Response) -> Response:
        self._update[KEY] = decision.report
        self._turn.held = []
        if decision.delivers_draft:
            return self._concluded(response)
        if decision.action == "interrupt":
            self._hold(self._stamped(response))
        notice, structured = self._notice(decision.action), response.structured_response
        # With no structured response at all, the graph would go on asking the model for one.
        stand_in = None if structured is None else decision.withhold(structured, notice.text)
        return self._concluded(ModelResponse([notice], stand_in), paused=decision.action == "interrupt")

    def _concluded(self, response: Response, *, paused: bool = False) -> Response:
        turn, response = self._turn, self._stamped(response)
        if not paused:
            response = self._sent(response)
        elif turn.shown:
            response.result[0].id = turn.stream_id
        if response.result:
            last = response.result[-1]
            last.id = turn.concluded = last.id or str(uuid4())
        return response

    def _notice(self, action: str) -> AIMessage:
        turn = self._turn
        return AIMessage((turn.shown or WAITING) if action == "interrupt" else turn.continued(self._loop.notice))

    def _hold(self, response: Response) -> None:
        self._turn.held, self._structured = messages_to_dict(response.result), response.structured_response

    def _stamped(self, response: Response) -> Response:
        return replace(response, result=self._replay.stamp(response.result))

    def _sent(self, response: Response) -> Response:
        first = [send_rest(self._turn, reply, self._config) for reply in response.result[:1]]
        return replace(response, result=[*first, *response.result[1:]])

    def _call(self) -> Call:
        loop, turn = self._loop, self._turn
        messages: list[Any] = list(self._replay.messages)
        request = self._request.override(messages=messages)
        if turn.repairing:
            request = self._without_hosted_calls(request)
        self._recorder = Recorder()
        self._recorder.not_evidence += self._replay.notes
        relay = None
        if loop.streams_sentences and not turn.repairing and request.response_format is None:
            inline = not loop.stream_is_slow(self._in_context(""))
            relay = SentenceStream(
                loop, turn, lambda: loop.stream(turn, self._in_context("")), self._config, inline=inline
            ).replace_graph_stream
        config = self._recorder.attached(self._config, mute=loop.holds, relay=relay)
        return under_config(config, partial(self._handler, request))

    def _without_hosted_calls(self, request: ModelRequest[Any]) -> ModelRequest[Any]:
        # A structured answer that came as a call shows that the agent forces one.
        forced = bool(self._turn.held and self._turn.held[0]["data"].get("tool_calls"))
        added = repair_settings(
            self._loop, request.model, {"tools": request.tools, **request.model_settings}, forced=forced
        )
        if added and not request.tools:
            return request.override(model_settings={**request.model_settings, **added})
        return request.override(**added)

    def _draft(self, response: Response) -> Draft:
        """A draft with the evidence that the history lacks."""
        reply, structured = _reply_in(response), response.structured_response
        # Where the provider gives the structure, the reply's text is that same JSON.
        text = text_of(reply) if structured is None or reply.tool_calls else ""
        text = f"{text}\n\n{structured_text(structured)}".strip() if structured is not None else text
        hosted = [
            *self._replay.provider_results(),
            *([] if self._replay.hidden.as_text else provider_tools(reply, self._request.tools)),
        ]
        live = to_sayso(self._state["messages"])
        tools = self._recent_tools.for_run(live, self._offered)
        messages = [*self._instructions(live), *hosted]
        return Draft(text, "", messages, self._recorder.sources(), author=self._request.model, tools=tools)

    def _in_context(self, text: str) -> Draft:
        """Words that are not a finished answer, with all of their evidence."""
        draft = self._draft(ModelResponse([AIMessage(text)]))
        return self._history.around(draft, self._history.whole())

    def _instructions(self, live: list[Message]) -> list[Message]:
        """The system prompt, and whatever else other middleware told the model without putting it in the history."""
        call = self._recorder.author_of("")
        if call is None:
            return to_sayso([self._request.system_message] if self._request.system_message else [])
        note = self._replay.hidden.note
        if note and not any(note in text_of(message) for message in reversed(call.prompt)):
            self._turn.degrade("guidance", "a later middleware replaced the user's message. List SaysoMiddleware last.")
        known = {message.content.strip() for message in live}
        told = [part for part in self._recorder.prompt_of(call) if part.role in ("system", "user") and not part.kind]
        return [Message("system", part.content) for part in told if part.content.strip() not in known]


def _reply_in(response: Response) -> AIMessage:
    return next((message for message in response.result if isinstance(message, AIMessage)), AIMessage(""))


def _with_reply_text(response: Response, text: str) -> Response:
    reply = _reply_in(response)
    if text == text_of(reply):
        return response
    result: list[BaseMessage] = [with_text(one, text) if one is reply else one for one in response.result]
    return replace(response, result=result)


def _unanswered(response: Response) -> list[ToolCall]:
    """The calls that the graph would run next. A structured answer is a call too, but comes with its own result."""
    answered = {message.tool_call_id for message in response.result if isinstance(message, ToolMessage)}
    return [call for call in tool_calls(_reply_in(response)) if call.id not in answered]


def _is_unfinished(response: Response) -> bool:
    """A structured answer that failed validation, which the graph sends back to the model by itself."""
    return response.structured_response is None and any(isinstance(message, ToolMessage) for message in response.result)
