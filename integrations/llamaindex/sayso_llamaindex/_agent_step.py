"""One step of a guarded agent: call the model, review an answer, and repair it before anyone has seen it."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from llama_index.core.agent.utils import generate_structured_response
from llama_index.core.agent.workflow import AgentInput, AgentOutput, AgentStream, BaseWorkflowAgent, ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import ToolOutput
from llama_index.core.workflow import Context, Event
from pydantic import BaseModel

from sayso._procedure import arun
from sayso._tools import Tool
from sayso.errors import SaysoError
from sayso.messages import ToolCall
from sayso.messages._handoffs import HANDOFF
from sayso.review import Draft
from sayso.review._approval import WAITING
from sayso.review._continuation import continued
from sayso.review._loop import Decision, Loop
from sayso.review._relay import TextRelay
from sayso.review._replay import RECORD
from sayso.review._structured import structured_text, withhold
from sayso.review._toolbox import Toolbox, read_tools
from sayso_llamaindex._agent_requests import CallingRequests, ReActRequests, Requests
from sayso_llamaindex._agent_stream import Outlet
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._hosted import for_repair, ran_by_provider, reminder
from sayso_llamaindex._internals import ITERATIONS, Notes, Shadow, altered, with_text
from sayso_llamaindex._replay import with_keys

# The agent's own `take_step`, given the agent, a context and the prompt.
Take = Callable[[Any, Any, list[ChatMessage]], Awaitable[AgentOutput]]

_WITHHELD_TEXT = "This tool ran. Its output was not delivered."
_USE_THE_FORMAT = "Your last reply could not be read. Follow the output format that you were given exactly."


@dataclass(frozen=True)
class AgentGuard:
    """An agent's options. Its structured output is made here, since the workflow would make it after the review."""

    loop: Loop
    toolbox: Toolbox
    notes: Notes
    output_cls: type[BaseModel] | None
    structured_output_fn: Callable[[list[ChatMessage]], Any] | None


@dataclass
class _Reply:
    """What one call of the model gave: the step's output, the notes that it would add, and its held events."""

    output: AgentOutput
    added: list[Any]
    outlet: Outlet


@dataclass
class AgentStep:
    """Lives for one call of one of the agent's hooks."""

    guard: AgentGuard
    agent: BaseWorkflowAgent
    ctx: Context
    memory: BaseMemory
    turn: AgentTurn
    offered: Sequence[Tool] = ()

    async def respond(self, take: Take, prompt: list[ChatMessage]) -> AgentOutput:
        notes, turn = self.guard.notes, self.turn
        before = list(await self.ctx.store.get(notes.key, default=[]))
        turn.note_prompt(prompt)
        requests = (ReActRequests if notes.is_react else CallingRequests)(turn, prompt, before)
        if turn.repairing or turn.report is not None:
            # This step exists only because of the review. Counting it could end a finished run at `max_iterations`.
            await self.ctx.store.set(ITERATIONS, await self.ctx.store.get(ITERATIONS, default=1) - 1)
        if turn.repairing and not turn.lookups:
            # The draft is a tool's direct answer.
            requests.send_back(self.restated(turn.draft).response, turn.instruction)
        while turn.report is None:
            try:
                reply = await (self._ask_to_repair if turn.repairing else self._ask)(take, requests)
            except Exception as error:
                if not turn.repairing:
                    raise
                turn.degrade("repair", error)
                await self.judge(can_repair=False)
                break
            goes_on = reply.output.tool_calls or reply.output.retry_messages
            if await (self._screen(reply, requests) if goes_on else self._review(reply, requests, before)):
                await self.ctx.store.set(notes.key, [*before, *requests.keep(reply.output, reply.added)])
                return reply.output
        turn.record = requests.record()
        return await self._stand_in(before)

    async def review_direct(self, results: list[ToolCallResult]) -> None:
        """Review the output of a `return_direct` tool. If it is held, the run goes on to a model step instead."""
        direct = [result for result in results if result.return_direct and not result.tool_output.is_error]
        if not direct or direct[0].tool_name == HANDOFF:
            return
        self.turn.answer, self.turn.structured = direct[0].tool_output.content or "", None
        if (await self.judge()).delivers_draft:
            return
        for index, result in enumerate(results):
            if result.return_direct:
                hidden = ToolOutput(result.tool_name, _WITHHELD_TEXT, raw_input=result.tool_kwargs)
                output = hidden if result is direct[0] else result.tool_output
                # The workflow reads this list next, and the event itself is already on the stream.
                results[index] = result.model_copy(update={"return_direct": False, "tool_output": output})

    async def judge(self, *, can_repair: bool = True) -> Decision:
        """Review the turn's latest draft, and decide the turn unless that is sent back."""
        loop, turn = self.guard.loop, self.turn
        parts = [turn.answer, turn.structured]
        decision = await arun(loop.judge(turn, await self._draft(structured_text(parts)), can_repair=can_repair))
        if decision.action != "repair":
            turn.report = decision.report
            if not decision.delivers_draft:
                turn.stand_in = withhold(parts, decision.review, loop.notice)[1]
        return decision

    def restated(self, text: str) -> AgentOutput:
        """An output that holds nothing but this answer."""
        reply = ChatMessage(role="assistant", content=self.guard.notes.reply_of(text))
        reply = with_keys(reply, {RECORD: self.turn.record})
        return AgentOutput(response=reply, current_agent_name=self.agent.name, tool_calls=[], raw=None)

    def note_of(self, text: str) -> Any:
        """The same answer, as the agent stores it."""
        return self.guard.notes.answer(text) if self.guard.notes.is_react else self.restated(text).response

    def outlet(self, relay: TextRelay | None = None) -> Outlet:
        return Outlet(self.agent, self.ctx, self.guard.notes, self.turn, relay)

    async def _draft(self, text: str) -> Draft:
        turn = self.turn
        messages, sources = await turn.evidence(self.ctx, self.memory)
        tools = self.guard.toolbox.for_run(messages, self.offered or read_tools(self.agent.tools or (), turn))
        return Draft(text, turn.question, messages, sources or None, author=self.agent.llm, tools=tools)

    async def _ask(self, take: Take, requests: Requests) -> _Reply:
        guard, relay = self.guard, None
        is_structured = guard.output_cls or guard.structured_output_fn
        if guard.loop.streams_sentences and self.agent.streaming and not is_structured:
            relay = TextRelay(guard.loop, partial(guard.loop.stream, self.turn, await self._draft("")))
        return await self._call(partial(take, self.agent), requests, relay)

    async def _ask_to_repair(self, take: Take, requests: Requests) -> _Reply:
        # A forced first tool would be forced again, because the instruction looks like a new request.
        agent = altered(self.agent, initial_tool_choice=None, llm=for_repair(self.agent.llm, self.guard.loop))
        for _ in range(2):
            reply = await self._call(partial(take, agent), requests)
            output = reply.output
            if not (output.tool_calls or self.guard.notes.answer_in(output.response.content or "").strip()):
                raise SaysoError("the model gave no text.")
            if not output.retry_messages:
                return reply
            # The workflow's own retry would publish the reply, and go on until the run fails.
            requests.send_back(output.response, _USE_THE_FORMAT)
        raise SaysoError("the model's reply was not in the agent's format.")

    async def _call(
        self, take: Callable[..., Awaitable[AgentOutput]], requests: Requests, relay: TextRelay | None = None
    ) -> _Reply:
        """Run the agent's own step on a private copy of its notes, so that not even a cancelled run stores a draft."""
        key, outlet, (prompt, notes) = self.guard.notes.key, self.outlet(relay), requests.parts()

        def on_event(event: Event) -> None:
            if isinstance(event, AgentStream) and self.guard.loop.holds:
                outlet.hold(event)
            elif not isinstance(event, AgentInput):
                self.ctx.write_event_to_stream(event)
            elif not self.turn.repairing:
                self.ctx.write_event_to_stream(requests.announced(event))

        private, count = {key: notes}, len(notes)
        try:
            output = await take(Shadow(self.ctx, private, on_event), prompt)
        except Exception as error:
            if not requests.recovers_from(error):
                raise
            return await self._call(take, requests, relay)
        requests.accepted()
        await self.turn.note_hosted(self.ctx, ran_by_provider(output))
        return _Reply(output, private[key][count:], outlet)

    async def _review(self, reply: _Reply, requests: Requests, before: list[Any]) -> bool:
        """Judge an answer, and say whether it goes out as it came."""
        notes, turn, response = self.guard.notes, self.turn, reply.output.response
        turn.answer = continued(turn.shown, notes.answer_in(response.content or ""))
        turn.structured = await self._structure([*before, *reply.added])
        decision = await self.judge()
        if turn.repairing:
            requests.send_back(response, turn.instruction + reminder(turn.hosted_rows))
        # The reasoning behind a repaired answer tends to quote the draft. A ReAct agent's was not among its sentences.
        if not decision.delivers_draft or turn.rejected or (notes.is_react and turn.shown):
            return False
        reply.outlet.release()
        return True

    async def _screen(self, reply: _Reply, requests: Requests) -> bool:
        """Say whether a step that is no answer goes through: tool calls, or a reply that the agent could not parse."""
        turn, output = self.turn, reply.output
        calls = [ToolCall(call.tool_id, call.tool_name, call.tool_kwargs) for call in output.tool_calls]
        ruling = self.guard.loop.screen(turn, calls, self.offered)
        if ruling == "give_up":
            await self.judge(can_repair=False)
        elif ruling == "retry":
            requests.send_back(output.response, turn.refusal, [call.id for call in calls])
        elif turn.repairing:
            # Words beside a call would tell the user about a draft that they never saw.
            reply.added = [self.guard.notes.with_narration(note, "") for note in reply.added]
            output.response = with_text(output.response, "")
        else:
            if calls:
                await self._narrate(reply)
            turn.shown = ""
        return ruling == "run"

    async def _narrate(self, reply: _Reply) -> None:
        """Send the words beside a call, or as many of them as are cleared."""
        loop, notes, output = self.guard.loop, self.guard.notes, reply.output
        words = notes.narration(reply.added[-1]) if loop.by_sentence and reply.added else ""
        cleared = words and loop.clear_narration(self.turn, await self._draft(words))
        if cleared == words:
            reply.outlet.release()
            return
        reply.added[-1] = notes.with_narration(reply.added[-1], cleared)
        whole = notes.as_messages(reply.added[-1:])[0].content or ""
        output.response, output.raw = with_text(output.response, whole), None
        reply.outlet.send(whole[len(self.turn.shown) :], whole)

    async def _stand_in(self, before: list[Any]) -> AgentOutput:
        """The output of a decided turn whose answer is not the model's reply as it came."""
        turn = self.turn
        action = (turn.report or {})["action"]
        if action not in ("deliver", "annotate"):
            return self.restated(continued(turn.shown, WAITING if action == "interrupt" else self.guard.loop.notice))
        await self.ctx.store.set(self.guard.notes.key, [*before, self.note_of(turn.answer)])
        self.outlet().show(turn.answer)
        return self.restated(turn.answer)

    async def _structure(self, notes: list[Any]) -> dict[str, Any] | None:
        kind, function = self.guard.output_cls, self.guard.structured_output_fn
        if kind is None and function is None:
            return None
        messages = [*await self.memory.aget(), *self.guard.notes.as_messages(notes)]
        try:
            if kind is not None:
                system = [ChatMessage(role="system", content=text) for text in [self.agent.system_prompt] if text]
                return await generate_structured_response([*system, *messages], self.agent.llm, kind)
            value = function(messages) if function else None
            structured: dict[str, Any] | None = await value if inspect.isawaitable(value) else value
            return structured
        except Exception as error:
            # An unguarded agent also warns, and answers without it.
            warnings.warn(f"The structured output could not be made: {error}", stacklevel=1)
            self.turn.degrade("structured output", error)
            return None
