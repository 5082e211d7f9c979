import math
from dataclasses import astuple, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reports.stats.contrasts import ratio
from reports.stats.correction import (
    ENOUGH_LABELS,
    Labelled,
    accuracy,
    corrected_conditionals,
    corrected_rate,
    corrected_share,
    fewest_labels,
    labels_for_width,
    person_rate,
)
from reports.stats.counts import Counts
from reports.stats.interval import Interval
from reports.stats.rates import rate


def rng():
    return np.random.default_rng(7)


def build(*cells):
    """Each cell is (draw, judged, opened, labelled yes, labelled no, unlabelled). Each row is its own session."""
    rows = [
        (draw, judged, opened, label)
        for draw, judged, opened, *counts in cells
        for label, count in zip((1, 0, -1), counts, strict=True)
        for _ in range(count)
    ]
    draw, judged, opened, label = np.array(rows).T
    return Labelled(np.arange(len(rows)), draw, judged == 1, label), opened == 1


def synthetic(rows, sessions, labels, strength=9):
    """Relevance is 0.6, the judge is right 85% of the time, and the open rates are 0.30 and 0.05."""
    source = rng()
    session = source.integers(sessions, size=rows)
    truth = source.random(rows) < source.beta(0.6 * strength, 0.4 * strength, sessions)[session]
    judged, opened = truth == (source.random(rows) < 0.85), source.random(rows) < np.where(truth, 0.3, 0.05)
    return Labelled(session, np.zeros(rows, int), judged, np.where(np.arange(rows) < labels, truth, -1)), opened


def everything(x, opened):
    return [
        corrected_rate(x, rng()),
        person_rate(x),
        *accuracy(x),
        *corrected_conditionals(x, opened, rng()),
        corrected_share(x, opened, opened & x.judged, rng()),
    ]


def width(found):
    return found.high - found.low


def test_each_verdict_is_weighted_by_its_share_of_all_the_rows():
    x, _ = build((0, 1, 0, 27, 3, 670), (0, 0, 0, 6, 24, 270))
    found = corrected_rate(x, rng())
    assert (found.value, found.method) == (pytest.approx(0.7 * 0.9 + 0.3 * 0.2), "stratified Jeffreys")
    # The textbook variance of a two-phase sample: within the verdicts, and between them.
    error = math.sqrt(0.7**2 * 0.09 / 30 + 0.3**2 * 0.16 / 30 + 0.21 * 0.7**2 / 1000)
    assert width(found) == pytest.approx(2 * 1.96 * error, rel=0.06)
    assert person_rate(x).value == pytest.approx(33 / 60)
    assert [part.value for part in accuracy(x)] == pytest.approx([27 / 30, 27 / 33])


def test_a_later_draw_is_weighted_by_its_own_sampling_fraction():
    x, _ = build((0, 1, 0, 40, 0, 40), (0, 0, 0, 0, 10, 10), (5, 1, 0, 6, 4, 290), (5, 0, 0, 1, 19, 580))
    relevant = 80 + 0.6 * 300 + 0.05 * 600
    assert corrected_rate(x, rng()).value == person_rate(x).value == pytest.approx(relevant / 1000)
    assert [part.value for part in accuracy(x)] == pytest.approx([260 / 380, 260 / relevant])


def test_one_draws_labels_do_not_vouch_for_anothers_unlabelled_verdict():
    first = (0, 1, 0, 90, 10, 0), (0, 0, 0, 10, 90, 0)
    found = corrected_rate(build(*first, (1, 1, 0, 27, 3, 370), (1, 0, 0, 0, 0, 400))[0], rng())
    assert found.value == pytest.approx(0.5)
    assert width(found) > 0.35


@pytest.mark.parametrize("judged_no", [(14, 16, 300), (0, 0, 300), (0, 0, 0), (29, 1, 300)])
def test_a_judge_not_shown_to_beat_chance_gives_the_persons_estimate(judged_no):
    x, _ = build((0, 1, 0, 16, 14, 300), (0, 0, 0, *judged_no))
    assert corrected_rate(x, rng()) == replace(person_rate(x), method="person only")


def test_a_draw_with_no_label_gives_no_value():
    x, opened = build((0, 1, 0, 27, 3, 100), (0, 0, 0, 6, 24, 100), (1, 1, 0, 0, 0, 5))
    assert set(everything(x, opened)) == {Interval(None, None, None, "unlabelled draw")}


def test_no_rows_give_no_value():
    none = np.zeros(0, int)
    x = Labelled(none, none, none == 1, none)
    assert set(everything(x, none == 1)) == {Interval(None, None, None, "no rows")}
    assert (fewest_labels(x, none == 1), labels_for_width(x, 0.1)) == (0, None)


def test_clustering_widens_every_corrected_interval():
    x, opened = synthetic(2000, 12, 600, strength=2)
    order = np.lexsort((opened, x.session))
    clustered = replace(x, session=np.argsort(order) // 100)
    apart = replace(x, session=np.arange(2000))
    assert width(corrected_rate(x, rng())) > 3 * width(corrected_rate(apart, rng()))
    pairs = zip(*(corrected_conditionals(each, opened, rng()) for each in (clustered, apart)), strict=True)
    assert all(width(wide) > width(narrow) for wide, narrow in pairs)


def test_with_every_row_labelled_the_judge_plays_no_part():
    x, opened = synthetic(400, 30, 400)
    a, b = (Counts.of(x.session, opened, x.label == label, 30) for label in (1, 0))
    assert corrected_rate(x, rng()) == rate(Counts.of(x.session, x.label == 1, x.label >= 0, 30))
    assert corrected_conditionals(x, opened, rng()) == (rate(a), rate(b), ratio(a, b))
    assert corrected_share(x, opened, opened, rng()) == rate(a)
    assert fewest_labels(x, opened) >= ENOUGH_LABELS


def test_with_no_irrelevant_label_only_the_relevant_rows_have_an_open_rate():
    x, opened = build((0, 1, 1, 10, 0, 20), (0, 1, 0, 10, 0, 60))
    relevant, irrelevant, both = corrected_conditionals(x, opened, rng())
    assert (relevant.value, irrelevant.method, both.method) == (pytest.approx(0.3), "no rows", "no rows")


def test_one_unlabelled_row_hardly_moves_the_conditional_limits():
    nearly, fully = (corrected_conditionals(*synthetic(1500, 30, labels), rng()) for labels in (1499, 1500))
    for near, full in zip(nearly, fully, strict=True):
        assert astuple(near)[:3] == pytest.approx(astuple(full)[:3], rel=0.02)


def test_conditionals_weight_each_stratum_of_verdict_and_outcome():
    x, opened = build((0, 1, 1, 18, 2, 80), (0, 1, 0, 16, 4, 380), (0, 0, 1, 10, 10, 20), (0, 0, 0, 2, 18, 440))
    relevant, irrelevant = 110 / (110 + 320 + 46), 30 / (30 + 80 + 414)
    found = corrected_conditionals(x, opened, rng())
    assert [part.value for part in found] == pytest.approx([relevant, irrelevant, relevant / irrelevant])
    # Only rows that the judge called relevant hit, and what is said of any unlabelled row must be ignored.
    share = corrected_share(x, opened, (opened & x.judged) | (x.label < 0), rng())
    assert share.value == pytest.approx(90 / 476)
    assert share.low < share.value < share.high < found[0].high


def test_a_ratio_that_the_judge_dilutes_is_recovered():
    x, opened = synthetic(40_000, 400, 8000)
    found = corrected_conditionals(x, opened, rng())[2]
    assert opened[x.judged].mean() / opened[~x.judged].mean() < 3 < found.low < 6 < found.high


def test_the_thinnest_stratum_ignores_those_that_are_empty_or_fully_labelled():
    x, opened = build((0, 1, 0, 9, 3, 50), (0, 0, 0, 2, 5, 50), (0, 1, 1, 1, 1, 0))
    assert fewest_labels(x, opened) == 7


def test_a_stratum_with_no_label_gives_no_conditionals():
    x, opened = build((0, 1, 0, 9, 3, 50), (0, 0, 0, 2, 5, 50), (0, 0, 1, 0, 0, 4))
    assert fewest_labels(x, opened) == 0
    assert {part.method for part in corrected_conditionals(x, opened, rng())} == {"unlabelled stratum"}


def test_a_chosen_note_cannot_be_opened_in_a_row_with_no_open():
    x, opened = build((0, 1, 0, 9, 3, 50))
    with pytest.raises(ValueError, match="count as opened"):
        corrected_share(x, opened, ~opened, rng())


def test_labelling_the_forecast_number_reaches_about_the_wanted_width():
    more = labels_for_width(synthetic(3000, 600, 100)[0], 0.04)
    assert width(corrected_rate(synthetic(3000, 600, 100 + more)[0], rng())) == pytest.approx(0.08, rel=0.12)


def test_the_forecast_knows_when_to_stop_and_when_no_number_will_do():
    x, _ = synthetic(3000, 8, 100, strength=2)
    assert labels_for_width(x, 0.45) == 0
    assert labels_for_width(x, 0.05) is None


def test_with_no_labels_the_forecast_is_about_the_textbook_sample_size():
    x, _ = build((0, 1, 0, 0, 0, 10_000), (0, 0, 0, 0, 0, 10_000))
    assert labels_for_width(x, 0.1) == pytest.approx(1.96**2 * 0.25 / 0.1**2, abs=4)


ROW = st.tuples(st.integers(0, 5), st.integers(0, 1), st.booleans(), st.integers(-1, 1), st.booleans())


@given(st.lists(ROW, min_size=1, max_size=60), st.data())
def test_any_rows_give_finite_ordered_limits_whatever_their_order(rows, data):
    def run(rows, rename):
        session, draw, judged, label, opened = map(np.array, zip(*rows, strict=True))
        x = Labelled(rename(session), draw, judged, label)
        return everything(x, opened), labels_for_width(x, 0.3)

    found, forecast = run(rows, np.positive)
    assert (found, forecast) == run(data.draw(st.permutations(rows)), np.negative)
    for part in found:
        numbers = [number for number in (part.low, part.value, part.high) if number is not None]
        assert numbers == sorted(numbers)
        assert all(type(number) is float and math.isfinite(number) for number in numbers)
        assert part.low is None or part.low != part.high
