"""A model behind the OpenAI chat completions API, at OpenAI or on any compatible server."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sayso._lazy import needs_extra
from sayso._options import check_int
from sayso.errors import InputError
from sayso.models._backend import (
    DEFAULT_TIMEOUT,
    OUTPUT_LIMIT,
    TOO_LONG,
    Backend,
    Retry,
    brief,
    token_count,
)
from sayso.models._errors import ModelError, ModelUnavailableError
from sayso.models._http import RETRY_STATUSES, Address
from sayso.models._protocol import Reply, Request

_REASONING_TOKENS = 8192
_ABOUT_SCHEMA = re.compile(r"response_format|schema|grammar", re.IGNORECASE)


class _Adjusted(Exception):
    """The server wants the request in another form, and the body has been changed to suit."""


class OpenAIModel(Backend):
    """A model behind the OpenAI chat completions API.

    Args:
        name: The model, as the server knows it.
        base_url: The API's root, which usually ends in `/v1`. There is no default, so no text leaves by accident.
        api_key: The key, if the server needs one. It is never taken from the environment.
        context_window: The model's window in tokens, if prompts should be sized to it.
        timeout: Seconds allowed for one attempt.
        retries: Further attempts after a dropped connection, a rate limit or a server error.
        concurrency: Calls under way at once.

    Example:
        judge = OpenAIModel("qwen3", base_url="http://localhost:8000/v1")
    """

    def __init__(
        self,
        name: str,
        *,
        base_url: str,
        api_key: str | None = None,
        context_window: int | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        retries: int = 2,
        concurrency: int = 4,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise InputError("a model on an OpenAI-compatible server needs a name.")
        if not isinstance(base_url, str) or "://" not in base_url:
            raise InputError("the base URL must begin with http:// or https://.")
        self._name = name.strip()
        super().__init__(f"openai:{self._name}", timeout=timeout, retries=retries, concurrency=concurrency)
        self._address = Address(base_url, "the base URL")
        # A server with one model often accepts any name for it, so caches tell judges apart by the address too.
        self._identity = str(self._address)
        self._key = (api_key or "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError("the API key holds a character that no key has. Copy it again.")
        self._window = None if context_window is None else check_int("context_window", context_window, 1)
        # Servers differ in these, which only a refused request reveals. `_adjust` remembers them for later calls.
        self._limit_name = "max_tokens"
        self._takes_temperature = True
        self._reasoning_tokens = 0
        with needs_extra("openai", "An OpenAI-compatible model"):
            import openai  # noqa: F401

    def _call(self, request: Request) -> Reply:
        import openai

        body = self._body(request)
        http = openai.DefaultHttpxClient(**self._address.client_options())
        with openai.OpenAI(http_client=http, **self._options()) as client:
            while True:
                with self._translated(body):
                    return self._reply(client.post("/chat/completions", body=body, cast_to=object), request, body)

    async def _acall(self, request: Request) -> Reply:
        import openai

        body = self._body(request)
        http = openai.DefaultAsyncHttpxClient(**self._address.client_options())
        async with openai.AsyncOpenAI(http_client=http, **self._options()) as client:
            while True:
                with self._translated(body):
                    return self._reply(await client.post("/chat/completions", body=body, cast_to=object), request, body)

    def _options(self) -> dict[str, Any]:
        # Given no key, the client would send OPENAI_API_KEY to whatever server this is.
        key = self._key or "none"
        return {"base_url": self._address.url, "api_key": key, "timeout": self.timeout, "max_retries": 0}

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._name, "messages": request.messages}
        body[self._limit_name] = request.max_tokens + self._reasoning_tokens
        if self._takes_temperature:
            body["temperature"] = 0
        if request.schema is not None:
            schema = {"name": "reply", "schema": dict(request.schema), "strict": _is_strict(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def _reply(self, answer: Any, request: Request, body: dict[str, Any]) -> Reply:
        if isinstance(answer, dict) and answer.get("error"):
            raise ModelError(f"{self.id} failed: {self._detail(answer['error'])}")
        if isinstance(answer, dict) and not answer.get("choices"):
            raise ModelError(f"{self.id} sent a response with no reply in it.")
        choice, usage = answer["choices"][0], answer.get("usage") or {}
        message, reason = choice["message"], choice.get("finish_reason")
        text = message.get("content") or ""
        if not isinstance(text, str):
            text = "".join(part["text"] for part in text if part.get("type") == "text")
        read = token_count(usage.get("prompt_tokens"))
        if self._window and (read or 0) >= self._window:
            raise self._too_long(self._window)
        if reason == "length":
            limit = "max_tokens" if "max_tokens" in body else "max_completion_tokens"
            # Less text than tokens means that hidden reasoning used up the limit.
            if body[limit] == request.max_tokens and (len(text) < request.max_tokens or "<think>" in text[:20]):
                self._reasoning_tokens = self._window // 4 if self._window else _REASONING_TOKENS
                body[limit] += self._reasoning_tokens or 1
                raise _Adjusted
            raise self._cut_off()
        if reason == "content_filter" or message.get("refusal"):
            raise self._declined(message.get("refusal") or "content filter")
        return Reply(text, read, token_count(usage.get("completion_tokens")))

    @contextmanager
    def _translated(self, body: dict[str, Any]) -> Iterator[None]:
        """Turn a fault into a `ModelError`, or swallow it once `body` has been changed to avoid it."""
        import openai

        try:
            yield
        except _Adjusted:
            pass
        except openai.APITimeoutError as error:
            raise self._timed_out() from error
        except openai.APIConnectionError as error:
            fix = "Check that the server is running, and its base URL."
            raise Retry(ModelUnavailableError(f"cannot reach {self._address}. {fix}")) from error
        except openai.APIStatusError as error:
            if error.status_code not in (400, 422) or not self._adjust(body, str(error.body)):
                raise self._status_error(error.status_code, error.body, error.response.headers) from None
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ModelUnavailableError(
                f"{self._address} does not answer as the OpenAI API does. Check the base URL: most end in /v1."
            ) from error

    def _adjust(self, body: dict[str, Any], complaint: str) -> bool:
        """Drop or rename the parameter that the server complains of. Each change can be made only once."""
        if TOO_LONG.search(complaint):
            return False
        if "max_completion_tokens" in complaint and "max_tokens" in body:
            self._limit_name = "max_completion_tokens"
            body[self._limit_name] = body.pop("max_tokens")
        elif "temperature" in complaint and "temperature" in body:
            self._takes_temperature = False
            del body["temperature"]
        elif _ABOUT_SCHEMA.search(complaint) and "response_format" in body:
            del body["response_format"]
        else:
            return False
        return True

    def _status_error(self, status: int, said: object, headers: Mapping[str, str]) -> Exception:
        cause = f"{self._address} answered {status} for {self._name} ({self._detail(said)})."
        if status == 413 or (status in (400, 422) and TOO_LONG.search(str(said))):
            return self._too_long(self._window)
        if OUTPUT_LIMIT in str(said):
            return self._cut_off()
        if status in (401, 403):
            return ModelUnavailableError(f"{cause} Check the API key.")
        if status in (404, 405):
            return ModelUnavailableError(f"{cause} Check the model's name, and the base URL.")
        if status == 402 or "insufficient_quota" in str(said):
            return ModelUnavailableError(f"{cause} Check the account's credit.")
        if status not in RETRY_STATUSES:
            return ModelError(cause)
        after = re.fullmatch(r"[0-9]{1,9}(?:\.[0-9]+)?", headers.get("retry-after", ""))
        return Retry(ModelError(cause), float(after[0]) if after else 0)

    def _detail(self, said: object) -> str:
        """The server's message. Some quote the key that they refuse, and errors end up in results and logs."""
        text = str(said.get("message", said) if isinstance(said, dict) else said)
        return brief(text.replace(self._key, "***") if len(self._key) >= 8 else text)


def _is_strict(schema: object) -> bool:
    """Whether OpenAI can enforce a schema: every object in it is closed, and requires all its properties."""
    if isinstance(schema, list | tuple):
        return all(map(_is_strict, schema))
    if not isinstance(schema, Mapping):
        return True
    if schema.get("type") == "object" and (
        schema.get("additionalProperties") is not False
        or set(schema.get("required", ())) != set(schema.get("properties", ()))
    ):
        return False
    return all(map(_is_strict, schema.values()))
