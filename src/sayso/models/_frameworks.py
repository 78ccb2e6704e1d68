"""Backends around the frameworks' own models, taken by duck typing so that neither framework is imported."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any, TypeGuard

from sayso.errors import InputError
from sayso.models._backend import DEFAULT_TIMEOUT, off_loop, token_count
from sayso.models._callable import WrappingBackend, is_bad_request
from sayso.models._errors import BadReplyError, ModelError
from sayso.models._protocol import LangChainLike, LlamaIndexLike, Reply, Request

_STOP_KEYS = ("finish_reason", "stop_reason", "stopReason", "done_reason")
_OLLAMA_DEFAULT_WINDOW = 4096
# What LlamaIndex reports for a model whose window it does not know.
_LLAMAINDEX_PLACEHOLDER_WINDOW = 3900


def is_langchain_model(value: object) -> TypeGuard[LangChainLike]:
    return all(hasattr(type(value), name) for name in ("invoke", "ainvoke"))


def is_llamaindex_model(value: object) -> TypeGuard[LlamaIndexLike]:
    return all(hasattr(type(value), name) for name in ("chat", "achat", "acomplete"))


class _FrameworkModel(WrappingBackend):
    def _checked(self, reply: Reply, holders: list[Any]) -> Reply:
        """The reply, unless its counts or the parts of the provider's response show that it was cut or refused."""
        if self._window and (reply.input_tokens or 0) >= self._window:
            raise self._too_long(self._window)
        for holder in holders:
            if why := _get(holder, "refusal") or _get(_get(holder, "prompt_feedback"), "block_reason"):
                raise self._declined(getattr(why, "name", why))
        stops = [_get(holder, key) for holder in holders for key in _STOP_KEYS]
        stops += [_get(_get(holder, "incomplete_details"), "reason") for holder in holders]
        if error := self._stopped_early(stops):
            raise error
        return reply


class LangChainModel(_FrameworkModel):
    """A LangChain chat model, with its own temperature, length limit and retries. Its tokens reach no outer stream.

    Args:
        model: The chat model, or a runnable around it, such as one with fallbacks.
        id: The name in receipts and caches. The default is made of the model's class and name.
        context_window: The window in tokens. The default is the one that the model declares.
        timeout: Seconds to wait for a call.
        concurrency: Calls under way at once.

    Example:
        judge = LangChainModel(ChatOpenAI(model="gpt-4.1", temperature=0), concurrency=8)
    """

    def __init__(
        self,
        model: LangChainLike,
        *,
        id: str | None = None,
        context_window: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        concurrency: int = 4,
    ) -> None:
        if not is_langchain_model(model):
            raise InputError(f"LangChainModel needs a LangChain chat model, not {type(model).__name__}.")
        inner = model
        while is_langchain_model(wrapped := _get(inner, "bound") or _get(inner, "runnable")):
            inner = wrapped
        profile = _get(inner, "profile")
        is_ollama = _get(inner, "_llm_type") == "chat-ollama"
        declared = (
            (_get(inner, "num_ctx") or _OLLAMA_DEFAULT_WINDOW) if is_ollama else _get(profile, "max_input_tokens")
        )
        super().__init__(
            id or _name("langchain", inner),
            timeout=timeout,
            concurrency=concurrency,
            context_window=(token_count(declared) or None) if context_window is None else context_window,
        )
        self._model: Any = model
        self._identity = None if id else model
        # A wrapper may hand the call to another provider, which would not know these options.
        self._takes_format = is_ollama and inner is model
        self._takes_schema = _get(profile, "structured_output") is True and inner is model and not is_ollama

    def _call(self, request: Request) -> Reply:
        if self._takes_schema and request.schema is not None:
            try:
                with self._isolated():
                    return self._reply(self._structured(request.schema).invoke(request.messages, _config())["raw"])
            except ModelError as error:
                self._give_up_schema(error)
        with self._isolated():
            return self._reply(self._model.invoke(request.messages, _config(), **self._options(request)))

    async def _acall(self, request: Request) -> Reply:
        if self._takes_schema and request.schema is not None:
            try:
                with self._isolated():
                    output = await self._structured(request.schema).ainvoke(request.messages, _config())
                    return self._reply(output["raw"])
            except ModelError as error:
                self._give_up_schema(error)
        if self._takes_format:
            # ChatOllama's async client breaks when a second event loop uses it.
            return await off_loop(lambda: self._call(request))
        with self._isolated():
            return self._reply(await self._model.ainvoke(request.messages, _config()))

    def _structured(self, schema: Mapping[str, Any]) -> Any:
        return self._model.with_structured_output({"title": "reply", **schema}, method="json_schema", include_raw=True)

    def _give_up_schema(self, error: ModelError) -> None:
        """Go on without a schema if it is what was refused. Any other failure is raised."""
        cause = error.__cause__
        refused = isinstance(cause, ValueError | TypeError | NotImplementedError) or "schema" in str(cause).lower()
        # A subclass of ModelError, such as a timeout, has a known cause that is not the schema.
        if type(error) is not ModelError or not (refused or is_bad_request(cause)):
            raise error
        self._takes_schema = False

    def _options(self, request: Request) -> dict[str, Any]:
        return {"format": dict(request.schema)} if self._takes_format and request.schema is not None else {}

    def _reply(self, message: Any) -> Reply:
        # `text` leaves out reasoning blocks, which `content` holds.
        text = message if isinstance(message, str) else _get(message, "text")
        if isinstance(message, dict):
            return Reply(json.dumps(message, default=str))
        if not isinstance(text, str):
            raise BadReplyError(f"{self.id} returned {type(message).__name__}, not a message.")
        if not text and (calls := _get(message, "tool_calls")):
            text = json.dumps(calls[0]["args"])
        usage, metadata = _get(message, "usage_metadata"), _get(message, "response_metadata")
        reply = Reply(str(text), token_count(_get(usage, "input_tokens")), token_count(_get(usage, "output_tokens")))
        return self._checked(reply, [metadata, _get(message, "additional_kwargs"), *_list(message, "content")])


class LlamaIndexModel(_FrameworkModel):
    """A LlamaIndex LLM, with its own temperature, length limit and retries. It is never asked to stream.

    Args:
        llm: The LLM.
        id: The name in receipts and caches. The default is made of the LLM's class and name.
        context_window: The window in tokens. The default is the one that the LLM declares.
        timeout: Seconds to wait for a call.
        concurrency: Calls under way at once.

    Example:
        judge = LlamaIndexModel(Settings.llm, context_window=32_768)
    """

    def __init__(
        self,
        llm: LlamaIndexLike,
        *,
        id: str | None = None,
        context_window: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        concurrency: int = 4,
    ) -> None:
        if not is_llamaindex_model(llm):
            raise InputError(f"LlamaIndexModel needs a LlamaIndex LLM, not {type(llm).__name__}.")
        super().__init__(
            id or _name("llamaindex", llm), timeout=timeout, concurrency=concurrency, context_window=context_window
        )
        self._llm = llm
        self._identity = None if id else llm
        self._asked_window = context_window is not None
        owner = next(kind.__name__ for kind in type(llm).__mro__ if "achat" in vars(kind))
        self._is_ollama = any(kind.__name__ == "Ollama" for kind in type(llm).__mro__)
        # CustomLLM's async methods block the loop, and Ollama's async client breaks when a second loop uses it.
        self._use_thread = owner == "CustomLLM" or self._is_ollama

    def prompt_budget(self, max_tokens: int) -> int | None:
        if not self._asked_window:
            # Some LLMs ask their server for this. If that fails, so will the call, which gives the reason.
            with suppress(Exception):
                window = token_count(self._llm.metadata.context_window)
                if window and (self._is_ollama or window != _LLAMAINDEX_PLACEHOLDER_WINDOW):
                    self._window = window
            self._asked_window = True
        return super().prompt_budget(max_tokens)

    async def aprepare(self) -> None:
        if not self._asked_window:
            await off_loop(lambda: self.prompt_budget(0))

    def _call(self, request: Request) -> Reply:
        options = {"format": dict(request.schema)} if self._is_ollama and request.schema is not None else {}
        with self._isolated():
            response = self._llm.chat(self._messages(request), **options)
            if self._is_ollama and self._window is None:
                # Ollama silently cuts a long prompt. `_checked` needs the window to notice that.
                self._window = token_count(self._llm.metadata.context_window)
            return self._reply(response)

    async def _acall(self, request: Request) -> Reply:
        if self._use_thread:
            return await super()._acall(request)
        with self._isolated():
            return self._reply(await self._llm.achat(self._messages(request)))

    def _messages(self, request: Request) -> list[Any]:
        message = import_module("llama_index.core.llms").ChatMessage
        return [message(**turn) for turn in request.messages]

    def _reply(self, response: Any) -> Reply:
        raw = response.raw
        usage = _get(raw, "usage")
        reply = Reply(
            response.message.content or "",
            token_count(_get(usage, "prompt_tokens") or _get(usage, "input_tokens")),
            token_count(_get(usage, "completion_tokens") or _get(usage, "output_tokens")),
        )
        choices = _list(raw, "choices")
        blocks = [block for item in _list(raw, "output") for block in _list(item, "content")]
        return self._checked(reply, [raw, *choices, *(_get(choice, "message") for choice in choices), *blocks])


def _config() -> dict[str, Any]:
    # The tag keeps tokens out of `stream_mode="messages"`, and the empty list keeps them out of `astream_events`.
    return {"callbacks": [], "tags": ["nostream"], "run_name": "sayso_judge"}


def _get(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _list(holder: object, name: str) -> list[Any]:
    value = _get(holder, name)
    return value if isinstance(value, list) else []


def _name(framework: str, model: object) -> str:
    names = (_get(model, field) for field in ("model_name", "model", "model_id", "deployment_name"))
    return ":".join([framework, type(model).__name__, *[name for name in names if isinstance(name, str) and name][:1]])
