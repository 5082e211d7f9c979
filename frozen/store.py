"""A study's files, as the ledger records them.

A step stages its files, adds its ledger entry, and then moves the files into place. The entry is the moment of
commitment: before it the step never happened, and after it the next command finishes the move.
"""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from frozen import ledger, times
from frozen.errors import Stopped
from frozen.files import whole_lines, write_atomic, write_synced
from frozen.ledger import LEDGER, Entry, EntryKind, Stored
from frozen.records import FORMAT, sha256
from frozen.version import VERSION

FileFault = Literal["changed", "missing", "unexpected"]

UNEDITED = "unedited"
"""The folder in reports/ that holds the study's own version of each file that the user has edited."""
_STAGING = ".staging"
_RESTORE = "Restore it from a copy; `census verify` lists every change."


class Busy(Stopped):
    """Another command is writing to the study."""


def measure(path: Path) -> Stored:
    with path.open("rb") as file:
        return Stored(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


class Files:
    """Read access to recorded files. A study and a bundle differ only in where the bytes come from."""

    def __init__(self) -> None:
        self._forget()

    def _forget(self) -> None:
        self.entries: list[Entry] = []
        self.recorded: dict[str, Stored] = {}
        """Every file that should exist, with its latest hash."""
        self.growing: set[str] = set()
        """Files that a step began to append to and has not recorded since: it is running, or was killed."""
        self._ledger = b""

    def fetch(self, name: str) -> bytes | None:
        """A file's bytes, unchecked; None where there is no such file."""
        raise NotImplementedError

    def load(self) -> None:
        """Read the ledger. Lines that were read before are not parsed again."""
        data = self.fetch(LEDGER) or b""
        if not data.startswith(self._ledger):
            self._forget()
        self._add_lines(data[len(self._ledger) :])

    def _add_lines(self, lines: bytes) -> None:
        known, self.entries = len(self.entries), ledger.parse(lines, self.entries)
        self._ledger += lines
        self.recorded = dict(self.recorded)
        for entry in self.entries[known:]:
            self.recorded |= entry.outputs
            for name in entry.removed:
                self.recorded.pop(name, None)
            self.growing = (self.growing - entry.outputs.keys()) | set(entry.appending)

    def fault(self, name: str, data: bytes | None) -> FileFault | None:
        """How these bytes differ from what the ledger records, if they do."""
        stored = self.recorded.get(name)
        if stored is None:
            return None if name in self.growing else "unexpected"
        if data is None:
            return "missing"
        recorded_part = data[: stored.size] if name in self.growing else data
        return None if sha256(recorded_part) == stored.sha256 else "changed"

    def intact(self, names: Iterable[str]) -> bool:
        return not any(self.fault(name, self.fetch(name)) for name in names)

    def read(self, name: str) -> bytes:
        """A file's bytes, only ever after checking them. A file that was never written is empty."""
        if name not in self.recorded and name not in self.growing:
            return b""
        data = self.fetch(name)
        if fault := self.fault(name, data):
            raise Stopped(f"{name} is {fault}: it does not match the ledger. {_RESTORE}")
        return whole_lines(data or b"") if name in self.growing else data or b""


class Store(Files):
    """A study's folder."""

    def __init__(self, root: Path) -> None:
        super().__init__()
        self.root = root
        self._writing = False
        self._deferred: tuple[Entry, Mapping[str, bytes]] | None = None

    def fetch(self, name: str) -> bytes | None:
        if self._deferred and name in self._deferred[1]:
            return self._deferred[1][name]
        staged = self.root / _STAGING / name
        try:
            return (staged if self._committed(name, staged) else self._path(name)).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    def is_edited(self, name: str) -> bool:
        """Whether the user's own version of a report's file stands in its place."""
        return self._path(name) != self.root / name

    def _path(self, name: str) -> Path:
        area, _, rest = name.partition("/")
        aside = self.root / area / UNEDITED / rest
        return aside if area == "reports" and aside.exists() else self.root / name

    def load(self) -> None:
        if self._deferred is None:  # Otherwise this is the only writer, and knows more than the disk does.
            super().load()

    def _committed(self, name: str, staged: Path) -> bool:
        stored = self.entries[-1].outputs.get(name) if self.entries else None
        return stored is not None and staged.is_file() and measure(staged) == stored

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Be the only writer. The system releases the lock when a process dies, however it dies."""
        import filelock

        lock = filelock.FileLock(self.root / ".lock", thread_local=False)
        try:
            lock.acquire(timeout=1)
        except filelock.Timeout:
            raise Busy(f"Another census command is writing to {self.root}. Run this again when it ends.") from None
        self._writing = True
        try:
            self.load()
            self._settle()
            try:
                yield
                self._write_deferred()
            finally:
                self._deferred = None
                self.load()
                self._settle()
        finally:
            self._writing = False
            lock.release()

    def stage(self, name: str, chunks: Iterable[bytes]) -> Stored:
        """Write a file aside, for `commit` to record and move into place."""
        path, digest = self.root / _STAGING / name, hashlib.sha256()
        (self.root / _STAGING).mkdir(mode=0o700, exist_ok=True)

        def hashed() -> Iterator[bytes]:
            for chunk in chunks:
                digest.update(chunk)
                yield chunk

        write_synced(path, hashed())
        return Stored(digest.hexdigest(), path.stat().st_size)

    def staged(self, name: str) -> bytes:
        return (self.root / _STAGING / name).read_bytes()

    def commit(
        self,
        step: EntryKind,
        subject: str = "",
        *,
        files: Mapping[str, bytes | Stored] = {},
        inputs: Mapping[str, str] = {},
        facts: object = None,
        appending: Iterable[str] = (),
        removed: Iterable[str] = (),
    ) -> Entry:
        """Record a step. A file is given by its bytes, or by its hash where it is already staged or in place."""
        assert self._writing
        self._write_deferred()
        outputs = {name: file if isinstance(file, Stored) else self.stage(name, [file]) for name, file in files.items()}
        entry = replace(
            self._next_entry(step, outputs, facts),
            subject=subject,
            inputs=dict(inputs),
            removed=tuple(removed),
            appending=tuple(appending),
        )
        line = ledger.line_of(entry)
        write_atomic(self.root / LEDGER, self._ledger + line)
        self._add_lines(line)
        self._settle(fresh=True)
        return self.entries[-1]

    def defer(self, step: EntryKind, *, files: Mapping[str, bytes], facts: object) -> None:
        """Record a step in memory. It reaches the disk with the next commit, or when the command ends well.

        So a command that fails its checks leaves the study as it was.
        """
        assert self._writing
        self._write_deferred()
        outputs = {name: Stored(sha256(data), len(data)) for name, data in files.items()}
        self._add_lines(ledger.line_of(self._next_entry(step, outputs, facts)))
        self._deferred = self.entries[-1], files

    def _next_entry(self, step: EntryKind, outputs: dict[str, Stored], facts: object) -> Entry:
        now, details = times.iso(times.now()), msgspec.to_builtins(facts) if facts else {}
        return Entry(FORMAT, now, VERSION, step, ledger.head(self.entries), outputs=outputs, facts=details)

    def _write_deferred(self) -> None:
        if self._deferred is None:
            return
        entry, files = self._deferred
        for name, data in files.items():
            self.stage(name, [data])
        write_atomic(self.root / LEDGER, self._ledger)
        self._deferred = None
        self._move_into_place(entry, fresh=True)

    def _settle(self, *, fresh: bool = False) -> None:
        """Move into place what the last entry recorded, and discard whatever else was staged."""
        if (self.root / _STAGING).exists():
            if self.entries:
                self._move_into_place(self.entries[-1], fresh=fresh)
            shutil.rmtree(self.root / _STAGING)

    def _move_into_place(self, last: Entry, *, fresh: bool) -> None:
        """Unless the entry is `fresh`, a staged file may be a later step's, and only its hash can tell."""
        staging = self.root / _STAGING
        names = [
            name
            for name in last.outputs
            if (staging / name).exists() and (fresh or self._committed(name, staging / name))
        ]
        if last.step == "freeze":
            # One rename, so that a snapshot appears whole or not at all. A refused freeze can stage some of the
            # very same files under the same name.
            whole = len(names) == len(last.outputs)
            for name in names if whole else ():
                (staging / name).chmod(0o444)
            names = [f"frozen/{last.subject}"] if whole else []
        for name in names:
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self._path(name))
        for name in last.removed if last.step != "report" else ():  # A report deletes only what nobody has edited.
            (self.root / name).unlink(missing_ok=True)
