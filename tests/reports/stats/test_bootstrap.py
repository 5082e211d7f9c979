import numpy as np
import pytest
from scipy import stats

from reports.stats.bootstrap import bootstrap_difference, bootstrap_kappa, bootstrap_rate, bootstrap_ratio
from reports.stats.counts import Counts
from reports.stats.resampling import resampled_totals


def rng():
    return np.random.default_rng(7)


def synthetic(seed, mean, sessions=150):
    """Many sessions are alike and many are not, so both ways of picking them are used."""
    source = np.random.default_rng(seed)
    n = np.ceil(source.lognormal(0.5, 1, sessions)).astype(int)
    return Counts(source.binomial(n, source.beta(4 * mean, 4 * (1 - mean), sessions)), n)


def scipys(columns, statistic):
    def of_totals(*resampled, axis):
        return statistic(*(column.sum(axis=axis) for column in resampled))

    found = stats.bootstrap(columns, of_totals, paired=True, method="percentile", rng=rng())
    return tuple(found.confidence_interval)


def test_limits_match_scipys_bootstrap_of_sessions():
    a, b = synthetic(1, 0.5), synthetic(2, 0.25)
    both = (a.k, a.n, b.k, b.n)
    assert bootstrap_rate(a, rng()) == pytest.approx(scipys((a.k, a.n), lambda k, n: k / n), abs=0.005)
    assert bootstrap_difference(a, b, rng()) == pytest.approx(scipys(both, lambda k, n, j, m: k / n - j / m), abs=0.007)
    assert bootstrap_ratio(a, b, rng()) == pytest.approx(scipys(both, lambda k, n, j, m: k / n / (j / m)), rel=0.025)


@pytest.mark.parametrize("classes", [2, 3])
def test_kappa_matches_scipys_bootstrap_of_each_sessions_table(classes):
    source = rng()
    session, a = source.integers(40, size=500), source.integers(classes, size=500)
    b = np.where(source.random(500) < session / 40, a, source.integers(classes, size=500))
    cells = [np.bincount(session[(a == i) & (b == j)], minlength=40) for i in range(classes) for j in range(classes)]

    def textbook(*totals):
        table = np.reshape(totals / np.sum(totals, axis=0), (classes, classes, -1))
        chance = (table.sum(axis=0) * table.sum(axis=1)).sum(axis=0)
        return ((np.trace(table) - chance) / (1 - chance)).squeeze()

    assert bootstrap_kappa(session, a, b, rng()) == pytest.approx(scipys(cells, textbook), abs=0.008)


@pytest.mark.parametrize(("common", "rare"), [(0, 9), (40, 0), (40, 1), (40, 9)])
def test_every_draw_picks_as_many_sessions_as_there_are(common, rare):
    sizes = np.array([3] * common + list(range(10, 10 + rare)))
    totals = resampled_totals(np.array([np.ones_like(sizes), sizes, sizes << 30, sizes << 31]), rng(), 20_000)
    assert set(totals[0]) == {common + rare}
    assert np.array_equal(totals[2:], [totals[1] * 2**30, totals[1] * 2**31])
    assert totals[1].mean() == pytest.approx(sizes.sum(), rel=0.005)
    assert totals[1].var() == pytest.approx(len(sizes) * sizes.var(), rel=0.05)


def test_order_and_empty_sessions_change_no_digit():
    a, b, order = synthetic(1, 0.5), synthetic(2, 0.25), rng().permutation(170)
    c, d = (Counts(np.pad(side.k, 10)[order], np.pad(side.n, 10)[order]) for side in (a, b))
    assert bootstrap_rate(c, rng()) == bootstrap_rate(a, rng())
    assert bootstrap_ratio(c, d, rng()) == bootstrap_ratio(a, b, rng())


def test_sides_that_share_no_session_are_resampled_apart():
    a = Counts(np.array([0, 4, 0, 0]), np.array([4, 4, 0, 0]))
    b = Counts(np.array([0, 0, 1, 1]), np.array([0, 0, 4, 4]))
    assert bootstrap_difference(a, b, rng()) == (-0.25, 0.75)


def test_what_cannot_be_resampled_or_bounded_has_no_limits():
    sizes = np.full(10, 5)
    some, once, none = (Counts(k, sizes) for k in (np.arange(10) % 4, np.eye(10, dtype=int)[0], 0 * sizes))
    assert bootstrap_rate(Counts(np.array([2, 0]), np.array([5, 0])), rng()) is None
    assert bootstrap_ratio(some, once, rng()) is None
    assert bootstrap_ratio(none, none, rng()) is None
    assert bootstrap_kappa(np.arange(5), np.ones(5, int), np.ones(5, int), rng()) is None


def test_the_limits_are_rates_that_a_draw_had():
    one_row_each = Counts(np.arange(10) % 2, np.ones(10, int))
    limits = 10 * np.array(bootstrap_rate(one_row_each, np.random.default_rng(1), draws=7))
    assert limits == pytest.approx(limits.round())
