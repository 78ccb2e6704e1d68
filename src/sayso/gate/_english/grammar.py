"""A sentence as words, and just enough grammar to tell an assertion from a question, a plan or a denial."""

from __future__ import annotations

import re

from sayso.gate._cache import lazy, pattern
from sayso.gate._english.words import ENGLISH, NUMBER_WORDS, wordset

_TOKEN = re.compile(
    r"""([a-z]++(?= )|https?://[^\s)>\]|]+|[$€£#~]?[^\W_]++(?:(?:[-'./@+]|_++|(?<=\d)[,:](?=\d))[^\W_]++)*%?"""
    r"""|`[^`]{1,300}`|"[^"]{1,400}"|“[^“”]{1,400}”|(?<!\w)'\w(?:[^']|'(?=\w)){1,400}'(?!\w)|[,:;|()—–?→✅✓✔☑❌✗]"""
    r"""|(?<= )--?(?= )|\[[ x]\])[ *]*+"""
)
# What may open a line: a heading, a quotation, or an item of a list or table.
MARKER = re.compile(r"\s*(?:(#{1,6} )|(>)|([-*+•] |\*{0,3}\d{1,3}[.)]\*{0,3} |(?=[|✅✓✔☑])))")

TICKS, DASHES, DONE, ALL = ENGLISH["ticks"], ENGLISH["dashes"], ENGLISH["done"], ENGLISH["totals"]
PUNCTUATION = wordset(", : ; | ( ) ?") | DASHES | TICKS
CONDITIONS = ENGLISH["conditions"]
NEGATIONS = ENGLISH["negations"] | {"[ ]"}
PREPOSITIONS, DETERMINERS, ADVERBS = ENGLISH["prepositions"], ENGLISH["determiners"], ENGLISH["adverbs"]
SPEAKER = wordset("i we i've we've")
_BREAKS, _SUBJECTS, _FUTURE = ENGLISH["clause_breaks"], ENGLISH["subjects"], ENGLISH["future"]
_AIMS, _TELLING, _TESTING, _ASKING = ENGLISH["aims"], ENGLISH["telling"], ENGLISH["testing"], ENGLISH["asking"]
_EDGES = _BREAKS | {"and", ","}
_PAUSES = wordset(", : |")
_BLOCKERS = NEGATIONS | _FUTURE | ENGLISH["doubts"]
_MODIFIERS = _BLOCKERS | CONDITIONS | _AIMS | _TELLING | _TESTING | _EDGES | _PAUSES | {"sure"}
_COURTESY = pattern(r"anything else|feel free|let me know if you|t hesitate|^no (?:problem|worries)\W*$")
_REACH = 40


class Sentence:
    """One sentence of prose.

    Attributes:
        start: Its offset in the draft.
        words: Its words and punctuation, in lower case. A code span or a quotation is one word.
        body: The offset in `text` after any list or heading marker.
        listed: It is in a list item or a table row.
        planned: It is an item in a list of next steps, where only amounts of money are claims.
    """

    def __init__(self, prose: str, start: int, listed: bool, planned: bool = False) -> None:
        self.text, self.start, self.listed, self.planned = prose, start, listed, planned
        marker = None if prose[0].isalpha() else MARKER.match(prose)
        self.heading, self.body = (bool(marker[1]), marker.end()) if marker else (False, 0)
        # A dotted capital I grows when it is lowered, which would shift every offset after it.
        self._plain = prose if prose.isascii() else prose.replace("’", "'").replace("‑", "-").replace("İ", "I")
        self._lower = self._plain.lower()
        # If the previous sentence was a bare "Done.", its offset in the draft.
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

    @property
    def is_courtesy(self) -> bool:
        """Whether this is a stock phrase, such as "No problem" or "Let me know if you need anything else"."""
        return _COURTESY.search(self._lower) is not None

    def word(self, index: int) -> str:
        """The word at an index, or "" if the index is out of range."""
        return self.words[index] if 0 <= index < len(self.words) else ""

    def written(self, index: int) -> str:
        """A word in the case in which it was written."""
        return self._plain[slice(*self.spans[index])]

    def span(self, low: int, high: int) -> tuple[int, int]:
        """The start and end in the draft of `words[low:high]`, without punctuation at either end."""
        while high - low > 1 and self.words[high - 1] in PUNCTUATION and self.words[high - 1] not in TICKS:
            high -= 1
        while high - low > 1 and (self.words[low] in PUNCTUATION or self.words[low] == "and"):
            low += 1
        spans = self.spans
        return self.start + spans[low][0], self.start + spans[high - 1][1]

    def offset_of(self, wanted: frozenset[str]) -> int:
        """Where the first of some words starts in `text`, or its length if it has none of them."""
        return next((self.spans[at][0] for at, word in enumerate(self.words) if word in wanted), len(self.text))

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
        if self.word(index) not in _SUBJECTS:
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
            if word not in _MODIFIERS and word[-3:] != "n't":
                continue
            if self._supposes(at):
                return False
            if word in (";", "but", "however") or (word in DASHES and not self.listed):
                break
            if word in _PAUSES or word in _BREAKS or (word == "and" and self._joins(at + 1)):
                near = False
            elif near and (stated := self._governs(at)) is not None:
                return stated
        asks_to_check = near and index > 2 and "check" in words[: 1 + (words[0] == "please")]
        return words[0] not in ("[ ]", "❌", "✗") and not asks_to_check

    def _supposes(self, index: int) -> bool:
        """Whether a word opens a condition ("if") or a goal ("make sure"). Both apply beyond the next comma."""
        word = self.words[index]
        if word == "sure":
            return self.word(index - 1) in ("make", "making")
        return word in CONDITIONS or word in _AIMS or (word == "so" and self.word(index + 1) == "that")

    def _governs(self, index: int) -> bool | None:
        """Whether the words after this one are asserted: False after "not" or "will", None if it does not decide."""
        word = self.words[index]
        if word in _TESTING and self.word(index - 1) == "to":
            return False
        if word in _TELLING:
            return self._tells(index)
        return False if (word in _BLOCKERS or word.endswith("n't")) and not self._is_month(index) else None

    def before_adverbs(self, index: int) -> int:
        """The index of the word before a verb and its adverbs."""
        index -= 1
        while self.word(index) in ADVERBS:
            index -= 1
        return index

    def _is_month(self, index: int) -> bool:
        return self.words[index] == "may" and (self.word(index + 1)[:1].isdigit() or self.word(index - 1)[:1].isdigit())

    def _tells(self, index: int) -> bool:
        """Whether a verb of telling asserts what follows, as "I can confirm" does and "I cannot confirm" does not."""
        before = self.words[max(0, index - 5) : index]
        if any(word in NEGATIONS or word in CONDITIONS or word.endswith(("n't", "'ll")) for word in before):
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
        return not any(words[at] in PUNCTUATION and words[at + 1] in _ASKING and words[at + 2] != "?" for at in later)


def is_negation(word: str) -> bool:
    return word in NEGATIONS or word.endswith("n't")


def count_of(word: str) -> int | None:
    """The whole number that a word gives in digits or in letters, or None."""
    digits = word.replace(",", "")
    return int(digits) if digits.isdecimal() and len(digits) < 10 else NUMBER_WORDS.get(word)
