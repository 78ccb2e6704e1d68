"""Find checks that are reported with no verb of their own: as a tally, or as a command in a list."""

from __future__ import annotations

from bisect import bisect_right
from operator import itemgetter

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import MARKS, TICKS, Sentence
from sayso.gate._english.words import wordset
from sayso.gate._kinds.base import Doubt
from sayso.gate._kinds.check.find import RULES, kinds_at
from sayso.gate._kinds.check.statement import CheckStatement

_TALLY = pattern(
    r"(?i)(?=[\dt])(?<![\w./,])(?:(\d{1,9})/\1\** ((?:[\w-]{1,30} ){0,2})tests\b|tests\** \((\d{1,9})/\3\)"
    r"|(?<=[`(])(\d{1,9}) (?:tests )?pass(?:ed|ing)?(?=[`)]|(?:,| /) 0 fail| in \d))"
)
_OWNING_UP = pattern(r"(?i)(?<!\b0 )(?<!\bno )(?<!zero )\b(?:fail|before|previous|earlier|baseline|was\b)")
_VERIFIED = wordset("verified validated tested passed passing")
_VERIFICATION = wordset("verification validation checks tests")
_FILLER = _VERIFIED | _VERIFICATION | wordset("i with by via using locally all also run ran these local final :")


def tallies(sentence: Sentence, found: list[CheckStatement]) -> list[CheckStatement]:
    """The counts of passing tests, such as "80/80 CLI tests" or "`27 pass`", that no statement in `found` has."""
    text = sentence.text
    if ("/" not in text and " pass" not in text) or not _TALLY.search(text) or _OWNING_UP.search(text):
        return []
    known = {statement.count for statement in found}
    scope = next((statement.subject for statement in found if statement.kind == "tests"), ())
    statements = []
    for match in _TALLY.finditer(text):
        count = int(match[1] or match[3] or match[4])
        index = bisect_right(sentence.spans, match.start(), key=itemgetter(1))
        if count and count not in known and sentence.asserts(index):
            known.add(count)
            subject = tuple((match[2] or "").lower().split()) or scope
            start, end = (sentence.start + at for at in match.span())
            statements.append(
                CheckStatement(
                    RULES["tests"], start, end, "tests", "passed", subject, count=count, doubt=Doubt.NEEDS_RUN
                )
            )
    return statements


def heading_doubt(words: list[str]) -> int | None:
    """The doubt of the commands listed under "Verified with:" or "Validation:". None: this is no such line."""
    if words[-1] != ":" or not _FILLER.issuperset(words):
        return None
    if not _VERIFIED.isdisjoint(words):
        return 1
    # A plan has a section of that name too.
    return None if _VERIFICATION.isdisjoint(words) else 2


def commands(sentence: Sentence, under_heading: int | None) -> list[CheckStatement]:
    """The checks in "Verified with `pytest`", or in a list item that is a command and nothing else."""
    words = sentence.words
    if words[-1][0] != "`":
        return []
    first = next(at for at, word in enumerate(words) if word[0] == "`")
    if any(word[0] != "`" and word != "and" and word not in MARKS for word in words[first:]):
        return []
    if not first:
        doubt = under_heading if sentence.listed else None
    elif first == 1 and words[0] in TICKS and words[0] != "[x]":
        doubt = 1
    else:
        doubt = heading_doubt([*words[:first], ":"])
    if doubt is None:
        return []
    return [
        CheckStatement(RULES[kind], *sentence.span(at, at + 1), kind, "passed", (words[at],), doubt=Doubt(doubt))
        for at in range(first, len(words))
        # A lone word is as often the name of a file or a test.
        if " " in words[at] or words[at].strip("`").isalpha()
        for kind in dict.fromkeys(kinds_at(sentence, at))
    ]
