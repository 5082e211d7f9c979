"""The delete-one-session jackknife, shared by every default interval.

Sums over sessions use `math.fsum`, which rounds once, so the order of the sessions cannot move a digit.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy

from reports.stats.counts import Counts, Floats

# Rounding in weighted sums is far below this, and any real gap between two rates is far above it.
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Sums:
    """Weighted hits and rows for each session. `squares` is the sum of the rows' squared weights."""

    k: Floats
    n: Floats
    squares: float

    @classmethod
    def of(cls, c: Counts) -> Self:
        return cls(c.k.astype(np.float64), c.n.astype(np.float64), float(c.total))

    @property
    def value(self) -> float:
        return min(1.0, total(self.k) / total(self.n))

    def left_out(self) -> Floats | None:
        """The rate without each session in turn; None where that says nothing about the rate's spread.

        That is so when one session holds all the hits or all the misses, or every session has the same rate.
        """
        misses = self.n - self.k
        if min(np.count_nonzero(self.k > TINY * self.n), np.count_nonzero(misses > TINY * self.n)) < 2:
            return None
        hits, rows = total(self.k), total(self.n)
        rates = (hits - self.k) / (rows - self.n)
        return rates if np.abs(rates - hits / rows).max() > TINY else None


def total(values: Floats) -> float:
    return math.fsum(values.tolist())


def variance(shifts: Floats, clusters: int) -> float:
    """From how far the estimate moves without each session. An empty session moves it by nothing."""
    return (clusters - 1) / clusters * total(shifts**2)


def kish(sizes: Floats) -> float:
    """The number of equal sessions that these unequal ones are worth (Kish 1965)."""
    return total(sizes) ** 2 / total(sizes**2)


def freedom(sizes: Floats) -> float:
    return max(1.0, kish(sizes) - 1)


def student(degrees: float, level: float) -> float:
    return float(scipy.special.stdtrit(degrees, _upper_tail(level)))


def normal(level: float) -> float:
    return float(scipy.special.ndtri(_upper_tail(level)))


def _upper_tail(level: float) -> float:
    if not 0 < level < 1:
        raise ValueError(f"a confidence level lies between 0 and 1, and {level} does not")
    return (1 + level) / 2
