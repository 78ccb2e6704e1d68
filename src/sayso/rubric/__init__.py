"""Score a text against a rubric, on evidence that is cited from it and checked. Names load on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.rubric.api import assess, assess_async, assess_path, assess_path_async
    from sayso.rubric.definition import Dimension, Rubric
    from sayso.rubric.errors import AssessmentError
    from sayso.rubric.feedback import Feedback, FeedbackPolicy, Finding
    from sayso.rubric.judge import Progress
    from sayso.rubric.result import Assessment, Citation
    from sayso.rubric.stored import TEMPLATES, RubricLike, load_result, load_rubric

__all__ = [
    "TEMPLATES",
    "Assessment",
    "AssessmentError",
    "Citation",
    "Dimension",
    "Feedback",
    "FeedbackPolicy",
    "Finding",
    "Progress",
    "Rubric",
    "RubricLike",
    "assess",
    "assess_async",
    "assess_path",
    "assess_path_async",
    "load_result",
    "load_rubric",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "api": ["assess", "assess_async", "assess_path", "assess_path_async"],
            "definition": ["Dimension", "Rubric"],
            "errors": ["AssessmentError"],
            "feedback": ["Feedback", "FeedbackPolicy", "Finding"],
            "judge": ["Progress"],
            "result": ["Assessment", "Citation"],
            "stored": ["TEMPLATES", "RubricLike", "load_result", "load_rubric"],
        },
    )
