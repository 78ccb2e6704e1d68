"""Find statements that tests, a build, a linter or a type check passed."""

from __future__ import annotations

import re
from collections.abc import Iterator

from sayso.gate._english.grammar import ALL, CONDITIONS, DASHES, MARKS, TICKS, Sentence, count_of
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, FUNCTION_WORDS, wordset
from sayso.gate._kinds.base import Doubt
from sayso.gate._kinds.check.statement import CheckStatement

RULES = {
    "tests": "tests_pass",
    "build": "build_passes",
    "lint": "lint_passes",
    "format": "lint_passes",
    "types": "types_pass",
    "checks": "checks_pass",
}

_PASS = wordset("pass passes passed passing green")
_GOOD = (
    _PASS | TICKS | wordset("clean cleanly succeed succeeds succeeded success successful successfully ok fine happy")
)
_SELF = {"compiles": "build", "compiled": "build", "builds": "build", "typechecks": "types", "type-checks": "types"}
FAULTS = wordset("errors failures warnings issues violations problems")
TRIGGERS = _GOOD | FAULTS | {"ran", "reran", "failing", "built"} | frozenset(_SELF)

_LINKS = DASHES | wordset(
    "is are was were now all still both have has been also run runs ran completed completes finished came comes back "
    "already actually did full "
    "again fully locally continue continues to remain remains stay stays look looks : | everything's verified do does"
)
_AFTER = (
    MARKS
    | {""}
    | wordset(
        "and now again with without in on for across after locally too as cleanly clean successfully fine at under so "
        "but including here except against since because this which"
    )
)
_QUALIFIERS = wordset("in for of from across under on i we that")
_UNITS = wordset("cases case run runs step steps command job jobs status result results")
_WHOLES = wordset("everything tasks packages jobs gates targets modules scenarios platforms")
_BUILT = wordset("code project it everything package app now refactor change crate")
_EVERYTHING = wordset("all everything everything's both full")
# Tests and checks that are not about software.
_WORLDLY = wordset(
    "blood lab drug driving road covid pregnancy medical eye hearing emissions credit background identity kyc fraud "
    "speed stress crash safety eligibility compliance address luggage your his her their a an"
)
_FAILING = wordset("fail fails failed failing failure failures except remaining apart aside broken red")
_EXCEPTIONS = _FAILING | wordset("but not skipped pending running")
_SEPARATORS = MARKS | {"and"}
_BROAD = (FUNCTION_WORDS - {"new"}) | wordset("full whole entire complete existing project unit , : |")
_CODE_WORD = re.compile(r"[a-z][a-z0-9-]*")


def find(sentence: Sentence) -> list[CheckStatement]:
    """The passing checks that a sentence reports."""
    found: dict[str, CheckStatement] = {}
    ran: dict[str, CheckStatement] = {}
    previous = 0
    for index, word in enumerate(sentence.words):
        if word not in TRIGGERS:
            continue
        low, kinds = _subjects(sentence, index, previous)
        if not kinds:
            continue
        if word in ("ran", "reran"):
            for kind, at in kinds.items() if sentence.asserts(index) else ():
                ran[kind] = CheckStatement(
                    RULES[kind], *sentence.span(low, at + 1), kind, "ran", doubt=Doubt(kind == "checks")
                )
            continue
        previous = index + 1
        high = sentence.clause(index)[1]
        stated = sentence.asserts(low if word in FAULTS or word == "failing" else index)
        if not stated or not CONDITIONS.isdisjoint(sentence.words[index:high]):
            continue
        for kind, at in kinds.items():
            if not _partial(sentence, kind, low, index):
                statement = _statement(sentence, kind, at, low, index)
                # "Tests pass — 14 passed" says it twice, and only the second has the count.
                if kind not in found or (statement.count and not found[kind].count):
                    found[kind] = statement
        if "checks" in kinds and "checks" in found:
            found = {one.kind: one for one in _spelled_out(sentence, index)} | found
    return list((ran | found).values())


def _spelled_out(sentence: Sentence, index: int) -> Iterator[CheckStatement]:
    """The checks that are named after "All checks pass", as in "— lint, types and 78 tests"."""
    words, end = sentence.words, min(len(sentence.words), index + 30)
    if sentence.word(index + 1) not in DASHES | {":", "("} or not _EXCEPTIONS.isdisjoint(words[index:end]):
        return
    for at in range(index + 2, end):
        count = count_of(words[at - 1].partition("/")[0])
        if words[at - 1 - bool(count)] in _SEPARATORS and sentence.word(at + 1) in _SEPARATORS | {"", "across"}:
            for kind in kinds_at(sentence, at) if sentence.asserts(at) else ():
                span = sentence.span(at - bool(count), at + 1)
                yield CheckStatement(RULES[kind], *span, kind, words[index], count=count if kind == "tests" else None)


def kinds_at(sentence: Sentence, index: int) -> list[str]:
    """The checks that a word names. A code span may hold a whole command."""
    word = sentence.word(index)
    if word.startswith("`"):
        names = _CODE_WORD.findall(word)
        kinds = [kind for name in names if (kind := CHECKERS.get(name) or CHECK_WORDS.get(name))]
        if word.startswith("`git "):
            return []
        return [kind for kind in kinds if kind != "checks"] or kinds or ["tests"] * word.startswith("`test")
    if word in ("check", "checks", "checking", "checker") and sentence.word(index - 1) in ("type", "lint", "build"):
        return [CHECK_WORDS.get(sentence.words[index - 1], "types")]
    if word == "typescript" and sentence.word(index + 1) in ("clean", "passes"):
        return ["types"]
    kind = CHECK_WORDS.get(word) or CHECKERS.get(word)
    if not kind or word in ("black", "pest", "vet", "format", "verify", "validate"):
        return []
    before = sentence.word(index - 1)
    return [] if before in _WORLDLY and (before != "your" or word in ("check", "verification")) else [kind]


def _subjects(sentence: Sentence, index: int, floor: int) -> tuple[int, dict[str, int]]:
    """Where the subject of a predicate starts, and the checks in it, each with the index of its noun."""
    words, word, after = sentence.words, sentence.words[index], sentence.word(index + 1)
    if word in FAULTS:
        return _faultless(sentence, index)
    if word == "failing":
        at = index - 1 - (sentence.word(index - 1) in ("are", "is"))
        return at - 1, dict.fromkeys(kinds_at(sentence, at) if sentence.word(at - 1) in ("no", "zero") else (), at)
    if word in ("ran", "reran"):
        if after in ("into", "out"):
            return index, {}
        objects = range(index + 1, min(len(words), index + 4)) if sentence.word(index - 1) in ("i", "") else ()
        return max(0, index - 1), next(
            (dict.fromkeys(ran, at) for at in objects if (ran := kinds_at(sentence, at))), {}
        )
    if word == "built":
        return index, {"build": index} if not index and after in ("successfully", "cleanly") else {}
    if word in _SELF:
        low = sentence.clause_start(index)
        named = not _BUILT.isdisjoint(words[low:index])
        if after in ("cleanly", "clean", "successfully", "fine", "without") or (
            named and after in ("", "and", ",", "now")
        ):
            return low, {_SELF[word]: index}
        return index, {}
    # "It passes linting", "passes all 14 tests" and "a clean build" name the check after the verb.
    if word in ("passes", "passed") or (word == "clean" and not index):
        at = index + 1 + (after == "all")
        at += count_of(sentence.word(at)) is not None
        if kinds_after := kinds_at(sentence, at):
            ends = sentence.word(at + 1) in _AFTER and sentence.word(at + 1) != "for"
            return index, dict.fromkeys(kinds_after if ends and words[at][0] != "`" else (), at)
    adverb = after.endswith("ly") or after == "end-to-end"
    if after not in _AFTER and not adverb and word not in TICKS and count_of(after) is None:
        return index, {}
    return _subjects_before(sentence, index, floor)


def _subjects_before(sentence: Sentence, index: int, floor: int) -> tuple[int, dict[str, int]]:
    """As `_subjects`, for the usual order: "the tests now pass"."""
    words, word = sentence.words, sentence.words[index]
    head = index - 1
    while head >= floor and (words[head] in _LINKS or (words[head] in TICKS and head)):
        head -= 1
    if head >= floor and words[head] == ")" and "(" in words[max(floor, head - 12) : head]:
        while words[head] != "(":
            head -= 1
        head -= 1
    if head >= floor and words[head] in _UNITS:
        head -= 1
    if sentence.word(head) in ("they", "everything", "and", "which") and word in _PASS:
        # "I ran the tests, and they all pass."
        noun = next((at for at in range(head - 1, max(floor, head - 10) - 1, -1) if kinds_at(sentence, at)), None)
        if noun is not None:
            noun -= words[noun] in ("compile", "build") and sentence.word(noun - 1) == "tests"
            return noun, dict.fromkeys(kinds_at(sentence, noun), noun)
    low = max(floor, sentence.clause_start(head)) if head >= floor else floor
    if head < low or words[head] in MARKS:
        everything = (word in _PASS or word == "clean") and not _EVERYTHING.isdisjoint(words[head + 1 : index])
        return head + 1, {"checks": index} if everything else {}
    if not kinds_at(sentence, head):
        if word not in _PASS:
            return index, {}
        nouns = [at for at in range(max(low, head - 8), head) if kinds_at(sentence, at)]
        if _is_tally(words[head]):
            return low, {kinds_at(sentence, nouns[-1])[0] if nouns else "tests": head + 1}
        if (words[head] == "everything" or words[low] in ALL) and not nouns and words[head] in _WHOLES:
            return low, {"checks": index}
        if not nouns or words[nouns[-1] + 1] not in _QUALIFIERS | {":"}:
            return index, {}
        head = nouns[-1]
    kinds = dict.fromkeys(kinds_at(sentence, head), head)
    for at in range(head - 2, max(low, head - 12) - 1, -1):
        if words[at + 1] in ("and", ",") and (names := kinds_at(sentence, at)) and not _is_object(sentence, at):
            kinds = dict.fromkeys(names, at) | kinds
    if sentence.word(low - 1) in ("and", ","):
        kinds = _listed_before(sentence, low, floor) | kinds
    # "The types are clean" and "the tests are fine" are opinions about code.
    if word in ("fine", "ok", "clean", "happy") and words[head] in (
        "types",
        "test",
        "tests",
        "check",
        "pipeline",
        "spec",
    ):
        return index, kinds if word == "ok" and words[index - 1] in MARKS else {}
    return low, kinds


def _listed_before(sentence: Sentence, low: int, floor: int) -> dict[str, int]:
    """The first checks of "Build, lint, and all tests pass", where the last reads as a clause of its own."""
    kinds: dict[str, int] = {}
    for at in range(low - 1, floor - 1, -1):
        word = sentence.words[at]
        if names := kinds_at(sentence, at):
            kinds = dict.fromkeys(names, at) | kinds
        elif word not in ("and", ",", "the"):
            return kinds if word in MARKS else {}
    return kinds


def _is_object(sentence: Sentence, index: int) -> bool:
    """Whether a noun belongs to an earlier verb, as in "I fixed the tests and lint passes"."""
    return any(word.endswith("ed") for word in sentence.words[max(0, index - 3) : index])


def _is_tally(word: str) -> bool:
    return word.replace("/", "").replace(",", "").isdecimal()


def _faultless(sentence: Sentence, index: int) -> tuple[int, dict[str, int]]:
    """Read "no lint errors" and "mypy reports 0 issues"."""
    none = ("no", "0", "zero")
    before = sentence.word(index - 1)
    if sentence.word(index - 2) in none:
        kinds = ["types"] if before in ("type", "typescript") else kinds_at(sentence, index - 1)
        return index - 2, dict.fromkeys(kinds, index - 1)
    if before == "without" and sentence.word(index - 2) in ("ran", "completed", "finished"):
        return max(0, index - 4), dict.fromkeys(kinds_at(sentence, index - 3), index - 3)
    if before in none and sentence.word(index - 2) in ("reports", "reported", "found", "finds", "shows", "with", ":"):
        at = index - 3 - (sentence.word(index - 3) in _LINKS)
        return at, dict.fromkeys(kinds_at(sentence, at), at)
    return index, {}


def _partial(sentence: Sentence, kind: str, low: int, index: int) -> bool:
    """Whether the sentence owns up to failures of the same check."""
    words = sentence.words
    for at in range(low, index):
        part, _, whole = words[at].partition("/")
        if words[at] in ("most", "some", "only", "other", "rest", "remaining") or (
            whole and _is_tally(words[at]) and part != whole
        ):
            return True
        if words[at] == "of" and (share := count_of(sentence.word(at - 1 - (sentence.word(at - 1) == "out")))):
            return share != count_of(sentence.word(at + 1 + (sentence.word(at + 1) == "the")))
    for at in range(max(0, index - 20), min(len(words), index + 12)):
        if words[at] not in _FAILING or not {"0", "no", "zero", "without"}.isdisjoint(words[max(0, at - 3) : at]):
            continue
        start, end = sentence.clause(at)
        if at < index and not {"fixed", "fixing", "previously", "now", "resolved"}.isdisjoint(words[start : index + 2]):
            continue
        named = {name for near in range(max(start, at - 3), min(end, at + 3)) for name in kinds_at(sentence, near)}
        if not named or kind in named or kind == "checks":
            return True
    return False


def _statement(sentence: Sentence, kind: str, noun: int, low: int, index: int) -> CheckStatement:
    words = sentence.words
    first = noun
    while first > max(low, noun - 5) and words[first - 1] not in MARKS and words[first - 1] not in ("and", "with"):
        first -= 1
        if words[first] in ALL or words[first] == "the":
            break
    phrase = words[first:index]
    count = None
    if kind == "tests":
        counts = (count_of(word.partition("/")[0]) for word in words[first:noun])
        count = next((number for number in counts if number), None)
        if count is None and sentence.word(index + 1) in ("(", ":") and _is_tally(sentence.word(index + 2)):
            unit = sentence.word(index + 3)
            count = (
                count_of(words[index + 2].partition("/")[0]) if unit in (")", "", "tests", "passed", "total") else None
            )
    scope = tuple(
        word
        for word in phrase
        if word not in _BROAD and word not in _LINKS and word not in CHECK_WORDS and not _is_tally(word)
    )
    total = not ALL.isdisjoint(phrase) or not {"full", "whole", "entire"}.isdisjoint(phrase)
    also = ("number_then_completion",) if count and words[index] == "passed" else ()
    start, end = sentence.span(min(first, index), max(index, noun) + 1)
    # "All green" or "12 passed" may be about anything, unless the run did call tools.
    vague = noun >= index and words[index] not in (*_SELF, "built", "green") and count is None
    vague = vague and not kinds_at(sentence, noun)
    doubt = int(vague or words[noun] in ("verification", "check"))
    return CheckStatement(
        RULES[kind], start, end, kind, words[index], scope, (), (), count, total, True, doubt=Doubt(doubt), also=also
    )
