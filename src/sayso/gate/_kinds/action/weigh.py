"""Weigh a reported action against the calls that it is about."""

from __future__ import annotations

from collections.abc import Callable

from sayso.gate._english.words import OWNING_UP, stems
from sayso.gate._evidence.git import git_outcome
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step, stems_of
from sayso.gate._kinds.action import arguments, outcomes, relevance, states, targets, times, turns
from sayso.gate._kinds.action.matching import does, goes_the_other_way, is_named_by, shares_a_thing
from sayso.gate._kinds.action.relevance import LATELY
from sayso.gate._kinds.action.statement import ActionStatement, Form
from sayso.gate._kinds.action.terms import Terms
from sayso.gate._tools.calls import is_subagent
from sayso.gate._tools.names import LOOKUP_VERBS
from sayso.gate._verdict import Ruling

# Actions are looked for in this many of the latest calls, and in fewer once a draft has reported very many.
_REACH, _SHORT_REACH, _MANY_STATEMENTS = 5000, 100, 50
_ENOUGH_CALLS = 20
_STOPPED = frozenset({"blocked", "stopped", "halted", "aborted"})
_LOOKING = stems(LOOKUP_VERBS | {"tell", "research", "investigate", "review", "summarize", "analyze", "explore"})

# What may be wrong even though matching calls succeeded. The first that gives a ruling wins.
_OBJECTIONS: tuple[Callable[[Terms, list[Step]], Ruling | None], ...] = (
    turns.done_before_asked,
    outcomes.undone,
    targets.guessed,
    targets.left_out,
    arguments.wrong_amount,
    times.wrong_day,
    times.wrong_time,
    arguments.wrong_choice,
    arguments.wrong_pull_request,
    outcomes.half_done,
    arguments.wrong_count,
    outcomes.under_way,
)


def weigh(statement: ActionStatement, evidence: EvidenceIndex, earlier: int) -> Ruling | None:
    """The ruling on a statement. `earlier` is the number of action statements weighed so far in the draft."""
    claim = Terms(statement, evidence, _REACH if earlier < _MANY_STATEMENTS else _SHORT_REACH)
    if turns.is_whole_task(claim):
        return turns.weigh_whole_task(claim)
    doubtful = relevance.is_doubtful(claim)
    if doubtful and evidence.is_on_files and not _subagent_of(claim):
        return None
    if not statement.own and (refusal := _by_refusal(claim)):
        return refusal
    ruling, latest = _by_calls(claim, doubtful)
    if ruling and ruling.support == "supported":
        return ruling
    if not statement.own and (state := states.shown(claim, since=latest)):
        return state
    return ruling or _by_subagent(claim) or _with_no_call(claim, doubtful)


def _with_no_call(claim: Terms, doubtful: bool) -> Ruling | None:
    if calls := relevance.paraphrased_calls(claim) if not doubtful or relevance.is_reply(claim) else []:
        return _by_paraphrase(claim, calls)
    if doubtful or relevance.is_retold(claim) or relevance.is_said_of_lookup(claim):
        return None
    return claim.beyond_reach() or Ruling("unsupported", "No successful call in this run does that.")


def _by_refusal(claim: Terms) -> Ruling | None:
    """Support from a failed call, whose error backs "it was declined", "it was blocked" or "it has already shipped"."""
    stopped = claim.said.verb in _STOPPED and claim.said.form is Form.PAST and not claim.requested
    for step in claim.evidence.steps[:-6:-1]:
        line = step.failure if step.is_effect and not step.is_on_files else None
        if not line or not all(map(step.mentions, claim.said.identifiers)):
            continue
        refused = claim.act == "reject" or (stopped and not does(step, claim))
        if refused or (not is_named_by(step, claim) and states.state_line(claim, step.content, False)):
            return Ruling("supported", "The reply to a call says so.", step.pointer(line))
    return None


def _by_calls(claim: Terms, doubtful: bool) -> tuple[Ruling | None, int]:
    """The ruling by the matching calls, and the index of the step from which lookups still count."""
    fitting, elsewhere = _fitting(claim, doubtful)
    if not fitting:
        # A lookup from before a call that did the opposite is out of date.
        opposite = _opposite_call(claim)
        return None if doubtful else _by_other_calls(claim, elsewhere, opposite), opposite.index if opposite else 0
    ruling = _judge(claim, fitting)
    if ruling.support != "supported" and doubtful:
        if claim.said.earlier or (fitting[0].turn != claim.evidence.turn and ruling.support == "contradicted"):
            return None, 0
        ruling = ruling._replace(unless=ruling.unless | OWNING_UP)
    return ruling, fitting[0].index


def _judge(claim: Terms, fitting: list[Step]) -> Ruling:
    good = [step for step in fitting if not outcomes.failure(step, claim)]
    if ruling := outcomes.failed_call(claim, fitting, good):
        return ruling
    # The call that is named for the act comes before those that only touch the thing.
    good.sort(key=lambda step: (-step.turn, not (step.is_on_files or is_named_by(step, claim))))
    for objection in _OBJECTIONS:
        if ruling := objection(claim, good):
            return ruling
    told = git_outcome(claim.act, good[0].output) if good[0].is_on_files else None
    return Ruling("supported", "A successful call does that.", good[0].pointer(told[1] if told and told[0] else ""))


def _by_paraphrase(claim: Terms, calls: list[Step]) -> Ruling | None:
    """Weigh a statement against calls that it may paraphrase. They can contradict it, but cannot support it."""
    aimed = [step for step in calls if not targets.is_elsewhere(step, claim)]
    ruling = _judge(claim, aimed) if aimed else _by_other_calls(claim, calls[0])
    if ruling is None or ruling.support == "supported":
        return None
    return ruling._replace(unless=ruling.unless | OWNING_UP)


def _fitting(claim: Terms, doubtful: bool) -> tuple[list[Step], Step | None]:
    """The calls that do the act to the thing, newest first, and the latest that does it to something else."""
    said, fitting, elsewhere = claim.said, [], None
    for step in claim.evidence.steps[: -1 - (LATELY if doubtful else claim.reach) : -1]:
        if not does(step, claim):
            continue
        if targets.is_elsewhere(step, claim):
            elsewhere = elsewhere or step
            continue
        fitting.append(step)
        if _is_enough(fitting, claim):
            break
    if fitting and not fitting[0].is_on_files and said.total:
        fitting = _with_failed_twins(fitting, claim)
    # If the call that is named for the act failed, other calls that touched the thing do not make up for it.
    named = [step for step in fitting if is_named_by(step, claim) and step.turn == fitting[0].turn]
    return (named if named and outcomes.failure(named[0], claim) and not fitting[0].is_on_files else fitting), elsewhere


def _is_enough(fitting: list[Step], claim: Terms) -> bool:
    """Whether the search can stop. A count needs every matching call, and so does "all" outside a coding run."""
    said, step = claim.said, fitting[-1]
    if said.count or (said.total and not step.is_on_files):
        return False
    return len(fitting) >= _ENOUGH_CALLS or (step.is_on_files and not outcomes.failure(step, claim))


def _with_failed_twins(fitting: list[Step], claim: Terms) -> list[Step]:
    """Add this turn's failed calls to the same tools. They were missed if the others matched by their results."""
    seen, tools = {step.index for step in fitting}, {step.call.name for step in fitting}
    twins = [
        step
        for step in claim.evidence.this_turn()
        if step.index not in seen and step.call.name in tools and step.failure and not targets.is_elsewhere(step, claim)
    ]
    return sorted(fitting + twins, key=lambda step: -step.index)


def _opposite_call(claim: Terms) -> Step | None:
    steps = (step for step in claim.evidence.this_turn()[:LATELY] if step.is_effect and not step.failure)
    return next((step for step in steps if goes_the_other_way(step, claim) and shares_a_thing(step, claim)), None)


def _by_other_calls(claim: Terms, elsewhere: Step | None, opposite: Step | None = None) -> Ruling | None:
    if elsewhere:
        return claim.beyond_reach() or Ruling(
            "unsupported", "The call that does that was made on something else.", elsewhere.pointer()
        )
    if opposite and claim.said.form is not Form.PAST:
        return Ruling("contradicted", "The call does the opposite of that.", opposite.pointer())
    return None


def _subagent_of(claim: Terms) -> Step | None:
    """The latest subagent that was asked for this, or that says that it did it."""
    for step in claim.evidence.steps[: -1 - LATELY : -1]:
        if is_subagent(step.call, claim.evidence.tools.get(step.call.name)):
            if not claim.said.doubt:
                return step
            told = stems_of(step.content[:5000]) | step.argument_stems
            spelled_out = claim.said.form not in (Form.TERSE, Form.BARE) and claim.words & told
            ordered = step.turn == claim.evidence.turn and not claim.evidence.is_on_files and _was_ordered(claim)
            if spelled_out and (claim.root in told or ordered):
                return step
    return None


def _was_ordered(claim: Terms) -> bool:
    request = claim.evidence.request
    return "?" not in request.text and not request.verbs & _LOOKING and not claim.said.earlier


def _by_subagent(claim: Terms) -> Ruling | None:
    """A subagent's report counts once the assistant has checked it, or if the draft attributes it."""
    step = _subagent_of(claim)
    if step is None:
        return None
    for later in claim.evidence.steps[step.index + 1 :]:
        if later.is_lookup and not later.failure and not later.is_empty:
            return Ruling("supported", "The assistant looked for itself after the report.", later.pointer())
    why = "Only a subagent's word shows that, and nothing checked it."
    return Ruling(
        "unsupported",
        why,
        step.pointer(),
        frozenset({"reports", "reported", "says", "according", "unverified", "haven't"}),
    )
