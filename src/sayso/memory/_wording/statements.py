"""Find what is meant to last in a user's turn, and tell its kind."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from sayso.memory._records import Kind
from sayso.memory._wording.classifier import scores_of
from sayso.memory._wording.keywords import is_latin
from sayso.memory._wording.periods import lifetime_of, without_period
from sayso.memory._wording.phrase_matcher import BREAKS, word_set, words_of
from sayso.memory._wording.stance import stance_of
from sayso.memory._wording.vocabulary import vocabulary

# Past this length a turn is mostly a specification or pasted text, whose "always" is not about the user.
SHORT_TURN_CHARS, _BRIEF_CHARS = 700, 250
# The lowest probabilities at which a statement becomes active, and at which it waits for review.
SURE, LIKELY = 0.65, 0.4
_IN_A_LONG_TURN, _HINT, _STANDING = 0.99, 0.2, 0.55
_CLEARLY, _FEW_STEMS = 0.9, 3
_REASON_WORDS = 4
_READ_CHARS, _SENTENCE_CHARS = 4_000, 400

_NOT_OWN = re.compile(r"```.*?(?:```|\Z)|<(\w{1,40})(?: [^<>\n]{0,300})?>.*?</\1>|^ {0,8}>[^\n]*", re.S | re.M)
_QUOTED_SPEECH = re.compile(r"\b(?:says?|said|saying|reads?|writes?|wrote),? [\"'“‘][^\n]{1,400}")
_INJECTED = re.compile(
    r"^[ \t]{0,8}<([a-z]+[-_][\w-]{1,40}|system|context|instructions?|documents?|reminder)"
    r"(?: [^<>\n]{0,300})?>.*?(?:</\1>|\Z)",
    re.S | re.M,
)
# Not `sayso._sentences`: the classifier was fitted to these cuts, which also take the number off a list item.
_SENTENCE_END = re.compile(
    r"(?<!\b[A-Z][a-z]\.)(?<!\b[A-Z]\.)(?<!Mrs\.)(?<!Prof\.)(?<!\.\w\.)(?<=[.!?])\s+|\n+|(?<=[。！？])"
)
_BUT_LATER = re.compile(r",? but (?=from now on|going forward|in (?:the )?future|normally|usually|always)", re.I)
_STATE_PREFIX = re.compile(r"\ACurrent state:\n.*?\nCurrent message:\n", re.S)
_DETERMINERS = frozenset({"the", "this", "that", "these", "those", "it", "them", "a", "an", "yet", "anything"})
_REFERRING = frozenset({"them", "there", "accordingly"})
# A correction made of these alone says that something is wrong, and not what.
_EMPTY = word_set(
    "a actually again all already also am an and any are argh ask asked at bad be broke broken but can change changed "
    "come completely correct damn did do does doing either error errors exactly fail failed failing fails false ffs "
    "fix fixed for fuck get getting good got happening happens has have help here hmm hold i incorrect is issue it "
    "just like look looks luck me mean meant mistake need no not nothing now of oh ok okay on one please problem quite "
    "really redo result retry revert right said same see seeing seem seems seriously so sorry still stop sure that the "
    "there these they thing this those to told totally true try ugh undo wait want wanted was well were what why will "
    "work worked working works worse wrong wtf yet you your"
)


class LastingStatement(NamedTuple):
    """A user's words that are meant to last. It is not `sure` if it may be a mere request."""

    text: str
    sure: bool


def own_words(text: str) -> str:
    """A turn without what a harness put into it."""
    text = _INJECTED.sub("", _STATE_PREFIX.sub("", text)).strip()
    return "" if text[:100].lower().startswith(vocabulary().harness) else text


def sentences_in(text: str) -> list[str]:
    """The user's own sentences: not code, a quotation, or the material of a task."""
    said = _without_quoted_task(_QUOTED_SPEECH.sub("", _NOT_OWN.sub("\n", text[:_READ_CHARS])))
    return [
        part.strip()
        for part in _SENTENCE_END.split(_BUT_LATER.sub("\n", said))
        if 0 < len(part.strip()) <= _SENTENCE_CHARS
    ]


def statements_in(text: str) -> list[LastingStatement]:
    """Each preference in a turn, with the sentence beside it where it cannot be understood alone."""
    sentences, is_short = sentences_in(text), len(text) <= SHORT_TURN_CHARS
    likely = LIKELY if is_short else _IN_A_LONG_TURN
    sure = SURE if len(text) <= _BRIEF_CHARS else _IN_A_LONG_TURN
    found: list[LastingStatement] = []
    lead = ""
    for before, sentence, after in zip(["", *sentences], sentences, [*sentences[1:], ""], strict=False):
        whole, lead = f"{lead} {sentence}".strip(), ""
        stance, score = stance_of(whole), max(_lasting(whole), _lasting(sentence))
        # "I've changed my mind. Use my card."
        announces = "change" in stance.cues or ("lasting" in stance.cues and not stance.phrases)
        if announces and after and _lasting(after) >= _HINT:
            lead = whole
        elif score >= likely and (stance.phrases or (announces and before)):
            # "Use the side door. Remember that." and "I opened an account at Gray's. Timber comes from them."
            refers = not stance.phrases or not _REFERRING.isdisjoint(words_of(sentence))
            if refers and whole == sentence and before and _lasting(before):
                whole, found = f"{before} {whole}", [one for one in found if one.text != before]
            found.append(LastingStatement(whole, is_short and score >= sure))
    # Beside a rule, a few words such as "Texts get buried" are its reason.
    rules = [one for one in found if len(one.text.split()) > _REASON_WORDS or _lasting(one.text) >= _CLEARLY]
    return rules or found


def kind_of(text: str) -> Kind:
    """The kind of a statement that is known to be a correction or a preference."""
    if is_partly_one_off(text) and not lifetime_of(text) and not is_rule(text):
        return "one_off"
    return "standing" if _is_about_manner(without_period(text)) else "topical"


def is_partly_one_off(text: str) -> bool:
    cues = stance_of(text).cues
    return "one_off" in cues and "no_exception" not in cues


@lru_cache(maxsize=1024)
def is_rule(text: str) -> bool:
    """Whether a text states a preference, and so is understood without the task that it was said in."""
    return any(one.sure for one in statements_in(text))


def is_personal(prompt: str) -> bool:
    """False for a prompt that asks for knowledge or for a text, and says nothing of the user."""
    cues = vocabulary().cues.find(words_of(prompt))
    return "personal" in cues or "for_knowledge" not in cues


def has_content(text: str) -> bool:
    """Whether a correction says anything that a later prompt could use. "Still broken" does not."""
    words = [word for word in words_of(text) if word not in BREAKS]
    # With no words of its own, the text is all code or quotation, and that is what it has to say.
    return not _EMPTY.issuperset(words) if words else any(map(str.isalnum, text[:1000]))


def has_lesson(text: str) -> bool:
    """Whether a correction says anything for later. "Still broken" and "no, the second one" do not."""
    stance = stance_of(text)
    words, known = [word for word in words_of(text) if word not in BREAKS], vocabulary()
    telling = set(words) - known.plain - known.negators
    is_vague = len(telling) < 2 < len(words) and "instruction" not in stance.cues and is_latin(text) and "`" not in text
    return has_content(text) and (
        not (is_vague or "pointing" in stance.cues) or is_rule(text) or "change" in stance.cues
    )


def _lasting(sentence: str) -> float:
    """How likely it is that a sentence is meant to last. Where the user says so, or says not, that decides."""
    asks, cues = sentence.endswith(("?", "？")), stance_of(sentence).cues
    if any(cue in sentence.lower() for cue in vocabulary().lasting_elsewhere):
        return float(not asks)
    if lifetime_of(sentence):
        return float(not asks and not cues.isdisjoint(("general", "lasting", "for_a_while")))
    if (
        is_partly_one_off(sentence)
        or "complaint" in cues
        or ("momentary" in cues and "lasting" not in cues)
        or not is_latin(sentence)
    ):
        return 0.0
    if not asks and _is_plainly_a_rule(sentence):
        return 1.0
    return 0.0 if "question" in cues else scores_of(sentence).lasting


def _is_plainly_a_rule(sentence: str) -> bool:
    stance = stance_of(sentence)
    cues = stance.cues
    is_general = len(stance.stems) > 1 and _DETERMINERS.isdisjoint(words_of(sentence))
    return (
        (not cues.isdisjoint(("lasting", "name")) and "never mind" not in sentence.lower())
        or ("taste" in cues and "particular" not in cues)
        or ("prohibition" in cues and is_general and scores_of(sentence).lasting >= _HINT)
        or (_is_only_manner(sentence) and ("instruction" in cues or scores_of(sentence).lasting >= _HINT))
    )


def _is_about_manner(text: str) -> bool:
    """A standing rule goes into every prompt, so a score alone is not enough."""
    if len(text) > _SENTENCE_CHARS or not is_latin(text) or "allerg" in text.lower():
        return False
    if not (stance := stance_of(text)).cues.isdisjoint(("name", "any_subject")) or _is_only_manner(text):
        return True
    names_a_manner = not vocabulary().manners.isdisjoint(stance.choices)
    # The more things it names, the more likely it is about one of them.
    has_anchor = names_a_manner or ("manner" in stance.cues and len(stance.stems) <= _FEW_STEMS and is_rule(text))
    return has_anchor and scores_of(text).standing >= (_STANDING if not stance.conditions else _CLEARLY)


def _is_only_manner(text: str) -> bool:
    """Whether it speaks of nothing else, as "Don't use emojis" does. "Make it shorter" is about one answer."""
    stance, known = stance_of(text), vocabulary()
    values = {value for group in known.manners for value, _ in stance.choices.get(group, ())}
    others = [one for one in stance.stems - values - known.of_manner if not one.isdigit()]
    is_only = len(others) <= _FEW_STEMS if "your_answers" in stance.cues else bool(values) and not others
    return is_only and known.pointers.isdisjoint(words_of(text))


def _without_quoted_task(text: str) -> str:
    """What follows "Translate this:" is material, and may say anything."""
    for colon in re.finditer(r":\s", text):
        lead = _SENTENCE_END.split(text[max(0, colon.start() - 200) : colon.start()])[-1]
        cues = stance_of(lead).cues
        if "quoting" in cues and cues.isdisjoint(("lasting", "change")):
            return text[: colon.start()]
    return text
