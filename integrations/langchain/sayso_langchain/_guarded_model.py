"""A guarded chat model, which goes wherever the model went."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig
from pydantic import PrivateAttr

from sayso_langchain._inspect_chain import AnyRunnable
from sayso_langchain._internals import provider_of


class GuardedModel(BaseChatModel):
    """Hosts such as `create_react_agent` insist on this base class. Every call goes to the guarded chain."""

    # The model with its bindings, its guard, and a function that puts the same guard around another runnable.
    _model: Any = PrivateAttr()
    _guarded: AnyRunnable = PrivateAttr()
    _guard: Callable[..., AnyRunnable] = PrivateAttr()
    _provider: str = PrivateAttr()

    @classmethod
    def of(
        cls, model: AnyRunnable, bare: object, guarded: AnyRunnable, guard: Callable[..., AnyRunnable]
    ) -> GuardedModel:
        made = cls(name=guarded.name, profile=getattr(bare, "profile", None))
        made._model, made._guarded, made._guard, made._provider = model, guarded, guard, provider_of(bare)
        return made

    @property
    def _llm_type(self) -> str:
        return self._provider

    def bind_tools(self, tools: Sequence[Any], **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        bound = self._model.bind_tools(tools, **kwargs)
        return self.of(bound, self, self._guard(bound, tools=list(tools)), self._guard)

    def with_structured_output(self, schema: Any, **kwargs: Any) -> AnyRunnable:
        return self._guard(self._model.with_structured_output(schema, **kwargs), structured=True)

    def invoke(self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any) -> AIMessage:
        reply: AIMessage = self._guarded.invoke(input, config, **kwargs)
        return reply

    async def ainvoke(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AIMessage:
        reply: AIMessage = await self._guarded.ainvoke(input, config, **kwargs)
        return reply

    def stream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Iterator[AIMessageChunk]:
        return self._guarded.stream(input, config, **kwargs)

    def astream(
        self, input: LanguageModelInput, config: RunnableConfig | None = None, **kwargs: Any
    ) -> AsyncIterator[AIMessageChunk]:
        return self._guarded.astream(input, config, **kwargs)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self.invoke(messages, stop=stop, **kwargs))])
