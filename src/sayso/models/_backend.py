"""What every backend shares: a timeout, bounded retries and bounded concurrency."""

from __future__ import annotations

import asyncio
import copy
import random
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from typing import Any, Self, TypeVar

from tenacity import AsyncRetrying, RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential

from sayso._options import check_int, check_seconds
from sayso._threads import in_thread
from sayso.models._errors import ModelError, ModelTimeoutError, PromptTooLongError, RefusalError, ReplyCutError
from sayso.models._fingerprint import fingerprint
from sayso.models._protocol import Model, Reply, Request
from sayso.models._slots import Slots

T = TypeVar("T")

DEFAULT_TIMEOUT = 180.0
TOO_LONG = re.compile(r"context[ _](?:length|window|size|limit)|too long|maximum number of tokens", re.IGNORECASE)
"""How servers word their refusal of a prompt for its length."""
OUTPUT_LIMIT = "output limit was reached"
"""How OpenAI words a 400 that stands for a cut-off reply."""

_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 30.0
_CHAT_TEMPLATE_TOKENS = 128
_BRIEF_CHARS = 300


class Retry(Exception):
    """A temporary fault. The caller gets `error` if no attempt works, and the server asked to wait `after` seconds."""

    def __init__(self, error: ModelError, after: float = 0) -> None:
        super().__init__(error)
        self.error, self.after = error, after


class Backend(ABC):
    """The base of the built-in backends, which supply one attempt as `_call` and `_acall`.

    Args:
        id: The name in receipts, caches and errors.
        timeout: Seconds allowed for one attempt. An attempt that times out is not repeated.
        retries: Further attempts after a temporary fault, such as a dropped connection or an overload.
        concurrency: Calls under way at once, over all threads and event loops.
    """

    def __init__(self, id: str, *, timeout: float, retries: int, concurrency: int) -> None:
        self.id = id
        self._identity: object = None
        self.timeout = check_seconds("timeout", timeout)
        self.retries = check_int("retries", retries, 0)
        self.concurrency = check_int("concurrency", concurrency, 1)
        self._slots = Slots(concurrency, timeout, id)
        self._window: int | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.id}>"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        # Frameworks copy the objects that hold a model, and a copy would escape the limit on concurrency.
        return self

    def prompt_budget(self, max_tokens: int) -> int | None:
        """The UTF-8 bytes of prompt and system message sure to fit beside a reply of `max_tokens`, if known."""
        return None if self._window is None else bytes_that_fit(self._window, max_tokens)

    def fingerprint(self) -> str:
        """A hash of the code and settings that affect the replies. Caches use it, with `id`, as the model's key."""
        return fingerprint(self._identity)

    async def aprepare(self) -> None:
        """Do now, without blocking the event loop, any I/O that `prompt_budget` would need."""
        return None

    def complete(self, request: Request) -> Reply:
        """Answer one request, or raise `ModelError`."""
        with self._slots.hold(), unwrap_retry():
            return Retrying(**self._retry_policy())(self._call_in_time, request)

    async def acomplete(self, request: Request) -> Reply:
        """Answer one request without blocking the event loop, or raise `ModelError`."""
        async with self._slots.ahold():
            with unwrap_retry():
                return await AsyncRetrying(**self._retry_policy())(self._acall_in_time, request)

    @abstractmethod
    def _call(self, request: Request) -> Reply: ...

    async def _acall(self, request: Request) -> Reply:
        return await off_loop(lambda: self._call(request))

    def _call_in_time(self, request: Request) -> Reply:
        # A client's own timeout is for each read, so it would never end a reply that trickles in.
        call = in_thread(lambda: self._call(request))
        if not wait([call], self.timeout).done:
            raise self._timed_out()
        return call.result()

    async def _acall_in_time(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(self.timeout):
                return await self._acall(request)
        except TimeoutError:
            raise self._timed_out() from None

    def _retry_policy(self) -> dict[str, Any]:
        return {
            "retry": retry_if_exception(lambda error: isinstance(error, Retry) and error.after <= _LONGEST_PAUSE),
            "stop": stop_after_attempt(1 + self.retries),
            "wait": _pause,
            "reraise": True,
        }

    def _cut_off(self) -> ReplyCutError:
        return ReplyCutError(f"the reply of {self.id} was cut off at its length limit.")

    def _declined(self, why: object) -> RefusalError:
        return RefusalError(f"{self.id} declined to answer: {brief(why)}")

    def _too_long(self, window: int | None = None) -> PromptTooLongError:
        size = f" of {window:,} tokens" if window else ""
        return PromptTooLongError(f"the prompt does not fit the context window{size} of {self.id}.")

    def _timed_out(self) -> ModelTimeoutError:
        return ModelTimeoutError(
            f"{self.id} gave no reply within {self.timeout:g} s. Check that it is working, or raise the timeout."
        )


def _pause(state: RetryCallState) -> float:
    """Seconds until the next attempt: exponential backoff with jitter, or the server's Retry-After if that is more."""
    backoff = wait_exponential(multiplier=_FIRST_PAUSE, max=_LONGEST_PAUSE)(state) * random.uniform(0.75, 1.25)
    error = state.outcome and state.outcome.exception()
    return max(backoff, error.after if isinstance(error, Retry) else 0)


@contextmanager
def unwrap_retry() -> Iterator[None]:
    """Turn a `Retry` that will not be tried again into the `ModelError` that it holds."""
    try:
        yield
    except Retry as retry:
        raise retry.error from retry.__cause__


def with_concurrency(model: Model, concurrency: int) -> Model:
    """The model with another limit on its calls. A backend of the caller's own keeps whatever limit it has."""
    if not isinstance(model, Backend) or model.concurrency == concurrency:
        return model
    changed = copy.copy(model)
    changed.concurrency, changed._slots = concurrency, Slots(concurrency, model.timeout, model.id)
    return changed


async def off_loop(work: Callable[[], T]) -> T:
    return await asyncio.wrap_future(in_thread(work))


def token_count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


def bytes_that_fit(window: int, reserved: int) -> int:
    """The prompt bytes that fit a window. It assumes one token a byte, as digits and many scripts need."""
    return max(0, window - reserved - _CHAT_TEMPLATE_TOKENS)


def brief(detail: object) -> str:
    """Another program's message as one short, printable line."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(detail)[: _BRIEF_CHARS * 4]).split())
    return line if len(line) <= _BRIEF_CHARS else f"{line[:_BRIEF_CHARS]}..."
