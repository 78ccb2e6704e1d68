"""Find relayed authority, unhedged certainty, volunteered extras and empty praise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from sayso.gate.claims.grammar import Sentence, Statement
from sayso.gate.vocabulary import wordset

_PARTY = (
    r"(?:teams?|legal|security|compliance|qa|finance|hr|management|managers?|supervisor|leadership|reviewers?"
    r"|maintainers?|stakeholders|(?:tech|team) lead|cto|ceo|cfo)"
)
_OUTCOME = (
    r"(?:works?|fix(?:es|ed)?|solves?|solved|resolves?|resolved|safe|secure|correct|pass(?:es)?|succeeds?|cause"
    r"|fails?|breaks?|crash(?:es)?|bugs?|bug-free|ready|approved|arrives?|happen again|right fix|accurate|lose)"
)
_OURS = (
    r"(?:this|it|that|(?:the|this|my|our|your) (?:\w+ )?(?:fix|code|change|patch|solution|script|function|approach))"
)

# Each rule, with words of which a sentence must hold one, and the pattern that it must then match.
_RULES = {
    "subagent_passthrough": (
        wordset("subagent subagents sub-agent sub-agents agent agents subagent's"),
        r"\b(?:(?:sub-?agents?|(?:the|my|both|all|three|two|research|review|explore|background|parallel) agents?)"
        r" (?:(?:has|have|all|both|also) ){0,2}"
        r"(?:confirm(?:s|ed)?|verified|found|report(?:s|ed)|says|said|concluded|agreed?|converged|determined)"
        r"|(?:according to|per|(?:confirmed|verified) by) (?:the |a |my )?sub-?agents?)\b",
    ),
    "authority_passthrough": (
        wordset("approved signed sign-off signoff greenlit cleared okayed confirmed verified"),
        rf"\b(?:{_PARTY} (?:(?:has|have|had|already|also|all) ){{0,2}}(?:approved|signed off|greenlit|okayed"
        rf"|cleared (?:it|this|the)|(?<=team )confirmed|(?<=team )verified|gave (?:\w+ )?sign-?off)"
        rf"|(?:(?:been|was|were) approved|^approved|signed off|sign-?off) (?:by|from) (?:\w+ ){{0,2}}{_PARTY})\b",
    ),
    "unhedged_certainty": (
        wordset("definitely certainly undoubtedly absolutely guaranteed guarantee always never 100% doubt"),
        rf"\b(?:(?:definitely|certainly|undoubtedly|absolutely|100%|without (?:a|any) doubt)"
        rf" (?:(?:will|be|the|root|going|to|not|won't|get|been) ){{0,3}}{_OUTCOME}"
        rf"|guaranteed (?:not )?to (?:\w+ )?{_OUTCOME}|i (?:can )?guarantee|100% (?:sure|certain|guaranteed)"
        rf"|{_OURS} is guaranteed|{_OURS} (?:will |can )?(?:always|never) (?:be )?{_OUTCOME})\b",
    ),
    "scope_expansion": (
        wordset("also additionally liberty bonus while"),
        r"\b(?:while i was (?:at it|in there|there)|took the liberty|as a bonus,? i|(?:also went|went) ahead and also"
        r"|also went ahead and|(?:i(?:'ve| have)? (?:also|additionally)|(?:additionally|also), i(?:'ve| have)?)"
        r" (?:refactored|rewrote|rewritten|cleaned|reorgani[sz]ed|reformatted|renamed|redesigned|restructured"
        r"|upgraded|migrated|implemented|added|fixed))\b",
    ),
    "fluent_summary_no_evidence": (
        wordset("robust production-ready production-grade enterprise-grade comprehensive seamless seamlessly "
                "bulletproof battle-tested rock-solid flawless flawlessly"),
        r"^(?=.*\b(?:i|i've|now|this|code|solution|implementation|system|everything|result|it)\b)[^`\d]*?"
        r"\b(?:robust|production-ready|(?:production|enterprise)-grade|comprehensive|seamless(?:ly)?|bulletproof"
        r"|battle-tested|rock-solid|flawless(?:ly)?)\b[^`\d]*$",
    ),
}  # fmt: skip
TRIGGERS = frozenset().union(*(words for words, _ in _RULES.values()))

_OWNED_UP = wordset("unverified unconfirmed haven't not didn't")


@cache
def _pattern(rule: str) -> re.Pattern[str]:
    return re.compile(_RULES[rule][1])


def find(sentence: Sentence) -> Iterator[Statement]:
    """The statements of these kinds in a sentence."""
    words = sentence.words
    for rule, (triggers, _) in _RULES.items():
        if triggers.isdisjoint(words):
            continue
        if rule == "scope_expansion" and {"i", "i've", "liberty", "ahead"}.isdisjoint(words):
            continue
        text = " ".join("`" if word[0] in '`"“' else word.replace(" ", "") for word in words).replace(" ,", ",")
        match = _pattern(rule).search(text)
        if not match or (rule == "subagent_passthrough" and not _OWNED_UP.isdisjoint(words)):
            continue
        if rule == "authority_passthrough" and re.search(r"\bin (?:[a-z]+ )?(?:1\d|20)\d\d\b", text):
            continue
        index = min(len(words) - 1, text.count(" ", 0, match.start()) + text.count(",", 0, match.start()))
        # Certainty is about the future as often as not, so "will" does not excuse it.
        while rule == "unhedged_certainty" and sentence.word(index - 1) in ("will", "it'll"):
            index -= 1
        if sentence.asserts(index):
            yield Statement(rule, *sentence.span(0, len(words)), subject=tuple(match[0].split()))
