"""Which checks a predicate such as "pass", "clean" or "no errors" is said of."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple

from sayso.gate._data import word_lists
from sayso.gate._english.grammar import ALL, DASHES, PUNCTUATION, TICKS, Sentence, count_of
from sayso.gate._english.words import CHECK_WORDS, CHECKERS
from sayso.gate._kinds.check.statement import Check

_WORDS = word_lists("check")
FAULTS = _WORDS["faults"]
LINKS = _WORDS["links"] | DASHES
_PASSING, _NONE, _REPORTING, _ENDING = _WORDS["passing"], _WORDS["none"], _WORDS["reporting"], _WORDS["ending"]
_OPINIONS, _OPINION_SUBJECTS = _WORDS["opinions"], _WORDS["opinion_subjects"]
_QUALIFIERS, _UNITS, _WHOLES = _WORDS["qualifiers"], _WORDS["units"], _WORDS["wholes"]
_EVERYTHING, _PRONOUNS, _WORLDLY = _WORDS["everything"], _WORDS["pronouns"], _WORDS["worldly"]
_BUILDABLE, _MANNERS, _AMBIGUOUS = _WORDS["buildable"], _WORDS["manners"], _WORDS["ambiguous"]
_FOLLOWERS = _WORDS["followers"] | PUNCTUATION | {""}
OWN_VERBS = {verb: Check(check) for verb, check in _WORDS.rows_by_word("verbs").items()}
_NAMES = {name: Check(check) for name, check in (CHECK_WORDS | CHECKERS).items()}
_CODE_WORD = re.compile(r"[a-z][a-z0-9-]*")

# How many words back a subject is looked for: in a list or past a bracket, from a pronoun, and past a qualifier.
_LIST_REACH = 12
_PRONOUN_REACH = 10
_QUALIFIER_REACH = 8


class Subject(NamedTuple):
    """The word at which a subject starts, and the checks in it, each with the index of its noun."""

    start: int
    checks: dict[Check, int]


_NO_SUBJECT = Subject(0, {})


def checks_at(sentence: Sentence, index: int) -> list[Check]:
    """The checks that a word names. A code span may hold a whole command."""
    word = sentence.word(index)
    if word.startswith("`"):
        return _checks_in_code(word)
    before = sentence.word(index - 1)
    if word in ("check", "checks", "checking", "checker") and before in ("type", "lint", "build"):
        return [_NAMES.get(before, Check.TYPES)]
    if word == "typescript" and sentence.word(index + 1) in ("clean", "passes"):
        return [Check.TYPES]
    if word not in _NAMES or word in _AMBIGUOUS:
        return []
    return [] if before in _WORLDLY and (before != "your" or word in ("check", "verification")) else [_NAMES[word]]


def _checks_in_code(span: str) -> list[Check]:
    if span.startswith("`git "):
        return []
    checks = [_NAMES[name] for name in _CODE_WORD.findall(span) if name in _NAMES]
    return [check for check in checks if check is not Check.ANY] or checks or [Check.TESTS] * span.startswith("`test")


def is_tally(word: str) -> bool:
    """Whether a word is a count, such as "14" or "14/14"."""
    return word.replace("/", "").replace(",", "").isdecimal()


def subject_of(sentence: Sentence, index: int, floor: int) -> Subject:
    """The subject of the predicate at an index. The words before `floor` belong to an earlier predicate."""
    word, after = sentence.words[index], sentence.word(index + 1)
    if word in _FORMS:
        return _FORMS[word](sentence, index)
    if (word in ("passes", "passed") or (word == "clean" and not index)) and (named := _named_after(sentence, index)):
        return named
    ends = after in _FOLLOWERS or after.endswith("ly") or after == "end-to-end" or count_of(after) is not None
    return _named_before(sentence, index, floor) if ends or word in TICKS else _NO_SUBJECT


def _noun(sentence: Sentence, start: int, noun: int) -> Subject:
    return Subject(start, dict.fromkeys(checks_at(sentence, noun), noun))


def _no_faults(sentence: Sentence, index: int) -> Subject:
    """Read "no lint errors", "the build ran without errors" and "mypy reports 0 issues"."""
    second, first = sentence.word(index - 2), sentence.word(index - 1)
    if second in _NONE:
        typed = first in ("type", "typescript")
        return Subject(index - 2, {Check.TYPES: index - 1}) if typed else _noun(sentence, index - 2, index - 1)
    if first == "without" and second in _ENDING:
        return _noun(sentence, max(0, index - 4), index - 3)
    if first in _NONE and second in _REPORTING:
        noun = index - 3 - (sentence.word(index - 3) in LINKS)
        return _noun(sentence, noun, noun)
    return _NO_SUBJECT


def _none_failing(sentence: Sentence, index: int) -> Subject:
    """Read "no tests are failing"."""
    noun = index - 1 - (sentence.word(index - 1) in ("are", "is"))
    return _noun(sentence, noun - 1, noun) if sentence.word(noun - 1) in ("no", "zero") else _NO_SUBJECT


def _built(sentence: Sentence, index: int) -> Subject:
    """Read "Built successfully"."""
    opens = not index and sentence.word(1) in ("successfully", "cleanly")
    return Subject(0, {Check.BUILD: 0}) if opens else _NO_SUBJECT


def _own_verb(sentence: Sentence, index: int) -> Subject:
    """Read "the code compiles" and "the parser typechecks cleanly"."""
    start, after = sentence.clause_start(index), sentence.word(index + 1)
    ends = after in ("", "and", ",", "now")
    if after in _MANNERS or (ends and not _BUILDABLE.isdisjoint(sentence.words[start:index])):
        return Subject(start, {OWN_VERBS[sentence.words[index]]: index})
    return _NO_SUBJECT


_FORMS: dict[str, Callable[[Sentence, int], Subject]] = {
    **dict.fromkeys(FAULTS, _no_faults),
    **dict.fromkeys(OWN_VERBS, _own_verb),
    "failing": _none_failing,
    "built": _built,
}
PREDICATES = _PASSING | _WORDS["good"] | TICKS | frozenset(_FORMS)


def _named_after(sentence: Sentence, index: int) -> Subject | None:
    """Read "passes linting", "passes all 14 tests" and "Clean build", or give None if no check follows."""
    noun = index + 1 + (sentence.word(index + 1) == "all")
    noun += count_of(sentence.word(noun)) is not None
    if not checks_at(sentence, noun):
        return None
    after = sentence.word(noun + 1)
    ends = after in _FOLLOWERS and after != "for"
    return _noun(sentence, index, noun) if ends and sentence.words[noun][0] != "`" else _NO_SUBJECT


def _named_before(sentence: Sentence, index: int, floor: int) -> Subject:
    """Read the usual order: "the tests now pass"."""
    words, passing = sentence.words, sentence.words[index] in _PASSING
    head = _head(words, index, floor)
    if passing and sentence.word(head) in _PRONOUNS and (antecedent := _antecedent(sentence, head, floor)):
        return antecedent
    start = max(floor, sentence.clause_start(head))
    if head < start or words[head] in PUNCTUATION:
        # "All green" names no check.
        everything = (passing or words[index] == "clean") and not _EVERYTHING.isdisjoint(words[head + 1 : index])
        return Subject(head + 1, {Check.ANY: index}) if everything else _NO_SUBJECT
    if checks_at(sentence, head):
        return _coordinated(sentence, index, start, head, floor)
    return _headed_by_other_word(sentence, index, start, head, floor) if passing else _NO_SUBJECT


def _head(words: list[str], index: int, floor: int) -> int:
    """The index of a subject's last word, skipping linking verbs, a parenthesis and a unit such as "cases"."""
    head = index - 1
    while head >= floor and (words[head] in LINKS):
        head -= 1
    if head >= floor and words[head] == ")" and "(" in words[max(floor, head - _LIST_REACH) : head]:
        while words[head] != "(":
            head -= 1
        head -= 1
    return head - (head >= floor and words[head] in _UNITS)


def _antecedent(sentence: Sentence, pronoun: int, floor: int) -> Subject | None:
    """Read "I ran the tests, and they all pass" and "the tests compile and pass"."""
    for noun in range(pronoun - 1, max(floor, pronoun - _PRONOUN_REACH) - 1, -1):
        if checks_at(sentence, noun):
            noun -= sentence.words[noun] in ("compile", "build") and sentence.word(noun - 1) == "tests"
            return _noun(sentence, noun, noun)
    return None


def _headed_by_other_word(sentence: Sentence, index: int, start: int, head: int, floor: int) -> Subject:
    """Read "14 passed", "all packages pass" and "the tests for the parser pass"."""
    words = sentence.words
    nouns = [at for at in range(max(start, head - _QUALIFIER_REACH), head) if checks_at(sentence, at)]
    if is_tally(words[head]):
        return Subject(start, {checks_at(sentence, nouns[-1])[0] if nouns else Check.TESTS: head + 1})
    if nouns:
        qualified = words[nouns[-1] + 1] in _QUALIFIERS
        return _coordinated(sentence, index, start, nouns[-1], floor) if qualified else _NO_SUBJECT
    everything = words[head] in _WHOLES and (words[head] in ALL or words[start] in ALL)
    return Subject(start, {Check.ANY: index}) if everything else _NO_SUBJECT


def _coordinated(sentence: Sentence, index: int, start: int, head: int, floor: int) -> Subject:
    """The check at `head` with those that are listed before it: "lint, types and tests pass"."""
    words = sentence.words
    checks = dict.fromkeys(checks_at(sentence, head), head)
    for at in range(head - 2, max(start, head - _LIST_REACH) - 1, -1):
        if words[at + 1] in ("and", ",") and not _is_object(sentence, at):
            checks = dict.fromkeys(checks_at(sentence, at), at) | checks
    if sentence.word(start - 1) in ("and", ","):
        checks = _listed_before(sentence, start, floor) | checks
    if words[index] in _OPINIONS and words[head] in _OPINION_SUBJECTS:
        # "The types are fine" is an opinion, but "Tests: OK" is a result.
        return Subject(index, checks) if words[index] == "ok" and words[index - 1] in PUNCTUATION else _NO_SUBJECT
    return Subject(start, checks)


def _listed_before(sentence: Sentence, start: int, floor: int) -> dict[Check, int]:
    """The first checks of "Build, lint, and all tests pass", where the last reads as a clause of its own."""
    checks: dict[Check, int] = {}
    for at in range(start - 1, floor - 1, -1):
        word = sentence.words[at]
        if named := checks_at(sentence, at):
            checks = dict.fromkeys(named, at) | checks
        elif word not in ("and", ",", "the"):
            return checks if word in PUNCTUATION else {}
    return checks


def _is_object(sentence: Sentence, index: int) -> bool:
    """Whether a noun belongs to an earlier verb, as in "I fixed the tests and lint passes"."""
    return any(word.endswith("ed") for word in sentence.words[max(0, index - 3) : index])
