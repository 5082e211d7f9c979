"""Whether ten times the prompts in one session cost ten times the time, in shapes that invite quadratic work.

python -m benchmarks.shapes [PROMPTS]    # the smaller size; by default 2,000

Each figure is the processor time of `census freeze` and `census join` together.
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from benchmarks.running import CENSUS, run
from census import Study
from census.demo.session import PROJECT, SyntheticSession
from frozen.records import encode_lines
from frozen.times import MINUTE, iso, parse_iso

RUNS = 3
MOST_GROWTH = 12
TEXT = "# A note\nWhat it says.\n"


def _reads_and_edits(session: SyntheticSession, note: str, number: int) -> None:
    session.call("Read", {"file_path": f"{PROJECT}/{note}"}, TEXT)
    session.call("Edit", {"file_path": f"{PROJECT}/a.py", "old_string": "x", "new_string": f"x{number}"}, "Updated.")


def _prints_every_note(session: SyntheticSession, note: str, number: int) -> None:
    session.call("Bash", {"command": "cat docs/*.md"}, TEXT)


def _prints_some_notes(session: SyntheticSession, note: str, number: int) -> None:
    session.call("Bash", {"command": "cat docs/*.md | head -2"}, TEXT)


def _prints_by_prefix(session: SyntheticSession, note: str, number: int) -> None:
    session.call("Bash", {"command": f"cat {note.removesuffix('.md')}*.md"}, TEXT)


class Shape(NamedTuple):
    title: str
    work: Callable[[SyntheticSession, str, int], None]
    evidence: bool = False
    clock_error: int = 0
    bare_names: bool = False


SHAPES = (
    Shape("--evidence", _reads_and_edits, evidence=True),
    Shape("a log whose clock is three hours behind", _reads_and_edits, clock_error=-180 * MINUTE),
    Shape("a log whose clock is three hours ahead", _reads_and_edits, clock_error=180 * MINUTE),
    Shape("cat docs/*.md in every turn", _prints_every_note),
    Shape("the same, with bare names in the log", _prints_every_note, bare_names=True),
    Shape("the same, cut short by head", _prints_some_notes),
    Shape("another pattern in every turn", _prints_by_prefix),
)


def write_session(folder: Path, shape: Shape, prompts: int) -> None:
    """Every prompt names a note of its own, so the notes grow with the prompts."""
    session, log = SyntheticSession("long", parse_iso("2026-01-01T00:00:00Z")), []
    for number in range(prompts):
        prompt, note = f"Please see to job {number}", f"docs/note-{number:06}.md"
        session.prompt(prompt, 30)
        name = note.removeprefix("docs/") if shape.bare_names else note
        log.append({"time": iso(session.now + shape.clock_error), "session": "long", "prompt": prompt, "notes": [name]})
        session.hook(f"- {note}", timed_out=False)
        shape.work(session, note, number)
        session.say("Done.")
    (folder / "long.jsonl").write_bytes(session.lines())
    (folder / "log.jsonl").write_bytes(encode_lines(log))


def seconds(shape: Shape, prompts: int) -> float:
    with tempfile.TemporaryDirectory() as name:
        folder, times = Path(name), []
        write_session(folder, shape, prompts)
        freeze = ["freeze", "log.jsonl", "--transcripts", "long.jsonl", *["--evidence"] * shape.evidence]
        for number in range(RUNS):
            study, start = folder / f"study-{number}", _children_seconds()
            for command in (freeze, ["join"]):
                run([*CENSUS, *command, "--study", study], folder, watch=False)
            times.append(_children_seconds() - start)
        if (missed := Study(study).join().unopened) and not shape.clock_error:
            raise SystemExit(f"{shape.title}: the join missed {missed} reads, so its time means nothing.")
    return min(times)


def _children_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def main(prompts: int = 2000) -> None:
    print(f"One session of {prompts:,} prompts, then of {10 * prompts:,}; the best of {RUNS} runs")
    starting = seconds(SHAPES[0], 1)
    for shape in SHAPES:
        small, large = seconds(shape, prompts), seconds(shape, 10 * prompts)
        print(
            f"{shape.title}: {small:.2f} s, {large:.2f} s; {large / small:.1f} times (target at most {MOST_GROWTH}); "
            f"{(large - starting) / max(small - starting, 0.01):.1f} times without the {starting:.2f} s of starting"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:2]))
