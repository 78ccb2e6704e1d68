"""The pipeline gate, rubric, critic, repair; and the loop that the framework adapters run around it."""

from sayso.review.results import Draft, Review, StageResult
from sayso.review.reviewer import Reviewer
from sayso.review.stages import Stage

__all__ = ["Draft", "Review", "Reviewer", "Stage", "StageResult"]
