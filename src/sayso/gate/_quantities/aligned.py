"""Parse tables whose cells are separated only by spaces, as in text from a PDF or a printed data frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from sayso.gate._cache import pattern
from sayso.gate._english.words import MONTHS
from sayso.gate._quantities.scan import SIGN
from sayso.gate._quantities.vocabulary import DIGIT

BAR, RULE = pattern(r"[|│┃]"), pattern(r"[\s|+:=─-╿-]*")
NUMBER = pattern(
    rf"[(+−–-]?(?:{SIGN})?[(−-]?\d[\d,.'\u00a0\u202f]{{0,24}}(?<![.,])\)?[%€x]?\)?|[$€£]?[—–-]{{1,2}}%?|[nN]/[aAmM]|nm|NM"
)
_THOUSANDS = pattern(r"\d,\d{3}(?!\d)|\d\.\d")
_GAP, _LEADERS = pattern(r"\s{2,}|\t"), pattern(r"(?: ?\.){3,}")
_FOOTNOTE = pattern(r"\(\d\)")
_A_PERIOD = (
    rf"(?:\b(?:{'|'.join(MONTHS).title()}|Fiscal)[a-z]{{0,6}}\.? (?:\d\d?, )?|[QH][1-4] ?)?"
    r"\b(?:FY? ?\d\d(?:\d\d)?|(?:19|20)\d\d(?:[/–-]\d{2,4})?)\b|\b[QH][1-4]\b"
)
_PERIOD, _HEADER = pattern(_A_PERIOD), pattern(rf"{_A_PERIOD}|(?:[%$] )?\b(?i:change|variance|total|thereafter)\b")
_DETACHED = pattern(r"(?<=[$€£¥(]) {1,12}(?=[\d(—–-])|(?<=[\d)]) (?=%(?! [A-Z])|\)|€(?! ?\d))")
_LONGEST_LINE, _LONGEST_NAME, _LONGEST_CELL, _IDLE_LINES = 2000, 160, 60, 5

Row = tuple[list[str], str]


def rejoined(lines: list[str]) -> list[str]:
    """Rejoin the rows of a table that a PDF loader has broken into one line for each cell."""
    rows: list[list[str]] = []
    for line in lines:
        cell = _DETACHED.sub("", line.strip()) if len(line) < _LONGEST_CELL // 2 else ""
        last = rows[-1][-1].strip() if rows else ""
        if cell and _PERIOD.fullmatch(_FOOTNOTE.sub("", cell).strip()):
            # After a value, a year is the name of the next row.
            goes_on = not NUMBER.fullmatch(last) or bool(_PERIOD.fullmatch(last))
            goes_on = goes_on and len(last) < _LONGEST_CELL and not last.endswith(".")
        else:
            goes_on = cell in ("$", "€", "£", "%", ")") or bool(NUMBER.fullmatch(cell))
        if goes_on and last:
            rows[-1].append(cell)
        else:
            rows.append([line])
    return [" ".join(row) for row in rows]


def rows_from(lines: list[str], start: int, scaled: bool) -> tuple[list[Row], int]:
    """The rows of the table that opens at line `start`, each as cells and text, and the line after it."""
    rows: list[Row] = []
    end = count = idle = 0
    for at in range(start, len(lines)):
        idle += 1
        if not RULE.fullmatch(lines[at]):
            cells = _cells_of(lines[at], scaled)
            if not cells or (len(cells) == 1 and not rows):
                break
            rows.append((cells, lines[at].strip()))
            if any(map(DIGIT.search, cells[1:])):
                end, count, idle = at + 1, len(rows), 0
        if idle > _IDLE_LINES:
            break
    if count < 2 - scaled:
        return [], start
    widths = Counter(len(cells) for cells, _ in rows[:count] if _has_values(cells))
    width = max(widths, key=lambda width: (widths[width], width), default=max(len(cells) for cells, _ in rows))
    return [(fitted, line) for cells, line in rows[:count] for fitted in _fitted(cells, width)], end


def _cells_of(line: str, scaled: bool) -> list[str]:
    """The cells of a line. A short line of words is one cell, and a sentence has none."""
    line = line[:_LONGEST_LINE].strip()
    if BAR.search(line) or (line.endswith((".", "。")) and len(line) > _LONGEST_CELL // 2):
        return []
    if not DIGIT.search(line) and "  " not in line:
        return [line] if len(line) <= _LONGEST_NAME else []
    line = _DETACHED.sub("", _LEADERS.sub("  ", line))
    cells = _GAP.split(line)
    if len(cells) > 1:
        if len(cells[0]) > _LONGEST_NAME or any(len(cell) > _LONGEST_CELL for cell in cells[1:]):
            return []
        is_nameless = NUMBER.fullmatch(cells[0]) and _THOUSANDS.search(cells[0])
        return [*[""] * bool(is_nameless), cells[0], *(part for cell in cells[1:] for part in _numbers_apart(cell))]
    if header := _header_of(_FOOTNOTE.sub("", line).strip()):
        return header
    words = line.split(" ")
    at = len(words)
    while at and NUMBER.fullmatch(words[at - 1]):
        at -= 1
    name = " ".join(words[:at])
    if len(name) > _LONGEST_NAME:
        return []
    if len(words) - at > 1 or (scaled and at < len(words) and not _PERIOD.search(line)):
        return [name, *words[at:]]
    return [line] if not _THOUSANDS.search(line) else []


def _header_of(line: str) -> list[str]:
    """The cells of a line that ends in the names of periods."""
    found = list(_HEADER.finditer(line))
    if len(_PERIOD.findall(line)) < 2 or found[-1].end() < len(line) or _THOUSANDS.search(line):
        return []
    first = len(found) - 1
    while first and not line[found[first - 1].end() : found[first].start()].strip():
        first -= 1
    return [line[: found[first].start()].strip(), *(one[0] for one in found[first:])] if len(found) - first > 1 else []


def _numbers_apart(cell: str) -> list[str]:
    parts = cell.split(" ")
    return parts if all(map(NUMBER.fullmatch, parts)) else [cell]


def _has_values(cells: list[str]) -> bool:
    return any(NUMBER.fullmatch(cell) and not _PERIOD.fullmatch(cell) for cell in cells[1:])


def _fitted(cells: list[str], width: int) -> Iterator[list[str]]:
    """A row adjusted to the table's width. Cells whose column is unclear are placed beyond the last column."""
    name, values, spare = cells[0], cells[1:], len(cells) - width
    if not values or not spare:
        yield cells
    elif not _has_values(cells):
        yield _fitted_header(cells, width)
    elif spare > 1 and len(values) == 2 * (width - 1):
        # The line also holds an unnamed row of totals.
        yield from ([name, *values[: width - 1]], ["", *values[width - 1 :]])
    elif spare == 1 and (_FOOTNOTE.fullmatch(values[0]) or values[0].isdigit()):
        yield [f"{name} {values[0]}", *values[1:]]
    else:
        yield [name, *[""] * (width - 1), *values]


def _fitted_header(cells: list[str], width: int) -> list[str]:
    """A header adjusted to the table's width. It may lack its first cell, or have one name for several columns."""
    if len(cells) == width - 1 and cells[0]:
        return ["", *cells]
    stub, names = ("", cells) if _PERIOD.search(cells[0]) else (cells[0], cells[1:])
    if 2 * len(names) == width - 1 and all(map(_PERIOD.search, names[:2])):
        return [stub, *(name for name in names for _ in range(2))]
    if len(names) < width - 1 and "change" in names[-1].lower() and all(map(_PERIOD.search, names[:2])):
        return [stub, *names, *[names[-1]] * (width - 1 - len(names))]
    return [" ".join(cells)]
