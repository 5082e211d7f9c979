import json

import pytest
import typer
from typer.testing import CliRunner

from census.commands.records import sessions
from census.hooks import watchdog
from census.hooks.records import backfill, stored_records
from frozen.errors import InputError
from frozen.events import Call
from joins.clients.scan import read_transcript
from joins.outcomes.opens import shown_by
from tests.census.hooks.transcript import Session


@pytest.fixture
def logs(tmp_path):
    return tmp_path / "logs"


def end(project, session, logs):
    project.send("SessionEnd", session.name, transcript_path=str(session.write(logs)), reason="clear")
    assert project.markers() == {}


def opens(project, session):
    events = read_transcript(project.data / "opens" / f"{session}.jsonl").events
    return [path for event in events if isinstance(event, Call) for path in shown_by(event)]


@pytest.mark.parametrize("layout", ["s1/subagents/agent-a.jsonl", "agent-a.jsonl"])
def test_an_ending_keeps_the_record_and_the_opens_with_those_of_subagents(project, logs, layout):
    project.configure("[rules.r]\nevent = 'UserPromptSubmit'\npattern = 'invoice'\nmessage = 'm'")
    project.prompt("invoice")
    project.prompt("invoice", "other")
    Session("s1", "2026-05-15T12:30:00+00:00").call("Read", sidechain=True, file_path="/n/b.md").write(logs, layout)
    Session("other").call("Read", sidechain=True, file_path="/n/c.md").write(logs, "agent-b.jsonl")

    end(project, Session("s1").prompt("A private request").call("Bash", command="cat /n/a.md # private"), logs)

    [record] = stored_records(project.hook_data)
    assert (record.tools, record.scars_fired, record.end_reason) == ({"Bash": 1, "Read": 1}, {"r": 1}, "clear")
    assert opens(project, "s1") == ["/n/a.md", "/n/b.md"]
    kept = (project.data / "opens/s1.jsonl").read_bytes() + (project.data / "sessions/s1.json").read_bytes()
    assert not any(text in kept for text in (b"private", b"own words", b"tool's output"))


def test_a_fork_is_recorded_without_its_copied_history_even_after_the_original_expires(project, logs):
    original = Session("z").prompt("one").reply().reply()
    end(project, original, logs)
    end(project, original.fork("a").prompt("two").reply(), logs)
    (logs / "z.jsonl").unlink()
    assert backfill(project.hook_data, [logs], save=True).saved == 0
    assert {one.session_id: one.counts.assistant_turns for one in stored_records(project.hook_data)} == {"z": 2, "a": 1}


def test_saving_recovers_a_missed_session_and_leaves_an_open_one(project, logs):
    for name in ("missed", "open"):
        project.prompt("invoice", name)
    project.send("SessionEnd", "missed")
    for name in ("missed", "open"):
        Session(name).prompt("invoice").call("Read", file_path="/n/a.md").write(logs)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watchdog, "END_SECONDS", -1)
        assert backfill(project.hook_data, [logs], save=True).saved == 1
    assert opens(project, "missed") == ["/n/a.md"]
    assert [session.session for session in watchdog.watched(project.hook_data)] == ["open"]


def test_saving_again_drops_the_samples_of_a_session_now_found_sensitive(project, logs):
    end(project, Session("s1").prompt("go").call("Read", file_path="/pay/a").prompt("No, 900"), logs)
    assert stored_records(project.hook_data)[0].friction.samples == ("No, 900",)
    project.configure("[privacy]\npaths = ['/pay/']")
    backfill(project.hook_data, [logs], save=True)
    assert b"900" not in (project.data / "sessions/s1.json").read_bytes()


def test_a_session_id_cannot_name_a_file_outside_the_folder(project):
    project.prompt("invoice", "../../escaped")
    assert [session.session for session in watchdog.watched(project.hook_data)] == ["../../escaped"]
    assert not (project.folder / "escaped").exists()


def test_the_command_prints_json_lines_warns_of_damage_and_writes_nothing(tmp_path, logs):
    path = Session("s1").prompt("go").reply().write(logs)
    path.write_bytes(b'{"type":"assistant","mess\n' + path.read_bytes())
    app = typer.Typer()
    app.command()(sessions)
    done = CliRunner().invoke(app, ["--transcripts", str(logs), "--json", "--project", str(tmp_path)])
    assert [json.loads(line)["tokens"]["output"] for line in done.stdout.splitlines()] == [10]
    assert "1 session(s) have damaged" in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["logs"]


def test_a_folder_with_no_session_is_an_error_and_not_an_empty_result(project):
    with pytest.raises(InputError, match="Found no session"):
        backfill(project.hook_data, [project.notes])


def test_the_opens_are_kept_even_while_the_settings_are_broken(project, logs):
    project.configure("seed = ")
    path = Session("s1").prompt("go").call("Read", file_path="/n/a.md").write(logs)
    project.send("SessionEnd", transcript_path=str(path))
    assert (opens(project, "s1"), list(project.markers())) == (["/n/a.md"], ["record"])


@pytest.mark.parametrize(("typed", "stored"), [("nómina", "no\u0301mina"), ("no\u0301mina", "nómina")])
def test_patterns_match_however_an_accent_is_stored(project, logs, typed, stored):
    rule = f"[rules.r]\nevent = 'PreToolUse'\npattern = '{typed}'\nmessage = 'm'\naction = 'deny'"
    project.configure(f"[privacy]\npaths = ['{typed}']\n{rule}")
    (project.notes / "MEMORY.md").write_bytes(f"[Wages]({stored}.md)".encode())
    (project.notes / f"{stored}.md").write_bytes(b"Ana earns 900.")
    project.prompt("wages")
    assert project.rows()[0]["note_hashes"] == [""]
    assert project.refusal("Read", file_path=stored)
    end(project, Session("s1").prompt("go").call("Read", file_path=stored), logs)
    assert stored_records(project.hook_data)[0].sensitive


def test_the_opens_hold_no_line_of_a_note_that_was_delivered_whole(project, logs):
    project.configure("arms = ['content']")
    (project.notes / "invoices.md").write_bytes(b"- Ana/Bob owe 900, as in deal.md")
    shown = {"type": "hook_additional_context", "hookEvent": "UserPromptSubmit", "content": [project.prompt("invoice")]}
    end(project, Session("s1").prompt("invoice").add("attachment", None, attachment=shown).reply(), logs)
    kept = (project.data / "opens/s1.jsonl").read_bytes()
    assert b"invoices.md" in kept
    assert b"owe 900" not in kept
