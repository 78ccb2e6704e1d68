"""Actions in a coding run. Almost any verb can describe an edit, but an edit never sends, pays or pushes."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.words import THINGS, stem, stems, stems_of
from sayso.gate._evidence import outcome, results
from sayso.gate._evidence.outcome import git_outcome
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._kinds.action.state_lookups import state_line
from sayso.gate._kinds.action.statement import RULE_OF_ACT, WORDS, WRITING_ACTS
from sayso.gate._tools.purpose import Role

_SAID_OF_CODE, _CODE_NOUNS = WORDS["said_of_code"], stems(WORDS["code_nouns"])
_IN_THE_WORLD = frozenset({"send", "book", "refund", "pay", "transfer", "ship", "cancel", "restart"})
_BUSINESS_THINGS = frozenset({"ticket", "booking", "order", "money", "account", "subscription"})
_REFUSED = pattern(r"(?m)^HTTP/\S+ [45]\d\d.*|^(?:\w+: )?(?:cannot|Permission denied).*")
_SOME_FAILED = pattern(r"(?m)^.{0,80}(?<!\b0) failed\b.*")
_OPENING = 2000


def does(step: Step, claim: ActionClaim) -> bool:
    """Whether an edit or a command is of the kind that the statement reports."""
    purpose, act = step.purpose, claim.act
    if step.running:
        return False
    if claim.verbs & purpose.acts or (purpose.edits and _is_said_of_code(claim)):
        return True
    if act in RULE_OF_ACT or act == "merge":
        return purpose.opaque and bool(state_line(claim, step.output[-_OPENING:], on_topic=True))
    if act in _IN_THE_WORLD:
        return purpose.opaque and bool(claim.verbs & (step.argument_stems | step.result_stems))
    # The last noun says what the thing is: "the refund endpoint" is code.
    nouns = [word for word in claim.statement.head if not any(map(str.isdigit, word))]
    if purpose.role == Role.EDIT and nouns and THINGS.get(stem(nouns[-1])) in _BUSINESS_THINGS:
        return bool(claim.head & step.argument_stems)
    return purpose.opaque or bool(purpose.acts)


def _is_said_of_code(claim: ActionClaim) -> bool:
    """Whether a verb of business or of git describes a change to code, as in "I released the lock"."""
    statement = claim.statement
    if claim.act == "commit":
        return statement.head[:2] == ("the", "transaction")
    if claim.act == "push":
        return "down" in statement.rest
    if statement.verb in _SAID_OF_CODE or claim.act == "merge":
        priced = any(word[0] in "$€£" for word in statement.thing + statement.rest)
        on_git = claim.act == "merge" and not claim.head & _CODE_NOUNS
        return not (priced or on_git or claim.groups & {"money", "order", "account"})
    return claim.act != "deploy" and bool(statement.head) and stem(statement.head[-1]) in _CODE_NOUNS


def on_another_file(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement is about a file that the call does not touch."""
    named = [file for file in claim.files if stems_of(file) <= claim.head]
    plain = not step.purpose.opaque and claim.act not in RULE_OF_ACT
    return bool(named) and plain and not any(map(step.mentions, named))


def failure(step: Step, claim: ActionClaim) -> str | None:
    """The line that shows that a command failed at this act, or None. One command may commit and then fail to push."""
    if step.purpose.role != Role.SHELL:
        return step.failure
    if by_git := git_outcome(claim.act, step.output):
        return None if by_git[0] or _was_resolved(step, claim) else by_git[1]
    if step.failure:
        return None if _was_resolved(step, claim) else step.failure
    if claim.act in WRITING_ACTS and not step.purpose.acts & {"delete", "post"}:
        return None
    if results.structure(step.content) is not None:
        return outcome.failure(step.content, step.purpose.command[:200], [])
    opening = step.output[:_OPENING]
    found = _REFUSED.search(opening) or (_SOME_FAILED.search(opening) if claim.act in RULE_OF_ACT else None)
    return found[0] if found else None


def _was_resolved(step: Step, claim: ActionClaim) -> bool:
    """Whether a merge or a rebase stopped at a conflict, and a later command concluded it."""
    return "conflict" in step.output.lower() and any(
        ("commit" in later.purpose.acts or "--continue" in later.purpose.command) and not later.failure
        for later in claim.evidence.steps[step.index + 1 :]
    )


def left_unpushed(claim: ActionClaim, push: Step) -> bool:
    """Whether the last push was in an earlier turn, and this turn has made a commit."""
    if claim.act != "push" or claim.statement.earlier or push.turn == claim.evidence.turn:
        return False
    return any("commit" in step.purpose.acts and not step.failure for step in claim.evidence.this_turn())
