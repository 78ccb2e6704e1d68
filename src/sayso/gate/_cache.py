"""Do work once, and only when it is needed: parse a text, compute an attribute, compile a pattern."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

_T = TypeVar("_T")

# The cache is bounded by the text that it keeps alive, since one result may be a million times the size of another.
_GENERATION_CHARS = 4_000_000
_ENTRY_CHARS = 1000
_WORTH_KEEPING = 100


class _Generations:
    """Two dicts: when the young one is full, the old one is dropped. A race between threads costs only a parse."""

    def __init__(self) -> None:
        self.young: dict[tuple[object, str], Any] = {}
        self.old: dict[tuple[object, str], Any] = {}
        self.size = 0

    def keep(self, key: tuple[object, str], value: object, weight: int) -> None:
        cost = len(key[1]) * weight + _ENTRY_CHARS
        if cost > _GENERATION_CHARS:
            return
        if self.size + cost > _GENERATION_CHARS:
            self.old, self.young, self.size = self.young, {}, 0
        self.young[key] = value
        self.size += cost


_CACHE = _Generations()
_MISSING: Any = object()


def by_content(parse: Callable[[str], _T], weight: int = 1) -> Callable[[str], _T]:
    """Remember a pure function of one text. Callers must not change what it returns.

    With a `weight`, a text counts that many times over, for results that are far larger than it.
    """

    @wraps(parse)
    def remembered(text: str) -> _T:
        if len(text) < _WORTH_KEEPING:
            return parse(text)
        key = (parse, text)
        value: _T = _CACHE.young.get(key, _MISSING)
        if value is _MISSING:
            value = _CACHE.old.get(key, _MISSING)
            if value is _MISSING:
                value = parse(text)
            _CACHE.keep(key, value, weight)
        return value

    return remembered


class lazy(Generic[_T]):
    """A cached property. That of Python 3.11 takes one lock for all instances, so conversations would queue on it."""

    def __init__(self, compute: Callable[[Any], _T]) -> None:
        self._compute, self._name, self.__doc__ = compute, compute.__name__, compute.__doc__

    def __get__(self, instance: Any, owner: object = None) -> _T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self._name] = self._compute(instance)
        return value


class _Pattern:
    def __init__(self, source: str) -> None:
        self._source = source

    def __getattr__(self, name: str) -> object:
        member = self.__dict__[name] = getattr(re.compile(self._source), name)
        return member


def pattern(source: str) -> re.Pattern[str]:
    """A pattern that is compiled on first use. A hook is a new process each time, and needs few of them."""
    return cast("re.Pattern[str]", _Pattern(source))


def forget() -> None:
    """Empty the cache."""
    _CACHE.young, _CACHE.old, _CACHE.size = {}, {}, 0
