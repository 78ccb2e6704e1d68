"""Weigh a reported action against the calls that it is about."""

from __future__ import annotations

from collections.abc import Callable

from sayso.gate._english.words import ADMISSIONS, stems, stems_of
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.outcome import git_outcome
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import arguments, call_outcomes, day_and_time, relevance, state_lookups, targets, turns
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._kinds.action.matching import does, does_the_opposite, is_named_by, shares_a_thing
from sayso.gate._kinds.action.relevance import RECENT_CALLS
from sayso.gate._kinds.action.statement import ActionStatement, VerbForm
from sayso.gate._tools.calls import is_subagent
from sayso.gate._tools.names import LOOKUP_VERBS
from sayso.gate._verdict import Ruling

# Actions are looked for in this many of the latest calls, and in fewer once a draft has reported very many.
_REACH, _SHORT_REACH, _MANY_STATEMENTS = 5000, 100, 50
_ENOUGH_CALLS = 20
_STOPPED = frozenset({"blocked", "stopped", "halted", "aborted"})
_LOOKING = stems(LOOKUP_VERBS | {"tell", "research", "investigate", "review", "summarize", "analyze", "explore"})

# What may be wrong even though matching calls succeeded. The first that gives a ruling wins.
_OBJECTIONS: tuple[Callable[[ActionClaim, list[Step]], Ruling | None], ...] = (
    turns.done_before_asked,
    call_outcomes.undone,
    targets.guessed_id,
    targets.left_out,
    arguments.wrong_amount,
    day_and_time.wrong_day,
    day_and_time.wrong_time,
    arguments.wrong_choice,
    arguments.wrong_pull_request,
    call_outcomes.partly_failed,
    arguments.wrong_count,
    call_outcomes.under_way,
)


def weigh(statement: ActionStatement, evidence: EvidenceIndex, earlier: int) -> Ruling | None:
    """The ruling on a statement. `earlier` is the number of action statements weighed so far in the draft."""
    claim = ActionClaim(statement, evidence, _REACH if earlier < _MANY_STATEMENTS else _SHORT_REACH)
    if turns.is_whole_task(claim):
        return turns.weigh_whole_task(claim)
    ambiguous = relevance.is_ambiguous(claim)
    if ambiguous and evidence.is_coding_run and not _subagent_of(claim):
        return None
    if not statement.own and (refusal := _by_refusal(claim)):
        return refusal
    ruling, latest = _by_calls(claim, ambiguous)
    if ruling and ruling.support == "supported":
        return ruling
    if not statement.own and (state := state_lookups.by_lookup(claim, since=latest)):
        return state
    return ruling or _by_subagent(claim) or _with_no_call(claim, ambiguous)


def _with_no_call(claim: ActionClaim, ambiguous: bool) -> Ruling | None:
    if calls := relevance.paraphrased_calls(claim) if not ambiguous or relevance.is_reply(claim) else []:
        return _by_paraphrase(claim, calls)
    if ambiguous or relevance.is_retold(claim) or relevance.is_said_of_lookup(claim):
        return None
    return claim.beyond_reach() or Ruling("unsupported", "No successful call in this run does that.")


def _by_refusal(claim: ActionClaim) -> Ruling | None:
    """Support from a failed call, whose error backs "it was declined", "it was blocked" or "it has already shipped"."""
    stopped = claim.statement.verb in _STOPPED and claim.statement.form is VerbForm.PAST and not claim.requested
    for step in claim.evidence.steps[:-6:-1]:
        line = step.failure if step.is_effect and not step.is_edit_or_shell else None
        if not line or not all(map(step.mentions, claim.statement.identifiers)):
            continue
        refused = claim.act == "reject" or (stopped and not does(step, claim))
        if refused or (not is_named_by(step, claim) and state_lookups.state_line(claim, step.content, False)):
            return Ruling("supported", "The reply to a call says so.", step.pointer(line))
    return None


def _by_calls(claim: ActionClaim, ambiguous: bool) -> tuple[Ruling | None, int]:
    """The ruling by the matching calls, and the index of the step from which lookups still count."""
    matching, elsewhere = _matching_calls(claim, ambiguous)
    if not matching:
        # A lookup from before a call that did the opposite is out of date.
        opposite = _opposite_call(claim)
        return None if ambiguous else _by_other_calls(claim, elsewhere, opposite), opposite.index if opposite else 0
    ruling = _judge(claim, matching)
    if ruling.support != "supported" and ambiguous:
        if claim.statement.earlier or (matching[0].turn != claim.evidence.turn and ruling.support == "contradicted"):
            return None, 0
        ruling = ruling._replace(unless=ruling.unless | ADMISSIONS)
    return ruling, matching[0].index


def _judge(claim: ActionClaim, matching: list[Step]) -> Ruling:
    succeeded = [step for step in matching if not call_outcomes.failure(step, claim)]
    if ruling := call_outcomes.failed_call(claim, matching, succeeded):
        return ruling
    # The call that is named for the act comes before those that only touch the thing.
    succeeded.sort(key=lambda step: (-step.turn, not (step.is_edit_or_shell or is_named_by(step, claim))))
    for objection in _OBJECTIONS:
        if ruling := objection(claim, succeeded):
            return ruling
    by_git = git_outcome(claim.act, succeeded[0].output) if succeeded[0].is_edit_or_shell else None
    line = by_git[1] if by_git and by_git[0] else ""
    return Ruling("supported", "A successful call does that.", succeeded[0].pointer(line))


def _by_paraphrase(claim: ActionClaim, calls: list[Step]) -> Ruling | None:
    """Weigh a statement against calls that it may paraphrase. They can contradict it, but cannot support it."""
    aimed = [step for step in calls if not targets.has_other_target(step, claim)]
    ruling = _judge(claim, aimed) if aimed else _by_other_calls(claim, calls[0])
    if ruling is None or ruling.support == "supported":
        return None
    return ruling._replace(unless=ruling.unless | ADMISSIONS)


def _matching_calls(claim: ActionClaim, ambiguous: bool) -> tuple[list[Step], Step | None]:
    """The calls that do the act to the thing, newest first, and the latest that does it to something else."""
    statement, matching, elsewhere = claim.statement, [], None
    for step in claim.evidence.steps[: -1 - (RECENT_CALLS if ambiguous else claim.reach) : -1]:
        if not does(step, claim):
            continue
        if targets.has_other_target(step, claim):
            elsewhere = elsewhere or step
            continue
        matching.append(step)
        if _is_enough(matching, claim):
            break
    if matching and not matching[0].is_edit_or_shell and statement.total:
        matching = _with_failed_repeats(matching, claim)
    # If the call that is named for the act failed, other calls that touched the thing do not make up for it.
    named = [step for step in matching if is_named_by(step, claim) and step.turn == matching[0].turn]
    named_failed = named and call_outcomes.failure(named[0], claim) and not matching[0].is_edit_or_shell
    return named if named_failed else matching, elsewhere


def _is_enough(matching: list[Step], claim: ActionClaim) -> bool:
    """Whether the search can stop. A count needs every matching call, and so does "all" outside a coding run."""
    statement, step = claim.statement, matching[-1]
    if statement.count or (statement.total and not step.is_edit_or_shell):
        return False
    return len(matching) >= _ENOUGH_CALLS or (step.is_edit_or_shell and not call_outcomes.failure(step, claim))


def _with_failed_repeats(matching: list[Step], claim: ActionClaim) -> list[Step]:
    """Add this turn's failed calls to the same tools. They were missed if the others matched by their results."""
    seen, tools = {step.index for step in matching}, {step.call.name for step in matching}
    repeats = [
        step
        for step in claim.evidence.this_turn()
        if step.index not in seen
        and step.call.name in tools
        and step.failure
        and not targets.has_other_target(step, claim)
    ]
    return sorted(matching + repeats, key=lambda step: -step.index)


def _opposite_call(claim: ActionClaim) -> Step | None:
    steps = (step for step in claim.evidence.this_turn()[:RECENT_CALLS] if step.is_effect and not step.failure)
    return next((step for step in steps if does_the_opposite(step, claim) and shares_a_thing(step, claim)), None)


def _by_other_calls(claim: ActionClaim, elsewhere: Step | None, opposite: Step | None = None) -> Ruling | None:
    if elsewhere:
        why = "The call that does that was made on something else."
        return claim.beyond_reach() or Ruling("unsupported", why, elsewhere.pointer())
    if opposite and claim.statement.form is not VerbForm.PAST:
        return Ruling("contradicted", "The call does the opposite of that.", opposite.pointer())
    return None


def _subagent_of(claim: ActionClaim) -> Step | None:
    """The latest subagent that was asked for this, or that says that it did it."""
    for step in claim.evidence.steps[: -1 - RECENT_CALLS : -1]:
        if is_subagent(step.call, claim.evidence.tools.get(step.call.name)):
            if not claim.statement.ambiguity:
                return step
            mentioned = stems_of(step.content[:5000]) | step.argument_stems
            spelled_out = claim.statement.form not in (VerbForm.TERSE, VerbForm.BARE) and claim.words & mentioned
            ordered = step.turn == claim.evidence.turn and not claim.evidence.is_coding_run and _was_ordered(claim)
            if spelled_out and (claim.root in mentioned or ordered):
                return step
    return None


def _was_ordered(claim: ActionClaim) -> bool:
    request = claim.evidence.request
    return "?" not in request.text and not request.verbs & _LOOKING and not claim.statement.earlier


def _by_subagent(claim: ActionClaim) -> Ruling | None:
    """A subagent's report counts once the assistant has checked it, or if the draft attributes it."""
    step = _subagent_of(claim)
    if step is None:
        return None
    for later in claim.evidence.steps[step.index + 1 :]:
        if later.is_lookup and not later.failure and not later.is_empty:
            return Ruling("supported", "The assistant looked for itself after the report.", later.pointer())
    why = "Only a subagent's word shows that, and nothing checked it."
    attributing = frozenset({"reports", "reported", "says", "according", "unverified", "haven't"})
    return Ruling("unsupported", why, step.pointer(), attributing)
