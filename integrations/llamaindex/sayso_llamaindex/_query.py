"""The wrapper for any query engine."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Unpack, cast

from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.response.schema import (
    RESPONSE_TYPE,
    AsyncStreamingResponse,
    PydanticResponse,
    Response,
    StreamingResponse,
)
from llama_index.core.prompts import BasePromptTemplate
from llama_index.core.schema import NodeWithScore, QueryBundle, QueryType

from sayso._procedure import Call, Procedure, arun, run
from sayso.errors import InputError
from sayso.messages import Message
from sayso.models import ModelLike
from sayso.review._adapter import Options, shows_options
from sayso_llamaindex._answer import EngineAnswer, EngineGuard
from sayso_llamaindex._context import current_context, run_context
from sayso_llamaindex._convert import to_sources
from sayso_llamaindex._inspect_engine import guided, instructions
from sayso_llamaindex._internals import copy_with


@shows_options()
class GuardedQueryEngine(BaseQueryEngine):
    """Checks a query engine's answers against their source nodes.

    The response keeps its type. The verdict is in its `metadata` under `sayso`: for a stream, once that has ended.
    A `user` function is given the `context=` of the query.

    Args:
        engine: Any query engine. It is not changed.
        guidance_key: A prompt variable or an attribute that takes recalled corrections, if the engine has no
            synthesiser that could.
        repair_model: The model to call for a repair, if the engine hides its own.
        **options: The options that all wrappers share. `Options` describes them.

    Example:
        engine = GuardedQueryEngine(index.as_query_engine(llm=llm), on_risk="repair")
        print(engine.query("What is the toll?").metadata["sayso"]["status"])
    """

    def __init__(
        self,
        engine: BaseQueryEngine,
        *,
        guidance_key: str | None = None,
        repair_model: ModelLike | None = None,
        **options: Unpack[Options],
    ) -> None:
        if not isinstance(engine, BaseQueryEngine):
            raise InputError(f"GuardedQueryEngine wraps a query engine, not {type(engine).__name__}.")
        super().__init__(getattr(engine, "callback_manager", None))
        self._engine = engine
        self._guard = EngineGuard("llamaindex.query", engine, guidance_key, repair_model, options)

    def query(self, str_or_query_bundle: QueryType, *, context: object = None) -> RESPONSE_TYPE:
        """Answer a query. `context` is what a `user=` function is given."""
        with run_context(context):
            return self._query(_bundle(str_or_query_bundle))

    async def aquery(self, str_or_query_bundle: QueryType, *, context: object = None) -> RESPONSE_TYPE:
        with run_context(context):
            return await self._aquery(_bundle(str_or_query_bundle))

    def _query(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        return run(self._answer("query", query_bundle))

    async def _aquery(self, query_bundle: QueryBundle) -> RESPONSE_TYPE:
        return await arun(self._answer("query", query_bundle))

    def retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return self._engine.retrieve(query_bundle)

    async def aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        nodes: list[NodeWithScore] = await cast(Any, self._engine).aretrieve(query_bundle)
        return nodes

    def synthesize(
        self,
        query_bundle: QueryBundle,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
    ) -> RESPONSE_TYPE:
        return run(self._answer("synthesize", query_bundle, nodes, additional_source_nodes))

    async def asynthesize(
        self,
        query_bundle: QueryBundle,
        nodes: list[NodeWithScore],
        additional_source_nodes: Sequence[NodeWithScore] | None = None,
    ) -> RESPONSE_TYPE:
        return await arun(self._answer("synthesize", query_bundle, nodes, additional_source_nodes))

    # The prompts keep the names that they have on the engine, which a prompt module would prefix.
    def get_prompts(self) -> dict[str, BasePromptTemplate]:
        return self._engine.get_prompts()

    def update_prompts(self, prompts_dict: dict[str, BasePromptTemplate]) -> None:
        self._engine.update_prompts(prompts_dict)

    def _get_prompt_modules(self) -> dict[str, Any]:
        return {}

    def _answer(self, method: str, query: QueryBundle, *args: object) -> Procedure[RESPONSE_TYPE]:
        guard, asked = self._guard, [Message("user", query.query_str)]
        turn = yield from guard.loop.begin(asked, current_context())
        engine = guided(self._engine, turn.preamble, guard.guidance_key)
        twins: list[Callable[..., Any]] = [getattr(engine, name) for name in (method, f"a{method}")]
        response = yield Call(*(partial(twin, query, *args) for twin in twins))
        if not isinstance(response, Response | PydanticResponse | StreamingResponse | AsyncStreamingResponse):
            raise InputError(f"{type(engine).__name__} returned {type(response).__name__}, not a response.")
        metadata = dict(response.metadata or {})
        answer = EngineAnswer(
            guard, turn, [*instructions(self._engine), *asked], to_sources(response.source_nodes), metadata
        )
        # A handler may have read the stream already, and then only its text is left.
        if isinstance(response, StreamingResponse):
            tokens = response.response_gen if response.response_txt is None else [response.response_txt]
            return StreamingResponse(answer.stream(tokens), response.source_nodes, metadata)
        if isinstance(response, AsyncStreamingResponse):
            source = response.response_gen if response.response_txt is None else response.async_response_gen()
            return AsyncStreamingResponse(answer.astream(source), response.source_nodes, metadata)
        final = yield from answer.whole(response.response)
        if isinstance(response, Response):
            return copy_with(response, response=final, metadata=metadata)
        return PydanticResponse(final, response.source_nodes, metadata)


def _bundle(query: QueryType) -> QueryBundle:
    return QueryBundle(query) if isinstance(query, str) else query
