"""The coverage of judged rates, their ratios and differences, and kappa."""

from collections.abc import Iterator

import numpy as np

from benchmarks.coverage.studies import COVERAGE_HEADING, ROWS, SAMPLE, Cases, Sessions, coverage_rows, scaled
from reports.stats.agreement import confusion, kappa
from reports.stats.contrasts import difference, ratio
from reports.stats.interval import EFFECTIVE_WILSON, MOVER, Interval
from reports.stats.rare_classes import guarded_kappa
from reports.stats.rates import rate, wilson

RATES = (0.26, 0.05)
# Fewer than the default, to save time: the limits jitter more, but their coverage is the same.
KAPPA_DRAWS = 4000


def rates(sessions: Sessions, truth: float) -> Cases:
    counts = sessions.counts(sessions.outcome(truth))
    yield "Rate", rate(counts), truth
    yield "Wilson on rows (not a default)", Interval(None, *wilson(counts.hits, counts.total), "Wilson"), truth


def rare_rates(sessions: Sessions, truth: float) -> Cases:
    interval = rate(sessions.counts(sessions.outcome(truth)))
    yield "Rate, true rates 0.01 and 0.002", interval, truth
    if interval.method == EFFECTIVE_WILSON:
        yield "The same, its fallback alone (effective Wilson)", interval, truth


def contrasts(sessions: Sessions, second: float) -> Cases:
    first = 2 * second
    for sides, side in (("shared", sessions.outcome(0.68)), ("disjoint", sessions.of_row % 2 == 0)):
        a, b = sessions.counts(sessions.outcome(first), side), sessions.counts(sessions.outcome(second), ~side)
        for name, interval, truth in (("Ratio", ratio(a, b), 2.0), ("Difference", difference(a, b), first - second)):
            yield f"{name}, {sides} sessions", interval, truth
            if interval.method == MOVER:
                yield f"{name}, its fallback alone (MOVER)", interval, truth


def kappas(sessions: Sessions, share: float) -> Cases:
    right, rng = 0.95, sessions.rng
    truth = sessions.outcome(share)
    a, b = (sessions.judge(truth, right).astype(int) for _ in range(2))
    says_yes = share * right + (1 - share) * (1 - right)
    expected = (2 * right - 1) ** 2 * share * (1 - share) / (says_yes * (1 - says_yes))
    name = "Kappa, rare class" if share < 0.1 else "Kappa, 2×2"
    for rows in (SAMPLE, ROWS):
        chosen = sessions.sample(rows)
        clustered = guarded_kappa(sessions.of_row[chosen], a[chosen], b[chosen], rng, KAPPA_DRAWS)
        yield f"{name}, {rows} rows", clustered, expected
    yield f"Kappa from a table alone, {ROWS} rows", kappa(confusion(a, b, 2), rng, KAPPA_DRAWS), expected


def larger_kappas(sessions: Sessions, expected: float) -> Cases:
    """Each rater gives the true class or else guesses from the classes' shares, so kappa is P(knows) squared."""
    shares, rng = np.array([0.45, 0.3, 0.15, 0.1]), sessions.rng
    by_session = rng.dirichlet(shares * (1 / sessions.correlation - 1), sessions.count)
    session = sessions.of_row[sessions.sample(SAMPLE)]
    truth = rng.multinomial(1, by_session[session]).argmax(axis=1)
    a, b = (np.where(rng.random(SAMPLE) < expected**0.5, truth, rng.choice(4, SAMPLE, p=shares)) for _ in range(2))
    yield f"Kappa, 4×4, {SAMPLE} rows", guarded_kappa(session, a, b, rng, KAPPA_DRAWS), expected


def table(effort: float) -> Iterator[str]:
    yield COVERAGE_HEADING
    yield from coverage_rows(rates, RATES, scaled(4000, effort))
    yield from coverage_rows(rare_rates, (0.01, 0.002), scaled(2000, effort))
    yield from coverage_rows(contrasts, RATES, scaled(2000, effort))
    yield from coverage_rows(kappas, RATES, scaled(1200, effort))
    yield from coverage_rows(larger_kappas, (0.8, 0.3), scaled(400, effort))
