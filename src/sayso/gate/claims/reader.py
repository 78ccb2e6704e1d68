"""Read a draft sentence by sentence, and keep what one sentence means for the next."""

from __future__ import annotations

from sayso.gate.claims import actions, checks, tone
from sayso.gate.claims.grammar import ALL, Sentence, Statement, count_of
from sayso.gate.claims.sentences import Piece
from sayso.gate.vocabulary import wordset

_TRIGGERS = actions.TRIGGERS | checks.TRIGGERS | tone.TRIGGERS
_DONE = wordset("done finished complete completed shipped fixed")
_CHEER = wordset("all it's that's everything's we're i'm is everything task work")
# A list under one of these words is about what is still to come.
_AHEAD = wordset(
    "plan todo to-do next criteria checklist requirements prerequisites will i'll we'll would should must once if "
    "when before until ensure sure remaining options proposed expected goal goals example examples recommended"
)
_SPECIMEN = wordset("draft template sample translation wording script story poem letter rewrite")
_OFFERING = wordset("here here's below following use try suggested")


class Reader:
    """Finds the statements of each piece of one draft, in order.

    Attributes:
        holding: The last sentence was a bare "Done.", which the next may turn into a claim.
    """

    def __init__(self) -> None:
        self.holding = False
        self._done_at = 0
        self._ahead = False
        self._specimen = False
        self._quiet_line = False
        self._listed = False

    def read(self, piece: Piece) -> tuple[Sentence | None, list[Statement]]:
        """The piece as a sentence, unless it asserts nothing, and its statements."""
        if not piece.prose or piece.prose.isspace():
            self.holding = self.holding and piece.text.isspace()
            return None, []
        sentence = Sentence(piece.prose, piece.start)
        held, self.holding = self.holding, False
        if not sentence.words or self._is_quiet(sentence, piece):
            return None, []
        words = sentence.words
        found: list[Statement] = []
        if not _TRIGGERS.isdisjoint(words):
            if not actions.TRIGGERS.isdisjoint(words):
                found += actions.find(sentence)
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
        return sentence, found

    def _is_quiet(self, sentence: Sentence, piece: Piece) -> bool:
        """Whether a sentence is quoted, is an item of a plan, or is part of a text written for the user."""
        if piece.opens_line:
            self._listed = sentence.listed
            self._quiet_line = sentence.quoted or (self._ahead and sentence.listed)
            self._ahead = self._ahead and sentence.listed
        sentence.listed = self._listed
        quiet = self._quiet_line or self._specimen
        words = sentence.words
        if sentence.heading or (words[-1] == ":" and not self._quiet_line):
            self._ahead = not _AHEAD.isdisjoint(words) and not sentence.listed
            self._specimen |= not _SPECIMEN.isdisjoint(words) and not _OFFERING.isdisjoint(words[:4])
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
