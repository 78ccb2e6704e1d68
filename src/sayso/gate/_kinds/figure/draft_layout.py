"""What the layout of a draft says about its figures: headings, the headers of its tables, and keys."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.figure.statement import Figure, Form
from sayso.gate._quantities.clauses import Clause, clauses_of
from sayso.gate._quantities.notes import UnitNote, caption_note, label_note

# A number of a structured answer: `plans "Pro" price_usd=25`.
_FIELD = pattern(r"(?:[^=\n]{1,400} )?([^\s=]{1,80})=(-?\d[\d.e+-]{0,40})\s*")
# The key before a number, and the strings of a JSON object, which say which record it is.
_KEY = pattern(r'"(\w{1,60})": ?$|(?<![^\s(])([a-z]\w{2,60})=$')
_STRING = pattern(r'": ?"([^"]{1,80})"')
_LETTER = pattern(r"[^\W\d_]{2}")
_TITLE_WORDS, _RECORD_CHARS = 6, 400


class DraftLayout:
    """Tracks the headings, lead-in lines and table headers of one draft, sentence by sentence."""

    def __init__(self) -> None:
        self._heading = self._lead = self._previous = self._current = ""
        self._header: list[str] = []
        self._unread: list[str] = []
        self._scale = 1.0

    def enter(self, sentence: Sentence) -> None:
        text = sentence.text.strip()
        self._previous, self._current = self._current, text
        if text.startswith("|"):
            self._header = self._header or text.split("|")
            return
        self._header = []
        self._unread.append(text)
        if sentence.heading:
            self._heading, self._lead = text, ""
        elif text.rstrip("* ").endswith(":") or (text.endswith("**") and len(sentence.words) <= _TITLE_WORDS):
            self._lead = text

    def place(self, figures: list[Figure], sentence: Sentence) -> None:
        """Set the clause, the heading and any scale or key of each figure of the latest sentence."""
        if figures and "=" in sentence.text and (field := _FIELD.fullmatch(sentence.text)):
            figure = figures[-1]
            figure.key, figure.clause = field[1], Clause(sentence.text[: field.start(2)])
            _apply(label_note(figure.key), figure)
            return
        figures = [figure for figure in figures if figure.clause or _is_keyed_amount(figure, sentence)]
        if not figures:
            return
        for text in self._unread:
            self._scale = (*caption_note(text).scales, self._scale)[0]
        self._unread = []
        spans = [(figure.start - sentence.start, figure.end - sentence.start) for figure in figures]
        clauses = clauses_of(sentence.text, spans)
        is_item = sentence.listed or ":" in self._previous
        for figure, clause, (start, end) in zip(figures, clauses, spans, strict=True):
            figure.clause, figure.noted = clause, self._scale
            figure.heading = f"{self._heading} {self._lead if is_item else self._previous}"
            if self._header:
                self._in_table(figure, sentence.text[:start].split("|"), sentence.text[end:].partition("|")[0])
            elif key := _key_of(figure, sentence):
                record = sentence.text[max(0, start - _RECORD_CHARS) : start].rpartition("{")[2]
                figure.key, figure.clause = key, Clause(" ".join([*_STRING.findall(record), key]))
                _apply(label_note(key), figure)
            figure.noted = figure.noted if figure.scale == 1 and figure.form is not Form.PERCENT else 1.0

    def _in_table(self, figure: Figure, cells: list[str], rest: str) -> None:
        column = len(cells) - 1
        header = self._header[column] if column < len(self._header) else ""
        names = [cell for at, cell in enumerate(cells[:-1]) if at == 1 or _LETTER.search(cell.replace("illion", ""))]
        if column == 1:
            # A number in the first column is part of the row's name.
            figure.clause = Clause(compares=True)
            return
        before = f"{' '.join(names)} {header} {cells[-1]}"
        is_second = any(map(str.isdigit, cells[-1]))
        figure.clause = Clause(before, rest, is_second or clauses_of(header, [(len(header), len(header))])[0].compares)
        for label in (self._header[1], cells[1], header):
            _apply(label_note(label.strip(" *")), figure)


def _key_of(figure: Figure, sentence: Sentence) -> str:
    start = figure.start - sentence.start
    key = _KEY.search(sentence.text, max(0, start - 70), start)
    return key[1] or key[2] if key else ""


def _is_keyed_amount(figure: Figure, sentence: Sentence) -> bool:
    """Whether a key marks a number as an amount: under "price_cents", 1999 is not a year."""
    note = label_note(_key_of(figure, sentence))
    return figure.form is Form.NUMBER and bool(note.scales or note.currency or note.unit)


def _apply(note: UnitNote, figure: Figure) -> None:
    """Give a figure what its header or its key says of it."""
    figure.noted = note.scales[0] if note.scales else figure.noted
    figure.rate = figure.rate or note.rate
    if figure.form is not Form.NUMBER or figure.measure:
        return
    if note.unit:
        figure.measure, figure.form = note.unit, Form.PERCENT if note.unit == "%" else Form.NUMBER
    elif figure.key and note.currency:
        figure.currency, figure.form = note.currency, Form.MONEY
