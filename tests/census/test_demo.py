import csv
import json
import re
import shlex
from collections import Counter

import pytest

from census import Study
from census.demo.studies import CHANGES_TO_TRY, example_in
from census.demo.without_hook import FORCES_WITH_RULE, FORCES_WITHOUT_RULE, generate_sessions
from tests.support.studies import census, counts


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """The demo's study, and what the command printed. It lies in a git repository, as a user's may."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / ".git").mkdir()
    done = census("demo", cwd=folder)
    assert done.returncode == 0, done.stderr
    return Study(folder / "census-demo"), done.stdout


def test_the_demo_is_short_says_that_it_is_synthetic_and_verifies(demo):
    study, said = demo
    assert len(said.splitlines()) < 40
    assert [phrase for phrase in ("synthetic", "known by construction", "yes, go on") if phrase not in said] == []
    assert study.verify().ok


def test_the_demo_counts_the_needs_and_loads_that_its_generator_wrote(demo):
    made, turns = generate_sessions(), Counter()
    for name, transcript in made.transcripts.items():
        for (session, _), truth in made.truth.items():
            if truth.needed and name.startswith(session):
                # The note's text is in the transcript only if the agent loaded it, and no topic comes up twice.
                turns[truth.needed.text.encode() in transcript] += 1
    results = demo[0].report()
    assert counts(results, "needed") == (turns.total(), len(made.truth))
    assert counts(results, "needed_seen") == (turns[True], turns.total())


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
    signs = ("rounding.md", "would gain a needed note", "min_score = ", "would have refused", "B: local at")
    for command, sign in zip(CHANGES_TO_TRY, signs, strict=True):
        done = census(*shlex.split(command)[1:], cwd=study.path)
        assert (done.returncode, command in said, sign in done.stdout) == (0, True, True), done.stderr


def test_the_hooks_demo_corrects_its_screening_judge_with_labels_that_it_calls_constructed(tmp_path):
    done = census("demo", "--hook", "here", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for phrase in ("synthetic", "screening", "known by construction", "census run firings.jsonl"):
        assert phrase in done.stdout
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
