"""The local verifier: fitted weights score each sentence by how much it adds to the evidence."""

from __future__ import annotations

import json
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from math import exp
from pathlib import Path

from sayso._verifier.corpus import Corpus
from sayso._verifier.features import Comparison, compare
from sayso._verifier.statements import FactReader, FactSentence
from sayso._verifier.word_keys import WORD, is_foreign
from sayso.gate import Claim, Evidence, GateStream, Pointer, Verdict
from sayso.gate._cache import lazy
from sayso.gate._english.sentences import Piece, Splitter
from sayso.gate._evidence.evidence import with_exceptions
from sayso.gate._evidence.index import EvidenceIndex
from sayso.gate._evidence.steps import Step, Text
from sayso.gate._hidden import unseen_in
from sayso.gate._verdict import VERIFIER_RULE, Severity, Support, is_risk
from sayso.messages import REMEMBER

WEIGHTS = Path(__file__).with_name("weights.json")

_NOT_ENGLISH = "The local verifier reads only English, and left {} unchecked."
_LANGUAGE_SAMPLE = 1000
_WORDS_NAMED = 6
_LEAST_NOVELTY = 2.5
# A coding agent explains code in its own words, so its default threshold is higher.
_THRESHOLD_ON_FILES = 0.9
_FIELD_FAULTS = {
    "unknown": "The data does not say this: the field is empty.",
    "off": "The data says that this is not so.",
    "on": "The data says that this is so.",
}


@dataclass(frozen=True, slots=True)
class Weights:
    """A logistic regression, and how much each of the mild words counts when it is new."""

    bias: float
    threshold: float
    weights: dict[str, float]
    mild: dict[str, float]

    def score(self, comparison: Comparison) -> float:
        """A score from 0 to 1. It is 0 if no field is misread and the new words are few enough to be rewording."""
        misread = any(mismatch.plain for mismatch in comparison.mismatches)
        if not misread and comparison.novelty(self.mild) < _LEAST_NOVELTY:
            return 0.0
        total = sum(self.weights[name] * value for name, value in comparison.features(self.mild).items())
        return 1 / (1 + exp(-self.bias - total))


@cache
def shipped_weights() -> Weights:
    return Weights(**json.loads(WEIGHTS.read_text(encoding="utf-8")))


class LocalVerifier:
    """Reads one draft, whole or in tokens. A score depends on no later sentence, so both give the same findings."""

    def __init__(self, evidence: Evidence, threshold: float | None = None) -> None:
        self.not_seen: dict[str, None] = {}
        self._weights = shipped_weights()
        self._backed: list[tuple[int, int]] = []
        self._splitter, self._reader = Splitter(), FactReader()
        self._given, self._evidence = evidence, EvidenceIndex.of(evidence)
        default = _THRESHOLD_ON_FILES if self._evidence.is_coding_run else self._weights.threshold
        self._threshold = default if threshold is None else threshold
        self._unseen = unseen_in(self._evidence)
        steps = [step for step in self._evidence.this_turn() if step.call.name != REMEMBER]
        self._texts: list[Text | Step] = [*steps, *self._evidence.sources]
        texts = [text.content if isinstance(text, Step) else text.text for text in self._texts]
        # With no lookup or source, the answer comes from the model's own knowledge and is not verified.
        self._applies = bool(texts)
        if 2 * sum(len(text) for text in texts if _is_foreign(text)) > sum(map(len, texts)):
            self._applies, self.not_seen[_NOT_ENGLISH.format("the answer to sources in another language")] = False, None

    def allow_for(self, claims: Iterable[Claim]) -> None:
        """Skip the words of the claims that the gate supported or excepted, such as a sum or a date."""
        for claim in claims:
            if claim.support == "supported" or claim.excepted:
                insort(self._backed, (claim.start, claim.end))

    def read(self, text: str, *, last: bool) -> Iterator[tuple[Piece, Claim | None]]:
        """Each piece that the next part of the draft completes, with its finding if it has one."""
        for piece in self._splitter.feed(text) + (self._splitter.close() if last else []):
            compared = self.compare(piece)
            score = self._weights.score(compared[1]) if compared else 0
            yield (
                piece,
                self._finding(*compared, round(score, 3)) if compared and 0 < score >= self._threshold else None,
            )

    def compare(self, piece: Piece) -> tuple[FactSentence, Comparison] | None:
        first, last = (bisect_left(self._backed, (at, 0)) for at in (piece.start, piece.start + len(piece.text)))
        if not self._applies or not (statement := self._reader.read(piece, self._backed[first:last])):
            return None
        if _is_foreign(statement.prose):
            self.not_seen[_NOT_ENGLISH.format("sentences in another language")] = None
            return None
        comparison = compare(statement, self._corpus)
        return (statement, comparison) if comparison else None

    @lazy
    def _corpus(self) -> Corpus:
        return Corpus.of(self._evidence)

    def _finding(self, statement: FactSentence, comparison: Comparison, score: float) -> Claim:
        support, why, pointer = self._explain(comparison)
        if self._unseen:
            support, why, self.not_seen[self._unseen] = "unchecked", self._unseen, None
        span = statement.start, statement.start + len(statement.text)
        severity: Severity = "low" if self._unseen else "med"
        claim = Claim(VERIFIER_RULE, severity, statement.text, *span, why, support, pointer, tier="local", score=score)
        return with_exceptions(claim, self._given)

    def _explain(self, comparison: Comparison) -> tuple[Support, str, Pointer | None]:
        if wrong := next((mismatch for mismatch in comparison.mismatches if mismatch.plain), None):
            support: Support = "unsupported" if wrong.field.state == "unknown" else "contradicted"
            return support, _FIELD_FAULTS[wrong.field.state], wrong.text.pointer(wrong.field.text)
        words = ", ".join(f'"{word}"' for word in _new_words(comparison, self._weights)[:_WORDS_NAMED])
        nearest = self._corpus.nearest(word.key for word in comparison.words)
        nearest = nearest or self._texts[0].pointer()
        return "unsupported", f"No source or tool result speaks of {words}.", nearest


def verify_locally(draft: str, evidence: Evidence, verdict: Verdict, threshold: float | None) -> Verdict:
    """The gate's verdict, with a finding for each sentence that adds too much."""
    verifier = LocalVerifier(evidence, threshold)
    verifier.allow_for(verdict.claims)
    findings = [finding for _, finding in verifier.read(draft, last=True) if finding]
    claims = sorted([*verdict.claims, *findings], key=lambda claim: claim.start)
    return Verdict(tuple(claims), tuple(dict.fromkeys([*verdict.not_seen, *verifier.not_seen])))


def _new_words(comparison: Comparison, weights: Weights) -> list[str]:
    """The new words, with the mild ones last."""
    new = {word.text: weights.mild.get(word.key, 1.0) for word in comparison.words if word.is_new}
    return sorted(new, key=lambda text: -new[text])


def _is_foreign(text: str) -> bool:
    return is_foreign(WORD.findall(text[:_LANGUAGE_SAMPLE]))


class VerifiedStream(GateStream):
    """A stream that also holds back the local verifier's findings. Its `verdict` is still the gate's alone."""

    def __init__(self, gate: GateStream, evidence: Evidence, threshold: float | None) -> None:
        self.blocked = False
        self._gate, self._verifier = gate, LocalVerifier(evidence, threshold)
        self._claims_known = 0

    @property
    def verdict(self) -> Verdict:
        return self._gate.verdict

    def feed(self, token: str) -> str:
        return self._screen(self._gate.feed(token))

    def close(self) -> str:
        cleared = self._gate.close()
        # Closing puts the gate's claims in order, so the new ones may be anywhere.
        self._claims_known = 0
        return self._screen(cleared, last=True)

    def _screen(self, cleared: str, *, last: bool = False) -> str:
        """The part of the gate's cleared text that the verifier clears too. That text is always whole pieces."""
        released = []
        if not self.blocked and (cleared or last):
            claims = self._gate.verdict.claims
            self._verifier.allow_for(claims[self._claims_known :])
            self._claims_known = len(claims)
            for piece, finding in self._verifier.read(cleared, last=last):
                if finding and is_risk(finding):
                    self.blocked = True
                    break
                released.append(piece.text)
        self.blocked = self.blocked or self._gate.blocked
        return "".join(released)
