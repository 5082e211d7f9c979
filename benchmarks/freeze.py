"""The whole `census freeze` against a bare json.loads loop over the same transcripts.

python -m benchmarks.freeze [FOLDER]    # FOLDER holds firings.jsonl and transcripts/; by default they are made
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.corpus import write_corpus
from benchmarks.running import CENSUS, run

LOOP = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    with path.open("rb") as file:
        for line in file:
            json.loads(line)
"""
RUNS = 5


def main(given: Path | None = None) -> None:
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        data = given or home / "data"
        if given is None:
            write_corpus(data, 60)
        command = [*CENSUS, "freeze", data / "firings.jsonl", "--transcripts", data / "transcripts"]
        # Watching the memory takes processor time from a command that uses every core, so it has a run of its own.
        megabytes, loops, freezes = run(command, home).megabytes, [], []
        for _ in range(RUNS):
            shutil.rmtree(home / "census-study")
            loops.append(run([sys.executable, "-c", LOOP, data / "transcripts"], home, watch=False).seconds)
            freezes.append(run(command, home, watch=False).seconds)
        size = sum(path.stat().st_size for path in (data / "transcripts").rglob("*.jsonl"))
    loop, freeze = median(loops), median(freezes)
    print(f"{size / 1e9:.2f} GB of transcripts, medians of {RUNS} runs: the loop {loop:.2f} s, freeze {freeze:.2f} s")
    print(f"freeze / loop: {freeze / loop:.2f} (target at most 0.75); {megabytes:.0f} MB (target under 500)")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve() if sys.argv[1:] else None)
