import numpy as np
import pytest

from frozen.errors import InputError
from frozen.passes import APPLIED
from frozen.times import DAY
from reports.estimates.plan import plan
from tests.support.datasets import Synthetic


def pilot(relevant=True, applied=("followed", "not followed"), sessions=400):
    """One firing a session."""
    study = Synthetic().freeze(range(sessions)).judge(np.resize(relevant, sessions))
    return study.judge(np.resize(applied, sessions), APPLIED) if applied else study


def sized(study, effect=0.1, arms=2, undecided=None, day=lambda at: at / 4):
    times = {row.id: round(DAY * day(at)) for at, row in enumerate(study.rows)}
    return plan(study.dataset, times, effect, arms, undecided)


def test_with_one_firing_a_session_the_size_is_the_textbooks():
    # 45% against 55% at 80% power takes 392 in each group (Fleiss, Levin and Paik 2003, without the correction).
    result = sized(pilot())
    assert result.sessions == pytest.approx(2 * 392, abs=6)
    assert (result.sessions_per_week, result.pace_days, result.weeks) == (28, 56, result.sessions / 28)


def test_sessions_with_no_relevant_firing_count_toward_the_size():
    study = pilot([True, True, False, False, False, False, False, False], ["followed", "not followed", *[None] * 6])
    assert sized(study).sessions == pytest.approx(4 * sized(pilot()).sessions, rel=0.01)


def test_sessions_that_were_never_judged_do_not():
    assert sized(pilot().freeze(range(400, 900))).sessions == sized(pilot()).sessions


def test_the_pace_is_that_of_the_last_eight_weeks_and_a_short_study_counts_as_one_week():
    assert sized(pilot(), day=lambda at: 0 if at < 344 else at).sessions_per_week == 7
    assert sized(pilot(), day=lambda at: 0).sessions_per_week == 400


def test_undecided_rows_are_taken_off_the_effect():
    study = pilot(applied=["followed", "not followed"] * 12 + ["cannot tell"])
    assert sized(study).undecided == pytest.approx(0.04)
    assert sized(study).sessions / sized(study, undecided=0).sessions == pytest.approx((0.1 / 0.056) ** 2, rel=0.02)


def test_a_study_without_applied_or_transcripts_still_gives_a_plan():
    study = Synthetic().freeze(np.arange(400) // 4, unknown="no_transcript").judge(True)
    result = sized(study)
    # Four rows at a correlation of 0.3 are worth 4 / 1.9 of them.
    assert (result.pilot_outcome, result.sessions) == ("none", pytest.approx(2 * 392 * 1.9 / 4, abs=6))


def test_a_judge_that_labels_show_to_be_better_needs_fewer_of_them():
    study = pilot()
    assumed = sized(study)
    study.label(study.draw(100, np.random.default_rng(1), APPLIED), ["followed", "not followed"] * 200, APPLIED)
    measured = sized(study)
    # Wilson's upper limit for 0 of 100 is 3.7%. The labels may add half of (0.1 / 2.8)² to the variance.
    assert (assumed.disagreement, measured.disagreement) == (0.2, pytest.approx(0.037, abs=0.001))
    assert assumed.labels == pytest.approx(2 / ((0.1 / 2.8) ** 2 / 2 / (2 * 0.2 * 0.8) + 1 / 784), abs=4)
    assert measured.labels < assumed.labels / 2


@pytest.mark.parametrize(
    ("study", "given", "message"),
    [
        (pilot, {"effect": 10}, "Write ten points as 0.1"),
        (pilot, {"effect": float("nan")}, "--effect is a share"),
        (pilot, {"arms": 1}, "--arms must be from 2"),
        (pilot, {"undecided": 5}, "Write 5% as 0.05"),
        (pilot, {"undecided": 0.1}, "No experiment can show 10 points while 10%"),
        (lambda: pilot(applied=["cannot tell"]), {}, "while 100% of relevant firings get no decided answer"),
        (lambda: pilot(sessions=4), {}, "takes 5 sessions in which a note was relevant, and this study has 4"),
        (lambda: Synthetic().freeze(range(9)), {}, "no row has a verdict yet"),
    ],
)
def test_a_plan_that_cannot_be_made_says_why(study, given, message):
    with pytest.raises(InputError, match=message):
        sized(study(), **given)
