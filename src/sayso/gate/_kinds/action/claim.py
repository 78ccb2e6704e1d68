"""An action statement, prepared for comparison with calls."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate._cache import lazy
from sayso.gate._english.words import (
    ACT_NOUNS,
    ENGLISH,
    NUMBER_WORDS,
    PAST,
    SYNONYMS,
    THINGS,
    VERBS,
    content_stems,
    stem,
    stems,
    stems_of,
)
from sayso.gate._evidence import provenance
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step
from sayso.gate._kinds.action.action_type import STATES
from sayso.gate._kinds.action.statement import OUTCOMES, WORDS, ActionStatement
from sayso.gate._verdict import Ruling

VAGUE_WORDS = stems(WORDS["bland"] | NUMBER_WORDS.keys() | {"s"})
_NOT_NAMES = ENGLISH["calendar"] | {"dr", "mr", "mrs", "ms", "prof"}
_WAYS = {"enable": "on", "disable": "off"}
_REVERSING = ("un", "de", "dis")
# Stems that share this many first letters count as one word, as "reconcile" and "reconciliation" do.
_SAME_START = 6


def _opposites() -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for one, others in SYNONYMS.table("opposites").items():
        for other in others:
            left, right = (word if word in PAST.values() else stem(word) for word in (one, other))
            found.setdefault(left, set()).add(right)
            found.setdefault(right, set()).add(left)
    return found


_OPPOSITES = _opposites()


def naming_stems(words: Iterable[str]) -> frozenset[str]:
    return content_stems(words) - VAGUE_WORDS


def share_a_word(some: Iterable[str], others: Iterable[str]) -> bool:
    starts = {word[:_SAME_START] for word in others}
    return any(word[:_SAME_START] in starts for word in some)


class ActionClaim:
    """One `ActionStatement` beside the evidence, with its words reduced to stems.

    Attributes:
        reach: How many of the latest calls are searched.
        root: The stem of the verb.
        is_light: The verb means little without its object or particle, as "issued" and "turned" do.
        is_known: The verb is in the word lists.
        verbs: The act, and `root` unless the verb is light.
        head: The stems that name the thing.
        words: The stems of the whole clause.
        groups: The groups of `THINGS` that the head belongs to.
        files: The base names of the files that it mentions.
    """

    def __init__(self, statement: ActionStatement, evidence: EvidenceIndex, reach: int) -> None:
        self.statement, self.evidence, self.act, self.reach = statement, evidence, statement.act, reach
        self.root = stem(statement.verb)
        self.is_light = PAST.get(statement.verb) == "do" or statement.verb in (*OUTCOMES, *STATES, "turned", "switched")
        self.is_known = statement.verb in PAST or self.act != self.root
        self.verbs = {self.act} if self.is_light else {self.act, self.root}
        self.head = naming_stems(statement.head)
        if self.is_light and self.act in ("update", "cancel", "delete"):
            # "The modification is complete" says no more than "it was modified".
            self.head = frozenset(word for word in self.head if ACT_NOUNS.get(word) != self.act)
        self.words = naming_stems(statement.thing + statement.rest)
        self.groups = {THINGS[word] for word in self.head if word in THINGS}
        self.files = [
            name.rpartition("/")[2] for name in statement.identifiers if re.fullmatch(r"[^@]+\.[a-z]{1,5}", name)
        ]
        self._about: dict[int, frozenset[str]] = {}

    @lazy
    def opposites(self) -> set[str]:
        """The acts and verbs that undo this one, or do it the other way."""
        found = {other for verb in (*self.verbs, self.root) for other in _OPPOSITES.get(verb, ())}
        found |= {prefix + self.root for prefix in _REVERSING}
        found |= {self.root.removeprefix(prefix) for prefix in _REVERSING if len(self.root) > len(prefix) + 3}
        if self.statement.verb.startswith("un") and not self.is_known:
            found.add("enable")
        return found - self.verbs

    @lazy
    def names(self) -> list[str]:
        """The names of people, places and things that the user used too."""
        users = " ".join(text[:2000] for text in self.evidence.user_texts(10)).lower()
        names = (name.removesuffix("'s") for name in self.statement.names if name not in _NOT_NAMES)
        return [name for name in names if name.isalpha() and name in users]

    @lazy
    def requested(self) -> bool:
        request = self.evidence.request
        if self.act == "do":
            return share_a_word(self.head, request.verbs) or self.root in request.verbs
        way = _WAYS.get(self.act)
        if way and re.search(rf"(?:turn|switch|shut|power)\b.*\b{way}\b|\b{way}[.! ]*$", request.text):
            return not request.looks_back
        return not self.verbs.isdisjoint(request.verbs | request.acts)

    def beyond_reach(self) -> Ruling | None:
        """An `unchecked` ruling if the run has calls beyond `reach`, or None."""
        note = f"Only the latest {self.reach:,} calls were searched for an action."
        return Ruling("unchecked", note) if len(self.evidence.steps) > self.reach else None

    def records(self, step: Step) -> str:
        """What earlier results say of the things that a call names, in lower case."""
        return "\n".join(provenance.records_of(step, self.evidence)).lower()

    def about(self, step: Step) -> frozenset[str]:
        """The stems of a call, its result, and the records of the things that it names."""
        if step.index not in self._about:
            records = set(provenance.records_of(step, self.evidence))
            self._about[step.index] = step.argument_stems.union(step.result_stems, *map(stems_of, records))
        return self._about[step.index]


def act_of_word(word: str) -> str | None:
    return STATES.get(word) or VERBS.get(stem(word))
