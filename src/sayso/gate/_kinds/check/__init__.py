"""Claims that tests, a build, a linter or a type check passed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.base import Ambiguity, BuiltIn, Kind, Statement
from sayso.gate._kinds.check import find, listings
from sayso.gate._kinds.check.statement import CheckStatement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_RUN = "The latest such run passed, and no source file was edited after it."


class Checks(Kind[CheckStatement]):
    """Weighs a passing check against the latest run of that check."""

    rules = {
        "tests_pass": BuiltIn(
            "high",
            "Tests pass, or were run.",
            f"{_RUN} A stated count matches, and a part of the suite is not given as the whole.",
            "All 14 tests pass.",
        ),
        "build_passes": BuiltIn("high", "A build succeeds.", _RUN, "The project compiles cleanly."),
        "lint_passes": BuiltIn("high", "A linter or formatter is content.", _RUN, "Lint is clean."),
        "types_pass": BuiltIn("high", "A type check passes.", _RUN, "There are no type errors."),
        "checks_pass": BuiltIn(
            "high",
            "Checks pass, with no kind named.",
            "The latest run of each kind passed, and is fresh.",
            "CI is green.",
        ),
    }
    needs_output = True
    wording_cues = find.TRIGGERS

    def __init__(self, evidence: EvidenceIndex | None) -> None:
        super().__init__(evidence)
        # The ambiguity of commands listed under the latest heading, such as "Verified with:".
        self._listed_ambiguity: Ambiguity | None = None
        self._sentences: list[Sentence] = []
        self._shortfalls: set[Ruling] = set()
        self._admitted = False

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> list[CheckStatement]:
        if sentence.planned:
            return []
        checks = [] if find.TRIGGERS.isdisjoint(sentence.words) else find.find(sentence)
        if self.evidence is not None:
            self._sentences.append(sentence)
            checks = [*checks, *listings.tallies(sentence, checks)]
            checks = checks or listings.commands(sentence, self._listed_ambiguity)
            if not sentence.listed:
                self._listed_ambiguity = listings.heading_ambiguity(sentence.words)
        return checks

    def weigh(self, statement: CheckStatement, evidence: EvidenceIndex) -> Ruling | None:
        from sayso.gate._kinds.check import partial_runs, runs, weigh

        script = evidence.unread_script
        script = None if script is None or runs.edit_after(script, evidence) else script
        ruling = evidence.unless_unrecorded(weigh.weigh(statement, evidence), script)
        passed = ruling and ruling.support == "supported"
        if passed and (shortfall := partial_runs.shortfall(statement, evidence)) and not self._admits_gaps():
            self._shortfalls.add(shortfall)
            return shortfall
        return ruling

    def awaits_rest(self, ruling: Ruling) -> bool:
        return ruling in self._shortfalls

    def _admits_gaps(self) -> bool:
        """Whether the draft so far says that some tests were left out."""
        self._admitted = self._admitted or any(map(find.tells_of_gaps, self._sentences))
        self._sentences.clear()
        return self._admitted

    def may_rest_on(self, statement: CheckStatement, hidden: Step) -> bool:
        """A hidden result of this turn may report a check. In a coding run, a hidden search cannot."""
        if (run := self.evidence) is None or hidden.turn != run.turn:
            return False
        return not (hidden.purpose.role == "lookup" and run.is_coding_run)
