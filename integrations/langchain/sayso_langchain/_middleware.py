"""The whole loop on a `create_agent` agent."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Unpack

from langchain.agents.middleware.types import (
    AgentMiddleware,
    ExtendedModelResponse,
    ModelRequest,
    ModelResponse,
    hook_config,
)
from langgraph.config import get_config
from langgraph.runtime import Runtime

from sayso.review.loop import Loop
from sayso.review.options import KEY, Options
from sayso.review.steps import Steps, arun, run
from sayso.review.toolbox import Toolbox
from sayso_langchain import _ledger
from sayso_langchain._ending import Update, end_turn
from sayso_langchain._model_step import ModelStep
from sayso_langchain._state import AgentTurn, SaysoState


class SaysoMiddleware(AgentMiddleware[SaysoState, Any, Any]):
    """Checks an agent's answer against its own run, and by default sends an overclaim back once.

    The verdict is in the result under `sayso`. List this middleware last, so that it sees the final prompt.

    Args:
        **options: `on_risk`, `memory`, `user`, `rubric` and the other options that all wrappers share. A `user`
            function is given `runtime.context`.
    """

    state_schema = SaysoState

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__()
        self._loop = Loop("langchain.agent", options, agent=True)
        self._toolbox = Toolbox()

    def before_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update:
        return run(self._begin_turn(state, runtime))

    async def abefore_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update:
        return await arun(self._begin_turn(state, runtime))

    def wrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], ModelResponse[Any]]
    ) -> ExtendedModelResponse[Any]:
        return run(ModelStep(self._loop, self._toolbox, request, handler).steps())

    async def awrap_model_call(
        self, request: ModelRequest[Any], handler: Callable[[ModelRequest[Any]], Awaitable[ModelResponse[Any]]]
    ) -> ExtendedModelResponse[Any]:
        return await arun(ModelStep(self._loop, self._toolbox, request, handler).steps())

    @hook_config(can_jump_to=["model"])
    def after_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update | None:
        return run(end_turn(self._loop, self._toolbox, state, runtime))

    @hook_config(can_jump_to=["model"])
    async def aafter_agent(self, state: SaysoState, runtime: Runtime[Any]) -> Update | None:
        return await arun(end_turn(self._loop, self._toolbox, state, runtime))

    def _begin_turn(self, state: Mapping[str, Any], runtime: Runtime[Any]) -> Steps[Update]:
        loop, ledger, messages = self._loop, state.get("sayso_ledger") or [], state["messages"]
        history = _ledger.history(ledger, messages)
        begun = yield from loop.begin(history, runtime.context, after_turn=AgentTurn.of(state).number)
        turn = AgentTurn(**vars(begun))
        if "interrupt" in (loop.on_risk, loop.on_exhausted) and not _has_checkpointer():
            turn.degrade("interrupt", "the agent has no checkpointer, so a paused answer cannot be resumed.")
        return {KEY: None, "sayso_turn": turn.pack(), "sayso_ledger": _ledger.new_entries(ledger, messages)}


def _has_checkpointer() -> bool:
    return get_config().get("configurable", {}).get("__pregel_checkpointer") is not None
