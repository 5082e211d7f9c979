"""The rows behind a number. The true counts are those of `tests.support.studies.KINDS`."""

import csv
import json
import shlex

import polars as pl
import pytest

from frozen.errors import InputError
from tests.support.claude import Chat
from tests.support.reports import linked_counts, sessions
from tests.support.studies import census, frozen_from, remote


@pytest.fixture
def joined(judged):
    judged.join()
    return judged


def test_a_condition_selects_only_the_rows_where_it_is_known_to_hold(joined):
    wanted = {
        "machine": 6,
        "human and relevant and not opened": 25,
        "relevant and seen and not relevant_seen": 3,
        "relevant_seen": 12,
        "human and relevant and unknown(seen)": 10,
        "irrelevant and opened": 2,
    }
    assert {where: len(joined.export(where)) for where in wanted} == wanted
    assert len(joined.export("human", window="early")) == 14


def test_with_a_note_the_condition_is_said_of_that_note(tmp_path, server):
    chat = Chat().fire("use a and b", "notes/a.md", "notes/b.md").read("/work/notes/a.md").say()
    study = frozen_from(tmp_path, chat.fire("use a", "notes/a.md", "notes/b.md").say())
    study.run(options=remote(server))

    def prompts(where, note):
        return [row.prompt for row in study.export(where, note=note)]

    assert prompts("relevant and not seen", "notes/b.md") == ["use a and b"]
    assert prompts("irrelevant", "b.md") == ["use a"]
    assert prompts("seen and not opened", "a.md") == ["use a"]
    with pytest.raises(InputError, match=r"No row holds the note 'notes/c.md'. The nearest are: notes/"):
        study.export(note="notes/c.md")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "relevant == True"}, "Join these words"),
        ({"where": "__import__('os')"}, "Join these words"),
        ({"where": "unknown(seen, opened)"}, "Join these words"),
        ({"where": "not opened"}, "Run: census join"),
        ({"window": "later"}, "Use one of: early, late, all"),
        ({"rule": "CLAUDE.md:3"}, "No written rule has been judged"),
    ],
)
def test_a_selection_that_cannot_be_answered_is_refused_and_never_comes_back_empty(frozen, options, message):
    with pytest.raises(InputError, match=message):
        frozen.export(**options)


def test_every_count_on_the_page_is_the_number_of_rows_that_its_command_gives(tmp_path, server):
    def play(chat, number):
        arm = {"arm": "holdout", "arms": ["holdout"], "arm_seed": 7} if number == 0 else {}
        chat.fire("use a", "a.md", "z.md", **arm).read("/work/a.md").say().fire("<task-notification>", "a.md").say()
        chat.fire("a and b", "a.md", "b.md").say().fire("use c", "c.md").say().fire("nothing", "z.md").say()
        chat.prompt("use b").logged("use b", "b.md").attach("hook_cancelled").say()
        chat.fire("a secret" if number else "c again", "c.md")

    gone = Chat("gone").logged("use a", "a.md").logged("nothing", "b.md")
    protocol = "[windows]\nfirst = { to = 2026-03-03 }\nsecond = { from = 2026-03-04, to = 2026-03-05 }\n"
    study = frozen_from(tmp_path, *sessions(5, play), gone, protocol=f"{protocol}[privacy]\nprompts = ['secret']")
    results = study.run(options=remote(server)).results
    ends = {end for end, rows in results.funnels[-1].ends.items() if rows}
    assert ends >= {"machine", "holdout", "undelivered", "withheld", "irrelevant", "outcome_unknown", "unseen"}
    counts = {behind["command"]: (shown, behind) for shown, behind in linked_counts(study)}
    assert len(counts) > 50
    for command, (shown, behind) in counts.items():
        words = shlex.split(command)[2:]
        options = {flag.removeprefix("--"): value for flag, value in zip(words[::2], words[1::2], strict=True)}
        assert (command, behind["total"], len(behind["cards"]), len(study.export(**options))) == (command, *[shown] * 3)


def test_every_format_holds_the_same_rows_with_reasons_and_sightings(joined, tmp_path):
    for ending in ("jsonl", "csv", "parquet"):
        census("export", "--where", "relevant_seen", "--out", tmp_path / f"rows.{ending}", "--study", joined.path)
    lines = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    table = list(csv.DictReader((tmp_path / "rows.csv").read_text().splitlines()))
    frame = pl.read_parquet(tmp_path / "rows.parquet")
    assert frame.equals(joined.to_polars("relevant_seen"))
    assert [row["sightings"] for row in lines] == [json.loads(row["sightings"]) for row in table]
    assert [row["sightings"] for row in lines] == frame["sightings"].to_list()
    assert (len(lines), {row["sightings"][0]["route"] for row in lines}) == (12, {"read"})
    assert all(row["reason"] and row["seen_notes"] == row["relevant_notes"] for row in lines)
    assert joined.to_polars("human and machine").schema == frame.schema


def test_as_text_a_prompt_cannot_act_on_the_terminal_or_pass_for_another_row(tmp_path):
    forged = "go\x1b[2J\n2026-01-01 00:00  relevant"
    study = frozen_from(tmp_path, Chat().fire(forged, "a.md").read("/work/a.md").say())
    study.join()
    lines = census("export", "--format", "text", "--study", study.path).stdout.splitlines()
    assert [line for line in lines if line[:1].strip()] == ["2026-03-02 09:00  no verdict · opened", "1 row."]
    assert "  Prompt  go\\x1b[2J" in lines


def test_an_empty_selection_is_said_to_be_empty(joined):
    done = census("export", "--where", "machine and human", "--study", joined.path)
    assert (done.stdout, "No row matches" in done.stderr) == ("", True)
