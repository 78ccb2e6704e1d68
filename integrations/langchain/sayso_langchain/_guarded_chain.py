"""The runnable that `guard` returns."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from typing import Any

from langchain_core.runnables import ConfigurableFieldSpec, Runnable, RunnableConfig
from langchain_core.runnables.graph import Graph
from langchain_core.runnables.utils import Input, Output

from sayso._procedure import Procedure, arun, run
from sayso.errors import InputError
from sayso_langchain._chain_run import ChainGuard, ChainRun
from sayso_langchain._inspect_chain import AnyRunnable, ends_in_graph
from sayso_langchain._internals import is_graph
from sayso_langchain._relay import ChunkRelay


class GuardedChain(Runnable[Input, Output]):
    """`batch` and `transform` come from the base class. A graph's own methods, such as `get_state`, are passed on."""

    def __init__(self, chain: AnyRunnable, guard: ChainGuard) -> None:
        self.name = "sayso_guard"
        self._original, self._chain, self._guard, self._loop = chain, guard.chain.runnable, guard, guard.loop
        self._is_graph = ends_in_graph(chain)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not is_graph(self._original):
            raise AttributeError(f"{type(self).__name__} has no attribute {name!r}.")
        return getattr(self._original, name)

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

    def get_graph(self, config: RunnableConfig | None = None, **kwargs: Any) -> Graph:
        return self._original.get_graph(config, **kwargs)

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

    def _begin(self, given: Any, config: RunnableConfig, settings: dict[str, Any]) -> Procedure[ChainRun]:
        current = ChainRun(self._guard, given, config, settings)
        yield from current.begin()
        return current

    def _invoke(self, given: Any, config: RunnableConfig, **kwargs: Any) -> Any:
        return run(run(self._begin(given, config, kwargs)).whole())

    async def _ainvoke(self, given: Any, config: RunnableConfig, **kwargs: Any) -> Any:
        return await arun((await arun(self._begin(given, config, kwargs))).whole())

    def _stream(self, inputs: Iterator[Any], config: RunnableConfig, **kwargs: Any) -> Iterator[Any]:
        (given,) = inputs
        current = run(self._begin(given, config, kwargs))
        if self._holds_graph(kwargs) or not current.can_stream:
            yield run(current.whole())
            return
        relay = ChunkRelay(self._loop, current.open_gate, given, self._guard.answer_key)
        try:
            for chunk in self._chain.stream(current.input, current.config, **kwargs):
                yield from relay.feed(current.strip(chunk))
        except Exception as error:
            if not current.recovers_from(error):
                raise
            yield run(current.whole())
            return
        yield from run(self._close(current, relay))

    async def _astream(self, inputs: AsyncIterator[Any], config: RunnableConfig, **kwargs: Any) -> AsyncIterator[Any]:
        (given,) = [item async for item in inputs]
        current = await arun(self._begin(given, config, kwargs))
        if self._holds_graph(kwargs) or not current.can_stream:
            yield await arun(current.whole())
            return
        relay = ChunkRelay(self._loop, current.open_gate, given, self._guard.answer_key)
        chunks = self._chain.astream(current.input, current.config, **kwargs)
        slow = None
        try:
            async for chunk in chunks:
                if slow is None and relay.has_text(chunk):
                    slow = current.gate_is_slow()
                stripped = current.strip(chunk)
                for ready in await asyncio.to_thread(relay.feed, stripped) if slow else relay.feed(stripped):
                    yield ready
        except Exception as error:
            if not current.recovers_from(error):
                raise
            yield await arun(current.whole())
            return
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
                'Use SaysoMiddleware on an agent, guard the model that the graph calls, or pass on_risk="annotate".'
            )
        return holds

    def _close(self, current: ChainRun, relay: ChunkRelay) -> Procedure[list[Any]]:
        if self._is_graph:
            # Its events do not add up to an output, and have no place for a verdict.
            yield from current.conclude(current.last_reply() or relay.output)
            return []
        return relay.close(*(yield from current.conclude(relay.output, relay.released)))


def _by_keyword(method: Callable[..., Any]) -> Callable[..., Any]:
    """LangChain passes `config` to a function that names it, which its type hints do not express."""
    return method
