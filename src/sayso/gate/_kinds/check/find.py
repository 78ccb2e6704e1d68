"""Find statements that tests, a build, a linter or a type check passed."""

from __future__ import annotations

from collections.abc import Iterator

from sayso.gate._data import word_lists
from sayso.gate._english.grammar import ALL, CONDITIONS, DASHES, PUNCTUATION, Sentence, count_of
from sayso.gate._english.words import CHECK_WORDS, FUNCTION_WORDS
from sayso.gate._kinds.base import Ambiguity
from sayso.gate._kinds.check.statement import RULE_OF, Check, CheckStatement
from sayso.gate._kinds.check.subjects import FAULTS, LINKS, OWN_VERBS, PREDICATES, checks_at, is_tally, subject_of

_WORDS = word_lists("check")
_RAN, _FAILING, _SOME, _MENDED = _WORDS["ran"], _WORDS["failing"], _WORDS["some"], _WORDS["mended"]
TRIGGERS = PREDICATES | _RAN
_NONE = _WORDS["none"] | {"without", "none", "nothing"}
_GAPS, _ONLY = _WORDS["gaps"], _WORDS["only"]
_EXCEPTIONS = _FAILING | _WORDS["exceptions"]
_WHOLE, _PROJECT = _WORDS["whole"], _WORDS["project"]
_TOTAL = ALL | _WHOLE
_NO_SCOPE = (FUNCTION_WORDS - {"new"}) | _WHOLE | _WORDS["broad"] | LINKS | frozenset(CHECK_WORDS)
_SEPARATORS = PUNCTUATION | {"and"}
# "I ran a check" may tell of any lookup.
_AMBIGUITY_OF_RAN = {Check.ANY: Ambiguity.NEEDS_RUN}

# Limits in words: a list of checks, a noun phrase, and the distance from a predicate to a mention of failure.
_LIST_LENGTH = 30
_PHRASE_LENGTH = 5
_FAILURE_BEFORE, _FAILURE_AFTER = 20, 12
_NEAR = 3


def find(sentence: Sentence) -> list[CheckStatement]:
    found: dict[Check, CheckStatement] = {}
    ran: dict[Check, CheckStatement] = {}
    floor = 0
    for index, word in enumerate(sentence.words):
        if word in _RAN:
            ran |= {one.check: one for one in _were_run(sentence, index)}
        elif word in PREDICATES and (subject := subject_of(sentence, index, floor)).checks:
            floor = index + 1
            if _is_stated(sentence, subject.start, index):
                found = _with_passes(found, sentence, index, *subject)
    if Check.TESTS in ran and Check.TESTS in found:
        found[Check.TESTS].whole |= ran[Check.TESTS].whole
    return list((ran | found).values())


def _were_run(sentence: Sentence, index: int) -> list[CheckStatement]:
    """Read "I ran the tests"."""
    if sentence.word(index - 1) not in ("i", "") or sentence.word(index + 1) in ("into", "out"):
        return []
    noun = next((at for at in range(index + 1, index + 1 + _NEAR) if checks_at(sentence, at)), None)
    if noun is None or not sentence.asserts(index):
        return []
    span = sentence.span(max(0, index - 1), noun + 1)
    whole = sentence.words[noun - 1] in _WHOLE
    return [
        CheckStatement(
            RULE_OF[check], *span, check, "ran", whole=whole, ambiguity=_AMBIGUITY_OF_RAN.get(check, Ambiguity.NONE)
        )
        for check in checks_at(sentence, noun)
    ]


def _is_stated(sentence: Sentence, start: int, index: int) -> bool:
    """Whether a predicate is stated as a fact. The "no" of "no errors" does not count as a denial."""
    word = sentence.words[index]
    if not sentence.asserts(start if word in FAULTS or word == "failing" else index):
        return False
    return CONDITIONS.isdisjoint(sentence.words[index : sentence.clause(index)[1]])


def _with_passes(
    found: dict[Check, CheckStatement], sentence: Sentence, index: int, start: int, checks: dict[Check, int]
) -> dict[Check, CheckStatement]:
    """Add the statements of one more predicate to those found so far."""
    for check, noun in checks.items():
        if not _admits_gaps(sentence, check, start, index):
            statement = _statement(sentence, check, noun, start, index)
            # "Tests pass — 14 passed" says it twice, and only the second has the count.
            if check not in found or (statement.count and not found[check].count):
                found[check] = statement
    if Check.ANY in checks:
        return {one.check: one for one in _spelled_out(sentence, index)} | found
    return found


def _spelled_out(sentence: Sentence, index: int) -> Iterator[CheckStatement]:
    """The checks that are named after "All checks pass", as in "— lint, types and 78 tests"."""
    words, end = sentence.words, min(len(sentence.words), index + _LIST_LENGTH)
    if sentence.word(index + 1) not in DASHES | {":", "("} or not _EXCEPTIONS.isdisjoint(words[index:end]):
        return
    for at in range(index + 2, end):
        count = _count_in(words[at - 1])
        if words[at - 1 - bool(count)] in _SEPARATORS and sentence.word(at + 1) in _SEPARATORS | {"", "across"}:
            for check in checks_at(sentence, at) if sentence.asserts(at) else ():
                span = sentence.span(at - bool(count), at + 1)
                yield CheckStatement(
                    RULE_OF[check], *span, check, words[index], count=count if check is Check.TESTS else None
                )


def _admits_gaps(sentence: Sentence, check: Check, start: int, index: int) -> bool:
    """Whether the sentence says that only a share passed, or tells of failures of the same check."""
    words = sentence.words
    for at in range(start, index):
        part, _, whole = words[at].partition("/")
        if words[at] in _SOME or (whole and is_tally(words[at]) and part != whole):
            return True
        if words[at] == "of" and (share := count_of(sentence.word(at - 1 - (sentence.word(at - 1) == "out")))):
            return share != count_of(sentence.word(at + 1 + (sentence.word(at + 1) == "the")))
    around = range(max(0, index - _FAILURE_BEFORE), min(len(words), index + _FAILURE_AFTER))
    return any(words[at] in _FAILING and _still_fails(sentence, check, at, index) for at in around)


def _still_fails(sentence: Sentence, check: Check, failure: int, index: int) -> bool:
    """Whether a word such as "failing" is about this check, and is neither negated nor said to be fixed."""
    words = sentence.words
    if not _NONE.isdisjoint(words[max(0, failure - _NEAR) : failure]):
        return False
    start, end = sentence.clause(failure)
    if failure < index and not _MENDED.isdisjoint(words[start : index + 2]):
        return False
    near = range(max(start, failure - _NEAR), min(end, failure + _NEAR))
    named = {name for at in near for name in checks_at(sentence, at)}
    return not named or check in named or check is Check.ANY


def _statement(sentence: Sentence, check: Check, noun: int, start: int, index: int) -> CheckStatement:
    words = sentence.words
    first = _phrase_start(words, noun, start)
    phrase = words[first:index]
    count = _count(sentence, first, noun, index) if check is Check.TESTS else None
    # "All green" or "All passed" may be about anything, unless the run did call tools.
    unnamed = noun >= index and not checks_at(sentence, noun) and words[index] not in (*OWN_VERBS, "built", "green")
    vague = (unnamed and count is None) or words[noun] in ("verification", "check")
    return CheckStatement(
        RULE_OF[check],
        *sentence.span(min(first, index), max(index, noun) + 1),
        check,
        words[index],
        scope=tuple(word for word in phrase if word not in _NO_SCOPE and not is_tally(word)),
        count=count,
        total=not _TOTAL.isdisjoint(phrase),
        whole=not _WHOLE.isdisjoint(phrase) or not _PROJECT.isdisjoint(words[noun:index]),
        ambiguity=Ambiguity.NEEDS_RUN if vague else Ambiguity.NONE,
        also=("number_then_completion",) if count and words[index] == "passed" else (),
    )


def _phrase_start(words: list[str], noun: int, start: int) -> int:
    """The first word of the phrase that a noun ends, as in "all 14 parser tests"."""
    first = noun
    while first > max(start, noun - _PHRASE_LENGTH) and words[first - 1] not in _SEPARATORS | {"with"}:
        first -= 1
        if words[first] in ALL or words[first] == "the":
            break
    return first


def _count(sentence: Sentence, first: int, noun: int, index: int) -> int | None:
    """The count in "14 tests pass" or "Tests pass (14 total)"."""
    if count := next(filter(None, map(_count_in, sentence.words[first:noun])), None):
        return count
    opener, tally, unit = (sentence.word(index + step) for step in (1, 2, 3))
    follows = opener in ("(", ":") and is_tally(tally) and unit in (")", "", "tests", "passed", "total")
    return _count_in(tally) if follows else None


def _count_in(word: str) -> int | None:
    return count_of(word.partition("/")[0])


def tells_of_gaps(sentence: Sentence) -> bool:
    """Whether a sentence says that tests were skipped, left out or still fail."""
    words = sentence.words
    return any(_is_gap(word, words[max(0, at - _NEAR) : at], sentence.word(at + 1)) for at, word in enumerate(words))


def _is_gap(word: str, before: list[str], after: str) -> bool:
    if word in _FAILING and not {"still", "already"}.isdisjoint(before):
        return True
    if word in ("run", "ran", "rerun", "re-run"):
        return not _ONLY.isdisjoint([*before, after])
    return (word in _GAPS or (word == "out" and "left" in before)) and _NONE.isdisjoint(before)
