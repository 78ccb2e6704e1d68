"""The pipeline gate, rubric, critic, repair; and the loop that the framework adapters run around it."""

from sayso.review._results import Draft, Review, StageResult
from sayso.review._reviewer import Reviewer
from sayso.review._stages import Stage

__all__ = ["Draft", "Review", "Reviewer", "Stage", "StageResult"]
