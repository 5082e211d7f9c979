import csv

import openpyxl
import pytest

from census import InputError
from tests.support.claude import Chat, write_lines
from tests.support.raters import hand_in_sheet, sheet
from tests.support.studies import (
    WINDOWS,
    amend,
    caveats,
    contents,
    counts,
    frozen_from,
    new_study,
    remote,
    write_inputs,
)


def true_label(row):
    return "yes" if row["prompt"].startswith("About topic") else "no"


def hand_in(study, labels, name="ana", by="human"):
    path = study.path.parent / "labels.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "relevant", "relevant_notes"), *((*row, "")[:3] for row in labels)])
    return study.import_labels(path, by=by, name=name)


def truthful(study, **options):
    rows = sheet(study, **options)
    return [(row["id"], true_label(row), row["notes"].split(";")[0] * (true_label(row) == "yes")) for row in rows]


def test_the_sheet_is_the_rejudges_sample_and_is_blind(judged, server):
    judged.rejudge()
    rows = sheet(judged)
    assert {row["prompt"] for row in rows} == {row["prompt"] for row in server.rows}
    assert list(rows[0]) == ["id", "prompt", "notes", "relevant", "relevant_notes", "question"]
    assert not {row["id"] for row in rows} & {key for row in judged.export() for key in (row.id, row.source_id)}


def test_a_workbook_goes_out_with_formulas_defused_and_comes_back_as_a_spreadsheet_saves_it(tmp_path):
    chat = Chat()
    for number in range(7):
        chat.fire(f"=1+{number}", "a.md")
    study = frozen_from(tmp_path, chat)
    study.export_labels(tmp_path / "s.xlsx")
    book = openpyxl.load_workbook(tmp_path / "s.xlsx")
    for row, answer in zip(book.active.iter_rows(min_row=2), ("Y", "sí", 1, True, "NO", "?", None), strict=True):
        assert row[1].data_type == "s"
        row[3].value = answer
    book.save(tmp_path / "s.xlsx")
    with pytest.raises(InputError, match="may hold someone's labels"):
        study.export_labels(tmp_path / "s.xlsx")
    done = study.import_labels(tmp_path / "s.xlsx", by="human", name="ana")
    assert (done.labelled, done.unsure, done.sample) == (5, 1, 7)


@pytest.mark.parametrize(
    ("bad", "said"),
    [
        (("nobody", "yes"), "no firing in this study"),
        (("session-late-1-1", "perhaps"), "not yes, no or unsure"),
        (("session-late-1-1", "yes", "stranger.md"), "not one of that row's notes"),
        (("session-late-1-1", "no", "x.md"), "says no"),
    ],
)
def test_a_bad_file_imports_nothing(judged, bad, said):
    before = contents(judged.path)
    with pytest.raises(InputError, match=f"line 3.*{said}"):
        hand_in(judged, [("session-late-1-2", "no"), bad])
    assert contents(judged.path) == before


@pytest.fixture
def misjudged(tmp_path, server):
    """740 human prompts, 500 of them relevant. The judge misses every relevant one whose number ends in 0, 1 or 2."""
    study = new_study(tmp_path / "study", WINDOWS)
    study.freeze(*write_inputs(tmp_path, times=10))
    honest = server.decide
    server.decide = lambda row: {"relevant": []} if row["prompt"][-2] in "012" else honest(row)
    study.judge(remote(server))
    return study


def test_a_persons_labels_correct_the_rates_and_leave_the_ratio_as_judged(misjudged):
    hand_in(misjudged, truthful(misjudged))
    results = misjudged.report()
    judged, corrected = results.find("relevant", "all"), results.find("relevant_corrected", "all")
    assert judged.high < 500 / 740 < corrected.high
    assert (corrected.low < 500 / 740, corrected.basis, results.find("relevant_person", "all").n) == (
        True,
        "corrected",
        60,
    )
    opened = results.find("relevant_opened_any_corrected", "late")
    assert (opened.low < 150 / 400 < opened.high, results.find("open_ratio_corrected", "late")) == (True, None)
    (found,) = results.agreement
    assert (found.kind, found.precision.value, found.table[1][0]) == ("human", 1, 0)
    assert found.recall.k == found.table[1][1] < found.recall.n
    assert "labels_after_report" not in caveats(results)


def test_with_enough_labels_in_every_stratum_the_conditional_rows_are_corrected_too(misjudged):
    misjudged.report()
    hand_in(misjudged, truthful(misjudged, sample=450))
    results = misjudged.report()
    for name, truth in (
        ("relevant_opened_any", 150 / 400),
        ("relevant_opened_relevant", 120 / 400),
        ("open_ratio", 3.75),
    ):
        found = results.find(f"{name}_corrected", "late")
        assert found.low < truth < found.high
    assert "labels_after_report" in caveats(results)
    assert misjudged.verify().ok


def test_a_rater_who_stops_early_corrects_the_rate_with_the_rows_before_the_stop(misjudged):
    labels = truthful(misjudged)
    done = hand_in(misjudged, [*labels[:25], labels[50]])
    assert (done.labelled, done.warning, done.worth[:32]) == (26, True, "Only 25 of these 26 labels can c")
    person = misjudged.report().find("relevant_person", "all")
    assert (person.k, person.n) == (sum(label == "yes" for _, label, _ in labels[:25]), 25)


@pytest.mark.parametrize(("how", "why"), [("chosen", "not_sampled"), ("skipped", "skipped"), ("by a model", None)])
def test_labels_that_are_no_random_sample_or_no_persons_give_agreement_and_no_correction(misjudged, how, why):
    chosen = [(row.source_id, "yes") for row in misjudged.export() if row.relevant][:60]
    labels = {"chosen": chosen, "skipped": truthful(misjudged)[::2], "by a model": truthful(misjudged)}[how]
    hand_in(misjudged, labels, by="model" if how == "by a model" else "human")
    results = misjudged.report()
    assert (results.agreement[0].n, results.find("relevant_corrected", "all")) == (len(labels), None)
    assert results.correction.blocked_by == why if why else "no_person" in caveats(results)


def test_rows_frozen_later_are_sampled_in_proportion_and_need_labels_too(misjudged, tmp_path):
    amend(misjudged, "")
    hand_in(misjudged, first := truthful(misjudged))
    later = Chat("later")
    for number in range(185):
        later.fire(f"Nothing {number}", "x.md")
    misjudged.freeze(write_lines(tmp_path / "later.jsonl", later.log))
    misjudged.judge()
    assert misjudged.report().find("relevant_corrected", "all").value is None
    assert hand_in(misjudged, truthful(misjudged)).sample == 60 + 185 * 60 // 740
    results = misjudged.report()
    share = sum(label == "yes" for _, label, _ in first) / 60
    assert results.find("relevant_person", "all").value == pytest.approx(share * 740 / 925)


def test_a_sheet_on_another_question_with_the_same_answers_is_refused(frozen):
    amend(frozen, f"[questions.urgent]\ntext = 'Is it urgent?'\nanswers = ['yes', 'no']\n{WINDOWS}")
    rows = [row | {"answer": "no"} for row in sheet(frozen, question="urgent")]
    with pytest.raises(InputError, match="Import it with --question urgent"):
        hand_in_sheet(frozen, rows)
    assert hand_in_sheet(frozen, rows, question="urgent").labelled == 60


def test_the_ledger_counts_the_decided_answers_that_an_import_changes(judged):
    keys = [row["id"] for row in sheet(judged)]
    hand_in(judged, zip(keys, ["no", "no", "unsure", "yes"], strict=False))
    hand_in(judged, zip(keys, ["no", "yes", "no", "unsure", "no"], strict=False))
    assert [entry.facts.get("replaced") for entry in judged.state().files.entries if entry.step == "label"] == [None, 2]


def test_several_raters_get_an_alpha_and_are_never_merged(judged):
    labels = truthful(judged)
    hand_in(judged, labels, "ana")
    hand_in(judged, labels, "bo")
    hand_in(judged, [(key, "no") for key, *_ in labels[:30]], "cy")
    results = judged.report()
    (raters,) = results.raters
    assert (raters.names, raters.rows, 0 < raters.alpha < 1, results.correction.rater) == (
        ["ana", "bo", "cy"],
        60,
        True,
        "ana",
    )
    assert next(one for one in results.agreement if (one.a, one.b) == ("ana", "bo")).kappa == 1


def test_a_whole_pass_made_elsewhere_is_reported_and_importing_it_again_changes_nothing(frozen):
    labels = [(row.source_id, true_label({"prompt": row.prompt})) for row in frozen.export()]
    hand_in(frozen, labels, "elsewhere", by="model")
    before = contents(frozen.path)
    hand_in(frozen, labels, "elsewhere", by="model")
    assert contents(frozen.path) == before
    results = frozen.run().results
    assert [one.name for one in results.passes] == ["elsewhere"]
    assert counts(results, "relevant_opened_any", "late") == (15, 40)
    unsaid = results.find("relevant_opened_relevant", "late")
    assert (unsaid.n, unsaid.missing) == (0, 40)


def test_two_label_files_give_the_published_rejudge_kappa_with_no_study(tmp_path):
    # Del Puerto 2026, doi:10.5281/zenodo.22709602: 56 of 60, with all four changes from relevant to not relevant.
    pairs = [("yes", "TRUE")] * 41 + [("sí", "0")] * 4 + [("no", "n")] * 15 + [("yes", "")]
    for side in (0, 1):
        lines = [f"{number},{pair[side]}" for number, pair in enumerate(pairs)]
        (tmp_path / f"{side}.csv").write_text("\n".join(["id,label", *lines[:: 1 - 2 * side]]), encoding="utf-8")
    found = new_study(tmp_path / "none").agree(tmp_path / "0.csv", tmp_path / "1.csv").agreement
    assert (found.n, found.agree, found.table) == (60, 56, [[15, 0], [4, 41]])
    assert (round(found.kappa, 3), round(found.ac1, 4), found.mcnemar) == (0.837, 0.8877, 0.125)


def test_labels_on_another_wording_correct_nothing(frozen, server):
    hand_in(frozen, truthful(frozen))
    amend(frozen, f"[judge]\nquestion = 'Is any note essential?'\n{WINDOWS}")
    results = frozen.run(options=remote(server)).results
    assert (results.find("relevant_corrected", "all"), results.correction.blocked_by) == (None, "other_wording")
    assert "other_wording" in results.agreement[1].remarks


def test_a_pilot_that_a_person_labelled_whole_gives_way_once_more_rows_are_judged(tmp_path, server):
    study = frozen_from(tmp_path, Chat().fire("About topic", "topic.md"))
    hand_in(study, truthful(study))
    assert study.report().find("relevant", "all").rests_on == "ana"
    found = study.run(*write_inputs(tmp_path / "more"), remote(server)).results.find("relevant", "all")
    assert (found.rests_on, found.n) == ("relevance-1", 75)
