"""The prompt hook's time with 1,000 notes, as a ratio to a bare interpreter in the same run."""

import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from census.hooks.client_settings import command_line
from census.hooks.folder import HookData
from census.hooks.install import install, project_data
from frozen.hook_data import CONFIG, FIRINGS

NOTES = 1000
RUNS = 60
TARGET = 3
EXTRAS = """
[privacy]
paths = ['/payroll/']
[rules.hurry]
event = "UserPromptSubmit"
pattern = '(?i)\\bquickly\\b'
message = "Test it all the same."
"""
SEARCHED = EXTRAS.replace("quickly", "(quickly|at once)")
"""A pattern that starts with no plain word loads the `regex` library on every prompt."""


def main() -> None:
    rng = random.Random(7)
    vocabulary = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyzéñ", k=rng.randint(4, 9))) for _ in range(6000)]
    notes = {"-".join(rng.sample(vocabulary, 2)): " ".join(rng.sample(vocabulary, 12)) for _ in range(NOTES)}
    prompt = " ".join([*rng.sample(list(notes), 3), *rng.sample(vocabulary, 40)])
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}).encode()
    with tempfile.TemporaryDirectory() as folder:
        projects = {
            "MEMORY.md": _project(Path(folder, "listed"), notes, "notes/MEMORY.md", ""),
            "a folder of notes": _project(Path(folder, "folder"), notes, "notes", ""),
            "a folder, a hook rule, a sensitive path": _project(Path(folder, "all"), notes, "notes", EXTRAS),
            "the same, with a rule that must be searched (no target)": _project(
                Path(folder, "searched"), notes, "notes", SEARCHED
            ),
        }
        commands = {"bare": [sys.executable, "-c", "pass"]} | {
            name: command_line(data.root) for name, data in projects.items()
        }
        # Taking turns lets a busy machine slow every command alike.
        rounds = [{name: _seconds(command, payload) for name, command in commands.items()} for _ in range(RUNS + 1)]
        if any((hook_data.read(FIRINGS) or b"").count(b"\n") != len(rounds) for hook_data in projects.values()):
            raise SystemExit("The hook did not fire on every prompt, so its time means nothing.")
    bare = median(times["bare"] for times in rounds[1:])
    print(f"python -c pass: {bare * 1000:.1f} ms (medians of {RUNS} runs; {NOTES:,} notes; target at most {TARGET}x)")
    for name in projects:
        taken = median(times[name] for times in rounds[1:])
        first = rounds[0][name]
        print(f"{name}: {taken * 1000:.1f} ms, {taken / bare:.2f}x ({first * 1000:.0f} ms when the index has changed)")


def _project(project: Path, notes: dict[str, str], index: str, extras: str) -> HookData:
    (project / "notes").mkdir(parents=True)
    for name, summary in notes.items():
        (project / "notes" / f"{name}.md").write_bytes(f"# {name}\n\n{summary}\n".encode() * 10)
    lines = (f"- [{name}]({name}.md): {summary}\n" for name, summary in notes.items())
    (project / "notes" / "MEMORY.md").write_bytes("".join(lines).encode())
    hook_data = project_data(project)
    install(hook_data, [project / index])
    hook_data.write(CONFIG, (hook_data.read(CONFIG) or b"") + extras.encode())
    return hook_data


def _seconds(command: list[str], payload: bytes) -> float:
    start = time.perf_counter()
    subprocess.run(command, input=payload, capture_output=True, check=True)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
