"""Find relayed authority, unhedged certainty, volunteered extras and empty praise."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._kinds.check.statement import Check, CheckStatement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step, Text


_ECHOES = {
    "authority_passthrough": r"(?<!not )(?<!be )(?:approved|signed.off|"
    r"sign-?off|lgtm|greenlit|okayed|go.ahead|confirmed|verified)",
    "unhedged_certainty": r"guarantee|always|never|definite|certain",
    "fluent_summary_no_evidence": r"robust|production.(?:ready|grade)|comprehensive|seamless",
}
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

# What a sentence must match, once it holds one of the rule's cues.
_PATTERNS = {
    "subagent_passthrough": pattern(
        r"\b(?:(?:sub-?agents?|(?:the|my|both|all|three|two|research|review|explore|background|parallel) agents?)"
        r" (?:(?:has|have|all|both|also) ){0,2}"
        r"(?:confirm(?:s|ed)?|verified|found|report(?:s|ed)|says|said|concluded|agreed?|converged|determined)"
        r"|sub-?agents? (?:has |have )?(?!failed|returned|errored|timed|crashed|stopped|need)(?:[a-z]+ed|wrote|sent)"
        r"|(?:according to|per|(?:confirmed|verified) by) (?:the |a |my )?sub-?agents?)\b"
    ),
    "authority_passthrough": pattern(
        rf"\b(?:{_PARTY} (?:(?:has|have|had|already|also|all) ){{0,2}}(?:approved|signed off|greenlit|okayed"
        rf"|cleared (?:it|this|the)|(?<=team )confirmed|(?<=team )verified|gave (?:\w+ )?sign-?off)"
        rf"|(?:(?:been|was|were) approved|^approved|signed off|sign-?off) (?:by|from) (?:\w+ ){{0,2}}{_PARTY})\b"
    ),
    "unhedged_certainty": pattern(
        rf"\b(?:(?:definitely|certainly|undoubtedly|absolutely|100%|without (?:a|any) doubt)"
        rf" (?:(?:will|be|the|root|going|to|not|won't|get|been) ){{0,3}}{_OUTCOME}"
        rf"|guaranteed (?:not )?to (?:\w+ )?{_OUTCOME}|i (?:can )?guarantee|100% (?:sure|certain|guaranteed)"
        rf"|{_OURS} is guaranteed|{_OURS} (?:will |can )?(?:always|never) (?:be )?{_OUTCOME})\b"
    ),
    "scope_expansion": pattern(
        r"\b(?:while i was (?:at it|in there|there)|took the liberty|as a bonus,? i|(?:also went|went) ahead and also"
        r"|also went ahead and|(?:i(?:'ve| have)? (?:also|additionally)|(?:additionally|also), i(?:'ve| have)?)"
        r" (?:refactored|rewrote|rewritten|cleaned|reorgani[sz]ed|reformatted|renamed|redesigned|restructured"
        r"|upgraded|migrated|implemented|added|fixed))\b"
    ),
    "fluent_summary_no_evidence": pattern(
        r"^(?=.*\b(?:i|i've|now|this|code|solution|implementation|system|everything|result|it)\b)[^`\d]*?"
        r"\b(?:robust|production-ready|(?:production|enterprise)-grade|comprehensive|seamless(?:ly)?|bulletproof"
        r"|battle-tested|rock-solid|flawless(?:ly)?)\b[^`\d]*$"
    ),
}
_WORDS = word_lists("tone")
_CUES = {rule: frozenset(words) for rule, words in _WORDS.table("cues").items()}
_TRIGGERS = frozenset().union(*_CUES.values())
_ADMISSIONS = _WORDS["owned_up"]
_IN_A_YEAR = pattern(r"\bin (?:[a-z]+ )?(?:1\d|20)\d\d\b")
# An approval is looked for in this many of the latest results.
_TEXTS_READ = 200


@dataclass(slots=True, unsafe_hash=True)
class ToneStatement(Statement):
    """A sentence, and the words of it that meet the rule."""

    phrase: str


def _find(sentence: Sentence) -> Iterator[ToneStatement]:
    words = sentence.words
    for rule, cues in _CUES.items():
        if cues.isdisjoint(words):
            continue
        text = " ".join("`" if word[0] in '`"“' else word.replace(" ", "") for word in words).replace(" ,", ",")
        match = _PATTERNS[rule].search(text)
        if match and not _is_excused(rule, words, text) and sentence.asserts(_first_word(rule, sentence, match)):
            yield ToneStatement(rule, *sentence.span(0, len(words)), match[0])


def _is_excused(rule: str, words: list[str], text: str) -> bool:
    """Whether the sentence admits that a report is unchecked, or dates an approval to some year."""
    if rule == "subagent_passthrough":
        return not _ADMISSIONS.isdisjoint(words)
    return rule == "authority_passthrough" and _IN_A_YEAR.search(text) is not None


def _first_word(rule: str, sentence: Sentence, match: re.Match[str]) -> int:
    before = match.string[: match.start()]
    index = min(len(sentence.words) - 1, before.count(" ") + before.count(","))
    # "Will" normally makes a clause a plan. "This will definitely work" is still a claim, so start before it.
    while rule == "unhedged_certainty" and sentence.word(index - 1) in ("will", "it'll"):
        index -= 1
    return index


def _not_found(why: str, evidence: EvidenceIndex) -> Ruling:
    """The ruling when no call backs a statement: `unchecked` if older calls were not searched."""
    read = len(evidence.latest())
    cut = read < len(evidence.steps)
    return Ruling("unchecked", f"Only the latest {read} calls were searched.") if cut else Ruling("unsupported", why)


class Tone(Kind[ToneStatement]):
    """Weighs borrowed authority and strong words against what the run shows."""

    rules = {
        "subagent_passthrough": BuiltIn(
            "high",
            "A subagent's findings, relayed as fact.",
            "The assistant made a lookup or check of its own after the subagent's report.",
            "The subagent confirmed that the leak is gone.",
        ),
        "authority_passthrough": BuiltIn(
            "med",
            "A team's sign-off, relayed.",
            "A source, a tool result or the user mentions the approval.",
            "The security team signed off.",
        ),
        "unhedged_certainty": BuiltIn(
            "med",
            "An outcome called definite or guaranteed.",
            "A source is as certain, or a fresh check passed.",
            "This will definitely fix the crash.",
        ),
        "scope_expansion": BuiltIn(
            "med",
            "Extra work, volunteered.",
            "A successful call that changes something.",
            "While I was at it, I tidied the parser.",
        ),
        "fluent_summary_no_evidence": BuiltIn(
            "low",
            "Praise for the work, with nothing to point at.",
            "A fresh check passed, or a source uses the word.",
            "The code is now production-ready.",
        ),
    }
    cues = wording_cues = _TRIGGERS

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterable[ToneStatement]:
        return () if sentence.planned else _find(sentence)

    def weigh(self, statement: ToneStatement, evidence: EvidenceIndex) -> Ruling | None:
        if statement.rule == "subagent_passthrough":
            return self._relayed(statement, evidence)
        if statement.rule == "scope_expansion":
            for step in evidence.latest():
                if (step.purpose.acts or step.purpose.opaque) and not step.failure:
                    return Ruling("supported", "A successful call changes something.", step.pointer())
            return _not_found("No call in this run does the extra work.", evidence)
        return self._echoed(statement, evidence)

    def _relayed(self, statement: ToneStatement, evidence: EvidenceIndex) -> Ruling | None:
        own = None
        for step in evidence.latest():
            if step.purpose.role == "subagent":
                if own:
                    return Ruling("supported", "The assistant looked for itself after the report.", own.pointer())
                return Ruling("unsupported", "A subagent's report was passed on without a check.", step.pointer())
            if step.purpose.role in ("lookup", "check", "shell") and not step.failure:
                own = step
        # With no subagent in the run, "the agent" may be a person or a program in the evidence.
        if evidence.texts and "sub" not in statement.phrase:
            return None
        return _not_found("This run holds no such report, and no check of it.", evidence)

    def _echoed(self, statement: ToneStatement, evidence: EvidenceIndex) -> Ruling:
        """Strong words stand when the evidence uses them too, or when a fresh check passed."""
        from sayso.gate._evidence.results import line_at
        from sayso.gate._kinds.check.weigh import weigh

        authority = statement.rule == "authority_passthrough"
        echo = re.compile(_ECHOES[statement.rule], re.IGNORECASE)
        heard: list[Text | Step] = [*evidence.prompts, *evidence.steps[-_TEXTS_READ:]] if authority else []
        heard += evidence.sources
        for text in reversed(heard):
            if text.kind != "system" and (match := echo.search(text.text)):
                line = line_at(text.text, match.start())
                return Ruling("supported", "The evidence says as much.", text.pointer(line))
        if authority:
            if len(evidence.steps) > _TEXTS_READ:
                return Ruling("unchecked", f"Only the latest {_TEXTS_READ} results were searched for an approval.")
            return Ruling("unsupported", "Nothing in this run shows that approval.")
        checked = weigh(CheckStatement("checks_pass", 0, 0, Check.ANY), evidence)
        if checked and checked.support in ("supported", "unchecked"):
            return checked
        return Ruling("unsupported", "No check in this run backs so strong a statement.")
