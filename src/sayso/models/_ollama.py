"""A model served by Ollama."""

from __future__ import annotations

import math
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from sayso._options import check_int
from sayso.errors import InputError
from sayso.models._backend import (
    DEFAULT_TIMEOUT,
    TOO_LONG,
    Backend,
    Retry,
    brief,
    bytes_that_fit,
    off_loop,
    token_count,
    unwrap_retry,
)
from sayso.models._errors import ModelError, ModelTimeoutError, ModelUnavailableError
from sayso.models._http import RETRY_STATUSES, Address
from sayso.models._protocol import Reply, Request

DEFAULT_HOST = "127.0.0.1:11434"

# A model's whole window can take tens of gigabytes, so this many tokens are used unless the caller asks for more.
_USUAL_WINDOW = 16_384
_UNKNOWN_WINDOW = 4096
_THINKING_TOKENS = 4096
_LOOKUP_SECONDS = 10.0
_INFO_TTL_SECONDS = 60.0
_CLOUD_TAG = re.compile(r":(?:[^:/]*-)?cloud\Z", re.IGNORECASE)
_NUM_CTX = re.compile(r"^num_ctx[ \t]+([1-9][0-9]{0,8})[ \t]*$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class _ModelInfo:
    """What the server says of the model. `preamble` is the size of the system message built into it."""

    window: int
    thinks: bool = False
    preamble: int = 0

    def reply_tokens(self, max_tokens: int) -> int:
        # Reasoning counts against the limit, and some models reason even when told not to.
        return max_tokens + (min(_THINKING_TOKENS, self.window // 4) if self.thinks else 0)


class OllamaModel(Backend):
    """A model served by Ollama. A prompt or a reply that the server would cut is an error.

    Args:
        name: The model, as `ollama list` shows it.
        host: The server. The default is `OLLAMA_HOST`, or else Ollama's usual port on this machine.
        context_window: Tokens of context, up to the model's own limit. The default is the model's `num_ctx`, or 16,384.
        think: Whether a thinking model may reason first, or its level, such as "low".
        allow_cloud: Permit a model that Ollama runs on its own servers.
        timeout: Seconds allowed for one attempt, the loading of the model included.
        retries: Further attempts after a dropped connection or an overload.
        concurrency: Calls under way at once. Raise it together with the server's `OLLAMA_NUM_PARALLEL`.

    Example:
        judge = OllamaModel("qwen3", context_window=32_768)
        sayso.assess(text, rubric="repo-readme", model=judge)
    """

    def __init__(
        self,
        name: str,
        *,
        host: str | None = None,
        context_window: int | None = None,
        think: bool | str = False,
        allow_cloud: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 2,
        concurrency: int = 2,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("an Ollama model needs a name, as in ollama:qwen3.")
        self._name = name.strip()
        super().__init__(f"ollama:{self._name}", timeout=timeout, retries=retries, concurrency=concurrency)
        if _CLOUD_TAG.search(self._name) and not allow_cloud:
            raise InputError(self._not_local())
        self._address = _address(host)
        self._window = None if context_window is None else check_int("context_window", context_window, 1)
        self._think, self._allow_cloud = think, allow_cloud
        self._identity = think
        # A generous guess, so that a server that is down is reported as that, and not as a window too small.
        self._info = _ModelInfo(self._window or _USUAL_WINDOW)
        self._info_time = self._lookup_time = -math.inf
        _library()

    def prompt_budget(self, max_tokens: int) -> int:
        """The bytes of prompt that are sure to fit. It is a guess while the server cannot be reached."""
        if self._needs_lookup():
            timeout = min(self.timeout, _LOOKUP_SECONDS)
            try:
                with suppress(ModelError, Retry), self._translated(), self._client("Client", timeout) as client:
                    self._store_info(self._show(client).json())
            finally:
                self._lookup_time = time.monotonic()
        info = self._info
        return bytes_that_fit(info.window, info.reply_tokens(max_tokens) + info.preamble)

    async def aprepare(self) -> None:
        if self._needs_lookup():
            await off_loop(lambda: self.prompt_budget(0))

    # The client's typed methods can neither send `truncate` nor show `remote_host`, so its raw request is used.

    def _call(self, request: Request) -> Reply:
        with self._translated(), self._client("Client", self.timeout) as client:
            if self._info_is_stale():
                self._store_info(self._show(client).json())
            return self._reply(client._request_raw("POST", "/api/chat", json=self._body(request)).json())

    async def _acall(self, request: Request) -> Reply:
        with self._translated():
            async with self._client("AsyncClient", self.timeout) as client:
                if self._info_is_stale():
                    self._store_info((await self._show(client)).json())
                return self._reply((await client._request_raw("POST", "/api/chat", json=self._body(request))).json())

    def _show(self, client: Any) -> Any:
        return client._request_raw("POST", "/api/show", json={"model": self._name})

    def _needs_lookup(self) -> bool:
        return self._info_time == -math.inf and time.monotonic() - self._lookup_time > _LOOKUP_SECONDS

    def _info_is_stale(self) -> bool:
        return time.monotonic() - self._info_time > _INFO_TTL_SECONDS

    def _client(self, kind: str, timeout: float) -> Any:
        return getattr(_library(), kind)(self._address.url, timeout=timeout, **self._address.client_options())

    def _store_info(self, shown: dict[str, Any]) -> None:
        # The name does not settle it, since `ollama cp` can give a cloud model any name.
        if (shown.get("remote_host") or shown.get("remote_model")) and not self._allow_cloud:
            raise ModelUnavailableError(self._not_local())
        info = shown.get("model_info") or {}
        limit = token_count(info.get(f"{info.get('general.architecture')}.context_length"))
        configured = _NUM_CTX.search(shown.get("parameters") or "")
        wanted = self._window or (int(configured[1]) if configured else _USUAL_WINDOW if limit else _UNKNOWN_WINDOW)
        self._info = _ModelInfo(
            window=min(wanted, limit or wanted),
            thinks="thinking" in (shown.get("capabilities") or ()),
            preamble=len((shown.get("system") or "").encode()),
        )
        self._info_time = time.monotonic()

    def _body(self, request: Request) -> dict[str, Any]:
        info = self._info
        body = {
            "model": self._name,
            "messages": request.messages,
            "stream": False,
            # By default the server drops part of a long prompt, and answers as if it had read it all.
            "truncate": False,
            "shift": False,
            # The window is the same for every call, because each change reloads the model.
            "options": {
                "num_ctx": info.window,
                "num_predict": info.reply_tokens(request.max_tokens),
                "temperature": 0,
                "seed": 0,
            },
        }
        if request.schema is not None:
            body["format"] = dict(request.schema)
        if info.thinks:
            body["think"] = self._think
        return body

    def _reply(self, answer: dict[str, Any]) -> Reply:
        read, written = token_count(answer.get("prompt_eval_count")), token_count(answer.get("eval_count"))
        window = self._info.window
        # An older server ignores `truncate` and `shift`, and then only the token counts reveal a cut.
        if (read or 0) >= window:
            raise self._too_long(window)
        if answer.get("done_reason") == "length" or (read or 0) + (written or 0) > window:
            raise self._cut_off()
        if answer.get("done") is False:
            raise ModelError(f"Ollama stopped {self._name} before its reply was finished.")
        return Reply(str(answer["message"].get("content") or ""), read, written)

    def _not_local(self) -> str:
        return (
            f"{self._name} is a cloud model: Ollama would send the text off this machine. "
            f"To allow that, name it ollama-cloud:{self._name}."
        )

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            with _reaching(self._address):
                yield
        except ModelTimeoutError as error:
            raise self._timed_out() from error
        except _library().ResponseError as error:
            raise self._status_error(error.status_code, brief(error.error)) from error

    def _status_error(self, status: int, detail: str) -> Exception:
        if TOO_LONG.search(detail):
            return self._too_long(self._info.window)
        if status == 404 and "model" in detail:
            return ModelUnavailableError(
                f"Ollama at {self._address} has no model {self._name!r}. Get it with: ollama pull {self._name}"
            )
        if "does not support" in detail:
            return ModelUnavailableError(f"Ollama cannot use {self._name} as a judge ({detail}). Name a chat model.")
        if status in (401, 403, 404, 405):
            return ModelUnavailableError(
                f"Ollama at {self._address} refused the call ({status}: {detail}). "
                "Check OLLAMA_HOST, and OLLAMA_API_KEY if the server needs a key."
            )
        state = "is overloaded" if status in (429, 503) else f"could not run {self._name}"
        error = ModelError(f"Ollama at {self._address} {state} ({status}: {detail}).")
        return Retry(error) if status in RETRY_STATUSES else error


def installed_models(host: str | None = None, *, timeout: float = _LOOKUP_SECONDS) -> list[str]:
    """The names of the models that an Ollama server has, or `ModelError`."""
    address, library = _address(host), _library()
    try:
        with (
            unwrap_retry(),
            _reaching(address),
            library.Client(address.url, timeout=timeout, **address.client_options()) as client,
        ):
            return sorted(brief(entry.model) for entry in client.list().models)
    except library.ResponseError as error:
        raise ModelUnavailableError(f"Ollama at {address} refused to list its models: {brief(error)}.") from error


def _address(host: str | None) -> Address:
    if host:
        return Address(host, "host")
    return Address(os.environ.get("OLLAMA_HOST", "").strip(" \"'") or DEFAULT_HOST, "OLLAMA_HOST")


def _library() -> ModuleType:
    try:
        import ollama
    except ValueError as error:
        # The package makes a client from the environment as it is imported.
        raise InputError(f"the Ollama client cannot start. Check OLLAMA_HOST and any proxy: {brief(error)}") from error
    return ollama


@contextmanager
def _reaching(address: Address) -> Iterator[None]:
    """Translate the faults of the connection, and of an answer that is not Ollama's."""
    import httpx

    try:
        yield
    except (ConnectionError, httpx.ConnectTimeout, httpx.ProxyError, httpx.InvalidURL) as error:
        fix = "Start it with `ollama serve`, or set OLLAMA_HOST to where it runs."
        raise Retry(ModelUnavailableError(f"cannot reach Ollama at {address}. {fix}")) from error
    except httpx.TimeoutException as error:
        raise ModelTimeoutError(f"Ollama at {address} did not answer in time.") from error
    except httpx.HTTPError as error:
        raise Retry(ModelError(f"Ollama at {address} dropped the connection before it had answered.")) from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise ModelUnavailableError(f"{address} does not answer as Ollama does. Check OLLAMA_HOST.") from error
