"""Read all the quantities of one text of the evidence."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from operator import itemgetter

from sayso.gate._cache import by_content, lazy, pattern
from sayso.gate._evidence.results import structure
from sayso.gate._quantities.clauses import clauses_of
from sayso.gate._quantities.grids import Grid, blocks_of
from sayso.gate._quantities.notes import UnitNote, line_notes
from sayso.gate._quantities.quantity import Label, Layout, Quantity, Table
from sayso.gate._quantities.records import RecordReader
from sayso.gate._quantities.scan import may_spell, rate_of, scan
from sayso.gate._quantities.tables import GridReader
from sayso.gate._quantities.vocabulary import DIGIT, is_continental

_SENTENCE_END = pattern(r"(?<=[a-z\d%)]{2}[.!?])(?<!Mio\.)(?<!Mrd\.)(?<!Rs\.)\s+(?=[^a-z\d])|(?<=[。！？])")
_DECIMAL_COMMA, _DECIMAL_POINT = pattern(r"\d\.\d{3},\d|\d,\d\d? ?[€%|]|;\d+,\d\d\b"), pattern(r"\d\.\d\d?(?![\d.])")
_FIELD = pattern(r"""[\s*•"-]{0,24}([^\W\d][^:\n]{0,50}?)[*"]{0,2}: [*"]{0,2}(\S.{0,79}?)[*",]{0,2}""")
_TWO_NUMBERS = pattern(r"\d [^\d]{3,80}\d")
_PRONOUN = pattern(r"(?:Its?|This|That|These|They|Their|He|She|Each)\b|The (?:price|cost|fee|rate)\b")
_FOOTNOTE = pattern(r"(?i)\(\d\)|\bnotes? \d+")
# An item of a list, a sentence, or a name with its value.
_NO_HEADING = pattern(r"^[-•]|[.。]\s*$|: \W{0,3}(?!(?:19|20)\d\d)\d")
_HEADING_CHARS, _CAPTION_CHARS, _SENTENCE_CHARS, _NESTING = 80, 300, 1000, 3
_FIELD_WORDS = 5


class Document:
    """The quantities of a text, as `tables`. All its records form one table, and so does all its prose."""

    def __init__(self, text: str) -> None:
        sample = text[: 10 * _SENTENCE_CHARS]
        self._continental = is_continental(text) or bool(
            _DECIMAL_COMMA.search(sample) and not _DECIMAL_POINT.search(sample)
        )
        self._prose, self._loose = Table(Layout.PROSE), Table(Layout.LOOSE)
        self._nothing = Label()
        self.tables: list[Table] = []
        self._read(text, 0)
        self.tables = [table for table in (*self.tables, self._prose, self._loose) if table.cells]

    def between(self, low: float, high: float) -> list[Quantity]:
        """The quantities whose written number is between `low` and `high`."""
        ordered, size = self._ordered, itemgetter(0)
        return [
            cell for _, cell in ordered[bisect_left(ordered, low, key=size) : bisect_right(ordered, high, key=size)]
        ]

    @lazy
    def _ordered(self) -> list[tuple[float, Quantity]]:
        cells = [cell for table in self.tables for cell in table.cells]
        readings = [(cell.size, cell) for cell in cells] + [(cell.other, cell) for cell in cells if cell.other]
        return sorted(readings, key=itemgetter(0))

    def _read(self, text: str, depth: int) -> None:
        data = structure(text) if depth < _NESTING and not text.startswith("[(") else None
        if data is None and text.startswith("{") and "}\n{" in text:
            data = structure("[" + text.strip().replace("}\n{", "},{") + "]")
        if data is None:
            self._read_text(text)
            return
        records = RecordReader(UnitNote(), continental=False)
        records.read(data)
        self.tables.append(records.table)
        self._read_names(records.names)
        for inner in filter(_may_hold_numbers, records.texts):
            self._read(inner, depth + 1)

    def _read_text(self, text: str) -> None:
        # A note such as "in thousands" may come after its table, so the text's first note applies from the start.
        notes = line_notes(text)
        note = next(iter(notes.values()), UnitNote())
        records = RecordReader(UnitNote((*note.scales, 1.0)) if note.scales else UnitNote(), self._continental)
        heading = before = ""
        for block in _with_fields(blocks_of(text, bool(note.scales))):
            if isinstance(block, Grid):
                reader = GridReader(block, f"{heading} {before[-_CAPTION_CHARS:]}", note, self._continental)
                self.tables.append(reader.read())
                self._read_names(reader.names)
            elif isinstance(block, dict):
                records.read(block, heading)
            elif block.strip():
                note = notes.get(block, note)
                self._read_line(block, heading, note)
                before = block
                if len(block) <= _HEADING_CHARS and not _NO_HEADING.search(block):
                    heading = block if block[0] == "#" or not DIGIT.search(block[-12:]) or not heading else heading
        self.tables.append(records.table)
        for inner in (*records.texts, *records.names):
            self._read_line(inner, "", note)

    def _read_line(self, line: str, heading: str, note: UnitNote) -> None:
        previous = ""
        for sentence in _SENTENCE_END.split(line) if _may_hold_numbers(line) else ():
            amounts = list(scan(sentence, self._continental)) if _may_hold_numbers(sentence) else []
            amounts = [amount for amount in amounts if not amount.is_year]
            clauses = clauses_of(sentence, [(amount.start, amount.end) for amount in amounts])
            whole = sentence[:_SENTENCE_CHARS]
            around = f"{heading} {whole} {previous if _PRONOUN.match(whole) else ''}"
            for amount, clause in zip(amounts, clauses, strict=True):
                # The last number gets the rest of the sentence, which may list the things that it applies to.
                row = Label([clause.before, whole[amount.end :] if amount is amounts[-1] else clause.after], around)
                cell = Quantity(amount.size, self._prose, row, self._nothing, whole, currency=amount.currency)
                cell.unit, cell.other, cell.direction = amount.unit, amount.other, clause.direction
                cell.rate = rate_of(sentence, amount)
                cell.scales = (1.0, *note.scales) if amount.scale == 1 and amount.unit != "%" else (1.0,)
                self._prose.add(cell)
            previous = whole[:_CAPTION_CHARS]

    def _read_names(self, names: list[str]) -> None:
        label = Label()
        for name in filter(DIGIT.search, dict.fromkeys(names)):
            for amount in scan(_FOOTNOTE.sub("", name), self._continental):
                cell = Quantity(amount.size, self._loose, label, label, name, currency=amount.currency)
                cell.unit, cell.other = amount.unit, amount.other
                self._loose.add(cell)


def _may_hold_numbers(text: str) -> bool:
    return bool(DIGIT.search(text) or may_spell(text))


def _with_fields(blocks: Iterator[Grid | str]) -> Iterator[Grid | str | dict[str, str]]:
    """The blocks, with each run of "key: value" lines as a record."""
    record: dict[str, str] = {}
    lines: list[str] = []
    for block in (*blocks, ""):
        field = _FIELD.fullmatch(block.rstrip()) if isinstance(block, str) else None
        field = field if field and field[2].count(" ") < _FIELD_WORDS and not _TWO_NUMBERS.search(field[2]) else None
        if not field or field[1] in record:
            yield from [record] if len(record) > 1 else lines
            record, lines = {}, []
        if field:
            record[field[1]] = field[2]
            lines.append(field[0])
        else:
            yield block


document_of = by_content(Document, weight=4)
