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
    from sayso.models.foreign import CallableModel
    from sayso.models.resolve import resolve_model

__all__ = [
    "BadReplyError",
    "CallableModel",
    "Model",
    "ModelError",
    "ModelTimeoutError",
    "ModelUnavailableError",
    "PromptTooLongError",
    "Reply",
    "ReplyCutError",
    "Request",
    "resolve_model",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(__name__, {"foreign": ["CallableModel"], "resolve": ["resolve_model"]})
