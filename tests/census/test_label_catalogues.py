"""Sheets for the questions that have a catalogue: which notes were needed, and which rules were followed."""

import csv

import openpyxl
import pytest

from census import InputError
from tests.support.catalogues import Told
from tests.support.raters import RULES, catalogue_study, hand_in_sheet, sheet, stored_choices
from tests.support.studies import contents, remote


@pytest.fixture
def study(tmp_path):
    return catalogue_study(tmp_path)


def filled(study, question, answers):
    return [row | answers.get(row["prompt"], {}) for row in sheet(study, question=question)]


def rule_names(study):
    """By the last word of each rule."""
    study.export_labels(study.path.parent / "rules.csv", question="rules")
    with (study.path.parent / "rules.catalogue.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["about"].split()[-1]: row["name"] for row in csv.DictReader(file)}


def test_a_workbook_has_the_catalogue_on_a_second_sheet_and_takes_names_as_people_type_them(study, tmp_path):
    study.export_labels(tmp_path / "s.xlsx", question="needed")
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    assert {name for name, _ in book["catalogue"].values} == {"name", "skill:totals", "skill:slides", "port.md"}
    assert next(book["labels"].values) == (
        "id",
        "before",
        "prompt",
        "acts",
        "relevant",
        "relevant_notes",
        "question",
        "fingerprint",
    )
    answers = {"Some totals": (None, "Totals; PORT.md"), "Go on": ("y", "slides"), "Now slides": ("none", None)}
    for _, _, prompt, _, answer, notes, *_ in book["labels"].iter_rows(min_row=2):
        answer.value, notes.value = answers[prompt.value]
    book.active = book["catalogue"]  # The rater looked at it last.
    book.save(tmp_path / "s.xlsx")
    study.import_labels(tmp_path / "s.xlsx", by="human", name="ana")
    assert stored_choices(study, "ana") == {
        "Some totals": ("yes", ["port.md", "skill:totals"], []),
        "Go on": ("no", [], []),  # `slides` was not in force yet.
        "Now slides": ("no", [], []),
    }


def test_rules_are_named_in_two_columns(study):
    names = rule_names(study)
    answers = {
        "Some totals": {"followed": f"{names['tests.']}; {names['changelog.'].upper()}"},
        "Go on": {"followed": names["tests."], "broken": names["changelog."]},
        "Now slides": {"answer": "None applied"},
    }
    hand_in_sheet(study, filled(study, "rules", answers), question="rules")
    assert stored_choices(study, "rules-ana") == {
        "Some totals": ("followed", ["changelog.", "tests."], []),
        "Go on": ("broken", ["changelog.", "tests."], ["changelog."]),
        "Now slides": ("none applied", [], []),
    }


def test_marks_that_contradict_each_other_or_name_no_rule_import_nothing(study):
    rule = rule_names(study)["tests."]
    before = contents(study.path)
    for marks, said in (
        ({"followed": rule, "broken": rule}, "both followed and broken"),
        ({"answer": "followed", "broken": rule}, "leave the answer blank"),
        ({"answer": "broken"}, "name the rules that applied"),
        ({"broken": "the third"}, "not one of that row's rules"),
    ):
        rows = filled(study, "rules", {"Go on": marks, "Now slides": {"answer": "none"}})
        with pytest.raises(InputError, match=said):
            hand_in_sheet(study, rows, question="rules")
    assert contents(study.path) == before


def test_a_sheet_says_nothing_of_a_rule_that_came_after_it_was_exported(study, tmp_path):
    rows = [row | {"answer": "none applied"} for row in sheet(study, question="rules")]
    Told("c", 2, text=RULES + "- Never force a push.\n").ask("Push it").say("Pushed.").save(tmp_path / "transcripts")
    study.freeze()
    with pytest.raises(InputError, match="changed after it was exported: 3"):
        hand_in_sheet(study, rows, question="rules")


def test_agree_lists_rows_with_the_same_answer_and_other_notes(study, server):
    study.judge(remote(server))
    answers = {"Some totals": "totals", "Go on": "", "Now slides": "slides; port.md"}
    hand_in_sheet(
        study,
        [
            {"id": row.id, "answer": "" if answers[row.prompt] else "no", "relevant_notes": answers[row.prompt]}
            for row in study.export()
        ],
    )
    compared = study.agree("relevance-1", "ana")
    assert (compared.agreement.agree, compared.agreement.notes.same_set) == (3, 2)
    assert [(row.prompt, len(row.a.notes), len(row.b.notes)) for row in compared.disagreements] == [
        ("Now slides", 1, 2)
    ]
