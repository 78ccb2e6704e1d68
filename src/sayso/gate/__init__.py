"""Find the claims in a draft, and weigh each against what the run really did."""

import sys

from sayso.gate._evidence.evidence import Evidence
from sayso.gate._gate import Gate, check
from sayso.gate._rules import Rule
from sayso.gate._stream import GateStream
from sayso.gate._verdict import Claim, Pointer, RepairAccess, Verdict

__all__ = ["Claim", "Evidence", "Gate", "GateStream", "Pointer", "RepairAccess", "Rule", "Verdict", "check"]

# A LangGraph checkpoint names the module of each object in it, so the former name still resolves.
sys.modules[f"{__name__}.verdict"] = sys.modules[f"{__name__}._verdict"]
