"""Check a draft as it arrives. A whole draft takes the same path, so the two verdicts cannot differ."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sayso._options import check_type
from sayso.errors import InputError
from sayso.gate._english.cues import as_letters
from sayso.gate._english.grammar import Sentence
from sayso.gate._english.reader import Reader
from sayso.gate._english.sentences import Piece, Splitter
from sayso.gate._evidence.evidence import Evidence, with_exceptions
from sayso.gate._kinds import KINDS
from sayso.gate._kinds.base import Kind, Statement
from sayso.gate._rules import Rule
from sayso.gate._verdict import Claim, Ruling, Severity, Verdict, is_risk

if TYPE_CHECKING:
    from sayso.gate._evidence.index import EvidenceIndex

_WORDING_KINDS = [kind for kind in KINDS if kind.wording_cues]
_WORDING_CUES = as_letters(cue for kind in KINDS for cue in kind.wording_cues)
_UNCHECKED = Ruling("unchecked", "No evidence was given to check this against.")


class GateStream:
    """Releases each sentence of one draft once it is cleared. `Gate.stream` makes one.

    Pass each token to `feed`, call `close` at the end, and show the user only the text that they return.

    Attributes:
        blocked: A finding has made the verdict RISK. Nothing is released from then on.
    """

    blocked: bool

    def __init__(self, evidence: Evidence, severities: Mapping[str, Severity], rules: Sequence[Rule]) -> None:
        self.blocked = False
        self._severities, self._rules, self._given = severities, rules, evidence
        self._splitter, self._reader = Splitter(), Reader(None if evidence.given or rules else _WORDING_CUES)
        self._claims: list[Claim] = []
        self._not_seen: dict[str, None] = {}
        self._held: list[str] = []
        self._held_at = 0
        # Statements that a later sentence may change the ruling on, and the text held back since the first.
        self._waiting: list[tuple[Kind[Any], Statement]] = []
        self._withheld: list[str] = []
        self._withheld_at = 0
        # The draft's words, for `Ruling.unless`. Few rulings need them, so sentences wait in `_unread`.
        self._words: set[str] = set()
        self._unread: list[Sentence | Piece] = []
        self._closed = False
        self._evidence: EvidenceIndex | None = None
        self._request_for_text = ""
        if evidence.given:
            from sayso.gate._evidence import index, writing_requests

            self._evidence = index.EvidenceIndex.of(evidence)
            self._request_for_text = writing_requests.request_for_text(self._evidence)
        self._kinds = [kind(self._evidence) for kind in (KINDS if evidence.given else _WORDING_KINDS)]
        self._raw_kinds = [kind for kind in self._kinds if type(kind).find_in_raw is not Kind.find_in_raw]
        self._rulings: dict[Statement, Ruling | None] = {}

    @property
    def verdict(self) -> Verdict:
        """The verdict on the sentences so far. After `close`, it is the verdict on the whole draft."""
        return Verdict(tuple(self._claims), tuple(self._not_seen))

    def feed(self, token: str) -> str:
        """Take the next token, and return the text that is now cleared."""
        check_type("a draft", token, str, "text")
        if self._closed:
            raise InputError("this stream is closed.")
        return "".join(map(self._take, self._splitter.feed(token)))

    def close(self) -> str:
        """End the draft, and return the rest of the text that is cleared."""
        self._closed = True
        return "".join(map(self._take, self._splitter.close())) + self._release() + self._settle()

    def _settle(self) -> str:
        """Rule on the statements that waited for the end of the draft, and return their text if it is cleared."""
        waiting, self._waiting = self._waiting, []
        if not waiting:
            return ""
        self._held, self._held_at = ["".join(self._withheld)], self._withheld_at
        for kind, statement in sorted(waiting, key=lambda entry: entry[0].last_resort):
            if not (kind.last_resort and (self.blocked or self._is_excepted(statement))):
                self._record_all(statement, self._weigh(kind, statement))
        self._claims.sort(key=lambda claim: claim.start)
        return self._release()

    def _is_excepted(self, statement: Statement) -> bool:
        """Whether an excepted finding overlaps this statement. A last-resort rule must not flag those words again."""
        return any(
            claim.excepted and claim.start < statement.end and statement.start < claim.end for claim in self._claims
        )

    def _take(self, piece: Piece) -> str:
        was_holding = self._reader.holding
        sentence = self._reader.read(piece)
        if not was_holding:
            if not sentence and not self._evidence:
                return "" if self.blocked else piece.text
            self._held_at = piece.start
        self._held.append(piece.text)
        if self._evidence:
            self._unread.append(sentence or piece)
        before = len(self._claims)
        self._check(piece, sentence)
        if len(self._claims) > before + 1:
            self._claims[before:] = sorted(self._claims[before:], key=lambda claim: claim.start)
        if not self._reader.holding:
            return self._release()
        if was_holding and sentence:
            # A bare "Done." follows another. Only the second can still become a claim, so release the first.
            self._held.pop()
            cleared = self._release()
            self._held, self._held_at = [piece.text], piece.start
            return cleared
        return ""

    def _check(self, piece: Piece, sentence: Sentence | None) -> None:
        found: list[Statement] = []
        kinds: list[Kind[Any]] = []
        for kind in self._raw_kinds:
            for statement in kind.find_in_raw(piece):
                self._rule_on(kind, statement)
        if sentence is None:
            return
        for kind in self._kinds:
            cued = kind.cues is None or not kind.cues.isdisjoint(sentence.words)
            if cued and (new := [*kind.find(sentence, found)]):
                found += new
                kinds += [kind] * len(new)
        # A kind may add rules to an earlier kind's statement, so find them all before weighing any.
        for at, statement in enumerate(found):
            self._rule_on(kinds[at], statement)
        if self._rules and not sentence.planned:
            self._apply_own_rules(sentence)

    def _rule_on(self, kind: Kind[Any], statement: Statement) -> None:
        if statement.rule not in self._severities:
            return
        if self._evidence is None:
            self._record_all(statement, None if statement.ambiguity else _UNCHECKED)
            return
        ruling = self._rulings.get(statement, _UNCHECKED)
        if ruling is _UNCHECKED:
            ruling = self._rulings[statement] = self._weigh(kind, statement)
        if ruling and not self._is_admitted(ruling) and (ruling.unless or kind.awaits_rest(ruling)):
            self._withheld_at = self._withheld_at if self._waiting else self._held_at
            self._waiting.append((kind, statement))
        else:
            self._record_all(statement, ruling)

    def _weigh(self, kind: Kind[Any], statement: Statement) -> Ruling | None:
        in_text = self._request_for_text and not kind.holds_in_requested_text(statement, self._request_for_text)
        if in_text or self._evidence is None:
            return None
        ruling = kind.weigh(statement, self._evidence)
        if ruling and (self._evidence.hidden_steps or self._evidence.unread_turns):
            from sayso.gate._hidden import unless_hidden

            return unless_hidden(kind, statement, ruling, self._evidence)
        return ruling

    def _apply_own_rules(self, sentence: Sentence) -> None:
        for rule in self._rules:
            for match in rule.compiled().finditer(sentence.text):
                if match[0]:
                    ruling = self._evidence.rule_on_own(rule) if self._evidence else Ruling("unchecked", rule.why)
                    self._record(rule.id, sentence.start + match.start(), sentence.start + match.end(), ruling)

    def _is_admitted(self, ruling: Ruling) -> bool:
        while ruling.unless and self._unread:
            part = self._unread.pop()
            if isinstance(part, Piece):
                self._words.update(part.prose.lower().split())
            elif not part.is_courtesy:
                self._words.update(part.words)
        return not self._words.isdisjoint(ruling.unless)

    def _record_all(self, statement: Statement, ruling: Ruling | None) -> None:
        for rule in (statement.rule, *statement.also):
            self._record(rule, statement.start, statement.end, ruling)

    def _record(self, rule: str, start: int, end: int, ruling: Ruling | None) -> None:
        if ruling is None or rule not in self._severities or self._is_admitted(ruling):
            return
        text = "".join(self._held)[start - self._held_at : end - self._held_at]
        severity = self._severities[rule]
        if self._evidence and ruling.support == "unchecked":
            # The gate could not read the evidence. That is no reason to hold the answer back.
            severity, self._not_seen[ruling.why] = "low", None
        claim = Claim(rule, severity, text, start, end, ruling.why, ruling.support, ruling.pointer)
        claim = with_exceptions(claim, self._given)
        self._claims.append(claim)
        self.blocked = self.blocked or is_risk(claim)

    def _release(self) -> str:
        if self._waiting:
            self._withheld += self._held
        text = "" if self.blocked or self._waiting else "".join(self._held)
        self._held = []
        return text
