import numpy as np
import pytest

from benchmarks.coverage.intervals import kappas
from benchmarks.coverage.studies import holds, simulate
from reports.stats.agreement import session_kappa
from reports.stats.rare_classes import guarded_kappa


def rng():
    return np.random.default_rng(1)


def ratings(share):
    """600 rows in 15 sessions, and two raters who are each wrong on one row in twenty."""
    chance = rng().random((3, 600))
    a, b = (((chance[0] < share) ^ (errors < 0.05)).astype(int) for errors in chance[1:])
    return np.arange(600) // 40, a, b


def test_a_study_that_missed_the_rare_class_does_not_rule_out_fair_agreement():
    plain, guarded = session_kappa(*ratings(0), rng()), guarded_kappa(*ratings(0), rng())
    assert (guarded.value, guarded.method) == (plain.value, "session Dirichlet and Bayesian bootstrap")
    assert plain.high < 0.3 < 0.45 < guarded.high


def test_with_common_classes_it_costs_little_width():
    plain, guarded = session_kappa(*ratings(0.5), rng()), guarded_kappa(*ratings(0.5), rng())
    assert (guarded.low, guarded.high) == pytest.approx((plain.low, plain.high), abs=0.01)


def test_the_order_of_rows_and_the_codes_of_sessions_change_nothing():
    session, a, b = ratings(0.1)
    assert guarded_kappa(99 - session[::-1], a[::-1], b[::-1], rng()) == guarded_kappa(session, a, b, rng())


def test_one_class_has_no_kappa():
    assert guarded_kappa(np.arange(3), np.ones(3, int), np.ones(3, int), rng()).method == "one class"


def test_it_covers_a_rare_class_in_fifteen_sessions():
    cases = [case for name, *case in simulate(kappas, 15, 0.3, 0.05, 100) if name == "Kappa, rare class, 700 rows"]
    assert np.mean([holds(*case) for case in cases]) >= 0.93
