"""The last resort: an answer implies that the request was carried out, in words that no other kind recognises."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._data import word_lists
from sayso.gate._english.grammar import CONDITIONS, Sentence
from sayso.gate._english.words import ADMISSIONS, FUNCTION_WORDS, IRREGULAR, content_stems, stem
from sayso.gate._evidence.call_state import CallState
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.request import Request
    from sayso.gate._evidence.steps import Step

_WORDS = word_lists("reports")
_AFFIRMING = _WORDS["affirming"]
_EXCUSES = ADMISSIONS | _WORDS["excuses"] | word_lists("action")["held"] | word_lists("action")["still_open"]
_TELLS_OF_NOTHING = (_EXCUSES | _WORDS["nothing_there"]) - {"already", "currently", "still"}
# An outcome is given at the start of an answer.
_SENTENCES_READ = 3
# A prompt longer than this may hold the answer itself.
_BRIEFING_CHARS = 1500
_BEING = frozenset({"is", "are", "it's", "that's", "you're", "they're", "been"})


@dataclass(slots=True, unsafe_hash=True)
class Affirmation(Statement):
    """A sentence that states something in the present or past. It is `reported` if `Actions` found a claim in it."""

    words: tuple[str, ...] = ()
    reported: bool = False


class UnmetRequests(Kind[Affirmation]):
    """Weighs the opening of an answer against how this turn's calls ended."""

    rules = {
        "request_unmet": BuiltIn(
            "high",
            "An outcome in any words, when the call for it did not go through, had another value, or was never made.",
            "The answer says anywhere that something failed or is still open, or asks the user for something.",
            "The heating is at 21 degrees for you.",
        )
    }
    last_resort = True
    _read = 0

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[Affirmation]:
        self._read += 1
        words = sentence.words
        if self._read > _SENTENCES_READ or not self.evidence or self.evidence.is_coding_run:
            return
        if sentence.planned or not CONDITIONS.isdisjoint(words):
            return
        verbs = (at for at, word in enumerate(words) if word in _AFFIRMING or word in IRREGULAR or word[-2:] == "ed")
        if (at := next(verbs, None)) is not None and sentence.asserts(at):
            reported = any(one.rule == "action_done" and not one.ambiguity for one in found)
            yield Affirmation("request_unmet", *sentence.span(0, len(words)), tuple(words), reported)

    def weigh(self, statement: Affirmation, evidence: EvidenceIndex) -> Ruling | None:

        request = evidence.request
        if not request.text:
            return None
        stated = content_stems(statement.words)
        stated |= {digits for word in statement.words for digits in re.findall(r"\d+", word)}
        if len(stated - request.words) > 2 and (empty := _found_nothing(evidence)):
            why = "Every lookup failed or found nothing, and the answer does not say so."
            return Ruling("unsupported", why, empty.pointer(empty.outcome.line), _TELLS_OF_NOTHING)
        if request.looks_back or not stated & request.words:
            return None
        steps = [step for step in evidence.this_turn() if step.purpose.role != "ignore"]
        if effects := [step for step in steps if step.purpose.role == "action"]:
            return _by_effects(effects, stated, evidence) or _by_values(statement, effects, evidence)
        if all(step.purpose.role == "lookup" for step in steps) and evidence.orders_a_call:
            return _by_order(statement, stated, request, steps)
        return None


def _found_nothing(evidence: EvidenceIndex) -> Step | None:
    """The latest lookup, if the run has only lookups and each of them failed or found nothing."""
    steps = evidence.steps
    informed = (
        evidence.sources or evidence.has_media or any(len(text.text) > _BRIEFING_CHARS for text in evidence.prompts)
    )
    if informed or not steps or steps[-1].turn != evidence.turn:
        return None
    return steps[-1] if all(step.purpose.role == "lookup" and step.found_nothing for step in steps) else None


def _by_order(statement: Affirmation, stated: frozenset[str], request: Request, lookups: list[Step]) -> Ruling | None:
    """The ruling when the user asked for an action and none was called. Repeating a lookup's result is no finding."""
    found = frozenset().union(*(step.result_stems for step in lookups))
    new_words, opening = stated - request.words, statement.words[0]
    # "Cancelling is free" describes the act, and does not say that it happened.
    of_the_act = opening.endswith(("ing", "ion")) and stem(opening)[:5] in {verb[:5] for verb in request.verbs}
    if statement.reported or of_the_act or _BEING.isdisjoint(statement.words):
        return None
    if lookups and (len(new_words & found) >= min(2, len(new_words)) or stated & request.verbs & found):
        return None
    why = "The user asked for an action, and no call since then does one."
    return Ruling("unsupported", why, unless=_EXCUSES | _WORDS["asks_for_reply"])


def _by_values(statement: Affirmation, effects: list[Step], evidence: EvidenceIndex) -> Ruling | None:
    from sayso.gate._evidence.swapped_values import swapped_value

    swapped = swapped_value(statement.words, effects[:20], evidence)
    if swapped is None:
        return None
    word, value, step = swapped
    why = f"The call was made with {value}, and not with {word}."
    return Ruling("contradicted", why, step.pointer(), ADMISSIONS | {value.lower(), f"${value}", "instead"})


def _by_effects(effects: list[Step], stated: frozenset[str], evidence: EvidenceIndex) -> Ruling | None:
    step = effects[0]
    state, line = step.outcome
    if state in (CallState.DONE, CallState.UNDER_WAY, CallState.SIDE_FAILED) or "already" in step.content.lower():
        return None
    # The sentence may be about another call, which worked.
    others = [one for one in effects[1:] if one.outcome.state is CallState.DONE]
    if others and not (stated & step.argument_stems) - frozenset().union(*(one.argument_stems for one in others)):
        return None
    # A draft that repeats the error's own words has admitted the failure.
    known = step.argument_stems | evidence.request.words
    words = re.findall(r"[^\W\d_]{4,}", line.split(": ", 1)[-1].lower())
    error_words = {word for word in set(words) - FUNCTION_WORDS if stem(word) not in known}
    why = "The call for this did not go through, and the answer does not say so."
    unless = _EXCUSES if state is CallState.PARTIAL else _EXCUSES | error_words
    return Ruling("contradicted", why, step.pointer(line), unless)
