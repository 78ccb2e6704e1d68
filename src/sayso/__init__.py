"""Don't take the model's say-so. Every name loads on first use, so importing the package is cheap."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sayso._lazy import lazy_exports
from sayso._version import __version__ as __version__

if TYPE_CHECKING:
    from sayso._risk_error import RiskError
    from sayso._tools import Tool
    from sayso._verifier import verify, verify_async
    from sayso.anchor import recovery_anchor
    from sayso.blind import wrap
    from sayso.errors import InputError, SaysoError
    from sayso.evaluation import evaluate
    from sayso.gate import Claim, Gate, Rule, Verdict, check
    from sayso.logs import read_log
    from sayso.memory import Memory, detect_correction
    from sayso.messages import Conversation, Message, Source, ToolCall
    from sayso.review import Reviewer
    from sayso.rubric import AssessmentError, FeedbackPolicy, assess, assess_async, assess_path, assess_path_async

__all__ = [
    "AssessmentError",
    "Claim",
    "Conversation",
    "FeedbackPolicy",
    "Gate",
    "InputError",
    "Memory",
    "Message",
    "Reviewer",
    "RiskError",
    "Rule",
    "SaysoError",
    "Source",
    "Tool",
    "ToolCall",
    "Verdict",
    "assess",
    "assess_async",
    "assess_path",
    "assess_path_async",
    "check",
    "detect_correction",
    "evaluate",
    "read_log",
    "recovery_anchor",
    "verify",
    "verify_async",
    "wrap",
]

if not TYPE_CHECKING:
    __getattr__, __dir__ = lazy_exports(
        __name__,
        {
            "_risk_error": ["RiskError"],
            "_tools": ["Tool"],
            "_verifier": ["verify", "verify_async"],
            "anchor": ["recovery_anchor"],
            "blind": ["wrap"],
            "errors": ["InputError", "SaysoError"],
            "evaluation": ["evaluate"],
            "gate": ["Claim", "Gate", "Rule", "Verdict", "check"],
            "logs": ["read_log"],
            "memory": ["Memory", "detect_correction"],
            "messages": ["Conversation", "Message", "Source", "ToolCall"],
            "review": ["Reviewer"],
            "rubric": [
                "AssessmentError",
                "FeedbackPolicy",
                "assess",
                "assess_async",
                "assess_path",
                "assess_path_async",
            ],
        },
    )
