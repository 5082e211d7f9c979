"""Small studies whose true counts are plain to see."""

import subprocess
import sys
from datetime import timedelta

from census import JudgeOptions, Study
from reports.sections.report import Contents
from tests.support.claude import START, Chat, write_lines
from tests.support.judge_server import SPEC

WINDOWS = "[windows]\nearly = { to = 2026-03-31 }\nlate = { from = 2026-04-01 }\n"

# For each window: machine prompts; then human ones by relevance and by which note was opened.
KINDS = {
    "early": {"machine": 6, "right": 10, "wrong": 4},
    "late": {"right, opened": 12, "right, other opened": 3, "right": 25, "wrong, opened": 2, "wrong": 18},
}


def chats(times=1):
    """Eight sessions a window. The early window's transcripts are gone."""
    made, job = {}, 0
    for window, kinds in KINDS.items():
        start = START + timedelta(days=40 * (window == "late"))
        made[window] = [Chat(f"session-{window}-{n}-", start + timedelta(days=n)) for n in range(8)]
        for kind in (kind for kind, count in kinds.items() for _ in range(count * times)):
            job += 1
            chat, first, second = made[window][job * job % 11 % 8], f"topic{job}", f"other{job}"
            text = {"m": "<task-notification> done", "r": f"About {first}", "w": "About nothing"}[kind[0]]
            chat.fire(f"{text} (job {job})", f"drawer/{first}.md", f"drawer/{second}.md")
            if "opened" in kind:
                chat.read(f"/work/drawer/{second if 'other' in kind else first}.md")
            chat.say()
    return made


def write_inputs(folder, times=1):
    made = chats(times)
    for chat in made["late"]:
        chat.save(folder / "transcripts")
    log = write_lines(folder / "log.jsonl", [row for group in made.values() for chat in group for row in chat.log])
    return log, folder / "transcripts"


def new_study(folder, protocol=""):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "study.toml").write_text(protocol, encoding="utf-8")
    return Study(folder)


def frozen_from(folder, *sessions, protocol="", log=True, **options):
    for chat in sessions:
        chat.save(folder / "transcripts")
    logs = [write_lines(folder / "log.jsonl", [row for chat in sessions for row in chat.log])] if log else []
    study = new_study(folder / "study", protocol)
    study.freeze(logs, folder / "transcripts", **options)
    return study


def amend(study, text):
    """Replace the protocol, as its user would."""
    (study.path / "study.toml").write_text(text, encoding="utf-8")


def remote(server, spec=SPEC, **options):
    return JudgeOptions(spec, base_url=server.url, **options)


def counts(results, name, window="all"):
    found = results.find(name, window)
    return found.k, found.n


def caveats(results):
    return {limit.caveat.code: limit.text for limit in Contents(results).limits}


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != ".lock"}


def census(*arguments, cwd=None, **options):
    command = [sys.executable, "-m", "census", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", timeout=300, check=False, **options)


def reasons(study):
    """For each row, why its needs were set aside."""
    return [list((row.set_aside or {}).values()) for row in study.export()]
