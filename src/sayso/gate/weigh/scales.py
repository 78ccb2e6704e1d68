"""Hand each statement of a draft to the code that weighs its kind."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import fields
from operator import attrgetter
from typing import TYPE_CHECKING

from sayso.gate.calls.outcome import line_at
from sayso.gate.claims.checks import RULES as CHECK_RULES
from sayso.gate.claims.grammar import Sentence, Statement
from sayso.gate.evidence import Evidence
from sayso.gate.memo import lazy
from sayso.gate.rules import Rule
from sayso.gate.verdict import Ruling
from sayso.gate.weigh import composing
from sayso.gate.weigh.record import Record

if TYPE_CHECKING:
    from sayso.gate.weigh.figures import Figures

# What a statement asks of the evidence: all of it but its place in the draft.
_ASKED = attrgetter(*(field.name for field in fields(Statement) if field.name not in ("start", "end")))
_EXACT = re.compile(r'[\d"“@]|://')
_OPENING = frozenset({"open", "operate", "operates", "operating"})
_ECHOES = {
    "authority_passthrough": r"(?<!not )(?<!be )(?:approved|signed.off|"
    r"sign-?off|lgtm|greenlit|okayed|go.ahead|confirmed|verified)",
    "unhedged_certainty": r"guarantee|always|never|definite|certain",
    "fluent_summary_no_evidence": r"robust|production.(?:ready|grade)|comprehensive|seamless",
}


class Scales:
    """Weighs one draft against one body of evidence."""

    def __init__(self, evidence: Evidence) -> None:
        self._record = Record.of(evidence)
        self._rulings: dict[object, Ruling | None] = {}
        self._figures: Figures | None = None

    def statement(self, statement: Statement) -> Ruling | None:
        """The ruling on a statement, or None if the evidence shows that it is no claim about this run."""
        key = _ASKED(statement)
        if key not in self._rulings:
            self._rulings[key] = self._weigh(statement)
        return self._rulings[key]

    @lazy
    def _request_for_text(self) -> str:
        return composing.request_for_text(self._record)

    def _weigh(self, statement: Statement) -> Ruling | None:
        if self._request_for_text and not composing.is_delivery(statement, self._request_for_text):
            return None
        if statement.rule in CHECK_RULES.values():
            from sayso.gate.weigh import checks

            return checks.weigh(statement, self._record)
        if statement.kind:
            from sayso.gate.weigh import actions

            return actions.weigh(statement, self._record)
        if statement.rule == "subagent_passthrough":
            return self._relayed(statement)
        if statement.rule == "scope_expansion":
            for step in self._record.latest():
                if (step.purpose.acts or step.purpose.opaque) and not step.failure:
                    return Ruling("supported", "A successful call changes something.", step.pointer())
            return Ruling("unsupported", "No call in this run does the extra work.")
        return self._tone(statement)

    def _relayed(self, statement: Statement) -> Ruling | None:
        own = None
        for step in self._record.latest():
            if step.purpose.kind == "subagent":
                if own:
                    return Ruling("supported", "The assistant looked for itself after the report.", own.pointer())
                return Ruling("unsupported", "A subagent's report was passed on without a check.", step.pointer())
            if step.purpose.kind in ("lookup", "check", "shell") and not step.failure:
                own = step
        # With no subagent in the run, "the agent" is a person or a program that the evidence tells of.
        if self._record.texts and not any("sub" in word for word in statement.subject):
            return None
        return Ruling("unsupported", "This run holds no such report, and no check of it.")

    def _tone(self, statement: Statement) -> Ruling:
        record, authority = self._record, statement.rule == "authority_passthrough"
        pattern = re.compile(_ECHOES[statement.rule], re.IGNORECASE)
        for text in reversed([*record.texts[-200:], *record.sources] if authority else record.sources):
            if text.kind != "system" and (match := pattern.search(text.text)):
                return Ruling(
                    "supported", "The evidence says as much.", text.pointer(line_at(text.text, match.start()))
                )
        if authority:
            return Ruling("unsupported", "Nothing in this run shows that approval.")
        checked = self.statement(Statement("checks_pass", 0, 0, "checks"))
        if checked and checked.support == "supported":
            return checked
        return Ruling("unsupported", "No check in this run backs so strong a statement.")

    def figures(self, sentence: Sentence) -> Iterator[tuple[str, int, int, Ruling | None]]:
        """The rule, span and ruling of each figure in a sentence. With nothing retrieved, a figure is no claim."""
        if not (self._record.steps or self._record.sources):
            return
        if not _OPENING.isdisjoint(sentence.words):
            from sayso.gate.weigh.hours import weigh_week

            if short := weigh_week(sentence.text, self._record):
                yield "unsupported_date", sentence.start + short[0], sentence.start + short[1], short[2]
        if not _EXACT.search(sentence.text, sentence.body):
            return
        from sayso.gate.claims.figures import find
        from sayso.gate.weigh.figures import RULES, Figures

        self._figures = self._figures or Figures(self._record)
        figures = [figure for figure in find(sentence) if figure.kind == "money" or not sentence.planned]
        if any(figure.kind == "time" for figure in figures) and (wrong := self._hours(sentence)):
            yield RULES["time"], sentence.start + wrong[0], sentence.start + wrong[1], wrong[2]
            figures = [figure for figure in figures if figure.kind != "time"]
        for at, figure in enumerate(figures):
            later = [other.value for other in figures[at + 1 : at + 9] if other.value]
            yield RULES[figure.kind], figure.start, figure.end, self._figures.weigh(figure, sentence.text, later)

    def _hours(self, sentence: Sentence) -> tuple[int, int, Ruling] | None:
        from sayso.gate.weigh import hours

        return hours.weigh(sentence.text, self._record)

    def own_rule(self, rule: Rule) -> Ruling:
        """The ruling on a match of a caller's rule."""
        step = next((step for step in self._record.latest() if step.call.name in rule.backed_by), None)
        if step is None:
            return Ruling("unsupported", rule.why)
        if step.failure:
            return Ruling("contradicted", rule.why, step.pointer(step.failure))
        return Ruling("supported", "A successful call backs it.", step.pointer())
