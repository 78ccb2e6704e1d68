"""Find the word in a tool's description that shows that it changes something."""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import dropwhile

from sayso.gate._data import word_lists
from sayso.gate._english.grammar import DETERMINERS, NEGATIONS
from sayso.gate._english.words import FUNCTION_WORDS, stem, stems
from sayso.gate._tools.safety.safe_names import may_act, surely_acts

_WORDS = word_lists("safety")
_TOOLS = word_lists("tools")
_LEAD_IN, _SEARCHES = _TOOLS["lead_in"], stems(_WORDS["searches"])
_LOOKING = stems(_TOOLS["lookup_verbs"] | _TOOLS["describing_verbs"] | _WORDS["more_looking"])
_OBJECTS = DETERMINERS | _WORDS["objects"]
_JOINS, _TOOLS_OWN = _WORDS["before_a_verb"], _WORDS["describing"]
_CHARS_READ = 2000

_SECTION = re.compile(r"\n *(?:(?:Parameters|Args|Arguments|Returns|Examples?|Raises):|:param\b).*(?:\n *\S.*)*")
_SENTENCE_END = re.compile(r"[.;:!]\s|\n\s*[\n*-]|\s[-—–]\s|[()]")
_PASSIVE = re.compile(
    r"\b(?:will be|(?:is|are) (?:also|then|automatically)) (\w+ed|sent)\b"
    r"|\b(?:is|are) (marked|charged|billed|deleted|consumed)\b"
)
_ENDINGS = (("s$", ""), ("es$", ""), ("ies$", "y"), ("ing$", ""), ("ing$", "e"), (r"(.)\1ing$", r"\1"))


@lru_cache(maxsize=1024)
def admitted_effect(description: str, allowed: frozenset[str] = frozenset()) -> str | None:
    """The first word that says that the tool acts, other than the `allowed` verbs, or None."""
    prose = _SECTION.sub("", description[:_CHARS_READ]).lower()
    for number, sentence in enumerate(_SENTENCE_END.split(prose)):
        words: list[str] = re.findall(r"[a-z]+(?:'t)?|[,/]", sentence)
        if "undone" in words:
            return "undone"
        words = words[: next((at for at, word in enumerate(words) if word in NEGATIONS or "'" in word), None)]
        for at, word in enumerate(words):
            verb = _base(word)
            if word in _WORDS["warnings"] or (verb not in allowed and _is_its_verb(words, at, verb, number == 0)):
                return word
        if number == 0 and (found := _unknown_opening(words, allowed)):
            return found
        passive = _PASSIVE.search(" ".join(words))
        if passive and (found := passive[1] or passive[2]) not in _WORDS["passives"]:
            return found
    return None


def _unknown_opening(words: list[str], allowed: frozenset[str]) -> str | None:
    """The opening verb of a sentence such as "Requests a refill", if no word in it is a verb of looking."""
    opening = list(dropwhile(_LEAD_IN.__contains__, words))[:2]
    if len(opening) < 2 or opening[1] not in _OBJECTS or opening[0] in FUNCTION_WORDS:
        return None
    looks = stem(opening[0]) in _LOOKING | stems(allowed) or not _SEARCHES.isdisjoint(stems(words))
    return None if looks else opening[0]


def _base(word: str) -> str:
    """The base form of an action verb ("sends" gives "send"), or the word itself."""
    forms = [re.sub(ending, base, word) for ending, base in _ENDINGS]
    return next(filter(may_act, forms), word)


def _is_its_verb(words: list[str], at: int, verb: str, is_first_sentence: bool) -> bool:
    """Whether a word says what the tool does, and is neither a noun nor advice to the model."""
    if verb in _TOOLS_OWN or not may_act(verb):
        return False
    word, before, after = words[at], "".join(words[at - 1 : at]), "".join(words[at + 1 : at + 2])
    opens = _LEAD_IN.issuperset(words[:at]) and before not in ("a", "an", "the")
    if word == verb and not is_first_sentence and before not in ("will", "also", "can", "may") and not (opens and at):
        return False
    if not opens and before not in _JOINS:
        return word.endswith("s") and surely_acts(verb) and after in ("a", "an", "the", "it", "them")
    if after in _OBJECTS:
        return True
    if word.endswith("ing"):
        return False
    # "Lists orders and updates" ends in a noun, and "Sets status" opens with a verb.
    is_noun = not opens and word != verb and after in ("", ",", "for", "of", "from", "and", "or")
    return (surely_acts(verb) and not is_noun) or (opens and word != verb and after not in ("", ",", "and", "of"))
