"""A synthetic log of 1.2 million firings, frozen, judged by an instant server, reported and verified.

python -m benchmarks.million [FIRINGS]

It has no transcripts: in the proportions of `benchmarks.scale` they would be 15 GB.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corpus import PROTOCOL
from benchmarks.running import CENSUS, run
from frozen.records import digest, encode
from frozen.times import DAY, MINUTE, iso, parse_iso
from tests.support.judge_server import SPEC, JudgeServer


def log_lines(firings: int) -> Iterator[bytes]:
    """Sessions of about ten firings over ten weeks. Each firing names up to three of 160 notes."""
    rng, number = random.Random(7), 0
    notes = ["".join(rng.choices("abcdefghilmnoprstu", k=6)) for _ in range(160)]
    while number < firings:
        session, time = digest(number, 32), parse_iso("2026-06-01T08:00:00Z") + rng.randrange(70 * DAY)
        for _ in range(min(1 + int(rng.lognormvariate(1.8, 0.9)), firings - number)):
            named, time, number = rng.sample(notes, rng.randint(1, 3)), time + MINUTE, number + 1
            row = {"id": f"firing-{number}", "time": iso(time), "session": session}
            prompt = f"Please see to the {named[0] if rng.random() < 0.68 else 'other'} matter in job {number}"
            yield encode(row | {"prompt": prompt, "notes": [f"{note}.md" for note in named]}) + b"\n"


def main(firings: int = 1_200_000) -> None:
    server = JudgeServer()
    server.remember = False
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        with (home / "firings.jsonl").open("wb") as log:
            log.writelines(log_lines(firings))
        (home / "study.toml").write_text(PROTOCOL)
        whole = run([*CENSUS, "run", "firings.jsonl", "--judge", SPEC, "--base-url", server.url], home)
        memory = f"{whole.megabytes:,.0f} MB (target under 4,000)"
        print(f"run, {firings:,} firings: {whole.seconds:.0f} s; {memory}", flush=True)
        checked = run([*CENSUS, "verify"], home)
        print(f"verify: {checked.seconds:.0f} s; {checked.megabytes:,.0f} MB")
    server.close()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
