"""sayso for LangChain. Everything but `SaysoMiddleware` needs only langchain-core."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports

if TYPE_CHECKING:
    from sayso_langchain._callbacks import GateCallbackHandler
    from sayso_langchain._evaluator import RubricEvaluator
    from sayso_langchain._guard import guard
    from sayso_langchain._middleware import SaysoMiddleware
    from sayso_langchain._parser import GateOutputParser
    from sayso_langchain._prompts import BlindPromptTemplate
    from sayso_langchain._retriever import CorrectionRetriever

__all__ = [
    "BlindPromptTemplate",
    "CorrectionRetriever",
    "GateCallbackHandler",
    "GateOutputParser",
    "RubricEvaluator",
    "SaysoMiddleware",
    "guard",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_callbacks": ["GateCallbackHandler"],
            "_evaluator": ["RubricEvaluator"],
            "_guard": ["guard"],
            "_middleware": ["SaysoMiddleware"],
            "_parser": ["GateOutputParser"],
            "_prompts": ["BlindPromptTemplate"],
            "_retriever": ["CorrectionRetriever"],
        },
        extra="langchain",
    )
