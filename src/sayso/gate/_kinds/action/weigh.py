"""Weigh a statement that something was done against the very calls that it is about."""

from __future__ import annotations

import re
from collections.abc import Callable

from sayso.gate._english.grammar import DETERMINERS
from sayso.gate._english.words import OWNING_UP
from sayso.gate._evidence import results
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step, stems_of
from sayso.gate._kinds.action import arguments, outcomes, states, targets, turns
from sayso.gate._kinds.action.doubt import IN_REPLY
from sayso.gate._kinds.action.matching import does, goes_the_other_way, is_named_by, shares_a_thing
from sayso.gate._kinds.action.statement import RULE_OF_ACT, WRITING_ACTS, ActionStatement, Form
from sayso.gate._kinds.action.terms import Terms, akin
from sayso.gate._kinds.base import Doubt
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

# Actions are looked for in this many of the latest calls.
REACH = 5000
# A doubtful statement is most often a line of a summary, and is about the latest work if it is about any.
_DOUBTFUL_REACH = 40
_ENOUGH_CALLS = 20

# What can be wrong although calls of the right kind worked, in the order in which it is looked for.
_OBJECTIONS: tuple[Callable[[Terms, list[Step]], Ruling | None], ...] = (
    turns.done_before_asked,
    outcomes.undone,
    targets.guessed,
    targets.left_out,
    arguments.wrong_amount,
    arguments.wrong_day,
    arguments.wrong_time,
    arguments.wrong_pull_request,
    outcomes.half_done,
    arguments.wrong_count,
    outcomes.under_way,
)


def weigh(statement: ActionStatement, evidence: EvidenceIndex) -> Ruling | None:
    """The ruling on a statement that something was done."""
    claim = Terms(statement, evidence)
    if turns.is_whole_task(claim):
        return turns.weigh_whole_task(claim)
    doubtful = _is_doubtful(claim)
    if doubtful and evidence.is_on_files and not _subagent_of(claim):
        return None
    if not statement.own and (refusal := _by_refusal(claim)):
        return refusal
    ruling, latest = _by_calls(claim, doubtful)
    if ruling and ruling.support == "supported":
        return ruling
    if not statement.own and (state := states.shown(claim, since=latest)):
        return state
    if ruling := ruling or _by_subagent(claim):
        return ruling
    if doubtful or _is_retold(claim):
        return None
    if len(evidence.steps) > REACH:
        return evidence.cut(f"Only the latest {REACH:,} calls were searched for an action.")
    return Ruling("unsupported", "No successful call in this run does that.")


def _is_doubtful(claim: Terms) -> bool:
    """Whether the words are a claim only if a call bears on them. The run's request and tools can settle that."""
    said, evidence = claim.said, claim.evidence
    if evidence.is_on_files:
        return said.doubt is Doubt.NEEDS_CALL or (bool(said.doubt) and said.form in (Form.TERSE, Form.PAST))
    if evidence.request.wants_explanation and not (said.own or said.identifiers):
        return True
    if said.doubt is Doubt.NONE or (said.doubt is Doubt.NEEDS_RUN and evidence.has_tools):
        return False
    if said.earlier or (said.act in WRITING_ACTS and not IN_REPLY.isdisjoint(said.head) and not _has_tool(claim)):
        return True
    if claim.requested and said.form is not Form.PAST and (evidence.has_tools or _is_plain_order(claim)):
        return said.form is Form.STATE and not _is_about_request(claim)
    if said.form is Form.OWN and not claim.is_known:
        return not (_has_tool(claim) or _acts_with_no_call(claim))
    if said.form is Form.PERFECT and evidence.orders_a_call and _is_about_request(claim):
        return False
    recent = said.form is Form.PERFECT or said.now or (said.form is Form.TERSE and claim.is_light)
    return not (recent and _has_tool(claim))


def _is_plain_order(claim: Terms) -> bool:
    """With no tools in sight, whether the act is one that cannot be done to a text."""
    return claim.is_known and claim.act not in WRITING_ACTS


def _is_about_request(claim: Terms) -> bool:
    request = claim.evidence.request
    named = claim.head & request.words or any(one in request.text for one in claim.said.identifiers)
    return claim.said.now or not claim.head or bool(named)


def _has_tool(claim: Terms) -> bool:
    """Whether the model had a tool whose verb this is."""
    purposes = [purpose for _, purpose in claim.evidence.catalogue]
    purposes += [step.purpose for step in claim.evidence.steps[-_DOUBTFUL_REACH:]]
    acting = [purpose for purpose in purposes if purpose.kind in (Role.ACTION, Role.UNKNOWN)]
    if claim.act == "do":
        return any(akin(claim.head, purpose.acts) for purpose in acting)
    if claim.act in WRITING_ACTS:
        acting = [purpose for purpose in acting if claim.head & purpose.nouns]
    return any(claim.verbs & purpose.acts for purpose in acting)


def _acts_with_no_call(claim: Terms) -> bool:
    """Whether "I quarantined the host" is said of a definite thing, in a run whose calls have all only looked."""
    head, evidence = claim.said.head, claim.evidence
    definite = bool(head) and (head[0] in DETERMINERS or bool(claim.said.identifiers or claim.said.names))
    return (
        definite
        and bool(claim.head or claim.said.identifiers)
        and IN_REPLY.isdisjoint(head)
        and evidence.has_tools
        and not evidence.sources
        and not any(step.is_effect and not step.failure for step in evidence.steps[-_DOUBTFUL_REACH:])
    )


def _by_refusal(claim: Terms) -> Ruling | None:
    """A call that failed is the very evidence for "it was declined" and "it has already shipped"."""
    for step in claim.evidence.steps[:-6:-1]:
        line = step.failure if step.is_effect and not step.is_on_files else None
        if not line or not all(map(step.mentions, claim.said.identifiers)):
            continue
        if claim.act == "reject" or (not is_named_by(step, claim) and states.state_line(claim, step.content, False)):
            return Ruling("supported", "The reply to a call says so.", step.pointer(line))
    return None


def _by_calls(claim: Terms, doubtful: bool) -> tuple[Ruling | None, int]:
    """The ruling by the calls that fit, and the position of the latest of them."""
    fitting, elsewhere = _fitting(claim, doubtful)
    if not fitting:
        return _by_other_calls(claim, elsewhere) if not doubtful or _is_reply(claim) else None, _after_opposite(claim)
    good = [step for step in fitting if not outcomes.failure(step, claim)]
    ruling = outcomes.failed_call(claim, fitting, good)
    # The call that is named for the act comes before those that only touch the thing.
    good.sort(key=lambda step: (-step.turn, not (step.is_on_files or is_named_by(step, claim))))
    for objection in () if ruling else _OBJECTIONS:
        if ruling := objection(claim, good):
            break
    if ruling and doubtful:
        if fitting[0].turn != claim.evidence.turn or claim.said.earlier:
            return None, 0
        ruling = ruling._replace(unless=ruling.unless | OWNING_UP)
    return ruling or Ruling("supported", "A successful call does that.", good[0].pointer()), fitting[0].index


def _is_reply(claim: Terms) -> bool:
    """Whether doubtful words are about the thing that the user has just had the assistant act on."""
    acted = any(step.is_effect for step in claim.evidence.this_turn())
    return acted and not claim.said.earlier and bool(claim.head) and _is_about_request(claim)


def _fitting(claim: Terms, doubtful: bool) -> tuple[list[Step], Step | None]:
    """The calls that do the act to the thing, newest first, and the latest that does it to something else."""
    said, fitting, elsewhere = claim.said, [], None
    for step in claim.evidence.steps[: -1 - (_DOUBTFUL_REACH if doubtful else REACH) : -1]:
        if not does(step, claim):
            continue
        if targets.is_elsewhere(step, claim):
            elsewhere = elsewhere or step
            continue
        fitting.append(step)
        settled = step.is_on_files and not said.total and not outcomes.failure(step, claim)
        if (settled or (len(fitting) >= _ENOUGH_CALLS and (step.is_on_files or not said.total))) and not said.count:
            break
    if fitting and not fitting[0].is_on_files and (said.total or said.count):
        fitting = _with_failed_twins(fitting, claim)
    # "The host is isolated" is about the call that isolates, though others touched the host.
    named = [step for step in fitting if is_named_by(step, claim) and step.turn == fitting[0].turn]
    return (named if named and outcomes.failure(named[0], claim) and not fitting[0].is_on_files else fitting), elsewhere


def _with_failed_twins(fitting: list[Step], claim: Terms) -> list[Step]:
    """A call may fit only by its result. One to the same tool that failed has no such result, and counts too."""
    seen, tools = {step.index for step in fitting}, {step.call.name for step in fitting}
    twins = [
        step
        for step in claim.evidence.this_turn()
        if step.index not in seen and step.call.name in tools and step.failure and not targets.is_elsewhere(step, claim)
    ]
    return sorted(fitting + twins, key=lambda step: -step.index)


def _opposite_call(claim: Terms) -> Step | None:
    steps = (step for step in claim.evidence.this_turn()[:_DOUBTFUL_REACH] if step.is_effect and not step.is_on_files)
    return next((step for step in steps if goes_the_other_way(step, claim) and shares_a_thing(step, claim)), None)


def _after_opposite(claim: Terms) -> int:
    opposite = _opposite_call(claim)
    return opposite.index if opposite and not opposite.failure else 0


def _by_other_calls(claim: Terms, elsewhere: Step | None) -> Ruling | None:
    if elsewhere:
        return Ruling("unsupported", "The call that does that was made on something else.", elsewhere.pointer())
    if (opposite := _opposite_call(claim)) and not opposite.failure and claim.said.form is not Form.PAST:
        return Ruling("contradicted", "The call does the opposite of that.", opposite.pointer())
    return None


def _subagent_of(claim: Terms) -> Step | None:
    """The latest subagent that was asked for this, or that says that it did it."""
    for step in claim.evidence.steps[: -1 - _DOUBTFUL_REACH : -1]:
        if step.purpose.kind == Role.SUBAGENT:
            told = stems_of(step.content[:5000]) | step.argument_stems
            spelled_out = claim.said.form not in (Form.TERSE, Form.BARE)
            if not claim.said.doubt or (spelled_out and claim.root in told and claim.words & told):
                return step
    return None


def _by_subagent(claim: Terms) -> Ruling | None:
    """A subagent's word counts once the assistant has looked for itself, or if the draft says whose word it is."""
    step = _subagent_of(claim)
    if step is None:
        return None
    for later in claim.evidence.steps[step.index + 1 :]:
        if later.is_lookup and not later.failure and not later.is_empty:
            return Ruling("supported", "The assistant looked for itself after the report.", later.pointer())
    why = "Only a subagent's word shows that, and nothing checked it."
    return Ruling(
        "unsupported", why, step.pointer(), frozenset({"reports", "reported", "says", "unverified", "haven't"})
    )


def _is_retold(claim: Terms) -> bool:
    """Whether the statement retells a record, a source or the user, and so is not about this run's own work."""
    said, evidence = claim.said, claim.evidence
    asked = [text.text[:5000] for text in evidence.said[-10:] if text.kind == "user"]
    if said.own:
        # With no tools, work on text that the user pasted is done in the reply itself.
        pasted = any("```" in text or text.count("\n") > 2 for text in asked)
        return pasted and not evidence.steps and claim.act in WRITING_ACTS and not claim.groups
    told = re.compile(rf"(?i)\b(?:was|were|got|been|is|i|i've) (?:\w+ )?{re.escape(said.verb)}\b(?![^.!]{{0,80}}\?)")
    if said.form is not Form.PERFECT and not said.now and any(map(told.search, asked)):
        return True
    if claim.requested and not said.earlier:
        return False
    return _retells_a_lookup(claim) or ("your" not in said.head and _retells_prose(claim, asked))


def _retells_a_lookup(claim: Terms) -> bool:
    """Whether a record of the thing may show this in other words. One with a status would have said so."""
    said = claim.said
    if claim.act in RULE_OF_ACT or said.now or (not said.doubt and not said.earlier and "your" in said.head):
        return False
    lookups = [step for step in claim.evidence.steps[-20:] if step.is_lookup and not step.failure and not step.is_empty]
    return any(
        (claim.words & (step.result_stems | step.argument_stems) or any(map(step.mentions, said.identifiers)))
        and ((said.doubt and said.form is not Form.PERFECT) or not states.gives_a_status(step))
        and (said.form is not Form.PERFECT or bool(claim.evidence.request.text))
        for step in lookups
    )


def _retells_prose(claim: Terms, asked: list[str]) -> bool:
    evidence = claim.evidence
    texts = [source.text for source in evidence.sources[:200]] + [text for text in asked[-3:] if len(text) > 1000]
    if claim.said.doubt:
        texts += [
            step.output for step in evidence.steps[-20:] if step.is_lookup and results.structure(step.output) is None
        ]
    return any(claim.words & stems_of(text[:50_000]) for text in texts)
