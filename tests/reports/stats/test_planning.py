import numpy as np
import pytest

from reports.stats.counts import Counts
from reports.stats.planning import planned_sessions


def test_a_pilot_on_another_outcome_is_planned_at_the_rate_that_is_hardest_to_test():
    # 45% against 55% at 80% power takes 392 in each group, whatever the pilot's own rate.
    pilot = Counts(np.arange(400) % 20 == 0, np.ones(400, int))
    assert planned_sessions([pilot], 0.1, 2, stand_in=True) == pytest.approx(392, abs=3)
