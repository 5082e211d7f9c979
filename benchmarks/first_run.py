"""A first `census run` with no judge, as a ratio to `census freeze` of the same transcripts.

python -m benchmarks.first_run TRANSCRIPTS [CLONE]

A clone of the project stands for its files, which both commands read where the project is on the same machine.
"""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.running import CENSUS, run

RUNS = 15
TARGET = 2


def _seconds(command: str, sources: Sequence[str | Path], home: Path) -> float:
    """Each time in a new study."""
    seconds = run([*CENSUS, command, *sources, "--study", home / "study"], home, watch=False).seconds
    shutil.rmtree(home / "study")
    return seconds


def main(transcripts: Path, clone: Path | None = None) -> None:
    """The two commands take turns, so that a busy moment slows both. The ratio is the median of the pairs'."""
    sources: list[str | Path] = ["--transcripts", transcripts, *(("--notes", clone) if clone else ())]
    with tempfile.TemporaryDirectory() as home:
        rounds = [[_seconds(command, sources, Path(home)) for command in ("freeze", "run")] for _ in range(RUNS)]
    freeze, whole = map(median, zip(*rounds, strict=True))
    ratio = median(both / alone for alone, both in rounds)
    megabytes = sum(path.stat().st_size for path in transcripts.rglob("*") if path.is_file()) / 1e6
    print(f"census freeze, {megabytes:.0f} MB: {freeze:.2f} s (medians of {RUNS} runs)")
    print(f"census run, with no judge: {whole:.2f} s, {ratio:.2f} times that (target at most {TARGET})")
    print(f"The first run in a new home folder: {rounds[0][1]:.2f} s")


if __name__ == "__main__":
    main(*(Path(path).resolve() for path in sys.argv[1:]))
