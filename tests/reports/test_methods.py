"""What the methods admit: an edited question, verdicts shown before labelling, a new join, and a judge of no use."""

import csv
import io

import pytest
from msgspec.structs import asdict, replace

from frozen.outcomes import JoinChange
from reports.results import Caveat, PooledBundle, TrialRecord
from reports.sections.report import Contents
from tests.support.datasets import Synthetic
from tests.support.reports import first_screen, text
from tests.support.studies import WINDOWS, amend, remote


def label(study, answer):
    """A person's labels on the sample. `answer` is given each row's prompt."""
    rows = csv.DictReader(io.StringIO(study.export_labels().decode("utf-8-sig")))
    sheet = study.path.parent / "sheet.csv"
    sheet.write_text("id,answer\n" + "".join(f"{row['id']},{answer(row['prompt'])}\n" for row in rows))
    study.import_labels(sheet, by="human", name="rater")
    study.report()
    return text(study, "methods.md")


def as_the_judge(prompt):
    return "no" if "nothing" in prompt else "yes"


def test_an_edited_question_is_named_beside_the_answer_with_the_way_to_report_it(judged, server):
    amend(judged, f"[judge]\nquestion = 'Any use?'\n{WINDOWS}")
    judged.judge(remote(server))
    judged.report()
    said = first_screen(judged)
    assert "rest on relevance-1, which was asked before the protocol changed the question" in said
    assert 'set judge.pass = "relevance-2"' in said


def test_the_methods_say_whether_verdicts_were_shown_before_the_labelling(judged):
    judged.export()
    assert "their verdicts had been shown by 'census export'" in label(judged, as_the_judge)


def test_labels_that_came_first_are_said_to_and_a_good_judge_is_credited(judged):
    said = label(judged, as_the_judge)
    assert "The toolkit had shown no verdict on those rows before they were labelled." in said
    assert "narrower than that of the labels alone" in said


def test_a_judge_that_tells_nothing_is_said_to_have_bought_nothing(frozen, server):
    server.decide = lambda row: {"relevant": row["notes"]}
    frozen.judge(remote(server))
    assert "The judge bought no precision" in label(frozen, as_the_judge)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            {"newly_opened": 1, "newly_known": 1200},
            "1 went from unopened to opened and 1,200 went from unknown to known",
        ),
        ({}, "none changed"),
    ],
)
def test_what_a_new_join_changed_is_counted(change, said):
    caveat = Caveat(code="rejoined", numbers=asdict(JoinChange(earlier_rules=1, compared=2000, **change)))
    results = replace(Synthetic().freeze(range(3)).results(), caveats=[caveat])
    assert Contents(results).limits[0].text.endswith(f"Of 2,000 rows, {said}.")


def test_a_pools_methods_tell_of_its_bundles_trials():
    results = Synthetic().freeze(range(3)).judge(True).results()
    held = {"judges": {}, "labels": {}, "windows": {}, "passes": [], "changes": [], "caveats": []}
    bundle = PooledBundle(head="", day="", version="", join_rules=2, arms=[], rows=3, repeated=0, first_note=0, **held)
    trial = TrialRecord(question="relevance", day="2026-03-02", rows=30, variants=4)
    said = " ".join(Contents(replace(results, pool=[bundle], trials=[trial])).methods.paragraphs)
    assert "In the bundles' trials on relevance, 4 variants" in said
