"""One model step of a guarded agent: call the model, review an answer, and repair it before anyone has seen it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from llama_index.core.agent.workflow import AgentInput, AgentOutput, AgentStream, BaseWorkflowAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.workflow import Event

from sayso._procedure import Procedure, arun, call_function
from sayso._tools import Tool
from sayso.errors import SaysoError
from sayso.messages import ToolCall
from sayso.review._adapter import WAITING, Decision, RepairLoop, TextRelay
from sayso_llamaindex._agent_requests import CallingRequests, ReActRequests
from sayso_llamaindex._agent_step import AgentStep, ReplyStream
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._convert import to_sayso
from sayso_llamaindex._hosted import for_repair, ran_by_provider, reminder
from sayso_llamaindex._internals import ITERATIONS, ContextProxy, copy_with, with_text

# The agent's own `take_step`, given the agent, a context and the prompt.
Take = Callable[[Any, Any, list[ChatMessage]], Awaitable[AgentOutput]]

_USE_THE_FORMAT = "Your last reply could not be read. Follow the output format that you were given exactly."


class ModelStep(RepairLoop):
    """Lives for one call of `take_step`."""

    _turn: AgentTurn
    # The model's latest reply: the step's output, the scratchpad entries that it would add, and its held events.
    _output: AgentOutput
    _added: list[Any]
    _reply_stream: ReplyStream

    def __init__(self, step: AgentStep, take: Take) -> None:
        self._step, self._take, self._ctx = step, take, step.ctx
        self._loop, self._turn, self._scratchpad = step.guard.loop, step.turn, step.guard.scratchpad

    async def respond(self, prompt: list[ChatMessage]) -> AgentOutput:
        step, turn, store = self._step, self._turn, self._ctx.store
        self._before = list(await store.get(self._scratchpad.key, default=[]))
        turn.told = [part.content for part in to_sayso(message for message in prompt if message.role == "system")]
        kind = ReActRequests if self._scratchpad.is_react else CallingRequests
        self._requests = kind(turn, prompt, self._before)
        if turn.repairing or turn.report is not None:
            # This step exists only because of the review. Counting it could end a finished run at `max_iterations`.
            await store.set(ITERATIONS, await store.get(ITERATIONS, default=1) - 1)
        if turn.repairing and not turn.lookups:
            # The draft is a tool's direct answer.
            self._requests.send_back(step.restated(turn.draft).response, turn.instruction)
        if turn.report is None and await self._let_through(await arun(self._settle())):
            await store.set(self._scratchpad.key, [*self._before, *self._requests.keep(self._output, self._added)])
            return self._output
        turn.record = self._requests.record()
        return await self._stand_in()

    def _ask(self) -> Procedure[None]:
        yield call_function(self._ask_to_repair if self._turn.repairing else self._ask_first)

    def _pending_calls(self) -> Sequence[ToolCall] | None:
        calls = [ToolCall(call.tool_id, call.tool_name, call.tool_kwargs) for call in self._output.tool_calls]
        # The workflow itself sends back a reply that the agent could not parse.
        return calls if calls or self._output.retry_messages else None

    def _offered_tools(self) -> Sequence[Tool]:
        return self._step.offered

    def _judge(self, *, can_repair: bool) -> Procedure[Decision]:
        # When a repair has failed, the turn still holds the draft that began it.
        if can_repair:
            self._turn.answer = self._turn.continued(self._scratchpad.answer_in(self._output.response.content or ""))
            self._turn.structured = yield call_function(self._step.structure, [*self._before, *self._added])
        decision: Decision = yield call_function(partial(self._step.judge, can_repair=can_repair))
        return decision

    def _send_back(self) -> None:
        self._requests.send_back(self._output.response, self._turn.instruction + reminder(self._turn.hosted_rows))

    def _refuse(self) -> None:
        ids = [call.tool_id for call in self._output.tool_calls]
        self._requests.send_back(self._output.response, self._turn.refusal, ids)

    async def _ask_first(self) -> None:
        step, relay = self._step, None
        is_structured = step.guard.output_cls or step.guard.structured_output_fn
        if self._loop.streams_sentences and step.agent.streaming and not is_structured:
            relay = TextRelay(self._loop, partial(self._loop.stream, self._turn, await step.draft("")))
        await self._call(step.agent, relay)

    async def _ask_to_repair(self) -> None:
        # A forced first tool would be forced again, because the instruction looks like a new request.
        agent = copy_with(self._step.agent, initial_tool_choice=None, llm=for_repair(self._step.agent.llm, self._loop))
        for _ in range(2):
            await self._call(agent)
            output = self._output
            if not (output.tool_calls or self._scratchpad.answer_in(output.response.content or "").strip()):
                raise SaysoError("the model gave no text.")
            if not output.retry_messages:
                return
            # The workflow's own retry would publish the reply, and go on until the run fails.
            self._requests.send_back(output.response, _USE_THE_FORMAT)
        raise SaysoError("the model's reply was not in the agent's format.")

    async def _call(self, agent: BaseWorkflowAgent, relay: TextRelay | None = None) -> None:
        """Run the agent's own step on a copy of its scratchpad, so that not even a cancelled run stores a draft."""
        key, reply_stream = self._scratchpad.key, self._step.reply_stream(relay)
        prompt, entries = self._requests.parts()

        def on_event(event: Event) -> None:
            if isinstance(event, AgentStream) and self._loop.holds:
                reply_stream.hold(event)
            elif not isinstance(event, AgentInput):
                self._ctx.write_event_to_stream(event)
            elif not self._turn.repairing:
                self._ctx.write_event_to_stream(self._requests.announced(event))

        private, count = {key: entries}, len(entries)
        try:
            output = await self._take(agent, ContextProxy(self._ctx, private, on_event), prompt)
        except Exception as error:
            if not self._requests.recovers_from(error):
                raise
            return await self._call(agent, relay)
        self._requests.accepted()
        await self._turn.record_hosted(self._ctx, ran_by_provider(output))
        self._output, self._added, self._reply_stream = output, private[key][count:], reply_stream

    async def _let_through(self, decision: Decision | None) -> bool:
        """Send the rest of the latest reply if it is to be this step's output, and say whether it is."""
        turn = self._turn
        if decision is not None:
            # The reasoning behind a repaired answer tends to quote the draft, and a ReAct agent's was never streamed.
            if not decision.delivers_draft or turn.rejected or (self._scratchpad.is_react and turn.shown):
                return False
            self._reply_stream.release()
        elif turn.repairing:
            # Words beside a call would tell the user about a draft that they never saw.
            self._added = [self._scratchpad.with_narration(entry, "") for entry in self._added]
            self._output.response = with_text(self._output.response, "")
        else:
            if self._output.tool_calls:
                await self._narrate()
            turn.shown = ""
        return True

    async def _narrate(self) -> None:
        """Send the words beside a call, or as many of them as are cleared."""
        loop, scratchpad, output, added = self._loop, self._scratchpad, self._output, self._added
        words = scratchpad.narration(added[-1]) if loop.by_sentence and added else ""
        cleared = words and loop.clear_narration(self._turn, await self._step.draft(words))
        if cleared == words:
            self._reply_stream.release()
            return
        added[-1] = scratchpad.with_narration(added[-1], cleared)
        whole = scratchpad.as_messages(added[-1:])[0].content or ""
        output.response, output.raw = with_text(output.response, whole), None
        self._reply_stream.send(whole[len(self._turn.shown) :], whole)

    async def _stand_in(self) -> AgentOutput:
        """The output of a decided turn whose answer is not the model's reply as it came."""
        step, turn = self._step, self._turn
        action = (turn.report or {})["action"]
        if action not in ("deliver", "annotate"):
            return step.restated(turn.continued(WAITING if action == "interrupt" else self._loop.notice))
        await self._ctx.store.set(self._scratchpad.key, [*self._before, step.entry_of(turn.answer)])
        step.reply_stream().show(turn.answer)
        return step.restated(turn.answer)
