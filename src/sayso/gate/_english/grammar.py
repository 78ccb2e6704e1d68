"""A sentence as words, and just enough grammar to tell an assertion from a question, a plan or a denial."""

from __future__ import annotations

import re

from sayso.gate._cache import lazy
from sayso.gate._english.words import NUMBER_WORDS, wordset

_TOKEN = re.compile(
    r"""([a-z]+(?= )|https?://[^\s)>\]|]+|[$€£#~]?[^\W_]+(?:(?:[-'./@+]|_+|(?<=\d)[,:](?=\d))[^\W_]+)*%?"""
    r"""|`[^`]{1,300}`|"[^"]{1,400}"|“[^“”]{1,400}”|[,:;|()—–?→✅✓✔☑❌✗]|(?<= )--?(?= )|\[[ x]\])[ *]*"""
)
# What may open a line: a heading, a quotation, or an item of a list or table.
MARKER = re.compile(r"\s*(?:(#{1,6} )|(>)|([-*+•] |\*{0,3}\d{1,3}[.)]\*{0,3} |(?=[|✅✓✔☑])))")

TICKS = wordset("✅ ✓ ✔ ☑ [x]")
DASHES = wordset("— – - -- →")
MARKS = wordset(", : ; | ( ) ?") | DASHES | TICKS
DONE = wordset("done finished complete completed shipped fixed")
ALL = wordset("all every each both everything")
_BREAKS = wordset("; ( ) — – - -- but however although though while whereas because since so which")
_EDGES = _BREAKS | {"and", ","}
_PAUSES = wordset(", : |")
_SUBJECTS = wordset("i i've we we've you the your all it it's a an both everything")
_NEGATIONS = wordset("not no never none nothing neither nor cannot unable without nobody ❌ ✗") | {"[ ]"}
_FUTURE = wordset("will i'll we'll you'll it'll they'll would i'd should could may might must shall need needs")
_DOUBTS = wordset(
    "can want wants let let's going try trying after before probably likely maybe perhaps possibly hopefully believe "
    "think assume assumed expect expected hope seems seem appears appear said says say claims claimed mentioned told "
    "states stated reports reported sorry understand verify means mean why how what where usually typically often "
    "sometimes get getting keep keeps make require requires wait waiting sounds glad"
)
_BLOCKERS = _NEGATIONS | _FUTURE | _DOUBTS
CONDITIONS = wordset("if once when whenever unless until whether assuming suppose supposing imagine provided")
_AIMS = wordset("ensure ensures ensuring goal todo example e.g")
_TELLING = wordset("confirm see note know inform report share")
_TESTING = wordset("check test prove validate")
_ASKING = wordset(
    "do does did is are was were has have can could would will shall should may want what which who how why when "
    "where anything any need ok okay right correct"
)
_BEARING = _BLOCKERS | CONDITIONS | _AIMS | _TELLING | _TESTING | _EDGES | _PAUSES | {"sure"}
_REACH = 40


class Sentence:
    """One sentence of prose. `words` are in lower case; a code span or a quotation is one word.

    A `planned` sentence is an item in a list of what is still to come, in which only amounts are claims.
    """

    def __init__(self, prose: str, start: int, listed: bool, planned: bool = False) -> None:
        self.text, self.start, self.listed, self.planned = prose, start, listed, planned
        marker = None if prose[0].isalpha() else MARKER.match(prose)
        self.heading, self.body = (bool(marker[1]), marker.end()) if marker else (False, 0)
        # A dotted capital I grows when it is lowered, which would shift every offset after it.
        self._plain = prose if prose.isascii() else prose.replace("’", "'").replace("‑", "-").replace("İ", "I")
        self._lower = self._plain.lower()
        # Where a bare "Done." starts, if that was the sentence before.
        self.after_done: int | None = None
        self.words: list[str] = _TOKEN.findall(self._lower, self.body)

    @lazy
    def spans(self) -> list[tuple[int, int]]:
        """Where each word lies in the sentence."""
        spans, end, find = [], self.body, self._lower.find
        for word in self.words:
            start = find(word, end)
            end = start + len(word)
            spans.append((start, end))
        return spans

    def word(self, index: int) -> str:
        """The word at an index, or nothing beyond either end."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, index: int) -> str:
        """A word in the case in which it was written."""
        return self._plain[slice(*self.spans[index])]

    def span(self, low: int, high: int) -> tuple[int, int]:
        """The offsets in the draft of the words from `low` up to `high`, less punctuation at either end."""
        while high - low > 1 and self.words[high - 1] in MARKS and self.words[high - 1] not in TICKS:
            high -= 1
        while high - low > 1 and (self.words[low] in MARKS or self.words[low] == "and"):
            low += 1
        spans = self.spans
        return self.start + spans[low][0], self.start + spans[high - 1][1]

    def clause(self, index: int) -> tuple[int, int]:
        """The range of words in the clause around a word."""
        words = self.words
        end = min(len(words), index + _REACH)
        for at in range(index + 1, end):
            if words[at] in _EDGES and (words[at] in _BREAKS or self._joins(at + 1)):
                return self.clause_start(index), at
        return self.clause_start(index), end

    def clause_start(self, index: int) -> int:
        """The first word of the clause around a word."""
        words, start = self.words, max(0, index - _REACH)
        for at in range(index - 1, start - 1, -1):
            if words[at] in _EDGES and (words[at] in _BREAKS or self._joins(at + 1)):
                return at + 1
        return start

    def _joins(self, index: int) -> bool:
        """Whether a new subject starts here, after "and" or a comma."""
        if self.words[index - 1] not in ("and", ",") or self.word(index) not in _SUBJECTS:
            return False
        return self.words[index] not in ("the", "your", "a", "an") or self.word(index - 2) == ","

    def asserts(self, index: int) -> bool:
        """Whether the word at an index is stated as a fact, and not asked, planned, supposed, relayed or denied."""
        words = self.words
        if words[-1] == "?" and self.asks(index):
            return False
        near = True
        for at in range(index - 1, max(-1, index - _REACH), -1):
            word = words[at]
            if word not in _BEARING and word[-3:] != "n't":
                continue
            if word in CONDITIONS or word in _AIMS or (word == "sure" and self.word(at - 1) in ("make", "making")):
                return False
            if word in (";", "but", "however") or (word in DASHES and not self.listed):
                break
            if word in _PAUSES or word in _BREAKS or (word == "and" and self._joins(at + 1)):
                if word == "so" and self.word(at + 1) == "that":
                    return False
                near = False
            elif near and word in _TESTING and self.word(at - 1) == "to":
                return False
            elif near and word in _TELLING:
                return self._tells(at)
            elif near and (word in _BLOCKERS or word.endswith("n't")) and not self._is_month(at):
                return False
        return words[0] not in ("[ ]", "❌", "✗") and not (
            near and index > 2 and "check" in words[: 1 + (words[0] == "please")]
        )

    def _is_month(self, index: int) -> bool:
        return self.words[index] == "may" and (self.word(index + 1)[:1].isdigit() or self.word(index - 1)[:1].isdigit())

    def _tells(self, index: int) -> bool:
        """Tell "I can confirm that" from "I cannot confirm that" and "run it to confirm that"."""
        before = self.words[max(0, index - 5) : index]
        if any(word in _NEGATIONS or word in CONDITIONS or word.endswith(("n't", "'ll")) for word in before):
            return False
        if self.words[index] in ("confirm", "see"):
            return not {"can", "happy", "pleased", "glad", "i"}.isdisjoint(before[-3:]) and "you" not in before
        return _FUTURE.isdisjoint(before) or "like" in before

    def asks(self, index: int) -> bool:
        """Whether a word is inside a question. "It is sent, anything else?" still asserts its first half."""
        words = self.words
        if words[-1] != "?":
            return False
        if words[0] in _ASKING and words[0] not in ("ok", "okay"):
            return True
        later = range(index + 1, min(len(words) - 2, index + _REACH))
        return not any(words[at] in MARKS and words[at + 1] in _ASKING and words[at + 2] != "?" for at in later)


def count_of(word: str) -> int | None:
    """The whole number that a word spells, if it does."""
    digits = word.replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else NUMBER_WORDS.get(word)
