"""`census --help` against a bare interpreter."""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.running import CENSUS, run

RUNS = 30


def main() -> None:
    commands: list[list[object]] = [[sys.executable, "-c", "pass"], [*CENSUS, "--help"]]
    with tempfile.TemporaryDirectory() as home:
        rounds = [[run(command, Path(home), watch=False).seconds for command in commands] for _ in range(RUNS)]
    bare, helped = map(median, zip(*rounds, strict=True))
    print(f"census --help: {helped * 1000:.0f} ms, {helped / bare:.1f} times python -c pass (target at most 10)")


if __name__ == "__main__":
    main()
