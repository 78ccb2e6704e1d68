"""A gate that also runs a verifier, for callers that accept only a gate."""

from __future__ import annotations

from typing import Any

from sayso._verifier.verifier import Verifier
from sayso.gate import Evidence, Gate, Verdict


class VerifyingGate(Gate):
    """A gate whose `check` and `weigh` pass their verdict on to a verifier.

    Attributes:
        failures: The reason for each draft on which the verifier gave no ruling.
        without_model: A gate with the same rules that calls no model.
    """

    def __init__(self, verifier: Verifier, **options: Any) -> None:
        super().__init__(**options)
        self._verifier = verifier
        self.without_model: Gate = self if verifier.model is None else Gate(**options)
        self.failures: list[str] = []

    def weigh(self, draft: str, evidence: Evidence) -> Verdict:
        verdict = self._verifier.verify(draft, evidence, super().weigh(draft, evidence))
        self.failures += verdict.degraded
        return verdict
