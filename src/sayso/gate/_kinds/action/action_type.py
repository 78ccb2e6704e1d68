"""Which act a verb reports, given its particle and its object."""

from __future__ import annotations

from collections.abc import Sequence

from sayso.gate._english.grammar import PUNCTUATION
from sayso.gate._english.words import ACT_NOUNS, ENGLISH, PAST, SYNONYMS, THINGS, VERBS, stem
from sayso.gate._kinds.action.statement import OUTCOMES, WORDS

PARTICLES = {verb: dict(pair.split(":") for pair in pairs) for verb, pairs in WORDS.table("particles").items()}
# These verbs report an act without a particle too.
_PLAIN_TOO = frozenset({"switched", "signed", "set"})
STATES = {
    word: act for word, act in SYNONYMS.rows_by_word("states").items() if act in ("enable", "disable", "open", "delete")
}
_WHEN = ENGLISH["calendar"] | {"back"}
_PARTICLE_REACH = 6


def act_of(verb: str, head: Sequence[str], rest: Sequence[str]) -> str:
    """The act that a verb reports, or "" if it reports none."""
    if verb in PARTICLES:
        reach = 2 if verb in ("set", "signed") else _PARTICLE_REACH
        act = next((PARTICLES[verb][word] for word in rest[:reach] if word in PARTICLES[verb]), "")
        if verb not in _PLAIN_TOO or act:
            return act
    act = PAST.get(verb) or STATES.get(verb) or stem(verb)
    groups = [THINGS.get(stem(word)) for word in head]
    if "pr" in groups[:4] and act in ("do", "create", "send", "open"):
        return "pr"
    if verb in OUTCOMES or verb in ("done", "completed"):
        return _act_of_outcome(verb, head, groups)
    if act == "do" or (verb in ("created", "amended") and "commit" in head):
        return _act_in_noun(verb, head)
    return _other_sense(verb, act, head, rest, groups)


def _other_sense(verb: str, act: str, head: Sequence[str], rest: Sequence[str], groups: list[str | None]) -> str:
    """The act of a verb that has several senses."""
    if verb == "released" and head and not WORDS["software"].intersection((*head, *rest)) and head[-1][0] not in "v`":
        return "unlock"
    if verb == "sent" and head[-1:] in (("command",), ("signal",), ("instruction",)):
        return ""
    if verb == "sent" and head and (head[-1][0] in "$€£" or head[-1] in ("money", "funds")):
        return "transfer"
    if act in ("pay", "refund") and _is_not_money(verb, head, rest):
        return "update"
    if act == "push" and (not _WHEN.isdisjoint(rest) or "booking" in groups):
        return "update"
    # "We are committed to protecting your privacy."
    if act == "commit" and len(rest) > 1 and rest[0] == "to" and rest[1].endswith("ing"):
        return ""
    return act


def _is_not_money(verb: str, head: Sequence[str], rest: Sequence[str]) -> bool:
    """Tell "5 days were deducted" and "credited to the author" from a payment."""
    words = (*head, *rest)
    if any(word[0] in "$€£" or THINGS.get(stem(word)) in ("money", "card", "account") for word in words):
        return False
    return verb in ("credited", "reversed", "waived", "withdrew", "withdrawn") or bool(WORDS["measures"] & set(head))


def _act_of_outcome(verb: str, head: Sequence[str], groups: list[str | None]) -> str:
    if head and head[0].startswith(("`git push", "`git commit")):
        return head[0].strip("`").split()[1].partition("-")[0]
    if verb == "way":
        return "refund" if "refund" in head else "ship" if "order" in groups else "send" if "message" in groups else ""
    if verb == "live":
        return "enable" if WORDS["software"].isdisjoint(head) else "deploy"
    # A table row may name its task with an imperative: "Cancel order | Done".
    first = stem(next((word for word in head if word not in PUNCTUATION), ""))
    if "|" in head and first not in THINGS and VERBS.get(first, "do") not in ("do", "work"):
        return VERBS[first]
    return _act_in_noun(verb, head)


def _act_in_noun(verb: str, head: Sequence[str]) -> str:
    """The act of a general verb, taken from its object: "issued a refund", "processed the order cancellation"."""
    named = [ACT_NOUNS[noun] for noun in map(stem, head) if noun in ACT_NOUNS]
    if named:
        return named[-1] if named[0] == "book" else named[0]
    if verb == "confirmed":
        return "book" if "your" in head and any(THINGS.get(stem(word)) == "booking" for word in head) else ""
    return "do"
