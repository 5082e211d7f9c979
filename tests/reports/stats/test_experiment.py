import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage.studies import Sessions
from reports.stats.contrasts import difference
from reports.stats.counts import Counts
from reports.stats.experiment import arm_differences, correlation_within, sessions_needed, split_p


def experiment(rates, per_arm, correlation, rng):
    sessions = Sessions.drawn(per_arm * len(rates), correlation, rng, rows=6 * per_arm * len(rates))
    arm = rng.integers(len(rates), size=sessions.count)[sessions.of_row]
    return [sessions.counts(sessions.outcome(rate), arm == number) for number, rate in enumerate(rates)]


def claimed(interval):
    return not interval.low <= 0 <= interval.high


def test_the_split_is_tested_as_scipy_tests_it():
    assert split_p([7, 18], [1, 1]) == pytest.approx(stats.binomtest(7, 25).pvalue)
    assert split_p([0, 10], [0.5, 0.5]) == pytest.approx(2 / 2**10)
    assert split_p([30, 25, 65], [1, 1, 2]) == pytest.approx(stats.chisquare([30, 25, 65], [30, 30, 60]).pvalue)
    assert split_p([6, 0, 0], [1, 1, 1]) == pytest.approx(2 * 3 / 3**6)


def test_a_session_in_an_arm_with_no_share_cannot_be_chance():
    assert split_p([10, 10, 1], [1, 1, 0]) == 0
    assert split_p([10, 10, 0], [1, 1, 0]) == 1


def test_with_no_split_there_is_no_test():
    assert split_p([0, 0], [1, 1]) is None
    assert split_p([9], [1]) is None


def test_intervals_widen_with_the_arms_that_have_rows():
    reference, *arms = experiment([0.3] * 4, 30, 0.1, np.random.default_rng(1))
    empty = Counts(0 * reference.k, 0 * reference.n)
    alone, nothing = arm_differences([arms[0], empty], reference)
    assert (alone, nothing.method) == (difference(arms[0], reference), "no rows")
    together = arm_differences(arms, reference)[0]
    assert together.low < alone.low < alone.high < together.high


@pytest.mark.parametrize("arms", [2, 4])
def test_with_no_effect_one_is_claimed_about_one_time_in_twenty(arms):
    rng = np.random.default_rng(2)
    trials = (experiment([0.3] * arms, 40, 0.2, rng) for _ in range(600))
    assert 0.025 < np.mean([any(map(claimed, arm_differences(rest, first))) for first, *rest in trials]) < 0.075


def test_planted_gain_and_harm_are_both_recovered():
    reference, *arms = experiment([0.4, 0.6, 0.25], 400, 0.1, np.random.default_rng(3))
    better, worse = arm_differences(arms, reference)
    assert worse.low < -0.15 < worse.high < 0 < better.low < 0.2 < better.high


@pytest.mark.parametrize("rows", [1, 8])
def test_sessions_that_are_all_alike_inside_need_the_textbook_sample(rows):
    # (1.96 + 0.8416)² × (0.3 × 0.7 + 0.4 × 0.6) / 0.1² is 353.2, and Student's t adds about one.
    arm = Counts(rows * (np.arange(100) < 30), np.full(100, rows))
    assert sessions_needed([arm]) == sessions_needed([arm, arm]) == pytest.approx(354, abs=1)


def test_a_gap_between_the_arms_is_not_mistaken_for_clustering():
    low, high = (Counts(np.array([k, k + 1] * 20), np.full(40, 10)) for k in (1, 7))
    # The pooled rate is 0.45, and 388.5 independent rows make 39 sessions; Student's t adds about one.
    assert sessions_needed([low, high]) == pytest.approx(40, abs=1)


def test_arms_that_cannot_show_their_clustering_give_no_plan():
    assert sessions_needed([]) is None
    assert sessions_needed([Counts(np.array([3]), np.array([9]))] * 2) is None
    assert sessions_needed([Counts(np.zeros(9, int), np.full(9, 4))]) is None


def test_the_correlation_within_sessions_is_that_of_the_analysis_of_variance():
    # Four sessions of four rows: the mean squares are 10/12 between them and 1/8 within.
    counts = Counts(np.array([0, 1, 3, 4]), np.full(4, 4))
    assert correlation_within([counts]) == pytest.approx((10 / 12 - 1 / 8) / (10 / 12 + 3 / 8))
