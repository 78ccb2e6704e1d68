"""How a past form is used in its sentence, and where its subject is."""

from __future__ import annotations

from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import (
    ALL,
    DASHES,
    DETERMINERS,
    PREPOSITIONS,
    PUNCTUATION,
    SPEAKER,
    TICKS,
    Sentence,
    count_of,
)  # fmt: skip
from sayso.gate._english.words import ENGLISH, FUNCTION_WORDS, PAST
from sayso.gate._kinds.action.statement import OUTCOMES, RULE_OF_ACT, WORDS, VerbForm

PRESENT = WORDS["linking"]
_LINKING = PRESENT | {"was", "were"}
_FINITE = ENGLISH["finite_verbs"]
_LABEL_ENDS = DASHES | TICKS | {":", "|"}
_AFTER_TERSE = (
    PUNCTUATION | (PREPOSITIONS - {"by", "in", "of"}) | {"", "successfully", "onto", "and", "off", "back", "out"}
)
# At the start of a sentence, these are as often a label or an instruction: "Completed: 3", "Set the timeout".
_AMBIGUOUS_OPENERS = frozenset({"written", "frozen", "done", "finished", "completed", "confirmed"})
_IMPERATIVES = frozenset({"set", "reset", "put", "shut", "cut", "split"})
_IDENTIFIER = pattern(r"(?!\d+-[a-z]+$)#?(?=[\w./-]*\d)[\w./-]{3,}|#\d+|[\w.+-]+@[\w.-]+|[\w./-]+\.[a-z]{1,5}")
_CHEERS = frozenset({"done", "ok", "okay", "sure", "great", "yes"})
_LONGEST_TERSE_SUBJECT = 7
_LONGEST_LABEL = 20
_LONGEST_ASIDE = 25


class VerbUse(NamedTuple):
    form: VerbForm
    first: int = 0
    last: int = 0


def identifier(word: str) -> str:
    """The id, address or file name that a word is, if it is one."""
    word = word.strip("`")
    return word.lstrip("#") if len(word) < 100 and not word.isalpha() and _IDENTIFIER.fullmatch(word) else ""


def use_of(sentence: Sentence, index: int, lead: int) -> VerbUse | None:
    """How the verb at `index` is used, or None if it reports nothing. `lead` indexes the word before its adverbs."""
    word, before, second = sentence.words[index], sentence.word(lead), sentence.word(lead - 1)
    if word in OUTCOMES:
        return _of_outcome(sentence, index, lead)
    if before in SPEAKER or (second, before) in (("we", "have"), ("ahead", "and")):
        return VerbUse(VerbForm.OWN)
    if before == "been":
        return _of_perfect(sentence, lead)
    if before in ("was", "were"):
        return VerbUse(VerbForm.PAST, subject_start(sentence, lead), lead)
    if before in PRESENT:
        return VerbUse(VerbForm.STATE, subject_start(sentence, lead), lead + (before not in ("is", "are")))
    if before == "have" and "i" in sentence.words[subject_start(sentence, lead) : lead]:
        return VerbUse(VerbForm.OWN)
    if sentence.heading and PAST.get(word) not in ("commit", "push") and before != "pr":
        return None
    return _of_clipped(sentence, index, lead)


def subject_start(sentence: Sentence, lead: int) -> int:
    """The first word of the subject that ends before `lead`."""
    words = sentence.words
    low = sentence.clause_start(lead) if lead > 0 else 0
    # The subject goes on before an aside: "Your order (#12) has been ...".
    for _ in range(3):
        if not low or words[low - 1] != ")" or "(" not in (aside := words[max(0, low - _LONGEST_ASIDE) : low]):
            break
        low = sentence.clause_start(low - 1 - aside[::-1].index("("))
    for at in range(lead - 2, low, -1):
        # The subject starts after "I can confirm that", or after the "and" of "it was paid and your line has ...".
        is_reported = words[at] == "know" or (words[at] == "that" and words[at + 1] not in _FINITE)
        if is_reported or (words[at] == "and" and not _FINITE.isdisjoint(words[low:at])):
            return at + 1
    return low


def _of_perfect(sentence: Sentence, been: int) -> VerbUse | None:
    at = sentence.before_adverbs(been)
    helper = sentence.word(at)
    if not (helper in ("has", "have", "you've") or helper.endswith("'s")):
        return None
    if sentence.word(at - 1) in ("that", "which", "who") and at > 1:
        return None
    return VerbUse(VerbForm.PERFECT, subject_start(sentence, been), at + (helper not in ("has", "have")))


def _of_outcome(sentence: Sentence, index: int, lead: int) -> VerbUse | None:
    words, word, before = sentence.words, sentence.words[index], sentence.word(lead)
    low = subject_start(sentence, lead)
    if word == "way":
        moving = words[max(0, index - 2) : index] in (["on", "its"], ["on", "the"], ["on", "their"])
        is_now = sentence.word(index - 3) in PRESENT | {"now"}
        return VerbUse(VerbForm.STATE, low, index - 3) if moving and is_now else None
    if word == "succeeded":
        return VerbUse(VerbForm.PAST, low, lead + 1) if lead - low < 3 or "push" in words[low : low + 2] else None
    if before in (("went", "gone") if word == "through" else _LINKING):
        return VerbUse(VerbForm.STATE, low, lead)
    return _of_clipped(sentence, index, lead) if word in ("complete", "successful") and lead >= 0 else None


def _of_clipped(sentence: Sentence, index: int, lead: int) -> VerbUse | None:
    """The use of a verb with no auxiliary: "Refund: issued", "Issued the refund" or "Refund issued"."""
    before, after = sentence.word(lead), sentence.word(index + 1)
    if before in _LABEL_ENDS and lead > 0 and (not after or after in PUNCTUATION) and after != ":":
        return VerbUse(VerbForm.TERSE, max(0, index - _LONGEST_LABEL), lead)
    if not before or before in _LABEL_ENDS or (lead == 1 and before == "," and sentence.words[0] in _CHEERS):
        return VerbUse(VerbForm.BARE) if _opens_report(sentence, index) else None
    if after not in _AFTER_TERSE or before in FUNCTION_WORDS or (before in PUNCTUATION and after):
        return None
    return _of_noun_and_verb(sentence, index, lead)


def _of_noun_and_verb(sentence: Sentence, index: int, lead: int) -> VerbUse | None:
    before, after = sentence.word(lead), sentence.word(index + 1)
    low = subject_start(sentence, lead)
    low += 2 * (sentence.word(low) in _CHEERS and low + 2 < index)
    if index - low > _LONGEST_TERSE_SUBJECT or (after == ":" and _is_field(sentence, index, before)):
        return None
    return None if _has_other_verb(sentence, low, index) else VerbUse(VerbForm.TERSE, low, lead + 1)


def _has_other_verb(sentence: Sentence, low: int, index: int) -> bool:
    """Whether the form only describes a noun, as in "I searched for tasks assigned to Kim"."""
    words = sentence.words
    subject, rest = words[low:index], words[index + 1 : sentence.clause(index)[1]]
    rest = [] if rest[:2] == ["and", "the"] else rest
    if not _FINITE.isdisjoint(subject + rest) or not SPEAKER.isdisjoint(subject):
        return True
    if not rest or rest[0] not in PREPOSITIONS:
        return False
    return (subject[0].endswith("ing") and len(subject) > 2) or "for" in subject


def _is_field(sentence: Sentence, index: int, noun: str) -> bool:
    """Whether this is a record's field, as in "Account created: 2019". "Ticket created: OPS-12" is a report."""
    value = sentence.word(index + 2)
    return not (
        noun in ("pr", "request", "commit") or value[:1] == "$" or (identifier(value) and not value[0].isdigit())
    )


def _opens_report(sentence: Sentence, index: int) -> bool:
    """Whether an opening verb is a report: "Cancelled the order", but not "Cancelled orders are refunded"."""
    word, after, following = sentence.words[index], sentence.word(index + 1), sentence.words[index + 1 : index + 6]
    if word in _IMPERATIVES:
        return False
    if word in _AMBIGUOUS_OPENERS:
        return after in ALL or count_of(sentence.word(index + 1 + (after == ":"))) is not None
    if _is_adjective(sentence, index):
        return False
    if PAST.get(word) in RULE_OF_ACT and after not in ("in", "by", "on", "changes"):
        return after in ("to", "as", "and") or _FINITE.isdisjoint(following[:3])
    if after in ("", "and") or after in DETERMINERS or after in DASHES or sentence.word(index - 1) in TICKS:
        return not sentence.listed or bool(after) or index > 0
    if (after in PREPOSITIONS and after != "to") or ":" in following[:4]:
        return False
    return _FINITE.isdisjoint(following)


def _is_adjective(sentence: Sentence, index: int) -> bool:
    """Whether the form only describes the nouns of a label or a cell, as in "Committed snapshots: ..."."""
    for at in range(index + 1, min(len(sentence.words), index + 5)):
        word = sentence.words[at]
        if word in (":", "|", "(", "=") or word in DASHES:
            return at > index + 1
        if word in FUNCTION_WORDS or not word.replace("-", "").isalpha():
            return False
    return False
