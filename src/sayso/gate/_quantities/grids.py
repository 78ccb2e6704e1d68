"""Cut the tables of a text into cells: Markdown and its like, HTML, CSV, SQL rows, and the lines of a PDF."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._quantities.scan import SIGN

_BAR = pattern(r"[|│┃]")
_RULE = pattern(r"[\s|+:=─-╿-]*")
_THOUSANDS = pattern(r"\d,\d{3}(?!\d)")
_DIGIT = pattern(r"\d")
_GAP = pattern(r"\s{2,}|\t")
_LEADERS = pattern(r"(?: ?\.){3,}")
_NUMBER = pattern(
    rf"[(+−–-]?(?:{SIGN})?[(−-]?\d[\d,.'\u00a0\u202f]{{0,24}}(?<![.,])\)?[%€x]?\)?|[$€£]?[—–-]{{1,2}}%?|[nN]/?[aAmM]"
)
_PERIOD = pattern(
    r"(?:[A-Z][a-z]{2,8}\.? (?:\d\d?, )?|[QH][1-4] ?|Fiscal )?(?:FY ?\d\d(?:\d\d)?|(?:19|20)\d\d(?:/\d\d)?)\b"
    r"|\b[QH][1-4]\b|(?:[%$] )?\bChange\b"
)
_DETACHED = pattern(r"(?<=[$€£¥(]) {1,12}(?=[\d(—–-])|(?<=[\d)]) (?=[%)]|€(?! ?\d))")
_TUPLE = pattern(r"""\(((?:'[^'\n]{0,500}'|"[^"\n]{0,500}"|[^()'"\n]){1,2000})\)""")
_TUPLE_CELL = pattern(r"""'([^']*)'|"([^"]*)"|([^,\s][^,]*)""")
_WRAPPED = pattern(r"Decimal\('([^']{1,40})'\)|datetime\.\w{4,8}\((\d+), (\d+), (\d+)[^()]{0,60}\)")
_HTML_TABLE = pattern(r"(?i)<t(?:able|r)\b")
_LONGEST_NAME, _LONGEST_CELL, _HEADER_LINES = 120, 60, 4


class Grid(NamedTuple):
    """The cells of a table.

    Attributes:
        lines: For each row, text by which to find it again.
        headed: The first row is known to be a header.
        printed: It is from a document, whose caption may be lost, and not from a database.
    """

    rows: list[list[str]]
    lines: list[str]
    headed: bool = False
    printed: bool = True


def blocks_of(text: str, scaled: bool) -> Iterator[Grid | str]:
    """The tables of a text and the lines between them, in order. In a `scaled` text one number can make a row."""
    if _HTML_TABLE.search(text):
        from sayso.gate._quantities.html import with_bars

        text = with_bars(text)
    lines = _mended(text.splitlines())
    readers: tuple[Callable[[list[str], int], tuple[Grid, int] | None], ...] = (
        _barred,
        _tuples,
        _delimited,
        lambda lines, at: _aligned(lines, at, scaled),
    )
    at = 0
    while at < len(lines):
        may_open = lines[at].strip() and (len(lines[at]) < _LONGEST_NAME or not lines[at].rstrip().endswith("."))
        found = next(filter(None, (read(lines, at) for read in readers)), None) if may_open else None
        block, at = found or (lines[at], at + 1)
        yield block


def _mended(lines: list[str]) -> list[str]:
    """Some PDF loaders put each cell on a line of its own. Those cells are put back behind their row's name."""
    rows: list[list[str]] = []
    for line in lines:
        cell = _DETACHED.sub("", line.strip()) if len(line) < _LONGEST_CELL // 2 else ""
        is_cell = cell in ("$", "€", "£", "%", ")") or _NUMBER.fullmatch(cell)
        if is_cell and rows and rows[-1][0].strip():
            rows[-1].append(line.strip())
        else:
            rows.append([line])
    return [" ".join(row) for row in rows]


def _barred(lines: list[str], start: int) -> tuple[Grid, int] | None:
    if not _BAR.search(lines[start]):
        return None
    rows: list[list[str]] = []
    kept, headed, at = [], False, start
    while at < len(lines) and lines[at].strip():
        line = lines[at].strip()
        if _RULE.fullmatch(line):
            headed |= len(rows) == 1 and any(rule in line for rule in "-=─━")
        elif _BAR.search(line):
            cells = _BAR.split(line)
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
    if not mark or first.rstrip().endswith((".", ":")) or '":' in first or (mark == "," and _THOUSANDS.search(first)):
        return None
    rows: list[list[str]] = []
    for at in range(start, len(lines)):
        try:
            cells = [cell.strip() for cell in next(csv.reader([lines[at]], delimiter=mark, skipinitialspace=True))]
        except csv.Error:
            break
        if len(cells) != len(rows[0] if rows else cells) or (len(rows) == 1 and not _is_data(cells, lines[at], mark)):
            break
        rows.append(cells)
    end = start + len(rows)
    return (Grid(rows, lines[start:end], printed=mark == "\t"), end) if len(rows) > 1 else None


def _is_data(cells: list[str], line: str, mark: str) -> bool:
    """Whether a line is a row with a number for a cell, and no sentence or row of a PDF that has commas in it."""
    is_printed = mark == "," and '"' not in line and re.search(r"[ $]\d{1,3},\d{3}(?!\d)", line)
    return mark == "\t" or (any(map(_NUMBER.fullmatch, cells)) and not is_printed)


def _aligned(lines: list[str], start: int, scaled: bool) -> tuple[Grid, int] | None:
    """Lines that end in numbers, or whose cells stand apart, with the headers and section names among them."""
    rows: list[tuple[list[str], str]] = []
    end = count = idle = 0
    for at in range(start, len(lines)):
        if not lines[at].strip() or _RULE.fullmatch(lines[at]):
            idle += 1
        elif cells := _cells_of(lines[at], scaled):
            if len(cells) == 1 and not rows:
                return None
            rows.append((cells, lines[at].strip()))
            idle += 1
            if len(cells) > 1 and any(map(_DIGIT.search, cells[1:])):
                end, count, idle = at + 1, len(rows), 0
        else:
            break
        if idle > _HEADER_LINES:
            break
    if count < 2 - scaled:
        return None
    width = max(len(cells) for cells, _ in rows[:count])
    return Grid([_fitted(cells, width) for cells, _ in rows[:count]], [line for _, line in rows[:count]]), end


def _cells_of(line: str, scaled: bool) -> list[str]:
    """The cells of a line. A short line of words is one cell, and a sentence has none."""
    line = line[:2000].strip()
    if not line or _BAR.search(line) or (line.endswith((".", "。")) and len(line) > _LONGEST_CELL // 2):
        return []
    if not _DIGIT.search(line) and "  " not in line:
        return [line] if len(line) <= _LONGEST_NAME else []
    line = _DETACHED.sub("", _LEADERS.sub("  ", line))
    periods = _PERIOD.findall(line)
    cells = _GAP.split(line)
    is_header = len(periods) > max(1, len(cells)) and line.endswith(periods[-1])
    if is_header and " and " not in line and not _THOUSANDS.search(line):
        return [line[: line.index(periods[0])].strip(), *periods]
    words = cells[0].split(" ")
    at = len(words)
    while at and _NUMBER.fullmatch(words[at - 1]):
        at -= 1
    if len(cells) > 1 and all(len(cell) <= _LONGEST_CELL for cell in cells[1:]):
        parted = [part for cell in cells[1:] for part in _numbers_apart(cell)]
        return [cells[0], *parted] if len(cells[0]) <= _LONGEST_NAME else []
    name = " ".join(words[:at])
    if len(cells) > 1 or len(name) > _LONGEST_NAME:
        return []
    if len(words) - at > 1 or (scaled and at < len(words) and not periods):
        return [name, *words[at:]]
    return [line] if not _DIGIT.search(_PERIOD.sub("", line)) or line.endswith((",", ":")) else []


def _numbers_apart(cell: str) -> list[str]:
    parts = cell.split(" ")
    return parts if all(map(_NUMBER.fullmatch, parts)) else [cell]


def _fitted(cells: list[str], width: int) -> list[str]:
    """A row at the table's width. A header may lack its first cell; where others are missing, none has a column."""
    if len(cells) in (1, width):
        return cells
    if not any(_NUMBER.fullmatch(cell) and not _PERIOD.fullmatch(cell) for cell in cells):
        return ["", *cells] if len(cells) == width - 1 else [" ".join(cells)]
    return [cells[0], *[""] * (width - 1), *cells[1:]]
