import numpy as np
import pytest

from reports.stats.agreement import cohen_kappa, confusion, gwet_ac1, kappa, krippendorff_alpha, mcnemar, session_kappa
from reports.stats.interval import Interval

# The published census's re-judge.
REJUDGE = [[41, 4], [0, 15]]
# Gwet 2014, Handbook of Inter-Rater Reliability: the abstractors.
ABSTRACTORS = [[13, 0, 0], [0, 20, 7], [0, 4, 56]]
# Gwet 2008: the kappa paradox.
PARADOX = [[118, 5], [2, 0]]
# A printout of SAS PROC FREQ, as quoted in the tests of statsmodels.
SAS = [[0, 4, 1], [0, 8, 0], [0, 1, 5]]
# Krippendorff 2011, Computing Krippendorff's Alpha-Reliability: 4 observers and 12 units.
OBSERVERS = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, None, None, None],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, None, None],
    [None, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 3],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, None],
]
# Rahmani et al. 2025, arXiv:2502.13908, Table 3: NIST assessors' grades against five model judges', with the
# published kappa and ordinal alpha.
LLMJUDGE = [
    ([[1521, 369, 88, 27], [579, 457, 157, 40], [189, 280, 270, 69], [46, 125, 93, 113]], 0.2863, 0.4918),
    ([[1538, 182, 277, 8], [721, 205, 297, 10], [282, 192, 324, 10], [86, 66, 219, 6]], 0.1741, 0.3579),
    ([[1786, 68, 126, 25], [829, 138, 207, 59], [347, 84, 277, 100], [94, 59, 120, 104]], 0.2388, 0.4108),
    ([[1377, 240, 225, 163], [546, 197, 272, 218], [134, 132, 318, 224], [45, 26, 189, 117]], 0.2109, 0.4471),
    ([[1669, 208, 125, 3], [740, 310, 180, 3], [399, 234, 171, 4], [95, 100, 175, 7]], 0.1757, 0.3144),
]


def rows(table):
    return np.divmod(np.repeat(np.arange(np.size(table)), np.ravel(table)), len(table))


def rng():
    return np.random.default_rng(7)


@pytest.mark.parametrize(
    ("statistic", "table", "expected", "tolerance"),
    [
        (cohen_kappa, SAS, 0.4842, 1e-4),
        (cohen_kappa, ABSTRACTORS, 0.7964094, 1e-7),
        (cohen_kappa, PARADOX, -0.0234, 5e-5),
        (cohen_kappa, REJUDGE, 0.8367, 5e-5),
        (gwet_ac1, ABSTRACTORS, 0.84933, 1e-5),
        (gwet_ac1, PARADOX, 0.9408, 5e-5),
        (gwet_ac1, REJUDGE, 0.8877, 5e-5),
        (mcnemar, REJUDGE, 0.125, 1e-12),
    ],
)
def test_published_tables_give_their_published_figures(statistic, table, expected, tolerance):
    assert statistic(table) == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize(
    ("level", "expected"), [("nominal", 0.743), ("ordinal", 0.815), ("interval", 0.849), ("ratio", 0.797)]
)
def test_alpha_matches_krippendorff(level, expected):
    assert krippendorff_alpha(OBSERVERS, level) == pytest.approx(expected, abs=5e-4)
    assert krippendorff_alpha([rater[::-1] for rater in OBSERVERS[::-1]], level) == krippendorff_alpha(OBSERVERS, level)


@pytest.mark.parametrize(("table", "published_kappa", "published_alpha"), LLMJUDGE)
def test_llmjudge_is_matched(table, published_kappa, published_alpha):
    a, b = rows(table)
    assert confusion(a, b, 4).tolist() == table
    assert cohen_kappa(table) == pytest.approx(published_kappa, abs=5e-5)
    assert krippendorff_alpha([a.tolist(), b.tolist()], "ordinal") == pytest.approx(published_alpha, abs=5e-5)


def test_the_published_rejudge_gets_its_dirichlet_interval():
    found = kappa(REJUDGE, rng())
    assert (found.low, found.high, found.method) == (
        pytest.approx(0.62, abs=0.01),
        pytest.approx(0.93, abs=0.01),
        "Dirichlet",
    )


@pytest.mark.parametrize(("table", "published_error"), [(ABSTRACTORS, 0.05891), (REJUDGE, 0.0778)])
def test_the_interval_is_about_as_wide_as_the_published_standard_error_implies(table, published_error):
    found = kappa(table, rng())
    assert found.high - found.low == pytest.approx(2 * 1.96 * published_error, rel=0.06)


def test_a_larger_table_is_not_pulled_toward_chance():
    # Half a count in every cell would add 28 disagreements to these 64 agreements, and put kappa near 0.66.
    assert kappa(8 * np.eye(8), rng()).low > 0.9


def test_weights_and_unused_classes_leave_kappa_alone():
    assert cohen_kappa(np.array(REJUDGE) * 0.37) == pytest.approx(0.8367, abs=5e-5)
    assert kappa([[41, 0, 4], [0, 0, 0], [0, 0, 15]], rng()) == kappa(REJUDGE, rng())


def test_perfect_agreement_still_has_width():
    found = kappa([[10, 0], [0, 10]], rng())
    assert found.low < 0.9
    assert found.value == found.high == 1


def test_one_row_a_session_gives_the_plain_limits():
    plain, found = kappa(REJUDGE, rng()), session_kappa(np.arange(60), *rows(REJUDGE), rng())
    assert found == Interval(plain.value, plain.low, plain.high, "session Dirichlet")


@pytest.mark.parametrize("table", [REJUDGE, ABSTRACTORS, [[20, 12], [3, 25]]])
def test_copies_of_a_row_within_its_session_add_no_certainty(table):
    a, b = rows(table)
    plain = kappa(table, rng())
    found = session_kappa(*(np.repeat(column, 10) for column in (np.arange(len(a)), a, b)), rng())
    assert (found.low, found.high) == pytest.approx((plain.low, plain.high), abs=0.025)


def test_the_order_of_rows_and_the_names_of_sessions_change_no_digit():
    a, b = rows(ABSTRACTORS)
    session, order = np.arange(100) // 7, rng().permutation(100)
    assert session_kappa(90 - session[order], a[order], b[order], rng()) == session_kappa(session, a, b, rng())


def test_what_is_undefined_has_no_value():
    assert kappa([[9, 0], [0, 0]], rng()) == Interval(None, None, None, "one class")
    assert kappa([[0, 0], [0, 0]], rng()).method == "no rows"
    assert session_kappa(np.arange(3), np.ones(3, int), np.ones(3, int), rng()).method == "one class"
    assert session_kappa(*[np.zeros(0, int)] * 3, rng()).method == "no rows"
    assert gwet_ac1([[9]]) is None
    assert mcnemar(ABSTRACTORS) is None
    assert krippendorff_alpha([[1, 1, 2], [1, 1, None]]) is None
    assert krippendorff_alpha([[], []]) is None


def test_mcnemar_finds_nothing_in_balanced_disagreements():
    assert mcnemar([[5, 0], [0, 5]]) == mcnemar([[5, 3], [3, 5]]) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cohen_kappa([[1, 2, 3], [4, 5, 6]]), "square"),
        (lambda: mcnemar([[1, 2.5], [4, 5]]), "whole counts"),
        (lambda: confusion(np.array([0]), np.array([2]), 2), "under 2"),
        (lambda: krippendorff_alpha(OBSERVERS, "cardinal"), "nominal"),
        (lambda: krippendorff_alpha([[1, 2], [1]]), "every unit"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
