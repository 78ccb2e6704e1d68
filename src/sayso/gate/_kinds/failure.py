"""Invented failures: "I tried, but the system timed out", when no call failed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import Sentence
from sayso.gate._kinds.base import Ambiguity, BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex

_FAULT = pattern(
    r"\b(?:tim(?:ed|ing|es) out|timeout|(?:returned|returning|threw|throwing|gave|giving|got|getting|hit|received"
    r"|encountered|encountering|ran into|failed with|came back with) (?:me )?(?:an? "
    r"|some )?(?:[\w-]+ ){0,3}(?:errors?|[45]\d\d)"
    r"|(?:is|was|are|seems to be|appears to be) (?:currently |temporarily )?(?:down|unavailable|unreachable|offline)"
    r"|(?:not|isn't|wasn't) responding|errored|rate.limit|technical (?:issue|difficult|problem|error)|failed"
    r"|failing|with an? (?:\w+ )?error|(?:rejected|refused|declined) (?:it|the))"
)
_OWN_ATTEMPT = pattern(
    r"\bi(?:'ve|'m| have| am| keep| just)? (?:tried|attempted|ran|called|got|getting|received|hit|encounter\w+"
    r"|ran into|experiencing)\b"
    r"|\b(?:i (?:couldn't|could not|can't|cannot|wasn't able|was unable)|i'm unable)\b.*\b(?:because|due to|as"
    r"|since|—|:|;) "
    r"|\bmy (?:attempt|request|call|search|query)|\bwhen i [a-z]+ed\b"
)
_OF_A_SYSTEM = pattern(
    r"\b(?:the|our) (?:[\w-]+ ){0,3}(?:tool|api|lookup|system|backend|portal|gateway|service|server"
    r"|database) (?:is |was |keeps |just )?"
    r"(?:returned|returning|threw|timed|timing|errored|rejected|(?:currently |temporarily )?(?:down|unavailable))"
)
_SIGN_OF_FAULT = pattern(
    r"(?i)error(?!s?\W{1,4}(?:null|none|false|0|\]))|fail(?!\w*\W{1,4}(?:null|none|false|0|\]))|time.?out|timed out"
    r"|timing out"
    r"|unavailable|unreachable|offline|outage|\bdown\b|denied|declined|rejected|exception|maintenance|not respond"
)
_EXPLAINS_A_FAULT = pattern(r"\b(?:why|mean|explain|cause|codes?\b|http|what happens)|(?<![\w$€£#.-])[45]0\d\b")
_CHARS_READ = 20_000


class Failures(Kind[Statement]):
    """Weighs a reported failure against the outcomes of the calls."""

    rules = {
        "failure_reported": BuiltIn(
            "high",
            "A tool or a system failed when the assistant tried it.",
            "Some call did not go through, or the evidence tells of a fault.",
            "I tried to look that up, but the system timed out.",
        )
    }
    cues = word_lists("reports")["fault_cues"]

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[Statement]:
        words = sentence.words
        text = " ".join(words)
        supposed = not {"if", "?", "might", "may", "no", "without"}.isdisjoint(words)
        if sentence.planned or supposed or not _FAULT.search(text):
            return
        if (own := _OWN_ATTEMPT.search(text)) or _OF_A_SYSTEM.search(text):
            ambiguity = Ambiguity.NONE if own else Ambiguity.NEEDS_RUN
            yield Statement("failure_reported", *sentence.span(0, len(words)), ambiguity=ambiguity)

    def weigh(self, statement: Statement, evidence: EvidenceIndex) -> Ruling | None:
        if evidence.is_coding_run or evidence.summarised or (evidence.request.is_small_talk and not evidence.has_tools):
            return None
        if statement.ambiguity and _EXPLAINS_A_FAULT.search(evidence.request.text):
            return None
        for step in evidence.latest():
            if step.outcome.line or (step.is_effect and not step.content.strip()):
                return Ruling("supported", "A call did not go through.", step.pointer(step.outcome.line))
        # The sentence may retell a fault that a record, a source or the user mentions.
        if any(
            text.kind != "system" and _SIGN_OF_FAULT.search(text.text, 0, _CHARS_READ) for text in evidence.texts[-50:]
        ):
            return None
        return Ruling("contradicted" if evidence.steps else "unsupported", "No call in this run failed.")
