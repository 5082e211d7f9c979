import csv
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time

import polars
import pytest

from tests.support.claude import Chat
from tests.support.judge_server import SPEC
from tests.support.studies import census, frozen_from

ROW = '{"time": "2026-03-02T09:00:00Z", "session": "s", "prompt": "p", "notes": ["a.md"]}\n'


@pytest.mark.parametrize(
    ("log", "arguments", "said"),
    [
        (None, ["run", "log.jsonl"], "Cannot read the log log.jsonl"),
        ("", ["run", "log.jsonl"], "log.jsonl"),
        (ROW + "{oops\n" + ROW, ["freeze", "log.jsonl"], "line 2"),
        (ROW.replace("session", "chat"), ["freeze", "log.jsonl"], "log.session"),
        (ROW, ["freeze", "log.jsonl", "--transcripts", "nowhere"], "no transcripts at nowhere"),
        (ROW, ["run", "log.jsonl", "--judge", "gpt"], "is not a judge"),
        (ROW, ["run"], "nothing to freeze"),
        (ROW, ["report"], "no study at census-study"),
        (ROW, ["verify", "log.jsonl"], "not a bundle"),
    ],
)
def test_bad_input_gets_one_message_and_exit_2(tmp_path, log, arguments, said):
    if log is not None:
        (tmp_path / "log.jsonl").write_text(log)
    done = census(*arguments, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), said in done.stderr) == (2, 1, True), done.stderr


def test_help_loads_no_heavy_library():
    code = "import sys, census.cli; print({'numpy', 'rich', 'msgspec', 'anthropic', 'polars'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"


def test_a_log_comes_on_standard_input_and_a_study_works_from_inside_its_folder(tmp_path):
    assert census("freeze", "-", input=ROW, cwd=tmp_path).returncode == 0
    done = census("export", cwd=tmp_path / "census-study")
    assert (
        json.loads(done.stdout).items()
        >= {"window": "all", "relevant": None, "opened_notes": None, "source_id": None}.items()
    )


def test_the_three_exports_hold_the_same_rows_and_text_stays_text(tmp_path):
    prompt = '=1+1\x1b[2J\u2028"ñ"\rend'
    study = frozen_from(tmp_path, Chat().fire(prompt, "a.md").read("/work/a.md"))
    study.join()
    plain = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    (line,) = census("export", "--study", study.path, env=plain).stdout.splitlines()
    for name in ("rows.csv", "rows.parquet"):
        census("export", "--out", tmp_path / name, "--study", study.path)
    (row,) = csv.DictReader(io.StringIO((tmp_path / "rows.csv").read_bytes().decode(), newline=""))
    assert (json.loads(line)["prompt"], row["prompt"], row["opened_notes"], row["relevant"]) == (
        prompt,
        f"'{prompt}",
        '["a.md"]',
        "",
    )
    assert polars.read_parquet(tmp_path / "rows.parquet").to_dicts() == [json.loads(line) | {"answers": "{}"}]


def test_the_terminal_shows_markup_and_control_characters_as_text(tmp_path):
    study = frozen_from(
        tmp_path, Chat().fire("go", "a.md").say(), protocol='[windows]\n"[/bold]:smile:\\u001b[2J" = {}'
    )
    done = census("report", "--study", study.path)
    assert ("[/bold]:smile:\\x1b[2J" in done.stdout, "\x1b" in done.stdout) == (True, False)


def test_status_warns_of_a_transcript_that_is_old_and_not_frozen(frozen, tmp_path):
    old = time.time() - 25 * 24 * 3600
    Chat("recent").say().save(tmp_path / "transcripts")
    for path in (Chat("old").say().save(tmp_path / "transcripts"), *(tmp_path / "transcripts").glob("session-*")):
        os.utime(path, (old, old))
    assert "23 days old: 1 transcript." in census("status", "--study", frozen.path).stderr


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_a_second_writer_is_turned_away_and_ctrl_c_keeps_the_reply_in_flight(frozen, server):
    asked, interrupted = threading.Event(), threading.Event()
    server.tamper = lambda *reply: asked.set() or (interrupted.wait(120) and None)
    command = [sys.executable, "-m", "census", "judge", "--judge", SPEC, "--base-url", server.url, "--concurrency", "1"]
    with subprocess.Popen(
        command,
        cwd=frozen.path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509 (a background job ignores it)
    ) as running:
        assert asked.wait(120)
        assert "Another census command" in census("join", cwd=frozen.path).stderr
        assert frozen.verify().ok
        running.send_signal(signal.SIGINT)
        said = next(line for line in running.stderr if b"Waiting" in line)
        interrupted.set()
        said += running.stderr.read()
    assert (running.returncode, b"Traceback" in said, frozen.status().passes[0].verdicts) == (130, False, 25)


@pytest.mark.parametrize("folder", ["my study", "R&D", "it's $HOME"])
def test_the_next_step_can_be_pasted_whatever_the_study_is_called(tmp_path, folder):
    (tmp_path / "log.jsonl").write_text(ROW)
    suggested = census("freeze", "log.jsonl", "--study", folder, cwd=tmp_path).stderr.rpartition("Next: census")[2]
    pasted = subprocess.run(["sh", "-c", f"printf '%s\\n' {suggested}"], capture_output=True, text=True, check=True)
    assert pasted.stdout.splitlines() == ["judge", "--study", folder]
