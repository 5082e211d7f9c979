import csv
import json
import re
import shlex
import shutil

import pytest

from census import Study
from census.demo.studies import CHANGES_TO_TRY, example_in
from census.demo.without_hook import FORCES_WITH_RULE, FORCES_WITHOUT_RULE, generate_sessions
from frozen.draws import read_draws
from tests.support.studies import census


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's study, and what the command printed. It lies in a git repository, as a user's may."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / ".git").mkdir()
    done = census("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return Study(folder / "census-demo"), done.stdout


def test_the_demo_says_that_it_is_synthetic_shows_a_miss_ends_with_a_fix_and_verifies(demo):
    study, said = demo
    phrases = ("synthetic", "no model gave them", "The agent did:", "skill:commit-style: trigger", "It holds")
    assert [phrase for phrase in phrases if phrase not in said] == []
    assert study.verify().ok


def test_the_demos_judge_errs_a_little_and_labelling_it_truly_gives_the_generators_own_rate(demo, tmp_path):
    study = Study(shutil.copytree(demo[0].path, tmp_path / "copy"))
    truths = generate_sessions().truth
    needs = {
        row.id: [one.note for one in truths[row.session, row.time].needs] for row in study.state().population.firings
    }
    true_rate = sum(map(bool, needs.values())) / len(needs)
    wrong = sum(len(row.relevant_notes) != len(needs[row.id]) for row in study.export())
    assert 0 < wrong < 0.1 * len(needs)
    study.export_labels()
    sample = [row for draw in read_draws(study.state().files) if draw.question == "relevance" for row in draw.sample]
    lines = (f"{row},{'yes' if needs[row] else 'no'},{';'.join(needs[row])}\n" for row in sample)
    (tmp_path / "labels.csv").write_text("id,answer,relevant_notes\n" + "".join(lines))
    study.import_labels(tmp_path / "labels.csv", by="construction", name="rater")
    corrected = study.report().find("needed_corrected", "all")
    assert corrected.low < true_rate < corrected.high


def test_the_demo_recovers_the_change_that_its_new_written_rule_made(demo):
    study, said = demo
    (change,) = (rule.change for rule in study.report().rules if rule.change)
    assert change.finding == "better"
    assert change.difference.low < FORCES_WITHOUT_RULE - FORCES_WITH_RULE < change.difference.high
    assert "Never push with" in said


def test_a_rater_of_the_demo_is_shown_edits_and_commands(demo):
    sheet = demo[0].export_labels(question="applied").decode("utf-8-sig")
    work = [row["work"] for row in csv.DictReader(sheet.splitlines(keepends=True))]
    assert len(work) == 60
    assert all(re.search(r"\[(wrote|edited) .*\]\n.|\[ran\]\n.", turn) for turn in work)


def test_each_change_that_the_demo_offers_can_be_tried(demo):
    study, said = demo
    signs = ("rounding.md", "would gain a needed note", "min_score = ", "would have refused")
    for command, sign in zip(CHANGES_TO_TRY[2:], signs, strict=True):
        done = census(*shlex.split(command)[1:], cwd=study.path)
        assert (done.returncode, command in said, sign in done.stdout) == (0, True, True), done.stderr


def test_the_hooks_demo_corrects_its_judge_with_labels_that_it_calls_constructed(tmp_path):
    done = census("demo", "--hook", "here", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for phrase in ("synthetic", "known by construction", "census run firings.jsonl"):
        assert phrase in done.stdout + done.stderr
    results = json.loads((tmp_path / "here/reports/results.json").read_bytes())
    corrected = next(e for e in results["estimates"] if (e["id"], e["window"]) == ("relevant_corrected", "all"))
    assert corrected["low"] < 0.66 < corrected["high"]  # The generator's own rate.
    assert not any(agreement["kind"] == "human" for agreement in results["agreement"])
    assert example_in(tmp_path / "here") == "census"


def test_the_demo_leaves_a_folder_with_other_files_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    done = census("demo", ".", cwd=tmp_path)
    assert (done.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["notes.txt"])


def test_an_earlier_versions_example_is_reported_as_it_stands_and_gains_no_rows(tmp_path):
    protocol = "# The protocol of a synthetic census, which `census demo` wrote.\n"
    (tmp_path / "census-demo/input").mkdir(parents=True)
    (tmp_path / "census-demo/study.toml").write_text(protocol)
    log = tmp_path / "census-demo/input/firings.jsonl"
    log.write_text('{"time": "2026-09-07T08:00:00Z", "session": "s", "prompt": "Old", "notes": ["a.md"]}\n')
    study = Study(tmp_path / "census-demo")
    study.freeze(log)
    done = census("demo", cwd=tmp_path)
    assert (done.returncode, [row.prompt for row in study.export()]) == (0, ["Old"]), done.stderr
