"""What `census fix` has drafted, run and shown. Nothing in it is paid for twice, and a killed run goes on from it."""

from pathlib import Path

from frozen.files import Journal, whole_lines
from frozen.fixes import FIXES
from frozen.records import Record, decode_lines


class _Line(Record, frozen=True, tag_field="line"):
    name: str
    """The note's label."""


class Drafted(_Line, frozen=True, tag="draft"):
    old: str
    new: str
    sessions: tuple[str, ...]
    """Those whose misses shaped it, and which therefore never score it."""


class Tested(_Line, frozen=True, tag="test"):
    """One wording was compared with another on one set of prompts. Each further test widens the intervals."""

    old: str
    plan: str
    """A hash of the new wording and of the prompts."""


class RanAgain(_Line, frozen=True, tag="run"):
    texts: str
    """A hash of the two wordings."""
    row: str
    is_new: bool
    """Whether it had the new wording."""
    loaded: bool


class DiffShown(_Line, frozen=True, tag="diff"):
    path: str
    sha256: str
    """Of the file from which the diff was made."""


FixLine = Drafted | Tested | RanAgain | DiffShown


class FixJournal:
    """The lines on one note. Only a command that holds the study's lock may add one."""

    def __init__(self, study: Path, name: str) -> None:
        self._path = study / FIXES / "journal.jsonl"
        data = whole_lines(self._path.read_bytes()) if self._path.exists() else b""
        every: list[FixLine] = decode_lines(data, FixLine, str(self._path))  # type: ignore[arg-type]
        self.lines = [line for line in every if line.name == name]

    def add(self, line: FixLine) -> None:
        with Journal(self._path) as journal:
            journal.append(line)
        self.lines.append(line)
