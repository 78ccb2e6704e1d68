"""Read a model's rulings from its reply, and apply them to the gate's claims."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from sayso.gate import Claim, Pointer
from sayso.gate._kinds import RULES
from sayso.gate._rules import SEVERITIES
from sayso.gate._verdict import VERIFIER_RULE, Severity, Support, is_risk
from sayso.models import BadReplyError
from sayso.models._protocol import object_schema
from sayso.models._replies import read_json
from sayso.rubric._texts.units import PREFIXES, Unit

# From the mildest to the gravest.
_SUPPORTS = ("supported", "unsupported", "contradicted")
_WHY_CHARS = 300
_NO_REASON = "No source or tool result backs this."
_SENTENCE = re.compile(r"\[?\s*(\d{1,9})\s*\]?")
_LABEL = re.compile(r"\b[SC]\d{1,9}\b")

_RULING = {
    "sentence": {"type": "integer"},
    "why": {"type": "string"},
    "units": {"type": "array", "items": {"type": "string"}},
    "ruling": {"type": "string", "enum": list(_SUPPORTS)},
    "severity": {"type": "string", "enum": list(SEVERITIES)},
}


SCHEMA = object_schema({"rulings": {"type": "array", "items": object_schema(_RULING)}})


@dataclass(frozen=True, slots=True)
class ModelRuling:
    """What the model says of one sentence. `pointers` are those of its `units` that exist, by label."""

    support: Support
    severity: Severity
    why: str
    units: tuple[str, ...]
    pointers: dict[str, Pointer] = field(default_factory=dict)

    @property
    def gravity(self) -> tuple[bool, int, int]:
        return self.support != "supported", SEVERITIES.index(self.severity), _SUPPORTS.index(self.support)


def read_rulings(reply: str, sentences: int) -> dict[int, ModelRuling]:
    """The rulings by sentence, of which the gravest counts. One bad part makes the whole reply a `BadReplyError`."""
    entries = read_json(reply).get("rulings")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise BadReplyError('the reply has no list of "rulings".')
    numbered = [(_number(entry.get("sentence"), sentences), _ruling(entry)) for entry in entries]
    return dict(sorted(numbered, key=lambda pair: pair[1].gravity))


def _number(given: object, sentences: int) -> int:
    match = _SENTENCE.fullmatch(str(given))
    if not match or not 1 <= int(match[1]) <= sentences:
        raise BadReplyError(f"the reply rules on sentence {str(given)[:40]!r}, and the draft has {sentences}.")
    return int(match[1])


def _ruling(entry: dict[str, Any]) -> ModelRuling:
    support: Any = str(entry.get("ruling")).strip().lower()
    severity: Any = "low" if support == "supported" else str(entry.get("severity")).strip().lower()
    severity = "med" if severity == "medium" else severity
    if support not in _SUPPORTS or severity not in SEVERITIES:
        raise BadReplyError('a "ruling" or a "severity" in the reply is missing or unknown.')
    why = " ".join(str(entry.get("why") or "").split())[:_WHY_CHARS]
    return ModelRuling(support, severity, why, tuple(_LABEL.findall(str(entry.get("units")).upper())))


def apply_ruling(sentence: Unit, claims: list[Claim], ruling: ModelRuling, unseen: str) -> list[Claim]:
    """The claims of a sentence after the model's ruling on it.

    `claims` are the gate's. `unseen` is why the model did not see all the evidence, if it did not. An `unsupported`
    ruling then becomes `unchecked`.
    """
    if ruling.support == "supported":
        return [_cleared(claim, ruling) for claim in claims]
    pointer = next(iter(ruling.pointers.values()), None)
    support: Support = ruling.support if pointer else "unsupported"
    severity, why = ruling.severity, ruling.why or _NO_REASON
    if unseen and support == "unsupported":
        support, severity, why = "unchecked", "low", unseen
    # `gate_said` is the support of the gate's worst claim in the sentence.
    worst = max(claims, key=lambda claim: (is_risk(claim), claim.support != "supported"), default=None)
    span = sentence.start, sentence.end
    objection = Claim(VERIFIER_RULE, severity, sentence.text, *span, why, support, pointer, tier="model")
    return [*claims, replace(objection, gate_said=worst.support if worst else None)]


def _cleared(claim: Claim, ruling: ModelRuling) -> Claim:
    """A claim marked supported, if the model cites a source for it. A contradiction or a caller's own rule stands."""
    pointer = next((place for label, place in ruling.pointers.items() if label.startswith(PREFIXES["source"])), None)
    if claim.support != "unsupported" or claim.rule_id not in RULES or pointer is None:
        return claim
    why = ruling.why or "The cited evidence backs it."
    return replace(claim, support="supported", why=why, evidence=pointer, tier="model", gate_said=claim.support)
