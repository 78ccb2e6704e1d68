"""What the hooks of a guarded agent share: its options, the review of its latest draft, and restating an answer."""

from __future__ import annotations

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from llama_index.core.agent.utils import generate_structured_response
from llama_index.core.agent.workflow import AgentOutput, AgentStream, BaseWorkflowAgent, ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import ToolOutput
from llama_index.core.workflow import Context
from pydantic import BaseModel

from sayso._procedure import arun
from sayso._structured import structured_text
from sayso._tools import Tool
from sayso.messages._handoffs import HANDOFF
from sayso.review._adapter import (
    RECORD,
    WITHHELD_TEXT,
    Decision,
    Draft,
    Loop,
    RecentTools,
    TextRelay,
    TurnState,
    read_tools,
)
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._internals import Scratchpad
from sayso_llamaindex._replay import with_keys


@dataclass(frozen=True)
class AgentGuard:
    """An agent's options. Its structured output is made here, since the workflow would make it after the review."""

    loop: Loop
    recent_tools: RecentTools
    scratchpad: Scratchpad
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
                hidden = ToolOutput(result.tool_name, WITHHELD_TEXT, raw_input=result.tool_kwargs)
                output = hidden if result is direct[0] else result.tool_output
                # The workflow reads this list next, and the event itself is already on the stream.
                results[index] = result.model_copy(update={"return_direct": False, "tool_output": output})

    async def judge(self, *, can_repair: bool = True) -> Decision:
        """Review the turn's latest draft, and decide the turn unless that is sent back."""
        loop, turn = self.guard.loop, self.turn
        parts = [turn.answer, turn.structured]
        decision = await arun(loop.judge(turn, await self.draft(structured_text(parts)), can_repair=can_repair))
        if decision.action != "repair":
            turn.report = decision.report
            if not decision.delivers_draft:
                turn.stand_in = decision.withhold(parts)[1]
        return decision

    def restated(self, text: str) -> AgentOutput:
        """An output that holds nothing but this answer."""
        reply = ChatMessage(role="assistant", content=self.guard.scratchpad.reply_of(text))
        reply = with_keys(reply, {RECORD: self.turn.record})
        return AgentOutput(response=reply, current_agent_name=self.agent.name, tool_calls=[], raw=None)

    def entry_of(self, text: str) -> Any:
        return self.guard.scratchpad.answer(text) if self.guard.scratchpad.is_react else self.restated(text).response

    def reply_stream(self, relay: TextRelay | None = None) -> ReplyStream:
        return ReplyStream(self.agent, self.ctx, self.guard.scratchpad, self.turn, relay)

    async def draft(self, text: str) -> Draft:
        turn = self.turn
        messages, sources = await turn.evidence(self.ctx, self.memory)
        tools = self.guard.recent_tools.for_run(messages, self.offered or read_tools(self.agent.tools or (), turn))
        return Draft(text, turn.question, messages, sources or None, author=self.agent.llm, tools=tools)

    async def structure(self, entries: list[Any]) -> dict[str, Any] | None:
        """The structured output that the agent would make of its conversation, if it makes one."""
        kind, function = self.guard.output_cls, self.guard.structured_output_fn
        if kind is None and function is None:
            return None
        messages = [*await self.memory.aget(), *self.guard.scratchpad.as_messages(entries)]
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


@dataclass
class ReplyStream:
    """Holds the events of one reply. With a relay, it sends the answer's cleared sentences, and sets `turn.shown`."""

    agent: BaseWorkflowAgent
    ctx: Context
    scratchpad: Scratchpad
    turn: TurnState
    relay: TextRelay | None = None
    _held: list[AgentStream] = field(default_factory=list)
    _opening: str | None = ""

    def hold(self, event: AgentStream) -> None:
        self._held.append(event)
        if self.relay is not None and (cleared := self.relay.feed(self._part_of_answer(event.delta))):
            self.show(self.turn.shown + cleared)
            self.turn.shown += cleared

    def show(self, answer: str) -> None:
        """Send what the user has not seen of an answer, which begins with what they have."""
        whole = self.scratchpad.reply_of(answer)
        delta = whole[len(self.scratchpad.reply_of(self.turn.shown)) :] if self.turn.shown else whole
        self.send(delta, whole)

    def send(self, delta: str, whole: str) -> None:
        if delta and self.agent.streaming:
            event = AgentStream(
                delta=delta, response=whole, current_agent_name=self.agent.name, tool_calls=[], raw=None
            )
            self.ctx.write_event_to_stream(event)

    def release(self) -> None:
        """Send the rest of the reply as it came, in one event."""
        if self._held:
            rest = {"delta": "".join(event.delta for event in self._held)[len(self.turn.shown) :]}
            if thinking := "".join(getattr(event, "thinking_delta", None) or "" for event in self._held):
                rest["thinking_delta"] = thinking
            self.ctx.write_event_to_stream(self._held[-1].model_copy(update=rest))

    def _part_of_answer(self, token: str) -> str:
        if self._opening is None:
            return token
        begun = self.scratchpad.answer_begun(self._opening + token)
        self._opening = None if begun else self._opening + token
        return begun
