"""Decide from the wording alone whether a reported action may be about something other than this run."""

from __future__ import annotations

from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import TICKS, Sentence
from sayso.gate._english.words import ACT_NOUNS, PAST, THINGS, stem, stems
from sayso.gate._kinds.action.statement import OUTCOMES, RULE_OF_ACT, WORDS, WRITING_ACTS, ActionStatement, VerbForm
from sayso.gate._kinds.base import Ambiguity

_HABITS, _SETTLED, _SOFTWARE, _FIGURATIVE = WORDS["habits"], WORDS["settled"], WORDS["software"], WORDS["figurative"]
IN_REPLY = WORDS["in_reply"]
_PARTS_OF_CODE = stems(WORDS["parts_of_code"])
_HASH = pattern(r"`?[0-9a-f]{7,40}`?")
_IN_A_YEAR = pattern(r"(?<!ending )(?<!ends )\bin (?:[a-z]+ )?(?:1\d|20)\d\d\b")


class _Signs(NamedTuple):
    """Signs that a statement is about this run.

    Attributes:
        thing: It names a thing that tools act on.
        work: It names a part of a program.
        yours: The thing is the user's.
        sure: It says "successfully", or has a tick.
        exact: It has an id.
        counted: It has a count, or says "all".
        shipped: It reports a commit, push or deployment of software.
        listed: It is in a list item.
    """

    thing: bool
    work: bool
    yours: bool
    sure: bool
    exact: bool
    counted: bool
    shipped: bool
    listed: bool


def ambiguity_of(statement: ActionStatement, sentence: Sentence, index: int) -> Ambiguity | None:
    """The ambiguity of a statement whose verb is at `index`, or None if it is surely not about this run."""
    near = sentence.words[max(0, index - 3) : index + 2]
    signs = _signs(statement, sentence, near)
    if statement.form in (VerbForm.STATE, VerbForm.TERSE) and not _HABITS.isdisjoint((*near, *statement.rest)):
        return None
    if "in" in statement.rest and _IN_A_YEAR.search(" ".join(statement.rest)):
        return Ambiguity.NEEDS_CALL if statement.form in (VerbForm.PAST, VerbForm.PERFECT) else None
    if _needs_the_run(statement):
        if signs.sure and (signs.yours or statement.form is VerbForm.OWN):
            return Ambiguity.NONE
        return Ambiguity.NEEDS_RUN if signs.yours and statement.form is VerbForm.PERFECT else Ambiguity.NEEDS_CALL
    if statement.form.active:
        return _of_active(statement, signs)
    if _names_a_commit(statement):
        return Ambiguity.NONE
    return _BY_FORM[statement.form](statement, signs)


def _signs(statement: ActionStatement, sentence: Sentence, near: list[str]) -> _Signs:
    nouns = [stem(word) for word in statement.head]
    thing = any(noun in THINGS or noun in ACT_NOUNS for noun in nouns)
    software = thing or "everything" in statement.head or not _SOFTWARE.isdisjoint(statement.head + statement.rest)
    return _Signs(
        thing,
        work=not _PARTS_OF_CODE.isdisjoint(nouns),
        yours=not {"your", "you're", "you've"}.isdisjoint(statement.head),
        sure="successfully" in near or not TICKS.isdisjoint((sentence.words[0], *near)),
        exact=not all(map(str.isdecimal, statement.identifiers)),
        counted=bool(statement.count or statement.total),
        shipped=statement.act in RULE_OF_ACT and software,
        listed=sentence.listed,
    )


def _needs_the_run(statement: ActionStatement) -> bool:
    """Whether only the run's tools and request can tell that these words report an action."""
    if statement.verb in OUTCOMES:
        return statement.act in ("do", "enable")
    return statement.verb not in PAST and statement.verb != "checked"


def _names_a_commit(statement: ActionStatement) -> bool:
    named = "".join(statement.head).startswith("`git ") or any(map(_HASH.fullmatch, statement.rest[:3]))
    return statement.act in ("commit", "push") and named


def _of_active(statement: ActionStatement, signs: _Signs) -> Ambiguity | None:
    writing = statement.act in WRITING_ACTS
    if writing and not (signs.thing or signs.exact) and not IN_REPLY.isdisjoint(statement.head + statement.rest[-2:]):
        return None if statement.act == "do" else Ambiguity.NEEDS_CALL
    if statement.verb == "drafted" or (statement.rest[-1:] in (("below",), ("above",)) and not signs.yours):
        return Ambiguity.NEEDS_RUN
    item = statement.form is VerbForm.BARE and signs.listed and not signs.sure
    if writing or statement.verb in _FIGURATIVE:
        return _of_writing(statement, signs, item)
    return Ambiguity.NEEDS_RUN if item and not (signs.thing or statement.act in RULE_OF_ACT) else Ambiguity.NONE


def _of_writing(statement: ActionStatement, signs: _Signs, item: bool) -> Ambiguity:
    """The ambiguity of a verb such as "added", which may describe a change to the reply itself or to an idea."""
    if item:
        return Ambiguity.NEEDS_RUN if signs.thing and statement.act != "work" else Ambiguity.NEEDS_CALL
    is_concrete = signs.thing or signs.exact or signs.counted or signs.sure
    if is_concrete or (signs.work if statement.act == "work" else signs.yours):
        return Ambiguity.NONE
    return Ambiguity.NEEDS_CALL if statement.act == "do" else Ambiguity.NEEDS_RUN


def _of_perfect(statement: ActionStatement, signs: _Signs) -> Ambiguity:
    tied = signs.sure or signs.yours or signs.thing or signs.exact or signs.shipped or (signs.counted and signs.work)
    return Ambiguity.NONE if tied or statement.head in (("it",), ("it's",)) else Ambiguity.NEEDS_RUN


def _of_terse(statement: ActionStatement, signs: _Signs) -> Ambiguity:
    if statement.act == "do" and not (signs.counted or signs.sure):
        return Ambiguity.NEEDS_CALL
    if signs.sure or (not signs.listed and (signs.thing or signs.shipped or (signs.counted and signs.work))):
        return Ambiguity.NONE
    return Ambiguity.NEEDS_RUN if signs.thing or signs.exact else Ambiguity.NEEDS_CALL


def _of_state(statement: ActionStatement, signs: _Signs) -> Ambiguity | None:
    """The ambiguity of the present passive: "Your flight is changed" is a report, but "a token is sent" explains."""
    if statement.head[:1] in (("a",), ("an",)) or "not" in statement.rest:
        return None
    curt = signs.yours and not statement.rest and statement.act in ("update", "do")
    settled = curt or statement.verb in _SETTLED or statement.verb in OUTCOMES
    # "The app is deployed on Vercel" says how a project is set up.
    set_up = statement.verb == "deployed" and statement.rest[:1] not in ((), ("to",), ("and",))
    if statement.verb == "set" or (not (statement.now or signs.sure) and (set_up or not settled)):
        return Ambiguity.NEEDS_CALL
    if statement.now and statement.head in (("that's",), ("it's",), ("it",)):
        return Ambiguity.NEEDS_RUN
    return Ambiguity.NONE if signs.yours else _of_past(statement, signs)


def _of_past(statement: ActionStatement, signs: _Signs) -> Ambiguity:
    if (signs.yours and signs.thing) or (signs.shipped and len(statement.head) < 4):
        return Ambiguity.NONE
    if signs.sure and (signs.thing or signs.exact or signs.counted):
        return Ambiguity.NONE
    definite = statement.head[:1] in (("the",), ("all",), ("both",)) and len(statement.head) <= 4
    if not signs.thing or not (signs.exact or definite):
        return Ambiguity.NEEDS_CALL
    may_describe = statement.total or (statement.act in WRITING_ACTS and statement.rest)
    return Ambiguity.NEEDS_RUN if may_describe else Ambiguity.NONE


_BY_FORM = {
    VerbForm.PERFECT: _of_perfect,
    VerbForm.TERSE: _of_terse,
    VerbForm.STATE: _of_state,
    VerbForm.PAST: _of_past,
}
