"""Read a draft sentence by sentence, and keep what one sentence means for the next."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate.claims import actions, checks, tone
from sayso.gate.claims.grammar import ALL, MARKER, TICKS, Sentence, Statement, count_of
from sayso.gate.claims.sentences import Piece
from sayso.gate.vocabulary import wordset

_LETTERS = bytes(byte | 32 if byte < 128 and chr(byte).isalpha() else 32 for byte in range(256))


def _plain(words: Iterable[str]) -> frozenset[bytes]:
    """Words as `_LETTERS` leaves them. Of a word in parts, the longest stands for it."""
    return frozenset(
        max(word.encode().translate(_LETTERS).split(), key=len)
        for word in words
        if word.isascii() and word[0].isalpha()
    )


_TRIGGERS = actions.TRIGGERS | checks.TRIGGERS | tone.TRIGGERS
# These words are common, and by wording alone make a claim only beside "I", or beside a word of another rule.
_BESIDE_I = _plain(wordset("also additionally while ran"))
_PLAIN_TRIGGERS = _plain(_TRIGGERS - {"been", "i've"}) - _BESIDE_I
_DONE = wordset("done finished complete completed shipped fixed")
_CHEER = wordset("all it's that's everything's we're i'm is everything task work")
# A list under one of these words is about what is still to come.
_AHEAD = _plain(
    wordset(
        "plan todo next criteria checklist requirements prerequisites will i'll would should must once if when before "
        "until ensure sure remaining options proposed expected goal goals example examples recommended"
    )
)
_SPECIMEN = _plain(wordset("draft template sample translation wording story poem letter rewrite"))
_OFFERING = _plain(wordset("here below following use try suggested"))


class Reader:
    """Finds the statements of each piece of one draft, in order.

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
        self._specimen = False
        self._quiet_line = False
        self._listed = False
        self._commits_follow = False

    def read(self, piece: Piece) -> tuple[Sentence | None, list[Statement]]:
        """The piece as a sentence, unless there is nothing in it to weigh, and its statements."""
        prose = piece.prose
        if not prose or prose.isspace():
            self.holding = self.holding and piece.text.isspace()
            return self._listed_commit(piece), []
        self._commits_follow = False
        held, self.holding = self.holding, False
        plain = prose.encode("utf-8", "replace").translate(_LETTERS).split()
        if self._is_quiet(piece, plain):
            return None, []
        # Most sentences hold no word that any rule needs, and are never cut into tokens.
        ticked = "[x]" in prose or "100%" in prose or (not prose.isascii() and not TICKS.isdisjoint(prose))
        spoken = b"i" in plain and not _BESIDE_I.isdisjoint(plain)
        if not (held or ticked or spoken or self._every_sentence) and _PLAIN_TRIGGERS.isdisjoint(plain):
            return None, []
        sentence = Sentence(prose, piece.start, self._listed)
        if not sentence.words:
            return None, []
        words = sentence.words
        found: list[Statement] = []
        if not _TRIGGERS.isdisjoint(words):
            if not actions.TRIGGERS.isdisjoint(words):
                found += actions.find(sentence, doubtful=self._every_sentence)
            if not checks.TRIGGERS.isdisjoint(words):
                passes = checks.find(sentence)
                self._join_completion(sentence, found, passes)
                found += passes
            if not tone.TRIGGERS.isdisjoint(words):
                found += tone.find(sentence)
        if held and not found:
            found += self._tally(sentence, self._done_at, 0)
        elif not found and words[0] in _DONE and sentence.word(1) in (":", "—", "–", "-", ","):
            found += self._tally(sentence, sentence.span(0, 1)[0], 2)
        if len(words) <= 3 and words[-1] in _DONE and _CHEER.issuperset(words[:-1]) and not found:
            self.holding, self._done_at = True, sentence.span(0, 1)[0]
        self._commits_follow = words[-1] == ":" and any(statement.kind == "commit" for statement in found)
        return sentence, found

    def _listed_commit(self, piece: Piece) -> Sentence | None:
        """The hash that opens a line of the block after "Committed:", which is a report and not code."""
        commit = re.match(r"[0-9a-f]{7,40} ", piece.text) if self._commits_follow and piece.opens_line else None
        return Sentence(commit[0], piece.start, listed=False) if commit else None

    def _is_quiet(self, piece: Piece, plain: list[bytes]) -> bool:
        """Whether a sentence is quoted, is an item of a plan, or is part of a text written for the user."""
        opening = 0
        if piece.opens_line:
            marker = MARKER.match(piece.prose)
            opening = (marker.lastindex or 0) if marker else 0
            self._listed = opening == 3
            self._ahead = self._ahead and self._listed
            self._quiet_line = opening == 2 or self._ahead
        quiet = self._quiet_line or self._specimen
        if opening == 1 or (not quiet and piece.prose.rstrip("* \r\n").endswith(":")):
            self._ahead = not self._listed and not _AHEAD.isdisjoint(plain)
            self._specimen |= not _SPECIMEN.isdisjoint(plain) and not _OFFERING.isdisjoint(plain[:4])
        return quiet

    @staticmethod
    def _join_completion(sentence: Sentence, acts: list[Statement], passes: list[Statement]) -> None:
        """Mark "I built it and all checks pass" as a completion that covers everything."""
        acts[:] = [
            act
            for act in acts
            if not any(act.start < one.end and one.start < act.end and act.kind == "do" for one in passes)
        ]
        if acts or sentence.words[0] in _DONE:
            for statement in passes:
                if statement.total:
                    statement.also += ("completion_with_all_quantifier",)

    @staticmethod
    def _tally(sentence: Sentence, start: int, first: int) -> list[Statement]:
        """Read the "14 files" or "All endpoints" that follows a bare "Done"."""
        words = sentence.words[first:]
        if len(words) < 2 or sentence.listed or not sentence.asserts(len(sentence.words) - 1):
            return []
        count = count_of(words[words[0] in ALL]) if words[0] != "one" else None
        if (not count and words[0] not in ALL) or words[-1] in _DONE or not actions.UNFINISHED.isdisjoint(words):
            return []
        rule = "completion_with_number" if count else "completion_with_all_quantifier"
        end = sentence.span(0, len(sentence.words))[1]
        return [Statement(rule, start, end, "do", "done", ("|", *words[:12]), count=count, total=not count)]
