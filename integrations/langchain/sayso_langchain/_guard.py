"""The whole loop on any runnable."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from typing import Any, Unpack

from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from langchain_core.runnables.graph import Graph
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.runnables.utils import Input, Output

from sayso.errors import InputError
from sayso.review.loop import Loop
from sayso.review.options import Options
from sayso.review.steps import Steps, arun, run
from sayso_langchain._anatomy import AnyRunnable, Writer, ends_in_graph, find_writers, is_graph, walk
from sayso_langchain._chain_run import ChainRun
from sayso_langchain._guidance import GuidedChain
from sayso_langchain._relay import Relay


def guard(
    chain: Runnable[Input, Output],
    *,
    guidance_key: str | None = None,
    answer_key: str | None = None,
    repair_model: AnyRunnable | None = None,
    **options: Unpack[Options],
) -> Runnable[Input, Output]:
    """Wrap a chain, so that its answer is checked against the documents and tool results produced inside it.

    The output keeps its type. The verdict is under `sayso` in a dict or in a message's `response_metadata`, and always
    goes to `on_verdict` and to a custom event named `sayso`.

    Args:
        chain: Any runnable. It is not changed.
        guidance_key: The prompt variable that takes recalled corrections, if the input is not a list of messages.
        answer_key: Where the answer is in a dict output. By default the usual names are tried.
        repair_model: The model to call for a repair, if the chain hides its own.
        **options: `on_risk` (by default `annotate`), `memory`, `user` and the other options that all wrappers share.
            A `user` function is given the run's `RunnableConfig`.
    """
    if not isinstance(chain, Runnable):
        raise InputError(f"guard wraps a Runnable, not {type(chain).__name__}.")
    writers = find_writers(chain)
    if repair_model is not None:
        writers = [Writer(repair_model, writer.parsers) for writer in writers] or [Writer(repair_model)]
    loop = Loop("langchain.chain", options, has_author=bool(writers))
    if loop.on_risk == "repair" and not writers:
        raise InputError(
            'on_risk="repair" calls the model again, and none can be seen in this chain. Pass repair_model=.'
        )
    if loop.holds or (loop.guides and guidance_key is None):
        _refuse_own_history(chain)
    guided = GuidedChain(chain, guidance_key) if loop.guides or guidance_key else None
    return GuardedChain(chain, loop, writers, guided, answer_key)


def _refuse_own_history(chain: AnyRunnable) -> None:
    """A chain that keeps its own history would save the guidance, and each draft before it is checked."""
    for part in walk(chain):
        if isinstance(part, RunnableWithMessageHistory):
            advice = "Put guard inside: RunnableWithMessageHistory(guard(chain, ...), ...)."
        elif is_graph(part) and getattr(part, "checkpointer", None):
            advice = "Use SaysoMiddleware on an agent, or guard the chain inside the node."
        else:
            continue
        raise InputError(f"this chain would save unchecked drafts or guidance to its history. {advice}")


class GuardedChain(Runnable[Input, Output]):
    """What `guard` returns. `batch` and `transform` come from the base class."""

    def __init__(
        self, chain: AnyRunnable, loop: Loop, writers: list[Writer], guided: GuidedChain | None, answer_key: str | None
    ) -> None:
        self.name = "sayso_guard"
        self._chain = guided.runnable if guided else chain
        self._original, self._loop, self._writers = chain, loop, writers
        self._guided, self._answer_key = guided, answer_key
        self._is_graph = ends_in_graph(chain)

    @property
    def InputType(self) -> Any:
        return self._original.InputType

    @property
    def OutputType(self) -> Any:
        return self._original.OutputType

    @property
    def config_specs(self) -> list[ConfigurableFieldSpec]:
        return self._original.config_specs

    def get_input_schema(self, config: RunnableConfig | None = None) -> Any:
        return self._original.get_input_schema(config)

    def get_output_schema(self, config: RunnableConfig | None = None) -> Any:
        return self._original.get_output_schema(config)

    def get_graph(self, config: RunnableConfig | None = None) -> Graph:
        return self._original.get_graph(config)

    def invoke(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> Output:
        return self._call_with_config(_by_keyword(self._invoke), input, config, **kwargs)

    async def ainvoke(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> Output:
        return await self._acall_with_config(_by_keyword(self._ainvoke), input, config, **kwargs)

    def stream(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Output]:
        yield from self._transform_stream_with_config(iter([input]), _by_keyword(self._stream), config, **kwargs)

    async def astream(self, input: Input, config: RunnableConfig | None = None, **kwargs: Any) -> AsyncIterator[Output]:
        async def once() -> AsyncIterator[Input]:
            yield input

        async for chunk in self._atransform_stream_with_config(once(), _by_keyword(self._astream), config, **kwargs):
            yield chunk

    def _start(self, given: Any, config: RunnableConfig) -> ChainRun:
        return ChainRun(
            self._loop, given, config, writers=self._writers, guided=self._guided, answer_key=self._answer_key
        )

    def _invoke(self, given: Any, config: RunnableConfig, **kwargs: Any) -> Any:
        current = self._start(given, config)
        run(current.begin())
        output = self._chain.invoke(current.input, current.config, **kwargs)
        return run(current.conclude(current.strip(output)))[1]

    async def _ainvoke(self, given: Any, config: RunnableConfig, **kwargs: Any) -> Any:
        current = self._start(given, config)
        await arun(current.begin())
        output = await self._chain.ainvoke(current.input, current.config, **kwargs)
        return (await arun(current.conclude(current.strip(output))))[1]

    def _stream(self, inputs: Iterator[Any], config: RunnableConfig, **kwargs: Any) -> Iterator[Any]:
        (given,) = inputs
        if self._holds_graph(kwargs):
            yield self._invoke(given, config, **kwargs)
            return
        current = self._start(given, config)
        run(current.begin())
        relay = Relay(self._loop, current.open_gate, given, self._answer_key)
        for chunk in self._chain.stream(current.input, current.config, **kwargs):
            yield from relay.feed(current.strip(chunk))
        yield from run(self._close(current, relay))

    async def _astream(self, inputs: AsyncIterator[Any], config: RunnableConfig, **kwargs: Any) -> AsyncIterator[Any]:
        (given,) = [item async for item in inputs]
        if self._holds_graph(kwargs):
            yield await self._ainvoke(given, config, **kwargs)
            return
        current = self._start(given, config)
        await arun(current.begin())
        relay = Relay(self._loop, current.open_gate, given, self._answer_key)
        chunks = self._chain.astream(current.input, current.config, **kwargs)
        slow = None
        try:
            async for chunk in chunks:
                if slow is None and relay.has_text(chunk):
                    slow = current.gate_is_slow()
                stripped = current.strip(chunk)
                for ready in await asyncio.to_thread(relay.feed, stripped) if slow else relay.feed(stripped):
                    yield ready
        finally:
            if isinstance(chunks, AsyncGenerator):
                await chunks.aclose()
        for ready in await arun(self._close(current, relay)):
            yield ready

    def _holds_graph(self, options: dict[str, Any]) -> bool:
        """Whether the stream must be one chunk, the final state. A draft could be anywhere in a graph's events."""
        holds = self._is_graph and self._loop.holds
        if holds and options.get("stream_mode") not in (None, "values"):
            raise InputError(
                "a graph's events cannot be held from outside, so it streams only its final state. "
                'Use SaysoMiddleware on an agent, guard the chain inside the node, or pass on_risk="annotate".'
            )
        return holds

    def _close(self, current: ChainRun, relay: Relay) -> Steps[list[Any]]:
        if self._is_graph:
            # Its events do not add up to an output, and have no place for a verdict.
            yield from current.conclude(current.last_reply() or relay.output)
            return []
        return relay.close(*(yield from current.conclude(relay.output)))


def _by_keyword(method: Callable[..., Any]) -> Callable[..., Any]:
    """LangChain passes `config` to a function that names it, which its type hints do not express."""
    return method
