"""What earlier versions stored goes on working. The fixtures are synthetic, and each `make.py` says what is in them."""

import json
import shutil
from pathlib import Path

import pytest

from census import Study
from tests.support.claude import Chat, write_lines
from tests.support.forgery import differences, forge, in_json, swap, unpacked
from tests.support.studies import amend, census, contents, counts, remote

FIXTURES = Path(__file__).parent.parent / "fixtures"
FIRST = FIXTURES / "format-1"
RESULTS = "reports/results.json"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_stored_study_and_bundle_verifies_and_is_left_as_it_is(tmp_path, path):
    study = unpacked(path, tmp_path / "open")
    before = contents(study.path)
    assert (differences(study), contents(study.path)) == ("", before)


def test_the_last_line_says_that_the_tables_of_1_0_0_were_not_compared_and_fresh_ones_can_be_had(tmp_path):
    done = census("verify", FIRST / "full-bundle.zip", "--fresh", tmp_path / "fresh")
    assert done.returncode == 0
    assert "the tables, figures, pages and sentences that version 1.0.0 wrote" in done.stdout.splitlines()[-1]
    assert done.stdout.splitlines()[-1].startswith("Verified the numbers in results.json, and no table or page.")
    fresh = json.loads((tmp_path / "fresh/results.json").read_bytes())
    assert [(e["k"], e["n"]) for e in fresh["estimates"] if (e["id"], e["window"]) == ("relevant", "all")] == [(48, 72)]
    assert (fresh["format"], (tmp_path / "fresh/public.html").exists()) == (2, True)


def claim(results):
    results["claims"][1]["outcome"] = "supported"


def narrower(results):
    next(estimate for estimate in results["estimates"] if estimate["id"] == "relevant_corrected")["high"] -= 0.01


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (claim, "stored supported, recomputed refuted"),
        (narrower, "relevant_corrected"),
        (lambda results: results["caveats"].clear(), "synthetic"),
        (lambda results: results["agreement"].pop(), "agreement"),
        (lambda results: results["estimates"].append(results["estimates"][0] | {"k": 9}), "estimates"),
        (lambda results: results["experiments"][0]["arms"][1].update(finding="better"), "stored better"),
        (lambda results: results["versions"].update({"blind-census": "1.0"}), "versions"),
    ],
)
def test_a_forged_bundle_of_1_0_0_fails(tmp_path, change, said):
    bundle = unpacked(FIRST / "full-bundle.zip", tmp_path / "open")
    forge(bundle.path, RESULTS, in_json(change))
    assert said in differences(bundle)


@pytest.mark.parametrize(
    ("name", "edit", "said"),
    [
        ("judging/relevance-1/verdicts.jsonl", swap(b'"answer":"no"', b'"answer":"yes"'), "stored replies"),
        ("joins/outcomes.jsonl", swap(b'"opened":[0]', b'"opened":[]'), "frozen events"),
        ("joins/outcomes.jsonl", swap(b'"delivered":true}', b'"delivered":true,"opened":[0]}'), "frozen events"),
    ],
)
def test_the_text_of_a_bundle_of_1_0_0_is_checked_too(tmp_path, name, edit, said):
    bundle = unpacked(FIRST / "full-bundle-with-text.zip", tmp_path / "open")
    forge(bundle.path, name, edit)
    assert said in differences(bundle)


def test_a_study_of_1_0_0_opens_whole_and_takes_a_snapshot_in_format_2(tmp_path):
    study = unpacked(FIRST / "study.zip", tmp_path / "study")
    names = ["relevance-1", "relevance-1-rejudge", "applied-1", "applied-1-rejudge", "truth"]
    assert [status.name for status in study.status().passes] == names
    frozen = contents(study.path / "frozen")
    amend(study, (study.path / "study.toml").read_text().replace("seed = 7", "seed = 8"))
    rates = "machine", "relevant", "relevant_opened_any", "applied"
    assert [counts(study.report(), name) for name in rates] == [(1, 13), (8, 12), (4, 8), (4, 4)]

    log = shutil.copy(study.path / "frozen/snapshot-1/log-1.jsonl", tmp_path / "old.jsonl")
    study.freeze([log, write_lines(tmp_path / "new.jsonl", Chat().fire("go", "a.md").log)])
    assert [counts(study.report(), name) for name in rates] == [(1, 14), (8, 12), (4, 8), (4, 4)]
    study.bundle(tmp_path / "b.zip", with_text=True)
    assert (differences(study), differences(Study(tmp_path / "b.zip"))) == ("", "")
    assert frozen.items() <= contents(study.path / "frozen").items()
    assert "/study.toml" in (study.path / ".gitignore").read_text()


def test_a_pass_that_was_killed_under_1_0_0_is_finished_and_nothing_is_paid_for_twice(tmp_path, server):
    study = unpacked(FIRST / "full-study.zip", tmp_path / "study")
    judged = study.judge(remote(server))
    assert (judged.name, judged.verdicts, len(server.rows)) == ("relevance-1", 102, 20)
    results = study.report()
    assert counts(results, "relevant") == (68, 102)
    assert [status.verdicts for status in study.status().passes if status.name == "synthetic-rater"] == [60]
    study.bundle(out := tmp_path / "b.zip", with_text=True)
    assert (differences(study), differences(Study(out))) == ("", "")
    assert b"SYNTHETIC-SECRET" not in b"".join(contents(unpacked(out, tmp_path / "open").path).values())


def test_a_study_of_1_0_0_is_taken_in_by_a_new_one(tmp_path):
    old, new = unpacked(FIRST / "full-study.zip", tmp_path / "old"), Study(tmp_path / "new")
    new.freeze(old.path)
    new.report()
    assert [(row.id, row.prompt) for row in new.export()] == [(row.id, row.prompt) for row in old.export()]
    assert (sum(bool(row.opened_notes) for row in new.export()), differences(new)) == (17, "")


def test_a_study_in_format_2_opens_whole_and_goes_on(tmp_path, server):
    study = unpacked(FIXTURES / "format-2/study.zip", tmp_path / "study")
    assert [counts(study.report(), name) for name in ("relevant", "relevant_seen")] == [(24, 36), (6, 24)]
    study.freeze(write_lines(tmp_path / "new.jsonl", Chat().fire("About drains", "drains.md").log))
    study.judge(remote(server))
    assert (len(server.rows), counts(study.report(), "relevant"), differences(study)) == (1, (25, 37), "")
