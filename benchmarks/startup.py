"""How long small commands take: `census --help`, a whole study of 1,234 rows, and a rerun with nothing to do.

python -m benchmarks.startup
"""

import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.corpus import PROTOCOL, write_corpus
from benchmarks.running import CENSUS, run
from tests.support.judge_server import SPEC, JudgeServer

HELP_RUNS, STUDY_RUNS = 30, 7


def _seconds(command: list[object], home: Path) -> float:
    return run(command, home, watch=False).seconds


def _help(home: Path) -> None:
    commands: list[list[object]] = [[sys.executable, "-c", "pass"], [*CENSUS, "--help"]]
    rounds = [[_seconds(command, home) for command in commands] for _ in range(HELP_RUNS)]
    bare, helped = map(median, zip(*rounds, strict=True))
    print(f"census --help: {helped * 1000:.0f} ms, {helped / bare:.1f} times python -c pass (target at most 10)")


def _study(home: Path) -> None:
    """The three commands take turns, so that a busy moment slows them all."""
    server = JudgeServer()
    server.remember = False
    server.decide = lambda row: {"relevant": row["notes"][: len(row["prompt"]) % 3 > 0]}
    data, study = home / "data", home / "study"
    write_corpus(data, 1)
    sources = [data / "firings.jsonl", "--transcripts", data / "transcripts"]
    census: list[object] = [*CENSUS, "run", *sources, "--judge", SPEC, "--base-url", server.url, "--study", study]
    rounds = []
    for _ in range(STUDY_RUNS):
        study.mkdir()
        (study / "study.toml").write_text(PROTOCOL)
        rounds.append(
            [_seconds(command, home) for command in ([sys.executable, "-c", "import anthropic"], census, census)]
        )
        shutil.rmtree(study)
    server.close()
    reference, first, again = map(median, zip(*rounds, strict=True))
    rows = (data / "firings.jsonl").read_bytes().count(b"\n")
    print(f'python -c "import anthropic": {reference:.2f} s')
    print(f"census run, {rows:,} firings: {first:.2f} s, {first / reference:.2f} times that (target at most 2)")
    print(f"the same with nothing to do: {again:.2f} s, {again / reference:.2f} times that (target at most 0.5)")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        _help(Path(home))
        _study(Path(home))


if __name__ == "__main__":
    main()
