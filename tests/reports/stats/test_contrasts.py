import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from reports.stats.contrasts import difference, ratio, wilson_difference, wilson_ratio
from reports.stats.counts import Counts
from reports.stats.interval import Interval

SIDE = st.tuples(st.integers(0, 12), st.integers(0, 12)).map(sorted)
SESSIONS = st.lists(st.tuples(SIDE, SIDE), min_size=1, max_size=10)


def sides(sessions):
    return tuple(Counts(*np.array(side).T) for side in zip(*sessions, strict=True))


def disjoint(a, b):
    return sides([(pair, (0, 0)) for pair in a] + [((0, 0), pair) for pair in b])


# Newcombe 1998, Statistics in Medicine 17:873, method 10.
@pytest.mark.parametrize(
    ("counts", "limits"),
    [
        ((56, 70, 48, 80), (0.0524, 0.3339)),
        ((9, 10, 3, 10), (0.1705, 0.809)),
        ((6, 7, 2, 7), (0.0582, 0.8062)),
        ((5, 56, 0, 29), (-0.0381, 0.1926)),
        ((0, 10, 0, 20), (-0.1611, 0.2775)),
        ((0, 10, 0, 10), (-0.2775, 0.2775)),
        ((10, 10, 0, 20), (0.6791, 1)),
        ((10, 10, 0, 10), (0.6075, 1)),
    ],
)
def test_the_wilson_difference_matches_newcombe(counts, limits):
    assert wilson_difference(*counts) == pytest.approx(limits, abs=5.1e-5)


@pytest.mark.parametrize("counts", [(123, 471, 25, 228), (36, 40, 16, 80), (7, 18, 1, 18), (29, 55, 11, 11)])
def test_the_wilson_ratio_is_where_a_limit_of_a_minus_ratio_times_b_is_zero(counts):
    (p1, l1, u1), (p2, l2, u2) = (
        (k / n, *stats.binomtest(k, n).proportion_ci(method="wilson")) for k, n in (counts[:2], counts[2:])
    )
    low = optimize.brentq(lambda r: p1 - r * p2 - math.hypot(p1 - l1, r * (u2 - p2)), 0, 1000)
    high = optimize.brentq(lambda r: p1 - r * p2 + math.hypot(u1 - p1, r * (p2 - l2)), 0, 1000)
    assert wilson_ratio(*counts) == pytest.approx((low, high))


def test_the_wilson_ratio_names_what_it_cannot_bound():
    assert wilson_ratio(5, 10, 0, 10)[1] is None
    assert wilson_ratio(0, 10, 5, 10)[0] == 0
    assert wilson_ratio(0, 10, 0, 10) is None
    assert wilson_ratio(1, 10, 0, 0) is None
    assert wilson_difference(1, 10, 0, 0) is None


def test_with_one_row_a_session_the_published_ratio_is_close_to_katz():
    found = ratio(*disjoint([(1, 1)] * 123 + [(0, 1)] * 348, [(1, 1)] * 25 + [(0, 1)] * 203))
    assert found.value == pytest.approx(2.382, abs=5e-4)
    assert (found.low, found.high) == pytest.approx((1.597, 3.553), rel=0.01)


def test_the_ratio_leaves_a_shared_session_out_of_both_sides():
    found = ratio(*sides([((2, 5), (1, 5)), ((4, 5), (1, 5)), ((3, 5), (2, 5))]))
    variance = 2 / 3 * sum(math.log(without / 2.25) ** 2 for without in (7 / 3, 5 / 3, 6 / 2))
    factor = math.exp(stats.t.ppf(0.975, 2) * math.sqrt(variance))
    assert (found.value, found.low, found.high) == pytest.approx((2.25, 2.25 / factor, 2.25 * factor))


def test_arms_of_equal_sessions_give_about_welchs_interval():
    rng = np.random.default_rng(1)
    a, b = rng.binomial(20, rng.beta(4, 4, 30)), rng.binomial(20, rng.beta(3, 6, 30))
    found = difference(*disjoint([(k, 20) for k in a], [(k, 20) for k in b]))
    welch = stats.ttest_ind(a / 20, b / 20, equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(welch), abs=2e-3)


def test_a_large_arm_lends_no_degrees_of_freedom_to_a_small_one():
    few, many = [40, 50, 60], [29, 31] * 100
    found = difference(*disjoint([(k, 100) for k in few], [(k, 100) for k in many]))
    welch = stats.ttest_ind(np.array(few) / 100, np.array(many) / 100, equal_var=False).confidence_interval()
    assert found.low <= welch.low < 0


def test_a_side_with_all_hits_is_not_taken_as_exact():
    found = difference(*disjoint([(1, 1)] * 3, [(49, 100), (51, 100)] * 20))
    assert (found.method, found.value) == ("MOVER", 0.5)
    assert found.low < 0


def test_a_ratio_to_no_hits_has_only_a_lower_limit():
    found = ratio(*disjoint([(3, 5), (2, 6)] * 9, [(0, 5)] * 20))
    assert (found.value, found.high, found.method) == (None, None, "MOVER")
    assert found.low > 1


def test_what_has_no_value_says_why():
    assert ratio(*disjoint([(0, 5)], [(0, 5)])) == Interval(None, None, None, "no events")
    assert ratio(*disjoint([(1, 5)], [])).method == difference(*disjoint([], [(1, 5)])).method == "no rows"


def test_counts_over_different_sessions_are_refused():
    with pytest.raises(ValueError, match="same sessions"):
        difference(Counts(np.array([1]), np.array([2])), Counts(np.array([1, 1]), np.array([2, 2])))


@given(SESSIONS.filter(lambda sessions: all(side.hits for side in sides(sessions))))
def test_swapping_the_sides_mirrors_an_interval_that_has_width(sessions):
    a, b = sides(sessions)
    there, back = difference(a, b), difference(b, a)
    assert -1 <= there.low <= there.value <= there.high <= 1
    assert there.low < there.high
    assert (there.low, there.high) == pytest.approx((-back.high, -back.low))
    there, back = ratio(a, b), ratio(b, a)
    assert there.low < there.value < (there.high or math.inf)
    assert there.low == pytest.approx(1 / back.high if back.high else 0)


@given(SESSIONS, st.data())
def test_order_and_empty_sessions_change_no_digit(sessions, data):
    shuffled = sides(data.draw(st.permutations([*sessions, ([0, 0], [0, 0])])))
    assert (ratio(*shuffled), difference(*shuffled)) == (ratio(*sides(sessions)), difference(*sides(sessions)))
