import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rates import rate, wilson

SESSIONS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted), min_size=1, max_size=12)


def counts(pairs):
    return Counts(*np.array(pairs).T)


# Newcombe 1998, Statistics in Medicine 17:857.
@pytest.mark.parametrize(
    ("k", "n", "limits"),
    [(81, 263, (0.2553, 0.3662)), (15, 148, (0.0624, 0.1605)), (0, 20, (0, 0.1611)), (1, 29, (0.0061, 0.1718))],
)
def test_wilson_matches_newcombe(k, n, limits):
    assert wilson(k, n) == pytest.approx(limits, abs=5.1e-5)


# The counts of the published census.
@pytest.mark.parametrize(
    ("k", "n", "limits"),
    [
        (234, 535, (0.396, 0.480)),
        (0, 699, (0, 0.0055)),
        (471, 699, (0.638, 0.708)),
        (123, 471, (0.224, 0.303)),
        (25, 228, (0.075, 0.157)),
    ],
)
def test_wilson_matches_the_published_census_and_scipy(k, n, limits):
    assert wilson(k, n) == pytest.approx(limits, abs=5e-4)
    assert wilson(k, n) == pytest.approx(tuple(stats.binomtest(k, n).proportion_ci(method="wilson")))


def test_the_default_is_the_jackknife_on_the_logit_with_kish_degrees_of_freedom():
    # Without each of 1/4, 3/6 and 8/10 in turn, the odds are 11:5, 9:5 and 4:6; with all three they are 12:8.
    variance = 2 / 3 * sum(math.log(odds / 1.5) ** 2 for odds in (11 / 5, 9 / 5, 4 / 6))
    factor = math.exp(stats.t.ppf(0.975, 400 / 152 - 1) * math.sqrt(variance))
    found = rate(counts([(1, 4), (3, 6), (8, 10)]))
    assert (found.value, found.method) == (0.6, "session jackknife")
    assert (found.low, found.high) == pytest.approx([odds / (1 + odds) for odds in (1.5 / factor, 1.5 * factor)])


def test_with_one_row_a_session_the_default_is_close_to_wilson():
    found = rate(counts([(1, 1)] * 123 + [(0, 1)] * 348))
    assert (found.low, found.high) == pytest.approx((0.224, 0.303), abs=1e-3)


@pytest.mark.parametrize(
    "pairs",
    [[(0, 9), (0, 5)], [(9, 9), (5, 5)], [(4, 9)], [(1, 3), (2, 6), (3, 9)], [(3, 9), (0, 5)], [(3, 9), (5, 5)]],
    ids=["no hits", "all hits", "one session", "equal rates", "hits in one session", "misses in one session"],
)
def test_degenerate_data_falls_back_to_an_interval_wider_than_wilson(pairs):
    c = counts(pairs)
    found, (low, high) = rate(c), wilson(c.hits, c.total)
    assert found.method == "effective Wilson"
    assert found.high - found.low > high - low


def test_the_fallback_shrinks_the_rows_by_the_design_effect():
    # Ten sessions of 11 rows at a correlation of 0.3 have a design effect of 4.
    assert rate(counts([(0, 11)] * 10)).high == pytest.approx(3.8415 / (27.5 + 3.8415), abs=1e-5)


def test_the_fallback_heeds_clustering_beyond_what_it_assumes():
    found = rate(counts([(20, 20)] + [(0, 20)] * 9))
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(1, 10).proportion_ci(method="wilson")))


def test_no_rows_give_no_value():
    assert rate(counts([(0, 0)])) == Interval(None, None, None, "no rows")


@given(SESSIONS.filter(lambda pairs: any(n for _, n in pairs)))
def test_an_interval_holds_its_value_and_has_width(pairs):
    found = rate(counts(pairs))
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert found.low < found.high
    assert {type(found.low), type(found.value), type(found.high)} == {float}


@given(SESSIONS, st.data())
def test_order_and_empty_sessions_change_no_digit(pairs, data):
    assert rate(counts(data.draw(st.permutations(pairs + [[0, 0]] * 3)))) == rate(counts(pairs))


def test_rows_are_summed_by_session_and_uncounted_hits_are_ignored():
    c = Counts.of(np.array([2, 0, 2, 2]), np.array([True, False, True, False]), np.array([True, True, False, True]), 4)
    assert (c.k.tolist(), c.n.tolist(), c.hits, c.total, c.clusters) == ([0, 0, 1, 0], [1, 0, 2, 0], 1, 3, 2)


@pytest.mark.parametrize(("k", "n"), [([3], [2]), ([-1], [2]), ([1], [2, 2]), ([0.5], [2])])
def test_impossible_counts_are_refused(k, n):
    with pytest.raises(ValueError, match="hits"):
        Counts(np.array(k), np.array(n))


def test_an_unknown_outcome_is_not_read_as_a_hit():
    with pytest.raises(ValueError, match="boolean"):
        Counts.of(np.array([0, 0]), np.array([1, -1]), np.array([True, True]), 1)


def test_a_session_beyond_the_stated_number_is_refused():
    with pytest.raises(ValueError, match="under 1"):
        Counts.of(np.array([1]), np.array([True]), np.array([True]), 1)


def test_with_no_rows_wilsons_interval_is_the_whole_scale():
    assert wilson(0, 0) == (0, 1)
