"""The small protocol that sayso asks of a model, and its backends, which load on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports
from sayso.models._errors import (
    BadReplyError,
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    PromptTooLongError,
    ReplyCutError,
)
from sayso.models._protocol import Model, ModelLike, Reply, Request

if TYPE_CHECKING:
    from sayso.models._callable import CallableModel
    from sayso.models._claude import ClaudeCodeModel
    from sayso.models._frameworks import LangChainModel, LlamaIndexModel
    from sayso.models._ollama import OllamaModel
    from sayso.models._openai import OpenAIModel
    from sayso.models._resolve import resolve_model

__all__ = [
    "BadReplyError",
    "CallableModel",
    "ClaudeCodeModel",
    "LangChainModel",
    "LlamaIndexModel",
    "Model",
    "ModelError",
    "ModelLike",
    "ModelTimeoutError",
    "ModelUnavailableError",
    "OllamaModel",
    "OpenAIModel",
    "PromptTooLongError",
    "Reply",
    "ReplyCutError",
    "Request",
    "resolve_model",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_callable": ["CallableModel"],
            "_claude": ["ClaudeCodeModel"],
            "_frameworks": ["LangChainModel", "LlamaIndexModel"],
            "_ollama": ["OllamaModel"],
            "_openai": ["OpenAIModel"],
            "_resolve": ["resolve_model"],
        },
    )
