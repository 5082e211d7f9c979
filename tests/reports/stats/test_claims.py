import itertools

import numpy as np
import pytest

from reports.stats import claims
from reports.stats.claims import could_fail
from reports.stats.counts import Counts
from reports.stats.rates import rate


def sized(sizes):
    return Counts(np.zeros(len(sizes), int), np.array(sizes, int))


def test_five_rows_cannot_refute_what_a_hundred_can():
    # Wilson's upper limit is 0.434 for 0 of 5, and 0.037 for 0 of 100.
    assert not could_fail(sized([1] * 5), 0.4, above=True)
    assert could_fail(sized([1] * 5), 0.45, above=True)
    assert could_fail(sized([1] * 100), 0.04, above=True)
    assert not could_fail(sized([1] * 100), 0.97, above=False)


def test_a_claim_that_no_rate_or_no_data_can_contradict_is_never_at_risk():
    assert not could_fail(sized([5] * 50), 0, above=True)
    assert not could_fail(sized([5] * 50), 1, above=False)
    assert not could_fail(sized([0, 0]), 0.5, above=True)


@pytest.mark.parametrize("few_outcomes", [claims.FEW_OUTCOMES, 1], ids=["every outcome", "even spreads"])
@pytest.mark.parametrize("sizes", [(9,), (10, 11), (12, 12), (2, 5, 9), (1, 1, 3, 14), (4, 4, 4, 5), (30, 7)])
def test_the_answer_turns_at_the_lowest_upper_limit_of_any_outcome(sizes, few_outcomes, monkeypatch):
    monkeypatch.setattr(claims, "FEW_OUTCOMES", few_outcomes)
    outcomes = itertools.product(*(range(size + 1) for size in sizes))
    lowest = min(rate(Counts(np.array(k), np.array(sizes))).high for k in outcomes)
    for step in (1e-6, -1e-6):
        assert could_fail(sized(sizes), lowest + step, above=True) == (step > 0)
        assert could_fail(sized(sizes), 1 - lowest - step, above=False) == (step > 0)
