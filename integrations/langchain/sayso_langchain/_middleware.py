"""The middleware for a `create_agent` agent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Unpack

from langchain.agents.middleware.types import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    ToolCallRequest,
    hook_config,
)
from langchain_core.messages import ToolMessage
from langgraph.runtime import Runtime
from langgraph.types import Command

from sayso._procedure import Procedure, arun, run
from sayso.review._adapter import KEY, Loop, Options, RecentTools, shows_options, subagents
from sayso_langchain._after_agent import TurnEnd, Update
from sayso_langchain._evidence import with_inner_answers
from sayso_langchain._history import History
from sayso_langchain._internals import checkpointer_of, current_config
from sayso_langchain._model_step import ModelStep
from sayso_langchain._state import MiddlewareTurn, SaysoState

ToolResult = ToolMessage | Command[Any]


@shows_options(agent=True)
class SaysoMiddleware(AgentMiddleware[SaysoState, Any, Any]):
    """Checks an agent's answer against its own run, and by default sends an overclaim back once.

    The verdict is in the result under `sayso`. List this middleware last, so that it sees the final prompt.
    A `user` function is given `runtime.context`.

    Args:
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        agent = create_agent(model, tools, middleware=[SaysoMiddleware(on_exhausted="block")])
        print(agent.invoke({"messages": [("user", "Refund my order.")]})["sayso"]["status"])
    """

    state_schema = SaysoState

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._loop = Loop("langchain.agent", options, agent=True)
        self._recent_tools = RecentTools()

    def before_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update:
        return run(self._begin_turn(state))

    async def abefore_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update:
        return await arun(self._begin_turn(state))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        return run(ModelStep(self._loop, self._recent_tools, request, handler).steps())

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        return await arun(ModelStep(self._loop, self._recent_tools, request, handler).steps())

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update | None:
        return run(TurnEnd(self._loop, self._recent_tools, state).steps(runtime))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update | None:
        return await arun(TurnEnd(self._loop, self._recent_tools, state).steps(runtime))

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]) -> ToolResult:
        with subagents.collecting() as answers:
            result: ToolResult = with_inner_answers(handler(request), request.tool_call["name"], answers)
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[ToolResult]]
    ) -> ToolResult:
        with subagents.collecting() as answers:
            result: ToolResult = with_inner_answers(await handler(request), request.tool_call["name"], answers)
        return result

    def _begin_turn(self, state: Mapping[str, Any]) -> Procedure[Update]:
        loop, last = self._loop, MiddlewareTurn.of(state)
        turn = MiddlewareTurn(number=last.number + 1, owes_recall=loop.guides, seen=last.seen, seen_last=last.seen_last)
        history = History(state, turn)
        yield from history.keep_departed(redacted=False)
        history.fold()
        if loop.interrupts and checkpointer_of(current_config()) is None:
            turn.degrade("interrupt", "the agent has no checkpointer, so a paused answer cannot be resumed.")
        return {KEY: None, "sayso_turn": turn.pack(), **history.update}
