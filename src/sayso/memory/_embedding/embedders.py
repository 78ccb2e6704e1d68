"""Turn whatever the caller named into one embedder, with a deadline, checked output and an identity."""

from __future__ import annotations

import hashlib
import inspect
import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sayso._secrets import mask_secrets
from sayso.errors import InputError
from sayso.memory._breaker import Breaker, prompt_seconds
from sayso.memory._embedding import minilm
from sayso.memory._records import EmbedderError

Vectors: TypeAlias = NDArray[np.float32]
Batch: TypeAlias = Callable[[list[str]], Any]

MAX_CHARS = 2_000
MAX_DIMENSIONS = 16_000
WARM_SECONDS = 120.0

# Stored tags depend on these three.
_PROBE = "Please keep the travel budget short, run the database tests first, and never put walnuts in the salad."
_SIGNATURE_BITS = 128
_SAME_WITHIN_BITS = 12


class LangChainEmbeddings(Protocol):
    """What is used of LangChain's `Embeddings`."""

    def embed_documents(self, texts: list[str], /) -> Any: ...
    def embed_query(self, text: str, /) -> Any: ...


class LlamaIndexEmbedding(Protocol):
    """What is used of LlamaIndex's `BaseEmbedding`."""

    def get_text_embedding_batch(self, texts: list[str], /) -> Any: ...
    def get_query_embedding(self, text: str, /) -> Any: ...


EmbedderLike: TypeAlias = str | Path | Batch | LangChainEmbeddings | LlamaIndexEmbedding
"""What `embedder=` takes: a name, a model's folder, a function from texts to vectors, or a framework's embeddings."""


def _signature(vector: Vectors) -> str:
    """Which side of some fixed planes a vector lies on. Rounding noise flips a few bits; another model flips half."""
    noise = hashlib.shake_128(b"sayso").digest(_SIGNATURE_BITS * len(vector))
    planes = np.frombuffer(noise, np.int8).reshape(_SIGNATURE_BITS, -1) + np.float32(0.5)
    return np.packbits((planes * vector).sum(axis=1) > 0).tobytes().hex() if vector.any() else ""


def same_space(tag: str, other: str) -> bool:
    """Whether vectors with these tags can be compared.

    A tag is `dimensions:signature:name`. The signature decides, because names do not: two lambdas share one, and a
    model keeps its own when it is replaced.
    """
    (size, signature, name), (other_size, other_signature, other_name) = tag.split(":", 2), other.split(":", 2)
    if signature and other_signature:
        return size == other_size and (int(signature, 16) ^ int(other_signature, 16)).bit_count() <= _SAME_WITHIN_BITS
    return (size, name) == (other_size, other_name)


def _unit_vectors(output: Any, count: int) -> Vectors:
    try:
        vectors = np.array(output if hasattr(output, "__len__") else list(output), dtype=np.float32)
    except (TypeError, ValueError):
        raise ValueError("it did not return a list of number lists of one length") from None
    if vectors.ndim != 2 or len(vectors) != count or not 0 < vectors.shape[1] <= MAX_DIMENSIONS:
        raise ValueError(f"it returned the shape {vectors.shape} for {count} texts")
    if not np.isfinite(vectors).all():
        raise ValueError("it returned values that are not finite")
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30)
    return vectors


class _Ollama:
    def __init__(self, model: str) -> None:
        self._model = model
        self._client: Any = None

    def __call__(self, texts: list[str]) -> Any:
        import ollama

        # No socket is kept for a forked worker to inherit. The caller's own deadline is shorter than this timeout.
        self._client = self._client or ollama.Client(timeout=WARM_SECONDS, headers={"Connection": "close"})
        try:
            return self._client.embed(model=self._model, input=texts, truncate=True).embeddings
        except ollama.ResponseError as error:
            if error.status_code == 404:
                raise EmbedderError(f"Ollama does not have it. Run: ollama pull {self._model}") from None
            # Ollama refuses some long texts although it was told to truncate them.
            if "context length" not in error.error or max(map(len, texts)) < 32:
                raise
        return [self([text])[0] for text in texts] if len(texts) > 1 else self([texts[0][: len(texts[0]) // 2]])


def _adapt(spec: Any) -> tuple[str, Batch, Batch]:
    """The name of a caller's embedder, and its functions for stored texts and for prompts."""
    if isinstance(spec, str):
        if not (model := spec.removeprefix("ollama:").strip()):
            raise InputError("name the Ollama model, as in 'ollama:nomic-embed-text'.")
        backend = _Ollama(model)
        return f"ollama:{model}", backend, backend
    model_name = getattr(spec, "model_name", None) or getattr(spec, "model", None)
    name = getattr(spec, "__name__", type(spec).__name__) + (f":{model_name}" if isinstance(model_name, str) else "")
    if inspect.isclass(spec):
        raise InputError(f"embedder is the class {name}: pass an instance of it.")
    if hasattr(spec, "embed_documents"):
        return name, spec.embed_documents, lambda texts: [spec.embed_query(text) for text in texts]
    if hasattr(spec, "get_text_embedding_batch"):
        return name, spec.get_text_embedding_batch, lambda texts: [spec.get_query_embedding(text) for text in texts]
    if inspect.iscoroutinefunction(spec):
        raise InputError("embedder must be a plain function, not an async one: it is called in a thread.")
    if not callable(spec):
        raise InputError(f"embedder must be a name, a function or a framework's embeddings, not {name}.")
    return name, spec, spec


class Embedder:
    """One embedder. Every failure of it is an `EmbedderError`.

    Attributes:
        tag: What is stored beside its vectors; known after the first of them.
        spec: What makes the same embedder in another process.
    """

    def __init__(self, spec: EmbedderLike | None, *, timeout: float, download: bool) -> None:
        if not isinstance(timeout, int | float) or not 0 < timeout < math.inf:
            raise InputError(f"timeout must be a positive number of seconds, not {timeout!r}.")
        self.tag = ""
        self._timeout, self._download, self._breaker = timeout, download, Breaker(timeout)
        self._folder: Path | None = None
        self._model: minilm.OnnxModel | None = None
        self._functions: tuple[Batch, Batch] | None = None
        if spec is None or (isinstance(spec, str) and spec in ("default", minilm.REPOSITORY)):
            self.name = minilm.REPOSITORY
        elif isinstance(spec, Path) or (isinstance(spec, str) and not spec.startswith("ollama:")):
            self._folder = Path(spec).expanduser().absolute()
            self.name = f"folder:{self._folder.name}"
            if not minilm.model_file(self._folder):
                raise InputError(
                    f"unknown embedder {str(spec)!r}. Use 'default', 'ollama:NAME', "
                    "or a folder that holds tokenizer.json and model.onnx."
                )
        else:
            self.name, for_texts, for_prompts = _adapt(spec)
            self._functions = for_texts, for_prompts
        self.spec = spec if self._functions else self._folder or "default"

    def embed(self, texts: list[str], *, query: bool = False, wait: bool = True, insist: bool = False) -> Vectors:
        """A unit vector for each text.

        Args:
            query: They are prompts, which some models embed differently.
            wait: Wait for the download of the default model.
            insist: Try even if it has just failed, and allow it `WARM_SECONDS`.
        """
        texts = [text[:MAX_CHARS] for text in texts]
        try:
            if self._functions:
                for_texts, for_prompts = self._functions
                return self._breaker.call(
                    partial(self._run, for_prompts if query else for_texts, for_texts, texts),
                    None if insist else partial(for_texts, [_PROBE]),
                    WARM_SECONDS if insist else self._timeout * math.ceil(len(texts) / 8),
                    prompt_seconds.get() if query else math.inf,
                )
            model = self._model = self._model or (
                minilm.MODELS.load(self._folder)
                if self._folder
                else minilm.MODELS.default(download=self._download, wait=wait, insist=insist and wait)
            )
            return self._run(model.prompts if query else model.texts, model.texts, texts)
        except Exception as error:
            if isinstance(error, EmbedderError) and not self._functions:
                raise
            cause = mask_secrets(" ".join(str(error).split())[:500]).rstrip(".") or type(error).__name__
            raise EmbedderError(f"The embedder {self.name} failed: {cause}.") from error

    def check(self, *, wait: bool, insist: bool) -> None:
        """Raise `EmbedderError` unless it works now."""
        self.embed([_PROBE], wait=wait, insist=insist)

    def _run(self, function: Batch, for_texts: Batch, texts: list[str]) -> Vectors:
        vectors = _unit_vectors(function(texts), len(texts))
        if not self.tag.startswith(f"{vectors.shape[1]}:"):
            try:
                signature = _signature(vectors[0] if texts == [_PROBE] else _unit_vectors(for_texts([_PROBE]), 1)[0])
            except Exception:
                signature = ""  # A table of known texts has no vector for the probe. Its name has to do.
            self.tag = f"{vectors.shape[1]}:{signature}:{self.name}"
        return vectors
