"""Outcomes that were made under older rules are stale."""

from datetime import timedelta
from pathlib import Path

from frozen.outcomes import JoinChange
from joins.shell import marks
from joins.shell.reads import command_reads
from tests.support.claude import START, Chat
from tests.support.forgery import unpacked
from tests.support.studies import caveats, counts, frozen_from

FORMAT_1 = Path(__file__).parents[1] / "fixtures/format-1/full-study.zip"


def test_a_corrected_parser_reaches_stored_outcomes_and_the_report_says_what_changed(tmp_path, monkeypatch):
    chat = Chat().fire("one", "a.md").fire("two", "b.md").fire("three", "c.md").shell("git show main:a.md")
    study = frozen_from(tmp_path, chat.read("/work/b.md"))
    with monkeypatch.context() as older:
        older.setattr("census.population.state.JOIN_RULES", 1)
        older.setattr("census.steps.join.JOIN_RULES", 1)
        older.setattr("joins.outcomes.opens.command_reads", command_reads.__wrapped__)  # Nothing is remembered.
        older.setattr("joins.shell.programs._git", lambda *_: [marks.UNKNOWN])
        assert (study.join().opened, study.join().change) == (1, None)
    results = study.report()
    assert counts(results, "opened") == (2, 3)
    assert "rejoined" in caveats(results)
    assert study.join().change == JoinChange(earlier_rules=1, compared=3, newly_opened=1)


def test_a_study_of_version_1_shows_what_was_seen_once_its_transcripts_are_frozen_again(tmp_path):
    study = unpacked(FORMAT_1, tmp_path / "study")
    joined = study.join()
    assert (joined.opened, joined.unopened, joined.seen_unknown) == (17, 85, 102)  # 34 sessions of 3 firings
    assert joined.change == JoinChange(earlier_rules=1, compared=72)

    # The second session again, row for row, with a read that version 1 could not see.
    chat = Chat("synthetic-1-", START + timedelta(days=2.5))
    for turn, (topic, note) in enumerate({"drains": "drains", "roofs": "roofs", "nothing": "doors"}.items()):
        chat.fire(f"Job 1.{turn} is about {topic}", f"notes/{note}.md").say()
    study.freeze([], chat.call("mcp__files__read_file", {"path": "notes/roofs.md"}).save(tmp_path))
    joined = study.join()
    assert (joined.opened, joined.seen_unknown, joined.change.compared, joined.change.newly_opened) == (18, 99, 72, 1)
