"""Intervals for one rate."""

import math

import numpy as np
import scipy

from reports.stats.counts import Counts
from reports.stats.interval import EFFECTIVE_WILSON, JACKKNIFE, LEVEL, NO_ROWS, Interval, undefined
from reports.stats.jackknife import Sums, freedom, kish, normal, student, total, variance

# The correlation within sessions that is assumed where the data cannot show it: the top of the measured range.
ASSUMED_CORRELATION = 0.3


def wilson(k: float, n: float, level: float = LEVEL) -> tuple[float, float]:
    """Wilson's (1927) score interval, which takes rows as independent. With no rows it is (0, 1)."""
    if not 0 <= k <= n:
        raise ValueError(f"{k} of {n} is not a count of hits among rows")
    z = normal(level)
    if n == 0:
        return 0.0, 1.0
    centre = (k + z * z / 2) / (n + z * z)
    reach = z * math.sqrt(k * (n - k) / n + z * z / 4) / (n + z * z)
    return (0.0 if k == 0 else max(0.0, float(centre - reach)), 1.0 if k == n else min(1.0, float(centre + reach)))


def rate(c: Counts, level: float = LEVEL) -> Interval:
    """The default: the session jackknife on the logit, or Wilson on an effective size where that is undefined."""
    return weighted_rate(Sums.of(c), level)


def weighted_rate(sums: Sums, level: float = LEVEL) -> Interval:
    """`rate` for rows of unequal weight."""
    if not sums.n.any():
        return undefined(NO_ROWS)
    value, spread = sums.value, logit_variance(sums)
    if spread is None:
        size = effective_size(sums)
        return Interval(value, *wilson(value * size, size, level), EFFECTIVE_WILSON)
    return Interval(value, *logit_limits(value, spread, freedom(sums.n), level), JACKKNIFE)


def logit_variance(sums: Sums) -> float | None:
    rates = sums.left_out()
    if rates is None:
        return None
    return variance(scipy.special.logit(rates) - scipy.special.logit(sums.value), int(np.count_nonzero(sums.n)))


def logit_limits(value: float, spread: float, degrees: float, level: float = LEVEL) -> tuple[float, float]:
    reach = student(degrees, level) * math.sqrt(spread)
    low, high = scipy.special.expit(scipy.special.logit(value) + np.array([-reach, reach]))
    return float(low), float(high)


def effective_size(sums: Sums) -> float:
    """The independent rows that these are worth at the assumed correlation, or fewer if they cluster more than that."""
    rows, value = total(sums.n), sums.value
    size = rows**2 / ((1 - ASSUMED_CORRELATION) * sums.squares + ASSUMED_CORRELATION * total(sums.n**2))
    seen = total((sums.k - value * sums.n) ** 2) / rows**2
    if seen * size > value * (1 - value) > 0:
        # A session is worth one row at the least, however alike its rows are.
        return min(size, max(value * (1 - value) / seen, kish(sums.n)))
    return size
