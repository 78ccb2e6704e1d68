"""sayso for LlamaIndex."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso_llamaindex._agent import GuardedAgent
    from sayso_llamaindex._chat import GuardedChatEngine
    from sayso_llamaindex._corrections import CorrectionMemoryBlock, CorrectionRetriever
    from sayso_llamaindex._evaluators import CitedResult, GateEvaluator, RubricEvaluator
    from sayso_llamaindex._events import ApprovalEvent, DraftEvent, RepairEvent, ReviewedEvent
    from sayso_llamaindex._observer import GateEventHandler
    from sayso_llamaindex._parser import GateOutputParser
    from sayso_llamaindex._prompts import BlindPromptTemplate
    from sayso_llamaindex._query import GuardedQueryEngine
    from sayso_llamaindex._workflow import ReviewStep

__all__ = [
    "ApprovalEvent",
    "BlindPromptTemplate",
    "CitedResult",
    "CorrectionMemoryBlock",
    "CorrectionRetriever",
    "DraftEvent",
    "GateEvaluator",
    "GateEventHandler",
    "GateOutputParser",
    "GuardedAgent",
    "GuardedChatEngine",
    "GuardedQueryEngine",
    "RepairEvent",
    "ReviewStep",
    "ReviewedEvent",
    "RubricEvaluator",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_agent": ["GuardedAgent"],
            "_chat": ["GuardedChatEngine"],
            "_corrections": ["CorrectionMemoryBlock", "CorrectionRetriever"],
            "_evaluators": ["CitedResult", "GateEvaluator", "RubricEvaluator"],
            "_events": ["ApprovalEvent", "DraftEvent", "RepairEvent", "ReviewedEvent"],
            "_observer": ["GateEventHandler"],
            "_parser": ["GateOutputParser"],
            "_prompts": ["BlindPromptTemplate"],
            "_query": ["GuardedQueryEngine"],
            "_workflow": ["ReviewStep"],
        },
        extra="llamaindex",
    )
