"""A structured answer (a dict, a list, a dataclass or a pydantic model) as text to check."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from typing import Any

from sayso.review.results import Review

_BETWEEN = "\n\n"


def structured_text(value: object) -> str:
    """Its strings, a paragraph each. Numbers are left out: a score or an index is not a claim about the evidence."""
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    map_strings(value, note)
    return _BETWEEN.join(found)


def labelled_text(value: object) -> str:
    """Every value after the path of its field, a paragraph each, for a judge."""
    return _BETWEEN.join(f"{path}: {text}" if path else text for path, text in _leaves(value, ""))


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    if is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in fields(value)}
    elif hasattr(type(value), "model_fields"):
        value = dict(value)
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


def withhold(value: Any, review: Review, notice: str) -> Any:
    """A copy of the same type, with the notice in each string that has a finding, or in all when no string has one."""
    gate_alone = [stage.name for stage in review.objections] == ["gate"]
    spans = [(claim.start, claim.end) for claim in review.verdict.findings] if gate_alone else []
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
