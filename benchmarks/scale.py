"""The whole pipeline at 1, 10 and 100 times the published size, and the judging alone, against an instant server.

python -m benchmarks.scale [FOLDER FOLDER FOLDER]    # each holds firings.jsonl and transcripts/
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpus import PROTOCOL, write_corpus
from benchmarks.running import CENSUS, run
from tests.support.judge_server import SPEC, JudgeServer


def main(given: Sequence[Path] = ()) -> None:
    server = JudgeServer()
    server.remember = False
    server.decide = lambda row: {"relevant": row["notes"][: len(row["prompt"]) % 3 > 0]}
    judge, before = ["--judge", SPEC, "--base-url", server.url], None
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        for at, times in enumerate((1, 10, 100)):
            data = given[at] if given else home / f"data-{times}"
            if not given:
                write_corpus(data, times)
            (study := home / f"study-{times}").mkdir()
            (study / "study.toml").write_text(PROTOCOL)
            log, rows = data / "firings.jsonl", (data / "firings.jsonl").read_bytes().count(b"\n")
            cost = run([*CENSUS, "run", log, "--transcripts", data / "transcripts", *judge, "--study", study], home)
            step = f", {cost.seconds / before:.1f} times the last (target at most 12)" if before else ""
            print(f"run, {rows:,} firings: {cost.seconds:.1f} s{step}; {cost.megabytes:.0f} MB (target under 1,000)")
            before = cost.seconds
        checked = run([*CENSUS, "verify", study], home)
        print(f"verify, {rows:,} firings: {checked.seconds / cost.seconds:.2f} of the run; {checked.megabytes:.0f} MB")
        run([*CENSUS, "freeze", log], home)
        seconds = run([*CENSUS, "judge", *judge], home).seconds
        print(f"judge, the whole command: {rows / seconds:,.0f} rows a second (target 3,000 or more)")
    server.close()


if __name__ == "__main__":
    main([Path(name).resolve() for name in sys.argv[1:]])
