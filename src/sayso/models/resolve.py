"""Turn whatever a caller gives as `model=` into a backend."""

from __future__ import annotations

from sayso.errors import InputError
from sayso.models.backend import DEFAULT_TIMEOUT
from sayso.models.foreign import CallableModel
from sayso.models.protocol import Model


def resolve_model(spec: object, *, timeout: float = DEFAULT_TIMEOUT) -> Model:
    """The backend for a name, a backend, a framework's model or a function. No request is made."""
    if isinstance(spec, Model):
        return spec
    if callable(spec):
        return CallableModel(spec, timeout=timeout)
    raise InputError(f"model must be a name, a backend or a function, not {type(spec).__name__}.")
