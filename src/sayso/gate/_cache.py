"""Caches and lazy values: parsed texts, computed attributes and compiled patterns."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, Generic, TypeVar, cast

_T = TypeVar("_T")

# The cache is bounded by characters, not by entries, since results differ in size by a factor of a million.
_GENERATION_CHARS = 4_000_000
_ENTRY_CHARS = 1000
_WORTH_KEEPING = 100


class _Generations:
    """A cache in two dicts: when the young one is full, the old one is dropped.

    It needs no lock, since a race between threads only parses a text twice.
    """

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
    """Cache a pure function of one text. Callers must not change what it returns.

    A `weight` multiplies the text's cost in the cache, for results that are far larger than their text.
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
    """A cached property. `functools.cached_property` in Python 3.11 shares one lock among all instances."""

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
    """A pattern that is compiled on first use, so that a hook's short-lived process starts quickly."""
    return cast("re.Pattern[str]", _Pattern(source))


def forget() -> None:
    _CACHE.young, _CACHE.old, _CACHE.size = {}, {}, 0
