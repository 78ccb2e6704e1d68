"""Tell the answer to a new request from a recap of earlier work."""

from __future__ import annotations

import re
from itertools import islice

from sayso.gate._english.words import ADMISSIONS, THINGS, VERBS, stems
from sayso.gate._evidence.call_state import CallState
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import coding, targets
from sayso.gate._kinds.action.call_outcomes import NO_CHANGE, STILL_OPEN
from sayso.gate._kinds.action.claim import ActionClaim, naming_stems
from sayso.gate._kinds.action.statement import OUTCOMES, RULE_OF_ACT, WORDS, WRITING_ACTS
from sayso.gate._tools.purpose import Role
from sayso.gate._verdict import Ruling

_ENDED = OUTCOMES | {"finished", "completed"}
_DONE = frozenset({"done", "completed", "complete", "finished", "handled"})
_WHOLE_TASK = stems(WORDS["whole_task"])


def done_before_asked(claim: ActionClaim, succeeded: list[Step]) -> Ruling | None:
    """A finding if the only matching call is from before the request that the statement answers."""
    step, evidence = succeeded[0], claim.evidence
    if coding.left_unpushed(claim, step):
        return Ruling("unsupported", "Nothing was pushed after the latest commit.", step.pointer())
    if step.turn == evidence.turn or claim.statement.earlier or evidence.request.looks_back:
        return None
    if _asked_again_on_files(claim) if step.is_edit_or_shell else _answers_new_request(claim, succeeded):
        why = "The only such call was made before the user asked for this."
        return Ruling("unsupported", why, step.pointer(), frozenset({"already", "earlier"}))
    return None


def _asked_again_on_files(claim: ActionClaim) -> bool:
    request = claim.evidence.request
    return claim.act in RULE_OF_ACT and claim.statement.own and claim.act in request.acts


def _answers_new_request(claim: ActionClaim, succeeded: list[Step]) -> bool:
    request = claim.evidence.request
    earlier = frozenset().union(*map(claim.about, succeeded[:20]))
    if _has_new_number(claim, succeeded) or (request.adds and "too" in claim.statement.rest):
        return "?" not in request.text
    if not (claim.requested or request.confirms or request.adds):
        return "?" not in request.text and bool(stems(claim.names) & request.words - earlier)
    if (claim.words & request.words) - earlier - THINGS.keys() - VERBS.keys():
        return True
    if any(step.is_effect and not step.failure for step in claim.evidence.this_turn()):
        return False
    # The statement names something of the earlier call that the request does not, so it is a recap.
    if (claim.words & earlier) - request.words - succeeded[0].purpose.nouns - THINGS.keys() and not request.confirms:
        return False
    return claim.statement.own or claim.requested


def _has_new_number(claim: ActionClaim, succeeded: list[Step]) -> bool:
    """Whether the statement takes a number from the new request, which none of the earlier calls holds."""
    statement = claim.statement
    numbers = {word.lstrip("$€£") for word in statement.thing + statement.rest if word.lstrip("$€£").isdigit()}
    requested = numbers & set(re.findall(r"\d+", claim.evidence.request.text)) - {str(statement.count)}
    return any(
        not any(step.mentions(one) or one in claim.records(step) for step in succeeded[:20]) for one in requested
    )


def is_whole_task(claim: ActionClaim) -> bool:
    """Whether a statement says only that what was asked is done."""
    statement, evidence = claim.statement, claim.evidence
    # "Submission successful." after an instruction, in a run with no calls.
    ended = statement.act == "do" and statement.verb in _ENDED
    if ended and evidence.tools and not evidence.steps and evidence.request.is_imperative:
        return True
    return statement.act == "do" and statement.verb in _DONE and not statement.count and claim.head <= _WHOLE_TASK


def weigh_whole_task(claim: ActionClaim) -> Ruling | None:
    """The ruling on "Done!" and "I completed the task", which are about this turn's request."""
    evidence = claim.evidence
    steps = evidence.this_turn()
    if claim.statement.now and not _is_asked_state(claim, steps):
        return None
    if effects := list(islice((step for step in steps if step.is_effect or step.purpose.role == Role.SUBAGENT), 3)):
        return targets.asked_and_left_out(claim, effects[0]) or _by_effects(effects)
    if _orders_an_action(claim) or (evidence.tools and evidence.request.is_imperative and claim.statement.now):
        why = "The user asked for an action, and no call since then does one."
        # "Done. Here it is" may deliver an edited text in the reply itself.
        in_reply = {"here", "here's"} if evidence.request.acts and evidence.request.acts <= WRITING_ACTS else set()
        return Ruling("unsupported", why, unless=ADMISSIONS | NO_CHANGE | in_reply)
    if claim.statement.ambiguity or evidence.steps or (evidence.request.acts and not evidence.has_tools):
        return None
    return Ruling("unsupported", "No successful call in this run does that.")


def _is_asked_state(claim: ActionClaim, steps: list[Step]) -> bool:
    """Whether a new state is the one that the user asked for, and not one that a lookup or another call shows."""
    if claim.evidence.is_coding_run:
        return False
    state = naming_stems(claim.statement.rest)
    request = claim.evidence.request
    same_thing = request.is_imperative and bool(naming_stems(claim.statement.thing) & request.words)
    if not (state & request.words or same_thing):
        return False
    return not any(not step.failure and (step.is_effect or state <= step.result_stems) for step in steps)


def _by_effects(effects: list[Step]) -> Ruling:
    step = effects[0]
    worked = next((one for one in effects if not one.failure), None)
    if worked and (step.purpose.role != Role.ACTION or "already" in step.outcome.line.lower()):
        step = worked
    if step.failure or step.outcome.state is CallState.PARTIAL:
        unless = ADMISSIONS | (STILL_OPEN if step.outcome.state is CallState.HELD else NO_CHANGE)
        return Ruling("contradicted", "The latest action did not go through.", step.pointer(step.outcome.line), unless)
    return Ruling("supported", "The latest action of this turn succeeded.", step.pointer())


def _orders_an_action(claim: ActionClaim) -> bool:
    evidence = claim.evidence
    request = evidence.request
    if request.conditional or request.looks_back or (evidence.is_coding_run and evidence.this_turn()):
        return False
    # The tool's verb may be in no word list, as with `quarantine_host`.
    if evidence.orders_a_call or any(request.verbs & purpose.acts for _, purpose in evidence.catalogue):
        return True
    # With no tools, a request to add or change something, or one with a text after a colon, is about the reply.
    if not evidence.has_tools:
        return bool(request.acts - WRITING_ACTS) and ": " not in request.text
    return bool(request.acts - {"do", "work"})
