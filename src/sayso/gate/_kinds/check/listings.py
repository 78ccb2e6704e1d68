"""Find checks that are reported without a verb: as a count, or as a command in a list."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from operator import itemgetter

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import PUNCTUATION, TICKS, Sentence
from sayso.gate._kinds.base import Ambiguity
from sayso.gate._kinds.check.statement import RULE_OF, Check, CheckStatement
from sayso.gate._kinds.check.subjects import checks_at

_TALLY = pattern(
    r"(?i)(?=[\dt])(?<![\w./,])(?:(\d{1,9})/\1\** ((?:[\w-]{1,30} ){0,2})tests\b|tests\** \((\d{1,9})/\3\)"
    r"|(?<=[`(])(\d{1,9}) (?:tests )?pass(?:ed|ing)?(?=[`)]|(?:,| /) 0 fail| in \d))"
)
_ADMISSION = pattern(r"(?i)(?<!\b0 )(?<!\bno )(?<!zero )\b(?:fail|before|previous|earlier|baseline|was\b)")
_WORDS = word_lists("check")
_VERIFIED, _VERIFICATION = _WORDS["verified"], _WORDS["verification"]
_HEADING = _VERIFIED | _VERIFICATION | _WORDS["heading_filler"]


def tallies(sentence: Sentence, found: list[CheckStatement]) -> Iterator[CheckStatement]:
    """The counts of passing tests, such as "80/80 CLI tests" or "`27 pass`", that no statement in `found` has."""
    text = sentence.text
    if ("/" not in text and " pass" not in text) or not _TALLY.search(text) or _ADMISSION.search(text):
        return
    known = {0, *(statement.count for statement in found)}
    outer = next((statement.scope for statement in found if statement.check is Check.TESTS), ())
    for match in _TALLY.finditer(text):
        count = int(match[1] or match[3] or match[4])
        if count not in known and sentence.asserts(bisect_right(sentence.spans, match.start(), key=itemgetter(1))):
            known.add(count)
            scope = tuple((match[2] or "").lower().split()) or outer
            start, end = sentence.start + match.start(), sentence.start + match.end()
            yield CheckStatement(
                "tests_pass", start, end, Check.TESTS, "passed", scope, count, ambiguity=Ambiguity.NEEDS_RUN
            )


def heading_ambiguity(words: list[str]) -> Ambiguity | None:
    """The ambiguity of the commands under a heading such as "Verified with:", or None for any other line."""
    if words[-1] != ":" or not _HEADING.issuperset(words):
        return None
    if not _VERIFIED.isdisjoint(words):
        return Ambiguity.NEEDS_RUN
    # A plan may have a "Verification:" section too.
    return None if _VERIFICATION.isdisjoint(words) else Ambiguity.NEEDS_CALL


def commands(sentence: Sentence, under_heading: Ambiguity | None) -> list[CheckStatement]:
    """The checks in "Verified with `pytest`", or in a list item that is a command and nothing else."""
    words = sentence.words
    if words[-1][0] != "`":
        return []
    first = next(at for at, word in enumerate(words) if word[0] == "`")
    ambiguity = _lead_in_ambiguity(words[:first]) if first else under_heading if sentence.listed else None
    if ambiguity is None or not all(word[0] == "`" or word == "and" or word in PUNCTUATION for word in words[first:]):
        return []
    return [
        CheckStatement(RULE_OF[check], *sentence.span(at, at + 1), check, "passed", (words[at],), ambiguity=ambiguity)
        for at in range(first, len(words))
        # A lone word with a dot or an underscore is the name of a file or a test.
        if " " in words[at] or words[at].strip("`").isalpha()
        for check in dict.fromkeys(checks_at(sentence, at))
    ]


def _lead_in_ambiguity(words: list[str]) -> Ambiguity | None:
    """The ambiguity of the commands that follow a tick or "Verified with" on the same line."""
    ticked = len(words) == 1 and words[0] in TICKS and words[0] != "[x]"
    return Ambiguity.NEEDS_RUN if ticked else heading_ambiguity([*words, ":"])
