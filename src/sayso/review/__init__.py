"""Review an answer with the gate, the verifier, a rubric, a critic and your own stages, and have it repaired."""

import sys

from sayso.review._results import Draft, Review, StageResult
from sayso.review._reviewer import Reviewer
from sayso.review._stages import Stage

__all__ = ["Draft", "Review", "Reviewer", "Stage", "StageResult"]

# A LangGraph checkpoint names the module of each object in it, so the former name still resolves.
sys.modules[f"{__name__}.results"] = sys.modules[f"{__name__}._results"]
