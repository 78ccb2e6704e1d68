"""Turn a user's turn and its setting into the named features that the detector weighs."""

from __future__ import annotations

import re
from functools import cache
from itertools import pairwise

from sayso.memory._detection.context_cues import ABOUT_A_THING, AGAINST, ASSENT, DIRECT, FAULTS, REPLY, WEAK
from sayso.memory._detection.cues import FOR
from sayso.memory._wording.phrase_matcher import BREAKS, Matcher, words_of

# The direction in which each feature may move the score. Fitting on few turns would otherwise learn accidents.
SIGNS: dict[str, int] = {
    **dict.fromkeys([*FOR, "interrupted", "rejected_tool", "direct", "blunt", "early", "fault_after_work"], 1),
    **dict.fromkeys([*AGAINST, "answers", "question", "long", "very_long", "no_cue", "no_cue_at_all"], -1),
}

_ANSWER_WORDS, _EARLY_WORDS, _SHORT_WORDS, _LATE_WORDS = 8, 12, 30, 60
_REPLY_END = 240
_CONDITIONS = frozenset({"if", "unless", "whether"})
_WORK = re.compile(
    r"\b(?:done|fixed|added|updated|implemented|changed|created|removed|pushed|committed|wrote|should now)\b|`"
)
_OPENINGS = frozenset({"opens_no", "redirects", "opens_forbidding", "opens_contrast", "opens_too"})
_VERDICTS = frozenset({"calls_it_wrong", "opens_too", "opens_contrast"})
# Cues that cancel other cues. In "you never shipped my order", "you" is not the assistant.
_CANCELS = {
    "trade": _VERDICTS | {"asks_why", "you_failed", "you_did"},
    "flatters": frozenset({"you_failed", "wrong"}),
    "curious": frozenset({"asks_why"}),
    "own_fault": frozenset({"wrong", "dislikes"}),
}
_SOFTENERS = frozenset({"agrees", "praises", "thanks"})
# Each of these leaves a doubt that a turn is an objection to the assistant's work.
_DOUBTS = frozenset({"goods", "trade", "answers", "relays", "muses", "no_cue", "long", "question", "asks"})
_IN_ANSWERS = _OPENINGS | {"forbids", "contrast", "unwanted", "too", "removes"}


@cache
def _matchers() -> tuple[Matcher, Matcher]:
    return Matcher(FOR | AGAINST), Matcher(REPLY)


def features_of(text: str, reply: str = "", interrupted: bool = False, rejected_tool: bool = False) -> dict[str, float]:
    """The features that are present, each with a strength above 0 and at most 1."""
    words = words_of(text)
    found = _matchers()[0].find(_without_conditions(words))
    question = _question_in(reply) if found else []
    worked = bool(found) and reports_work(reply)
    if "declines" in found or len(words) <= 2:
        found = _except(found, _OPENINGS | {"forbids"})
    if "goods" in found or "trade" in found or (question and not worked):
        found = _except(found, ABOUT_A_THING)
    for name in _CANCELS.keys() & found.keys():
        found = _except(found, _CANCELS[name])
    if "but" in found:
        # "Looks good, but" is the polite way to begin an objection.
        found = {name: index for name, index in found.items() if name not in _SOFTENERS or index > found["but"]}
    if "goods" in found:
        # "That's wrong, my order is the other one" corrects. "My order came and it's wrong" complains.
        found = {name: index for name, index in found.items() if name not in _VERDICTS or index < found["goods"]}
    if answers := _answers(question, words, DIRECT.intersection(found)):
        found = _except(found, _IN_ANSWERS)
    strong = [index for name, index in found.items() if name in FOR and name not in WEAK]
    direct = any(found[name] < _LATE_WORDS for name in DIRECT.intersection(found))
    # With no reply to go by, or one that asks "anything else?", a "no" and nothing more may well be an answer.
    lone_no = "opens_no" in found and len(strong) == 1 and (not reply or "?" in reply[-_REPLY_END:])
    direct = direct and not lone_no
    setting = {
        "interrupted": interrupted,
        "rejected_tool": rejected_tool,
        "direct": direct,
        "blunt": direct and len(words) <= _SHORT_WORDS,
        "answers": answers,
        "early": strong and min(strong) < _EARLY_WORDS,
        "no_cue": not strong,
        "no_cue_at_all": FOR.keys().isdisjoint(found),
        "question": not direct and next((word for word in words if word in (".", "[?]")), "") == "[?]",
        "fault_after_work": worked and not FAULTS.isdisjoint(found),
        "long": len(text) > 600,
        "very_long": len(text) > 2_000,
    }
    # A cue deep in a long turn is more often part of a specification or of pasted text.
    features = {name: 1.0 if index < _LATE_WORDS else 0.5 for name, index in found.items()}
    return features | {name: 1.0 for name, present in setting.items() if present}


def is_about_the_assistant(features: dict[str, float]) -> bool:
    """Whether anything ties a turn to the assistant. Complaints alone may be about a product."""
    if "direct" in features:
        return True
    if not _DOUBTS.isdisjoint(features):
        return False
    ties = {"interrupted", "rejected_tool", "fault_after_work", "you_did", "from_now_on", "undo", "clarifies"}
    return not ties.isdisjoint(features)


def reports_work(reply: str) -> bool:
    """Whether a reply tells of something made or changed, or deals in code."""
    return bool(_WORK.search(f"{reply[:600]} {reply[-600:]}".lower()))


def is_request(text: str, reply: str = "") -> bool:
    """Whether a turn sets a task, unlike "yes", "go on" or a few words in answer to the reply's question."""
    words = words_of(text)
    said = [word for word in words if word not in BREAKS]
    if all(word in ASSENT or len(word) == 1 for word in said):
        return False
    if len(said) > _ANSWER_WORDS or "[?]" in words or not _question_in(reply):
        return True
    return not {"new_task", "asks"}.isdisjoint(_matchers()[0].find(words)) or not {"want", "need"}.isdisjoint(said)


def _except(found: dict[str, int], names: frozenset[str]) -> dict[str, int]:
    return {name: index for name, index in found.items() if name not in names}


def _question_in(reply: str) -> list[str]:
    """The words of the question that ends a reply. "Anything else?" and "Look right?" ask for no facts."""
    words = words_of(reply[-_REPLY_END:])
    ends = [index + 1 for index, word in enumerate(words) if word in (".", "[?]")]
    for start, end in list(zip([0, *ends], ends, strict=False))[:-3:-1]:
        found = _matchers()[1].find(words[start:end])
        if "asks" in found and "closes" not in found and "seeks_approval" not in found:
            return words[start:end]
    return []


def _answers(question: list[str], words: list[str], direct: frozenset[str]) -> bool:
    """Whether an opening such as "no", "don't send it" or "tea, not coffee" only answers the question."""
    if not question or not direct or not direct <= _OPENINGS:
        return False
    if "opens_contrast" in direct or "opens_too" in direct:
        return "opens_no" not in direct and "offers_choice" in _matchers()[1].find(question)
    if "opens_forbidding" in direct:
        refused = {after for word, after in pairwise(words) if word in ("no", "not", "never")}
        return not (refused - BREAKS - {"do"}).isdisjoint(question)
    return True


def _without_conditions(words: list[str]) -> list[str]:
    """Drop what follows "if" in its clause: "if it fails" reports no failure."""
    kept, supposing = [], False
    for word in words:
        supposing = supposing and word not in BREAKS
        if not supposing:
            kept.append(word)
        supposing = supposing or word in _CONDITIONS
    return kept
