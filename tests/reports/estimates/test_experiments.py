import numpy as np
import pytest

from frozen.passes import APPLIED
from tests.support.datasets import Synthetic

PLANNED = "[experiment]\nsessions = 200"


def answers(followed):
    return np.where(followed, "followed", "not followed").astype(object)


def arms_of(rates, protocol=PLANNED, sessions=200):
    """Sessions of five firings go to the arms in turn. Returns the study, each row's arm and whether it followed."""
    session = np.arange(5 * sessions) // 5
    arm = np.array(list(rates))[session % len(rates)]
    followed = np.random.default_rng(4).random(len(session)) < [rates[name] for name in arm]
    return Synthetic(protocol).freeze(session, arm=arm, arms=tuple(rates)).judge(True), arm, followed


def compared(study, judged):
    results = study.judge(judged, APPLIED).results()
    (experiment,) = results.experiments
    return experiment, experiment.arms[1], {caveat.code for caveat in results.caveats}


def width(estimate):
    return estimate.high - estimate.low


def lenient(labels, effect=0.0):
    study, arm, followed = arms_of({"names": 0.4, "content": 0.4 + effect})
    judged = answers(followed | ((arm == "content") & (np.arange(1000) % 3 == 0)))
    if labels:
        study.label(study.draw(labels, np.random.default_rng(1), APPLIED), answers(followed), APPLIED)
    return compared(study, judged)


def test_with_no_labels_a_finding_is_said_to_be_the_judges():
    _, content, caveats = lenient(labels=0)
    assert (content.finding, content.difference.basis, "arms_judged" in caveats) == ("better", "judged", True)


def test_labels_take_away_an_effect_that_a_lenient_judge_made():
    _, content, caveats = lenient(labels=300)
    assert (content.finding, content.doubt, "arms_judged" in caveats) == ("undecided", "labels", False)
    assert content.difference.low < 0 < content.judged_difference.low
    assert content.applied_corrected.low < 0.4 < content.applied_corrected.high < content.applied.value


@pytest.mark.parametrize(("rate", "finding"), [(0.4, "undecided"), (0.8, "better")])
def test_more_sessions_are_no_way_round_the_labels(rate, finding):
    study, arm, followed = arms_of({"names": 0.4, "content": rate}, protocol="")
    study.label(study.draw(300, np.random.default_rng(1), APPLIED), answers(followed), APPLIED)
    study.freeze(200 + np.arange(1000) // 5, arm=arm).judge(True)
    judged = answers(followed | ((arm == "content") & (np.arange(1000) % 3 == 0)))
    _, content, caveats = compared(study, np.tile(judged, 2))
    assert (content.difference.basis, content.difference.low > 0, content.finding) == ("judged", True, finding)
    assert {"arms_judged", "unlabelled_draw:applied"} <= caveats


def test_an_arm_with_too_few_labels_does_not_hand_the_finding_back_to_the_judge():
    study, arm, followed = arms_of({"names": 0.4, "content": 0.4, "gate": 0.4})
    study.label(study.draw(20, np.random.default_rng(1), APPLIED), answers(followed), APPLIED)
    content = compared(study, answers(followed | (arm == "content")))[1]
    assert (content.difference.basis, content.finding, content.doubt) == ("judged", "undecided", "labels")


def test_a_real_effect_survives_the_correction():
    content = lenient(labels=300, effect=0.3)[1]
    assert (content.finding, content.difference.low < 0.3 < content.difference.high) == ("better", True)


def test_no_effect_is_claimed_that_the_undecided_rows_could_account_for():
    study, arm, followed = arms_of({"names": 0.4, "content": 0.4})
    judged = answers(followed)
    judged[followed & (arm == "names") & (np.arange(1000) % 2 == 0)] = "cannot tell"
    _, content, caveats = compared(study, judged)
    assert (content.finding, content.doubt, "arms_undecided_rows" in caveats) == ("undecided", "undecided_rows", True)
    assert content.worst_case[0] < 0 < content.difference.low


@pytest.mark.parametrize(("rate", "finding"), [(0.8, "better"), (0.1, "worse")])
@pytest.mark.parametrize("undecided", ["cannot tell", None])
def test_a_large_effect_outweighs_a_few_undecided_rows(rate, finding, undecided):
    study, _, followed = arms_of({"names": 0.45, "content": rate})
    judged = answers(followed)
    judged[::21] = undecided
    content = compared(study, judged)[1]
    assert content.finding == finding
    # One row in 21 is undecided in each arm, and all of them can go one way.
    assert content.worst_case[1] - content.worst_case[0] == pytest.approx(width(content.difference) + 2 / 21, abs=0.01)


def test_only_a_sealed_size_that_is_reached_gives_the_final_narrow_look():
    looks = {}
    for protocol in ("", PLANNED, "[experiment]\nsessions = 201"):
        study, _, followed = arms_of({"names": 0.4, "content": 0.4}, protocol)
        experiment, content, caveats = compared(study, answers(followed))
        looks[protocol] = experiment.look, "arms_interim" in caveats, width(content.difference)
    endless, final, early = looks.values()
    assert (endless[:2], final[:2], early[:2]) == (("interim", True), ("final", False), ("interim", True))
    assert (endless[2] / final[2], early[2] / final[2]) == pytest.approx((3.05 / 1.96, 3.57 / 1.96), rel=0.02)


def test_a_note_that_is_still_in_view_has_reached_the_model_in_any_arm():
    seen = [(0,)] * 30 + [()] * 10
    study = Synthetic().freeze(range(40), arm=["names", "content"] * 20, seen=seen).judge(True)
    assert [(arm.reached.k, arm.reached.n) for arm in compared(study, "followed")[0].arms] == [(15, 20)] * 2


@pytest.mark.parametrize("before", ["", "[experiment]\nsessions = 500"])
def test_a_size_that_is_chosen_after_the_verdicts_makes_no_look_final(before):
    study, _, followed = arms_of({"names": 0.4, "content": 0.4}, before)
    experiment, _, caveats = compared(study.amend(PLANNED), answers(followed))
    assert (experiment.look, experiment.plan_sealed, "plan_unsealed" in caveats) == ("interim", False, True)


def test_a_size_can_be_sealed_in_the_study_that_served_as_the_pilot():
    study = Synthetic().freeze(range(30)).judge(True).step("report").amend("[experiment]\nsessions = 20")
    study.freeze(range(30, 50), arm=["names", "content"] * 10).judge(True)
    experiment = compared(study, "followed")[0]
    assert (experiment.look, [arm.sessions for arm in experiment.arms]) == ("final", [10, 10])


@pytest.mark.parametrize("protocol", [PLANNED, "[experiment]\nsessions = 600", ""])
def test_neither_later_sessions_nor_a_later_size_can_change_the_final_look(protocol):
    study, _, followed = arms_of({"names": 0.4, "content": 0.4})
    before = compared(study, answers(followed))[1]
    study.amend(protocol).freeze(range(200, 600), arm=["names", "content"] * 200).judge(True)
    experiment, after, _ = compared(study, answers(np.append(followed, [False, True] * 200)))
    assert (after.difference, after.finding, experiment.later_sessions) == (before.difference, "undecided", 400)


def test_first_firings_show_an_effect_that_correcting_prompts_hide():
    # The first firing follows in 20 of 100 sessions with names, and in 80 with content. A failure draws three more.
    first = np.arange(200) // 2 % 5 < np.where(np.arange(200) % 2, 4, 1)
    session = np.append(np.arange(200), np.flatnonzero(~first).repeat(3))
    study = Synthetic(PLANNED).freeze(session, arm=np.where(session % 2, "content", "names")).judge(True)
    _, content, caveats = compared(study, answers(np.append(first, [True] * 300)))
    assert (content.first_firing.value, content.difference.value) == pytest.approx((0.6, 140 / 160 - 260 / 340))
    assert "first_firing_differs" in caveats


@pytest.mark.parametrize(("gate", "apart"), [(0.72, False), (0.95, True)])
def test_the_two_best_arms_are_told_apart_only_if_they_differ(gate, apart):
    study, _, followed = arms_of({"names": 0.3, "content": 0.7, "gate": gate})
    experiment = compared(study, answers(followed))[0]
    assert ({experiment.best.best, experiment.best.second}, experiment.best.apart) == ({"content", "gate"}, apart)
    assert [arm.finding for arm in experiment.arms] == ["reference", "better", "better"]


def test_an_experiment_with_no_answers_yet_claims_nothing():
    (experiment,) = arms_of({"names": 0.4, "content": 0.4})[0].results().experiments
    assert (experiment.arms[1].doubt, experiment.best, experiment.sessions_needed) == ("unmeasured", None, None)
