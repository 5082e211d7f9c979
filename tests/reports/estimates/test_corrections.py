import numpy as np
import pytest

from frozen.passes import APPLIED
from tests.support.datasets import WINDOWS, Synthetic


def rng():
    return np.random.default_rng(1)


def kinds(*parts):
    """Each part is a number of rows, and then the value of each column in them."""
    return [np.repeat(column, [part[0] for part in parts]) for column in list(zip(*parts, strict=True))[1:]]


def codes(results):
    return {caveat.code for caveat in results.caveats}


def value(results, name, window="all"):
    return results.find(name, window).value


def lenient_study(labels, copies=1, **outcome):
    """400 rows. Truly 200 are relevant, and 80 of those opened; 20 of the others are. The judge passes 300.

    It errs on exactly the unopened rows that are not relevant, and on half of them.
    """
    parts = (80, True, True, True), (120, True, True, False), (100, False, True, False)
    truth, judged, opened = kinds(*parts, (80, False, False, False), (20, False, False, True))
    truth, judged, opened = (np.tile(column, copies) for column in (truth, judged, opened))
    study = Synthetic().freeze(np.arange(len(truth)) % 50, opened=opened, **outcome).judge(judged)
    return study.label(study.draw(labels, rng()), truth) if labels else study, truth


def test_sixty_labels_correct_the_headline_rates_and_the_findings_rest_on_them():
    results = lenient_study(60)[0].results()
    for name, truth in (("relevant", 0.5), ("relevant_opened_any", 0.4), ("relevant_seen", 0.4), ("fired_seen", 0.2)):
        estimate = results.best(name, "all")
        assert (estimate.id, estimate.method) == (f"{name}_corrected", "pseudo-outcome jackknife")
        assert estimate.low < truth < estimate.high
    assert (value(results, "relevant"), value(results, "relevant_seen")) == (0.75, 80 / 300)
    assert results.ranking.links["seen"].id == "relevant_seen_corrected"


def test_the_ratio_waits_for_ten_labels_in_every_stratum():
    results = lenient_study(60)[0].results()
    assert results.correction.thinnest["all"] < 10
    assert (results.find("open_ratio_corrected", "all"), "ratio_judged" in codes(results)) == (None, True)


def test_the_corrected_control_is_the_open_rate_of_the_irrelevant_rows():
    results = lenient_study(400)[0].results()
    assert value(results, "irrelevant_opened_any_corrected") == pytest.approx(20 / 200)
    assert value(results, "relevant_opened_any_corrected") == pytest.approx(80 / 200)
    assert value(results, "open_ratio_corrected") == pytest.approx(4)
    assert results.find("open_ratio_corrected", "all").scale == "ratio"


def test_a_sample_gives_nearly_the_same_control():
    results = lenient_study(800, copies=5)[0].results()
    assert value(results, "irrelevant_opened_any_corrected") == pytest.approx(0.1, abs=0.01)
    assert value(results, "open_ratio_corrected") == pytest.approx(4, abs=0.5)


@pytest.mark.parametrize("labels", [300, 800])
@pytest.mark.parametrize("lost", [{"unknown": "no_transcript"}, {"delivered": False}])
def test_rows_with_no_known_outcome_are_not_counted_as_unopened_in_the_correction(labels, lost):
    study, truth = lenient_study(0)
    study.freeze(50 + np.arange(400) % 50, **lost).judge(np.append(np.arange(400) < 300, [True] * 400))
    results = study.label(study.draw(labels, rng()), np.append(truth, [True] * 400)).results()
    for name in ("relevant_opened_any", "relevant_opened_relevant", "relevant_seen"):
        # Counted as unopened, they would bring it down to 80 of 600.
        assert value(results, f"{name}_corrected") == pytest.approx(0.4, abs=0.04)
    assert value(results, "relevant_corrected") == pytest.approx(0.75, abs=0.03)


def test_a_judge_is_worth_something_only_if_it_knows_something():
    truth, worth = np.arange(2000) % 2 == 0, []
    for judged in (truth, np.arange(2000) % 4 < 2):
        study = Synthetic().freeze(range(2000)).judge(judged)
        worth.append(study.label(study.draw(200, rng()), truth).results().correction.narrower_by)
    # A perfect judge leaves the error of 2,000 rows where the labels alone have that of 200.
    assert worth == pytest.approx([1 - np.sqrt(200 / 2000), 0], abs=0.05)


def test_a_rater_who_stops_early_has_labelled_a_random_sample():
    study, truth = lenient_study(0)
    results = study.label(study.draw(200, rng())[:45], truth).results()
    assert (results.correction.labels, results.correction.blocked_by) == (45, None)
    assert results.find("relevant_corrected", "all").n == 45


@pytest.mark.parametrize(
    ("chosen", "obstacle"),
    [
        (lambda sample: sample[:19], "too_few"),
        (lambda sample: sample[1::2], "skipped"),
        (lambda sample: sorted(set(range(400)) - set(sample))[:80], "not_sampled"),
    ],
)
def test_labels_that_are_no_random_sample_correct_nothing(chosen, obstacle):
    study, truth = lenient_study(0)
    results = study.label(chosen(study.draw(100, rng())), truth).results()
    assert (results.correction.blocked_by, results.find("relevant_corrected", "all")) == (obstacle, None)
    assert "no_correction" in codes(results)


def test_a_person_comes_before_constructed_labels_and_the_first_person_before_the_second():
    study, truth = lenient_study(0)
    sample = study.draw(60, rng())
    study.label(sample, truth, name="demo", by="construction").label(sample, True, name="ana")
    results = study.label(sample, truth, name="ben").results()
    assert (results.correction.rater, value(results, "relevant_corrected")) == ("ana", 1)


def test_each_draw_is_weighted_by_the_rows_that_it_stands_for():
    study = Synthetic()
    study.freeze(range(900)).draw(30, rng())
    sample = study.freeze(range(900, 1000)).draw(30, rng())
    results = study.judge(True).label(sample, np.arange(1000) >= 900).results()
    assert (value(results, "relevant_corrected"), value(results, "relevant_person")) == pytest.approx((0.1, 0.1))


@pytest.mark.parametrize(("later", "corrected"), [(30, True), (200, False)])
def test_rows_that_came_after_the_labelling_are_corrected_only_while_they_are_few(later, corrected):
    study = lenient_study(60)[0].freeze(range(50, 50 + later))
    results = study.judge(np.arange(400 + later) < 300).results()
    assert (value(results, "relevant_corrected") is not None) == corrected
    assert ("unsampled_rows" in codes(results), "unlabelled_draw" in codes(results)) == (True, not corrected)


def test_a_difference_that_only_the_judge_sees_is_corrected_away():
    late, truth = np.arange(2000) >= 1000, np.arange(2000) % 5 < 2
    study = Synthetic(WINDOWS).freeze(np.arange(2000) // 5, window=np.where(late, "late", "early"))
    study.judge(truth | (late & (np.arange(2000) % 5 == 2)))
    results = study.label(study.draw(300, rng()), truth).results()
    assert value(results, "relevant", "late - early") == pytest.approx(0.2)
    difference = results.best("relevant", "late - early")
    assert (difference.id, difference.low < 0 < difference.high < 0.2) == ("relevant_corrected", True)


def test_a_window_with_under_ten_labels_keeps_the_judges_rate():
    window = np.where(np.arange(1000) < 970, "early", "late")
    study = Synthetic(WINDOWS).freeze(range(1000), window=window).judge(np.arange(1000) % 2 == 0)
    results = study.label(study.draw(60, rng()), np.arange(1000) % 4 == 0).results()
    assert [results.best("relevant", name).basis for name in ("early", "late")] == ["corrected", "judged"]
    assert next(caveat for caveat in results.caveats if caveat.code == "few_labels").names["windows"] == ["late"]


def test_a_headline_that_the_labels_cannot_correct_is_pointed_out():
    study = Synthetic().freeze(range(20), opened=True).freeze(range(20, 600), unknown="no_transcript").judge(True)
    results = study.label(study.draw(60, rng()), True).results()
    assert [results.best(name, "all").basis for name in ("relevant", "relevant_seen")] == ["corrected", "judged"]
    assert "few_labels" in codes(results)


def test_applied_is_corrected_too_even_where_the_judge_could_not_tell():
    judged, truth = kinds(
        (500, "followed", "followed"), (250, "cannot tell", "not followed"), (250, "not followed", "not followed")
    )
    study = Synthetic().freeze(np.arange(1000) % 100, opened=True).judge(True).judge(judged, APPLIED)
    assert {"no_person", "no_person:applied"} <= codes(study.results())
    results = study.label(study.draw(100, rng(), APPLIED), truth, APPLIED).results()
    assert {"no_person", "no_person:applied"} & codes(results) == {"no_person"}
    assert value(results, "applied") == pytest.approx(2 / 3)
    for name in ("applied_corrected", "applied_seen_corrected", "answer_corrected.applied.followed"):
        assert value(results, name) == pytest.approx(0.5)
    assert (results.correction, [correction.question for correction in results.corrections]) == (None, [APPLIED])


def test_a_catalogues_rates_are_corrected_by_labels_on_what_was_needed():
    truth, judged, opened = kinds(
        (300, True, True, True), (200, True, True, False), (400, False, True, False), (100, False, False, True)
    )
    study = Synthetic(catalogue=True).freeze(np.arange(1000) % 100, opened=opened).judge(judged)
    results = study.label(study.draw(200, rng()), truth).results()
    assert (value(results, "needed"), value(results, "needed_seen")) == pytest.approx((0.9, 1 / 3))
    for name, expected in (("needed", 0.5), ("needed_seen", 0.6), ("needed_seen.skill", 0.6)):
        estimate = results.best(name, "all")
        assert (estimate.basis, estimate.low < expected < estimate.high < expected + 0.15) == ("corrected", True)
    assert results.ranking.links["seen"].id == "needed_seen_corrected"
    assert results.best("needed_seen.memory", "all").value is None


def test_precision_and_recall_weigh_each_label_by_its_draw():
    """The judge says yes to the 900 early rows, all wrongly, and to half of the 100 later ones, which are all true."""
    study, row = Synthetic(), np.arange(1000)
    study.freeze(range(900)).draw(30, rng())
    sample = study.freeze(range(900, 1000)).draw(100, rng())
    (agreement,) = study.judge(row < 950).label(sample, row >= 900).results().agreement
    assert (agreement.precision.value, agreement.recall.value) == pytest.approx((50 / 950, 0.5))


def test_rows_in_which_nothing_was_seen_add_no_doubt_to_the_corrected_headline():
    study = Synthetic().freeze(range(1000)).judge(True)
    results = study.label(study.draw(30, rng()), True).results()
    # Wilson's upper limit for 0 of 1,000; for 0 of the 30 labels it would be 11%.
    assert results.find("fired_seen_corrected", "all").high == pytest.approx(0.0038, abs=0.0001)


def test_labels_go_on_correcting_the_rows_that_they_were_drawn_from():
    study = lenient_study(60)[0]
    before = study.results().find("relevant_corrected", "all")
    results = study.freeze(range(50, 250)).judge(np.arange(600) < 300).results()
    after = results.find("relevant_corrected.labelled", "all")
    assert (after.value, after.low, after.high) == pytest.approx((before.value, before.low, before.high))
    (caveat,) = (caveat for caveat in results.caveats if caveat.code == "unlabelled_draw")
    assert caveat.numbers == {"covered": 400, "rows": 200, "more": 30}
