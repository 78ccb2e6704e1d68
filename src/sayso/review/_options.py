"""The options that every wrapper of every framework takes, with one meaning."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Literal, TypedDict, TypeVar

from sayso._options import check_type, show_keywords
from sayso.errors import InputError
from sayso.gate import Gate
from sayso.review._pipeline import Pipeline
from sayso.review._reviewer import Reviewer
from sayso.review._stages import AUTHOR, Stage

if TYPE_CHECKING:
    from sayso.memory import Memory
    from sayso.models import ModelLike
    from sayso.rubric import RubricLike

Wrapper = TypeVar("Wrapper", bound=Callable[..., Any])

NOTICE = "I can't give you that answer, because I couldn't verify it."
_OF_REVIEWER = ("gate", "verify", "verify_when", "verify_threshold", "rubric", "judge", "minimum_score", "fail_closed")


class Options(TypedDict, total=False):
    """Keyword arguments of a wrapper.

    Attributes:
        on_risk: What to do with an answer at risk: `"annotate"` it, have the model `"repair"` it, `"block"` it,
            `"raise"` a `RiskError`, or, in an agent, `"interrupt"` the run for a person to decide.
        on_exhausted: What to do with the last draft when repair did not clear it.
        max_repairs: The most times that one answer is sent back.
        repair_tools: Names of tools that may run during a repair, beside lookups and checks.
        stream: `"sentences"` sends each cleared sentence at once, and holds the answer only from its first finding on.
        notice: The text delivered in place of a blocked answer.
        on_verdict: Called once for each answer, with the verdict as plain JSON. It may be async in an async run.
        gate: A configured `Gate`.
        verify: Check every sentence too: `"local"`, True for the wrapped model, or another model. See `sayso.verify`.
        verify_when: `"risk"` runs the verifier only after the gate has objected.
        verify_threshold: The `threshold` of `sayso.verify`.
        rubric: Grade every answer against this rubric.
        judge: The model that grades. The default is the wrapped model.
        minimum_score: A rubric dimension below this puts the answer at risk.
        fail_closed: Count a review stage that failed as a risk.
        reviewer: A whole `Reviewer`, in place of the options from `gate` to `fail_closed`.
        memory: Recall corrections from it before each turn, and record new ones in it.
        user: Whose corrections: a fixed id, or a function of the run's context. Required with a memory.
        anchor_every: Restate the conversation's original goals every this many turns, and after summarisation.
    """

    on_risk: Literal["annotate", "repair", "block", "raise", "interrupt"]
    on_exhausted: Literal["annotate", "block", "raise", "interrupt"]
    max_repairs: int
    repair_tools: Iterable[str]
    stream: Literal["sentences"] | None
    notice: str
    on_verdict: Callable[[dict[str, Any]], object] | None
    gate: Gate | None
    verify: ModelLike | bool | None
    verify_when: Literal["always", "risk"]
    verify_threshold: float | None
    rubric: RubricLike | Stage | None
    judge: ModelLike | None
    minimum_score: float | None
    fail_closed: bool
    reviewer: Reviewer | None
    memory: Memory | None
    user: str | Callable[[Any], str | None] | None
    anchor_every: int | None


# Every other option defaults to None.
_DEFAULTS: Options = {
    "on_exhausted": "annotate",
    "max_repairs": 1,
    "repair_tools": (),
    "notice": NOTICE,
    "verify_when": "always",
    "fail_closed": False,
}


def defaults(*, agent: bool) -> Options:
    return {"on_risk": "repair" if agent else "annotate", **_DEFAULTS}


def shows_options(*, agent: bool = False) -> Callable[[Wrapper], Wrapper]:
    """Spell out a wrapper's `**options` in its signature and its docstring, for `help()` and the API reference."""

    def spell_out(wrapper: Wrapper) -> Wrapper:
        show_keywords(Options, defaults(agent=agent))(vars(wrapper).get("__init__", wrapper))
        described = (inspect.getdoc(Options) or "").partition("Attributes:\n")[2]
        lines = (inspect.getdoc(wrapper) or "").splitlines()
        wrapper.__doc__ = "\n".join(described if line.startswith("    **options:") else line for line in lines)
        return wrapper

    return spell_out


def build_pipeline(options: Options, *, has_author: bool) -> Pipeline:
    """The stages of the reviewer that the options give or describe. The options include their defaults."""
    if (reviewer := options.get("reviewer")) is not None:
        check_type("reviewer", reviewer, Reviewer, "a sayso.Reviewer")
        if beside := [key for key in _OF_REVIEWER if options.get(key) and options.get(key) != _DEFAULTS.get(key)]:
            raise InputError(f"give {' and '.join(beside)} to the Reviewer itself, not beside it.")
        return reviewer._pipeline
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
        verify_when=options["verify_when"],
        verify_threshold=options.get("verify_threshold"),
        rubric=rubric,
        minimum_score=options.get("minimum_score"),
        model=AUTHOR if judge is None else judge,
        always=rubric is not None,
        fail_closed=options["fail_closed"],
    )._pipeline
