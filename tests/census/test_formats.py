"""What earlier versions stored goes on working. The fixtures are synthetic, and each `make.py` says what is in them."""

import json
import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace

from census import Study
from tests.support.claude import Chat, write_lines
from tests.support.forgery import differences, forge, in_json, swap, unpacked
from tests.support.studies import amend, census, contents, counts, remote

FIXTURES = Path(__file__).parent.parent / "fixtures"
FIRST = FIXTURES / "format-1"
DEMOS = sorted(FIXTURES.glob("*/demo-*.tar.xz"))
RESULTS = "reports/results.json"


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.zip")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_stored_study_and_bundle_verifies_and_is_left_as_it_is(tmp_path, path):
    study = unpacked(path, tmp_path / "open")
    before = contents(study.path)
    assert (differences(study), contents(study.path)) == ("", before)


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    """Each release's demos. A demo's folder holds `study`, `bundle` and `with-text`."""
    folder = tmp_path_factory.mktemp("demos")
    for archive in DEMOS:
        shutil.unpack_archive(archive, folder / demo_name(archive), filter="data")
    return folder


def demo_name(archive):
    return f"{archive.parent.name}/{archive.name.removeprefix('demo-').removesuffix('.tar.xz')}"


@pytest.mark.parametrize("form", ["study", "bundle", "with-text"])
@pytest.mark.parametrize("demo", [demo_name(archive) for archive in DEMOS])
def test_each_demo_of_an_earlier_release_verifies(demos, demo, form):
    assert differences(Study(demos / demo / form)) == ""


def test_verify_prints_the_recomputed_answer_and_todays_limits_beside_retired_ones(demos):
    done = census("verify", demos / "format-1/hook/bundle")
    assert re.search(
        r"Not recomputed: estimates\(relevant_corrected / all\): .*low 0\.\d+ \(today 0\.\d+\)", done.stdout
    )
    assert "The answer, recomputed from its rows" in done.stdout
    assert "the values and limits of the corrected estimates" in done.stdout.splitlines()[-1]


def first(results, id):
    return next(estimate for estimate in results["estimates"] if estimate["id"] == id)


def shifted(estimate, field, by):
    estimate[field] += by


def another_finding(results):
    arm = results["experiments"][0]["arms"][1]
    arm.update(finding="better" if arm["finding"] == "worse" else "worse")
    sign = 1 if arm["finding"] == "better" else -1
    arm["difference"].update(zip(("low", "high"), sorted((sign * 0.01, sign * 0.5)), strict=True))


@pytest.mark.parametrize(
    ("demo", "change", "said"),
    [
        ("format-2/project", lambda results: shifted(first(results, "needed_seen"), "k", 1), ").k: stored"),
        ("format-2/project", lambda results: shifted(first(results, "needed_seen"), "low", 0.01), ").low: stored"),
        ("format-2/project", lambda results: first(results, "needed_seen").pop("n"), ").n: left out"),
        ("format-2/project", lambda results: first(results, "needed_seen").update(id="obeyed"), "not recomputed"),
        ("format-2/project", lambda results: first(results, "needed_seen").update(method="person only"), "method"),
        ("format-2/project", lambda results: shifted(results["catalogue"]["notes"][0], "missed", 1), "missed: stored"),
        ("format-2/project", lambda results: results.update(audited=True), "audited: not recomputed"),
        ("format-2/project", lambda results: results.update(format=1), "format: stored 1"),
        ("format-2/project", lambda results: results["caveats"].clear(), "synthetic"),
        ("format-2/hook", lambda results: shifted(first(results, "relevant_corrected"), "low", 0.01), ").low: stored"),
        ("format-2/experiment", another_finding, "finding: stored"),
        ("format-1/experiment", another_finding, "finding: stored"),
        ("format-1/hook", lambda results: shifted(first(results, "relevant_corrected"), "k", 1), ").k: stored"),
        ("format-1/hook", lambda results: first(results, "relevant_corrected").update(method="exact"), "stored exact"),
    ],
)
def test_a_forged_demo_of_an_earlier_release_fails(demos, tmp_path, demo, change, said):
    bundle = Study(shutil.copytree(demos / demo / "bundle", tmp_path / "bundle"))
    forge(bundle.path, RESULTS, in_json(change))
    assert said in differences(bundle)


@pytest.mark.parametrize(("version", "format"), [("1.0.0", 2), ("1.0.1", 2), ("2.0.0", 2), ("2.0.0", 3)])
def test_a_bundle_that_misstates_its_version_fails(tmp_path, version, format):
    bundle = unpacked(FIXTURES / "format-2/bundle.zip", tmp_path / "open")
    restated = in_json(lambda results: results["versions"].update({"blind-census": version}))
    forge(bundle.path, RESULTS, restated, lambda entry: replace(entry, version=version, format=format))
    assert differences(bundle)


def test_an_older_request_may_be_masked_otherwise_but_may_not_say_anything_else(tmp_path):
    study = unpacked(FIXTURES / "format-2/study.zip", tmp_path / "study")
    forge(study.path, "judging/relevance-1/exchanges.jsonl", swap(b"is about drains", b"is [secret] drains"))
    assert "not sent" not in differences(study)
    forge(study.path, "judging/relevance-1/exchanges.jsonl", swap(b"[secret] drains", b"[secret] gutters"))
    assert "not sent as they are frozen" in differences(study)


def test_the_last_line_says_that_the_tables_of_1_0_0_were_not_compared_and_fresh_ones_can_be_had(tmp_path):
    done = census("verify", FIRST / "full-bundle.zip", "--fresh", tmp_path / "fresh")
    assert done.returncode == 0
    assert "the tables, figures, pages and sentences that version 1.0.0 wrote" in done.stdout.splitlines()[-1]
    assert done.stdout.splitlines()[-1].startswith(
        "Verified the counts and findings in results.json, and no table or page."
    )
    fresh = json.loads((tmp_path / "fresh/results.json").read_bytes())
    assert [(e["k"], e["n"]) for e in fresh["estimates"] if (e["id"], e["window"]) == ("relevant", "all")] == [(48, 72)]
    assert (fresh["format"], (tmp_path / "fresh/public.html").exists()) == (3, True)


def claim(results):
    results["claims"][1]["outcome"] = "supported"


def narrower(results):
    next(estimate for estimate in results["estimates"] if estimate["id"] == "relevant")["high"] -= 0.01


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (claim, "stored supported, recomputed refuted"),
        (narrower, ").high: stored"),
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
        ("joins/outcomes.jsonl", swap(b'"opened":[0]', b'"opened":[]'), "recomputed"),
        ("joins/outcomes.jsonl", swap(b'"delivered":true}', b'"delivered":true,"opened":[0]}'), "recomputed"),
    ],
)
def test_the_text_of_a_bundle_of_1_0_0_is_checked_too(tmp_path, name, edit, said):
    bundle = unpacked(FIRST / "full-bundle-with-text.zip", tmp_path / "open")
    forge(bundle.path, name, edit)
    assert said in differences(bundle)


def test_a_study_of_1_0_0_opens_whole_and_takes_a_new_snapshot(tmp_path):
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
