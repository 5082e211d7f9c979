"""The size of an experiment, from a pilot study that shows only roughly how sessions differ."""

import math
from collections.abc import Sequence

import numpy as np
import scipy

from reports.stats.counts import Counts, Floats
from reports.stats.experiment import correlation_within, joint_level, outcome_variance, session_factor, sessions_for
from reports.stats.jackknife import kish, normal, variance
from reports.stats.rates import ASSUMED_CORRELATION

POWER = 0.8
# A plan on the pilot's own variance falls short more often than not, so it is made on this quantile of that variance.
ASSURANCE = 0.9
JACKKNIFE_GROUPS = 20
SMALLEST_PILOT = 5
"""In sessions."""


def planned_sessions(
    pilot: Sequence[Counts], effect: float, arms: int, undecided: float = 0.0, *, stand_in: bool = False
) -> int | None:
    """Sessions with a counted row that each arm needs, for `effect` to be found with 80% power at one planned look.

    `pilot` has one element for each of its own arms, all over the same sessions. `undecided` is the share of rows
    that get no decided answer, which the effect must survive. With `stand_in`, the pilot's hits are of another
    outcome than the experiment's, so the rate is taken at one half and the correlation at no less than the assumed.

    None where the pilot has too few sessions, or the undecided rows alone could produce the effect.
    """
    if not 0 < effect < 1 or arms < 2 or not 0 <= undecided <= 1:
        raise ValueError("the effect must lie between 0 and 1, with two arms or more and an undecided share up to 1")
    pilot = [arm for arm in pilot if arm.total]
    surviving = surviving_effect(effect, undecided)
    if surviving <= 0 or sum(arm.clusters for arm in pilot) < SMALLEST_PILOT:
        return None

    def log_variance(part: Sequence[Counts]) -> float:
        sizes, correlation = _sizes(part), correlation_within([arm for arm in part if arm.total])
        if correlation is None or stand_in:
            correlation = max(correlation or 0.0, ASSUMED_CORRELATION)
        rate = (1 - effect) / 2 if stand_in else sum(arm.hits for arm in part) / sizes.sum()
        # Counting the undecided rows one way moves an arm's rate toward one half, by their share at the most.
        rate = min(min(rate, 1 - rate) + undecided, (1 - effect) / 2)
        return math.log(outcome_variance(rate, effect) * session_factor(sizes, correlation))

    place = np.cumsum(sum(arm.n for arm in pilot) > 0)
    groups = min(JACKKNIFE_GROUPS, int(place[-1]))
    parts = (
        [Counts(arm.k[rest], arm.n[rest]) for arm in pilot] for rest in (place % groups != g for g in range(groups))
    )
    whole = log_variance(pilot)
    error = math.sqrt(variance(np.array([log_variance(part) - whole for part in parts]), groups))
    per_session, sizes = math.exp(whole + float(scipy.special.ndtri(ASSURANCE)) * error), _sizes(pilot)
    return sessions_for(per_session, kish(sizes) / len(sizes), surviving, joint_level(arms - 1), POWER)


def surviving_effect(effect: float, undecided: float) -> float:
    """What is left of an effect among the decided rows once every undecided row is counted against it."""
    return effect * (1 - undecided) - undecided


def planned_labels(rows: float, effect: float, arms: int, undecided: float, disagreement: float) -> int:
    """Labels that each arm needs for the same power on corrected rates, in an experiment of twice the planned size.

    Twice the sessions halve the variance between them, and the labelling may use up the other half. `rows` are those
    of one arm at that size, and `disagreement` is the share of them on which the person differs from the judge.
    """
    standard_error = surviving_effect(effect, undecided) / (
        normal(joint_level(arms - 1)) + float(scipy.special.ndtri(POWER))
    )
    given_the_verdict = min(disagreement, 0.5) * (1 - min(disagreement, 0.5))
    return math.ceil(1 / (standard_error**2 / (4 * given_the_verdict) + 1 / rows))


def _sizes(arms: Sequence[Counts]) -> Floats:
    return np.concatenate([arm.n[arm.n > 0] for arm in arms]).astype(np.float64)
