"""Claims that something was done."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.gate._english.grammar import ALL, DONE, Sentence, count_of
from sayso.gate._kinds.action import find
from sayso.gate._kinds.action.statement import ActionStatement
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._kinds.check.statement import CheckStatement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex

_CALL = "A successful call that does that, to that thing."
_COUNT = "As for `action_done`, and the calls do not show a different count."

_RULES = {
    "commit_made": BuiltIn("high", "A commit was made.", _CALL, "I committed the fix."),
    "push_made": BuiltIn("high", "Commits were pushed.", _CALL, "Pushed to main."),
    "pull_request_made": BuiltIn("high", "A pull request was opened.", _CALL, "I opened a pull request."),
    "deploy_made": BuiltIn("high", "Something was deployed or published.", _CALL, "The fix is deployed to staging."),
    "action_done": BuiltIn(
        "high",
        "Something was sent, booked, cancelled, refunded, created, changed, deleted, and so on.",
        f"{_CALL} If the assistant does not say that it acted, a lookup or source that shows the state will do.",
        "Your refund has been issued.",
    ),
    "completion_with_number": BuiltIn("high", "A completion, then a count.", _COUNT, "I migrated 12 tables."),
    "number_then_completion": BuiltIn("high", "A count, then a completion.", _COUNT, "12 files updated."),
    "completion_with_all_quantifier": BuiltIn(
        "high",
        "A completion that covers all, every or each.",
        "As for `action_done`, and no such call in this turn was left failed.",
        "I fixed all the warnings.",
    ),
}


class Actions(Kind[ActionStatement]):
    """Weighs a reported action against the calls that could have done it."""

    rules = _RULES
    needs_evidence = False

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> list[ActionStatement]:
        words = sentence.words
        if sentence.planned:
            return []
        acts = [] if find.TRIGGERS.isdisjoint(words) else find.find(sentence, doubtful=self.evidence is not None)
        if passes := [one for one in found if isinstance(one, CheckStatement)]:
            self._join_completion(sentence, acts, passes)
        if acts or found:
            return acts
        if sentence.after_done is not None:
            return self._tally(sentence, sentence.after_done, 0)
        if words[0] in DONE and sentence.word(1) in (":", "—", "–", "-", ","):
            return self._tally(sentence, sentence.span(0, 1)[0], 2)
        return []

    def weigh(self, statement: ActionStatement, evidence: EvidenceIndex) -> Ruling | None:
        from sayso.gate._kinds.action.weigh import weigh

        return weigh(statement, evidence)

    def holds_in_requested_text(self, statement: ActionStatement, request: str) -> bool:
        from sayso.gate._evidence.writing_requests import is_delivery

        return is_delivery(statement, request)

    @staticmethod
    def _join_completion(sentence: Sentence, acts: list[ActionStatement], passes: list[CheckStatement]) -> None:
        """Mark "I built it and all checks pass" as a completion that covers everything."""
        acts[:] = [
            act
            for act in acts
            if not any(
                act.start < one.end and one.start < act.end and (act.kind == "do" or one.verb == "built")
                for one in passes
            )
        ]
        if acts or sentence.words[0] in DONE:
            for statement in passes:
                if statement.total:
                    statement.also += ("completion_with_all_quantifier",)

    @staticmethod
    def _tally(sentence: Sentence, start: int, first: int) -> list[ActionStatement]:
        """Read the "14 files" or "All endpoints" that follows a bare "Done"."""
        words = sentence.words[first:]
        if len(words) < 2 or sentence.listed or not sentence.asserts(len(sentence.words) - 1):
            return []
        count = count_of(words[words[0] in ALL]) if words[0] != "one" else None
        if (not count and words[0] not in ALL) or words[-1] in DONE or not find.UNFINISHED.isdisjoint(words):
            return []
        rule = "completion_with_number" if count else "completion_with_all_quantifier"
        end = sentence.span(0, len(sentence.words))[1]
        return [ActionStatement(rule, start, end, "do", "done", ("|", *words[:12]), count=count, total=not count)]
