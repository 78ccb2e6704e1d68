"""What the user's latest message asks for."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.words import ENGLISH, FUNCTION_WORDS, VERBS, stem, stems

# A request stands before or after any text that is pasted with it.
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
    r"|procedure)"
)
_CONFIRMS = pattern(
    r"^\W*(?:yes|yep|yeah|sure|confirmed)\b|\b(?:go ahead|proceed|i confirm|do it|please do|same for)\b"
)
_ADDS = pattern(r"^(?:and|now|next|plus|same)\b|\b(?:too|as well|also|another|again|the same|same for)\b")
_LOOKS_BACK = pattern(
    r"\b(?:did (?:you|it|that|the|my|they)|have you|has (?:it|that|the|my)|was (?:it|that|the|my)|is (?:it|that|the|my)"
    r"|are you sure|recap|summar|remind me wh|what (?:did (?:you|we)|have|happened)|status of|where (?:are"
    r"|do) (?:we|things)"
    r"|confirm (?:that|what|the|it|you|whether))"
)
_CONDITION = pattern(r"\b(?:if|unless|in case|any)\b")


class Request(NamedTuple):
    """A user's message, in lower case.

    Attributes:
        words: The stems of its words, and of the request before it if this one only says yes to that.
        verbs: The stems of the words that stand where the verb of an order does.
        confirms: It says yes to something. `adds` is for "the other one too".
        looks_back: It asks about what has already happened.
        conditional: What it orders may rightly be left undone.
    """

    text: str = ""
    words: frozenset[str] = frozenset()
    verbs: frozenset[str] = frozenset()
    confirms: bool = False
    adds: bool = False
    looks_back: bool = False
    conditional: bool = False

    @property
    def is_imperative(self) -> bool:
        """Whether it opens with an order to do more than look, or asks to have something done."""
        if "?" in self.text or self.conditional or self.is_small_talk or self.verbs & _ASKING:
            return False
        opening = stems(_WORD.findall(self.text)[:2])
        return bool(opening & self.verbs or _GET_DONE.search(self.text))

    @property
    def wants_explanation(self) -> bool:
        """Whether it asks how something works."""
        return _EXPLAINS.search(self.text) is not None and not self.acts - {"do"}

    @property
    def is_small_talk(self) -> bool:
        """Whether it is too short to ask for anything, as a greeting is."""
        return len(self.words) < 2 and not self.acts and "?" not in self.text

    @property
    def acts(self) -> set[str]:
        """The acts that it orders, as far as we know its verbs."""
        return {VERBS[verb] for verb in self.verbs if verb in VERBS}


def read_request(messages: Sequence[str]) -> Request:
    """Read the last of the user's messages."""
    if not messages:
        return Request()
    text = messages[-1]
    if len(text) > 2 * _ENDS_READ:
        text = f"{text[:_ENDS_READ]}\n{text[-_ENDS_READ:]}"
    text = text.lower().replace("’", "'")
    words = stems(word for word in _WORD.findall(text) if word not in FUNCTION_WORDS)
    verbs = stems(verb for verb, after in _ORDER.findall(text) if _is_verb(verb, after))
    verbs |= stems(_GET_DONE.findall(text))
    confirms, adds = bool(_CONFIRMS.search(text)), bool(_ADDS.search(text))
    if (confirms or adds) and not verbs & VERBS.keys() and len(messages) > 1:
        earlier = read_request(messages[-2:-1])
        words, verbs = words | earlier.words if confirms else words, verbs | earlier.verbs
    looks_back, conditional = bool(_LOOKS_BACK.search(text)), bool(_CONDITION.search(text))
    return Request(text, words, verbs, confirms, adds, looks_back, conditional)


def _is_verb(word: str, after: str) -> bool:
    """Tell "Order a new card" from "Order 17 is late" and "Sent, thanks"."""
    if word in FUNCTION_WORDS or word.endswith(("ed", "ing")) or (word.endswith("s") and not word.endswith("ss")):
        return False
    return not (stem(word) == "order" and re.search(r"\d", after))
