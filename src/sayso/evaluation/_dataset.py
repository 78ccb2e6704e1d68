"""A dataset's rows as answers with their evidence."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sayso._jsonl import is_blank
from sayso._structured import labelled_text, structured_text
from sayso._terminal import describe
from sayso.errors import InputError
from sayso.evaluation._cells import conversation, tool_messages, unpacked
from sayso.evaluation._columns import SECTIONS, choose, column_key, fallback_columns, is_usual, unused
from sayso.evaluation._fields import passages, reference_text
from sayso.evaluation._tables import RawRow, as_raw_row, read_table
from sayso.messages import Message
from sayso.review import Draft

RowsLike = str | os.PathLike[str] | Iterable[Any]

_GROUPS = frozenset({*SECTIONS, "input", "output", "reference"})


@dataclass(frozen=True)
class Case:
    """One row to evaluate, or why it cannot be.

    Attributes:
        draft: The answer as the judge sees it, with its evidence.
        wording: The answer as the gate sees it.
    """

    id: str
    draft: Draft
    wording: str = ""
    reference: str = ""
    fault: str | None = None

    @property
    def has_evidence(self) -> bool:
        """Whether the gate has anything to weigh the answer against. A retrieval that found nothing counts."""
        return self.draft.messages is not None


def read_dataset(rows: RowsLike, named: Mapping[str, str | None]) -> tuple[list[Case], list[str]]:
    wanted = {column_key(column) for column in named.values() if column}
    if isinstance(rows, str | os.PathLike):
        raw_rows = read_table(rows, lambda column: is_usual(column) or column_key(column) in wanted)
    else:
        raw_rows = _raw_rows(rows)
    if all(raw.fault for raw in raw_rows):
        raise InputError(f"no row can be read. {raw_rows[0].place.capitalize()}: {raw_rows[0].fault}")
    groups = _GROUPS | {column_key(column.partition(".")[0]) for column in named.values() if column and "." in column}
    columns: dict[str, str] = {}
    table = [_cells(raw.cells, groups, columns) for raw in raw_rows]
    chosen = choose(columns, named, lambda key: any(_is_dialogue(cells.get(key)) for cells in table))
    notes = [f"Columns: {', '.join(f'{field} from {columns[key]!r}' for field, key in chosen.items())}."]
    others = fallback_columns(columns, chosen, named)
    needed = {
        key: key for cells in table for key, field in others.items() if key in cells and chosen[field] not in cells
    }
    if left := unused(columns, {**chosen, **needed}):
        notes.append(f"Columns not read: {', '.join(left)}.")
    cases, seen = [], Counter[str]()
    for number, (raw, cells) in enumerate(zip(raw_rows, table, strict=True), 1):
        fields = {field: cells[key] for key, field in others.items() if key in cells}
        fields |= {field: cells[key] for field, key in chosen.items() if key in cells}
        name = id_text(fields["id"]) if "id" in fields else raw.place if "id" in chosen else str(number)
        while seen[name]:
            seen[name] += 1
            name = f"{name} #{seen[name]}"
        seen[name] = 1
        cases.append(_case(name, raw, fields, chosen))
    if bare := sum(
        case.has_evidence and not case.draft.sources and len(case.draft.messages or ()) < 2 for case in cases
    ):
        notes.append(f"Rows with no sources and no tool results, whose figures the gate cannot check: {bare:,}.")
    if repeated := [name for name, count in seen.items() if count > 1]:
        notes.append(f"Ids that occur more than once are numbered, as in '{repeated[0]} #2': {len(repeated)} of them.")
    return cases, notes


def id_text(value: object) -> str:
    """An id as text. pandas turns a column of whole numbers into floats when one is missing."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _raw_rows(rows: object) -> list[RawRow]:
    if hasattr(rows, "columns") and hasattr(rows, "to_dict"):
        rows = rows.to_dict("records")
    if isinstance(rows, Mapping | bytes) or not isinstance(rows, Iterable):
        raise InputError(f"rows must be a path or a list of dicts, not {type(rows).__name__}.")
    raw_rows = [
        as_raw_row(f"row {number}", row if isinstance(row, Mapping) else getattr(row, "__dict__", row))
        for number, row in enumerate(rows, 1)
    ]
    if not raw_rows:
        raise InputError("there are no rows.")
    return raw_rows


def _cells(given: Mapping[Any, Any], groups: frozenset[str], columns: dict[str, str]) -> dict[str, Any]:
    """A row's filled cells, by key. A group is there both whole and in parts. `columns` gains the names."""
    cells: dict[str, Any] = {}
    for name, value in given.items():
        column = str(name).strip()
        group, dot, part = column.partition(".")
        if is_blank(value):
            continue
        found = {column: value}
        if column_key(column) in groups and isinstance(parts := unpacked(value), Mapping):
            found = {column: parts} | {f"{column}.{key}": item for key, item in parts.items() if not is_blank(item)}
        elif dot and column_key(group) in SECTIONS and isinstance(whole := cells.get(column_key(group), {}), Mapping):
            found[group] = {**whole, part: value}
        for column, item in found.items():
            columns.setdefault(column_key(column), column)
            cells[column_key(column)] = item
    return cells


def _case(name: str, raw: RawRow, fields: Mapping[str, Any], chosen: Mapping[str, str]) -> Case:
    try:
        if raw.fault:
            raise InputError(raw.fault)
        question, messages = _dialogue(fields)
        answer = fields.get("answer")
        if messages and messages[-1].role == "assistant" and not messages[-1].tool_calls:
            answer = answer if "answer" in chosen else messages[-1].content
            messages = messages[:-1] if answer == messages[-1].content else messages
        if is_blank(answer):
            raise InputError("it has no answer.")
        if question and not any(message.role == "user" and message.content == question for message in messages):
            # Tool results follow their request, and a chat's history comes before it.
            at = next((at for at, message in enumerate(messages) if message.tool_calls), len(messages))
            messages.insert(at, Message("user", question))
        messages += tool_messages(fields.get("tools_called", ()))
        sources = passages(unpacked(fields.get("sources")))
        reference = reference_text(unpacked(fields.get("reference")))
    except (TypeError, ValueError, RecursionError) as error:
        cause = error if isinstance(error, InputError) else f"a cell is malformed ({describe(error)})."
        return Case(name, Draft(""), fault=f"{raw.place.capitalize()}: {cause}")
    has_evidence = bool(chosen.keys() & {"sources", "messages", "tools_called"}) or len(messages) > 1
    draft = Draft(labelled_text(answer), question, messages if has_evidence else None, sources or None)
    return Case(name, draft, structured_text(answer), reference)


def _is_dialogue(value: object) -> bool:
    turns = unpacked(value)
    return isinstance(turns, list) and bool(turns) and not isinstance(turns[0], str | int | float)


def _dialogue(fields: Mapping[str, Any]) -> tuple[str, list[Message]]:
    """The question and the messages. ragas keeps a whole conversation where the question would be."""
    asked, listed = fields.get("question"), fields.get("messages", ())
    if "messages" not in fields and _is_dialogue(asked):
        asked, listed = None, asked
    messages = conversation(listed)
    if asked is not None:
        return labelled_text(asked), messages
    return next((each.content for each in reversed(messages) if each.role == "user" and not each.kind), ""), messages
