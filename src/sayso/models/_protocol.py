"""What sayso asks of a model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias, runtime_checkable


@dataclass(frozen=True, slots=True)
class Request:
    """One question to a model.

    Attributes:
        prompt: The user message. It must describe the reply's shape, since not every backend can enforce `schema`.
        system: The system message.
        schema: A JSON schema for the reply.
        max_tokens: The most tokens that the reply may need.
    """

    prompt: str
    system: str | None = None
    schema: Mapping[str, Any] | None = None
    max_tokens: int = 1024

    @property
    def text(self) -> str:
        """The system message and the prompt as one string, for a model without roles."""
        return f"{self.system}\n\n{self.prompt}" if self.system else self.prompt

    @property
    def messages(self) -> list[dict[str, str]]:
        """The request as OpenAI-style messages."""
        turns = [("system", self.system)] if self.system else []
        # Half a surrogate pair, as text cut by JavaScript may hold, cannot be sent as UTF-8.
        return [
            {"role": role, "content": text.encode(errors="replace").decode()}
            for role, text in [*turns, ("user", self.prompt)]
        ]


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's whole answer, with its token counts where the backend reports them."""

    text: str
    input_tokens: int | None = None
    output_tokens: int | None = None


@runtime_checkable
class Model(Protocol):
    """A model backend. It is safe to share between threads and event loops, and fails by raising `ModelError`."""

    @property
    def id(self) -> str:
        """The name that receipts and caches know the model by."""

    @property
    def concurrency(self) -> int:
        """How many calls may be under way at once."""

    def complete(self, request: Request) -> Reply:
        """Answer one request."""

    async def acomplete(self, request: Request) -> Reply:
        """Answer one request without blocking the event loop."""

    def prompt_budget(self, max_tokens: int) -> int | None:
        """The UTF-8 bytes of prompt and system message sure to fit beside a reply of `max_tokens`, if known."""


class LangChainLike(Protocol):
    def invoke(self, *args: Any, **kwargs: Any) -> Any: ...
    def ainvoke(self, *args: Any, **kwargs: Any) -> Any: ...


class LlamaIndexLike(Protocol):
    @property
    def metadata(self) -> Any: ...
    def chat(self, *args: Any, **kwargs: Any) -> Any: ...
    def achat(self, *args: Any, **kwargs: Any) -> Any: ...


class HermesLike(Protocol):
    @property
    def name(self) -> str: ...
    def model_id(self) -> str: ...
    def call(self, *args: Any, **kwargs: Any) -> Any: ...


ModelLike: TypeAlias = str | Model | Callable[[str], object] | LangChainLike | LlamaIndexLike | HermesLike
"""What `model=` and `judge=` take: a name such as `"ollama:qwen3"`, a `Model`, a function from the prompt to the reply
(sync or async), a LangChain chat model, a LlamaIndex LLM, or a backend written for hermes-rubric."""


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """The JSON schema of an object with exactly these properties, which is the form that providers can enforce."""
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
