"""Give each cell of a grid its row, column, scale and currency."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from sayso.gate._cache import pattern
from sayso.gate._quantities.grids import Grid
from sayso.gate._quantities.labels import periods_in, terms_of
from sayso.gate._quantities.notes import UnitNote, caption_note, label_note
from sayso.gate._quantities.quantity import Label, Layout, Quantity, Table
from sayso.gate._quantities.scan import Amount, rate_of, scan
from sayso.gate._quantities.vocabulary import CURRENCIES, DIGIT, LISTS

# A report's table whose caption was cut off may be in any of these.
_ANY_SCALE = (1.0, 1e3, 1e6, 1e9)
_SIGNS, _SAMPLE = ("$", "€", "£"), 20
_LABEL_KEYS = LISTS["label_keys"] | {"#", "rank", "note", "notes"}
_CHANGE = terms_of("change")
# Most cells match this, which is quicker than the scanner.
_PLAIN = pattern(r"(\$ {0,3})?([(-])?(?!(?:19|20)\d\d$)(\d{1,15}|\d{1,3}(?:,\d{3}){1,4})(\.\d\d?|\.\d{4,17})?\)?(%)?")
_VALUE = pattern(r"[^\w]{0,4}(?:[A-Z]{1,3}\W{0,3})?\d[\d\W]{0,24}[a-zA-Z]{0,2}\W{0,3}")
_CODE = pattern(r"#?[\w-]{1,20}")
_FOOTNOTE = pattern(r"(?<=[\w%)]) ?\(\d\)$")
_SHARES = pattern(r"(?i)(?:\S{1,20} ){0,3}shares\b")
_NO_VALUE = pattern(r"\W*|[nN]/[aAmM]|None|NULL|null")


class GridReader:
    """Reads one grid. `names` collects its headers and the names of its rows, which may hold numbers too."""

    def __init__(self, grid: Grid, caption: str, note: UnitNote, continental: bool) -> None:
        self._grid, self._note, self._continental = grid, note, continental
        self._table = Table(Layout.GRID, caption)
        self._width = max(map(len, grid.rows))
        self._headers: list[list[str]] = []
        self._columns: list[tuple[Label, UnitNote]] = []
        self._section, self._section_note = "", UnitNote()
        self.names: list[str] = []

    def read(self) -> Table:
        rows = self._grid.rows
        repeated = Counter(cells[0] for cells in rows if cells)
        for at, cells in enumerate(rows):
            amounts = [self._amounts_in(cell) for cell in cells]
            if (at == 0 and self._grid.headed) or not self._is_data(cells, amounts, at):
                self._take_heading(cells)
            else:
                self._take_row(cells, amounts, self._grid.lines[at], repeated[cells[0]] > 1)
        self._settle()
        return self._table

    def _amounts_in(self, cell: str) -> list[Amount]:
        if (plain := _PLAIN.fullmatch(cell)) and not self._continental:
            size = float(plain[3].replace(",", "") + (plain[4] or ""))
            currency = "$" if plain[1] else ""
            return [Amount(0, len(cell), size, currency=currency, unit=plain[5] or "", negative=bool(plain[2]))]
        if not DIGIT.search(cell):
            return []
        amounts = scan(_FOOTNOTE.sub("", cell), self._continental)
        return [amount for amount in amounts if amount.size or _VALUE.fullmatch(cell)]

    def _is_data(self, cells: list[str], amounts: list[list[Amount]], at: int) -> bool:
        """Whether a row has values. A header has only years and units."""
        if not self._grid.printed and at:
            return True
        if len(cells) == 1 < self._width:
            return False
        is_under_header = bool(self._columns or (at and self._grid.headed))
        return any(
            _VALUE.fullmatch(cell) or (cells[0] and (is_under_header or (amount.currency and not amount.start)))
            for cell, found in list(zip(cells, amounts, strict=True))[len(cells) > 1 and self._grid.printed :]
            for amount in found
            if not amount.is_year and (amount.size or "000" not in cell)
        )

    def _take_heading(self, cells: list[str]) -> None:
        self.names += cells
        if not any(cells[1:]) and cells:
            note = caption_note(cells[0])
            if note.scales and not self._columns:
                self._note = note
            self._section, self._section_note = cells[0], note
        elif not self._columns:
            self._headers.append(cells)
        elif not cells[0] or any(periods_in(terms_of(cell)) for cell in cells[1:] if len(cell) < 30):
            self._headers, self._columns = [cells], []

    def _read_headers(self) -> list[tuple[Label, UnitNote]]:
        names: list[list[str]] = [[] for _ in range(self._width)]
        for at, cells in enumerate(self._headers, 1):
            filled = [cell for cell in cells[1:] if cell]
            is_caption = len(filled) == 1 and len(cells) > 2 and (at < len(self._headers) or at > 1)
            for cell in (*cells[:1], *filled[:is_caption]):
                self._table.caption += f" {cell}"
                if (note := label_note(cell)).scales:
                    self._note = note
            spread = [] if is_caption else _spread(cells[1:], at < len(self._headers))
            for column, cell in enumerate([cells[0], *spread]):
                names[column] += [cell] if cell and cell not in names[column] else []
        for at in {at for cells in self._grid.rows[:_SAMPLE] for at, cell in enumerate(cells[:-1]) if cell in _SIGNS}:
            names[at + 1] = names[at + 1] or names[at]
        # A header that spans a "$" column and a column of digits gets one label.
        labels = {name: Label([name]) for name in map(" ".join, names) if name}
        return [(labels.get(" ".join(parts)) or Label([""]), _merged(parts)) for parts in names]

    def _take_row(self, cells: list[str], amounts: list[list[Amount]], line: str, is_repeated: bool) -> None:
        self._columns = self._columns or self._read_headers()
        values = [at for at, found in enumerate(amounts) if found and not self._is_name(at, cells[at], found)]
        first = values[0] if values else 0
        words = [(at, cell) for at, cell in enumerate(cells) if at not in values and not _NO_VALUE.fullmatch(cell)]
        names = [cell for at, cell in words if at < first] or [cell for _, cell in words[:1]]
        self.names += [cell for at, cell in words if amounts[at]]
        around = " ".join([self._section, *(cell for at, cell in words if at > first)])
        if names and is_repeated and self._section:
            row = Label([*names, self._section], around, self._section)
        else:
            row = Label(names or ([f"Total {self._section}"] if self._grid.printed else []), around)
        note = label_note(cells[0]) if first and self._grid.printed else UnitNote()
        currency = next((CURRENCIES[cell.lower()] for _, cell in words[1:] if cell.lower() in CURRENCIES), "")
        for at in values:
            column, above = self._columns[at]
            for amount in amounts[at]:
                quantity = Quantity(amount.size, self._table, row, column, line, negative=amount.negative)
                quantity.unit = amount.unit or ("" if amount.currency else above.unit or note.unit)
                quantity.other = amount.other
                if not quantity.unit or above.scales:
                    quantity.currency = amount.currency or currency or above.currency
                    quantity.scales = (1.0,) if amount.scale > 1 or quantity.unit == "%" else self._scales(above, note)
                has_words = len(cells[at]) > amount.end + 1
                quantity.rate = (rate_of(cells[at], amount) if has_words else "") or above.rate or note.rate
                self._table.add(quantity)
        if cells[0].lower().startswith("total"):
            self._section = ""

    def _is_name(self, at: int, cell: str, amounts: list[Amount]) -> bool:
        """Whether a cell with digits says which row this is, as a year, an id or "6% notes" does."""
        header = _last_word(self._columns[at][0].names[0])
        if header in _LABEL_KEYS and _CODE.fullmatch(cell) and (header != "year" or amounts[0].is_year):
            return True
        if cell[0].isalpha() and not amounts[0].currency and not cell[: amounts[0].start].endswith(" "):
            return True
        is_index = not header and cell.isdigit() and len(self._columns[-1][0].own) > 0
        return at == 0 and self._width > 1 and (amounts[0].is_year or is_index or not _VALUE.fullmatch(cell))

    def _scales(self, column: UnitNote, row: UnitNote) -> tuple[float, ...]:
        if row.scales or column.scales:
            scales = row.scales or column.scales
            return (*scales, 1.0) if row.unscaled and not row.scales else scales[:1]
        scales = self._section_note.scales or self._note.scales
        if letter := row.may_scale or column.may_scale:
            return (1.0, letter, *scales)
        if len(scales) > 1 and _SHARES.match(self._section):
            return scales[1:]
        notes = (row, column, label_note(self._section))
        if any(note.unscaled for note in notes):
            return (1.0, *scales) if any(note.is_each for note in notes) else (*scales, 1.0)
        return scales[:1] or (1.0,)

    def _settle(self) -> None:
        """Apply the conventions of accounts: a currency sign on a column's first row only, and brackets for a fall."""
        table = self._table
        signs = {cell.currency for cell in table.cells if cell.currency}
        currency = self._note.currency or (signs.pop() if len(signs) == 1 else "")
        is_report = self._grid.printed and (any(column.periods for column in table.columns) or not self._headers)
        is_uncaptioned = is_report and all(cell.scales == (1.0,) for cell in table.cells)
        for column in table.columns:
            top, is_change = column.cells[0], column.own >= _CHANGE
            is_counted = not top.currency and label_note(str(column)).unscaled
            for cell in column.cells:
                if is_change and not any(other.negative for other in cell.row.cells[:2] if other is not cell):
                    cell.direction = "down" if cell.negative else "up"
                if cell.unit:
                    continue
                is_scaled = len(cell.scales) == 1 < cell.scales[0]
                if top.unit == "%" and not cell.currency:
                    cell.scales = (1.0, *cell.scales)
                elif cell.currency in ("", "$") and (top.currency or is_scaled) and not is_counted:
                    cell.currency = currency or cell.currency
                if is_uncaptioned:
                    cell.scales = _ANY_SCALE


@lru_cache(maxsize=256)
def _last_word(header: str) -> str:
    return header.lower().replace("_", " ").rpartition(" ")[2]


def _merged(headers: list[str]) -> UnitNote:
    """What the headers above a column say together. The lowest wins."""
    notes = [UnitNote(), *map(label_note, reversed(headers))]
    return UnitNote._make(next(filter(None, filled), filled[0]) for filled in zip(*notes, strict=True))


def _spread(cells: list[str], has_lower: bool) -> Iterator[str]:
    """The header of each column. A header that spans columns may be written in any one of them."""
    filled = [at for at, cell in enumerate(cells) if cell]
    share = len(cells) // len(filled) if filled and len(cells) % len(filled) == 0 else 0
    if share and all(at // share == number for number, at in enumerate(filled)):
        yield from (cells[at] for at in filled for _ in range(share))
        return
    last = ""
    for cell in cells:
        last = cell or (last if has_lower else "")
        yield last
