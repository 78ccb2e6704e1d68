"""The rows of a CSV, JSON or JSON-lines file. A row that cannot be read does not stop the others."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from sayso._files import MAX_TEXT_BYTES, read_text
from sayso._jsonl import BadLine, parse_lines
from sayso.errors import InputError
from sayso.rubric._definition.parsing import parse_json

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 20


class RawRow(NamedTuple):
    """A row's cells by column, or why it has none. `place` is such as `line 7`."""

    place: str
    cells: Mapping[Any, Any]
    fault: str | None = None


def read_table(path: str | os.PathLike[str], is_column: Callable[[str], bool]) -> list[RawRow]:
    """Read a file. `is_column` knows the names that are expected, and so tells the header from a title above it."""
    name, suffix = os.fspath(path), Path(path).suffix.lower()
    if suffix in (".xlsx", ".xls", ".ods", ".parquet"):
        raise InputError(f"{name} is not CSV, JSON or JSONL. Save it as one of those.")
    text = read_text(path)
    is_json = suffix in (".json", ".jsonl", ".ndjson") or (suffix != ".csv" and text.lstrip().startswith(("{", "[")))
    raw_rows = list(_read_json(text, name, is_column) if is_json else _read_csv(text, name, is_column))
    if not raw_rows:
        raise InputError(f"{name} has no rows.")
    return raw_rows


def as_raw_row(place: str, value: object) -> RawRow:
    if isinstance(value, Mapping):
        return RawRow(place, value)
    if isinstance(value, BadLine):
        return RawRow(place, {}, str(value))
    return RawRow(place, {}, f"it is {type(value).__name__}, not an object with named fields.")


def _read_json(text: str, name: str, is_column: Callable[[str], bool]) -> Iterator[RawRow]:
    try:
        data = parse_json(text, name)
    except InputError:
        lines = [line.rstrip() for line in text.encode().split(b"\n")]
        if text.lstrip().startswith("[") or not any(line.startswith(b"{") and line.endswith(b"}") for line in lines):
            raise
        for number, row in parse_lines(lines, partial(parse_json, name="it")):
            yield as_raw_row(f"line {number}", row)
    else:
        yield from (as_raw_row(f"item {number}", row) for number, row in enumerate(_listed(data, name, is_column), 1))


def _listed(data: Any, name: str, is_column: Callable[[str], bool]) -> list[Any]:
    """The rows of a document: a list, one row, a list under a key, rows by id, or columns as pandas saves them."""
    if not isinstance(data, dict):
        return data if isinstance(data, list) else [data]
    values = list(data.values())
    if any(map(is_column, data)):
        if all(isinstance(value, dict) and value and all(map(str.isdigit, value)) for value in values):
            return [{column: cells.get(index) for column, cells in data.items()} for index in values[0]]
        if len(values) > 1 and all(isinstance(value, list) for value in values):
            if len({len(value) for value in values}) > 1:
                raise InputError(f"the columns of {name} differ in length.")
            return [dict(zip(data, row, strict=True)) for row in zip(*values, strict=True)]
    lists = [
        value
        for key, value in data.items()
        if isinstance(value, list) and value and isinstance(value[0], dict) and not is_column(key)
        if sum(map(is_column, value[0])) > sum(map(is_column, data)) or not any(map(is_column, data))
    ]
    if len(lists) == 1:
        return lists[0]
    if values and not any(map(is_column, data)) and all(isinstance(value, dict) for value in values):
        return [{"id": key, **row} for key, row in data.items()]
    return [data]


def _read_csv(text: str, name: str, is_column: Callable[[str], bool]) -> Iterator[RawRow]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_TEXT_BYTES))
    lines = [f"{line}\n" for line in text.split("\n")]
    headers = [
        ((sum(map(is_column, cells)), -number, len(cells)), number, delimiter, cells)
        for delimiter in _DELIMITERS
        for number, cells in islice(_csv_rows(lines, delimiter), _ROWS_ABOVE_HEADER)
        if cells
    ]
    if not headers:
        return
    _, header_line, delimiter, header = max(headers, key=lambda found: found[0])
    columns = [cell.strip() or f"column {index}" for index, cell in enumerate(header, 1)]
    if twice := [column for column in columns if columns.count(column) > 1 and is_column(column)]:
        raise InputError(f"{name} has two columns called {twice[0]!r}.")
    for number, cells in _csv_rows(lines, delimiter):
        if number <= header_line or cells == header:
            continue
        if cells is None:
            yield RawRow(f"line {number}", {}, "a quotation mark is not closed, or text follows the closing one.")
        elif any(cell.strip() for cell in cells[len(columns) :]):
            fault = (
                f"it has {len(cells)} cells for {len(columns)} columns. Put quotes around a cell with {delimiter!r}."
            )
            yield RawRow(f"line {number}", {}, fault)
        else:
            yield RawRow(f"line {number}", dict(zip(columns, cells, strict=False)))


def _csv_rows(lines: list[str], delimiter: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row that is not blank, with its first line. After a broken one, reading goes on at the next line."""
    start = 0
    while start < len(lines):
        rest = (lines[index] for index in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
        except csv.Error:
            yield start + 1, None
            start += 1
            continue
        if any(cell.strip() for cell in cells):
            yield start + 1, cells
        start += reader.line_num
