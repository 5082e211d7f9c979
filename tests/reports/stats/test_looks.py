import math

import numpy as np
import pytest
from scipy import stats

from reports.stats.looks import every_look_level, level_at


def standard_errors(level):
    return stats.norm.ppf((1 + level) / 2)


def test_with_many_sessions_the_sequence_is_robbins_normal_mixture():
    sessions, squared = 5000, (-2 * math.log(0.05) + math.log(1 - 2 * math.log(0.05))) / 100
    radius = math.sqrt(
        2 * (sessions * squared + 1) / (sessions * squared) * math.log(math.sqrt(sessions * squared + 1) / 0.05)
    )
    assert standard_errors(every_look_level(sessions)) == pytest.approx(radius, rel=0.002)


def test_a_random_walk_seldom_leaves_the_sequence_and_often_leaves_the_ordinary_interval():
    looks = np.arange(1, 401)
    scores = np.abs(np.random.default_rng(1).standard_normal((2000, 400)).cumsum(axis=1)) / np.sqrt(looks)
    bounds = standard_errors(np.array([every_look_level(sessions) for sessions in looks]))
    assert (scores[:, 20:] > bounds[20:]).any(axis=1).mean() < 0.05
    assert (scores[:, 20:] > 1.96).any(axis=1).mean() > 0.25


def test_looks_before_a_planned_end_leave_its_risk_to_the_final_one():
    assert 0.95 == level_at("final", 100) < level_at("endless", 100) < level_at("before_the_end", 100) < 1
    assert level_at("final", 100, comparisons=3) ** 3 == pytest.approx(0.95)


@pytest.mark.parametrize("sessions", [0, 1, 2, 10**7])
def test_any_number_of_sessions_has_a_level(sessions):
    assert 0.95 < level_at("before_the_end", sessions, comparisons=190) < 1
