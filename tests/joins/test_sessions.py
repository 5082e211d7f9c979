import json
from datetime import UTC, timedelta, timezone

import pytest

from frozen.records import encode
from joins.clients.scan import read_transcript
from joins.sessions.records import RecordSettings, session_records
from tests.census.hooks.transcript import Session


@pytest.fixture
def records(tmp_path):
    def of(*sessions, sensitive=(), zone=UTC):
        files = [read_transcript(session.write(tmp_path), detail=True) for session in sessions]
        return session_records(
            files, RecordSettings(("<task-notification>",), sensitive=sensitive, zone=zone), {"s": {"r": 2}}
        )

    return of


def test_a_record_has_the_whole_shape_and_counts_a_reply_once(records):
    session = Session("s").prompt("Make the report")
    session.reply(name="m", output=1, model="haiku").reply(name="m", output=50, model="haiku")
    session.call("Write", file_path="/work/out/a.XLSX").call("Edit", file_path="b.py").call("Write", file_path="/etc/c")
    session.call("Edit", failed=True, file_path="/work/src/d.py").call("Read", file_path="/work/docs/e.md")
    session.call("Skill", skill="tidy").call("Agent", subagent_type="Explore")
    session.prompt("<task-notification>no, done").prompt("<command-name>/clear</command-name>").prompt("No,\n in red")
    assert json.loads(encode(records(session))) == [
        {
            "schema": "session-eval/v1",
            "session_id": "s",
            "date": "2026-05-15",
            "started_at": "2026-05-15T12:00:00.000Z",
            "ended_at": "2026-05-15T12:19:00.000Z",
            "duration_min": 19,
            "end_reason": "unknown",
            "cc_version": "2.1.358",
            "entrypoint": None,
            "git_branch": "main",
            "cwd": "/work",
            "counts": {
                "user_prompts": 2,
                "assistant_turns": 8,
                "tool_calls": 7,
                "errors": 1,
                "subagents": 1,
                "skills_invoked": 1,
            },
            "models": {"haiku": 1, "opus": 7},
            "tokens": {"input": 800, "output": 120, "cache_read": 24, "cache_creation": 0},
            "tools": {"Write": 2, "Edit": 2, "Read": 1, "Skill": 1, "Agent": 1},
            "skills": ["tidy"],
            "subagent_types": ["Explore"],
            "deliverables": ["out/a.XLSX"],
            "files_touched": ["/etc/c", "b.py", "out/a.XLSX"],
            "dirs_touched": [".", "out"],
            "scars_fired": {"r": 2},
            "hooks_fired": {},
            "friction": {"correction_turns": 1, "samples": ["No, in red"]},
            "sensitive": False,
            "damaged": True,  # The subagent's own rows are missing.
        }
    ]


def test_a_fork_counts_and_lasts_only_from_where_it_parted(records):
    original = Session("s").prompt("one").reply().reply()
    fork = original.fork("f").prompt("two").reply()
    assert [(one.session_id, one.tokens.output, one.duration_min) for one in records(fork, original)] == [
        ("s", 20, 2),
        ("f", 10, 1),
    ]


def test_corrections_are_counted_and_only_two_short_samples_are_kept(records):
    session = Session("s").prompt("No, this is the first prompt")
    for text in ("That's wrong " + "x" * 500, "No problem, go on", "Eso está mal", "I told you twice", "Note this"):
        session.prompt(text)
    [record] = records(session)
    assert record.friction.correction_turns == 3
    assert record.friction.samples == ("That's wrong " + "x" * 107, "Eso está mal")


@pytest.mark.parametrize(
    ("touch", "sensitive"),
    [
        (lambda session: session.call("Read", file_path="C:\\Office\\PAY\\a.csv"), True),
        (lambda session: session.call("Read", failed=True, sidechain=True, file_path="pay/a.csv"), True),
        (lambda session: session.call("Bash", command="cd pay && python sum.py"), True),
        (lambda session: session.call("Bash", command="python -c 'open(\"pay/a\")'"), True),
        (lambda session: session.call("Grep", path="/work/pay"), True),
        (lambda session: session.call("Bash", command="curl -d @pay/a.csv localhost"), True),
        (lambda session: session.prompt("Look at @pay/a.csv"), True),
        (lambda session: session.call("Bash", command="cat payload/a.csv"), False),
    ],
)
def test_a_session_that_touched_a_sensitive_path_keeps_no_samples_nor_does_its_fork(records, touch, sensitive):
    session = touch(Session("s").prompt("go")).reply().prompt("No, 900")
    fork = session.fork("f").prompt("again").prompt("No, 900")
    found = [
        (one.sensitive, one.friction.correction_turns, one.friction.samples)
        for one in records(session, fork, sensitive=["/pay/"])
    ]
    assert found == [(sensitive, 1, () if sensitive else ("No, 900",))] * 2


def test_the_date_is_the_local_day_of_the_end(records):
    session = Session("s", "2026-06-01T02:59:00+00:00").prompt("go")
    west = timezone(timedelta(hours=-3))
    assert records(session, zone=west)[0].date == "2026-05-31"
    assert records(session.reply(), zone=west)[0].date == "2026-06-01"


def test_windows_paths_fall_inside_the_project_in_either_case(records):
    session = Session("s", cwd="d:\\Office").prompt("go").call("Write", file_path="D:\\office\\Bids\\a.docx")
    assert records(session)[0].files_touched == ("Bids/a.docx",)
