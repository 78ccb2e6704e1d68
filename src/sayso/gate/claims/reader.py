"""Read a draft sentence by sentence, and keep what one sentence means for the next."""

from __future__ import annotations

import re
from collections.abc import Iterable

from sayso.gate.claims import actions, checks, listings, tone
from sayso.gate.claims.grammar import ALL, MARKER, TICKS, Sentence, Statement, count_of
from sayso.gate.claims.sentences import Piece
from sayso.gate.memo import pattern
from sayso.gate.vocabulary import CHECK_WORDS, CHECKERS, wordset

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
_COMMITS_HEADING = wordset("new latest commit commits :")
_DONE = wordset("done finished complete completed shipped fixed")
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
        self._promised = False
        self._specimen = False
        self._quiet_line = False
        self._listed = False
        self._commits_follow = False
        self._verified: int | None = None

    def read(self, piece: Piece) -> tuple[Sentence | None, list[Statement]]:
        """The piece as a sentence, unless there is nothing in it to weigh, and its statements."""
        prose = piece.prose
        if not prose or prose.isspace():
            self.holding = self.holding and piece.text.isspace()
            return self._listed_commit(piece) if self._commits_follow else None, []
        self._commits_follow = False
        held, self.holding = self.holding, False
        plain = prose.encode("utf-8", "replace").translate(_LETTERS).split()
        if piece.opens_line:
            self._open_line(prose, plain)
        if self._quiet_line or self._specimen:
            priced = (
                self._ahead and self._promised and self._every_sentence and not self._specimen and _AMOUNT.search(prose)
            )
            return Sentence(prose, piece.start, listed=True, planned=True) if priced else None, []
        if ":" in prose and prose.rstrip("* \r\n").endswith(":"):
            self._introduce(plain)
        # Most sentences hold no word that any rule needs, and are never cut into tokens.
        if not (held or self._every_sentence or _may_claim(prose, plain, self._listed)):
            return None, []
        sentence = Sentence(prose, piece.start, self._listed)
        if not sentence.words:
            return None, []
        words = sentence.words
        found: list[Statement] = []
        triggers = _TRIGGERS.intersection(words)
        if not triggers.isdisjoint(actions.TRIGGERS):
            found += actions.find(sentence, doubtful=self._every_sentence)
        if not triggers.isdisjoint(checks.TRIGGERS) and (passes := checks.find(sentence)):
            self._join_completion(sentence, found, passes)
            found += passes
        if not triggers.isdisjoint(tone.TRIGGERS):
            found += tone.find(sentence)
        if self._every_sentence:
            found += listings.tallies(sentence, found)
            found = found or listings.commands(sentence, self._verified)
            if not self._listed:
                self._verified = listings.heading_doubt(words)
        if held and not found:
            found += self._tally(sentence, self._done_at, 0)
        elif not found and words[0] in _DONE and sentence.word(1) in (":", "—", "–", "-", ","):
            found += self._tally(sentence, sentence.span(0, 1)[0], 2)
        if len(words) <= 3 and words[-1] in _DONE and _CHEER.issuperset(words[:-1]) and not found:
            self.holding, self._done_at = True, sentence.span(0, 1)[0]
        self._commits_follow = words[-1] == ":" and (
            _COMMITS_HEADING.issuperset(words) or any(statement.kind in ("commit", "push") for statement in found)
        )
        return sentence, found

    def _listed_commit(self, piece: Piece) -> Sentence | None:
        """The hash that opens a line of the block after "Committed:", which is a report and not code."""
        commit = re.match(r"[0-9a-f]{7,40} ", piece.text) if piece.opens_line else None
        return Sentence(commit[0], piece.start, listed=False) if commit else None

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

    @staticmethod
    def _join_completion(sentence: Sentence, acts: list[Statement], passes: list[Statement]) -> None:
        """Mark "I built it and all checks pass" as a completion that covers everything."""
        acts[:] = [
            act
            for act in acts
            if not any(
                act.start < one.end and one.start < act.end and (act.kind == "do" or one.verb == "built")
                for one in passes
            )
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
