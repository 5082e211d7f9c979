"""What the last freeze was given and what it read, so that the next need not read it again.

The file is private and outside the ledger. Deleting it costs only time.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

import msgspec

from census.inputs.sources import Sources
from frozen.events import READER_RULES, Transcript
from frozen.files import write_atomic
from frozen.records import Record, encode
from frozen.snapshots import Snapshot

LAST_FREEZE = ".last-freeze.json"


class Stamp(NamedTuple):
    """What the file system says of a file. No write leaves it the same, even one that restores the file's date."""

    size: int
    modified: int
    changed: int

    @classmethod
    def of(cls, path: str) -> Self:
        status = os.stat(path)
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class ReadFile(Record, frozen=True, array_like=True):
    stamp: Stamp
    """Taken before the file was read."""
    version: int | Transcript
    """The number under which it is stored; or its outline, where `--project` left it out."""


class SessionEvidence(Record, frozen=True, array_like=True):
    inputs: str
    """A hash of all that the evidence was gathered from."""
    lines: tuple[int, ...]


class LastFreeze(Record, frozen=True):
    newest: str = ""
    """The hash of the study's newest snapshot at the time. The numbers below hold in any study that has it."""
    reader_rules: int = 0
    snapshot: str = ""
    """The name of the snapshot that it made, or found to be frozen already."""
    sources: Sources | None = None
    files: dict[str, ReadFile] = {}
    evidence: dict[str, SessionEvidence] = {}


def last_freeze(root: Path, frozen: Sequence[Snapshot]) -> LastFreeze:
    """An empty record where the file is missing, damaged or another study's."""
    try:
        last = msgspec.json.decode((root / LAST_FREEZE).read_bytes(), type=LastFreeze)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return LastFreeze()
    if not any(snapshot.hash == last.newest for snapshot in frozen):
        return LastFreeze()
    return last if last.reader_rules == READER_RULES else LastFreeze(last.newest, 0, last.snapshot, last.sources)


def remember(root: Path, last: LastFreeze) -> None:
    write_atomic(root / LAST_FREEZE, encode(last))
