"""Progress bars and remarks, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from census.commands.output import tell
from census.listener import Listener

_SECONDS_BETWEEN_LINES = 30


class Terminal(Listener):
    def __init__(self) -> None:
        self._said: set[str] = set()

    def note(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            tell(text)

    @contextmanager
    def task(self, label: str, total: int) -> Iterator[Callable[[int], None]]:
        if not (sys.stderr.isatty() and total):
            yield _in_lines(label, total)
            return
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
        )
        with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda done: bar.advance(task, done)


def _in_lines(label: str, total: int) -> Callable[[int], None]:
    """For a log file, in which a run that lasts all night should still show life."""
    count, last = 0, time.monotonic()

    def advance(done: int) -> None:
        nonlocal count, last
        count += done
        if time.monotonic() - last > _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            tell(f"{label}: {count:,} of {total:,}")

    return advance
