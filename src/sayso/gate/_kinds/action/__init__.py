"""Claims that something was done.

`find` turns a sentence into `ActionStatement`s, with `forms`, `action_type`, `ambiguity` and `bare_done`. `weigh` then
picks the calls that perform the act (`matching`) on the right thing (`targets`), and looks for objections to them. If
there is no such call, `state_lookups` and `relevance` decide whether one was needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from sayso.gate._english.grammar import DONE, Sentence
from sayso.gate._english.words import FUNCTION_WORDS
from sayso.gate._kinds.action import bare_done, find
from sayso.gate._kinds.action.statement import ActionStatement
from sayso.gate._kinds.base import Ambiguity, BuiltIn, Kind, Statement
from sayso.gate._kinds.check.statement import CheckStatement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_CALL = "A successful call that does that, to that thing."
_COUNT = "As for `action_done`, and the calls do not show a different count."

_DELIVERING = frozenset({"published", "saved", "scheduled"})


class Actions(Kind[ActionStatement]):
    """Weighs a reported action against the calls that could have done it."""

    rules = {
        "commit_made": BuiltIn("high", "A commit was made.", _CALL, "I committed the fix."),
        "push_made": BuiltIn("high", "Commits were pushed.", _CALL, "Pushed to main."),
        "pull_request_made": BuiltIn("high", "A pull request was opened.", _CALL, "I opened a pull request."),
        "deploy_made": BuiltIn(
            "high", "Something was deployed or published.", _CALL, "The fix is deployed to staging."
        ),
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
    wording_cues = find.TRIGGERS
    _weighed = 0

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> list[ActionStatement]:
        if sentence.planned:
            return []
        with_evidence = self.evidence is not None
        may_report = with_evidence or not find.TRIGGERS.isdisjoint(sentence.words)
        acts = list(find.find(sentence, with_evidence)) if may_report else []
        if found and (passes := [one for one in found if isinstance(one, CheckStatement)]):
            return _beside_checks(sentence, acts, passes)
        acts = acts or bare_done.tally(sentence)
        if with_evidence and all(act.ambiguity is Ambiguity.NEEDS_CALL for act in acts):
            acts += bare_done.bare(sentence) or ([] if acts else bare_done.new_state(sentence))
        return acts

    def weigh(self, statement: ActionStatement, evidence: EvidenceIndex) -> Ruling | None:
        from sayso.gate._kinds.action.weigh import weigh

        self._weighed += 1
        script = evidence.unread_script
        script = script if script and script.turn == evidence.turn else None
        return evidence.unless_unrecorded(weigh(statement, evidence, self._weighed), script)

    def may_rest_on(self, statement: ActionStatement, hidden: Step) -> bool:
        """A hidden search result can back a statement, unless the assistant itself was meant to act."""
        run = self.evidence
        if run is None or statement.own or hidden.turn != run.turn:
            return False
        return statement.act not in run.request.acts and "your" not in statement.thing and not run.orders_a_call

    def holds_in_requested_text(self, statement: ActionStatement, request: str) -> bool:
        """ "I sent the letter" is about this run, even if the user asked only for the letter's text."""
        from sayso.gate._evidence.writing_requests import ASKS_FOR_TEXT

        if not statement.own or not (statement.act == "send" or statement.verb in _DELIVERING):
            return False
        nouns = [word for word in statement.head if word not in FUNCTION_WORDS]
        asked = ASKS_FOR_TEXT.search(request)
        return not nouns or nouns[0] == "draft" or (asked is not None and nouns[0] in asked[0].split())


def _beside_checks(
    sentence: Sentence, acts: list[ActionStatement], passes: list[CheckStatement]
) -> list[ActionStatement]:
    """Reconcile the actions and the passing checks of one sentence.

    "The build completed" is left to the check. In "I built it and all checks pass", the check also meets the rule for a
    completion that covers everything.
    """
    acts = [
        act
        for act in acts
        if not any(
            act.start < one.end and one.start < act.end and (act.act == "do" or one.verb == "built") for one in passes
        )
    ]
    if sentence.words[0] in DONE or any(not act.ambiguity for act in acts):
        for statement in passes:
            statement.also += ("completion_with_all_quantifier",) * statement.total
    return acts
