"""Score a text against a rubric, on evidence that is cited from it and checked. Names load on first use."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.rubric._api import assess, assess_async, assess_path, assess_path_async
    from sayso.rubric._definition.rubric import Dimension, Rubric
    from sayso.rubric._errors import AssessmentError
    from sayso.rubric._loading import TEMPLATES, RubricLike, load_result, load_rubric
    from sayso.rubric._options import Progress
    from sayso.rubric._results.assessment import Assessment
    from sayso.rubric._results.feedback import Feedback, FeedbackPolicy, Finding
    from sayso.rubric._results.records import Citation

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
            "_api": ["assess", "assess_async", "assess_path", "assess_path_async"],
            "_definition.rubric": ["Dimension", "Rubric"],
            "_errors": ["AssessmentError"],
            "_loading": ["TEMPLATES", "RubricLike", "load_result", "load_rubric"],
            "_options": ["Progress"],
            "_results.assessment": ["Assessment"],
            "_results.feedback": ["Feedback", "FeedbackPolicy", "Finding"],
            "_results.records": ["Citation"],
        },
    )

# A LangGraph checkpoint names the module of each object in it, so the former name still resolves.
sys.modules[f"{__name__}.result"] = sys.modules[__name__]
