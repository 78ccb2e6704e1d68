"""Find the claims in a draft, and weigh each against what the run really did."""

from sayso.gate.core import Gate, check
from sayso.gate.evidence import Evidence
from sayso.gate.rules import Rule
from sayso.gate.stream import GateStream
from sayso.gate.verdict import Claim, Pointer, Verdict

__all__ = ["Claim", "Evidence", "Gate", "GateStream", "Pointer", "Rule", "Verdict", "check"]
