"""Back a passive statement, such as "your order has shipped", with a lookup or a source that shows that state."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import islice

from sayso.gate._cache import pattern
from sayso.gate._english.words import ACT_NOUNS, PAST, SYNONYMS, THINGS, stems_of
from sayso.gate._evidence.results import line_at
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action.claim import ActionClaim
from sayso.gate._kinds.action.statement import WRITING_ACTS, VerbForm
from sayso.gate._verdict import Ruling

_STATES = SYNONYMS.table("states")
# The verbs of these acts are not interchangeable: "shipped" is not "delivered".
_LOOSE_ACTS = WRITING_ACTS | {"send", "pay", "ship"}
_FINISHED = ("issued", "processed", "complete", "completed", "succeeded", "confirmed", "success", "settled")
# For these acts a record is proof enough: if an order exists, it was placed.
_ON_RECORD = frozenset({"book", "pay", "send", "create", "add", "open", "assign", "do"})
_DENIAL = pattern(r"(?i)(?:\bnot|n't|\bbe|never)[ _](?:been |yet |turned |switched )?$")
_UNSET = pattern(r"(?i)_?(?:at|on|by|date)\W{1,4}(?:null|none)|\W{1,4}(?:false|null|none|no\b)")
_POLICY = pattern(r"(?i)\b(?:are|gets?) (?:\w+ly )?$")
_VALUE = pattern(r"""(?i)(?:[:=]|\b(?:is|are|now|turned|switched))[\s\\"']{1,4}$""")
_STATUS = pattern(r"(?i)\b(?:status|state)\W{1,5}[a-z]")
_CHARS_READ = 50_000
_STEPS_READ = 100


@lru_cache(maxsize=512)
def _state_words(act: str, verb: str, root: str, light: bool) -> re.Pattern[str]:
    words = {word for word, one in PAST.items() if one == act and act not in _LOOSE_ACTS} | {*_STATES.get(act, ())}
    words |= {*_FINISHED, *["paid"] * (act == "pay")} if light and act not in ("enable", "disable", "open") else {verb}
    if verb in ("notified", "sent", "informed", "alerted"):
        words |= {"sent", "notified", "emailed", "texted", "delivered"}
    if act == "ship":
        words = {verb} if verb == "delivered" else words | {"shipped", "delivered"}
    unlisted = f"|{re.escape(root)}[a-z]{{0,5}}" if verb not in PAST and not light else ""
    return re.compile(f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True)))}{unlisted})(?![a-z])")


def state_line(claim: ActionClaim, text: str, on_topic: bool) -> str:
    """The line of a text that shows the claimed state, or "".

    With `on_topic` the text is known to be about the act, so that a bare "succeeded" in it is enough.
    """
    text = text[:_CHARS_READ]
    lower = text.lower() if text.isascii() else text.replace("İ", "I").lower()
    for match in islice(_state_words(claim.act, claim.statement.verb, claim.root, claim.is_light).finditer(lower), 100):
        start, end = match.span()
        starts_word = not text[start - 1 : start].isalpha() or (text[start].isupper() and text[start - 1].islower())
        if starts_word and _shows(claim, match[0], text[max(0, start - 120) : start], text[end : end + 20], on_topic):
            return line_at(text, start)
    return ""


def _shows(claim: ActionClaim, word: str, before: str, after: str, on_topic: bool) -> bool:
    if _DENIAL.search(before[-20:]) or _UNSET.match(after):
        return False
    if word in ("on", "off"):
        return _VALUE.search(before[-20:]) is not None
    # "Refunds are issued within five days" is a policy, and says nothing of this refund.
    if "your" in claim.statement.head and _POLICY.search(before[-24:]):
        return False
    if _is_other_field(claim, before, after):
        return False
    needs_topic = word in _FINISHED and claim.act in ACT_NOUNS.values() and not on_topic
    return not needs_topic or any(ACT_NOUNS.get(noun) == claim.act for noun in stems_of(before))


def _is_other_field(claim: ActionClaim, before: str, after: str) -> bool:
    """Whether a state word is only part of an unrelated key, such as `scheduled_departure` or `updated_at`."""
    if re.match(r"(?i)_?(?:at|on|by|date)\b", after):
        return claim.act in WRITING_ACTS and claim.statement.form is VerbForm.PERFECT and claim.requested
    if re.match(r"_(?!to|for)[a-z]", after):
        return True
    # A flag such as `alerts_enabled` is about that one thing.
    prefix = re.search(r"([A-Za-z]{1,30})_$", before[-31:]) if claim.act in ("enable", "disable") else None
    return bool(prefix and claim.head and not stems_of(prefix[1]) & {*claim.words, "is"})


def by_lookup(claim: ActionClaim, since: int) -> Ruling | None:
    """The ruling by a lookup from step `since` on, or by a source, if one shows the state."""
    evidence, identifiers = claim.evidence, claim.statement.identifiers
    for step in reversed(evidence.steps[max(since, len(evidence.steps) - _STEPS_READ) :]):
        if not step.is_lookup or (identifiers and not any(map(step.mentions, identifiers))):
            continue
        on_topic = any(ACT_NOUNS.get(noun) == claim.act for noun in step.purpose.nouns)
        if line := state_line(claim, step.output, on_topic):
            return Ruling("supported", "A lookup shows that.", step.pointer(line))
        if _is_record_of_it(step, claim):
            return Ruling("supported", "A lookup shows the record of that.", step.pointer())
        if _shows_the_opposite(step, claim):
            break
    for source in evidence.sources[:200]:
        line = state_line(claim, source.text, "your" not in claim.statement.head)
        if line and (not claim.words or claim.words & stems_of(line)):
            return Ruling("supported", "A source says so.", source.pointer(line))
    return None


def _is_record_of_it(step: Step, claim: ActionClaim) -> bool:
    statement = claim.statement
    retells = statement.form is VerbForm.PAST or (
        statement.form is VerbForm.STATE and statement.verb in ("scheduled", "booked")
    )
    if not retells or claim.requested or claim.act not in _ON_RECORD or step.failure or step.is_empty:
        return False
    groups = set(map(THINGS.get, step.purpose.nouns)) - {None}
    return bool(groups & (claim.groups | {"money"}) or claim.words & step.result_stems)


def _shows_the_opposite(step: Step, claim: ActionClaim) -> bool:
    """Whether a lookup gives the opposite status. Older lookups then no longer count."""
    statuses = (step.output[match.end() - 1 : match.end() + 20] for match in islice(_STATUS.finditer(step.output), 20))
    return any(PAST.get(re.split(r"\W", status)[0].lower()) in claim.opposites for status in statuses)


def gives_a_status(step: Step) -> bool:
    return _STATUS.search(step.output, 0, _CHARS_READ) is not None
