import numpy as np
import pytest

from reports.stats.counts import Counts
from reports.stats.planning import planned_sessions


def test_a_pilot_on_another_outcome_is_planned_at_the_rate_that_is_hardest_to_test():
    # 45% against 55% at 80% power takes 392 in each group, whatever the pilot's own rate.
    pilot = Counts(np.arange(400) % 20 == 0, np.ones(400, int))
    assert planned_sessions([pilot], 0.1, 2, stand_in=True) == pytest.approx(392, abs=3)


def test_more_arms_take_more_sessions_in_each():
    # Šidák's level for two comparisons is 97.47%, so (2.236 + 0.842)² / (1.960 + 0.842)² = 1.207 times as many.
    pilot = Counts(np.arange(400) % 20 == 0, np.ones(400, int))
    two, three = (planned_sessions([pilot], 0.1, arms, stand_in=True) for arms in (2, 3))
    assert three / two == pytest.approx(1.207, abs=0.01)
