"""The ways in which a model call can fail."""

from __future__ import annotations

from sayso.errors import SaysoError


class ModelError(SaysoError):
    """A model call gave no usable reply."""


class ModelUnavailableError(ModelError):
    """The model cannot be reached at all. The message says how to fix that."""


class ModelTimeoutError(ModelError):
    """The model did not answer in time."""


class PromptTooLongError(ModelError):
    """The prompt does not fit the model's context window."""


class ReplyCutError(ModelError):
    """The reply stopped at its length limit."""


class RefusalError(ModelError):
    """The model, or its provider's filter, declined to answer. It is not exported: callers catch `ModelError`."""


class BadReplyError(ModelError):
    """The reply holds no complete, readable answer."""
