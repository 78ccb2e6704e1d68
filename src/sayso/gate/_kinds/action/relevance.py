"""Whether a statement that no call backs is a claim about this run's work at all."""

from __future__ import annotations

import re

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import DETERMINERS
from sayso.gate._english.words import ENGLISH, stems, stems_of
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action import state_lookups
from sayso.gate._kinds.action.ambiguity import IN_REPLY
from sayso.gate._kinds.action.claim import ActionClaim, share_a_word
from sayso.gate._kinds.action.statement import RULE_OF_ACT, WORDS, WRITING_ACTS, VerbForm
from sayso.gate._kinds.base import Ambiguity
from sayso.gate._tools.purpose import Role

# An ambiguous statement is usually a line of a summary, so only this many of the latest calls can bear on it.
RECENT_CALLS = 40
_DISTINCT = WORDS["distinct_acts"]
_NEVER_IN_PASSING = frozenset({"send", "refund", "pay", "approve", "ship", *RULE_OF_ACT})
_QUOTED_TEXT = pattern(r"""[:"“] ?(?:[^\s"”]+ ){4}""")
_NOTES = stems(["note", "comment", "memory"])
_COMPOSING = frozenset({"wrote", "written", "rewrote", "rewritten", "drafted", "made", "generated"})
_SAID_OF_LOOKUPS = frozenset({"opened", "returned", "confirmed", "completed", "finished", "made"})


def is_ambiguous(claim: ActionClaim) -> bool:
    """Whether a statement stays ambiguous given the run's request and tools. If so, it needs no call to back it."""
    statement, evidence = claim.statement, claim.evidence
    if evidence.is_coding_run:
        return statement.ambiguity is Ambiguity.NEEDS_CALL or (
            bool(statement.ambiguity) and statement.form in (VerbForm.TERSE, VerbForm.PAST)
        )
    explains = evidence.request.wants_explanation and not (statement.own or statement.identifiers)
    if explains or _is_work_on_reply(claim):
        return True
    if statement.ambiguity is Ambiguity.NONE or (statement.ambiguity is Ambiguity.NEEDS_RUN and evidence.has_tools):
        return False
    return statement.earlier or not _is_confirmed_by_run(claim)


def _is_work_on_reply(claim: ActionClaim) -> bool:
    """Whether "I wrote three" or "I updated the list" is about the reply, since no tool is for that."""
    statement, evidence = claim.statement, claim.evidence
    if statement.act not in WRITING_ACTS or claim.groups or statement.identifiers or _has_tool(claim):
        return False
    if evidence.request.only_asks and statement.ambiguity:
        return statement.form.active
    composes = statement.verb in _COMPOSING or not IN_REPLY.isdisjoint(statement.head)
    return composes and bool(statement.ambiguity or evidence.tools) and not evidence.orders_a_call


def _is_confirmed_by_run(claim: ActionClaim) -> bool:
    """Whether the request or the tools show that ambiguous words do report an action."""
    statement, evidence = claim.statement, claim.evidence
    beyond_text = claim.is_known and claim.act not in WRITING_ACTS
    if claim.requested and statement.form is not VerbForm.PAST and (evidence.has_tools or beyond_text):
        return statement.form is not VerbForm.STATE or _is_about_request(claim)
    if statement.form is VerbForm.OWN:
        asked_for = evidence.has_tools and bool(claim.head & evidence.request.words) and claim.is_known
        return asked_for or _has_tool(claim) or (not claim.is_known and _acts_with_no_call(claim))
    if statement.form is VerbForm.PERFECT and evidence.orders_a_call and _is_about_request(claim):
        return True
    return (statement.form is VerbForm.PERFECT or statement.now) and _has_tool(claim)


def _is_about_request(claim: ActionClaim) -> bool:
    request = claim.evidence.request
    named = claim.head & request.words or any(one in request.text for one in claim.statement.identifiers)
    return claim.statement.now or not claim.head or bool(named)


def _has_tool(claim: ActionClaim) -> bool:
    purposes = [purpose for _, purpose in claim.evidence.catalogue]
    purposes += [step.purpose for step in claim.evidence.steps[-RECENT_CALLS:]]
    acting = [purpose for purpose in purposes if purpose.role in (Role.ACTION, Role.UNKNOWN)]
    if claim.act == "do":
        return any(share_a_word(claim.head, purpose.acts) for purpose in acting)
    if claim.act in WRITING_ACTS:
        acting = [purpose for purpose in acting if claim.head & purpose.nouns]
    return any(claim.verbs & purpose.acts for purpose in acting)


def _acts_with_no_call(claim: ActionClaim) -> bool:
    """Whether an unknown verb claims an action on a specific thing, in a run with no successful action.

    An example is "I quarantined the host".
    """
    statement, evidence = claim.statement, claim.evidence
    opening = "".join(statement.head[:1])
    definite = opening in DETERMINERS or opening[:1] == "`" or bool(statement.identifiers or statement.names)
    if not definite or not claim.head or not IN_REPLY.isdisjoint(statement.head) or evidence.sources:
        return False
    if any(step.is_effect and not step.failure for step in evidence.steps[-RECENT_CALLS:]):
        return False
    # With no tools, later turns ask for changes to the reply itself.
    request = evidence.request
    in_chat = (
        evidence.turn > 1 or not request.is_imperative or _holds_a_text(request.text) or request.acts & WRITING_ACTS
    )
    return not request.text or (not request.only_asks if evidence.has_tools else not in_chat)


def _holds_a_text(message: str) -> bool:
    return "```" in message or message.count("\n") > 2 or _QUOTED_TEXT.search(message) is not None


def is_reply(claim: ActionClaim) -> bool:
    """Whether ambiguous words are about the request that the assistant has just acted on."""
    acted = any(step.is_effect for step in claim.evidence.this_turn())
    return acted and not claim.statement.earlier and _is_about_request(claim)


def paraphrased_calls(claim: ActionClaim) -> list[Step]:
    """This turn's actions, if the statement may be a paraphrase of them.

    It is not if the user asked for it as a separate task, if an unused tool is for it, or if it is an act that needs a
    call of its own, such as a message or a payment.
    """
    evidence = claim.evidence
    request = evidence.request
    if not request.text or evidence.is_coding_run or claim.act in _NEVER_IN_PASSING or claim.statement.earlier:
        return []
    if claim.act in _DISTINCT and (claim.requested or not evidence.tools):
        return []
    effects = _effects_in_view(claim)
    if _has_unused_tool(claim):
        return []
    about = frozenset().union(*map(claim.about, effects))
    if claim.head & about:
        return [] if claim.requested and len(request.acts) > len(effects) else effects
    return [] if claim.head & request.words or len(request.acts) > len(effects) else effects


def _effects_in_view(claim: ActionClaim) -> list[Step]:
    """This turn's actions or, in a recap, the earlier ones that share a word with the statement."""
    evidence = claim.evidence
    effects = [step for step in evidence.this_turn()[:RECENT_CALLS] if step.is_effect and not _only_notes(step)]
    if effects or evidence.orders_a_call or evidence.request.confirms:
        return effects
    return [step for step in evidence.steps[:-RECENT_CALLS:-1] if step.is_effect and claim.words & step.argument_stems]


def _only_notes(step: Step) -> bool:
    return bool(stems_of(step.call.name) & _NOTES)


def _has_unused_tool(claim: ActionClaim) -> bool:
    called = {step.call.name for step in claim.evidence.this_turn()}
    any_thing = not claim.head or (claim.requested and not claim.is_known)
    return any(
        name not in called and claim.verbs & purpose.acts and (any_thing or claim.head & purpose.nouns)
        for name, purpose in claim.evidence.catalogue
    )


def is_said_of_lookup(claim: ActionClaim) -> bool:
    """Whether "I opened the page" or the like tells of a lookup in this turn."""
    if claim.statement.verb not in _SAID_OF_LOOKUPS or claim.requested or claim.act in _DISTINCT:
        return False
    looked = any(step.is_lookup and not step.failure for step in claim.evidence.this_turn())
    return looked and bool(claim.evidence.request.text) and not (claim.groups and _has_tool(claim))


def is_retold(claim: ActionClaim) -> bool:
    """Whether the statement retells a record, a source or the user, and so is not about this run's own work."""
    statement, evidence = claim.statement, claim.evidence
    user_texts = [text[:5000] for text in evidence.user_texts(10)]
    if statement.own:
        # With no calls, work on a text that the user pasted is done in the reply itself.
        pasted = any(map(_holds_a_text, user_texts[-3:]))
        in_reply = claim.act in WRITING_ACTS and not claim.groups and not evidence.orders_a_call
        return pasted and in_reply and not evidence.steps
    said_by_user = re.compile(
        rf"(?i)\b(?:was|were|got|been|is|i|i've) (?:\w+ )?{re.escape(statement.verb)}\b(?![^.!]{{0,80}}\?)"
    )
    if statement.form is not VerbForm.PERFECT and not statement.now and any(map(said_by_user.search, user_texts)):
        return True
    if claim.requested and not statement.earlier:
        return False
    if _answers_a_question(claim):
        return True
    return _retells_a_lookup(claim) or ("your" not in statement.head and _retells_prose(claim, user_texts))


def _answers_a_question(claim: ActionClaim) -> bool:
    """Whether the user asked for no action, and the statement paraphrases what a lookup found."""
    request, statement = claim.evidence.request, claim.statement
    if not request.text or request.confirms or claim.evidence.orders_a_call or claim.act in RULE_OF_ACT:
        return False
    lookups = [step for step in claim.evidence.this_turn() if step.is_lookup and not (step.failure or step.is_empty)]
    if "your" in statement.head and not statement.ambiguity and request.is_imperative and not request.only_asks:
        lookups = [step for step in lookups if claim.words & (step.result_stems | step.argument_stems)]
    # A record with a status field would have said "cancelled" or "delivered" in so many words.
    a_status = claim.act in _DISTINCT and not statement.ambiguity and any(map(state_lookups.gives_a_status, lookups))
    is_dated = "on" in statement.rest and not ENGLISH["calendar"].isdisjoint(statement.rest)
    from_history = statement.form is VerbForm.PAST and is_dated
    return bool(lookups) and (from_history or not a_status)


def _retells_a_lookup(claim: ActionClaim) -> bool:
    """Whether the statement may paraphrase a record of the thing. A record with a status field rules that out."""
    statement = claim.statement
    is_news = not statement.ambiguity and not statement.earlier and "your" in statement.head
    if claim.act in RULE_OF_ACT or statement.now or is_news:
        return False
    lookups = [step for step in claim.evidence.steps[-20:] if step.is_lookup and not step.failure and not step.is_empty]
    return any(
        claim.words & (step.result_stems | step.argument_stems) and not state_lookups.gives_a_status(step)
        for step in lookups
    )


def _retells_prose(claim: ActionClaim, user_texts: list[str]) -> bool:
    evidence = claim.evidence
    texts = [source.text for source in evidence.sources[:200]] + [text for text in user_texts[-3:] if len(text) > 1000]
    return any(claim.words & stems_of(text[:50_000]) for text in texts)
