"""Checks of the options that callers give. Each returns the value, or raises an `InputError` that names the option."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from inspect import Parameter
from typing import Any, TypeVar

from sayso.errors import InputError

T = TypeVar("T")

_DAY_SECONDS = 86_400


def check_int(name: str, value: object, least: int, most: float = math.inf) -> int:
    """Require a whole number within the bounds, which are inclusive. A bool is not one."""
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InputError(f"{name} must be a whole number {_bounds(least, most)}, not {value!r:.40}.")
    return value


def check_number(name: str, value: object, least: float, most: float = math.inf) -> float:
    """Require an int or a float within the bounds, which are inclusive. A bool or NaN is not one."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise InputError(f"{name} must be a number {_bounds(least, most)}, not {value!r:.40}.")
    return value


def check_seconds(name: str, value: object) -> float:
    """Require a timeout: above 0, and at most a day."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value <= _DAY_SECONDS:
        raise InputError(f"{name} must be a number of seconds above 0 and at most {_DAY_SECONDS}, not {value!r:.40}.")
    return value


def check_choice(name: str, value: T, allowed: Iterable[object]) -> T:
    if value not in (choices := list(allowed)):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r:.40}.")
    return value


def check_type(name: str, value: T, kind: Any, wanted: str) -> T:
    """Require an instance of `kind`, such as `str | None` or `Callable`. The error calls it `wanted`."""
    if not isinstance(value, kind):
        raise InputError(f"{name} must be {wanted}, not {type(value).__name__}.")
    return value


def show_keywords(options: type, defaults: Mapping[str, object]) -> Callable[[T], T]:
    """Spell out a function's `**options: Unpack[...]` for `help()`, as editors do. An unlisted default is None."""

    def decorate(function: Any) -> Any:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        keywords = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=defaults.get(name), annotation=hint.__forward_arg__)
            for name, hint in options.__annotations__.items()
        ]
        function.__signature__ = signature.replace(parameters=[*own, *keywords])
        return function

    return decorate


def _bounds(least: float, most: float) -> str:
    return f"of at least {least}" if most == math.inf else f"from {least} to {most}"
