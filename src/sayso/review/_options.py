"""The options that every wrapper of every framework takes, with one meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from sayso.errors import InputError
from sayso.gate import Gate
from sayso.review._reviewer import Reviewer
from sayso.review._stages import AUTHOR

if TYPE_CHECKING:
    from sayso._verifier import When
    from sayso.memory import Memory

Action = Literal["repair", "annotate", "block", "raise", "interrupt"]
Report = dict[str, Any]

KEY = "sayso"
NOTICE = "I can't give you that answer, because I couldn't verify it."
_SHORTHAND = ("gate", "verify", "verify_when", "verify_threshold", "rubric", "judge", "minimum_score", "fail_closed")


class Options(TypedDict, total=False):
    """Keyword arguments of a wrapper.

    Attributes:
        on_risk: `repair`, `annotate`, `block`, `raise`, or on an agent `interrupt`.
        on_exhausted: What to do with the last draft when repair did not clear it. The default is `annotate`.
        max_repairs: The most times that one answer is sent back. The default is 1.
        repair_tools: Names of tools that may run during a repair, beside lookups and checks.
        stream: `sentences` sends each cleared sentence at once, and holds the answer only from its first finding on.
        notice: The text delivered in place of a blocked answer.
        on_verdict: Called once for each answer, with the verdict as plain JSON. It may be async in an async run.
        gate: A configured `Gate`.
        verify: Check every sentence too: `local`, True for the wrapped model, or another model. See `sayso.verify`.
        verify_when, verify_threshold: Its `when` and `threshold`.
        rubric: Grade every answer against this rubric.
        judge: The model that grades. The default is the wrapped model.
        minimum_score: A rubric dimension below this puts the answer at risk.
        fail_closed: Count a review stage that failed as a risk.
        reviewer: A whole `Reviewer`, in place of the options from `gate` to here.
        memory: Recall corrections from it before each turn, and record new ones in it.
        user: Whose corrections: a fixed id, or a function of the run's context. Required with a memory.
        anchor_every: Restate the conversation's original goals every this many turns, and after summarisation.
    """

    on_risk: Action
    on_exhausted: Action
    max_repairs: int
    repair_tools: Iterable[str]
    stream: Literal["sentences"] | None
    notice: str
    on_verdict: Callable[[Report], object] | None
    gate: Gate | None
    verify: object
    verify_when: When
    verify_threshold: float | None
    rubric: Any
    judge: object
    minimum_score: float | None
    fail_closed: bool
    reviewer: Reviewer | None
    memory: Memory | None
    user: str | Callable[[Any], str | None] | None
    anchor_every: int | None


def build_reviewer(options: Options, *, has_author: bool) -> Reviewer:
    """The reviewer that the options give or describe."""
    shorthand = [key for key in _SHORTHAND if options.get(key)]
    if (reviewer := options.get("reviewer")) is not None:
        if not isinstance(reviewer, Reviewer):
            raise InputError(f"reviewer must be a sayso.Reviewer, not {type(reviewer).__name__}.")
        if shorthand:
            raise InputError(f"give {' and '.join(shorthand)} to the Reviewer itself, not beside it.")
        return reviewer
    rubric, judge, gate = options.get("rubric"), options.get("judge"), options.get("gate")
    if rubric is None and judge is not None:
        raise InputError("judge grades against a rubric, and none was given.")
    if rubric is not None and judge is None and not has_author:
        raise InputError("a rubric needs judge=, because the wrapped object shows no model that could grade.")
    if (verify := options.get("verify")) is True and not has_author:
        raise InputError('verify=True uses the wrapped model, and none can be seen. Give a model, or "local".')
    return Reviewer(
        gate=True if gate is None else gate,
        verify=AUTHOR if verify is True else verify,
        verify_when=options.get("verify_when", "always"),
        verify_threshold=options.get("verify_threshold"),
        rubric=rubric,
        minimum_score=options.get("minimum_score"),
        model=AUTHOR if judge is None else judge,
        always=rubric is not None,
        fail_closed=options.get("fail_closed", False),
    )


def for_observer(verify: object, threshold: float | None) -> Options:
    """The verifier's options on a handler of events, which runs inline and would be told of its own model calls."""
    if verify not in (None, False, "local"):
        raise InputError('a handler takes only verify="local". To verify with a model, use a wrapper.')
    return {"verify": verify, "verify_threshold": threshold}


def choose(name: str, value: Action, allowed: Iterable[Action]) -> Action:
    if value not in (allowed := list(allowed)):
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))} here, not {value!r}.")
    return value
