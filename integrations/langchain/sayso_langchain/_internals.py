"""Everything that relies on what LangChain and LangGraph do not promise. tests/langchain/test_internals.py checks each.

LangGraph is imported only inside a graph's run, since chains need no more than langchain-core.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any
from uuid import UUID
from weakref import WeakKeyDictionary

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config

from sayso._host_run import HostRun, finder
from sayso._procedure import Call

# LangGraph keeps runs with this tag out of `stream_mode="messages"`.
NOSTREAM = "nostream"
# The key of `additional_kwargs` that marks a message which middleware wrote in the user's role.
SOURCE = "lc_source"

# Where LangChain's containers keep their parts: sequences, maps, bindings, fallbacks, branches, routers, functions.
WRAPPED = ("bound", "runnable", "default")
STAND_INS = ("fallbacks", "alternatives")
PARTS = ("steps", "steps__", "mapper", "branches", *WRAPPED, *STAND_INS, "runnables", "deps")

# How far back a thread's checkpoints are searched.
_CHECKPOINTS = 20

_default_models: WeakKeyDictionary[object, object] = WeakKeyDictionary()


def current_config() -> RunnableConfig:
    """The config that a runnable would inherit here."""
    return var_child_runnable_config.get() or {}


def under_config(config: RunnableConfig, function: Callable[[], Any]) -> Call:
    """Call a function, sync or async, so that the runnables inside it inherit this config."""

    def blocking() -> Any:
        token = var_child_runnable_config.set(config)
        try:
            return function()
        finally:
            var_child_runnable_config.reset(token)

    async def awaited() -> Any:
        token = var_child_runnable_config.set(config)
        try:
            return await function()
        finally:
            var_child_runnable_config.reset(token)

    return Call(blocking, awaited)


def describes(serialized: object, model: object) -> bool:
    """Whether a callback's description of a model is that of this very object."""
    return serialized is not None and vars(model).get("_serialized") is serialized


def provider_of(model: object) -> str:
    """A name such as `anthropic-chat`."""
    return str(getattr(model, "_llm_type", ""))


def is_graph(runnable: object) -> bool:
    return any(kind.__name__ == "PregelProtocol" for kind in type(runnable).__mro__)


def node_of(config: RunnableConfig) -> str | None:
    return config.get("metadata", {}).get("langgraph_node")


def checkpointer_of(config: RunnableConfig) -> Any:
    return config.get("configurable", {}).get("__pregel_checkpointer")


def run_of(config: RunnableConfig) -> object:
    """An object that all nodes and nested graphs of one run share, and no other run. Older LangGraph has none."""
    return getattr(config.get("configurable", {}).get("__pregel_runtime"), "control", None)


def state_messages(config: RunnableConfig) -> list[BaseMessage]:
    """What the graph of the running node holds under `messages`."""
    try:
        found = config["configurable"]["__pregel_read"]("messages")
    except KeyError:
        return []
    return found if isinstance(found, list) and all(isinstance(one, BaseMessage) for one in found) else []


def default_model(runnable: object) -> object:
    """The model that `init_chat_model(configurable_fields=...)` uses unless told otherwise, if it names one."""
    if type(runnable).__name__ != "_ConfigurableModel" or "model" not in vars(runnable)["_default_config"]:
        return None
    if runnable not in _default_models:
        _default_models[runnable] = runnable._model({"configurable": {}})  # type: ignore[attr-defined]
    return _default_models[runnable]


def redacts_input(state: Mapping[str, Any]) -> bool:
    """Whether `PIIMiddleware` has read the user's messages."""
    return "pii_input_fingerprints" in state


def saved_messages(config: RunnableConfig, wanted: Callable[[list[BaseMessage]], bool]) -> Call:
    """Find the thread's latest saved list of messages that is wanted. It gives None if there is none."""
    saver, thread = checkpointer_of(config), {"configurable": _thread_of(config)}

    def first(checkpoints: Iterable[Any]) -> list[BaseMessage] | None:
        saved = (one.checkpoint["channel_values"].get("messages") for one in checkpoints)
        return next((messages for messages in saved if isinstance(messages, list) and wanted(messages)), None)

    async def awaited() -> list[BaseMessage] | None:
        return first([one async for one in saver.alist(thread, limit=_CHECKPOINTS)])

    return Call(lambda: first(list(saver.list(thread, limit=_CHECKPOINTS))), awaited)


def message_streams(handlers: Iterable[BaseCallbackHandler]) -> list[BaseCallbackHandler]:
    """The handlers behind `stream_mode="messages"`. There are none if one speaks the event protocol, a subclass."""
    from langgraph.pregel._messages import StreamMessagesHandler

    found: list[BaseCallbackHandler] = [handler for handler in handlers if isinstance(handler, StreamMessagesHandler)]
    return found if all(type(handler) is StreamMessagesHandler for handler in found) else []


class AsksForTokens(BaseCallbackHandler):
    """A model streams under `invoke` only for a handler that has these two methods."""

    def tap_output_iter(self, run_id: object, output: Any) -> Any:
        return output

    def tap_output_aiter(self, run_id: object, output: Any) -> Any:
        return output


def push(message: BaseMessage, config: RunnableConfig) -> None:
    """Put a message or a chunk on the message stream of a node's graph, which then leaves out any other of that id."""
    from langgraph.graph.message import push_message

    under_config(config, partial(push_message, message, state_key=None)).blocking()


def pending_questions(config: RunnableConfig) -> Call:
    """Find the values that this step of the graph passed to `interrupt`, if it is now being resumed."""
    saver, thread = checkpointer_of(config), _thread_of(config)
    step = {
        "configurable": {**thread, "checkpoint_id": config["configurable"]["checkpoint_map"][thread["checkpoint_ns"]]}
    }

    def asked(saved: Any) -> list[Any]:
        writes = saved.pending_writes if saved else ()
        return [pause.value for _, channel, pauses in writes if channel == "__interrupt__" for pause in pauses]

    async def awaited() -> list[Any]:
        return asked(await saver.aget_tuple(step))

    return Call(lambda: asked(saver.get_tuple(step)), awaited)


def _thread_of(config: RunnableConfig) -> dict[str, Any]:
    """A node's namespace is its graph's, with one more part."""
    given = config["configurable"]
    return {"thread_id": given.get("thread_id"), "checkpoint_ns": given.get("checkpoint_ns", "").rpartition("|")[0]}


@finder
def _current_run() -> HostRun:
    """The run that a wrapper is in. Tracers keep their spans by run, and not in the current context."""
    config = current_config()
    manager: Any = config.get("callbacks")
    if (step := getattr(manager, "parent_run_id", None)) is None:
        return HostRun()
    traced = next(filter(None, (_langsmith_runs(handler, step) for handler in manager.handlers)), ())
    span = next(filter(None, (_span(handler, step) for handler in manager.handlers)), None)
    names = {**config.get("metadata", {}), **config.get("configurable", {})}
    thread = next(filter(None, map(names.get, ("thread_id", "session_id", "conversation_id"))), "")
    given = getattr(getattr(names.get("__pregel_runtime"), "execution_info", None), "run_id", None)
    return HostRun(str(given or (traced[0].trace_id if traced else step)), str(thread), span, traced)


def _langsmith_runs(handler: Any, step: UUID) -> tuple[Any, ...]:
    """The step's run and its trace's root, both still open."""
    if not hasattr(handler, "project_name") or (run := getattr(handler, "run_map", {}).get(str(step))) is None:
        return ()
    return run, handler.run_map.get(str(run.trace_id), run)


def _span(handler: Any, step: UUID) -> Any:
    """The step's span in OpenInference's tracer, or in Langfuse's handler."""
    if hasattr(handler, "get_span"):
        return handler.get_span(step)
    runs = getattr(handler, "_runs", None) or getattr(handler, "runs", None)
    return getattr(runs.get(step), "_otel_span", None) if isinstance(runs, dict) else None
