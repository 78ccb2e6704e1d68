"""What a guarded agent keeps in its context's store, as plain JSON, and the evidence of its conversation."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from llama_index.core.agent.workflow import ToolCallResult
from llama_index.core.memory import BaseMemory
from llama_index.core.workflow import Context

from sayso._procedure import arun
from sayso.messages import Message, Source, as_messages, to_json
from sayso.messages._rows import as_row
from sayso.review._adapter import Loop, Report, TurnState
from sayso_llamaindex._agent_history import history
from sayso_llamaindex._agent_team import subagent_verdicts, work_of
from sayso_llamaindex._context import current_context
from sayso_llamaindex._convert import nodes_behind, to_sources
from sayso_llamaindex._internals import ITERATIONS, QUESTION, TOOL_RESULTS

_TURN = "sayso_turn"


@dataclass
class AgentTurn(TurnState):
    """One turn, shared by every agent that takes part in it.

    Attributes:
        answer, structured: The latest draft.
        stand_in: The structured output to deliver if that draft is held.
        asides: A ReAct agent's hidden exchanges: how many entries come before each, the reply, and the answer to it.
        hosted: What the provider ran by itself: how many of the agent's own calls came before, and the rows.
        record: What was hidden before an answer that takes the place of the model's reply.
        report: The verdict, once the turn is decided.
        told: The system messages that the model was last shown.
        asked, problem: The id of the question that a person was asked, and what was wrong with their last reply.
        stopped_early: Whether the answer is the one written at the limit of iterations.
    """

    answer: str = ""
    structured: dict[str, Any] | None = None
    stand_in: dict[str, Any] | None = None
    asides: list[list[Any]] = field(default_factory=list)
    hosted: list[list[Any]] = field(default_factory=list)
    record: str = ""
    report: Report | None = None
    told: list[str] = field(default_factory=list)
    asked: str = ""
    problem: str = ""
    stopped_early: bool = False

    @classmethod
    async def load(cls, ctx: Context) -> AgentTurn | None:
        stored = await ctx.store.get(_TURN, default=None)
        # An earlier release stored a field that has since gone.
        return cls(**{name: value for name, value in stored.items() if name != "after"}) if stored else None

    @classmethod
    async def current(cls, loop: Loop, ctx: Context, memory: BaseMemory) -> AgentTurn:
        """The turn under way, or a new one. A run that was cancelled leaves its own behind."""
        turn, question = await cls.load(ctx), await ctx.store.get(QUESTION, default="")
        if turn is None or turn.question != question or not await ctx.store.get(ITERATIONS, default=0):
            turn = cls(question)
        if loop.guides and turn.memory is None and not turn.anchor:
            context = current_context()
            # The stored message may have the workflow's state written into it.
            messages = [*(await history(ctx, memory))[:-1], Message("user", question)]
            begun = await arun(loop.begin(messages, await ctx.store.get("state", {}) if context is None else context))
            turn.number, turn.guidance, turn.anchor = begun.number, begun.guidance, begun.anchor
            turn.remembered = begun.remembered
            turn.memory, turn.degraded = begun.memory, [*turn.degraded, *begun.degraded]
        return turn

    async def save(self, ctx: Context) -> None:
        await ctx.store.set(_TURN, dict(vars(self)))

    @staticmethod
    async def clear(ctx: Context) -> None:
        await ctx.store.set(_TURN, None)

    async def evidence(self, ctx: Context, memory: BaseMemory) -> tuple[list[Message], list[Source]]:
        """The conversation so far, and the nodes that its query engine tools read in this turn."""
        earlier = await history(ctx, memory)
        known = {message.content for message in earlier if message.role == "system"}
        state = await ctx.store.get("state", default=None)
        told = [text for text in [*self.told, to_json(state) if state else ""] if text and text not in known]
        results = await ctx.store.get(TOOL_RESULTS, default=[])
        self.subagents = subagent_verdicts(results)
        work, sources = self.work(results)
        return [*(Message("system", text) for text in told), *earlier, *work], sources

    def work(self, results: list[ToolCallResult]) -> tuple[list[Message], list[Source]]:
        """The part of the evidence that comes from this turn's tools."""
        messages: list[Message] = []
        start = 0
        for end, rows in self.hosted:
            messages += [*work_of(results[start:end]), *as_messages(rows)]
            start = end
        messages += work_of(results[start:])
        return messages, to_sources(nodes_behind(result.tool_output for result in results))

    async def record_hosted(self, ctx: Context, ran: list[Message]) -> None:
        if ran:
            count = len(await ctx.store.get(TOOL_RESULTS, default=[]))
            self.hosted = [*self.hosted, [count, list(map(as_row, ran))]]

    @property
    def hosted_rows(self) -> list[dict[str, Any]]:
        return [row for _, rows in self.hosted for row in rows]
