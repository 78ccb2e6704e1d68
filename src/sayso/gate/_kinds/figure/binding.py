"""Match a figure with the labelled quantity of the evidence that it reports."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import deque
from collections.abc import Iterator
from itertools import islice

from sayso.gate._cache import lazy, pattern
from sayso.gate._english.words import stem, stems_of
from sayso.gate._evidence.results import line_at
from sayso.gate._evidence.search import REACH_CHARS, EvidenceSearch, unescaped
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._kinds.figure import value_match
from sayso.gate._kinds.figure.cell_arithmetic.derivation import Derivation
from sayso.gate._kinds.figure.cell_arithmetic.intent import cues_in
from sayso.gate._kinds.figure.figure_context import FigureContext, distinctive
from sayso.gate._kinds.figure.statement import Figure, Form
from sayso.gate._kinds.figure.value_arithmetic import Conflict
from sayso.gate._kinds.figure.wrong_cell import Page, PlacedQuantity, rival_of
from sayso.gate._quantities import numbers
from sayso.gate._quantities.document import document_of
from sayso.gate._quantities.labels import terms_of
from sayso.gate._quantities.quantity import Label, Layout, Quantity, Table
from sayso.gate._quantities.scan import is_count
from sayso.gate._quantities.vocabulary import LISTS, UNITS
from sayso.gate._verdict import Pointer, Ruling

# How many texts are parsed for labels: sources, the latest results and messages, and results of the same tool.
_SOURCES, _LATEST, _SIBLINGS = 100, 20, 20
# A value that occurs in more places than this is accepted without comparing its labels.
_PLACES = 30
_QUESTION_CHARS, _TITLE_CHARS = 500, 60

_CHECKS = pattern(
    r"(?i)^\W*(?:(?:so|and|but),? )?(?:is|isn't|was|are|were|does|did|ist|est-ce|es)\b"
    r"(?!.*\b(?:if|when|for my|enough)\b)"
    r"|\b(?:right|correct|true|isn't it|oder|verdad|n'est-ce pas) ?\?|吗|ですか"
)
_STATES = pattern(
    r"(?i)(?:\b(?:is|was|are|were|ha(?:s|ve)|gets?|costs?|lasts?|takes?|ist|beträgt|est|es|é)"
    r"(?: \w{4,10}ly| indeed)?|[是为は])[\s*]*$"
)
_NEGATIONS = LISTS["negations"]


class Binder:
    """The labelled quantities of the evidence, parsed as the figures of one draft need them.

    Attributes:
        anchors: The quantities that backed the latest figures. In "$8 million (+5%)", both are about one row.
    """

    def __init__(self, search: EvidenceSearch) -> None:
        self.search, self.question = search, search.evidence.question
        self.anchors: deque[Quantity] = deque(maxlen=2)
        self._pages: dict[Text | Step, list[Page]] = {}

    def bind(self, figure: Figure) -> Binding:
        return Binding(FigureContext(figure, self.question.text[-_QUESTION_CHARS:] if self.question else ""), self)

    @lazy
    def texts(self) -> list[Text | Step]:
        """The texts that are read: the latest results, the sources, and then the latest prompts."""
        evidence = self.search.evidence
        latest = evidence.within(REACH_CHARS, max(0, len(evidence.texts) - 4 * _LATEST))
        steps = [text for text in reversed(latest) if isinstance(text, Step)]
        return [*steps[:_LATEST], *evidence.sources[:_SOURCES], *reversed(evidence.prompts[-_LATEST:])]

    def pages_of(self, text: Text | Step) -> list[Page]:
        """A text's quantities. For a step, the result is the first page and the arguments are the second."""
        if text not in self._pages:
            parts, title = [text.text], Label()
            if isinstance(text, Step):
                title = Label([value for _, value in text.values[:5] if len(value) <= _TITLE_CHARS])
                if text.text.startswith(text.output):
                    parts = [text.output, text.text[len(text.output) :]]
                    parts[1] = parts[1] if parts[1].startswith("\n{") else "; ".join(parts[1].splitlines()) + "."
            plain = (part if part.lstrip().startswith(("{", "[")) else unescaped(part) for part in parts)
            self._pages[text] = [Page(text, document_of(part[:REACH_CHARS]), title) for part in plain if part.strip()]
        return self._pages[text]

    @lazy
    def retrieved(self) -> list[Page]:
        """The pages of sources, results and the system prompt."""
        return [page for text in self.texts if text.kind != "user" for page in self.pages_of(text)]

    @lazy
    def tables(self) -> dict[Table, Page]:
        """The retrieved tables. Single records with the same keys, as from a CSV loader, are joined into one."""
        tables = {table: page for page in self.retrieved for table in page.document.tables}
        alike: dict[tuple[str, ...], list[Table]] = {}
        for table in tables:
            if table.layout is Layout.RECORDS and len(table.rows) == 1 and len(table.columns) <= _PLACES:
                alike.setdefault(tuple(map(str, table.columns)), []).append(table)
        for records in (records for records in alike.values() if len(records) > 1):
            joined = Table(Layout.RECORDS)
            tables[joined] = tables[records[0]]
            for record in records:
                row = record.rows[0]
                joined.take_row(row.cells, Label([*row.names, *tables.pop(record).title.names], row.around))
        return tables

    def siblings_of(self, page: Page) -> list[Page]:
        """The other sources, or what the same tool returned in the same turn."""
        own = page.holder
        alike = (
            text
            for text in self.texts
            if text is not own and text.kind == own.kind != "user"
            if not isinstance(text, Step)
            or (isinstance(own, Step) and (text.call.name, text.turn) == (own.call.name, own.turn))
        )
        return [page for text in islice(alike, _SIBLINGS) for page in self.pages_of(text)[:1]]


class Binding:
    """One figure beside the quantities of the evidence."""

    def __init__(self, context: FigureContext, binder: Binder) -> None:
        self._context, self._figure, self._binder = context, context.figure, binder
        self._is_unlike = False

    @lazy
    def ruling(self) -> Ruling | None:
        """Support from a quantity with the figure's value, or else the objection to one, or None if there is none."""
        objections: list[Ruling] = []
        for page in self._pages():
            found = list(islice(value_match.matches(self._figure, page.document), 20 * _PLACES))
            for match in sorted(found, key=lambda match: not match.is_exact):
                ruling = self._rule_on(page, match, is_common=len(objections) > _PLACES)
                if ruling and ruling.support == "supported":
                    return ruling
                objections += [ruling] if ruling else []
        return max(objections, key=lambda ruling: bool(ruling.unless), default=None)

    def _pages(self) -> Iterator[Page]:
        """The pages to search. A text with the exact digits comes first, which usually saves parsing the others."""
        binder, figure = self._binder, self._figure
        holder = binder.search.index(numbers.values_in).get(figure.value / figure.scale)
        first = [holder] if holder and holder.kind != "user" else []
        for text in dict.fromkeys([*first, *binder.texts, *filter(None, [holder])]):
            if text in first or _may_hold(text.text, figure):
                yield from binder.pages_of(text)

    def _rule_on(self, page: Page, match: value_match.CellMatch, is_common: bool) -> Ruling | None:
        own, search = PlacedQuantity(page, match.cell), self._binder.search
        if wrong := value_match.objection(self._context, match):
            self._is_unlike |= match.scale == 1
            return Ruling("contradicted", wrong.why, _pointer(own), wrong.unless) if wrong.why else None
        if page.holder.kind == "user":
            if self._repeats_question(own) and (answer := self._measured) and not self._gives(answer.cell):
                why = f"This figure is only in the question. The evidence gives {value_match.describe(answer.cell)}."
                return Ruling("contradicted", why, _pointer(answer))
        elif not is_common and (rival := self._rival(own)):
            return Ruling("contradicted", _mistaken(own, rival), _pointer(rival))
        self._binder.anchors.append(match.cell)
        ruling = search.supported(page.holder, *_spellings(own))
        if match.is_exact:
            return ruling
        return ruling._replace(why=f"It is {value_match.describe(match.cell, match.scale)}, rounded.")

    def _rival(self, own: PlacedQuantity) -> PlacedQuantity | None:
        """The quantity that the figure's words name instead of this one, if any.

        A call's arguments are exempt, since they may set a new value. So is a truncated result, which may lack the row.
        """
        binder = self._binder
        if binder.search.is_truncated or own.page is not binder.pages_of(own.page.holder)[0]:
            return None
        return rival_of(self._context, own, binder.siblings_of(own.page))

    def _repeats_question(self, own: PlacedQuantity) -> bool:
        """Whether the draft states as a fact a figure that the user only asked about: "Is it $40?"."""
        if own.page.holder is not self._binder.question or not _CHECKS.search(own.cell.line):
            return False
        return self._figure.words.isdisjoint(_NEGATIONS) and _STATES.search(self._context.clause.before) is not None

    def _gives(self, cell: Quantity) -> bool:
        return cell.size in (*self._figure.earlier, *self._figure.later)

    @property
    def was_seen(self) -> bool:
        """Whether the figure's digits were read in the evidence, whatever they stood for."""
        return self.ruling is not None or self._is_unlike

    @property
    def is_about_something(self) -> bool:
        """Whether the evidence measures the thing that the figure's words name."""
        return self._measured is not None

    @property
    def pointer(self) -> Pointer | None:
        """Where the evidence measures that thing."""
        return _pointer(self._measured) if self._measured else None

    @property
    def conflict(self) -> Conflict:
        """How strongly the labels speak against a figure that no quantity backs."""
        if self.ruling:
            return Conflict.CONTRADICTED
        if self._figure.form is Form.PERCENT and (self._derivation.is_bound or not self._binder.search.evidence.steps):
            return Conflict.BOUND
        if self._figure.form is Form.NUMBER and self._derivation.has_formula:
            return Conflict.BOUND
        is_measured = self._figure.measure in UNITS and not cues_in(self._figure.sentence)
        if self._figure.key or (is_measured and (self._measured or self._is_unlike)):
            return Conflict.BOUND
        return Conflict.UNLIKE if self._is_unlike or self._figure.form is Form.PERCENT else Conflict.NONE

    def worked_out(self, widely: bool) -> Ruling | None:
        """The ruling on a figure that follows from the quantities that its words name."""
        found = self._derivation.result(widely, is_contradicted=self.ruling is not None)
        if found is None:
            return None
        cell, working, wrong = found
        placed = PlacedQuantity(self._binder.tables[cell.table], cell)
        if wrong:
            return Ruling("contradicted", f"{wrong.why} The working: {working}.", _pointer(placed), wrong.unless)
        return Ruling("supported", f"It follows from the evidence: {working}.", _pointer(placed))

    @lazy
    def _derivation(self) -> Derivation:
        return Derivation(self._context, [*self._binder.tables], [*self._binder.anchors])

    @lazy
    def _measured(self) -> PlacedQuantity | None:
        """The quantity of the figure's kind whose labels share the most with its words."""
        context, figure = self._context, self._figure
        unit = terms_of(figure.unit)
        topic = context.topic or distinctive(context.scopes[-1]) - unit
        best, found = 0.0, None
        if is_count(figure.measure) and figure.measure not in UNITS and not self._is_counted():
            return None
        for page in self._binder.retrieved:
            for table in page.document.tables:
                rows = table.rows if len(table.rows) == 1 else table.rows_with(topic)
                for cell in (cell for row in rows for cell in row.cells[: _PLACES * 4] if self._measures_alike(cell)):
                    own = cell.row.own | cell.column.own
                    is_named = any(core <= context.scopes[-1] for core in (*cell.row.cores, *cell.column.cores))
                    if not topic.isdisjoint(own) and (is_named or table.layout is Layout.PROSE):
                        score = len(own & context.scopes[0]) + len(own & context.scopes[-1]) / len(own)
                        best, found = (score, PlacedQuantity(page, cell)) if score > best else (best, found)
        return found

    def _is_counted(self) -> bool:
        """Whether the evidence has the figure's noun at all. This is a quick filter before parsing."""
        return self._binder.search.index(stems_of).get(stem(self._figure.measure)) is not None

    def _measures_alike(self, cell: Quantity) -> bool:
        figure = self._figure
        if not value_match.is_like(figure, cell):
            return False
        if figure.form is Form.MONEY or figure.currency:
            return bool(cell.currency) or cell.table.layout is not Layout.PROSE
        if figure.measure in UNITS or figure.form is Form.PERCENT:
            return cell.unit == figure.measure
        if is_count(figure.measure):
            counted = terms_of(figure.measure)
            return terms_of(cell.unit) == counted or counted <= cell.column.own or counted in cell.row.cores
        return bool(figure.key) or not figure.measure


def _may_hold(text: str, figure: Figure) -> bool:
    """Whether a text is worth parsing for a figure. Only plain JSON that lacks its digits is not."""
    if not text.isascii() or not text.startswith(("{", "[")) or "e-0" in text or "e+" in text:
        return True
    ordered = numbers.ordered_in(text)
    return any(
        bisect_left(ordered, low) < bisect_right(ordered, high) for low, high, _, _ in value_match.ranges(figure)
    )


def _spellings(placed: PlacedQuantity) -> list[str]:
    cell = placed.cell
    written = [value_match.digits(cell.size), f"{cell.size:.15g}"]
    if cell.table.layout is Layout.PROSE and len(cell.line) > 100:
        return [cell.row.names[0][-40:].strip()[:20], *written]
    if cell.table.layout is Layout.RECORDS:
        return [f'{cell.column}": {cell.line}', cell.line]
    return [cell.line, *(name for name in cell.row.names[:1] if name), *written]


def _pointer(placed: PlacedQuantity) -> Pointer:
    text = placed.page.holder.text
    at = next((at for spelling in _spellings(placed) if (at := text.find(spelling)) >= 0), 0)
    return placed.page.holder.pointer(line_at(text, at))


def _mistaken(own: PlacedQuantity, rival: PlacedQuantity) -> str:
    def name(placed: PlacedQuantity) -> str:
        title = str(placed.page.title) if own.page is not rival.page else ""
        return f'"{", ".join(filter(None, (title, placed.cell.name)))}"'

    given = value_match.describe(rival.cell)
    return f"This is the figure for {name(own)}. For {name(rival)} the evidence gives {given}."
