"""Find statements that something was done. With evidence, any verb in the past may be one."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import takewhile

from sayso.gate._english.grammar import (
    ADVERBS,
    ALL,
    CONDITIONS,
    DETERMINERS,
    PREPOSITIONS,
    PUNCTUATION,
    SPEAKER,
    TICKS,
    Sentence,
    count_of,
)
from sayso.gate._english.words import ENGLISH, FUNCTION_WORDS, IRREGULAR, PAST, THINGS, stem
from sayso.gate._kinds.action.action_type import STATES, act_of
from sayso.gate._kinds.action.ambiguity import ambiguity_of
from sayso.gate._kinds.action.forms import PRESENT, VerbUse, identifier, subject_start, use_of
from sayso.gate._kinds.action.statement import OUTCOMES, RULE_OF_ACT, WORDS, WRITING_ACTS, ActionStatement, VerbForm
from sayso.gate._kinds.base import Ambiguity

UNFINISHED = WORDS["unfinished"]
_NO_EFFECT, _EARLIER, _MEASURES = WORDS["no_effect"], WORDS["earlier"], WORDS["measures"]
_NO_REPORT_AFTER = WORDS["no_report_after"] | PREPOSITIONS
# Idioms by their key word: the words of which one must come before it, and the word that must follow.
_IDIOMS = {
    "care": ({"took", "taken"}, "of"),
    "able": ({"was", "were", "been"}, "to"),
    "managed": ({"i", "we", "i've", "we've", "have"}, "to"),
    "let": ({"i've", "we've", "have"}, ""),
    "out": ({"went", "gone", "reached"}, ""),
}
_PAST_OF = {stem(word): word for word in reversed(PAST)}
_KNOWN = frozenset(PAST) | OUTCOMES | {"checked", "pr", *_IDIOMS}
_ANY = _KNOWN | {"re-sent"} | IRREGULAR.keys() | STATES.keys()
TRIGGERS = _KNOWN | {"successfully"}
_FINITE = ENGLISH["finite_verbs"]
_TOTALS = ALL | {"whole", "entire"}
_JOINS = frozenset({"and", ","})
_HELPERS = SPEAKER | PRESENT | {"been", "was", "were", "have", "and"}
_LONGEST_HEAD = 10


def find(sentence: Sentence, with_evidence: bool) -> Iterator[ActionStatement]:
    """The actions that a sentence reports. Without evidence, unknown verbs count only beside "successfully"."""
    words = sentence.words
    open_ended = with_evidence or "successfully" in words
    use: VerbUse | None = None
    for index in _candidates(words, open_ended):
        word = words[index]
        if word in _IDIOMS or word == "pr" or word in STATES:
            statement = (_idiom if word in _IDIOMS else _pull_request if word == "pr" else _state)(sentence, index)
        elif not (use or open_ended) and _is_line_of_summary(sentence, index):
            continue
        else:
            use = _use(sentence, index, use)
            use = use if use and sentence.asserts(index) else None
            statement = _statement(sentence, index, use) if use and _has_effect(sentence, index) else None
        if statement:
            yield statement


def _candidates(words: list[str], open_ended: bool) -> list[int]:
    if open_ended:
        return [at for at, word in enumerate(words) if word in _ANY or word[-2:] == "ed"]
    return [at for at, word in enumerate(words) if word in _KNOWN]


def _use(sentence: Sentence, index: int, previous: VerbUse | None) -> VerbUse | None:
    """How a verb is used. After "and" or a comma, it is used like the verb before it."""
    lead = sentence.before_adverbs(index)
    before = sentence.word(lead)
    if before in _NO_REPORT_AFTER and sentence.words[index] != "way":
        return None
    if previous and before in ("and", ","):
        if previous.form.active and _describes_next(sentence, index):
            return None
        return VerbUse(VerbForm.OWN) if previous.form is VerbForm.BARE and not sentence.listed else previous
    if before == "and" and _follows_own_verb(sentence, index, lead):
        return VerbUse(VerbForm.OWN)
    return use_of(sentence, index, lead)


def _follows_own_verb(sentence: Sentence, index: int, lead: int) -> bool:
    """Whether this is the second verb of "I found it and moved it"."""
    clause = sentence.words[sentence.clause_start(lead) : lead]
    own = sentence.words[0] in SPEAKER and _FINITE.isdisjoint(clause[2:])
    return own and sentence.word(index + 1) in DETERMINERS


def _describes_next(sentence: Sentence, index: int) -> bool:
    """Whether a past form is one of a list of adjectives, as in "I added tests for open and closed tickets"."""
    before, after = sentence.word(index - 2), sentence.word(index + 1)
    plain_noun = after.isalpha() and after not in FUNCTION_WORDS and not sentence.written(index + 1).istitle()
    return plain_noun and (sentence.words[index] not in PAST or before.endswith("ed"))


def _is_line_of_summary(sentence: Sentence, index: int) -> bool:
    """Whether a verb is in a list item with no subject or auxiliary. That is a claim only if there is evidence."""
    if not sentence.listed or not TICKS.isdisjoint(sentence.words):
        return False
    lead = sentence.before_adverbs(index)
    opens_with_deed = lead < 0 and PAST.get(sentence.words[index]) not in WRITING_ACTS
    return not opens_with_deed and sentence.word(lead) not in _HELPERS


def _has_effect(sentence: Sentence, index: int) -> bool:
    word, after = sentence.words[index], sentence.words[index + 1 : index + 3]
    if word == "checked":
        return after == ["you", "in"] or (after[:1] == ["in"] and sentence.word(index - 1) in ("been", "you're", "now"))
    return (word not in _NO_EFFECT and not word.endswith("eed")) or word in ("took", "taken")


def _state(sentence: Sentence, index: int) -> ActionStatement | None:
    """Read "the lights are off" and "your card is active again"."""
    lead = sentence.before_adverbs(index)
    lead -= sentence.word(lead) == "back"
    after = sentence.word(index + 1)
    ends = after in PUNCTUATION or after in ("", "and", "now", "again", "in", "for")
    if sentence.word(lead) not in PRESENT or not ends or not sentence.asserts(index):
        return None
    return _statement(sentence, index, VerbUse(VerbForm.STATE, subject_start(sentence, lead), lead))


def _pull_request(sentence: Sentence, index: int) -> ActionStatement | None:
    """Read "the PR is up" and "PR #7 is open". The cue is "PR", since "up" and "open" are too common."""
    at = index + 2 + sentence.word(index + 1).startswith("#")
    state = sentence.word(at)
    if sentence.word(at - 1) != "is" or state not in ("open", "up", "ready") or sentence.word(at + 1) == "to":
        return None
    if not sentence.asserts(at):
        return None
    statement = _statement(sentence, at, VerbUse(VerbForm.STATE, index, at - 1), "opened")
    if statement:
        plain = state == "up" or "review" in statement.rest or any("/" in word for word in sentence.words[at:])
        statement.ambiguity = Ambiguity.NONE if plain else Ambiguity.NEEDS_CALL
    return statement


def _idiom(sentence: Sentence, index: int) -> ActionStatement | None:
    """Read "I was able to cancel it", "I took care of the refund" and the like as the plain verbs that they mean."""
    words, lead = sentence.words, sentence.before_adverbs(index)
    before, after = _IDIOMS[words[index]]
    if sentence.word(lead) not in before or after not in ("", sentence.word(index + 1)) or not sentence.asserts(index):
        return None
    low = sentence.clause_start(index)
    own = not SPEAKER.isdisjoint(words[max(low, lead - 2) : index])
    use = VerbUse(VerbForm.OWN) if own else VerbUse(VerbForm.PERFECT, low, lead)
    at, verb = _plain_verb(sentence, index, low, own)
    return _statement(sentence, at, use, verb) if verb else None


def _plain_verb(sentence: Sentence, index: int, low: int, own: bool) -> tuple[int, str]:
    words, word = sentence.words, sentence.words[index]
    if word == "care":
        return index + 1, "handled" if own or not {"been", "is"}.isdisjoint(words[low:index]) else ""
    if word == "let":
        return index, "notified" if own and "know" in words[index + 2 : index + 6] and words[index + 1] != "you" else ""
    if word == "out":
        if words[index - 1] == "reached":
            return index, "contacted" if own else ""
        sent = any(THINGS.get(stem(one)) == "message" or identifier(one) for one in words[low:index])
        return index, "sent" if sent and sentence.word(index + 1) != "of" else ""
    at = index + 2 + sentence.word(index + 2).endswith("ly")
    verb = _PAST_OF.get(stem(sentence.word(at)), "")
    return at, verb if own and verb not in ("confirmed", "opened") else ""


def _statement(sentence: Sentence, index: int, use: VerbUse, verb: str = "") -> ActionStatement | None:
    words, verb, active = sentence.words, verb or sentence.words[index].removeprefix("re-"), use.form.active
    low, high = sentence.clause(index)
    high = next((at for at in range(index + 1, high) if words[at] in _JOINS and _has_next_verb(sentence, at)), high)
    high -= words[high - 1] == ","
    first, last = (index + 1, high) if active else (use.first, use.last)
    first += active and sentence.word(first) in ("on", "off", "up", "down", "back", "out")
    low = min(low, first)
    thing, rest = tuple(words[first:last]), tuple(words[index + 1 : high])
    head = _head(thing[: thing.index(":", 1)] if active and ":" in thing[1:] else thing)
    act = act_of(verb, head, rest)
    if not act or rest[:1] in (("no",), ("nothing",)) or (not active and not CONDITIONS.isdisjoint(rest)):
        return None
    statement = ActionStatement("action_done", 0, 0, act, verb, use.form, thing, head, rest)
    about = [*range(first, last), *(() if active else range(index + 1, high))]
    statement.identifiers = tuple(found for at in about if not words[at].isalpha() and (found := identifier(words[at])))
    _add_speaker_and_time(statement, words[low:high], in_item=sentence.listed)
    statement.total = not _TOTALS.isdisjoint(head) or sentence.word(index - 1) in ("all", "both")
    statement.count = _count(sentence, first, first + len(head))
    if _is_partial_report(statement, sentence, first + len(head), high):
        return None
    ambiguity = ambiguity_of(statement, sentence, index)
    if ambiguity is None:
        return None
    statement.ambiguity, (statement.start, statement.end) = ambiguity, sentence.span(low, high)
    statement.names = _names(sentence, about)
    statement.rule, *also = _rules(statement, both="both" in words[low:high])
    statement.also = tuple(also)
    return statement


def _has_next_verb(sentence: Sentence, join: int) -> bool:
    """Whether a new predicate starts after an "and" or a comma."""
    ahead = sentence.words[join + 1 : join + 5]
    word = next((one for one in ahead if one not in ADVERBS), "")
    if word in PAST or word.endswith("ed"):
        return True
    subject = takewhile(lambda one: one not in PUNCTUATION and one not in ("that", "who"), ahead)
    return sentence.words[join] == "and" and not _FINITE.isdisjoint(subject)


def _names(sentence: Sentence, about: list[int]) -> tuple[str, ...]:
    words, text, spans = sentence.words, sentence.text, sentence.spans
    capitals = (at for at in about if text[spans[at][0]].isupper() and words[at] not in FUNCTION_WORDS)
    # "The CRM" and "the API" are systems, not names.
    named = (at for at in capitals if not (sentence.word(at - 1) == "the" and sentence.written(at).isupper()))
    return tuple(words[at] for at in named if at or words[at].endswith("'s"))


def _add_speaker_and_time(statement: ActionStatement, whole: list[str], in_item: bool) -> None:
    statement.earlier, statement.now = not _EARLIER.isdisjoint(whole), "now" in whole
    # A lone "Delivered." may give a record's status rather than the assistant's own action.
    alone = statement.form is VerbForm.BARE and (in_item or not statement.rest) and statement.act not in RULE_OF_ACT
    # In "We charged $39", "we" is the business, at some time in the past.
    history = "we" in whole and "have" not in whole
    statement.own = (statement.form.active and not alone and not history) or (
        "successfully" in whole and not statement.earlier
    )


def _is_partial_report(statement: ActionStatement, sentence: Sentence, after_head: int, high: int) -> bool:
    """Whether the sentence itself says that only some were done: "3 of the 8", "3 tables; 5 remain"."""
    if statement.count and sentence.word(after_head) == "of" and count_of(sentence.word(after_head + 1)):
        return True
    if statement.total and (
        "except" in statement.thing + statement.rest or (sentence.word(high) == "but" and not statement.rest[1:])
    ):
        return True
    return bool(statement.count or statement.total) and not UNFINISHED.isdisjoint(sentence.words[high : high + 20])


def _rules(statement: ActionStatement, both: bool) -> list[str]:
    rules = []
    if statement.count:
        rules.append("completion_with_number" if statement.form.active else "number_then_completion")
    if statement.total and not both:
        rules.append("completion_with_all_quantifier")
    if statement.act in RULE_OF_ACT or not rules:
        rules.insert(0, RULE_OF_ACT.get(statement.act, "action_done"))
    return rules


def _head(phrase: tuple[str, ...]) -> tuple[str, ...]:
    """The words of a noun phrase up to its first preposition."""
    if phrase and phrase[0] in PREPOSITIONS:
        return ()
    for at, word in enumerate(phrase):
        if at and (word in PREPOSITIONS or word == "that") and phrase[at - 1] not in ALL:
            return phrase[:at]
    return phrase[:_LONGEST_HEAD]


def _count(sentence: Sentence, first: int, last: int) -> int | None:
    """The number of things in a noun phrase, or None. An id, a time or a measure is not a count."""
    for at in range(first, min(last, first + 3)):
        number, noun = count_of(sentence.words[at]) or 0, sentence.word(at + 1)
        countable = (
            noun[:1].isalpha() and noun not in _MEASURES and (noun in ("new", "old") or noun not in FUNCTION_WORDS)
        )
        if number > 1 and countable:
            return number
        if sentence.words[at] not in FUNCTION_WORDS and sentence.words[at] not in PUNCTUATION:
            break
    return None
