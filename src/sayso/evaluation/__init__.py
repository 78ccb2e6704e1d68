"""Run the gate and a rubric over a dataset, and compare two such runs. Names load on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.evaluation.api import evaluate
    from sayso.evaluation.comparison import Comparison, compare
    from sayso.evaluation.floors import Floors
    from sayso.evaluation.results import Evaluation, Row
    from sayso.evaluation.stored import load_evaluation

__all__ = ["Comparison", "Evaluation", "Floors", "Row", "compare", "evaluate", "load_evaluation"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "api": ["evaluate"],
            "comparison": ["Comparison", "compare"],
            "floors": ["Floors"],
            "results": ["Evaluation", "Row"],
            "stored": ["load_evaluation"],
        },
    )
