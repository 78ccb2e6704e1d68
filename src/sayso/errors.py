"""The errors shared by every engine."""

from __future__ import annotations

from importlib import import_module
from typing import Any


class SaysoError(Exception):
    """The base of every error that sayso raises."""


class InputError(SaysoError, ValueError):
    """An argument or a file cannot be used. The message names the cause."""


class MissingExtraError(SaysoError, ImportError):
    """An optional dependency is absent. The message gives the install command."""


def __getattr__(name: str) -> Any:
    """Keep `from sayso.errors import RiskError` working for callers. Within the package, import it from its module."""
    if name == "RiskError":
        return import_module("sayso._risk_error").RiskError
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
