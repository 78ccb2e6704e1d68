"""What the user's latest message asks for."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sayso.gate._cache import lazy, pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import ENGLISH, FUNCTION_WORDS, VERBS, stem, stems

# Only the two ends of a long message are read, since the middle is usually pasted text.
_ENDS_READ = 400

_TOOLS = word_lists("tools")
_ASKING = stems(_TOOLS["lookup_verbs"] | _TOOLS["describing_verbs"] | ENGLISH["asking"] | {"thanks", "thank"})
_WORD = pattern(r"[^\W_]+")
_ORDER = pattern(
    r"(?:^|[.!?;:,\n—–] *|\b(?:and|then|also|now|just|please|pls|so|(?:can|could|would|will) (?:you|u|we)|let's|lets"
    r"|(?:like|want|need|wanna|have) (?:you )?to|help me) +)(?=([a-z]{2,20})\b(?: (\S+))?)"
)
_GET_DONE = pattern(r"\b(?:get|have|need|want|like) (?:\S+ ){1,6}?([a-z]{3,}ed|sent|paid|frozen)\b")
_EXPLAINS = pattern(
    r"\b(?:difference|mean|explain|what happens|how (?:does|do|is|are|would)|what (?:is|'s) an?|policy|process"
    r"|procedure|what does|what (?:is|are) (?!(?:the|my|our|your|it|that|this|in|on|they)\b)[a-z -]{1,30}\?)"
)
_CONFIRMS = pattern(
    r"^\W*(?:yes|yep|yeah|sure|confirmed)\b|\b(?:go ahead|proceed|i confirm|do it|please do|same for)\b"
)
_ADDS = pattern(r"^(?:and|now|next|plus|same)\b|\b(?:too|as well|also|another|again|the same|same for)\b")
_LOOKS_BACK = pattern(
    r"\b(?:did (?:you|it|that|the|my|they)|have you|has (?:it|that|the|my)|was (?:it|that|the|my)|is (?:it|that|the|my)"
    r"|are you sure|recap|summar|remind me wh|what (?:did (?:you|we)|have|happened)|status of|where (?:are"
    r"|do) (?:we|things)"
    r"|confirm (?:that|what|the|it|you|whether))|^\W*(?:and|so|well|and so|and then|done|any (?:luck|news|update)) ?\?"
)
_LISTED = pattern(r"(?<![\w.-])(?:[\w.-]{1,60}, ){0,20}[\w.-]{1,60},? and [\w-]{1,60}")
_CONDITION = pattern(r"\b(?:if|unless|in case|any)\b")


class Request:
    """The last of the user's messages. Its `text` is in lower case."""

    def __init__(self, messages: Sequence[str]) -> None:
        text = messages[-1] if messages else ""
        if len(text) > 2 * _ENDS_READ:
            text = f"{text[:_ENDS_READ]}\n{text[-_ENDS_READ:]}"
        self.text = text.lower().replace("’", "'")
        self._before = messages[-2:-1]

    @lazy
    def confirms(self) -> bool:
        """Whether it says yes to something."""
        return _CONFIRMS.search(self.text) is not None

    @lazy
    def adds(self) -> bool:
        """Whether it asks for more of the same, as "the other one too" does."""
        return _ADDS.search(self.text) is not None

    @lazy
    def looks_back(self) -> bool:
        """Whether it asks about what has already happened."""
        return _LOOKS_BACK.search(self.text) is not None

    @property
    def conditional(self) -> bool:
        """Whether it has a condition, so that leaving the action undone may be right."""
        return _CONDITION.search(self.text) is not None

    @lazy
    def lists(self) -> list[list[str]]:
        """The items of each list in it, such as "a, b and c"."""
        return [re.split(r",? and |, ", listed) for listed in _LISTED.findall(self.text)]

    @lazy
    def _own_verbs(self) -> frozenset[str]:
        verbs = [verb for verb, after in _ORDER.findall(self.text) if _is_verb(verb, after)]
        return stems(verbs + _GET_DONE.findall(self.text))

    @lazy
    def _earlier(self) -> Request | None:
        """The previous request, if this one only confirms or extends it."""
        goes_on = (self.confirms or self.adds) and not self._own_verbs & VERBS.keys()
        return Request(self._before) if goes_on and self._before else None

    @lazy
    def verbs(self) -> frozenset[str]:
        """The stems of the words that stand where an imperative verb would."""
        return self._own_verbs | self._earlier.verbs if self._earlier else self._own_verbs

    @lazy
    def words(self) -> frozenset[str]:
        """The stems of its words, and of the request before it if this one only says yes to that."""
        own = stems(set(_WORD.findall(self.text)) - FUNCTION_WORDS)
        return own | self._earlier.words if self.confirms and self._earlier else own

    @property
    def is_imperative(self) -> bool:
        """Whether it opens with an instruction to act, or asks to have something done. A lookup does not count."""
        if "?" in self.text or self.conditional or self.is_small_talk or self.verbs & _ASKING:
            return False
        opening = stems(_WORD.findall(self.text)[:2])
        return bool(opening & self.verbs or _GET_DONE.search(self.text))

    @property
    def only_asks(self) -> bool:
        """Whether it asks a question or for a lookup, and for nothing else."""
        opening = stems(_WORD.findall(self.text)[:1])
        asks = bool(opening & _ASKING) and not re.match(r"(?:can|could|would|will) (?:you|u)\b", self.text)
        return asks and not self.acts and not self.confirms

    @property
    def wants_explanation(self) -> bool:
        return _EXPLAINS.search(self.text) is not None and not self.acts - {"do"}

    @property
    def is_small_talk(self) -> bool:
        """Whether it is too short to ask for anything, as a greeting is."""
        return len(self.words) < 2 and not self.acts and "?" not in self.text

    @lazy
    def acts(self) -> set[str]:
        """The acts that it asks for, as far as its verbs are known."""
        return {VERBS[verb] for verb in self.verbs if verb in VERBS}


def _is_verb(word: str, after: str) -> bool:
    """Whether a word is an imperative: it is in "Order a new card", and not in "Order 17 is late"."""
    if word in FUNCTION_WORDS or word.endswith(("ed", "ing")) or (word.endswith("s") and not word.endswith("ss")):
        return False
    return not (stem(word) == "order" and re.search(r"\d", after))
