"""A first `census run` with no judge, as a ratio to `census freeze` of the same transcripts.

python -m benchmarks.first_run TRANSCRIPTS
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.running import CENSUS, run

RUNS = 9
TARGET = 2


def _seconds(command: str, transcripts: Path, home: Path) -> float:
    """Each time in a new study."""
    seconds = run(
        [*CENSUS, command, "--transcripts", transcripts, "--study", home / "study"], home, watch=False
    ).seconds
    shutil.rmtree(home / "study")
    return seconds


def main(transcripts: Path) -> None:
    """The two commands take turns, so that a busy moment slows both."""
    with tempfile.TemporaryDirectory() as home:
        rounds = [[_seconds(command, transcripts, Path(home)) for command in ("freeze", "run")] for _ in range(RUNS)]
    freeze, whole = map(median, zip(*rounds, strict=True))
    megabytes = sum(path.stat().st_size for path in transcripts.rglob("*") if path.is_file()) / 1e6
    print(f"census freeze, {megabytes:.0f} MB: {freeze:.2f} s (medians of {RUNS} runs)")
    print(f"census run, with no judge: {whole:.2f} s, {whole / freeze:.2f} times that (target at most {TARGET})")
    print(f"The first run in a new home folder: {rounds[0][1]:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
