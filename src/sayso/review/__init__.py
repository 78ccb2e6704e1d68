"""Review an answer with the gate, the verifier, a rubric, a critic and your own stages, and have it repaired."""

from sayso.review._results import Draft, Review, StageResult
from sayso.review._reviewer import Reviewer
from sayso.review._stages import Stage

__all__ = ["Draft", "Review", "Reviewer", "Stage", "StageResult"]
