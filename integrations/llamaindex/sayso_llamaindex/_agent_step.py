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

from sayso.errors import SaysoError
from sayso.messages import ToolCall
from sayso.review import Draft
from sayso.review.approval import WAITING
from sayso.review.loop import Decision, Loop
from sayso.review.steps import arun
from sayso.review.structured import structured_text, withhold
from sayso.review.toolbox import Toolbox, read_tools
from sayso.tools import Tool
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._internals import HANDOFF, ITERATIONS, Notes, Shadow, altered, with_prompt_change, without_text
from sayso_llamaindex._prompts import with_system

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
class AgentStep:
    """Lives for one call of one of the agent's hooks."""

    guard: AgentGuard
    agent: BaseWorkflowAgent
    ctx: Context
    memory: BaseMemory
    turn: AgentTurn
    offered: Sequence[Tool] = ()

    async def respond(self, take: Take, prompt: list[ChatMessage]) -> AgentOutput:
        loop, notes, turn = self.guard.loop, self.guard.notes, self.turn
        before = list(await self.ctx.store.get(notes.key, default=[]))
        turn.note_prompt(prompt)
        if turn.repairing or turn.report is not None:
            # This step exists only because of the review. Counting it could end a finished run at `max_iterations`.
            await self.ctx.store.set(ITERATIONS, await self.ctx.store.get(ITERATIONS, default=1) - 1)
        reminded = False
        while turn.report is None:
            try:
                output, added, stream = await self._call(take, prompt, before)
                text = notes.answer_in(output.response.content or "")
                if turn.repairing and not (output.tool_calls or text.strip()):
                    raise SaysoError("the model gave no text.")
                if turn.repairing and output.retry_messages:
                    # The workflow's own retry would publish the reply, and go on until the run fails.
                    if reminded:
                        raise SaysoError("the model's reply was not in the agent's format.")
                    turn.instruction, reminded = f"{turn.instruction}\n\n{_USE_THE_FORMAT}", True
                    continue
            except Exception as error:
                if not turn.repairing:
                    raise
                turn.degrade("repair", error)
                await self.judge(can_repair=False)
                break
            if output.tool_calls or output.retry_messages:
                ruling = loop.screen(turn, [ToolCall(c.tool_id, c.tool_name, c.tool_kwargs) for c in output.tool_calls])
                if ruling == "run":
                    return await self._go_on(output, before, added, stream)
                if ruling == "give_up":
                    await self.judge(can_repair=False)
                turn.instruction += f"\n\n{turn.refusal}" if turn.repairing else ""
                continue
            turn.answer, turn.structured, turn.after = text, await self._structure([*before, *added]), len(before)
            # The reasoning behind a repaired answer tends to quote the draft, so only a first draft goes out as it is.
            if (await self.judge()).delivers_draft and not turn.rejected:
                await self.ctx.store.set(notes.key, [*before, *added])
                self._release(stream)
                return output
        return await self._stand_in(before)

    async def review_direct(self, results: list[ToolCallResult]) -> None:
        """Review the output of a `return_direct` tool. If it is held, the run goes on to a model step instead."""
        direct = [result for result in results if result.return_direct and not result.tool_output.is_error]
        if not direct or direct[0].tool_name == HANDOFF:
            return
        self.turn.answer, self.turn.structured = direct[0].tool_output.content or "", None
        if (await self.judge()).delivers_draft:
            return
        self.turn.after = len(await self.ctx.store.get(self.guard.notes.key, default=[])) + len(results)
        for index, result in enumerate(results):
            if result.return_direct:
                hidden = ToolOutput(result.tool_name, _WITHHELD_TEXT, raw_input=result.tool_kwargs)
                output = hidden if result is direct[0] else result.tool_output
                # The workflow reads this list next, and the event itself is already on the stream.
                results[index] = result.model_copy(update={"return_direct": False, "tool_output": output})

    async def judge(self, *, can_repair: bool = True) -> Decision:
        """Review the turn's latest draft, and decide the turn unless that is sent back."""
        loop, turn = self.guard.loop, self.turn
        messages, sources = await turn.evidence(self.ctx, self.memory)
        parts = [turn.answer, turn.structured]
        tools = self.guard.toolbox.for_run(messages, self.offered or read_tools(self.agent.tools or (), turn))
        draft = Draft(
            structured_text(parts), turn.question, messages, sources or None, author=self.agent.llm, tools=tools
        )
        decision = await arun(loop.judge(turn, draft, can_repair=can_repair))
        if decision.action != "repair":
            turn.report = decision.report
            if not decision.delivers_draft:
                turn.stand_in = withhold(parts, decision.review, loop.notice)[1]
        return decision

    def restated(self, text: str) -> AgentOutput:
        """An output that holds nothing but this answer."""
        reply = ChatMessage(role="assistant", content=self.guard.notes.reply_of(text))
        return AgentOutput(response=reply, current_agent_name=self.agent.name, tool_calls=[], raw=None)

    def stream(self, text: str) -> None:
        if self.agent.streaming:
            event = AgentStream(delta=text, response=text, current_agent_name=self.agent.name, tool_calls=[], raw=None)
            self.ctx.write_event_to_stream(event)

    async def _call(
        self, take: Take, prompt: list[ChatMessage], before: list[Any]
    ) -> tuple[AgentOutput, list[Any], list[AgentStream]]:
        """Run the agent's own step on a private copy of its notes, so that not even a cancelled run stores a draft."""
        notes, turn, agent, shown = self.guard.notes, self.turn, self.agent, list(before)
        if turn.repairing:
            at = len(shown) if turn.refused else turn.after
            shown[at:at] = [notes.answer(turn.draft), notes.instruction(turn.instruction)]
            # It would force that tool again, because the instruction looks like a new request.
            agent = altered(agent, initial_tool_choice=None)
        if turn.preamble and notes.is_react:
            agent = with_prompt_change(agent, partial(with_system, text=turn.preamble))
        elif turn.preamble:
            prompt = with_system(prompt, turn.preamble)
        held: list[AgentStream] = []

        def on_event(event: Event) -> None:
            if isinstance(event, AgentStream) and self.guard.loop.holds:
                held.append(event)
            elif not (isinstance(event, AgentInput) and turn.repairing):
                self.ctx.write_event_to_stream(event)

        private, count = {notes.key: shown}, len(shown)
        output = await take(agent, Shadow(self.ctx, private, on_event), prompt)
        return output, private[notes.key][count:], held

    async def _go_on(
        self, output: AgentOutput, before: list[Any], added: list[Any], stream: list[AgentStream]
    ) -> AgentOutput:
        """Let a step that is no answer through: tool calls, or a reply that the agent could not parse."""
        if self.turn.repairing:
            # Words beside a call would tell the user about a draft that they never saw.
            added = [self.guard.notes.without_narration(note) for note in added]
            output.response = without_text(output.response)
        elif output.tool_calls:
            self._release(stream)
        await self.ctx.store.set(self.guard.notes.key, [*before, *added])
        return output

    async def _stand_in(self, before: list[Any]) -> AgentOutput:
        """The output of a decided turn whose answer is not the model's reply as it came."""
        action = (self.turn.report or {})["action"]
        if action in ("deliver", "annotate"):
            await self.ctx.store.set(self.guard.notes.key, [*before, self.guard.notes.answer(self.turn.answer)])
            output = self.restated(self.turn.answer)
            self.stream(output.response.content or "")
            return output
        return self.restated(WAITING if action == "interrupt" else self.guard.loop.notice)

    def _release(self, held: list[AgentStream]) -> None:
        if held:
            whole = {"delta": "".join(event.delta for event in held)}
            if thinking := "".join(getattr(event, "thinking_delta", None) or "" for event in held):
                whole["thinking_delta"] = thinking
            self.ctx.write_event_to_stream(held[-1].model_copy(update=whole))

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
