import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from reports.stats import pseudo_outcomes
from reports.stats.counts import Counts
from reports.stats.pseudo_outcomes import Checked, corrected, corrected_difference, corrected_ratio
from reports.stats.rates import rate


def checked(session, judged, label, counted=None):
    """`label` is 1, 0, or -1 for none. Every row is in the count unless `counted` says otherwise."""
    judged, label = np.array(judged), np.array(label)
    n = np.ones(len(label), int) if counted is None else counted
    weight = (label >= 0) * len(label) / max(1, np.count_nonzero(label >= 0))
    sides = Counts(judged * n, n), Counts((label == 1) * n, n)
    return Checked(np.array(session), max(session) + 1, *sides, weight, judged, np.ones(len(label), bool))


def strata(*parts):
    """Each part is a verdict, its rows, how many of them are labelled, and how many of those yes."""
    judged = [verdict for verdict, rows, _, _ in parts for _ in range(rows)]
    label = [
        value for _, rows, labels, yes in parts for value in [1] * yes + [0] * (labels - yes) + [-1] * (rows - labels)
    ]
    return checked(range(len(judged)), judged, label)


def width(interval):
    return interval.high - interval.low


def test_each_verdict_counts_at_the_mean_of_its_labels():
    assert corrected(strata((1, 600, 40, 30), (0, 400, 20, 2))).value == pytest.approx(0.6 * 30 / 40 + 0.4 * 2 / 20)


def test_with_one_row_a_session_the_variance_is_that_of_double_sampling():
    # Cochran (1977), section 12.3: the variance between the strata over all rows, and within them over the labels.
    shares, means, labels = np.array([0.6, 0.4]), np.array([0.75, 0.1]), np.array([400, 200])
    value = shares @ means
    textbook = shares @ (means - value) ** 2 / 10_000 + shares**2 @ (means * (1 - means) / (labels - 1))
    interval = corrected(strata((1, 6000, 400, 300), (0, 4000, 200, 20))).interval()
    reach = stats.norm.ppf(0.975) * np.sqrt(textbook) / (value * (1 - value))
    assert (interval.low, interval.high) == pytest.approx(expit(logit(value) + np.array([-reach, reach])), abs=2e-4)


def test_labels_that_all_agree_with_the_judge_still_leave_room_for_its_errors():
    few, many = (corrected(strata((1, 5000, n, n), (0, 5000, n, 0))).interval() for n in (30, 3000))
    # The rule of three: 60 agreements leave room for an error rate of about 5%.
    assert 0.025 < few.high - 0.5 < 0.07
    assert width(many) == pytest.approx(2 * 1.96 * 0.5 / 100, rel=0.02)


def test_a_verdict_that_no_label_checks_could_be_anything():
    interval = corrected(strata((1, 800, 60, 60), (0, 200, 0, 0))).interval()
    assert interval.value == pytest.approx(0.8)
    assert interval.high > 0.93


def test_with_every_row_labelled_the_judge_plays_no_part():
    session, label = np.arange(90) // 3, (np.arange(90) % 7 < 3).astype(int)
    expected = rate(Counts.of(session, label == 1, label >= 0, 30))
    assert corrected(checked(session, 1 - label, label)).interval() == expected


def test_with_no_label_among_the_counted_rows_there_is_no_rate():
    assert corrected(checked(range(4), [1, 1, 0, 0], [-1, -1, 1, 0], np.array([1, 1, 0, 0]))) is None


def test_labels_that_are_all_yes_give_an_interval_with_width():
    interval = corrected(strata((1, 500, 30, 30))).interval()
    assert (interval.value, interval.high) == (1, 1)
    assert interval.low == pytest.approx(stats.binomtest(30, 30).proportion_ci(method="wilson").low)


def test_the_order_of_rows_and_sessions_changes_nothing():
    rng = np.random.default_rng(1)
    session, judged = rng.integers(30, size=300), rng.integers(2, size=300)
    label, order = np.where(rng.random(300) < 0.3, judged ^ (rng.random(300) < 0.2), -1), rng.permutation(300)
    first = corrected(checked(session, judged, label)).interval()
    second = corrected(checked(29 - session[order], judged[order], label[order])).interval()
    assert (second.value, second.low, second.high) == pytest.approx((first.value, first.low, first.high))


def test_independent_rates_add_their_errors_and_a_rate_does_not_differ_from_itself():
    x = strata((1, 600, 200, 150), (0, 400, 100, 20), (1, 600, 200, 100), (0, 400, 100, 10))
    first_half = (x.session < 1000).astype(int)
    label = np.where(x.weight > 0, x.labelled.k, -1)
    a, b = (corrected(checked(x.session, x.judged.k, label, n)) for n in (first_half, 1 - first_half))
    difference, ratio = corrected_difference(a, b), corrected_ratio(a, b)
    assert (difference.value, ratio.value) == pytest.approx((0.53 - 0.34, 0.53 / 0.34))
    assert width(difference) == pytest.approx(np.hypot(width(a.interval()), width(b.interval())), rel=0.02)
    assert 1 < ratio.low < ratio.value < ratio.high < 2
    # The errors cancel, but for the skew of the limits.
    assert width(corrected_difference(a, a)) < width(a.interval()) / 5


def test_the_forecast_of_labels_is_borne_out_by_labelling_them():
    x = strata((1, 3000, 40, 32), (0, 3000, 40, 8))
    more = pseudo_outcomes.labels_needed(x, corrected(x), 0.04)
    each = 5 * round((80 + more) / 10)
    later = corrected(strata((1, 3000, each, each * 4 // 5), (0, 3000, each, each // 5))).interval()
    assert width(later) / 2 == pytest.approx(0.04, abs=0.003)
    assert pseudo_outcomes.labels_needed(x, corrected(x), 0.2) == 0
    # Even 6,000 labelled rows leave 1.96 * 0.5 / sqrt(6000), or 1.3 points.
    assert pseudo_outcomes.labels_needed(x, corrected(x), 0.01) is None


def test_a_ratio_to_a_rate_of_zero_has_a_lower_limit_and_no_upper_one():
    rows = range(200)
    some, none = (corrected(checked(rows, hits, hits)) for hits in ([1, 0] * 100, [0] * 200))
    ratio = corrected_ratio(some, none)
    assert (10 < ratio.low < 50, ratio.high) == (True, None)


def test_few_labels_are_not_taken_to_vary_less_than_their_stratum_does():
    # With the divisor n - 1, as in Cochran's formula, four labels that split in half give a variance of 1/12.
    assert corrected(strata((1, 10_000, 4, 2))).variance == pytest.approx(1 / 12, rel=0.01)
