"""Read a draft sentence by sentence, and keep what one sentence means for the next."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate._cache import pattern
from sayso.gate._english.grammar import DONE, MARKER, TICKS, Sentence
from sayso.gate._english.sentences import Piece
from sayso.gate._english.words import CHECK_WORDS, CHECKERS, wordset
from sayso.gate._kinds import tone
from sayso.gate._kinds.action import find as actions
from sayso.gate._kinds.check import find as checks

_LETTERS = bytes(byte | 32 if byte < 128 and chr(byte).isalpha() else 32 for byte in range(256))


def _plain(words: Iterable[str]) -> frozenset[bytes]:
    """Words as `_LETTERS` leaves them. Of a word in parts, the longest stands for it."""
    return frozenset(
        max(word.encode().translate(_LETTERS).split(), key=len)
        for word in words
        if word.isascii() and word[0].isalpha()
    )


_TRIGGERS = actions.TRIGGERS | checks.TRIGGERS | tone.TRIGGERS
_PLAIN_TRIGGERS = _plain(_TRIGGERS - {"been", "i've"})
# These words are common, and by wording alone make a claim only beside one of the others.
_COMPANY = {
    word: _plain(wordset(company))
    for words, company in {
        "also additionally while": "i ahead",
        "agent agents": "confirm confirms confirmed verified found reports reported says said concluded agree agreed "
        "converged determined sub",
        "pr": "open up ready",
        "errors failures warnings issues violations problems failing": "no zero without",
        "through": "went gone",
        "way": "on",
        "care": "took taken",
        "able managed": "to",
        "let": "ve have",
        "out": "went gone",
        "verified": "agent agents subagent subagents team teams",
        "checked": "in",
        "checks": "type",
        "production enterprise": "ready grade",
        "live": "is are was were s re",
        "happy fine ok": " ".join([*CHECK_WORDS, *CHECKERS, "type"]),
    }.items()
    for word in _plain(wordset(words))
}
# A list item that opens with one of these is a claim only beside evidence.
_SUMMING_UP = _plain(wordset("added updated created removed changed replaced moved renamed implemented"))
_FAULTS = _plain(checks.FAULTS | {"failing"})
_TICK = pattern("|".join(map(re.escape, sorted(TICKS))))
_AMOUNT = pattern(r"[$€£¥₹]\d")
_CHEER = wordset("all it's that's everything's we're i'm is everything task work")
# A list under one of these words is about what is still to come.
_AHEAD = _plain(
    wordset(
        "plan todo next criteria checklist requirements prerequisites will i'll would should must once if when before "
        "until ensure sure remaining options proposed expected goal goals example examples recommended"
    )
)
_SUPPOSED = _plain(wordset("example examples if would proposed recommended expected goal goals"))
_SPECIMEN = _plain(wordset("draft template sample translation wording story poem letter rewrite"))
_OFFERING = _plain(wordset("here below following use try suggested"))


def _may_claim(prose: str, plain: list[bytes], listed: bool) -> bool:
    """Whether a sentence could hold a claim by its wording alone."""
    for word in _PLAIN_TRIGGERS.intersection(plain[1:] if listed and plain and plain[0] in _SUMMING_UP else plain):
        if word not in _COMPANY or not _COMPANY[word].isdisjoint(plain) or (word in _FAULTS and "0 " in prose):
            return True
    return "[x]" in prose or "100%" in prose or (not prose.isascii() and _TICK.search(prose) is not None)


class Reader:
    """Turns the pieces of one draft into sentences, in order.

    Args:
        every_sentence: Read every sentence, and keep doubtful statements, as evidence and a caller's rules need.

    Attributes:
        holding: The last sentence was a bare "Done.", which the next may turn into a claim.
    """

    def __init__(self, every_sentence: bool) -> None:
        self._every_sentence = every_sentence
        self.holding = False
        self._done_at = 0
        self._ahead = False
        self._promised = False
        self._specimen = False
        self._quiet_line = False
        self._listed = False

    def read(self, piece: Piece) -> Sentence | None:
        """The piece as a sentence, unless there is nothing in it to weigh."""
        prose = piece.prose
        if not prose or prose.isspace():
            self.holding = self.holding and piece.text.isspace()
            return None
        held, self.holding = self.holding, False
        plain = prose.encode("utf-8", "replace").translate(_LETTERS).split()
        if piece.opens_line:
            self._open_line(prose, plain)
        if self._quiet_line or self._specimen:
            priced = (
                self._ahead and self._promised and self._every_sentence and not self._specimen and _AMOUNT.search(prose)
            )
            return Sentence(prose, piece.start, listed=True, planned=True) if priced else None
        if ":" in prose and prose.rstrip("* \r\n").endswith(":"):
            self._introduce(plain)
        # Most sentences hold no word that any rule needs, and are never cut into tokens.
        if not (held or self._every_sentence or _may_claim(prose, plain, self._listed)):
            return None
        sentence = Sentence(prose, piece.start, self._listed)
        if not sentence.words:
            return None
        words = sentence.words
        sentence.after_done = self._done_at if held else None
        if len(words) <= 3 and words[-1] in DONE and _CHEER.issuperset(words[:-1]):
            self.holding, self._done_at = True, sentence.span(0, 1)[0]
        return sentence

    def _open_line(self, prose: str, plain: list[bytes]) -> None:
        """Note whether a line is a heading, a quotation or an item, and whether it is part of a plan."""
        marker = None if prose[0].isalpha() else MARKER.match(prose)
        opening = marker.lastindex if marker else None
        self._listed = opening == 3
        self._ahead = self._ahead and self._listed
        self._quiet_line = opening == 2 or self._ahead
        if opening == 1:
            self._introduce(plain)

    def _introduce(self, plain: list[bytes]) -> None:
        """Note whether these words introduce a plan, or a text written for the user."""
        self._ahead = not self._listed and not _AHEAD.isdisjoint(plain)
        self._promised = self._ahead and _SUPPOSED.isdisjoint(plain)
        self._specimen |= not _SPECIMEN.isdisjoint(plain) and not _OFFERING.isdisjoint(plain[:4])
