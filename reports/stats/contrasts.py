"""Ratios and differences of two rates, whose sessions may be shared, disjoint or some of each."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from reports.stats.counts import Counts, Floats, check_aligned
from reports.stats.interval import JACKKNIFE, LEVEL, MOVER, NO_EVENTS, NO_ROWS, Interval, undefined
from reports.stats.jackknife import TINY, Sums, freedom, student, variance
from reports.stats.rates import weighted_rate, wilson

# A limit more than e^100 times its value is no limit, and a larger power could overflow.
UNBOUNDED = 100.0


@dataclass(frozen=True)
class Limits:
    """A rate that has a value and both limits."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, interval: Interval) -> Self:
        if interval.value is None or interval.low is None or interval.high is None:
            raise ValueError(f"the rate has no limits: {interval.method}")
        return cls(interval.value, interval.low, interval.high)


def ratio(a: Counts, b: Counts, level: float = LEVEL) -> Interval:
    """Rate a over rate b: the session jackknife on the log, or MOVER where either rate has no jackknife.

    With no hits in b there is a lower limit, but no value and no upper limit.
    """
    check_aligned(a, b)
    if not a.total or not b.total:
        return undefined(NO_ROWS)
    first, second = Sums.of(a), Sums.of(b)
    spread = contrast_variance(first, second, np.log)
    if spread is None:
        return mover_ratio(Limits.of(weighted_rate(first, level)), Limits.of(weighted_rate(second, level)))
    value, reach = first.value / second.value, student(spread[1], level) * math.sqrt(spread[0])
    return Interval(value, value * math.exp(-reach), value * math.exp(reach) if reach < UNBOUNDED else None, JACKKNIFE)


def difference(a: Counts, b: Counts, level: float = LEVEL) -> Interval:
    """Rate a minus rate b: the session jackknife, or MOVER where either rate has no jackknife."""
    check_aligned(a, b)
    if not a.total or not b.total:
        return undefined(NO_ROWS)
    first, second = Sums.of(a), Sums.of(b)
    value = first.value - second.value
    spread = contrast_variance(first, second, np.asarray)
    if spread is None:
        limits = mover_difference(Limits.of(weighted_rate(first, level)), Limits.of(weighted_rate(second, level)))
        return Interval(value, *limits, MOVER)
    reach = student(spread[1], level) * math.sqrt(spread[0])
    return Interval(value, max(-1.0, value - reach), min(1.0, value + reach), JACKKNIFE)


def wilson_ratio(k1: float, n1: float, k2: float, n2: float) -> tuple[float, float | None] | None:
    """MOVER on Wilson limits, which takes rows as independent. None with an empty side, or no hit on either."""
    if not n1 or not n2:
        return None
    interval = mover_ratio(_wilson(k1, n1), _wilson(k2, n2))
    return None if interval.low is None else (interval.low, interval.high)


def wilson_difference(k1: float, n1: float, k2: float, n2: float) -> tuple[float, float] | None:
    """Newcombe's (1998) method 10, which takes rows as independent. None with an empty side."""
    if not n1 or not n2:
        return None
    return mover_difference(_wilson(k1, n1), _wilson(k2, n2))


def contrast_variance(a: Sums, b: Sums, scale: Callable[[Floats], Floats]) -> tuple[float, float] | None:
    """The jackknife variance of scale(a) - scale(b), and its degrees of freedom."""
    without_a, without_b = a.left_out(), b.left_out()
    if without_a is None or without_b is None:
        return None
    shifts_a = scale(without_a) - scale(np.array([a.value]))
    shifts_b = scale(without_b) - scale(np.array([b.value]))
    if np.abs(shifts_a - shifts_b).max() <= TINY:
        return None
    clusters = int(np.count_nonzero(a.n + b.n))
    own_a, own_b = variance(shifts_a, clusters), variance(shifts_b, clusters)
    # Kish's figure for all the sessions would let a side with many lend degrees of freedom to a side with few.
    satterthwaite = (own_a + own_b) ** 2 / (own_a**2 / freedom(a.n) + own_b**2 / freedom(b.n))
    return variance(shifts_a - shifts_b, clusters), min(satterthwaite, freedom(a.n + b.n))


def mover_ratio(a: Limits, b: Limits) -> Interval:
    """Limits for a ratio from each rate's own (Donner and Zou 2012), taking the two as independent."""
    if a.value == 0 and b.value == 0:
        return undefined(NO_EVENTS)
    inverse = _lowest_ratio(b, a)
    high = 1 / inverse if inverse > math.exp(-UNBOUNDED) else None
    return Interval(a.value / b.value if b.value else None, _lowest_ratio(a, b), high, MOVER)


def _lowest_ratio(a: Limits, b: Limits) -> float:
    # The root is rationalised, because the usual form is 0/0 where b's upper limit is twice its value.
    top = a.low * (2 * a.value - a.low)
    if top <= 0:
        return 0.0
    product = a.value * b.value
    return top / (product + math.sqrt(max(0.0, product**2 - top * b.high * (2 * b.value - b.high))))


def mover_difference(a: Limits, b: Limits, correlation: float = 0.0) -> tuple[float, float]:
    """Limits for a difference from each rate's own (Zou and Donner 2008)."""
    value = a.value - b.value
    return (
        max(-1.0, value - joint_reach(a.value - a.low, b.high - b.value, correlation)),
        min(1.0, value + joint_reach(a.high - a.value, b.value - b.low, correlation)),
    )


def joint_reach(first: float, second: float, correlation: float) -> float:
    """How far a difference can err, where its two sides can err by these amounts."""
    return math.sqrt(max(0.0, first**2 + second**2 - 2 * correlation * first * second))


def _wilson(k: float, n: float) -> Limits:
    return Limits(float(k / n), *wilson(k, n))
