"""Whether a claim about a rate was ever at risk."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from reports.stats.contrasts import Limits
from reports.stats.counts import Counts, Ints
from reports.stats.interval import LEVEL
from reports.stats.rates import rate

# Up to this many outcomes, every one is tried.
FEW_OUTCOMES = 2_000


def could_fail(c: Counts, threshold: float, above: bool, level: float = LEVEL) -> bool:
    """Whether any outcome in sessions of these sizes puts the default interval wholly beyond the threshold, on the
    side that refutes a claim that the rate is `above` it (or, if not `above`, below it).

    No hits at all is not always the most damning outcome: a few hits spread evenly can give a lower upper limit.
    True always rests on an outcome that was found. False is certain for small studies; for larger ones it means
    that none of the most even spreads of any number of hits refutes the claim.
    """
    if math.isnan(threshold):
        raise ValueError("a threshold must be a number")
    sizes = np.sort(c.n[c.n > 0])[::-1]
    room = threshold if above else 1 - threshold
    if not len(sizes) or room <= 0:
        return False
    for against in _outcomes(sizes, min(1.0, room)):
        limits = Limits.of(rate(Counts(against if above else sizes - against, sizes), level))
        if limits.high < threshold if above else limits.low > threshold:
            return True
    return False


def _outcomes(sizes: Ints, room: float) -> Iterator[Ints]:
    """Counts of the rows in each session that favour the claim, at an overall rate of `room` or less."""
    yield np.zeros_like(sizes)
    most = np.ceil(room * sizes.sum())
    if np.log(np.minimum(sizes, most) + 1).sum() <= math.log(FEW_OUTCOMES):
        for outcome in itertools.product(*(range(int(min(size, most)) + 1) for size in sizes)):
            if sum(outcome) <= most:
                yield np.array(outcome)
        return
    session = np.repeat(np.arange(len(sizes)), sizes)
    place = np.arange(len(session)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    # Hits are dealt out as seats are to parties, under each of the three classic roundings.
    for rounding in (0.5, 0.0, 1.0):
        hits = np.zeros_like(sizes)
        for row in np.argsort((place + rounding) / sizes[session], kind="stable")[: int(most)]:
            hits[session[row]] += 1
            yield hits.copy()
