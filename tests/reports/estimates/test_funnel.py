from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from frozen.passes import APPLIED
from tests.support.datasets import WINDOWS, Synthetic

ROW = st.tuples(
    st.integers(0, 5),
    st.sampled_from(["early", "late"]),
    st.booleans(),
    st.sampled_from([None, "names", "holdout"]),
    st.sampled_from([True, False, None]),
    st.sampled_from([None, None, "no_transcript"]),
    st.sampled_from([None, (), (0,), (1,)]),
    st.sampled_from([True, True, False, None]),
    st.sampled_from(["followed", "not followed", "cannot tell", None]),
)


@settings(max_examples=25)
@given(st.lists(ROW, min_size=1, max_size=30))
def test_every_funnel_adds_up(rows):
    session, window, machine, arm, delivered, unknown, seen, relevant, applied = map(list, zip(*rows, strict=True))
    outcome = {"delivered": delivered, "unknown": unknown, "seen": seen}
    study = Synthetic(WINDOWS).freeze(
        session, window=window, machine=machine, arm=arm, arms=("names", "holdout"), **outcome
    )
    early, late, both = study.judge(relevant).judge(applied, APPLIED).results().funnels
    assert both.ends == {end: early.ends[end] + late.ends[end] for end in both.ends}
    assert (sum(both.ends.values()), both.steps[0].entered) == (len(rows), machine.count(False))
    for funnel in (early, late, both):
        assert all(step.entered == step.passed + step.lost + sum(step.set_aside.values()) for step in funnel.steps)
        assert all(first.passed == second.entered for first, second in pairwise(funnel.steps))
        assert funnel.steps[-1].passed == funnel.ends["applied"]


def test_each_firing_ends_at_the_first_link_that_it_does_not_pass():
    study, arms = Synthetic(), ("names", "holdout")
    study.freeze([0], machine=True).freeze([1] * 2, arm="holdout", arms=arms, delivered=False)
    study.freeze([2] * 3, delivered=False).freeze([3] * 9).freeze([4] * 6, unknown="no_transcript", delivered=None)
    study.freeze([5] * 7, seen=None).freeze([6] * 8, seen=(1,)).freeze([7] * 30, seen=(0,))
    study.judge([True] * 6 + [None] * 4 + [False] * 5 + [True] * 51)
    (funnel,) = study.judge([None] * 45 + ["not followed"] * 10 + ["followed"] * 11, APPLIED).results().funnels
    ends = "machine holdout undelivered unjudged irrelevant outcome_unknown seen_unknown unseen applied_unknown"
    counts = {end: count for end, count in funnel.ends.items() if count}
    assert counts == dict(zip([*ends.split(), "not_applied", "applied"], range(1, 12), strict=True))
    assert [(step.rate.k, step.rate.n) for step in funnel.steps] == [(60, 63), (51, 56), (30, 38), (11, 21)]
    assert funnel.steps[0].assumed == 6


def test_a_prompt_with_no_known_catalogue_is_not_counted_as_needing_a_note():
    study = Synthetic(catalogue=True).freeze(range(4)).freeze(range(4, 7), unknown="no_catalogue", seen=None)
    study.rows[4:] = [replace(row, notes=(), catalogue=1) for row in study.rows[4:]]
    needed = study.judge([True, False, False, False, None, None, None]).results().funnels[0].steps[0]
    assert (needed.link, needed.passed, needed.lost, needed.set_aside["unjudged"]) == ("relevant", 1, 3, 3)


def reader(sessions, **outcome):
    """Four firings a session, of which three are relevant. The note is read at the first, and stays in view."""
    turn = np.arange(4 * sessions) % 4
    return Synthetic().freeze(np.arange(4 * sessions) // 4, opened=turn == 0, **{"seen": (0,)} | outcome), turn < 3


def test_an_agent_that_reads_each_note_once_is_not_blamed_for_reading():
    study, relevant = reader(30)
    results = study.judge(relevant).results()
    opened, seen = (results.find(name, "all") for name in ("relevant_opened_relevant", "relevant_seen"))
    assert ((opened.k, opened.n), (seen.k, seen.n), results.weakest_link) == ((30, 90), (90, 90), "relevant")


@pytest.mark.parametrize(
    ("sessions", "outcome", "verdicts", "why"),
    [
        (30, {}, None, "unjudged"),
        (2, {"seen": ()}, True, "few_sessions"),
        (30, {"seen": None}, True, "seen_unknown"),
        (30, {}, True, "no_loss"),
    ],
)
def test_no_link_is_named_where_none_can_be(sessions, outcome, verdicts, why):
    results = reader(sessions, **outcome)[0].judge(verdicts).results()
    assert (results.weakest_link, results.ranking.unranked) == (None, why)


def test_a_window_of_two_sessions_does_not_take_the_headline():
    study = Synthetic(WINDOWS).freeze(range(40), window="early", opened=True).freeze([40, 41], window="late")
    results = study.judge([True, False] * 20 + [True, True]).results()
    assert (results.ranking.window, results.weakest_link) == ("early", "relevant")


def test_the_links_are_ranked_on_corrected_rates():
    study = Synthetic().freeze(np.arange(600) // 3, opened=np.arange(600) % 7 < 4).judge(True)
    assert study.results().weakest_link == "seen"
    study.label(study.draw(200, np.random.default_rng(1)), np.arange(600) % 5 == 0)
    assert study.results().weakest_link == "relevant"


def test_applied_is_given_for_seen_and_never_seen_notes_beside_the_opened_ones():
    study = Synthetic().freeze(range(10), opened=True).freeze(range(10, 30), seen=(0,)).freeze(range(30, 70))
    followed = [True] * 9 + [False] + [True] * 15 + [False] * 5 + [True] * 4 + [False] * 36
    results = study.judge(True).judge(np.where(followed, "followed", "not followed"), APPLIED).results()
    rates = (results.find(name, "all") for name in ("applied", "applied_unread", "applied_seen", "applied_unseen"))
    assert [(rate.k, rate.n) for rate in rates] == [(9, 10), (19, 60), (24, 30), (4, 40)]


def test_every_note_is_tallied_and_one_missed_often_comes_before_one_missed_always_but_seldom():
    study = Synthetic().freeze(range(74), opened=[False, True] * 30 + [False] * 14)
    notes = [0] * 60 + [1] * 2 + list(range(2, 14))
    study.rows = [replace(row, notes=(note,)) for row, note in zip(study.rows, notes, strict=True)]
    results = study.judge(True).results()
    tallies = results.notes_in("all")
    assert sum(tally.unopened > 0 for tally in tallies) == 14
    assert [tally.number for tally in tallies] == list(range(14))
    assert [(tally.seen, tally.missed, tally.fault) for tally in tallies[:3]] == [
        (30, 30, "missed"),
        (0, 2, "missed"),
        (0, 1, None),
    ]


def test_the_headline_leaves_out_the_firings_that_are_unjudged_or_whose_outcome_is_unknown():
    study = Synthetic().freeze(range(4), opened=[True, False, True, False], unknown=[None, None, None, "no_transcript"])
    headline = study.judge([True, False, None, False]).results().find("fired_seen", "all")
    assert (headline.k, headline.n, headline.missing) == (1, 2, 2)


def test_without_notes_already_read_a_firing_stays_relevant_only_for_a_note_that_was_not():
    study = Synthetic().freeze(range(3), opened=[False, True, False], read_before=[(0,), (), (1,)])
    unread = study.judge(True).results().find("relevant_opened_any.not_read_before", "all")
    assert (unread.k, unread.n) == (1, 2)
