"""The first screen stays true where the verdicts, the labels or the arms are not as they usually are."""

import numpy as np
import pytest

from frozen.passes import APPLIED
from reports.sections.report import Contents
from tests.support.datasets import WINDOWS, Synthetic
from tests.support.reports import first_screen, import_answers, linked_counts, sessions
from tests.support.studies import frozen_from


def screen(study):
    return Contents(study.results()).answer


def warnings(first):
    return [warning.caveat.code for warning in first.warnings]


def test_a_yes_that_names_no_note_does_not_leave_only_the_noes_in_the_headline(tmp_path):
    def play(chat, number):
        chat.fire("one", "a.md").read("/work/a.md").say().fire("two", "a.md", "b.md").say().fire("no", "a.md", "b.md")

    study = frozen_from(tmp_path, *sessions(16, play))
    answers = {f"day-{day}-{turn}": "yes" if turn < 3 else "no" for day in range(16) for turn in (1, 2, 3)}
    import_answers(study, answers, "judge", "model")
    study.report()
    said = first_screen(study)
    assert "in front of the model (16 of 16)" in said
    assert "the headline leaves out the 32 firings that named several" in said
    assert "b.md named and not relevant in 16 of 32 firings" in said
    assert [behind["command"] for shown, behind in linked_counts(study) if shown != behind["total"]] == []


def test_a_count_that_the_labels_may_contradict_is_called_the_judges():
    session = np.arange(140) // 20
    study = Synthetic().freeze(session, opened=True).judge(True)
    first = screen(study.label(study.draw(60, np.random.default_rng(1)), session % 2 == 0))
    assert first.headline.startswith("Too few to tell. By the judge alone, 140 of 140 firings")
    assert first.ranking.endswith("by the uncorrected verdicts.")


@pytest.mark.parametrize(("truly", "warned"), [(0.2, True), (0.85, False)])
def test_labels_that_contradict_the_judge_raise_a_warning(truly, warned):
    luck = np.random.default_rng(1).random(400)
    study = Synthetic().freeze(np.arange(400) // 4).judge(luck < 0.9)
    first = screen(study.label(study.draw(60, np.random.default_rng(2)), luck < truly))
    assert ("contradicted" in warnings(first)) == warned


def test_the_differences_stand_together_for_each_pair_of_windows():
    three = "[windows]\na = { to = 2026-01-31 }\nb = { from = 2026-02-01, to = 2026-02-28 }\nc = { from = 2026-03-01 }"
    results = Synthetic(three).freeze(range(30), window=list("abc") * 10).judge(True).results()
    (differences,) = (table for table in Contents(results).report().tables if table.name == "differences")
    headings = [heading for heading, _ in differences.grouped() if heading]
    assert headings == ["Windows: b - a", "Windows: c - a", "Windows: c - b"]


@pytest.mark.parametrize(
    ("seen", "followed", "link", "problem"),
    [
        (np.arange(100) % 4 == 0, None, "seen", "relevant and never seen in 60 of 80 firings"),
        (True, np.arange(100) % 4 == 0, "applied", "seen and not applied in 60 of 80 firings"),
    ],
)
def test_the_notes_that_fail_at_the_weakest_link_come_first(seen, followed, link, problem):
    """The second note fails more often than the first: it is never relevant."""
    study = Synthetic().freeze(np.arange(100) // 2, opened=seen).judge(np.arange(100) < 80)
    if followed is not None:
        study.judge(np.where(followed, "followed", "not followed"), APPLIED)
    results = study.results()
    fixes = [(fix.subject, fix.problem) for fix in Contents(results).answer.fixes]
    assert results.weakest_link == link
    assert fixes == [("note 0", problem), ("note 1", "named and not relevant in 100 of 100 firings")]


def test_an_empty_reference_arm_is_named():
    study = Synthetic().freeze(range(6), arm="content").judge(True).judge("followed", APPLIED)
    assert screen(study).headline.startswith("Too few to tell. No relevant firing in the names arm")


@pytest.mark.parametrize(("size", "headline"), [(8, "No arm clearly differs"), (60, "too uneven for chance")])
def test_an_empty_arm_is_not_passed_over(size, headline):
    arm = ["names", "content"] * (size // 2)
    study = Synthetic().freeze(range(size), arm=arm, arms=("names", "content", "gate"))
    answer = screen(study.judge(True).judge("followed", APPLIED))
    assert headline in answer.headline
    assert "No relevant firing in the gate arm has a decided answer, so it is not compared." in answer.details
    assert not any("two best" in detail for detail in answer.details)


def test_an_experiment_that_has_just_begun_keeps_the_period_of_the_other_rate():
    study = Synthetic(WINDOWS).freeze(range(40), window="early", opened=True)
    first = screen(study.freeze([40, 41], window="late", arm=["names", "content"]).judge(True))
    assert first.period == "the experiment's 2 sessions"
    assert first.details[0].startswith("In the window 'early'")
    assert ("(40 of 40)" in first.details[0], "no_applied" in warnings(first)) == (True, True)


def test_with_no_transcript_the_count_of_relevant_firings_comes_with_its_correction():
    study = Synthetic().freeze(range(100), unknown="no_transcript").judge(True)
    answer = screen(study.label(range(100), np.arange(100) < 25))
    assert answer.details == ["A named note was judged relevant in 100 of 100 firings; corrected by labels, in 25%."]
