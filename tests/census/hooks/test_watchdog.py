import json
import os
import shutil
import subprocess
import sys
import time

import pytest

from census.hooks import watchdog
from tests.census.hooks.transcript import Session

DAY = 24 * 60 * 60
POSIX = pytest.mark.skipif(sys.platform == "win32", reason="A process is not looked for on Windows")


def warning(project):
    reply = project.send("SessionStart", "new")
    assert set(reply) <= {"systemMessage"}
    return reply.get("systemMessage", "")


def age(project, seconds):
    for path in project.data.rglob("*"):
        os.utime(path, (time.time() - seconds,) * 2)


@pytest.mark.parametrize(
    "data",
    [
        b"",
        b"\xff\x00",
        b"[]",
        b'{"a": 1} x',
        b'{"prompt": "cut',
        b"[" * 100_000,
        b'{"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": 3}',
    ],
    ids=["empty", "binary", "a list", "trailing text", "cut", "deep", "no prompt"],
)
def test_bad_input_blocks_nothing_and_leaves_a_marker(project, data):
    done = project.spawn(data)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    assert "Traceback" in project.markers()["input"]


def test_a_marker_is_reported_at_every_start_until_it_is_dismissed(project):
    (project.notes / "MEMORY.md").unlink()
    assert "cannot be read" in project.send("UserPromptSubmit", prompt="invoice")["systemMessage"]
    assert "A hook failed" in warning(project)
    assert "MEMORY.md cannot be read" in warning(project)
    watchdog.clear(project.hook_data)
    assert warning(project) == ""


def test_broken_settings_are_reported_before_the_first_prompt(project):
    project.configure("arms = 3")
    assert "`arms` must be" in warning(project)
    assert project.refusal("Write") == ""


def test_a_deleted_folder_is_reported_and_not_made_again_unprotected(project):
    shutil.rmtree(project.data)
    done = project.spawn(project.payload("UserPromptSubmit", prompt="invoice"))
    assert done.returncode == 0
    assert "nothing can be recorded" in json.loads(done.stdout)["systemMessage"]
    assert not project.data.exists()


def test_a_quiet_week_sets_off_no_warning(project, tmp_path):
    project.prompt("invoice")
    project.send("SessionEnd", transcript_path=str(Session("s1").prompt("invoice").reply().write(tmp_path)))
    project.send("SessionStart", "never used")
    project.send("SessionEnd", "never used", transcript_path=str(tmp_path / "none.jsonl"))
    age(project, 8 * DAY)
    assert warning(project) == ""


@POSIX
def test_a_client_left_open_for_a_week_is_not_reported_but_is_before_its_transcript_expires(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PID", str(os.getpid()))
    project.prompt("invoice")
    age(project, 8 * DAY)
    assert warning(project) == ""
    age(project, 22 * DAY)
    assert "1 session(s) ended with no record" in warning(project)


@POSIX
def test_a_client_that_died_is_reported_at_once(project, monkeypatch):
    with subprocess.Popen([sys.executable, "-c", "pass"]) as client:
        monkeypatch.setenv("CLAUDE_PID", str(client.pid))
    project.prompt("invoice", transcript_path="/logs/s1.jsonl")
    assert '`census sessions --transcripts "/logs" --save`' in warning(project)
    assert project.send("SessionStart", "s1") == {}


def test_a_session_whose_process_is_unknown_is_reported_after_a_silent_day(project):
    project.prompt("invoice")
    age(project, DAY - 600)
    assert warning(project) == ""
    age(project, DAY + 600)
    assert "1 session(s) ended with no record" in warning(project)


def test_a_session_that_ended_without_a_transcript_is_reported(project, tmp_path):
    project.prompt("invoice")
    project.send("SessionEnd", transcript_path=str(tmp_path / "none.jsonl"))
    age(project, 120)
    assert "1 session(s) ended with no record" in warning(project)
