"""Comparing arms that were assigned by session."""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import scipy

from reports.stats.contrasts import difference as rate_difference
from reports.stats.counts import Counts, Floats
from reports.stats.interval import LEVEL, Interval
from reports.stats.jackknife import kish, student, total

# Cochran's rule: below this many sessions expected in some arm, the chi-squared approximation is poor.
FEWEST_EXPECTED = 5


def split_p(sessions_per_arm: Sequence[int], shares: Sequence[float]) -> float | None:
    """The p-value of a split this uneven under the assignment. Shares are relative; None with no split to test.

    Two arms get the exact binomial test, and more get Pearson's. Where they are too small for Pearson's, the
    smallest of the arms' exact p-values is multiplied by their number.
    """
    seen, wanted = np.array(sessions_per_arm, np.int64), np.array(shares, np.float64)
    if seen.shape != wanted.shape or np.any(seen < 0) or not np.all(np.isfinite(wanted) & (wanted >= 0)):
        raise ValueError("each arm needs a count of sessions and a share, both zero or more")
    if seen[wanted == 0].any():
        return 0.0
    seen, wanted, sessions = seen[wanted > 0], wanted[wanted > 0], int(seen.sum())
    if len(seen) < 2 or not sessions:
        return None
    wanted = wanted / total(wanted)
    expected = sessions * wanted
    if len(seen) > 2 and expected.min() >= FEWEST_EXPECTED:
        return float(scipy.special.chdtrc(len(seen) - 1, total((seen - expected) ** 2 / expected)))
    tail = float(
        np.minimum(scipy.special.bdtr(seen, sessions, wanted), scipy.special.bdtrc(seen - 1, sessions, wanted)).min()
    )
    return min(1.0, 2 * tail * (1 if len(seen) == 2 else len(seen)))


def arm_differences(arms: Sequence[Counts], reference: Counts) -> list[Interval]:
    """Each arm minus the reference, which `arms` must not include, at a level that holds for all of them at once."""
    level = joint_level(sum(1 for arm in arms if arm.total))
    return [rate_difference(arm, reference, level) for arm in arms]


def sessions_needed(arms: Sequence[Counts], difference: float = 0.10, power: float = 0.8) -> int | None:
    """Sessions in each arm, counting only those with a counted row, to detect `difference` with `arm_differences`.

    `arms` includes the reference; one arm alone plans a trial of two. Session sizes, the rate and the correlation
    within sessions come from the arms, each about its own rate. None where they cannot show that correlation.
    """
    if not 0 < difference < 1 or not 0.5 <= power < 1:
        raise ValueError("the difference must lie between 0 and 1, and the power must be at least 0.5 and under 1")
    arms = [arm for arm in arms if arm.total]
    correlation = correlation_within(arms)
    if correlation is None:
        return None
    sizes = np.concatenate([arm.n[arm.n > 0] for arm in arms]).astype(np.float64)
    spread = outcome_variance(sum(arm.hits for arm in arms) / total(sizes), difference)
    per_session = spread * session_factor(sizes, correlation)
    return sessions_for(per_session, kish(sizes) / len(sizes), difference, joint_level(len(arms) - 1), power)


def outcome_variance(rate: float, difference: float) -> float:
    """Of one row in each of two arms. The difference is taken toward one half, where it is hardest to detect."""
    first = min(rate, 1 - rate, 1 - difference)
    second = first + difference
    return first * (1 - first) + second * (1 - second)


def session_factor(sizes: Floats, correlation: float) -> float:
    """The variance of a rate over sessions of these sizes, times their number, where one row has a variance of 1."""
    rows = total(sizes)
    return (1 + (total(sizes**2) / rows - 1) * correlation) * len(sizes) / rows


def sessions_for(per_session: float, evenness: float, difference: float, level: float, power: float) -> int:
    """Sessions an arm, where the difference has the variance `per_session` over that number.

    `evenness` is the share of their number that unequal sessions are worth, which sets the degrees of freedom.
    """

    def enough(sessions: int) -> bool:
        degrees = 2 * max(1.0, sessions * evenness - 1)
        reach = student(degrees, level) + float(scipy.special.stdtrit(degrees, power))
        return reach * math.sqrt(per_session / sessions) <= difference

    most = 2
    while not enough(most):
        most *= 2
    return bisect_left(range(most), True, lo=2, key=enough)


def joint_level(comparisons: int) -> float:
    """Šidák's (1967) level for each comparison. It errs on the safe side when they share a reference."""
    return float(LEVEL ** (1 / max(1, comparisons)))


def correlation_within(arms: Sequence[Counts]) -> float | None:
    """The analysis-of-variance estimate of the correlation within sessions, pooled over the arms."""
    rows, sessions = sum(arm.total for arm in arms), sum(arm.clusters for arm in arms)
    if sessions == len(arms) or all(arm.hits in (0, arm.total) for arm in arms):
        return None
    if rows == sessions:
        return 0.0
    between, within, lost = [], [], []
    for arm in arms:
        k, n = arm.k[arm.n > 0].astype(np.float64), arm.n[arm.n > 0].astype(np.float64)
        between.append(total(n * (k / n - arm.hits / arm.total) ** 2))
        within.append(total(k * (n - k) / n))
        lost.append(total(n**2) / arm.total)
    across, inside = math.fsum(between) / (sessions - len(arms)), math.fsum(within) / (rows - sessions)
    size = (rows - math.fsum(lost)) / (sessions - len(arms))
    return 0.0 if across <= inside else (across - inside) / (across + (size - 1) * inside)
