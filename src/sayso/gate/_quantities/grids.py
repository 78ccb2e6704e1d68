"""Cut the tables of a text into cells: Markdown and its like, HTML, CSV and SQL rows."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._quantities import aligned
from sayso.gate._quantities.aligned import BAR, NUMBER, RULE

_TUPLE = pattern(r"""\(((?:'[^'\n]{0,500}'|"[^"\n]{0,500}"|[^()'"\n]){1,2000})\)""")
_TUPLE_CELL = pattern(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
_WRAPPED = pattern(r"Decimal\('([^']{1,40})'\)|datetime\.\w{4,8}\((\d+), (\d+), (\d+)[^()]{0,60}\)")
_HTML_TABLE = pattern(r"(?i)<t(?:able|r)\b")
_GROUPED, _YEAR = pattern(r"[ $(]\d{1,3},\d{3}(?!\d)"), pattern(r"(?:19|20)\d\d")
_LONGEST_NAME, _HEADER_LINES = 120, 5


class Grid(NamedTuple):
    """The cells of a table.

    Attributes:
        lines: The text of each row, for pointers.
        headed: The first row is known to be a header.
        printed: It comes from a document, and so may have lost its caption. Rows from a database have none.
    """

    rows: list[list[str]]
    lines: list[str]
    headed: bool = False
    printed: bool = True


def blocks_of(text: str, scaled: bool) -> Iterator[Grid | str]:
    """The tables of a text and the lines between them, in order.

    If the text is `scaled`, as by "in thousands", a line with one number can be a row.
    """
    if _HTML_TABLE.search(text):
        from sayso.gate._quantities.html import with_bars

        text = with_bars(text)
    lines = aligned.rejoined(text.splitlines())
    readers = (_barred, _tuples, _delimited, partial(_aligned, scaled=scaled))
    at = 0
    while at < len(lines):
        may_open = lines[at].strip() and (len(lines[at]) < _LONGEST_NAME or not lines[at].rstrip().endswith("."))
        found = next(filter(None, (read(lines, at) for read in readers)), None) if may_open else None
        block, at = found or (lines[at], at + 1)
        yield block


def _barred(lines: list[str], start: int) -> tuple[Grid, int] | None:
    if not BAR.search(lines[start]):
        return None
    rows: list[list[str]] = []
    kept, headed, at = [], False, start
    while at < len(lines) and lines[at].strip():
        line = lines[at].strip()
        if RULE.fullmatch(line):
            headed |= len(rows) == 1 and any(rule in line for rule in "-=─━")
        elif BAR.search(line):
            cells = BAR.split(line)
            rows.append([cell.strip(" *\t") for cell in cells[not cells[0] : len(cells) - (not cells[-1])]])
            kept.append(line)
        else:
            break
        at += 1
    return (Grid(rows, kept, headed), at) if len(rows) > 1 else None


def _tuples(lines: list[str], at: int) -> tuple[Grid, int] | None:
    """Rows as Python prints them."""
    if not lines[at].lstrip().startswith(("[(", "('")) or not _TUPLE.search(lines[at][:2000].replace("Decimal(", "")):
        return None
    end = at + 1
    while end < len(lines) and lines[end].lstrip().startswith("("):
        end += 1
    found = _TUPLE.findall(_WRAPPED.sub(_unwrapped, "\n".join(lines[at:end])))
    rows = [["".join(cell) for cell in _TUPLE_CELL.findall(row)] for row in found]
    return (Grid(rows, [row.partition(",")[0] for row in found], printed=False), end) if rows else None


def _unwrapped(match: re.Match[str]) -> str:
    return match[1] or f"{match[2]}-{match[3]:0>2}-{match[4]:0>2}"


def _delimited(lines: list[str], start: int) -> tuple[Grid, int] | None:
    first = lines[start]
    mark = next((mark for mark in "\t;," if mark in first), "")
    if not mark or first.rstrip().endswith((".", ":")) or '":' in first or _is_printed(first, mark):
        return None
    rows: list[list[str]] = []
    has_data = False
    for at in range(start, len(lines)):
        try:
            cells = [cell.strip() for cell in next(csv.reader([lines[at]], delimiter=mark, skipinitialspace=True))]
        except csv.Error:
            break
        if len(cells) != len(rows[0] if rows else cells) or (len(rows) > _HEADER_LINES and not has_data):
            break
        has_data = has_data or (bool(rows) and any(map(NUMBER.fullmatch, cells)) and not _is_printed(lines[at], mark))
        rows.append(cells)
    if not has_data:
        return None
    is_export = all(rows[0]) and not any(map(_YEAR.search, rows[0])) and any(map(NUMBER.fullmatch, rows[1]))
    return Grid(rows, lines[start : start + len(rows)], printed=not is_export), start + len(rows)


def _is_printed(line: str, mark: str) -> bool:
    """Whether a line's commas separate thousands rather than CSV fields."""
    return mark == "," and '"' not in line and _GROUPED.search(line) is not None


def _aligned(lines: list[str], start: int, scaled: bool) -> tuple[Grid, int] | None:
    rows, end = aligned.rows_from(lines, start, scaled)
    return (Grid([cells for cells, _ in rows], [line for _, line in rows]), end) if rows else None
