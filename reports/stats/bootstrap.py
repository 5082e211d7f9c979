"""The percentile bootstrap of sessions, shown beside each default interval.

It resamples each session's sums, never its rows. Every function gives None with fewer than two sessions on a side.
Where all the sessions agree, as with no hits at all, the limits are equal: that is why this is not the default.
"""

import numpy as np

from reports.stats.counts import Counts, Floats, Ints, check_aligned, divide, rated_rows
from reports.stats.interval import LEVEL
from reports.stats.resampling import resampled_totals

DRAWS = 10_000


def bootstrap_rate(c: Counts, rng: np.random.Generator, draws: int = DRAWS) -> tuple[float, float] | None:
    if c.clusters < 2:
        return None
    return _percentiles(_rates(c, rng, draws))


def bootstrap_ratio(a: Counts, b: Counts, rng: np.random.Generator, draws: int = DRAWS) -> tuple[float, float] | None:
    """Also None where so many draws have no hit in b that there is no upper limit."""
    rates = _paired_rates(a, b, rng, draws)
    return None if rates is None else _percentiles(divide(*rates))


def bootstrap_difference(
    a: Counts, b: Counts, rng: np.random.Generator, draws: int = DRAWS
) -> tuple[float, float] | None:
    rates = _paired_rates(a, b, rng, draws)
    return None if rates is None else _percentiles(rates[0] - rates[1])


def bootstrap_kappa(
    session: Ints, a: Ints, b: Ints, rng: np.random.Generator, draws: int = DRAWS
) -> tuple[float, float] | None:
    """Cohen's kappa between two raters' class codes, one element a row. Also None with one class only."""
    session, a, b = rated_rows(session, a, b)
    names, cluster = np.unique(session, return_inverse=True)
    sessions, classes = len(names), np.union1d(a, b)
    if sessions < 2 or len(classes) < 2:
        return None
    # Kappa needs only the agreements and both margins, and a margin's last class is what the others leave.
    columns = [cluster, cluster[a == b], *(cluster[rater == code] for rater in (a, b) for code in classes[:-1])]
    totals = resampled_totals(np.array([np.bincount(rows, minlength=sessions) for rows in columns]), rng, draws)
    rows, agreed = totals[:2]
    first, second = np.split(totals[2:], 2)
    chance = (first * second).sum(axis=0) + (rows - first.sum(axis=0)) * (rows - second.sum(axis=0))
    return _percentiles(divide(rows * agreed - chance, rows * rows - chance))


def _rates(c: Counts, rng: np.random.Generator, draws: int) -> Floats:
    return divide(*resampled_totals(np.array([c.k, c.n])[:, c.n > 0], rng, draws))


def _paired_rates(a: Counts, b: Counts, rng: np.random.Generator, draws: int) -> tuple[Floats, Floats] | None:
    check_aligned(a, b)
    if min(a.clusters, b.clusters) < 2:
        return None
    if not np.any((a.n > 0) & (b.n > 0)):
        # Sides that share no session are two samples, and each keeps its own number of sessions.
        return _rates(a, rng, draws), _rates(b, rng, draws)
    totals = resampled_totals(np.array([a.k, a.n, b.k, b.n])[:, a.n + b.n > 0], rng, draws)
    return divide(*totals[:2]), divide(*totals[2:])


def _percentiles(values: Floats) -> tuple[float, float] | None:
    """Draws of 0/0 have no place in the order and are dropped; infinite ones keep theirs."""
    defined = values[~np.isnan(values)]
    if 2 * len(defined) <= len(values):
        return None
    low, high = np.quantile(defined, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], method="inverted_cdf")
    return (float(low), float(high)) if np.isfinite(high) else None
