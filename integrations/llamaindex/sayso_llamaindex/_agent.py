"""The wrapper for an agent, or for every agent of a workflow."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar, Unpack

from llama_index.core.agent.workflow import AgentOutput, AgentWorkflow, BaseWorkflowAgent, ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import BaseMemory
from llama_index.core.tools import AsyncBaseTool, ToolOutput
from llama_index.core.workflow import Context, StopEvent

from sayso.errors import InputError
from sayso.messages import ToolCall
from sayso.messages._handoffs import HANDOFF
from sayso.review._adapter import Loop, Options, RecentTools, shows_options, subagents
from sayso_llamaindex._agent_finalize import end_turn, stop_early
from sayso_llamaindex._agent_history import mark_results, notice_lost_memory
from sayso_llamaindex._agent_model_step import ModelStep
from sayso_llamaindex._agent_step import AgentGuard, AgentStep
from sayso_llamaindex._agent_team import to_store, with_inner_answers
from sayso_llamaindex._agent_turn import AgentTurn
from sayso_llamaindex._context import run_context
from sayso_llamaindex._internals import (
    MEMORY,
    TOOL_RESULTS,
    Generate,
    Mixin,
    RunHooks,
    copy_with,
    scratchpad_of,
    unwrap_risk,
    with_mixins,
)
from sayso_llamaindex._replay import StoringMemory

A = TypeVar("A", bound=BaseWorkflowAgent | AgentWorkflow)

_UNSTRUCTURED = {"output_cls": None, "structured_output_fn": None}


@shows_options(agent=True)
def GuardedAgent(agent: A, **options: Unpack[Options]) -> A:
    """Check an agent's answers against its own run, and by default send an overclaim back once.

    The result is a copy of the agent, of a subclass of its own class, so it goes wherever the agent went. The verdict
    is on the run's output, as `output["sayso"]`.
    A `user` function is given the `context=` of `run`, or without one the workflow's state.

    Args:
        agent: A function-calling or ReAct agent, or an `AgentWorkflow`, whose agents are then all guarded. One that
            is guarded already keeps its own options. The original is not changed.
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        output = await GuardedAgent(FunctionAgent(llm=llm, tools=tools)).run("Refund my order.")
        print(output, output["sayso"]["status"])
    """
    if not isinstance(agent, BaseWorkflowAgent | AgentWorkflow):
        raise InputError(f"GuardedAgent wraps an agent or an AgentWorkflow, not {type(agent).__name__}.")
    if isinstance(agent, _Host):
        raise InputError("this agent is guarded already. Wrap the original.")
    loop = Loop("llamaindex.agent", options, agent=True)
    if loop.may_run(ToolCall("", HANDOFF)):
        raise InputError("a handoff cannot run during a repair, because the next agent could repeat an action.")
    given: Any = agent
    recent_tools = RecentTools()
    if isinstance(agent, BaseWorkflowAgent):
        guarded: A = _guard_member(given, loop, recent_tools)
        return guarded
    members = {name: _guard_member(member, loop, recent_tools) for name, member in given.agents.items()}
    # One agent may report what another did, even in an earlier process.
    all_tools = [tool for member in members.values() for tool in member.tools or ()]
    for shared in {member._sayso.recent_tools for member in members.values()}:
        shared.add(all_tools, AgentTurn())
    shape = {name: getattr(given, name) for name in _UNSTRUCTURED}
    if any(shape.values()):
        members = {name: copy_with(member, _sayso=replace(member._sayso, **shape)) for name, member in members.items()}
    return copy_with(with_mixins(agent, _Host), agents=members, **_UNSTRUCTURED)


def _guard_member(agent: Any, loop: Loop, recent_tools: RecentTools) -> Any:
    if isinstance(agent, _Member):
        return agent
    guard = AgentGuard(loop, recent_tools, scratchpad_of(agent), agent.output_cls, agent.structured_output_fn)
    return copy_with(with_mixins(agent, _Member, _Host), _sayso=guard, **_UNSTRUCTURED)


class _Member(Mixin):  # type: ignore[misc]
    """The three hooks that a workflow calls on an agent."""

    async def take_step(
        self, ctx: Context, llm_input: list[ChatMessage], tools: Sequence[AsyncBaseTool], memory: BaseMemory
    ) -> AgentOutput:
        async def take(agent: Any, proxy: Any, prompt: list[ChatMessage]) -> AgentOutput:
            # The agent may be a copy of `self` with another model.
            output: AgentOutput = await super(_Member, agent).take_step(proxy, prompt, tools, memory)  # noqa: UP008
            return output

        turn = await AgentTurn.current(self._sayso.loop, ctx, memory)
        offered = self._sayso.recent_tools.add(tools, turn)
        output = await ModelStep(AgentStep(self._sayso, self, ctx, memory, turn, offered), take).respond(llm_input)
        await turn.save(ctx)
        return output

    async def handle_tool_call_results(self, ctx: Context, results: list[ToolCallResult], memory: BaseMemory) -> None:
        await mark_results(ctx, results)
        if any(result.return_direct for result in results) and (turn := await AgentTurn.load(ctx)):
            await AgentStep(self._sayso, self, ctx, memory, turn).review_direct(results)
            await turn.save(ctx)
        await super().handle_tool_call_results(ctx, results, memory)

    async def finalize(self, ctx: Context, output: AgentOutput, memory: BaseMemory) -> AgentOutput:
        turn, results = await AgentTurn.load(ctx), await ctx.store.get(TOOL_RESULTS, default=[])
        inner = to_store(results, turn.hosted_rows if turn and turn.report else [])
        finalize = partial(super().finalize, ctx, memory=StoringMemory(memory, inner))
        if turn is None or turn.report is None:
            # A handoff: the turn goes on with another agent.
            handed: AgentOutput = await finalize(output)
            return handed
        return await end_turn(AgentStep(self._sayso, self, ctx, memory, turn), output, finalize)


class _Host(RunHooks):
    """The workflow that is run: a lone agent, or an `AgentWorkflow`."""

    def run(self, *args: Any, context: object = None, **kwargs: Any) -> Any:
        with run_context(context):
            handler = super().run(*args, **kwargs)
        unwrap_risk(handler)
        return handler

    async def _sayso_before_run(self, ctx: Context) -> None:
        await notice_lost_memory(ctx)

    async def _sayso_tool(self, call: Callable[[], Awaitable[ToolOutput]]) -> ToolOutput:
        with subagents.collecting() as answers:
            return with_inner_answers(await call(), answers)

    async def _sayso_at_limit(self, ctx: Context, name: str | None, generate: Generate) -> StopEvent:
        agent = self if name is None else self.agents[name]
        turn = await AgentTurn.load(ctx) or AgentTurn()
        return await stop_early(AgentStep(agent._sayso, agent, ctx, await ctx.store.get(MEMORY), turn), generate)
