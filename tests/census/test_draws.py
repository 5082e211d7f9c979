from collections import Counter
from hashlib import sha256
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from frozen.draws import DRAWS, Draw, ever_sampled, labelling_order, random_labels, read_draws, shown_before, trial_rows
from frozen.records import encode_lines
from judging.shuffle import drawn, faults, handed_out, with_trial_rows

IDS = [str(number) for number in range(1000)]


def seeded(ids, purpose, seed=7):
    return sorted(ids, key=lambda row: sha256(f"{seed}:{purpose}:{row}".encode()).hexdigest())


def handed(draws, rows, size=60, seed=7):
    return handed_out(drawn(draws, "q", IDS[:rows], seed, size), "q")


def sizes(draws):
    return [(len(draw.sample), len(draw.pool)) for draw in draws]


def test_until_a_rater_has_it_the_sample_is_the_one_that_a_single_freeze_would_give():
    draws, asked = [], set()
    for day in range(1, 11):
        draws = drawn(draws, "q", IDS[: 20 * day], 7 if day == 1 else 8, 60)
        asked.update(draws[0].sample)
    assert [list(draw.sample) for draw in draws] == [seeded(IDS[:200], "sample")[:60]]
    assert ever_sampled(draws, "q") == asked


@pytest.mark.parametrize(("rows", "expected"), [(601, (1, 1)), (620, (2, 20)), (800, (20, 200))])
def test_once_a_rater_has_the_sample_new_rows_are_sampled_in_proportion(rows, expected):
    first = handed([], 600)
    later = drawn(drawn(first, "q", IDS[:601], 7, 60), "q", IDS[:rows], 7, 60)
    assert (later[0], sizes(later)) == (first[0], [(60, 600), expected])


def test_a_pilot_that_was_labelled_whole_does_not_ask_for_every_later_row():
    assert sizes(handed(handed([], 20), 1000)) == [(20, 20), (60, 980)]


def test_a_draw_of_format_1_stands():
    old = Draw("q", 7, tuple(IDS[:100]), tuple(seeded(IDS[:100], "sample")[:60]), (60,))
    draws = drawn([old], "q", IDS[:110], 7, 60)
    assert (draws[0], sizes(draws)) == (old, [(60, 100), (6, 10)])


def test_an_extension_is_shared_in_proportion_and_comes_after_what_the_rater_had():
    before = handed(handed([], 600), 800)
    after = handed(before, 800, size=160)
    assert sizes(after) == [(120, 600), (40, 200)]
    old, new = labelling_order(before, "q"), labelling_order(after, "q")
    assert (old, new[:80], new[80:]) == (seeded(old, "label"), old, seeded(new[80:], "label"))


def test_a_rater_who_stops_early_is_as_likely_to_have_met_any_row_of_the_pool():
    met = Counter()
    for seed in range(1500):
        draws = handed(handed([], 20, 4, seed), 20, 10, seed)
        met.update(labelling_order(draws, "q")[:6])
    # Each count is binomial, with a mean of 1500 × 6/20 = 450 and a standard deviation of 18.
    assert (len(met), min(met.values()) > 370, max(met.values()) < 530) == (20, True, True)


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ("y" * 25, (25, 25, 0)),
        ("y" * 80, (80, 80, 0)),
        ("u" * 6 + "y" * 54, (54, 60, 6)),
        ("u" * 7 + "y" * 53, (0, 60, 7)),
        ("y-" * 30, (1, 1, 0)),
        ("y" * 30 + "-" * 20 + "y", (30, 30, 0)),
        ("y" * 5 + "--" + "y" * 30, (35, 37, 2)),
        ("y" * 60 + "u" * 9 + "y" * 11, (60, 80, 9)),
        ("", (0, 0, 0)),
    ],
)
def test_labels_are_a_random_sample_up_to_where_the_rater_stopped_unless_many_are_skipped(answers, expected):
    draws = handed(handed([], 600), 600, size=120)
    words = {"y": "yes", "u": "unsure"}
    given = {row: words[mark] for row, mark in zip(labelling_order(draws, "q"), answers, strict=False) if mark in words}
    labels = random_labels(draws, "q", set(IDS), given | {"not sampled": "yes"})
    assert (len(labels.rows), labels.reached, labels.skipped) == expected


def test_a_trial_leaves_the_sample_as_it_would_have_been_and_the_sample_never_reaches_its_rows():
    tried = with_trial_rows(drawn([], "q", IDS[:100], 7, 60), "q", set(IDS), 30)
    assert trial_rows(tried, "q") == set(seeded(IDS[:100], "sample")[70:])
    assert handed(tried, 1000, 300)[0].sample == handed([], 1000, 300)[0].sample
    assert list(handed(tried, 100, 100)[0].sample) == seeded(IDS[:100], "sample")[:70]
    assert len(trial_rows(with_trial_rows(tried, "q", set(IDS), 90), "q")) == 40


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(1, 40), st.sampled_from(["judge", "label", "trial"]))))
def test_every_history_of_draws_verifies_and_a_rater_never_loses_a_row(steps):
    draws, had = [], []
    for rows, size, step in steps:
        draws = drawn(draws, "q", IDS[:rows], 7, size)
        if step == "trial":
            draws = with_trial_rows(draws, "q", set(IDS[:rows]), size)
        order = labelling_order(draws, "q")
        assert [row for row in order if row in had] == had
        if step == "label":
            draws, had = handed_out(draws, "q"), order
        assert list(faults(draws, set(IDS))) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda draw: {"sample": draw.sample[::-1]}, "not the seeded sample"),
        (lambda draw: {"sizes": (30,)}, "never had"),
        (lambda draw: {"sizes": (90, 60)}, "never had"),
        (lambda draw: {"displaced": ("never frozen",)}, "false pool"),
        (lambda draw: {"trial": draw.sample[:1]}, "a trial has too"),
    ],
)
def test_an_altered_draw_is_named(change, said):
    (draw,) = handed([], 100)
    (fault,) = faults([replace(draw, **change(draw))], set(IDS))
    assert said in fault


def test_draws_are_read_back_as_they_were_stored():
    draws = with_trial_rows(handed([], 100), "q", set(IDS), 5)
    assert read_draws(SimpleNamespace(read={DRAWS: encode_lines(draws)}.__getitem__)) == draws


@pytest.mark.parametrize(
    ("recorded", "places"),
    [([[]], []), ([None, []], None), ([None, ["report"], ["agree", "report"]], ["agree", "report"])],
)
def test_labels_from_a_version_that_kept_no_record_of_shown_verdicts_are_not_called_blind(recorded, places):
    facts = [{} if shown is None else {"shown_before": shown} for shown in recorded]
    entries = [SimpleNamespace(step="label", subject="ana", facts=each) for each in facts]
    entries.append(SimpleNamespace(step="label", subject="bo", facts={"shown_before": ["export"]}))
    entries.append(SimpleNamespace(step="report", subject="ana", facts={}))
    assert shown_before(entries, "ana") == places


def test_a_draw_for_one_question_leaves_those_of_another_as_they_are():
    first = handed([], 600)
    both = drawn(first, "other", IDS[:100], 7, 60)
    assert (both[0], [draw.question for draw in both]) == (first[0], ["q", "other"])
