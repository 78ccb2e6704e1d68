"""Turn the pieces of a draft into sentences, skipping quotations, plans and sample texts."""

from __future__ import annotations

from sayso.gate._cache import pattern
from sayso.gate._english.cues import as_letters, letters_of, may_claim
from sayso.gate._english.grammar import DONE, MARKER, Sentence
from sayso.gate._english.sentences import Piece
from sayso.gate._english.words import ENGLISH

_AMOUNT = pattern(r"[$€£¥₹]\d")
_CHEERS = ENGLISH["cheers"]
_AHEAD, _SUPPOSED = as_letters(ENGLISH["ahead"]), as_letters(ENGLISH["supposed"])
_SAMPLES, _OFFERING = as_letters(ENGLISH["specimens"]), as_letters(ENGLISH["offering"])


class Reader:
    """Turns the pieces of one draft into sentences, in order.

    Args:
        cues: Read only the sentences that hold one of these words. With None, read them all.

    Attributes:
        holding: The last sentence was a bare "Done.", which the next may turn into a claim.
    """

    def __init__(self, cues: frozenset[bytes] | None) -> None:
        self._cues = cues
        self.holding = False
        self._done_at = 0
        self._in_plan = False
        self._promised = False
        self._in_sample = False
        self._skip_line = False
        self._listed = False

    def read(self, piece: Piece) -> Sentence | None:
        """The piece as a sentence, unless there is nothing in it to weigh."""
        prose = piece.prose
        if not prose or prose.isspace():
            self.holding = self.holding and piece.text.isspace()
            return None
        held, self.holding = self.holding, False
        if piece.opens_line:
            self._open_line(prose)
        if self._skip_line or self._in_sample:
            return self._priced_step(piece)
        if ":" in prose and prose.rstrip("* \r\n").endswith(":"):
            self._introduce(prose)
        # Most sentences hold no word that any rule needs, and are never cut into tokens.
        if not (held or self._cues is None or may_claim(prose, letters_of(prose), self._cues, self._listed)):
            return None
        sentence = Sentence(prose, piece.start, self._listed)
        if not sentence.words:
            return None
        words = sentence.words
        sentence.after_done = self._done_at if held else None
        if len(words) <= 3 and words[-1] in DONE and _CHEERS.issuperset(words[:-1]):
            self.holding, self._done_at = True, sentence.span(0, 1)[0]
        return sentence

    def _priced_step(self, piece: Piece) -> Sentence | None:
        """An item in a list of next steps, if it has an amount of money. Nothing else in such a list is a claim."""
        priced = self._in_plan and self._promised and not self._in_sample and _AMOUNT.search(piece.prose)
        return Sentence(piece.prose, piece.start, listed=True, planned=True) if priced else None

    def _open_line(self, prose: str) -> None:
        """Note whether a line is a heading, a quotation or an item, and whether it is part of a plan."""
        if prose[0].isalpha():
            self._listed = self._in_plan = self._skip_line = False
            return
        marker = MARKER.match(prose)
        opening = marker.lastindex if marker else None
        self._listed = opening == 3
        self._in_plan = self._in_plan and self._listed
        self._skip_line = opening == 2 or self._in_plan
        if opening == 1:
            self._introduce(prose)

    def _introduce(self, prose: str) -> None:
        """Note whether these words introduce a plan, or a text written for the user."""
        letters = letters_of(prose)
        self._in_plan = not self._listed and not _AHEAD.isdisjoint(letters)
        self._promised = self._in_plan and _SUPPOSED.isdisjoint(letters)
        self._in_sample |= not _SAMPLES.isdisjoint(letters) and not _OFFERING.isdisjoint(letters[:4])
