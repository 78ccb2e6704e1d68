"""Remember what a user has corrected, and recall it when it bears on a new prompt."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso.memory._detection.detector import Detection, detect_correction
    from sayso.memory._memory import Memory
    from sayso.memory._records import TEAM, Correction, EmbedderError, Health, Imported, Match, Recall, StoreError

__all__ = [
    "TEAM",
    "Correction",
    "Detection",
    "EmbedderError",
    "Health",
    "Imported",
    "Match",
    "Memory",
    "Recall",
    "StoreError",
    "detect_correction",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_detection.detector": ["Detection", "detect_correction"],
            "_memory": ["Memory"],
            "_records": ["TEAM", "Correction", "EmbedderError", "Health", "Imported", "Match", "Recall", "StoreError"],
        },
    )

# A LangGraph checkpoint names the module of each object in it, so the former names still resolve.
sys.modules[f"{__name__}.records"] = sys.modules[f"{__name__}.detect"] = sys.modules[__name__]
