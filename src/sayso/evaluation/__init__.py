"""Run the gate and a rubric over a dataset, and compare two such runs. Names load on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.evaluation._api import evaluate
    from sayso.evaluation._comparison import Comparison, compare
    from sayso.evaluation._evaluation import Evaluation
    from sayso.evaluation._floors import Floors
    from sayso.evaluation._results import Row
    from sayso.evaluation._stored import load_evaluation

__all__ = ["Comparison", "Evaluation", "Floors", "Row", "compare", "evaluate", "load_evaluation"]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_api": ["evaluate"],
            "_comparison": ["Comparison", "compare"],
            "_evaluation": ["Evaluation"],
            "_floors": ["Floors"],
            "_results": ["Row"],
            "_stored": ["load_evaluation"],
        },
    )
