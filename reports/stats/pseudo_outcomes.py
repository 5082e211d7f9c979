"""Any judged rate, corrected by a person's labels on a random sample of its rows.

Each row is taken at the mean of the labels in its stratum, and a labelled row also carries its own departure from
that mean, weighted up to the rows that it stands for. These pseudo-outcomes add up to the post-stratified estimate
(Särndal, Swensson and Wretman 1992, sections 6.6 and 7.6), and one session jackknife on them measures both errors at
once: that between sessions, and that of labelling only a sample. Nothing is assumed about how the judge errs.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np

from reports.stats.contrasts import UNBOUNDED, Limits, joint_reach, mover_difference, mover_ratio
from reports.stats.counts import Bools, Counts, Floats, Ints
from reports.stats.interval import LEVEL, PSEUDO_OUTCOMES, Interval
from reports.stats.jackknife import TINY, Sums, freedom, total, variance
from reports.stats.labelled import quotient
from reports.stats.rates import effective_size, logit_limits, weighted_rate

# Labels that all agree show no error, so each stratum has at least the variance of this many labels that differ.
UNSEEN_ERRORS = 0.5


@dataclass(frozen=True, eq=False)
class Checked:
    """The rows that a rate may count, one element each, as the judge has them and as a person does."""

    session: Ints
    """Numbered from 0 to `sessions` - 1."""
    sessions: int
    judged: Counts
    """Each row's hits and count by the judge: 1 of 1, 0 of 1 or 0 of 0, or k of n for pairs of a row and a note."""
    labelled: Counts
    """The same by the person. It is read only where `weight` is above zero."""
    weight: Floats
    """The rows that a label stands for, or zero where there is none. Labelled rows must be a random sample."""
    verdict: Ints
    """The judge's answer, as a code from zero."""
    possible: Bools
    """False where no verdict could make the row a hit, as when nothing was opened."""

    def __post_init__(self) -> None:
        columns = (self.judged.n, self.labelled.n, self.weight, self.verdict, self.possible)
        if any(len(column) != len(self.session) for column in columns) or not np.all(self.weight >= 0):
            raise ValueError("each row needs a value in every column, and a weight of zero or more")

    def by_session(self, hits: Floats | Ints, rows: Floats | Ints, squares: float) -> Sums:
        k, n = (np.bincount(self.session, column, self.sessions).astype(np.float64) for column in (hits, rows))
        return Sums(k, n, squares)


@dataclass(frozen=True, eq=False)
class Corrected:
    """A corrected rate, with what its interval at any level and its contrasts with other rates need."""

    value: float
    shifts: Floats
    """How far the rate moves without each session."""
    variance: float
    labelling_variance: float
    """The part of `variance` that labelling every row would remove."""
    degrees: float
    fallback: Sums | None
    """The sums whose default interval stands in where the pseudo-outcomes show no spread, or every row is labelled."""

    def interval(self, level: float = LEVEL) -> Interval:
        if self.fallback is not None:
            return weighted_rate(self.fallback, level)
        on_logit = self.variance / (self.value * (1 - self.value)) ** 2
        return Interval(self.value, *logit_limits(self.value, on_logit, self.degrees, level), PSEUDO_OUTCOMES)


def labels_alone(x: Checked, by_row: Counts | None = None) -> Sums:
    """The labelled rows with their weights: the person's own hits and counts, unless others are given."""
    weight, by_row = x.weight / x.weight[x.weight > 0].min(initial=math.inf), by_row or x.labelled
    return x.by_session(weight * by_row.k, weight * by_row.n, float((weight**2 * by_row.n).sum()))


def corrected(x: Checked) -> Corrected | None:
    """The rate that the person would have found on every row. None where no label is among the counted rows."""
    alone = labels_alone(x)
    if not alone.n.any():
        return None
    if np.all(x.weight > 0):
        return _plain(x.by_session(x.labelled.k, x.labelled.n, x.labelled.total))
    strata = _Strata(x)
    hits, rows = strata.expected(x.judged.k, x.labelled.k), strata.expected(x.judged.n, x.labelled.n)
    expected = x.by_session(hits, rows, float(rows.sum()))
    value, size = expected.value, total(expected.n)
    if not TINY < value < 1 - TINY:
        return _plain(alone if x.possible.any() else expected)
    pull = hits - value * rows
    residual = np.where(x.weight > 0, x.labelled.k - value * x.labelled.n - pull, 0.0)
    pulls = np.bincount(x.session, pull + strata.stretch * residual, x.sessions)
    shifts = -quotient(pulls.astype(np.float64), np.maximum(size - expected.n, 0.0))
    shown, unseen = (part / size**2 for part in strata.labelling_variance(residual, _flip(x, value)))
    clusters = int(np.count_nonzero(expected.n))
    spread = variance(shifts, clusters) + unseen
    if expected.left_out() is None and alone.left_out() is None:
        # The sessions cannot show how they differ, so the default fallback's correlation is assumed.
        spread = max(spread, shown + unseen + value * (1 - value) / effective_size(expected))
    sampled = strata.labels[(strata.labels > 0) & (strata.labels < strata.rows)]
    degrees = min(freedom(expected.n), _labelling_freedom(sampled, (shown + unseen) / spread))
    return Corrected(value, shifts, spread, shown + unseen, degrees, None)


def _labelling_freedom(labels: Floats, share: float) -> float:
    """Satterthwaite's degrees of freedom, where `share` of the variance is estimated from strata with these labels."""
    return max(1.0, total(labels - 1)) / min(1.0, share) ** 2 if share > TINY else math.inf


def _plain(sums: Sums) -> Corrected:
    without = sums.left_out()
    shifts = np.zeros_like(sums.n) if without is None else without - sums.value
    return Corrected(sums.value, shifts, variance(shifts, int(np.count_nonzero(sums.n))), 0.0, freedom(sums.n), sums)


class _Strata:
    """Rows that the judge and the transcripts cannot tell apart."""

    def __init__(self, x: Checked) -> None:
        self._labelled = x.weight > 0
        self.of_row = ((x.verdict * 2 + (x.judged.n > 0)) * 2 + (x.judged.k > 0)) * 2 + x.possible
        self.rows, self.labels = self._sums(np.ones(len(x.weight))), self._sums(self._labelled)
        # A stratum's weights are scaled to its known size, and unequal ones are worth fewer labels (Kish 1965).
        self._weight = x.weight * quotient(self.rows, self._sums(x.weight))[self.of_row]
        self._worth = quotient(self.rows**2, self._sums(self._weight**2))
        # Departures from a mean that they set themselves are too small, unless the whole stratum is labelled.
        shrunk = quotient(1 - quotient(self._worth, self.rows), np.where(self.labels > 1, self._worth - 1, 0))
        self.stretch: Floats = self._weight * np.sqrt(1 + shrunk)[self.of_row]

    def _sums(self, values: Floats | Bools) -> Floats:
        return np.bincount(self.of_row, values).astype(np.float64)

    def expected(self, judged: Ints, labelled: Ints) -> Floats:
        """Each row at the mean of its stratum's labels. In a stratum with none, the judge's value stands."""
        means = quotient(self._sums(self._weight * labelled), self.rows)
        return np.where(self.labels[self.of_row] > 0, means[self.of_row], judged)

    def labelling_variance(self, residual: Floats, flip: Floats) -> tuple[float, float]:
        """Of the total: what the labels show, and what is added for strata whose labels show too little."""
        shown = quotient(self._sums(self._weight * residual**2), self.rows)
        shown *= quotient(self._worth, np.where(self.labels > 1, self._worth - 1, 0))
        errors = UNSEEN_ERRORS / (self._worth + 2 * UNSEEN_ERRORS)
        least = errors * (1 - errors) * quotient(self._sums(flip**2), self.rows)
        reach = self.rows * (self.rows - self._worth) / np.maximum(self._worth, 1)
        return total(shown * reach), total(np.maximum(least - shown, 0) * reach)


def _flip(x: Checked, value: float) -> Floats:
    """For each row, how far one different answer would move its hits less `value` times its count."""
    judged, labelled = ((side.k - value * side.n) / np.maximum(side.n, 1) for side in (x.judged, x.labelled))
    flip = np.zeros(len(judged))
    for rows, most in ((x.possible, 1.0), (~x.possible, value)):
        if rows.any():
            flip[rows] = np.ptp(np.concatenate((judged[rows], labelled[rows & (x.weight > 0)]))) or most
    return flip


def corrected_difference(a: Corrected, b: Corrected, level: float = LEVEL) -> Interval:
    """Rate a minus rate b, from each one's own limits and their correlation over shared sessions (MOVER)."""
    limits = mover_difference(Limits.of(a.interval(level)), Limits.of(b.interval(level)), _correlation(a, b))
    return Interval(a.value - b.value, *limits, PSEUDO_OUTCOMES)


def corrected_ratio(a: Corrected, b: Corrected, level: float = LEVEL) -> Interval:
    """Rate a over rate b: the same on the log scale, or `mover_ratio` where a limit is zero."""
    top, bottom = Limits.of(a.interval(level)), Limits.of(b.interval(level))
    if min(top.low, bottom.low) <= 0:
        return mover_ratio(top, bottom)
    value, correlation = top.value / bottom.value, _correlation(a, b)
    down = joint_reach(math.log(top.value / top.low), math.log(bottom.high / bottom.value), correlation)
    up = joint_reach(math.log(top.high / top.value), math.log(bottom.value / bottom.low), correlation)
    return Interval(value, value * math.exp(-down), value * math.exp(up) if up < UNBOUNDED else None, PSEUDO_OUTCOMES)


def _correlation(a: Corrected, b: Corrected) -> float:
    scale = math.sqrt(max(a.variance, total(a.shifts**2)) * max(b.variance, total(b.shifts**2)))
    return total(a.shifts * b.shifts) / scale if scale else 0.0


def half_width(x: Checked, rate: Corrected, more_labels: int) -> float:
    """A forecast of the interval's half width with this many more labels, taken at random from the rows without."""
    rows, labels = len(x.weight), int(np.count_nonzero(x.weight))
    if rate.fallback is not None:
        # The labels stand alone, so their interval narrows with the root of their number.
        limits = Limits.of(rate.interval())
        return (limits.high - limits.low) / 2 * math.sqrt(labels / (labels + more_labels))
    between_sessions = max(rate.variance - rate.labelling_variance, rate.value * (1 - rate.value) / rows)
    left = (rows / (labels + more_labels) - 1) / (rows / labels - 1)
    forecast = replace(rate, variance=min(rate.variance, between_sessions + left * rate.labelling_variance))
    limits = Limits.of(forecast.interval())
    return (limits.high - limits.low) / 2


def labels_needed(x: Checked, rate: Corrected, wanted: float) -> int | None:
    """The fewest more labels whose forecast half width is `wanted` or less. None where all the rows would not do."""
    left = int(np.count_nonzero(x.weight == 0))
    needed = bisect_left(range(left + 1), True, key=lambda more: half_width(x, rate, more) <= wanted)
    return needed if needed <= left else None
