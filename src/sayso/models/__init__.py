"""The small protocol that sayso asks of a model, and its backends, which load on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports
from sayso.models.errors import (
    BadReplyError,
    ModelError,
    ModelTimeoutError,
    ModelUnavailableError,
    PromptTooLongError,
    ReplyCutError,
)
from sayso.models.protocol import Model, Reply, Request

if TYPE_CHECKING:
    from sayso.models.claude import ClaudeCodeModel
    from sayso.models.foreign import CallableModel
    from sayso.models.frameworks import LangChainModel, LlamaIndexModel
    from sayso.models.ollama import OllamaModel
    from sayso.models.openai import OpenAIModel
    from sayso.models.resolve import resolve_model

__all__ = [
    "BadReplyError",
    "CallableModel",
    "ClaudeCodeModel",
    "LangChainModel",
    "LlamaIndexModel",
    "Model",
    "ModelError",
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
            "claude": ["ClaudeCodeModel"],
            "foreign": ["CallableModel"],
            "frameworks": ["LangChainModel", "LlamaIndexModel"],
            "ollama": ["OllamaModel"],
            "openai": ["OpenAIModel"],
            "resolve": ["resolve_model"],
        },
    )
