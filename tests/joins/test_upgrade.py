"""Outcomes that were made under older rules are stale."""

import zipfile
from pathlib import Path

from census import Study
from frozen.outcomes import JoinChange
from joins.shell import marks
from tests.support.claude import Chat
from tests.support.studies import caveats, counts, frozen_from

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1/full-study.zip"


def test_a_corrected_parser_reaches_stored_outcomes_and_the_report_says_what_changed(tmp_path, monkeypatch):
    chat = Chat().fire("one", "a.md").fire("two", "b.md").fire("three", "c.md").shell("git show main:a.md")
    study = frozen_from(tmp_path, chat.read("/work/b.md"))
    with monkeypatch.context() as older:
        older.setattr("census.population.state.JOIN_RULES", 1)
        older.setattr("census.steps.join.JOIN_RULES", 1)
        older.setattr("joins.shell.programs._git", lambda *_: [marks.UNKNOWN])
        assert (study.join().opened, study.join().change) == (1, None)
    results = study.report()
    assert counts(results, "opened") == (2, 3)
    assert "rejoined" in caveats(results)
    assert study.join().change == JoinChange(earlier_rules=1, compared=3, newly_opened=1)


def test_a_study_of_version_1_keeps_its_opens_and_cannot_show_what_was_seen(tmp_path):
    with zipfile.ZipFile(FORMAT_1) as archive:
        archive.extractall(tmp_path)
    joined = Study(next(tmp_path.rglob("study.toml")).parent).join()
    assert (joined.opened, joined.unopened, joined.seen_unknown) == (12, 60, 72)
    assert joined.change == JoinChange(earlier_rules=1, compared=72)
