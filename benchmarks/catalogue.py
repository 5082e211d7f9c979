"""A census with no hook, on 10,000 and 100,000 prompts with a catalogue of 300, against an instant server.

python -m benchmarks.catalogue [PROMPTS ...]
"""

import json
import random
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.running import CENSUS, run
from census.demo.session import PROJECT, SyntheticSession
from frozen.records import digest
from frozen.times import MINUTE, parse_iso
from tests.support.judge_server import SPEC, JudgeServer

SKILLS, MEMORIES, LINKS = 100, 170, 30
PROMPTS_IN_A_SESSION = 10
VERSIONS = 100
"""Over the study, one line of the memory index is reworded this many times."""


def write_transcripts(folder: Path, prompts: int) -> None:
    """Every session stores the whole catalogue, as the client's do: about 50 kB a session."""
    rng, sessions = random.Random(prompts), prompts // PROMPTS_IN_A_SESSION

    def about() -> str:
        return " ".join("".join(rng.choices("abcdefghilmnoprstu", k=6)) for _ in range(14))

    listing = "\n".join(f"- skill-{n}: {about()}" for n in range(SKILLS))
    memories = [f"- [Memory {n}](memory-{n}.md) — {about()}\n" for n in range(MEMORIES)]
    instructions = "".join(f"- For {about()}, read docs/link-{n}.md.\n" for n in range(LINKS))
    folder.mkdir(parents=True)
    for number in range(sessions):
        if number % max(sessions // VERSIONS, 1) == 0:
            memories[0] = f"- [Memory 0](memory-0.md) — {about()}\n"
        session = SyntheticSession(digest(number, 32), parse_iso("2026-06-01T08:00:00Z") + number * 10 * MINUTE)
        for turn in range(PROMPTS_IN_A_SESSION):
            note = rng.randrange(SKILLS)
            name = rng.choice((f"skill:skill-{note}", f"memory-{note}.md", "nothing"))
            session.prompt(f"Please see to job {number}-{turn}, which needs {name}", 30)
            if turn == 0:
                session.tell(instructions, "".join(memories), listing)
            if name.startswith("skill:") and rng.random() < 0.6:
                session.skill(f"skill-{note}", "Do it well.")
            elif name.endswith(".md") and rng.random() < 0.4:
                session.call("Read", {"file_path": f"{PROJECT}/memory/{name}"}, "Do it well.")
            session.say("Done.")
        (folder / f"{session.name}.jsonl").write_bytes(session.lines())


def main(sizes: Sequence[int]) -> None:
    server = JudgeServer()
    server.remember = False
    server.decide = lambda row: {"relevant": [name for name in row["prompt"].split()[-1:] if name != "nothing"]}
    with tempfile.TemporaryDirectory() as name:
        home, before = Path(name), None
        for prompts in sizes:
            transcripts, study = home / f"transcripts-{prompts}", home / f"study-{prompts}"
            write_transcripts(transcripts, prompts)
            judge = ["--judge", SPEC, "--base-url", server.url]
            cost = run([*CENSUS, "run", "--transcripts", transcripts, *judge, "--study", study], home)
            results = json.loads((study / "reports/results.json").read_bytes())
            judged = next(estimate["n"] for estimate in results["estimates"] if estimate["id"] == "needed")
            step = f", {cost.seconds / before:.1f} times the last" if before else ""
            print(
                f"run, {judged:,} prompts judged on {len(results['catalogue']['uses'])} notes: {cost.seconds:.1f} s"
                f"{step}; {cost.megabytes:.0f} MB (target under 1,000); public rows "
                f"{(study / 'reports/rows.jsonl').stat().st_size / judged:.0f} bytes each"
            )
            before = cost.seconds
    server.close()


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
