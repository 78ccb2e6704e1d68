"""A gate's stream whose sentences must also pass the local verifier."""

from __future__ import annotations

from sayso._verifier.local import LocalVerifier
from sayso.gate import Evidence, GateStream, Verdict
from sayso.gate._verdict import is_risk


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
