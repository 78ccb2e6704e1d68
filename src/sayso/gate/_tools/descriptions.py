"""What a tool does according to its description. Only the verbs and their objects count."""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from sayso.gate._cache import pattern
from sayso.gate._data import word_lists
from sayso.gate._english.grammar import DETERMINERS, is_negation
from sayso.gate._english.words import FUNCTION_WORDS, THINGS, VERBS, is_verb, stem, stems

_WORDS = word_lists("tools")
_LEAD_IN = _WORDS["lead_in"]
_LOOKING = stems(_WORDS["lookup_verbs"] | _WORDS["describing_verbs"])
_JOINS = frozenset({"and", "or", "then", ",", "/"})
_BEFORE_A_VERB = _JOINS | {"also", "optionally", "automatically", "immediately"}
_CHARS_READ = 600

_SIGNATURE = pattern(r"\A[\w.-]+\(.*?\)(?: -> [^\n]*?)?(?:\n| - )")
_SECTION = pattern(r"\n\s*(?:Parameters|Args|Arguments|Returns|Examples?|Raises|:param)\b[: ]*(?:\n|\w+:)")
_SENTENCE_END = pattern(r"[.;!]\s|\n\s*\n|: | [-—–] ")
_WORD = pattern(r"[a-z]+(?:'t)?|[,/]")
_QUOTED = pattern(r"""['"]([a-z]{3,20})['"]""")
_PASSIVE = pattern(r"\b(?:is|are|will be|gets?) (?:also |then |automatically )?([a-z]+ed|sent)\b")
_READ_ONLY = pattern(
    r"read.only|(?:changes|modifies|writes) nothing|makes no changes|no side.effects|(?:does not|doesn't"
    r"|never) (?:modify|change|write) any"
)


class Description(NamedTuple):
    """What a description says, as stems.

    Attributes:
        looks: It says that the tool only reads.
        verbs: The verbs of its first sentence that has any.
        side_verbs: What later sentences say that the tool also does.
        nouns: The other words of its first sentence.
    """

    looks: bool = False
    verbs: frozenset[str] = frozenset()
    side_verbs: frozenset[str] = frozenset()
    nouns: frozenset[str] = frozenset()


@lru_cache(maxsize=2048)
def read_description(text: str) -> Description:
    """Read a description, without the signature that a framework prepends or a docstring's sections."""
    prose = _SECTION.split(_SIGNATURE.sub("", text.strip()[:5000]), maxsplit=1)[0][:_CHARS_READ].lower()
    sentences = [_WORD.findall(sentence) for sentence in _SENTENCE_END.split(prose)]
    clauses = [verbs for words in sentences if (verbs := _verbs(words))]
    nouns = stems(set(sentences[0]) - FUNCTION_WORDS - _LEAD_IN - _JOINS)
    read_only = _READ_ONLY.search(prose) is not None
    if read_only or not clauses:
        return Description(read_only, nouns=nouns)
    acting = frozenset(clauses[0]) - _LOOKING
    if not acting:
        return Description(True, frozenset(clauses[0]), nouns=nouns)
    later = {verb for verbs in clauses[1:] for verb in verbs} - _LOOKING
    quoted = stems(_QUOTED.findall(prose) + _PASSIVE.findall(prose)) & VERBS.keys()
    return Description(False, acting, frozenset(later | quoted), nouns - acting)


def _verbs(words: list[str]) -> list[str]:
    """The stems of a sentence's opening verb and of the verbs joined to it, up to any negation."""
    end = next((at for at, word in enumerate(words) if is_negation(word)), len(words))
    first = next((at for at in range(end) if words[at] not in _LEAD_IN), end)
    if first == end or (first and words[first - 1] in ("a", "an", "the")) or not _opens_as_verb(words[first:]):
        return []
    joined = [at for at in range(first + 2, end) if _is_joined(words, at, first)]
    return [stem(words[at]) for at in (first, *joined)]


def _opens_as_verb(words: list[str]) -> bool:
    """Whether the first word is a verb: it is in "Refund an order", and not in "Refund policy for orders"."""
    verb, after = stem(words[0]), "".join(words[1:2])
    if words[0] in FUNCTION_WORDS or words[0] in ("do", "does", "must", "only"):
        return False
    if verb in _LOOKING or after in DETERMINERS or after in ("and", "or", "/", "one", "on", "off"):
        return True
    ends_in_s = words[0].endswith("s")
    return (ends_in_s or verb not in THINGS) if verb in VERBS else (ends_in_s and after.endswith("s"))


def _is_joined(words: list[str], at: int, first: int) -> bool:
    """Whether a word is a further verb, as in "Cancels an order and refunds it", and not a further noun."""
    word, before, after = words[at], words[at - 1], "".join(words[at + 1 : at + 2])
    if before not in _BEFORE_A_VERB or word in FUNCTION_WORDS:
        return False
    if word.endswith("s") != words[first].endswith("s") and not word.endswith("ing"):
        return False
    known = is_verb(word) and stem(word) not in THINGS and stem(words[first]) not in _LOOKING
    return after in DETERMINERS or at - 2 == first or known
