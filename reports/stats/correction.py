"""A judged rate corrected by a person's labels, the person's own estimate, and the judge's accuracy.

These are the methods of stored format 1, which `verify` still needs. Reports now use `pseudo_outcomes`.
"""

import math
from bisect import bisect_left

import numpy as np

from reports.stats.conditionals import ENOUGH_LABELS, corrected_conditionals, corrected_share, fewest_labels
from reports.stats.contrasts import wilson_difference
from reports.stats.counts import Bools, Counts
from reports.stats.interval import LEVEL, PERSON_ONLY, STRATIFIED, Interval, undefined
from reports.stats.jackknife import Sums, freedom, kish, normal
from reports.stats.labelled import Labelled, Strata, central, combined, quotient
from reports.stats.rates import effective_size, logit_limits, logit_variance, weighted_rate, wilson

__all__ = [
    "ENOUGH_LABELS",
    "Labelled",
    "accuracy",
    "corrected_conditionals",
    "corrected_rate",
    "corrected_share",
    "fewest_labels",
    "labels_for_width",
    "person_rate",
]


def corrected_rate(x: Labelled, rng: np.random.Generator) -> Interval:
    """The rate that the person would have found on every row, with the sample stratified on the judge's verdict.

    The limits join the error from labelling only a sample to the error between sessions. Where the judge may be no
    better than chance this is the person's own estimate, named "person only". With every row labelled, nothing is
    left to correct and it is the default interval for the labels.
    """
    if reason := x.obstacle():
        return undefined(reason)
    if np.all(x.label >= 0):
        return person_rate(x)
    strata = _by_verdict(x)
    youden = _youden(strata)
    if youden is None:
        alone = person_rate(x)
        return Interval(alone.value, alone.low, alone.high, PERSON_ONLY)
    value = _value(strata)
    labelling = central(strata.simulate(rng)[0].sum(axis=0) / len(x.label), value)
    return Interval(value, *combined(value, labelling, _session_limits(x, value, youden)), STRATIFIED)


def person_rate(x: Labelled) -> Interval:
    """The default interval for the labelled rows alone, each weighted by its draw."""
    return _among_labelled(x, x.label == 1, x.label >= 0)


def accuracy(x: Labelled) -> tuple[Interval, Interval]:
    """The judge's precision and recall against the person, weighted by draw."""
    both = x.judged & (x.label == 1)
    return _among_labelled(x, both, x.judged & (x.label >= 0)), _among_labelled(x, both, x.label == 1)


def labels_for_width(x: Labelled, half_width: float) -> int | None:
    """A forecast of how many more labels, taken at random from the unlabelled rows, bring the corrected rate's
    interval to twice `half_width`. None where labelling every row would not, because the sessions are too few.
    """
    if not half_width > 0:
        raise ValueError("a half width must be above zero")
    if not len(x.label):
        return None
    strata, left = _by_verdict(x), int(np.count_nonzero(x.label < 0))
    youden = None if x.obstacle() else _youden(strata)
    if youden is None or not left:
        alone = person_rate(x)
        if alone.low is not None and alone.high is not None and alone.high - alone.low <= 2 * half_width:
            return 0
        if not left:
            return None
        value = 0.5 if alone.value is None else alone.value
    else:
        value = _value(strata)
    # Until the judge is known to be of use, its own clustering stands in for that of the labels.
    sessions = _session_limits(x, value, youden or 1.0)

    def enough(more: int) -> bool:
        reach = normal(LEVEL) * _forecast_error(strata, more / left, None if youden else value)
        low, high = combined(value, (value - reach, value + reach), sessions)
        return high - low <= 2 * half_width

    if not enough(left):
        return None
    return bisect_left(range(left + 1), True, lo=0 if youden else 1, key=enough)


def _among_labelled(x: Labelled, hit: Bools, counted: Bools) -> Interval:
    if reason := x.obstacle():
        return undefined(reason)
    weights = np.bincount(x.draw) / np.bincount(x.draw[x.label >= 0])
    weights /= weights.min()
    k, n = (x.tally(mask, np.zeros_like(x.draw), 1)[:, :, 0] for mask in (hit, counted))
    squares = float((n.sum(axis=0) * weights**2).sum())
    return weighted_rate(Sums((k * weights).sum(axis=1), (n * weights).sum(axis=1), squares))


def _by_verdict(x: Labelled) -> Strata:
    return Strata.of(x, x.judged.astype(np.int64), 2)


def _value(strata: Strata) -> float:
    return float((strata.rows * strata.means(strata.yes)).sum() / strata.rows.sum())


def _youden(strata: Strata) -> float | None:
    """Sensitivity + specificity - 1, or None where it may be zero or less.

    It is zero exactly when the person says yes equally often under both verdicts, so that difference is tested.
    """
    yes, labels = strata.pooled(strata.yes, strata.rows)
    limits = wilson_difference(yes[1], labels[1], yes[0], labels[0])
    if limits is None or limits[0] <= 0:
        return None
    relevant = (strata.rows * strata.means(strata.yes)).sum(axis=0)
    irrelevant = strata.rows.sum(axis=0) - relevant
    youden = float(relevant[1] / relevant.sum() + irrelevant[0] / irrelevant.sum() - 1)
    return youden if youden > 0 else None


def _session_limits(x: Labelled, value: float, youden: float) -> tuple[float, float]:
    """The limits that would be left with every row labelled, inferred from how the verdicts cluster.

    A judge's errors shrink each session's departure from the overall rate by the factor `youden`.
    """
    rows = len(x.label)
    verdicts = Sums.of(Counts.of(x.session, x.judged, np.ones(rows, np.bool_), x.sessions))
    spread = logit_variance(verdicts)
    if spread is None or not 0 < value < 1:
        size = effective_size(verdicts)
        return wilson(value * size, size)
    judged, own = verdicts.value * (1 - verdicts.value), value * (1 - value)
    clustering = max(0.0, spread * judged**2 - judged / rows) / youden**2
    # Dividing by a small factor must not claim more spread than sessions that are each all yes or all no.
    variance = min(own / rows + clustering, max(own / kish(verdicts.n), spread * own**2))
    return logit_limits(value, variance / own**2, freedom(verdicts.n))


def _forecast_error(strata: Strata, share: float, unstratified: float | None) -> float:
    """The standard error from labelling, once `share` of the unlabelled rows have labels too."""
    unlabelled = strata.rows - strata.labels
    yes, labels = strata.pooled(strata.yes, strata.rows)
    if unstratified is not None:
        yes, labels = np.full(2, unstratified * labels.sum()), np.full(2, labels.sum())
    rates = (yes + 0.5) / (labels + 1)
    left = unlabelled * (1 - share)
    variances = rates * (1 - rates) * (left + quotient(left**2, strata.labels + unlabelled * share + 1))
    return math.sqrt(variances.sum()) / float(strata.rows.sum())
