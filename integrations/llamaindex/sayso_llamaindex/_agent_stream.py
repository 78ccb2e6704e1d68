"""The text that a guarded agent streams: live, a cleared sentence at a time, or once the verdict is in."""

from __future__ import annotations

from dataclasses import dataclass, field

from llama_index.core.agent.workflow import AgentStream, BaseWorkflowAgent
from llama_index.core.workflow import Context

from sayso.review._adapter import TextRelay, TurnState
from sayso_llamaindex._internals import Scratchpad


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
