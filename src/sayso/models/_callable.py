"""Backends around code that the caller owns: a function, or a framework's model."""

from __future__ import annotations

import inspect
import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sayso._options import check_int
from sayso.errors import InputError
from sayso.models._backend import (
    DEFAULT_TIMEOUT,
    OUTPUT_LIMIT,
    TOO_LONG,
    Backend,
    brief,
    off_loop,
)
from sayso.models._errors import BadReplyError, ModelError, ModelTimeoutError, ModelUnavailableError
from sayso.models._protocol import Reply, Request

# By name, since every provider's client has classes of its own for these.
_UNREACHABLE = {"ConnectionError", "ConnectError", "ConnectTimeout", "APIConnectionError", "gaierror"}
_TIMED_OUT = {"TimeoutError", "ReadTimeout", "APITimeoutError"}
_REFUSED_STATUSES = {401, 403, 404}
_DECLINED = {"ModelRefusalError", "OpenAIRefusalError", "ContentFilterFinishReasonError"}
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
# LlamaIndex's Gemini client reports a cut or refused reply as an exception with this text.
_STOPPED_EARLY = re.compile(r"Response was terminated early: (\w+)")
_CUT_STOPS = {"length", "max_tokens", "max_output_tokens"}
_DECLINED_STOPS = {"refusal", "content_filter", "content_filtered", "guardrail_intervened"}
_DECLINED_STOPS |= {"safety", "prohibited_content", "blocklist", "recitation", "spii"}
_MAX_CAUSES = 5


class WrappingBackend(Backend):
    """A backend around the caller's code. It never retries, since that code has its own policy."""

    def __init__(self, id: str, *, timeout: float, concurrency: int, context_window: int | None) -> None:
        super().__init__(id, timeout=timeout, retries=0, concurrency=concurrency)
        self._window = None if context_window is None else check_int("context_window", context_window, 1)

    @contextmanager
    def _isolated(self) -> Iterator[None]:
        """Keep the call out of a surrounding LangChain run, and turn whatever it raises into a `ModelError`."""
        # A nested LangChain call inherits callbacks from this variable, and would stream the judge's tokens to users.
        parent = getattr(sys.modules.get("langchain_core.runnables.config"), "var_child_runnable_config", None)
        token = parent.set(None) if parent else None
        try:
            yield
        except ModelError:
            raise
        except Exception as error:
            raise self._translate(error) from error
        finally:
            if parent:
                parent.reset(token)

    def _translate(self, error: Exception) -> ModelError:
        causes = list(_causes(error))
        kinds = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
        statuses = {_status(cause) for cause in causes}
        said, detail = str(error), f"{type(error).__name__}: {brief(error)}"
        if kinds & _TIMED_OUT:
            return ModelTimeoutError(f"{self.id} timed out ({detail}).")
        # Gemini answers a bad key with a 400.
        if kinds & _UNREACHABLE or statuses & _REFUSED_STATUSES or "API key not valid" in said:
            return ModelUnavailableError(
                f"cannot reach {self.id} ({detail}). Check that its server is running, and its address, name and key."
            )
        if "LengthFinishReasonError" in kinds or OUTPUT_LIMIT in said:
            return self._cut_off()
        if kinds & _DECLINED or any(getattr(cause, "code", None) in _FILTER_CODES for cause in causes):
            return self._declined(error)
        is_about_length = statuses & {400, 422} and TOO_LONG.search(said) and "schema" not in said.lower()
        if is_about_length or 413 in statuses or "ContextOverflowError" in kinds:
            return self._too_long(self._window)
        return self._stopped_early(_STOPPED_EARLY.findall(said)) or ModelError(f"{self.id} failed ({detail}).")

    def _stopped_early(self, reasons: list[Any]) -> ModelError | None:
        """The error for a provider's finish reasons, or None if the reply ended normally."""
        stops = {str(getattr(reason, "name", reason)).lower() for reason in reasons}
        if declined := stops & _DECLINED_STOPS:
            return self._declined(min(declined))
        if "model_context_window_exceeded" in stops:
            return self._too_long(self._window)
        return self._cut_off() if stops & _CUT_STOPS else None


def is_bad_request(error: BaseException | None) -> bool:
    return any(_status(cause) in (400, 422) for cause in _causes(error))


def _causes(error: object) -> Iterator[BaseException]:
    """An error and those that it wraps. urllib keeps a refused connection as its `reason`."""
    for _ in range(_MAX_CAUSES):
        if isinstance(error, BaseException):
            yield error
            error = error.__cause__ or getattr(error, "reason", None)


def _status(error: BaseException) -> int | None:
    """The HTTP status of an error, wherever the providers' clients, httpx, requests or urllib keep it."""
    places = ((error, "status_code"), (getattr(error, "response", None), "status_code"), (error, "code"))
    found = (getattr(holder, name, None) for holder, name in places)
    return next((status for status in found if isinstance(status, int)), None)


class CallableModel(WrappingBackend):
    """A function from the prompt to the reply, sync or async. It may be called from several threads at once.

    Args:
        function: Takes the system message and the prompt as one string, and returns a string or a `Reply`.
        id: The name in receipts and caches. Without it, a cache knows the function by its code and values.
        timeout: Seconds to wait for a call. A blocking function cannot be stopped, and is left to finish.
        concurrency: Calls under way at once. Give 1 for a function that is not thread-safe.
        context_window: The model's window in tokens, if prompts should be sized to it.

    Example:
        judge = CallableModel(lambda prompt: client.generate(prompt), id="our-judge-v2", concurrency=1)
    """

    def __init__(
        self,
        function: Callable[[str], Any],
        *,
        id: str | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        concurrency: int = 4,
        context_window: int | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"CallableModel needs a function, not {type(function).__name__}.")
        name = getattr(function, "__qualname__", type(function).__qualname__)
        super().__init__(
            id or f"callable:{name}", timeout=timeout, concurrency=concurrency, context_window=context_window
        )
        self._function = function
        self._identity = None if id else function
        self._is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))

    def _call(self, request: Request) -> Reply:
        result = self._start(request)
        if inspect.isawaitable(result):
            if inspect.iscoroutine(result):
                result.close()
            raise ModelUnavailableError(
                f"{self.id} is async, and this call is not. Use the async form, such as assess_async."
            )
        return self._reply(result)

    async def _acall(self, request: Request) -> Reply:
        result = self._start(request) if self._is_async else await off_loop(lambda: self._start(request))
        if inspect.isawaitable(result):
            with self._isolated():
                result = await result
        return self._reply(result)

    def _start(self, request: Request) -> Any:
        with self._isolated():
            return self._function(request.text)

    def _reply(self, result: object) -> Reply:
        if isinstance(result, Reply):
            return result
        if isinstance(result, dict):
            return Reply(json.dumps(result, default=str))
        # A framework's message, as from `model=llm.invoke`, holds its string in `text`.
        text = result if isinstance(result, str) else getattr(result, "text", None)
        if not isinstance(text, str):
            raise BadReplyError(f"{self.id} returned {type(result).__name__}, not a string.")
        return Reply(str(text))
