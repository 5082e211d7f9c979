"""A report that is rerun every day, by an author who would stop at the first finding."""

from collections.abc import Callable, Iterator

import numpy as np

from benchmarks.coverage.studies import SEED, Sessions, heading, holds, line, scaled
from reports.stats.arms import rate_difference
from reports.stats.counts import Counts
from reports.stats.interval import LEVEL, Interval
from reports.stats.looks import level_at
from reports.stats.rates import rate

DAYS, SESSIONS_A_DAY, ROWS_A_SESSION = 90, 4, 5
BASELINE = 0.4

Look = Callable[[int, float], Interval]
"""The interval on the first so many sessions, at a level."""


def _so_far(counts: Counts, sessions: int) -> Counts:
    return Counts(counts.k[:sessions], counts.n[:sessions])


def _experiment(sessions: Sessions) -> tuple[Look, float]:
    followed, treated = sessions.outcome(BASELINE), (sessions.rng.random(sessions.count) < 0.5)[sessions.of_row]
    a, b = sessions.counts(followed, treated), sessions.counts(followed, ~treated)
    return lambda count, level: rate_difference(_so_far(a, count), _so_far(b, count), level), 0.0


def _claim(sessions: Sessions) -> tuple[Look, float]:
    counts = sessions.counts(sessions.outcome(BASELINE))
    return lambda count, level: rate(_so_far(counts, count), level), BASELINE


def _wrong(interval: Interval, truth: float) -> bool:
    return interval.low is not None and not holds(interval, truth)


def _false_findings(look: Look, truth: float) -> tuple[bool, bool, bool, bool]:
    """With ordinary intervals; with no planned end, by day 30 and by day 90; and with day 90 as the planned end."""
    sizes = range(SESSIONS_A_DAY, DAYS * SESSIONS_A_DAY + 1, SESSIONS_A_DAY)
    ordinary = [size for size in sizes if _wrong(look(size, LEVEL), truth)]
    # A wider interval holds a narrower one, so it can be wrong only on the days on which that is.
    endless = [size for size in ordinary if _wrong(look(size, level_at("endless", size)), truth)]
    early = any(_wrong(look(size, level_at("before_the_end", size)), truth) for size in endless)
    final = _wrong(look(sizes[-1], level_at("final", sizes[-1])), truth)
    return bool(ordinary), any(size <= 30 * SESSIONS_A_DAY for size in endless), bool(endless), early or final


def table(effort: float) -> Iterator[str]:
    yield heading("Wrong on any day", "Ordinary intervals", "No planned end: 30 days", "90 days", "Ending on day 90")
    for title, start in (("Two arms with no true effect", _experiment), ("A claim, on either side", _claim)):
        rng, count = np.random.default_rng([SEED, *title.encode()]), DAYS * SESSIONS_A_DAY
        drawn = (Sessions.drawn(count, 0.1, rng, ROWS_A_SESSION * count) for _ in range(scaled(2000, effort)))
        shares = np.mean([_false_findings(*start(sessions)) for sessions in drawn], axis=0)
        yield line(title, *(f"{share:.1%}" for share in shares))
