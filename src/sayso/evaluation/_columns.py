"""Decide which column of a dataset holds which field."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from functools import lru_cache

from sayso.errors import InputError
from sayso.evaluation._fields import NAMES
from sayso.rubric._definition.rubric import plain_key

SECTIONS = {"inputs": "question", "outputs": "answer", "reference_outputs": "reference"}
"""LangSmith's groups of columns, and the field that each is when none of its parts has a usual name."""

_IN_SECTION = re.compile(r"(input|output|reference)(?:s|_outputs?)?_(.+)")
_USUAL = {name: (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names)}

column_key = lru_cache(maxsize=4096)(plain_key)


def is_usual(column: str) -> bool:
    """Whether a column would be read without being named."""
    return column_key(column) in SECTIONS or _meaning(column_key(column)) is not None


def choose(
    columns: Mapping[str, str], named: Mapping[str, str | None], has_turns: Callable[[str], bool]
) -> dict[str, str]:
    """The key of each field's column.

    Args:
        columns: The columns that hold something, as they are written, by key.
        named: The caller's column for a field. An empty name leaves the field out.
        has_turns: Whether a column holds conversations, which end in their answers.
    """
    chosen: dict[str, str] = {}
    for field, column in named.items():
        if field not in NAMES:
            raise InputError(f"there is no field called {field!r}. The fields are: {', '.join(NAMES)}.")
        if column and column_key(column) not in columns:
            raise InputError(f"no column called {column!r} holds anything. {_listing(columns)}")
        chosen |= {field: column_key(column)} if column else {}
    free = {key: meaning for key in columns if key not in chosen.values() and (meaning := _meaning(key))}
    for field in (field for field in NAMES if field not in named):
        keys = [key for key in free if free[key][0] == field and not _has_part(key, [*free, *chosen.values()], columns)]
        # Many datasets call the right answer `answer`, and the model's `response`.
        if field == "answer" and len(keys) > 1:
            first, second = (columns[key] for key in keys[:2])
            raise InputError(f"either {first!r} or {second!r} may be the answer to judge. {_how('answer')}")
        chosen |= {field: min(keys, key=free.__getitem__)} if keys else {}
    for key, field in SECTIONS.items():
        if key in columns and field not in {*chosen, *named} and not _has_part(key, chosen.values(), columns):
            chosen[field] = key
    if not {"answer", "messages"} & set(chosen) and not has_turns(chosen.get("question", "")):
        raise InputError(f"no column holds the answer. {_listing(columns)} {_how('answer')}")
    return chosen


def fallback_columns(columns: Mapping[str, str], chosen: Mapping[str, str], named: Collection[str]) -> dict[str, str]:
    """The field of each other column that is usually for sources or a reference, for rows that lack the chosen one."""
    fields = {"sources", "reference"}.intersection(chosen).difference(named)
    return {key: _USUAL[key][0] for key in columns if key in _USUAL and _USUAL[key][0] in fields}


def unused(columns: Mapping[str, str], chosen: Mapping[str, str]) -> list[str]:
    used = set(chosen.values())
    return [
        column
        for key, column in columns.items()
        if key not in used and not _has_part(key, columns, columns) and column_key(column.partition(".")[0]) not in used
    ]


def _meaning(key: str) -> tuple[str, int] | None:
    """The field that a column is usually for, and its name's rank in `NAMES`."""
    if key in _USUAL:
        return _USUAL[key]
    match = _IN_SECTION.fullmatch(key)
    if not match or match[2] not in _USUAL:
        return None
    field, rank = _USUAL[match[2]]
    if match[1] == "reference":
        return ("reference", rank) if field in ("answer", "reference") else None
    if field == "id" or (match[1], field) == ("input", "answer"):
        return None
    # An agent's output repeats the messages of its input, and adds to them.
    return field, rank + (match[1] == "input" and field == "messages")


def _has_part(key: str, among: Collection[str], columns: Mapping[str, str]) -> bool:
    return any(columns[other].startswith(f"{columns[key]}.") for other in among)


def _listing(columns: Mapping[str, str]) -> str:
    return f"The columns are: {', '.join(column[:40] for column in list(columns.values())[:30]) or 'none'}."


def _how(field: str) -> str:
    return f"Name it with --column {field}=NAME, or columns={{'{field}': NAME}}."
