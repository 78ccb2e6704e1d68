"""Weigh each figure by its form. A number is matched by its labels if possible, or else by its value alone."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from sayso.gate._cache import pattern
from sayso.gate._english.words import name_words, stem, stems_of
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.search import DESCRIBED, EvidenceSearch
from sayso.gate._kinds.date import durations
from sayso.gate._kinds.figure import literals
from sayso.gate._kinds.figure.binding import Binder, Binding
from sayso.gate._kinds.figure.statement import WORDS, Figure, Form, Hedge
from sayso.gate._kinds.figure.value_arithmetic import STATED, Arithmetic, Conflict
from sayso.gate._kinds.figure.written_sums import written_working
from sayso.gate._quantities import numbers
from sayso.gate._quantities.vocabulary import TIMES, UNITS
from sayso.gate._verdict import Ruling

# After this many unexplained figures in a draft, no more arithmetic is tried.
_MAX_MISSES = 100
_MAX_MISSES_REWORKED = 10
_SMALL = 10

_NOT_FOUND = "This figure is not in the evidence, and does not follow from it by simple arithmetic."

_CURRENCY = pattern(r"[$€£¥₹₩₽₺₪฿]|\b(?:EUR|GBP|JPY|CNY|RMB|INR|KRW|CHF|CAD|AUD|MXN|BRL|SEK|NOK|DKK|PLN)\b")
# The 100 of "× 100" only turns a share into a percentage, and needs no evidence.
_BY_100 = pattern(r"(?:[×*/÷]|\b(?:cdot|times|x|by))\s?100\b")
_RANGE = pattern(r"\d\s?(?:-|–|to )\s?\d")

_MEASURES, _OWN_KEYS = WORDS["measures"], WORDS["own_keys"]
_GENERAL, _ADVICE, _ESTIMATES = WORDS["general"], WORDS["advice"], WORDS["estimates"]


def _is_checked_in_code(figure: Figure) -> bool:
    """Whether a figure is checked in a coding run. Plain numbers there are the agent's own counts, and "$1" is code."""
    return figure.form is Form.PERCENT or (figure.form is Form.MONEY and figure.value >= _SMALL)


class FigureWeigher:
    def __init__(self, evidence: EvidenceIndex) -> None:
        self._search = EvidenceSearch(evidence)
        self._ids = literals.IdWeigher(self._search)
        self._arithmetic = Arithmetic(self._search)
        self._binder = Binder(self._search)
        self._misses = 0
        self._invented: set[float] = set()
        self._stated: deque[float] = deque(maxlen=STATED)

    def weigh(self, figure: Figure) -> Ruling | None:
        """The ruling on a figure, or None if it need not come from this run."""
        form, search = figure.form, self._search
        if form in (Form.ID, Form.HASH, Form.URL):
            return self._ids.weigh(figure)
        if not search.looked_up and form is not Form.MONEY:
            return None
        if search.has_file_work and not _is_checked_in_code(figure):
            return None
        ruling = literals.weigh_quotation(figure, search) if form is Form.QUOTE else self._number(figure)
        is_missing = ruling is not None and ruling.support in ("unsupported", "unchecked")
        return None if is_missing and self._needs_no_evidence(figure) else ruling

    def _needs_no_evidence(self, figure: Figure) -> bool:
        """Whether a missing figure may be general knowledge, advice or an estimate. With sources, it may not."""
        if not figure.rest and figure.form is not Form.MONEY and self._search.is_cut_off(figure.text, figure.words):
            return True
        if self._search.evidence.sources or figure.form is Form.QUOTE:
            return False
        words = figure.words
        if figure.form is Form.MONEY:
            is_converted = figure.hedge is Hedge.ABOUT and len(set(_CURRENCY.findall(figure.sentence))) > 1
            return is_converted or bool(words & _GENERAL)
        is_estimate = words & _ESTIMATES and _RANGE.search(figure.sentence)
        return bool(words & _GENERAL or words & _ADVICE or is_estimate) and not self._is_measured(figure)

    def _number(self, figure: Figure) -> Ruling | None:
        if figure.key and not _OWN_KEYS.isdisjoint(name_words(figure.key)):
            return None
        if not self._invented.isdisjoint(figure.earlier):
            figure = replace(figure, earlier=tuple(one for one in figure.earlier if one not in self._invented))
        is_bindable = figure.clause and figure.value and not self._search.has_file_work
        binding = self._binder.bind(figure) if is_bindable and self._misses < _MAX_MISSES else None
        if self._may_be_tally(figure, binding):
            ruling = self._by_value_alone(figure, is_tally=True)
        elif binding and binding.ruling and binding.ruling.support == "supported":
            ruling = binding.ruling
        else:
            # The number may be in a place that the table and prose parsers skipped.
            ruling = None if binding and binding.was_seen else self._by_value_alone(figure, is_tally=False)
            ruling = ruling or self._derived(figure, binding)
        if ruling and (ruling.support == "supported" or ruling.unless):
            self._stated.append(figure.value)
        elif ruling:
            self._invented.add(figure.value)
        return ruling

    def _derived(self, figure: Figure, binding: Binding | None) -> Ruling | None:
        """The ruling on a figure that is not in the evidence as written, but may follow from it."""
        value = figure.value
        if not value or (value == 100 and (figure.form is Form.PERCENT or _BY_100.search(figure.sentence))):
            return None
        if self._misses >= _MAX_MISSES:
            return self._search.missing("This figure is not in the evidence.")
        worked = self._worked_out(figure, binding)
        if worked and worked.support == "supported":
            return worked
        self._misses += 1
        if value in numbers.untimed_in(self._search.tool_descriptions):
            return DESCRIBED
        if durations.is_worked_out(value, figure.unit, figure.sentence, self._search):
            self._stated.append(value)
            return None
        if self._was_filter(figure):
            return None
        if objection := worked or (binding and binding.ruling):
            return objection
        missing = self._search.missing(_NOT_FOUND)
        return missing._replace(pointer=binding.pointer) if binding and missing.support == "unsupported" else missing

    def _worked_out(self, figure: Figure, binding: Binding | None) -> Ruling | None:
        if working := written_working(figure):
            return Ruling("supported", f"It follows from the draft's own working: {working}.")
        # With tool results, the slow and seldom needed wide search is left until last.
        widely = not self._search.evidence.steps
        if worked := binding and binding.worked_out(widely):
            return worked
        if how := self._explain(figure, binding.conflict if binding else Conflict.NONE):
            return Ruling("supported", f"It follows from the evidence by {how}.")
        return binding.worked_out(widely=True) if binding and not widely else None

    def _may_be_tally(self, figure: Figure, binding: Binding | None) -> bool:
        """Whether a number may be the draft's own, so that it is no finding if it is missing.

        A small number may count the items of a list, a number in words may be a figure of speech, and a field of a
        structured answer may be an estimate. None of that applies if the evidence measures the same thing.
        """
        is_small = figure.form is Form.NUMBER and figure.value <= _SMALL and figure.step == 1
        is_in_words = not any(map(str.isdigit, figure.text))
        if figure.key:
            return not (figure.currency or (binding and binding.is_about_something))
        if not is_small and not is_in_words:
            return False
        if figure.hedge or (is_in_words and figure.value == 1):
            return True
        if not is_in_words and self._is_measured(figure):
            return False
        return not (binding and figure.measure and binding.is_about_something)

    def _is_measured(self, figure: Figure) -> bool:
        if figure.measure not in UNITS and figure.unit not in _MEASURES:
            return False
        # A singular unit of time is often an adjective: "a 3 day trip".
        is_time = figure.measure in TIMES and figure.unit == figure.measure
        return not is_time and self._search.index(stems_of).get(stem(figure.unit)) is not None

    def _by_value_alone(self, figure: Figure, is_tally: bool) -> Ruling | None:
        """Support from the same value anywhere in the evidence, whatever its label."""
        index, value = self._search.index, figure.value
        # An amount or a percentage must not match a part of a timestamp or an id.
        parse = numbers.untimed_in if figure.form is not Form.NUMBER and value.is_integer() else numbers.values_in
        holder = index(parse).get(value) or (None if is_tally else index(numbers.spelled_in).get(value))
        holder = holder or (None if figure.clause else index(numbers.fiscal_years_in).get(value))
        return self._search.supported(holder, figure.text.lstrip("$€£"), f"{value:.15g}") if holder else None

    def _explain(self, figure: Figure, conflict: Conflict) -> str | None:
        how = self._arithmetic.explain(figure, list(self._stated), conflict)
        if not how and self._misses < _MAX_MISSES_REWORKED and conflict is not Conflict.CONTRADICTED:
            return "arithmetic" if self._arithmetic.was_worked_out(figure) else None
        return how

    def _was_filter(self, figure: Figure) -> bool:
        """Whether "over 500" repeats a bound that a query set."""
        is_bound = figure.hedge in (Hedge.FLOOR, Hedge.CEILING)
        return is_bound and figure.value in numbers.values_in(self._search.call_arguments)
