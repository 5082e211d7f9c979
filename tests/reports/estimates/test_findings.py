import numpy as np
import pytest
from msgspec.structs import replace

from frozen.design import Claim
from reports.estimates.claims import ruled
from reports.estimates.estimator import described
from reports.sections.report import Contents
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from tests.support.datasets import WINDOWS, Synthetic

CLAIM = '[[claim]]\nestimate = "relevant"\nabove = 0.6\n'
DRAWS = np.random.default_rng(1).random(600)


def judged(protocol=CLAIM, share=0.4, **columns):
    return Synthetic(protocol).freeze(np.arange(600) // 6, **columns).judge(share > DRAWS, name="strict").step("report")


def finding(study):
    (claim,) = study.results().claims
    return claim


def test_a_claim_that_stood_from_the_start_is_sealed():
    claim = finding(judged())
    assert (claim.outcome, claim.sealed, claim.could_fail) == ("refuted", True, True)


def test_naming_another_pass_after_a_report_unseals_the_claim():
    study = judged().judge(DRAWS < 0.8, name="lenient")
    assert (finding(study).outcome, finding(study).sealed) == ("refuted", True)
    claim = finding(study.amend(f'[judge]\npass = "lenient"\n{CLAIM}'))
    assert (claim.outcome, claim.sealed, claim.unsealed_by) == ("supported", False, ["pass"])


@pytest.mark.parametrize(
    ("change", "terms"),
    [
        ('[judge]\nquestion = "Is any note loosely related?"', ["wording"]),
        ('[join]\nhorizon = "turn"', ["rules"]),
        ("[windows]\nonly = { from = 2026-01-01 }", ["windows"]),
        ('[judge]\npass = "strict"', []),
    ],
)
def test_a_change_to_a_claims_terms_is_named_even_once_it_is_undone(change, terms):
    assert finding(judged().amend(f"{change}\n{CLAIM}").amend(CLAIM)).unsealed_by == terms


def test_a_claim_that_is_stated_after_the_verdicts_is_not_sealed():
    assert finding(judged("").amend(CLAIM)).unsealed_by == ["stated_late"]


def test_the_judge_is_no_term_of_a_claim_on_a_counted_rate():
    claim = '[[claim]]\nestimate = "opened"\nbelow = 0.5\n'
    study = judged(claim).judge(DRAWS < 0.8, name="lenient").amend(f'[judge]\npass = "lenient"\n{claim}')
    assert (finding(study).outcome, finding(study).sealed) == ("supported", True)


def test_a_claim_is_tested_on_the_corrected_rate():
    study = judged(share=0.8)
    assert finding(study).outcome == "supported"
    claim = finding(study.label(study.draw(300, np.random.default_rng(2)), DRAWS < 0.4))
    assert (claim.outcome, claim.tested.id, claim.sealed) == ("refuted", "relevant_corrected", True)


def test_a_claim_on_a_window_that_can_still_grow_must_hold_at_every_look():
    # The rate is about five points above the threshold, and its standard error is two.
    claim = f'[[claim]]\nestimate = "relevant"\nwindow = "early"\nabove = {(DRAWS < 0.6).mean() - 0.052:.3f}\n'
    study = judged(WINDOWS + claim, share=0.6, window="early")
    assert (finding(study).look, finding(study).outcome) == ("interim", "undecided")
    study.today = "2026-04-02"
    assert finding(study.step("report")).look == "interim"
    claim = finding(study.freeze([100], window="late"))
    assert (claim.look, claim.outcome, claim.sealed) == ("final", "supported", True)


def later_opens(early_length, late_length):
    """An agent that ignores pointers, and is likelier to come upon the note the longer a session is."""
    lengths = np.repeat([early_length, late_length], 60)
    session = np.repeat(np.arange(120), lengths)
    reads_late = session % 10 < np.where(session < 60, early_length, late_length) / 2
    same_turn = np.arange(len(session)) % 23 == 0
    otherwise = [{"turn": (0,) if yes else ()} for yes in same_turn]
    window = np.where(session < 60, "early", "late")
    study = Synthetic(WINDOWS).freeze(session, window=window, opened=reads_late | same_turn, otherwise=otherwise)
    return study.judge(True).results()


def test_a_difference_that_longer_sessions_make_is_doubted_twice():
    results = later_opens(4, 16)
    caveats = {caveat.code: caveat for caveat in results.caveats}
    assert results.find("opened", "late - early").low > 0.3
    assert results.find("opened.turn", "late - early").value == pytest.approx(0, abs=0.01)
    assert "opened" in caveats["difference_horizon"].names["estimates"]
    assert caveats["session_lengths"].numbers == {"shorter": 4, "longer": 16}


def test_sessions_of_one_length_raise_no_doubt():
    assert not {"difference_horizon", "session_lengths"} & {caveat.code for caveat in later_opens(8, 8).caveats}


@pytest.mark.parametrize(("steps", "terms"), [(["report"], ["pass"]), ([], [])])
def test_labels_that_are_rewritten_after_a_report_has_used_them_unseal_the_claim(steps, terms):
    study = judged()
    sample = study.draw(100, np.random.default_rng(2))
    study.label(sample[:50], DRAWS < 0.4).label(sample, DRAWS < 0.4)
    for step in steps:
        study.step(step)
    assert finding(study).sealed
    claim = finding(study.label(sample, DRAWS < 0.9))
    assert (claim.outcome, claim.unsealed_by) == ("supported", terms)


def test_rows_that_come_after_the_labels_do_not_hand_a_claim_back_to_the_judge():
    study = judged(share=0.8)
    study.label(study.draw(300, np.random.default_rng(2)), DRAWS < 0.4)
    results = study.freeze(range(100, 200)).judge([*(DRAWS < 0.8).tolist(), *[True] * 100], name="strict").results()
    (claim,) = results.claims
    assert (claim.tested.low > 0.6, claim.outcome, claim.awaits_labels) == (True, "undecided", True)
    first_screen = Contents(results).answer
    assert first_screen.details[-1].endswith("is undecided (judged, awaits labels, interim). Sealed: yes.")
    commands = {warning.caveat.code: warning.command for warning in first_screen.warnings}
    assert commands["unlabelled_draw"] == "census label --name rater"


def test_a_claim_on_a_window_without_any_label_is_the_judges():
    study = judged(WINDOWS + CLAIM + 'window = "late"\n', window="early")
    study.label(study.draw(60, np.random.default_rng(2)), False)
    claim = finding(study.freeze(range(100, 200), window="late").judge(True, name="strict"))
    assert (claim.outcome, claim.tested.basis, claim.awaits_labels) == ("supported", "judged", False)


def test_the_interim_interval_is_that_of_the_claims_own_number_of_sessions():
    results = judged().results()
    ordinary, tested = results.find("relevant", "all"), results.claims[0].tested
    # The normal mixture is narrowest at 100 sessions, where it reaches 3.04 standard errors in place of 1.96.
    assert (tested.high - tested.low) / (ordinary.high - ordinary.low) == pytest.approx(3.04 / 1.96, abs=0.05)


@pytest.mark.parametrize(("threshold", "at_risk"), [(0.5, True), (0, False)])
def test_a_ratio_without_its_counts_could_fail_any_threshold_above_zero(threshold, at_risk):
    ratio = replace(described("open_ratio", "all", Interval(3, 2, 4, ""), 9, 30, None, "corrected"), scale="ratio")
    assert ruled(Claim("open_ratio", above=threshold), ratio, (), 0.95, sealed=True).could_fail == at_risk


@pytest.mark.parametrize(
    ("sessions", "claim", "at_risk"),
    [
        (50, {"above": -0.5}, True),
        (50, {"below": 0.5}, True),
        # With two rows a side, even none against all has an interval that reaches −0.07.
        (2, {"above": -0.5}, False),
        (2, {"below": 0.5}, False),
    ],
)
def test_a_claim_on_a_difference_could_fail_only_if_the_worst_counts_would_refute_it(sessions, claim, at_risk):
    first = (np.arange(2 * sessions) < sessions).astype(int)
    sides = [Counts(rows * (np.arange(2 * sessions) % 2), rows) for rows in (first, 1 - first)]
    estimate = replace(described("relevant", "d", Interval(0, -0.4, 0.4, ""), 1, 2, None, "judged"), scale="difference")
    finding = ruled(Claim("relevant", window="d", **claim), estimate, sides, 0.95, sealed=True)
    assert (finding.could_fail, finding.window) == (at_risk, "d")
