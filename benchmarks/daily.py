"""A synthetic study that is frozen on each of 62 days, against one that is frozen once on the last day.

python -m benchmarks.daily [DAYS]

The log grows, each day adds five transcripts, and yesterday's last session goes on.
"""

import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from census import Study
from tests.support.claude import START, Chat, write_lines

_SESSIONS_A_DAY, _TURNS = 5, 20


def _work(chat: Chat) -> None:
    for _ in range(_TURNS):
        job = f"{chat.session}{len(chat.log)}"
        chat.fire(f"Please see to job {job}, " + "with all its details " * 8, "notes/drains.md")
        chat.read("/work/notes/drains.md").shell(f"pytest tests/test_{job}.py", output="passed\n" * 400).say()


def _timed_freeze(study: Study, folder: Path) -> float:
    start = time.perf_counter()
    study.freeze(folder / "log.jsonl", folder / "transcripts")
    return time.perf_counter() - start


def _megabytes(study: Study) -> float:
    return sum(path.stat().st_size for path in study.path.rglob("*") if path.is_file()) / 1e6


def main(days: int = 62) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, chats, log = Path(name), list[Chat](), list[object]()
        daily, once = Study(folder / "daily"), Study(folder / "once")
        for day in range(days):
            chats += [Chat(f"day-{day}-{n}-", START + timedelta(days=day)) for n in range(_SESSIONS_A_DAY)]
            for chat in chats[-_SESSIONS_A_DAY - 1 :]:
                _work(chat)
                chat.save(folder / "transcripts")
                log += chat.log[-_TURNS:]
            write_lines(folder / "log.jsonl", log)
            last_day = _timed_freeze(daily, folder)
        whole = _timed_freeze(once, folder)
        disk, single = _megabytes(daily), _megabytes(once)
        if daily.join() != once.join():
            raise SystemExit("The two studies differ, so their sizes mean nothing.")
    print(f"{days} daily freezes of {len(log):,} firings in all: {disk:.1f} MB; frozen once: {single:.1f} MB")
    print(f"disk: {disk / single:.2f} times that of one freeze (target at most 2)")
    print(f"the last day's freeze: {last_day / whole:.2f} of the time of freezing everything")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
