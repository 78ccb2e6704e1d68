"""What a statement wants and what it refuses."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from sayso.memory._wording.keywords import stem
from sayso.memory._wording.phrase_matcher import BREAKS, words_of
from sayso.memory._wording.vocabulary import STEM_CHARS, vocabulary

# Each of these phrases is read as the words on its right.
_REWRITES = [
    (re.compile(rf"\b(?:{phrases})\b"), words)
    for phrases, words in {
        "instead of|rather than|as opposed to": ", no",
        "changed? (?:my|of) mind|(?:keep|bear) in mind|never ?mind|do not forget|no matter": ",",
        "^no(?= (?:i|we|you|use|please|always|do|it|that|just)\\b)": ",",
        "no longer|used to": "not",
        "can not stand|leave (?:out|off)|gave up|given up|done with|(?:stay|steer|keep) (?:away|clear)|no more": "no",
    }.items()
]
_SPELT = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve", "twenty", "thirty"]
_COMPARING = re.compile(r"\b(prefer [^.,]{1,60}?) (?:over|to)(?= (?!be|have|get|use|see|keep))")
_MOVING = re.compile(r"\b(?:switch|mov|chang|migrat|go|went)\w{0,3} (?:\w+ ){0,2}from ([^.,]{1,40}?) to\b")
# "You used npm" and "why do you ask?" tell what the assistant did, and not what the user wants.
_REPORT = re.compile(
    r"(?:^|(?<=[.,] ))(?:why |you (?!should|must|can|may|need|have to|are (?:free|allowed)|do not (?:need|have)))[^.,]*"
)
# "Never refund without asking" asks to be asked. It does not refuse refunds.
_ONLY_WITH = re.compile(r"\b(?:never|not) ((?:\w+ ){1,10})(?:without|unless|until)\b")
_PLACE = re.compile(r" (?:in|on) ((?:\w+ ){1,3})\.$")
_NAMING = re.compile(
    r"\b(?:call(?:ing|s)? me|be called|address(?:ing)? me as|refer(?:ring)? to me as|my name is|(?:go|going) by)\b"
)
_AMOUNT = re.compile(
    r"(?P<lead>[$€£]|\b(?:at|under|over|below|above|than|before|after|max|to|is|net|size) )?(?<![\w.:-])"
    rf"(?P<number>\d[\d.,:]{{0,12}}|(?:{'|'.join(_SPELT)})\b) ?(?P<unit>%|[a-z]{{1,20}})?"
)
_TARGET = re.compile(r"(.{1,200}) (to|with|in|by|via|through|from) (.{1,60})")
_LENGTH_LIMIT = re.compile(rf"\b(?:\d+|one|{'|'.join(_SPELT)}) (?:sentences?|words|lines?)\b")
_PLACES = frozenset({"in", "on", "at"})
_JOINS = frozenset({"and", "or", "nor"})


class Phrase(NamedTuple):
    """The stems of one thing that is wanted or refused. It is `listed` if "and" or "or" joins it to another."""

    stems: tuple[str, ...]
    wanted: bool
    listed: bool


@dataclass(frozen=True)
class Stance:
    """What one text wants and refuses.

    Attributes:
        conditions: The stems that say when it applies.
        amounts: Each number that measures something, by its unit. An id or a version is none.
        choices: For each group of values that exclude each other, those that it names and whether they are wanted.
        target: If it ends by saying where or how, as "ship pallets with Geodis" does: the words before, and that one.
        place: The stems of a last phrase such as "in my recipes".
    """

    cues: frozenset[str]
    phrases: tuple[Phrase, ...]
    stems: frozenset[str]
    conditions: frozenset[str]
    numbers: tuple[str, ...]
    amounts: dict[str, str]
    choices: dict[str, frozenset[tuple[str, bool]]]
    target: tuple[tuple[str, ...], str] | None
    place: frozenset[str]

    def side(self, *, wanted: bool) -> frozenset[str]:
        """The stems of all that is wanted, or of all that is refused."""
        return frozenset(one for phrase in self.phrases if phrase.wanted is wanted for one in phrase.stems)


class _Word(NamedTuple):
    text: str
    wanted: bool
    clause: int
    part: int
    role: str


@lru_cache(maxsize=2048)
def stance_of(text: str) -> Stance:
    known, plain_words = vocabulary(), words_of(text)
    line = _MOVING.sub(r", no \1 ,", _COMPARING.sub(r"\1 , no", " ".join(plain_words)))
    for phrase, replacement in _REWRITES:
        line = phrase.sub(replacement, line)
    line = _ONLY_WITH.sub(r"when \1,", _REPORT.sub("", line))
    place = found[1].split() if (found := _PLACE.search(line)) else []
    words = list(_read(_NAMING.sub("@name", line).split()))
    choices: dict[str, set[tuple[str, bool]]] = {}
    for word in words:
        listed = known.manner.get(word.text) or known.alternatives.get(stem(word.text))
        if choice := ("name", word.text) if word.role == "name" else listed:
            choices.setdefault(choice[0], set()).add((choice[1], word.wanted))
    if _LENGTH_LIMIT.search(line):
        choices.setdefault("length", {("short", True)})
    return Stance(
        frozenset(known.cues.find(plain_words)),
        tuple(_phrases(words)),
        frozenset(one for word in words for one in _stems(word)),
        frozenset(one for word in words if word.role == "condition" for one in _stems(word)),
        tuple(number for word in words for number in re.findall(r"\d+", word.text)),
        {_unit_of(found): found["number"] for found in _AMOUNT.finditer(text[:1_000].lower()) if _unit_of(found)},
        {group: frozenset(values) for group, values in choices.items()},
        _target_in(line),
        frozenset(one for word in words if word.text in place for one in _stems(word)),
    )


def _target_in(line: str) -> tuple[tuple[str, ...], str] | None:
    known = vocabulary()
    for clause in reversed(re.split(r" (?:[.,]|unless|please|from now on)(?= |$)", line)):
        if (found := _TARGET.fullmatch(clause.strip())) and known.negators.isdisjoint(clause.split()):
            frame, value = (
                [stem(word) for word in part.split() if word not in known.plain] for part in found.group(1, 3)
            )
            return ((*frame, found[2]), value[0]) if frame and 0 < len(value) <= 2 else None
    return None


def _unit_of(amount: re.Match[str]) -> str:
    lead, unit = amount["lead"] or "", amount["unit"] or ""
    if unit in ("am", "pm") or ":" in amount["number"]:
        return "time"
    return (
        "bare"
        if lead[:1] in ("$", "€", "£") or (lead and unit in vocabulary().plain | {""})
        else stem(unit) * (unit not in vocabulary().plain)
    )


def _read(tokens: list[str]) -> Iterator[_Word]:
    """The words that carry meaning, each with its side."""
    known = vocabulary()
    wanted, clause, part, role = True, 0, 0, ""
    for at, token in enumerate(tokens):
        if (token in _JOINS and tokens[at + 1 : at + 2] not in (["always"], ["never"], ["do"], ["i"], ["please"])) or (
            token == "," and _goes_on_listing(tokens[at + 1 :])
        ):
            part += 1
        elif token in BREAKS or token in _JOINS or token in ("but", "because", "so", "just"):
            wanted, clause, role = True, clause + 1, ""
        elif token in known.negators:
            wanted, part, role = not wanted, part + 1, "verb" if token in known.before_verbs else ""
        elif token in known.conditions or token == "@name" or (token in _PLACES and tokens[at - 1] == "not"):
            role = "name" if token == "@name" else "condition"
        else:
            if token not in known.plain:
                yield _Word(token, wanted, clause, part, role)
            role = "" if role == "verb" and token not in ("ever", "to", "even") else role


def _goes_on_listing(rest: list[str]) -> bool:
    """Whether a comma is followed by more of a list, as in "no nuts, dairy or eggs"."""
    if rest[:1] in (["and"], ["or"]):
        return vocabulary().plain.isdisjoint(rest[1:2]) and vocabulary().negators.isdisjoint(rest[1:2])
    item = next((at for at, token in enumerate(rest[:4]) if token in _JOINS or token == ","), None)
    is_bare = item is not None and vocabulary().plain.isdisjoint(rest[:item])
    return is_bare and vocabulary().negators.isdisjoint(rest[:item]) and not _JOINS.isdisjoint(rest[1:8])


def _phrases(words: list[_Word]) -> Iterator[Phrase]:
    for (_, wanted), side in groupby(words, lambda word: (word.clause, word.wanted)):
        parts = [list(part) for _, part in groupby(side, lambda word: word.part)]
        for part in parts:
            thing = [word for word in part if word.role in ("", "name")] or [w for w in part if w.role == "verb"]
            if thing:
                yield Phrase(tuple(one for word in thing for one in _stems(word)), wanted, len(parts) > 1)


def _stems(word: _Word) -> list[str]:
    """A word for a manner stands for its value, so that "brief" is "short"."""
    found = vocabulary().manner.get(word.text)
    return [found[1]] if found else [stem(part)[:STEM_CHARS] for part in word.text.split("-")]
