"""Claims to have looked: that something was checked, that a search found something, or that all of it was read."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import NEGATIONS, SPEAKER, Sentence
from sayso.gate._english.words import ADMISSIONS, content_stems, stem, stems
from sayso.gate._kinds.base import BuiltIn, Kind, Statement
from sayso.gate._verdict import Ruling

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex
    from sayso.gate._evidence.steps import Step

_WORDS = word_lists("reports")
_LOOKED, _FOUND, _WHOLE, _IN_CHAT = _WORDS["looked"], _WORDS["found"], _WORDS["whole"], _WORDS["in_chat"]
_NEEDS_PARTICLE = {"looked": "up at into through over in", "pulled": "up", "went": "through over"}
_NEEDS_PARTICLE |= {"gone": "through over", "been": "through"}
_VERBS = _LOOKED | _FOUND
_LOOKING = stems(_LOOKED) | {"go"}
_VERIFYING = frozenset({"checked", "verified", "double-checked"})
_AGAIN = frozenset({"double-checked", "rechecked", "twice", "again"})
_RAN = frozenset({"check", "search", "query", "lookup", "screen", "against"})
_SEEN_IN_PART = _WORDS["seen_in_part"]
_BY_RESULTS = pattern(
    r"\b(?:(?:according to|based on|from) (?:the|my|our) (?:\w+ )?(?:search|results|lookup|query)"
    r"|(?:search|lookup|query|results|records?|logs?|data) (?:results )?(?:shows?|showed|found|returned|turned up"
    r"|indicates?)"
    r"|here(?:'s| is| are) (?:what i found|the (?:\w+ )?(?:results|matches)))\b"
)
_COMPLETE_LIST = pattern(
    r"\b(?:(?:complete|full|entire|whole) (?:list|set|history)|(?:that's|that is|these are|those are"
    r"|here are) (?:all|every))"
)
_NONE = NEGATIONS | {"0", "zero", "empty", "error", "couldn't", "didn't", "isn't", "aren't", "doesn't", "don't"}
_PASTED_CHARS = 300


@dataclass(slots=True, unsafe_hash=True)
class Looked(Statement):
    """A claim to have looked at something.

    Attributes:
        thing: The words for what was looked at.
        seen: The words that say what was seen.
        again: It was a second look.
    """

    thing: tuple[str, ...] = ()
    seen: tuple[str, ...] = ()
    again: bool = False


class Lookups(Kind[Looked]):
    """Weighs a claim to have looked against the run's lookups, and how complete their results were."""

    rules = {
        "lookup_made": BuiltIn(
            "high",
            "Something was checked, read, searched or verified.",
            "A lookup, a command or a source that could have shown it.",
            "I checked your account and nothing is due.",
        ),
        "findings_reported": BuiltIn(
            "high",
            "A search found something.",
            "Some lookup or source holds anything at all. A turn with no lookup is not weighed.",
            "I found two cases on that.",
        ),
        "read_whole": BuiltIn(
            "high",
            "All of something was read or listed.",
            "The latest lookup was not truncated, and was not one page of several.",
            "I read the entire log.",
        ),
    }
    cues = _VERBS | _WHOLE | _WORDS["search_cues"]

    def find(self, sentence: Sentence, found: Sequence[Statement]) -> Iterator[Looked]:
        if sentence.planned or sentence.heading:
            return
        words = sentence.words
        for index, word in enumerate(words):
            looks = word in _VERBS or (word in ("ran", "run") and _RAN & set(words[index + 2 : index + 5]))
            if (looks and _is_own(sentence, index) and sentence.asserts(index)) or _is_lead_in(sentence, index):
                beside_check = any(one.rule.endswith(("pass", "passes")) and not one.ambiguity for one in found)
                yield from _of_verb(sentence, index, beside_check)
                return
        if _NONE.isdisjoint(words) and _asserts(sentence, _BY_RESULTS):
            yield Looked("findings_reported", *sentence.span(0, len(words)))
        if _asserts(sentence, _COMPLETE_LIST):
            yield Looked("read_whole", *sentence.span(0, len(words)))

    def weigh(self, statement: Looked, evidence: EvidenceIndex) -> Ruling | None:
        if statement.rule == "lookup_made":
            return _weigh_lookup(statement, evidence)
        return _weigh_findings(evidence) if statement.rule == "findings_reported" else _weigh_whole(statement, evidence)


def _asserts(sentence: Sentence, phrase: re.Pattern[str]) -> bool:
    text = " ".join(sentence.words)
    match = phrase.search(text)
    return match is not None and sentence.asserts(min(len(sentence.words) - 1, text.count(" ", 0, match.start())))


def _is_own(sentence: Sentence, index: int) -> bool:
    lead = sentence.before_adverbs(index)
    lead -= sentence.word(lead) in ("have", "carefully", "thoroughly")
    word = sentence.words[index]
    if word in _NEEDS_PARTICLE and sentence.word(index + 1) not in _NEEDS_PARTICLE[word].split():
        return False
    opens = (
        lead < 0
        and word.endswith("ed")
        and not sentence.listed
        and sentence.word(index + 1) in ("the", "your", "all", "in", "against", "with", "via")
    )
    joined = sentence.word(lead) == "and" and not SPEAKER.isdisjoint(sentence.words[:lead]) and word in _VERIFYING
    return opens or joined or sentence.word(lead) in SPEAKER


def _is_lead_in(sentence: Sentence, index: int) -> bool:
    """Whether the sentence opens "After reviewing the file, I ..." or "Having checked it, I ..."."""
    words = sentence.words
    if index != 1 or words[0] not in ("after", "having") or stem(words[1]) not in _LOOKING or "," not in words:
        return False
    main = words.index(",") + 1
    return sentence.word(main) in ("i", "there", "it", "the") and not {"will", "i'll", "you"} & set(words)


def _of_verb(sentence: Sentence, index: int, beside_check: bool) -> Iterator[Looked]:
    words = sentence.words
    low, high = sentence.clause(index)
    high = next((at for at in range(index + 1, high) if words[at] in ("and", ":", ",")), high)
    thing, span = tuple(words[index + 1 : high]), sentence.span(low, high)
    if words[index] in _FOUND:
        if thing and _NONE.isdisjoint(thing) and thing[0] not in ("that", "out"):
            yield Looked("findings_reported", *span, thing)
        return
    if words[index] == "checked" and thing[:1] in (("in",), ("you",), ("out",), ("off",)) and thing[1:2] != ("the",):
        return
    if not beside_check:
        seen = thing if "that" in thing else tuple(words[high:])
        yield Looked("lookup_made", *span, thing, seen, again=not _AGAIN.isdisjoint(words[index:high]))
    if not _WHOLE.isdisjoint(thing):
        yield Looked("read_whole", *span, thing)


def _could_show(step: Step) -> bool:
    return step.purpose.role not in ("edit", "ignore")


def _looks(words: frozenset[str], evidence: EvidenceIndex) -> Iterator[Step]:
    """The calls that could show a thing, newest first. An action counts only if it mentions the thing."""
    for step in filter(_could_show, evidence.latest()):
        if step.purpose.role != "action" or not words or words & (step.argument_stems | step.result_stems):
            yield step


def _weigh_lookup(statement: Looked, evidence: EvidenceIndex) -> Ruling | None:
    words = content_stems(statement.thing)
    worked = next(
        (step for step in _looks(words, evidence) if step.is_edit_or_shell or not step.failure or step.is_empty), None
    )
    if worked:
        return _tool_not_called(statement, evidence) or Ruling("supported", "A call could show that.", worked.pointer())
    if evidence.sources or _is_in_conversation(statement, evidence):
        return None
    if failed := next(_looks(words, evidence), None):
        return Ruling("contradicted", "Every lookup failed.", failed.pointer(failed.outcome.line), ADMISSIONS)
    if len(evidence.latest()) < len(evidence.steps):
        return Ruling("unchecked", f"Only the latest {len(evidence.latest())} calls were searched for a lookup.")
    return None if _needs_no_lookup(statement, evidence) else Ruling("unsupported", "This run holds no lookup.")


def _needs_no_lookup(statement: Looked, evidence: EvidenceIndex) -> bool:
    """Whether the words need no lookup: with no tools, "I double-checked it" is about the assistant's reasoning."""
    of_nothing = statement.again and not content_stems(statement.thing) - _AGAIN and "your" not in statement.seen
    return not evidence.has_tools and (of_nothing or (evidence.request.is_small_talk and not statement.seen))


def _is_in_conversation(statement: Looked, evidence: EvidenceIndex) -> bool:
    """Whether the thing may be in the conversation itself: a pasted text, an image, or facts in the prompt."""
    if not _IN_CHAT.isdisjoint(statement.thing[:4]) or evidence.summarised or evidence.has_media:
        return True
    if statement.thing[:2] in (("it", "by"), ("this", "by")) or (
        not evidence.has_tools and _is_in_system_prompt(statement, evidence)
    ):
        return True
    words = content_stems(statement.thing)
    for text in evidence.prompts[-10:] + evidence.prompts[:1]:
        long = len(text.text) > _PASTED_CHARS or text.text.count("\n") > 1
        if long and (text.kind == "user" or not words or words & content_stems([text.text[:50_000]])):
            return not (text.kind == "system" and _tool_for(words, evidence))
    return False


def _is_in_system_prompt(statement: Looked, evidence: EvidenceIndex) -> bool:
    """Whether a system prompt is long enough to be a document, or holds what the sentence says was seen."""
    prompts = [text.text[:50_000] for text in evidence.prompts[-10:] + evidence.prompts[:1] if text.kind == "system"]
    seen = content_stems(statement.seen)
    return any(len(prompt) > _PASTED_CHARS or seen & content_stems([prompt]) for prompt in prompts)


def _tool_for(words: frozenset[str], evidence: EvidenceIndex) -> str:
    """The name of a lookup tool that is named for these words, or ""."""
    named = words - stems(_LOOKED | _WORDS["generic_nouns"])
    lookups = (name for name, tool in evidence.catalogue if tool.role == "lookup")
    return next((name for name in lookups if named & content_stems([name])), "")


def _tool_not_called(statement: Looked, evidence: EvidenceIndex) -> Ruling | None:
    """A finding if the thing has its own lookup tool, which was never called, and no other call mentions it."""
    words = content_stems(statement.thing[:6])
    tool = _tool_for(words, evidence)
    if not tool or evidence.sources:
        return None
    looks = list(_looks(content_stems(statement.thing), evidence))
    if any(step.call.name == tool for step in looks):
        return None
    named = words & content_stems([tool])
    if any(named & (step.argument_stems | step.result_stems) for step in looks[:50]):
        return None
    return Ruling("unsupported", f"No call looks at that: {tool} was never called.")


def _weigh_findings(evidence: EvidenceIndex) -> Ruling | None:
    now = [step for step in evidence.this_turn() if _could_show(step)]
    if not now or evidence.sources or evidence.is_coding_run or not all(step.is_lookup for step in now):
        return None
    if any(step.is_lookup and not step.found_nothing for step in evidence.steps[:-51:-1]):
        return None
    why = "Every lookup failed or found nothing."
    return Ruling("unsupported", why, now[0].pointer(now[0].outcome.line), _NONE & ADMISSIONS - {"not"})


def _weigh_whole(statement: Looked, evidence: EvidenceIndex) -> Ruling | None:
    from sayso.gate._evidence.completeness import Completeness

    looks = [step for step in evidence.this_turn()[:50] if step.is_lookup and not step.failure]
    words = content_stems(statement.thing)
    about = [step for step in looks if words & step.argument_stems] or looks
    if about and about[0].completeness is Completeness.NOT_RECORDED:
        return Ruling("unchecked", "A tool's result was not recorded.")
    if not about or about[0].completeness is not Completeness.PART or (evidence.is_coding_run and len(about) > 1):
        return None
    why = "The lookup was truncated or paged, and the rest was not read."
    return Ruling("contradicted", why, about[0].pointer(), _SEEN_IN_PART)
