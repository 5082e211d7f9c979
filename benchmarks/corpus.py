"""A synthetic log and transcripts of any size, in the proportions of the published census."""

import random
from pathlib import Path

from census.demo.session import PROJECT, SyntheticSession
from frozen.records import digest, encode_lines
from frozen.times import DAY, MINUTE, iso, parse_iso

PUBLISHED_SIZE = 1234
PROTOCOL = "[windows]\nbefore = { to = 2026-06-30 }\nafter = { from = 2026-07-01 }\n"


def write_corpus(folder: Path, times: int) -> None:
    """Writes firings.jsonl and transcripts/, with about 15 MB of transcripts for each multiple of the size."""
    rng, log = random.Random(times), []
    words = ["".join(rng.choices("abcdefghilmnoprstu", k=6)) for _ in range(160)]
    filler = "".join(f'{" ".join(rng.choices(words, k=8))} = "x"\n' for _ in range(4000))
    (folder / "transcripts").mkdir(parents=True)
    while len(log) < PUBLISHED_SIZE * times:
        day = rng.randrange(70)
        session = SyntheticSession(
            digest(len(log), 32), parse_iso("2026-06-01T08:00:00Z") + day * DAY + rng.randrange(300) * MINUTE
        )
        for _ in range(min(1 + int(rng.lognormvariate(1.8, 0.9)), PUBLISHED_SIZE * times - len(log))):
            notes = rng.sample(words, rng.randint(1, 3))
            prompt = f"Please see to the {notes[0] if rng.random() < 0.68 else 'other'} matter in job {len(log)}"
            session.prompt("<task-notification>" * (day < 30 and rng.random() < 0.44) + prompt, 60)
            row = {"id": f"firing-{len(log)}", "time": iso(session.now + 100), "session": session.name}
            log.append(row | {"prompt": prompt, "notes": [f"{note}.md" for note in notes]})
            if day >= 30:  # As in the published census, the first window's transcripts are gone.
                _work(session, rng, notes, filler)
        if day >= 30:
            (folder / "transcripts" / f"{session.name}.jsonl").write_bytes(session.lines())
    (folder / "firings.jsonl").write_bytes(encode_lines(log))


def _work(session: SyntheticSession, rng: random.Random, notes: list[str], filler: str) -> None:
    def output() -> str:
        return filler[: int(rng.lognormvariate(8, 1.1))]

    session.hook("\n".join(f"- memory/{note}.md" for note in notes), timed_out=False)
    if (way := rng.random()) < 0.15:
        session.call("Read", {"file_path": f"{PROJECT}/memory/{notes[0]}.md"}, output())
    elif way < 0.3:
        session.call("Bash", {"command": f"{rng.choice(('cat', 'ls -l'))} memory/{notes[0]}.md"}, output())
    for _ in range(rng.randint(0, 6)):
        session.call("Read", {"file_path": f"{PROJECT}/src/{rng.randrange(20)}.py"}, output())
    session.say("Done.")
