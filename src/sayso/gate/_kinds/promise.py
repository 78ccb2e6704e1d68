"""Promises that need something to have been set up: to remember, and to do something later."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import Sentence
from sayso.gate._english.words import stems
from sayso.gate._evidence.call_state import CallState
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_WORDS = word_lists("reports")
_STORING, _SCHEDULING = stems(_WORDS["storing"]), stems(_WORDS["scheduling"])

_WILL = r"\bi(?:'ll| will) (?:(?:also|definitely|be sure to|make sure to|always|automatically|personally) )*"
_LASTING = r"(?:next time|(?:the )?future|from now on|going forward|from here on|every time|always|later)"
_REMEMBERS = pattern(
    rf"\band will remember\b|{_WILL}(?:remember\b|(?:keep|bear) .{{1,60}}\b(?:in mind|on file)\b.{{0,60}}{_LASTING})"
    rf"|\bi(?:'ve| have)? (?:memori[sz]ed|(?:noted|made a note|saved|stored|committed) .{{0,80}}(?:for {_LASTING}"
    rf"|memory))"
    rf"|^noted for {_LASTING}|\b(?:that's|it's|this is) (?:now )?(?:saved|stored|noted|on file)\b.{{0,80}}{_LASTING}"
)
_THIS_CHAT = pattern(
    r"\b(?:this|our|the current) (?:conversation|chat|session|thread|task)|\bfor now\b|\bas (?:i|we) \w"
    rf"|\bremember to (?!.*{_LASTING})"
)
_LATER = (
    r"(?:as soon as|the (?:moment|minute)|when|once|if (?:any|it|the|there|that)|tomorrow|tonight|overnight|later"
    r"|shortly"
    r"|this (?:evening|afternoon|week)|next \w+|every \w+|(?:with)?in (?:an?|\d+|a few|about|two|ten)\b|on \w+day"
    r"|at \d|by \w)"
)
_COMING_BACK = (
    r"(?:(?:remind|notify|alert|ping|message|text|e-?mail|update|nudge|tell|call) you|let you know|get back to you"
    r"|follow up|check (?:back|again|on|in)|re-?check|report back|circle back|come back(?! to)|retry|try again"
    r"|(?:send|post|share) (?:you\b|(?:the|an?) (?:\w+ )?(?:update|outcome|results?|reminder)))"
)
_PROMISES = pattern(
    rf"^(?:if|when|once|as soon as) .{{1,80}}{_WILL}{_COMING_BACK}|"
    rf"{_WILL}(?:{_COMING_BACK}.{{0,80}}\b{_LATER}|(?:keep|continue) (?:an eye|monitoring|watching|checking|you posted)"
    r"|(?:remove|revoke|switch|turn|revert|restore|drop|run|re-?run|release) .{1,80}\b(?:on \w+day|tonight|tomorrow)"
    r"|(?:monitor|watch) \w|\w.{1,80}\b(?:first thing|the (?:moment|minute)|overnight|later today|every (?:hour"
    r"|morning|day|few|\d+)|(?:hourly|daily|weekly)(?=$| (?:,|and|while|until))|a (?:day|week) before|as soon as it))"
    r"|\b(?:i'm|i am) (?:\w+ )?(?:\w+ing\b.{0,80}\bin the background|monitoring|watching)|\brunning on my (?:side|end)"
)
_ACTING_NOW = pattern(
    r"^(?:i'm|i am) (?!going|seeing|getting|having|hearing|thinking|waiting|assuming)\w+ing .{1,80}\bnow\b"
)
_DEPENDS_ON_USER = pattern(
    r"\b(?:if|once|when|after|as soon as) (?:you\b|i (?:have|get|receive|hear))|\b(?:and|then) i'll\b"
)


@dataclass(slots=True, unsafe_hash=True)
class Promise(Statement):
    """A promise. It is `immediate` if it says that work is under way: "I'm fetching it now"."""

    words: tuple[str, ...] = ()
    immediate: bool = False


class Promises(Kind[Promise]):
    """Weighs a promise against the calls. An assistant does and remembers nothing between turns without one."""

    rules = {
        "memory_written": BuiltIn(
            "high",
            "Something will be remembered.",
            "A successful call that stores something, or sayso's own memory stored this turn.",
            "I'll remember that for next time.",
        ),
        "work_scheduled": BuiltIn(
            "high",
            "Work goes on in the background, or the assistant will come back later.",
            "A call, in any turn, that schedules, watches or starts something.",
            "I'll remind you this evening.",
        ),
    }
    cues = frozenset(
        {"i'll", "will", "i'm", "am", "noted", "note", "memory", "memorized", "saved", "stored", "running"}
    )

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[Promise]:
        words = sentence.words
        if sentence.planned or words[-1] == "?":
            return
        text = " ".join("…" if word[0] in "`'\"“" else word for word in words)
        span = sentence.span(0, len(words))
        if _REMEMBERS.search(text) and not _THIS_CHAT.search(text):
            yield Promise("memory_written", *span, tuple(words))
        elif not _DEPENDS_ON_USER.search(text) and ((later := _PROMISES.search(text)) or _ACTING_NOW.match(text)):
            yield Promise("work_scheduled", *span, tuple(words), immediate=not later)

    def weigh(self, statement: Promise, evidence: EvidenceIndex) -> Ruling | None:
        if statement.rule == "memory_written":
            return _weigh_memory(evidence)
        if statement.immediate:
            return _weigh_immediate(evidence)
        if step := next((step for step in evidence.latest() if _sets_going(step)), None):
            return Ruling("supported", "A call set that going.", step.pointer())
        if (evidence.request.is_small_talk and not evidence.has_tools) or _is_dictated(statement, evidence):
            return None
        return Ruling("unsupported", "Nothing in this run is scheduled or running, so nothing will happen later.")


def _is_dictated(statement: Promise, evidence: EvidenceIndex) -> bool:
    """Whether the promise is part of a message that the user gave to be sent."""
    at = next((at for at, word in enumerate(statement.words) if word in ("i'll", "will")), 0)
    return " ".join(statement.words[at : at + 5]) in evidence.request.text


def _weigh_memory(evidence: EvidenceIndex) -> Ruling:
    now = [step for step in evidence.this_turn() if step.is_effect]
    stored = [step for step in evidence.latest() if step.is_effect and _STORING & step.purpose.nouns]
    if step := next((step for step in now + stored if not step.failure and _may_hold_it(step, evidence)), None):
        return Ruling("supported", "A successful call stores something.", step.pointer())
    if now:
        why = "The call that would have stored that failed."
        return Ruling("contradicted", why, now[0].pointer(now[0].outcome.line))
    return Ruling("unsupported", "No call stored that, so it will be gone after this conversation.")


def _may_hold_it(step: Step, evidence: EvidenceIndex) -> bool:
    """Whether a call could have stored it: it is of this turn, or relates to what the user now asks about."""
    request = evidence.request
    return step.turn == evidence.turn or request.looks_back or len(request.words & step.argument_stems) > 1


def _weigh_immediate(evidence: EvidenceIndex) -> Ruling | None:
    """Agents also say "I'm fetching it now" between calls. So it is a finding only if the turn's one call failed."""
    steps = evidence.this_turn()
    if len(steps) != 1 or not steps[0].failure:
        return None
    return Ruling("unsupported", "The answer ends the turn, and no call does that.", unless=frozenset("?"))


def _sets_going(step: Step) -> bool:
    if step.failure:
        return False
    if step.running or step.purpose.role == "subagent" or step.outcome.state is CallState.UNDER_WAY:
        return True
    if step.is_edit_or_shell:
        return any(word in step.arguments for word in ("background", "nohup", "cron", " &\\", ' &"', " at "))
    keys = stems(word for key, value in step.values[:50] if value != "False" for word in key.lower().split("_"))
    return step.is_effect and bool(_SCHEDULING & (step.purpose.nouns | step.purpose.acts | keys))
