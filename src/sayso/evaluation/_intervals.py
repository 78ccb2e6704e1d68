"""A confidence interval for a mean, by Student's t. scipy would be a large dependency for one quantile."""

from __future__ import annotations

import math
from collections.abc import Sequence
from statistics import fmean, stdev

_BISECTIONS = 50


def mean_interval(values: Sequence[float], confidence: float) -> tuple[float, float] | None:
    if len(values) < 2:
        return None
    reach = t_quantile(confidence, len(values) - 1) * stdev(values) / math.sqrt(len(values))
    return fmean(values) - reach, fmean(values) + reach


def t_quantile(confidence: float, freedom: int) -> float:
    """The t within which, on both sides, this share of the distribution lies."""
    low, high = 0.0, math.pi / 2
    for _ in range(_BISECTIONS):
        angle = (low + high) / 2
        low, high = (angle, high) if _within(angle, freedom) < confidence else (low, angle)
    return math.sqrt(freedom) * math.tan(low)


def _within(angle: float, freedom: int) -> float:
    """The share within `sqrt(freedom) * tan(angle)`, by the finite series for whole degrees of freedom."""
    is_odd, cosine = freedom % 2, math.cos(angle)
    term, total = cosine if is_odd else 1.0, 0.0
    for power in range(is_odd, freedom - 1, 2):
        total += term
        term *= cosine * cosine * (power + 1) / (power + 2)
    return (angle + math.sin(angle) * total) * 2 / math.pi if is_odd else math.sin(angle) * total
