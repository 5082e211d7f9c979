"""Whether one arm of an experiment differs from another, allowing for the rows that have no decided answer."""

from dataclasses import dataclass
from typing import Literal

from reports.stats.contrasts import difference
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.pseudo_outcomes import Corrected, corrected_difference

Rate = Counts | Corrected


@dataclass(frozen=True, eq=False)
class ArmRates:
    """One arm's rate three ways, all by the judge's verdicts or all corrected."""

    decided: Rate
    """Among the rows with a decided answer."""
    lowest: Rate
    """Among all its rows, with every undecided one a failure."""
    highest: Rate
    """The same, with every undecided one a success."""


@dataclass(frozen=True)
class Comparison:
    difference: Interval
    """Among the rows with a decided answer."""
    worst_case: tuple[float, float] | None
    """The lower limit with the undecided rows against the first arm, and the upper limit with them for it."""

    @property
    def apparent(self) -> Literal[-1, 0, 1]:
        """The side of zero on which the difference's interval lies, or 0 if it includes zero."""
        return _side(self.difference.low, self.difference.high)

    @property
    def effect(self) -> Literal[-1, 0, 1]:
        """The same, but 0 unless the worst case lies on that side too."""
        return self.apparent if self.worst_case and _side(*self.worst_case) == self.apparent else 0


def compare(a: ArmRates, b: ArmRates, level: float) -> Comparison:
    """Arm a less arm b. The worst case is that of Horowitz and Manski (2000), with its sampling error."""
    low, high = rate_difference(a.lowest, b.highest, level).low, rate_difference(a.highest, b.lowest, level).high
    worst_case = None if low is None or high is None else (low, high)
    return Comparison(rate_difference(a.decided, b.decided, level), worst_case)


def rate_difference(a: Rate, b: Rate, level: float) -> Interval:
    if isinstance(a, Counts) and isinstance(b, Counts):
        return difference(a, b, level)
    if isinstance(a, Corrected) and isinstance(b, Corrected):
        return corrected_difference(a, b, level)
    raise TypeError("a corrected rate can be compared only with another corrected rate")


def _side(low: float | None, high: float | None) -> Literal[-1, 0, 1]:
    if low is None or high is None:
        return 0
    return 1 if low > 0 else -1 if high < 0 else 0
