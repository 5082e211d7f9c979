"""A study that is frozen again and again, and one that takes in others."""

import csv
import json
import os
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from census import CensusError, InputError, Study
from census.hooks.entry import respond
from census.hooks.install import install, project_data
from frozen.snapshots import snapshots
from joins.clients.scan import read_transcript
from tests.support.catalogues import Told, old_client
from tests.support.claude import START, Chat, write_lines
from tests.support.studies import amend, census, contents, counts, frozen_from, new_study, remote


def a_day(day, turns=1):
    chat = Chat(f"day-{day}-", START + timedelta(days=day))
    for turn in range(turns):
        chat.fire(f"drains job {day}-{turn} " + "with its details " * 10, "drains.md").read("/work/drains.md")
    return chat.say()


def size(folder):
    return sum(map(len, contents(folder).values()))


@pytest.fixture
def parsed(monkeypatch):
    """The names of the transcripts that are parsed."""
    names = []

    def read(path):
        names.append(Path(path).stem)
        return read_transcript(path)

    monkeypatch.setattr("census.steps.freeze_sources.read_transcript", read)
    return names


def test_daily_freezes_take_little_more_disk_than_one_and_give_the_same_rows(tmp_path):
    chats = [Chat("every-day")]
    for day in range(12):
        chats.append(a_day(day, 20))
        for _ in range(20):
            chats[0].fire(f"more drains {len(chats[0].log)}", "drains.md").say()
        daily = frozen_from(tmp_path, *chats, evidence=True)
    once = Study(tmp_path / "once")
    once.freeze(tmp_path / "log.jsonl", tmp_path / "transcripts", evidence=True)
    assert size(daily.path) < 1.3 * size(once.path)
    assert (daily.join().opened, daily.join().unopened, daily.verify().differences) == (240, 240, [])
    assert daily.state().population.evidence == once.state().population.evidence
    assert (once.join(), once.export()) == (daily.join(), daily.export())


def test_each_snapshot_gives_back_the_exact_log_and_events_that_it_was_given(tmp_path):
    chat, given = a_day(0), []
    for change in (lambda: None, lambda: chat.fire("more", "a.md").say(), lambda: (chat.rows.pop(2), chat.log.pop(0))):
        change()
        study = frozen_from(tmp_path, chat)
        given.append(([(tmp_path / "log.jsonl").read_bytes()], [read_transcript(chat.save(tmp_path / "transcripts"))]))
    assert [(snapshot.logs(), snapshot.transcripts()) for snapshot in snapshots(study.state().files)] == given


def test_only_a_new_or_changed_transcript_is_parsed(tmp_path, parsed):
    chats = [a_day(day) for day in range(3)]
    study = frozen_from(tmp_path, *chats[:2])
    parsed.clear()
    frozen_from(tmp_path, chats[0], chats[1].say("More."), chats[2])  # The first is written again, as it was.
    assert sorted(parsed) == ["day-1-", "day-2-"]
    parsed.clear()
    assert (study.freeze().new, parsed) == (False, [])


def test_an_edit_that_keeps_a_files_size_and_date_is_noticed(tmp_path):
    study = frozen_from(tmp_path, Chat().fire("go", "drains.md").read("/work/drainz.md"))
    path = tmp_path / "transcripts/s.jsonl"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"drainz", b"drains"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert study.freeze(name="edited").new
    amend(study, "exclude = ['snapshot-1']")
    assert study.join().opened == 1


@pytest.mark.parametrize("memory", [None, b"", b"{]", b'{"newest": "of another study", "files": {}}'])
def test_losing_the_record_of_the_last_freeze_costs_only_time(tmp_path, memory):
    study = frozen_from(tmp_path, a_day(0))
    record = study.path / ".last-freeze.json"
    record.unlink() if memory is None else record.write_bytes(memory)
    assert (study.freeze().new, study.join().opened) == (False, 1)


def test_a_bare_run_takes_the_studys_sources_again_and_keeps_what_has_expired(tmp_path, server, monkeypatch):
    study = frozen_from(tmp_path, a_day(0), evidence=True)
    study.run(options=remote(server))
    before = contents(study.path)
    assert (study.run().frozen, contents(study.path)) == (None, before)

    (tmp_path / "transcripts/day-0-.jsonl").unlink()
    a_day(1).save(tmp_path / "transcripts")
    write_lines(tmp_path / "log.jsonl", a_day(1).log)
    server.requests.clear()
    monkeypatch.chdir(tmp_path.anchor)  # As under cron.
    ran = study.run()
    assert (counts(ran.results, "relevant_opened_any"), ran.frozen.summary.evidence) == ((2, 2), 1)
    assert {row["prompt"].split()[2] for row in server.rows} == {"1-0"}


def test_the_line_for_cron_needs_only_the_study(tmp_path, server):
    study = frozen_from(tmp_path, Told("a").ask("totals please").loads("totals").say(), log=False)
    study.judge(remote(server))
    Told("b", 1).ask("slides please").say().save(tmp_path / "transcripts")
    done = census("run", "--study", study.path, "--max-cost", "5", cwd=tmp_path.anchor)
    assert (done.returncode, counts(study.report(), "needed_seen")) == (0, (1, 2))


def test_sources_that_move_with_the_study_are_found_and_one_that_is_gone_is_named(tmp_path, server):
    frozen_from(tmp_path / "old", a_day(0)).run(options=remote(server))
    new = (tmp_path / "old").rename(tmp_path / "new")
    write_lines(new / "log.jsonl", a_day(0).log + a_day(1).log)
    a_day(1).save(new / "transcripts")
    assert counts(Study(new / "study").run().results, "opened") == (2, 2)
    (new / "log.jsonl").unlink()
    a_day(2).save(new / "transcripts")
    done = census("run", "--study", new / "study")
    assert ("log.jsonl is gone" in " ".join(done.stderr.split()), len(Study(new / "study").export())) == (True, 2)


def test_a_bare_run_follows_the_hooks_log_after_the_project_has_moved(tmp_path, server, monkeypatch):
    def prompt(project, session):
        given = {"hook_event_name": "UserPromptSubmit", "session_id": session, "cwd": str(project), "prompt": "drains"}
        respond(project_data(project), json.dumps(given).encode())

    (old := tmp_path / "old/notes").mkdir(parents=True)
    (old / "drains.md").write_text("# Drains\n")
    install(project_data(old.parent), [old])
    prompt(old.parent, "a")
    monkeypatch.chdir(old.parent)
    (study := Study(tmp_path / "study")).run(options=remote(server))
    monkeypatch.chdir(new := old.parent.rename(tmp_path / "new"))
    prompt(new, "b")
    assert counts(study.run().results, "machine") == (0, 2)


def test_freeze_will_not_guess_a_studys_kind_from_a_client_that_stored_nothing_and_run_goes_on(tmp_path, server):
    path, study = old_client().ask("totals please").say().save(tmp_path / "transcripts"), Study(tmp_path / "study")
    with pytest.raises(InputError, match=r"2\.0\.77.*--notes"):
        study.freeze(transcripts=path)
    assert study.run(transcripts=path, options=remote(server)).results.find("needed", "all").missing == 1


def as_a_sheet(path, rows, time=lambda time: time):
    with path.open("w", newline="", encoding="utf-8") as file:
        lines = ([time(row["time"]), row["session"], row["prompt"], row["notes"][0]] for row in rows)
        csv.writer(file).writerows([["time", "session", "prompt", "notes"], *lines])
    return path


@pytest.mark.parametrize("characters", [40, 19, 16], ids=["exact", "to the second", "to the minute"])
@pytest.mark.parametrize("order", ["together", "sheet first", "log first"])
def test_the_same_rows_with_and_without_ids_count_once(tmp_path, characters, order):
    rows = Chat().fire("one", "a.md").fire("one", "a.md").fire("two", "a.md").log
    log = write_lines(tmp_path / "log.jsonl", rows)
    sheet = as_a_sheet(tmp_path / "log.csv", [*rows, rows[0] | {"prompt": "three"}], lambda time: time[:characters])
    study = new_study(tmp_path / "study")
    for logs in {"together": [[sheet, log]], "sheet first": [sheet, log], "log first": [log, sheet]}[order]:
        study.freeze(logs)
    assert sorted(row.prompt for row in study.export()) == ["one", "one", "three", "two"]


@pytest.mark.parametrize(
    ("saved", "characters"),
    [("Café,\r\nthen drains", 19), ("Cafe\u0301, then\xa0drains", 16), ("Caf?, then drains", 40)],
)
def test_a_copy_whose_prompt_a_spreadsheet_changed_counts_once(tmp_path, saved, characters):
    [row] = Chat().fire(" Café,\nthen drains\n", "a.md").log
    sheet = as_a_sheet(tmp_path / "log.csv", [row | {"prompt": saved}], lambda time: time[:characters])
    study = new_study(tmp_path / "study")
    study.freeze([sheet, write_lines(tmp_path / "log.jsonl", [row])])
    assert [exported.prompt for exported in study.export()] == [row["prompt"]]


def test_rows_that_differ_only_in_their_ids_are_different_firings(tmp_path):
    rows = Chat().fire("one", "a.md").log
    logs = [write_lines(tmp_path / f"{name}.jsonl", [rows[0] | {"id": name}]) for name in "ab"]
    assert new_study(tmp_path / "study").freeze(logs).firings["all"] == 2


@pytest.mark.parametrize("step", [1, -1])
def test_of_two_prompts_for_one_firing_the_longer_wins_in_either_order(tmp_path, step):
    [row], study = Chat().fire("About drains", "a.md").log, new_study(tmp_path / "study")
    for prompt in ("zzz", "About drains, and all the rest")[::step]:
        study.freeze(write_lines(tmp_path / "log.jsonl", [row | {"prompt": prompt}]))
    assert [row.prompt for row in study.export()] == ["About drains, and all the rest"]


def test_other_studies_are_taken_in_once_and_again_when_they_grow(tmp_path):
    first = frozen_from(tmp_path / "ana", a_day(0), a_day(1), evidence=True)
    second, team = frozen_from(tmp_path / "bo", a_day(1), Chat().fire("go", "a.md").say()), Study(tmp_path / "team")
    theirs = contents(first.path)
    taken = team.freeze([first.path, second.path])
    assert (taken.name, taken.firings["all"], contents(first.path)) == ("snapshot-1, snapshot-1-2", 3, theirs)
    assert (team.freeze(first.path).new, len(team.state().population.evidence)) == (False, 2)
    frozen_from(tmp_path / "ana", a_day(2))
    assert team.freeze().new
    for folder in ("ana", "bo"):
        shutil.rmtree(tmp_path / folder)
    assert (counts(team.report(), "opened"), team.verify().differences) == ((3, 4), [])


@pytest.mark.parametrize(
    ("fault", "said"), [("edited", "Cannot take in"), ("a clone", "Cannot take in"), ("a catalogue", "of one kind")]
)
def test_a_study_that_cannot_be_taken_in_leaves_nothing_of_the_others(tmp_path, fault, said):
    team, good = frozen_from(tmp_path / "team", a_day(0)), frozen_from(tmp_path / "good", a_day(1))
    bad = frozen_from(tmp_path / "bad", a_day(2), catalogue=fault == "a catalogue")
    if fault != "a catalogue":
        (rows := bad.path / "frozen/snapshot-1/firings.jsonl").chmod(0o600)
        rows.unlink() if fault == "a clone" else rows.write_bytes(rows.read_bytes().replace(b"job", b"mob"))
    before = contents(team.path)
    with pytest.raises(InputError, match=said):
        team.freeze([good.path, bad.path])
    assert contents(team.path) == before


def test_a_snapshot_that_was_copied_in_stops_every_command_and_fails_verification(tmp_path):
    study, other = frozen_from(tmp_path / "a", a_day(0)), frozen_from(tmp_path / "b", a_day(1), name="laptop")
    shutil.copytree(other.path / "frozen/laptop", study.path / "frozen/laptop")
    for command in (study.report, study.status, study.run):
        with pytest.raises(InputError, match="census freeze OTHER_STUDY"):
            command()
    assert "frozen/laptop/firings.jsonl" in {difference.file for difference in study.verify().differences}


@pytest.mark.parametrize("command", ["report", "join", "judge", "rejudge", "export_labels"])
@pytest.mark.parametrize("fault", ["the snapshots' text is gone", "a missing snapshot is excluded"])
def test_a_command_that_fails_its_checks_writes_nothing(tmp_path, fault, command):
    study = frozen_from(tmp_path, a_day(0))
    if fault == "a missing snapshot is excluded":
        amend(study, "exclude = ['nowhere']")
    else:
        for name in (".protocol.json", "frozen/snapshot-1/firings.jsonl"):
            (study.path / name).unlink()
    before = contents(study.path)
    with pytest.raises(CensusError):
        getattr(study, command)()
    assert contents(study.path) == before
