"""Intervals that hold however often a growing study is looked at."""

import math
from typing import Literal

import scipy

from reports.stats.interval import LEVEL
from reports.stats.jackknife import normal, student

# The number of sessions at which the sequence is narrowest. It is fixed, so that nobody can tune it to a result.
TUNED_TO_SESSIONS = 100
# The final look uses up the whole 5% risk, so the looks before it may add almost none (Haybittle 1971).
BEFORE_THE_END = 0.99

StudyProgress = Literal["endless", "before_the_end", "final"]
"""A study that has no planned end, one that has not reached it, and one that has."""


def level_at(stage: StudyProgress, sessions: int, comparisons: int = 1) -> float:
    """The level for each of several comparisons, so that a risk of about 5% covers them all at every look."""
    level = float((BEFORE_THE_END if stage == "before_the_end" else LEVEL) ** (1 / max(1, comparisons)))
    return level if stage == "final" else every_look_level(sessions, level)


def every_look_level(sessions: int, level: float = LEVEL) -> float:
    """The level at which to take an ordinary interval, so that the intervals of all looks hold together at `level`.

    This is the normal-mixture asymptotic confidence sequence of Waudby-Smith, Arbour, Sinha, Kennedy and Ramdas
    (2024, theorem 2.2), with a session as the unit of time. It is given as a level, and not as a multiple of the
    standard error, so that Student's t and every fallback interval apply as they do at one look.
    """
    if not 0 < level < 1:
        raise ValueError(f"a confidence level lies between 0 and 1, and {level} does not")
    log_odds = -2 * math.log(1 - level)
    information = (log_odds + math.log(log_odds + 1)) * max(sessions, 1) / TUNED_TO_SESSIONS
    standard_errors = math.sqrt((1 + 1 / information) * (math.log1p(information) + log_odds))
    # The sequence is for a known variance. It widens Student's interval by the factor that it widens the normal one,
    # for sessions of unequal size that are worth half their number.
    degrees = max(1.0, sessions / 2 - 1)
    reach = standard_errors * student(degrees, level) / normal(level)
    return float(1 - 2 * scipy.special.stdtr(degrees, -reach))
