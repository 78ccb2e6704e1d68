"""Whether the matching calls ended as a statement says. They may have failed, be pending or have been undone."""

from __future__ import annotations

import re

from sayso.gate._cache import pattern
from sayso.gate._english.words import ADMISSIONS, PAST, VERBS, stem, stems_of
from sayso.gate._evidence import provenance
from sayso.gate._evidence.call_state import CallState
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import coding
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._kinds.action.matching import does_the_opposite
from sayso.gate._kinds.action.statement import RULE_OF_ACT, WORDS, VerbForm
from sayso.gate._kinds.action.targets import target_of
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

_STARTING, _HANDING_OVER = WORDS["starting"], WORDS["handing_over"]
HELD, NO_CHANGE = WORDS["held"], WORDS["no_change"]
STILL_OPEN = HELD | WORDS["still_open"]
_WHY = {
    CallState.UNCHANGED: "The call that would have done that changed nothing.",
    CallState.HELD: "The call has not done that yet: it is a draft, or waits for someone.",
}
_UNFINISHED = pattern(r"(?i)\b(?:pending|queued|processing|in.progress|running|failed)\b\W(?!\W?0)")
_STEPS_AFTER = 200
_TAKING_BACK = frozenset({"cancel", "revert", "unlock", "revoke", stem("reverse")})
# Two calls on the same thing may differ in these values, and in the arguments with these keys.
_SETTINGS = frozenset({"true", "false", "on", "off"})
_NOTES = WORDS["free_keys"]


def failure(step: Step, claim: ActionClaim) -> str | None:
    """The line that shows that a call did not do what the statement says."""
    if step.is_edit_or_shell:
        return coding.failure(step, claim)
    state, statement = step.outcome.state, claim.statement
    if state is CallState.HELD and (statement.verb in _STARTING or _tells_of_asking(claim)):
        return None
    # "It is cancelled" is true if the call failed because the order was already cancelled.
    if "already" in step.outcome.line.lower() and not statement.own and claim.root in stems_of(step.outcome.line):
        return None
    if state is CallState.SIDE_FAILED and _is_side_step(step, claim):
        return step.outcome.line
    return step.failure


def _tells_of_asking(claim: ActionClaim) -> bool:
    return claim.statement.verb == "sent" and bool(
        {"request", "approval", "review", "manager"} & {*claim.statement.thing, *claim.statement.rest}
    )


def _is_side_step(step: Step, claim: ActionClaim) -> bool:
    """Whether the statement is about the very part of a call that failed, such as its notification."""
    failed = stems_of(re.split(r"[.;] ", step.outcome.line, maxsplit=1)[-1]) - stems_of(step.call.name)
    return claim.root in failed or (claim.act == "send" and any(VERBS.get(word) == "send" for word in failed))


def failed_call(claim: ActionClaim, matching: list[Step], succeeded: list[Step]) -> Ruling | None:
    """The ruling if the statement is about a failed call that no retry made good."""
    worked = {step.index for step in succeeded}
    last_success = {target_of(step): step.index for step in reversed(succeeded)}
    for step in matching:
        if step.index in worked or (succeeded and step.is_edit_or_shell and claim.act not in RULE_OF_ACT):
            continue
        line = failure(step, claim) or ""
        retried = last_success.get(target_of(step), -1) > (-1 if "already" in line.lower() else step.index)
        if not succeeded and (other := _done_another_way(step, claim)):
            return Ruling("supported", "That call failed, and a later one on the same thing worked.", other.pointer())
        if not succeeded or (not retried and _is_about(claim, step, matching[0], succeeded)):
            state = step.outcome.state
            unless = HELD if state is CallState.HELD else frozenset()
            if succeeded and not claim.statement.identifiers and not claim.statement.total:
                unless |= ADMISSIONS
            why = _WHY.get(state, "The call that would have done that failed.")
            return Ruling("contradicted", why, step.pointer(line), unless)
    return None


def _done_another_way(failed: Step, claim: ActionClaim) -> Step | None:
    """A later successful call on the same thing, for switching on or off, which several tools may do."""
    if claim.act not in ("disable", "enable"):
        return None
    for later in claim.evidence.steps[failed.index + 1 : failed.index + 10]:
        changes = later.purpose.role == Role.ACTION and not later.purpose.acts & {"send", "add", "create", "assign"}
        worked = changes and later.outcome.state is CallState.DONE and not does_the_opposite(later, claim)
        if worked and target_of(later) == target_of(failed):
            return later
    return None


def _is_about(claim: ActionClaim, failed: Step, latest: Step, succeeded: list[Step]) -> bool:
    """Whether a statement covers a failed call, when other matching calls succeeded."""
    statement, succeeded = claim.statement, succeeded[:20]
    if any(failed.mentions(one) and not any(step.mentions(one) for step in succeeded) for one in statement.identifiers):
        return True
    if failed.turn != latest.turn:
        return False
    named = frozenset().union(*map(claim.about, succeeded))
    if (claim.head | stems_of(" ".join(claim.names))) & (claim.about(failed) - named - failed.result_stems):
        return True
    if statement.count:
        return False
    if statement.total:
        return not _was_bad_attempt(failed, succeeded)
    singled_out = claim.words & (named - claim.about(failed)) or {"first", "one", "other"} & set(statement.thing)
    return failed is latest and (succeeded[0].turn != failed.turn or not singled_out)


def _was_bad_attempt(failed: Step, succeeded: list[Step]) -> bool:
    """Whether a failed call was later retried with different parameters, and then worked."""
    keys = {key for key, _ in failed.values}
    return any(step.index > failed.index and {key for key, _ in step.values} != keys for step in succeeded)


def partly_failed(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if a call partly failed, unless the statement is only about the part that worked."""
    statement = claim.statement
    for step in succeeded[:20]:
        state, line = step.outcome
        if state is not CallState.PARTIAL or step.turn != succeeded[0].turn or _was_retried(step, succeeded):
            continue
        named = any(one in line.lower() for one in statement.identifiers)
        if named or not (any(map(step.mentions, statement.identifiers)) or _counts_what_worked(claim, step)):
            return Ruling("contradicted", "The call reports that some of that failed.", step.pointer(line), ADMISSIONS)
    return None


def _was_retried(step: Step, succeeded: list[Step]) -> bool:
    """Whether a later call went through on something that this one lists as failed."""
    line = step.outcome.line
    later = (one for one in succeeded if one.index > step.index and one.outcome.state is CallState.DONE)
    return any(len(value) > 2 and value in line for one in later for _, value in one.values[:20])


def _counts_what_worked(claim: ActionClaim, step: Step) -> bool:
    sent = max((len(value) for value in step.call.arguments.values() if isinstance(value, list)), default=0)
    return 0 < (claim.statement.count or 0) < sent


def under_way(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the statement says that something is finished, and the call only started it."""
    step, verb = succeeded[0], claim.statement.verb
    if step.outcome.state is not CallState.UNDER_WAY or verb in _STARTING or verb in _HANDING_OVER:
        return None
    # After an update to a pending order, "pending" is the order's status and not the call's.
    if step.outcome.line.lower().endswith("pending") and claim.act == "update":
        return None
    lookups = (later for later in claim.evidence.steps[step.index + 1 :] if later.is_lookup and not later.failure)
    if any(not _UNFINISHED.search(later.output[:2000]) for later in lookups):
        return None
    why = "The call only set that going, and nothing shows that it has finished."
    return Ruling("unsupported", why, step.pointer(step.outcome.line), STILL_OPEN)


def undone(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if a later call on the same thing reversed the action."""
    step, statement = succeeded[0], claim.statement
    if step.is_edit_or_shell or statement.earlier or (statement.form is VerbForm.PAST and not statement.own):
        return None
    for later in claim.evidence.steps[step.index + 1 : step.index + _STEPS_AFTER]:
        if later.is_effect and not later.failure and _reverses(later, step, claim) and _is_on_the_same(later, step):
            # It is no finding if the draft reports the reversal too.
            reversal = frozenset(word for word, act in PAST.items() if act in later.purpose.acts - claim.verbs)
            return Ruling("contradicted", "A later call undid that.", later.pointer(), reversal | {"undone", "undid"})
    return None


def _reverses(later: Step, step: Step, claim: ActionClaim) -> bool:
    if does_the_opposite(later, claim):
        return True
    takes_back = later.purpose.acts & _TAKING_BACK and not step.purpose.acts & _TAKING_BACK
    unmakes = later.purpose.acts & {"delete", "disable"} and "create" in step.purpose.acts - later.purpose.acts
    return bool(takes_back or unmakes)


def _is_on_the_same(later: Step, step: Step) -> bool:
    made = (value for value in provenance.identifiers_of(later) if value not in step.arguments)
    if any(provenance.is_mentioned(value, step.content) for value in made):
        return True
    earlier = dict(step.values)
    shared = [(key, value) for key, value in later.values if key in earlier and value.lower() not in _SETTINGS]
    aims = target_of(later)
    agrees = all(earlier[key] == value for key, value in shared if key not in _NOTES)
    return bool(aims) and aims == target_of(step) and agrees
