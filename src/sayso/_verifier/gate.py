"""A gate that verifies too, for the front ends that are given a gate and nothing more."""

from __future__ import annotations

from typing import Any

from sayso._verifier.verifier import Verifier
from sayso.gate import Evidence, Gate, Verdict


class VerifyingGate(Gate):
    """`check` and `weigh` go on to the verifier.

    Attributes:
        failures: Why the verifier gave no ruling, for each draft on which it did not.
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
