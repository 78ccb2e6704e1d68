"""Assertions for pytest, or any other runner. A failure says what fell short, and quotes the evidence."""

from __future__ import annotations

from collections.abc import Mapping

from sayso.errors import InputError
from sayso.evaluation._comparison import compare
from sayso.evaluation._evaluation import Evaluation
from sayso.evaluation._floors import Floors, low_scores, risks
from sayso.evaluation._grader import shortfall
from sayso.evaluation._stored import EvaluationLike
from sayso.evaluation._summary import indented, passes
from sayso.gate import Verdict
from sayso.rubric import Assessment

__all__ = ["assert_no_regression", "assert_no_risk", "assert_scores"]

# pytest leaves this module's frames out of a traceback.
__tracebackhide__ = True


def assert_no_risk(result: Verdict | Evaluation, *, pass_rate: float = 1) -> None:
    """Fail if the gate's verdict is RISK. Of an evaluation, `pass_rate` is the share of rows that must pass."""
    if isinstance(result, Evaluation):
        _assert_rows(result, Floors(fail_on_risk=True), pass_rate)
    elif not isinstance(result, Verdict):
        raise InputError(f"expected a verdict or an evaluation, not {type(result).__name__}.")
    elif reasons := [*risks(result), *(f"The verifier failed: {reason}" for reason in result.degraded)]:
        raise AssertionError("\n".join(["The answer is at risk:", *indented(reasons)]))


def assert_scores(
    result: Assessment | Evaluation,
    *,
    floor: float | Mapping[str, float] | None = None,
    minimum_score: float | None = None,
    pass_rate: float = 1,
) -> None:
    """Fail if a score is too low, or missing.

    Args:
        floor: The least score in every dimension, or in each one by id or name, where `*` stands for the others.
        minimum_score: The least aggregate.
        pass_rate: The share of an evaluation's rows that must pass.
    """
    floors = Floors(floor, minimum_score)
    if not floors.needs_scores:
        raise InputError("give a floor or a minimum_score.")
    if isinstance(result, Evaluation):
        _assert_rows(result, floors, pass_rate)
    elif not isinstance(result, Assessment):
        raise InputError(f"expected an assessment or an evaluation, not {type(result).__name__}.")
    elif reasons := [*filter(None, [shortfall(result)]), *low_scores(result, floors)]:
        raise AssertionError("\n".join(["The answer falls short:", *indented(reasons)]))


def assert_no_regression(before: EvaluationLike, after: EvaluationLike, *, margin: float = 0) -> None:
    """Fail if a mean fell by more than `margin`, at 95% confidence, or rows lost results. A run may be a path."""
    comparison = compare(before, after)
    if reasons := comparison.regressions(margin):
        raise AssertionError("\n".join([*reasons, "", comparison.summary()]))


def _assert_rows(evaluation: Evaluation, floors: Floors, pass_rate: float) -> None:
    if not passes(evaluation, floors, pass_rate):
        raise AssertionError(evaluation.summary(floors))
