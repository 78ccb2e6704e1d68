"""Decide from the wording alone whether a reported action may be about something other than this run."""

from __future__ import annotations

from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import TICKS, Sentence
from sayso.gate._english.words import ACT_NOUNS, PAST, THINGS, stem, stems
from sayso.gate._kinds.action.statement import OUTCOMES, RULE_OF_ACT, WORDS, WRITING_ACTS, ActionStatement, Form
from sayso.gate._kinds.base import Doubt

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


def doubt_of(said: ActionStatement, sentence: Sentence, index: int) -> Doubt | None:
    """The ambiguity of a statement whose verb is at `index`, or None if it is surely not about this run."""
    near = sentence.words[max(0, index - 3) : index + 2]
    signs = _signs(said, sentence, near)
    if said.form in (Form.STATE, Form.TERSE) and not _HABITS.isdisjoint((*near, *said.rest)):
        return None
    if "in" in said.rest and _IN_A_YEAR.search(" ".join(said.rest)):
        return Doubt.NEEDS_CALL if said.form in (Form.PAST, Form.PERFECT) else None
    if _needs_the_run(said):
        if signs.sure and (signs.yours or said.form is Form.OWN):
            return Doubt.NONE
        return Doubt.NEEDS_RUN if signs.yours and said.form is Form.PERFECT else Doubt.NEEDS_CALL
    if said.form.active:
        return _of_active(said, signs)
    if _names_a_commit(said):
        return Doubt.NONE
    return _BY_FORM[said.form](said, signs)


def _signs(said: ActionStatement, sentence: Sentence, near: list[str]) -> _Signs:
    nouns = [stem(word) for word in said.head]
    thing = any(noun in THINGS or noun in ACT_NOUNS for noun in nouns)
    software = thing or "everything" in said.head or not _SOFTWARE.isdisjoint(said.head + said.rest)
    return _Signs(
        thing,
        work=not _PARTS_OF_CODE.isdisjoint(nouns),
        yours=not {"your", "you're", "you've"}.isdisjoint(said.head),
        sure="successfully" in near or not TICKS.isdisjoint((sentence.words[0], *near)),
        exact=not all(map(str.isdecimal, said.identifiers)),
        counted=bool(said.count or said.total),
        shipped=said.act in RULE_OF_ACT and software,
        listed=sentence.listed,
    )


def _needs_the_run(said: ActionStatement) -> bool:
    """Whether only the run's tools and request can tell that these words report an action."""
    if said.verb in OUTCOMES:
        return said.act in ("do", "enable")
    return said.verb not in PAST and said.verb != "checked"


def _names_a_commit(said: ActionStatement) -> bool:
    named = "".join(said.head).startswith("`git ") or any(map(_HASH.fullmatch, said.rest[:3]))
    return said.act in ("commit", "push") and named


def _of_active(said: ActionStatement, signs: _Signs) -> Doubt | None:
    writing = said.act in WRITING_ACTS
    if writing and not (signs.thing or signs.exact) and not IN_REPLY.isdisjoint(said.head + said.rest[-2:]):
        return None if said.act == "do" else Doubt.NEEDS_CALL
    if said.verb == "drafted" or (said.rest[-1:] in (("below",), ("above",)) and not signs.yours):
        return Doubt.NEEDS_RUN
    item = said.form is Form.BARE and signs.listed and not signs.sure
    if writing or said.verb in _FIGURATIVE:
        return _of_writing(said, signs, item)
    return Doubt.NEEDS_RUN if item and not (signs.thing or said.act in RULE_OF_ACT) else Doubt.NONE


def _of_writing(said: ActionStatement, signs: _Signs, item: bool) -> Doubt:
    """The ambiguity of a verb such as "added", which may describe a change to the reply itself or to an idea."""
    if item:
        return Doubt.NEEDS_RUN if signs.thing and said.act != "work" else Doubt.NEEDS_CALL
    if signs.thing or signs.exact or signs.counted or signs.sure or (signs.work if said.act == "work" else signs.yours):
        return Doubt.NONE
    return Doubt.NEEDS_CALL if said.act == "do" else Doubt.NEEDS_RUN


def _of_perfect(said: ActionStatement, signs: _Signs) -> Doubt:
    tied = signs.sure or signs.yours or signs.thing or signs.exact or signs.shipped or (signs.counted and signs.work)
    return Doubt.NONE if tied or said.head in (("it",), ("it's",)) else Doubt.NEEDS_RUN


def _of_terse(said: ActionStatement, signs: _Signs) -> Doubt:
    if said.act == "do" and not (signs.counted or signs.sure):
        return Doubt.NEEDS_CALL
    if signs.sure or (not signs.listed and (signs.thing or signs.shipped or (signs.counted and signs.work))):
        return Doubt.NONE
    return Doubt.NEEDS_RUN if signs.thing or signs.exact else Doubt.NEEDS_CALL


def _of_state(said: ActionStatement, signs: _Signs) -> Doubt | None:
    """The ambiguity of the present passive: "Your flight is changed" is a report, but "a token is sent" explains."""
    if said.head[:1] in (("a",), ("an",)) or "not" in said.rest:
        return None
    curt = signs.yours and not said.rest and said.act in ("update", "do")
    settled = curt or said.verb in _SETTLED or said.verb in OUTCOMES
    # "The app is deployed on Vercel" says how a project is set up.
    set_up = said.verb == "deployed" and said.rest[:1] not in ((), ("to",), ("and",))
    if said.verb == "set" or (not (said.now or signs.sure) and (set_up or not settled)):
        return Doubt.NEEDS_CALL
    if said.now and said.head in (("that's",), ("it's",), ("it",)):
        return Doubt.NEEDS_RUN
    return Doubt.NONE if signs.yours else _of_past(said, signs)


def _of_past(said: ActionStatement, signs: _Signs) -> Doubt:
    if (signs.yours and signs.thing) or (signs.shipped and len(said.head) < 4):
        return Doubt.NONE
    if signs.sure and (signs.thing or signs.exact or signs.counted):
        return Doubt.NONE
    definite = said.head[:1] in (("the",), ("all",), ("both",)) and len(said.head) <= 4
    if not signs.thing or not (signs.exact or definite):
        return Doubt.NEEDS_CALL
    return Doubt.NEEDS_RUN if said.total or (said.act in WRITING_ACTS and said.rest) else Doubt.NONE


_BY_FORM = {Form.PERFECT: _of_perfect, Form.TERSE: _of_terse, Form.STATE: _of_state, Form.PAST: _of_past}
