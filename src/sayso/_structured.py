"""A structured answer (a dict, a list, a dataclass or a pydantic model) as text to check."""

from __future__ import annotations

import copy
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from decimal import Decimal
from enum import Enum
from typing import Any

_BETWEEN = "\n\n"
# A short string in a record, such as a product's name, tells the gate what the record's numbers are about.
_NAME = re.compile(r"[\w&/+-]{1,20}(?: [\w&/+-]{1,20}){0,3}")
_MAX_NAMES = 2


def structured_text(value: object) -> str:
    """Its strings, a paragraph each, and then each number as `key=value` behind the names of its record."""
    return _BETWEEN.join([*_strings(value), *_numbers(value, "", "")])


def _strings(value: object) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, note)
    return found


def _numbers(value: Any, path: str, key: str) -> Iterator[str]:
    if isinstance(value, bool | Enum):
        return
    if isinstance(value, int | float | Decimal):
        yield from [f"{path} {key}={value}".lstrip()] if key else []
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _numbers(item, path, key)
    elif record := _fields_of(value):
        names = [f'"{item}"' for item in record.values() if type(item) is str and _NAME.fullmatch(item)]
        inner = " ".join(filter(None, [path, key, *names[:_MAX_NAMES]]))
        for name, item in record.items():
            yield from _numbers(item, inner, "_".join(str(name).split()))


def _fields_of(value: Any) -> Mapping[Any, Any]:
    if is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return value if isinstance(value, Mapping) else dict(value) if hasattr(type(value), "model_fields") else {}


def labelled_text(value: object) -> str:
    """Every value after the path of its field, a paragraph each, for a judge."""
    return _BETWEEN.join(f"{path}: {text}" if path else text for path, text in _leaves(value, ""))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    value = _fields_of(value) or value
    if isinstance(value, Enum):
        yield from _leaves(value.value, path)
    elif isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}" if path else str(key))
    elif isinstance(value, list | tuple) and value:
        for index, item in enumerate(value):
            yield from _leaves(item, f"{path}[{index}]")
    else:
        yield path, json.dumps(value) if value is None or isinstance(value, bool) else str(value)


def withhold(value: Any, spans: Sequence[tuple[int, int]], notice: str) -> Any:
    """A copy with the notice in each string that overlaps a span of `structured_text`. With no spans, in all."""
    if any(begin >= len(_BETWEEN.join(_strings(value))) for begin, _ in spans) and any(_numbers(value, "", "")):
        # The span is on a number, which cannot be replaced by text, so every string is.
        spans = []
    start = 0

    def hide(text: str) -> str:
        nonlocal start
        risky = not spans or any(begin < start + len(text) and end > start for begin, end in spans)
        start += len(text) + len(_BETWEEN)
        return notice if risky else text

    return map_strings(value, hide)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of the same type, with each string changed."""
    if isinstance(value, Enum):
        return value
    if isinstance(value, str):
        return change(value)
    if isinstance(value, Mapping):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [map_strings(item, change) for item in value]
        return items if isinstance(value, list) else tuple(items)
    if is_dataclass(value) and not isinstance(value, type):
        duplicate = copy.copy(value)
        for field in fields(value):
            object.__setattr__(duplicate, field.name, map_strings(getattr(value, field.name), change))
        return duplicate
    if hasattr(type(value), "model_fields"):
        return value.model_copy(update={name: map_strings(item, change) for name, item in value})
    return value
