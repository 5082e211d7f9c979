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

from frozen import ledger, times
from frozen.errors import Stopped
from frozen.files import whole_lines, write_atomic, write_synced
from frozen.ledger import LEDGER, Entry, Step, Stored
from frozen.records import FORMAT, sha256
from frozen.version import VERSION

Fault = Literal["changed", "missing", "unexpected"]

_STAGING = ".staging"
_RESTORE = "Restore it from a copy; `census verify` lists every change."


def measure(path: Path) -> Stored:
    with path.open("rb") as file:
        return Stored(hashlib.file_digest(file, "sha256").hexdigest(), file.tell())


class Files:
    """Read access to recorded files. A study and a bundle differ only in where the bytes come from."""

    entries: list[Entry] = []
    recorded: dict[str, Stored]
    growing: set[str]

    def fetch(self, name: str) -> bytes | None:
        raise NotImplementedError

    def load(self) -> None:
        self._hold(ledger.parse(self.fetch(LEDGER) or b""))

    def _hold(self, entries: list[Entry]) -> None:
        self.entries = entries
        self.recorded = ledger.recorded(entries)
        self.growing = ledger.growing(entries)

    def fault(self, name: str, data: bytes | None) -> Fault | None:
        """How these bytes differ from what the ledger records, if they do."""
        stored = self.recorded.get(name)
        if stored is None:
            return None if name in self.growing else "unexpected"
        if data is None:
            return "missing"
        kept = data[: stored.size] if name in self.growing else data
        return None if sha256(kept) == stored.sha256 else "changed"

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
    def __init__(self, root: Path) -> None:
        self.root = root
        self._writing = False
        self._hold([])

    def fetch(self, name: str) -> bytes | None:
        staged = self.root / _STAGING / name
        try:
            return (staged if self._committed(name, staged) else self.root / name).read_bytes()
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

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
            raise Stopped(f"Another census command is writing to {self.root}. Run this again when it ends.") from None
        self._writing = True
        try:
            self.load()
            self._settle()
            try:
                yield
            finally:
                self.load()
                self._settle()
        finally:
            self._writing = False
            lock.release()

    def stage(self, name: str, chunks: Iterable[bytes]) -> Stored:
        path, digest = self.root / _STAGING / name, hashlib.sha256()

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
        step: Step,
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
        entry = Entry(
            format=FORMAT,
            time=times.iso(times.now()),
            version=VERSION,
            step=step,
            previous=ledger.head(self.entries),
            subject=subject,
            inputs=dict(inputs),
            outputs={name: it if isinstance(it, Stored) else self.stage(name, [it]) for name, it in files.items()},
            removed=tuple(removed),
            appending=tuple(appending),
            facts=msgspec.to_builtins(facts) if facts else {},
        )
        write_atomic(self.root / LEDGER, (self.fetch(LEDGER) or b"") + ledger.seal(entry))
        self.load()
        self._settle(fresh=True)
        return self.entries[-1]

    def _settle(self, *, fresh: bool = False) -> None:
        """Move into place what the last entry recorded, and discard whatever else was staged.

        Unless that entry is `fresh`, a staged file may be a later step's, and only its hash can tell.
        """
        staging = self.root / _STAGING
        if not staging.exists():
            return
        if self.entries:
            last = self.entries[-1]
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
                (staging / name).replace(self.root / name)
            for name in last.removed:
                (self.root / name).unlink(missing_ok=True)
        shutil.rmtree(staging)
