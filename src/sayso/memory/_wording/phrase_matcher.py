"""Find phrases in a turn, word by word and in one pass. Nothing backtracks, and only a turn's two ends are read.

A pattern is a row of slots with spaces between them:

    a|b    either word            a|b?   the same, or nothing
    _      any one word           *      up to three words
    -ed    a word with that ending; also -ing
    .      the end of a sentence  ,      a pause           [?]    a question mark
    ^      first slot only: the start of a clause
    ^^     first slot only: the start of the turn

Words are in lower case with contractions spelt out, so "Don't" and "dont" are both `do not`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from itertools import product


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# People put their own words before or after what they paste.
_HEAD, _TAIL = 700, 250
_SCAN = 8_000

_PASTED = re.compile(r"^[ \t]{0,8}(?:[>$|⎿│]|at \S+ \(|File \").*$", re.MULTILINE)
_LITERAL = re.compile(r"`[^`\n]{1,200}`|https?://\S+|[\"“][^\"“”\n]{12,200}[\"”]")
_TOKEN = re.compile(r"\w+(?:['./-]\w+)*|[.!?;\n,:—–]|(?<= )-(?= )")
_MARKS = {".": ".", "!": ".", ";": ".", "\n": ".", "?": "[?]", ",": ",", ":": ",", "—": ",", "–": ",", "-": ","}
BREAKS = frozenset({".", "[?]", ","})
# These open a clause without using up its start: "ok but please stop" still starts with "stop".
_FILLERS = word_set("ah also and but eh er hey hm hmm hmmm just oh ok okay please so sorry uh um umm well yeah")
_JOINS = frozenset({"but", "please"})

_NEGATED = word_set("are could did do does had has have is should was were would")
_SPELLINGS: dict[str, list[str]] = {
    **{verb + ending: [verb, "not"] for verb in _NEGATED for ending in ("n't", "nt")},
    **{
        word: spelt.split()
        for spelt, words in {
            "can not": "can't cant cannot",
            "will not": "won't wont",
            "is not": "ain't",
            "that is": "thats",
            "it is": "it's",
            "what is": "whats",
            "there is": "theres",
            "you are": "youre",
            "i am": "im",
            "i have": "ive",
            "let us": "let's lets",
            "you": "u",
            "your": "ur",
            "please": "pls plz",
            "thanks": "thx ty",
            "no": "nope nah noo nooo",
        }.items()
        for word in words.split()
    },
}
_ENDINGS = {"s": "is", "re": "are", "ve": "have", "ll": "will", "d": "would", "m": "am"}
_SUBJECTS = frozenset({"i", "you", "we", "they", "that", "there", "what", "here", "where", "who", "this", "it"})


def words_of(text: str) -> list[str]:
    """The person's own words at the two ends of a turn, without code, links and quoted text. It ends with a stop."""
    if len(text) > 2 * _SCAN:
        ending = text[-_TAIL:].rpartition("```")[2]
        text = f"{_prose(text[:_SCAN])}\n{ending}"
    else:
        text = _prose(text)
    if len(text) > _HEAD + _TAIL:
        text = f"{text[:_HEAD]}\n{text[-_TAIL:].partition(' ')[2]}"
    text = _LITERAL.sub(" literal ", _PASTED.sub("", text.replace("’", "'").replace("‘", "'"))).lower()
    words: list[str] = []
    for token in _TOKEN.findall(text + "\n"):
        if mark := _MARKS.get(token):
            if words and words[-1] not in BREAKS:
                words.append(mark)
            elif words and words[-1] == ",":
                words[-1] = mark
        elif token in _SPELLINGS:
            words += _SPELLINGS[token]
        elif "'" in token and (parts := token.partition("'"))[0] in _SUBJECTS and parts[2] in _ENDINGS:
            words += parts[0], _ENDINGS[parts[2]]
        else:
            words.append(token)
    return words


def _prose(text: str) -> str:
    return "\n".join(text.split("```")[::2]).strip()


class _Node:
    __slots__ = ("by_slot", "by_word", "names")

    def __init__(self) -> None:
        self.by_slot: dict[str, _Node] = {}
        self.by_word: dict[str, list[_Node]] = {}
        self.names: set[str] = set()

    def child(self, slot: str) -> _Node:
        if slot not in self.by_slot:
            node = self.by_slot[slot] = _Node()
            for word in slot.split("|"):
                self.by_word.setdefault(word, []).append(node)
        return self.by_slot[slot]


class Matcher:
    """Named groups of patterns, held in one tree."""

    def __init__(self, groups: Mapping[str, Iterable[str]]) -> None:
        self._anywhere, self._clause, self._turn = _Node(), _Node(), _Node()
        for name, patterns in groups.items():
            for pattern in patterns:
                self._add(name, pattern.split())

    def _add(self, name: str, slots: list[str]) -> None:
        root = {"^": self._clause, "^^": self._turn}.get(slots[0], self._anywhere)
        for row in product(*map(_readings, slots if root is self._anywhere else slots[1:])):
            node = root
            for reading in row:
                for slot in reading:
                    node = node.child(slot)
            node.names.add(name)

    def find(self, words: list[str]) -> dict[str, int]:
        """The name of each group that matches, and the index of the word that ends its first match."""
        found: dict[str, int] = {}
        live: list[_Node] = []
        turn_start = clause_start = True
        for index, word in enumerate(words):
            live.append(self._anywhere)
            if clause_start:
                live.append(self._clause)
            if turn_start:
                live.append(self._turn)
            is_break = word in BREAKS
            keys = (word,) if is_break else _keys(word)
            following: list[_Node] = []
            for node in live:
                for key in keys:
                    if key in node.by_word:
                        following += node.by_word[key]
            for node in following:
                for name in node.names:
                    found.setdefault(name, index)
            live = following
            turn_start = turn_start and (is_break or word in _FILLERS)
            clause_start = is_break or word in _JOINS or (clause_start and word in _FILLERS)
        return found


def _keys(word: str) -> tuple[str, ...]:
    if word.endswith("ed") and not word.endswith("eed") and len(word) > 3:
        return word, "_", "-ed"
    if word.endswith("ing") and not word.endswith("thing") and len(word) > 4:
        return word, "_", "-ing"
    return word, "_"


def _readings(slot: str) -> list[tuple[str, ...]]:
    if slot == "*":
        return [("_",) * count for count in range(4)]
    return [(), (slot[:-1],)] if slot.endswith("?") else [(slot,)]
