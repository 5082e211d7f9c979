"""A bundle: which files it holds, and reading one that a stranger made. Nothing in it is ever unpacked."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from frozen import facts, passes, snapshots
from frozen.dataset import PAGE, SKELETON
from frozen.draws import DRAWS
from frozen.errors import InputError
from frozen.ledger import LEDGER
from frozen.names import stays_inside
from frozen.outcomes import OUTCOMES
from frozen.records import Record, decode, sha256
from frozen.store import Fault, Files

MARKER = "bundle.json"
WRAPPING = frozenset({MARKER, LEDGER, snapshots.SUMS, "README.md", "CITATION.cff", ".zenodo.json", SKELETON})
"""What a bundle holds besides the files that the ledger records."""

MAX_FILES = 20_000
MAX_BYTES = 4 * 1024**3
_MAX_RATIO = 200
_SMALL = 32 * 1024**2
_PUBLIC_PARTS = {
    "frozen": (facts.IDS, facts.CONTENTS, snapshots.SUMS),
    "judging": (passes.PLAN, passes.VERDICTS, passes.TALLY),
}
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, OSError, NotImplementedError, RuntimeError, ValueError)


class Marker(Record, frozen=True):
    format: int
    with_text: bool


def is_public(name: str) -> bool:
    """A list of what is known to be text-free, so that a new kind of file is private until it is added."""
    area, part = name.partition("/")[0], name.rpartition("/")[2]
    return name in (OUTCOMES, DRAWS) or (area == "reports" and name != PAGE) or part in _PUBLIC_PARTS.get(area, ())


def is_bundle(path: Path) -> bool:
    return path.is_file() or (path / MARKER).is_file()


class Bundle(Files):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path
        self._zip: zipfile.ZipFile | None = None
        if path.is_dir():
            files = (
                one.relative_to(path).as_posix() for one in path.rglob("*") if one.is_file() and not one.is_symlink()
            )
            self._names = {name for name in files if not name.endswith(".DS_Store")}
        else:
            self._names = self._open()
        if MARKER not in self._names or LEDGER not in self._names:
            raise self._malformed(f"it lacks {MARKER if MARKER not in self._names else LEDGER}")
        self.with_text = decode(self.fetch(MARKER) or b"", Marker, MARKER).with_text

    def _malformed(self, why: str) -> InputError:
        self.__exit__()
        return InputError(f"{self._path} is not a bundle that can be read: {why}. Download it again.")

    def _open(self) -> set[str]:
        try:
            self._zip = zipfile.ZipFile(self._path)
        except _ZIP_ERRORS as error:
            raise self._malformed(f"it is no whole zip archive ({error})") from None
        members = [one for one in self._zip.infolist() if not one.is_dir()]
        size = sum(one.file_size for one in members)
        if len(members) > MAX_FILES or size > MAX_BYTES or size > max(_SMALL, _MAX_RATIO * self._path.stat().st_size):
            raise self._malformed(
                f"it unpacks past the limit of {MAX_FILES:,} files, 4 GB or {_MAX_RATIO} times its size"
            )
        for one in members:
            if not stays_inside(one.filename):
                raise self._malformed(f"it holds the unsafe name {one.filename[:80]!r}")
            # Only these two are unpacked no further than the size that the archive states.
            if one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise self._malformed(f"{one.filename[:80]} is compressed in an unusual way")
        if len(names := {one.filename for one in members}) < len(members):
            raise self._malformed("it holds two files of one name")
        return names

    def fetch(self, name: str) -> bytes | None:
        if name not in self._names:
            return None
        try:
            if self._zip is None:
                return (self._path / name).read_bytes()
            with self._zip.open(name) as member:
                return member.read(self._zip.getinfo(name).file_size + 1)
        except _ZIP_ERRORS as error:
            raise InputError(f"{name} cannot be unpacked from {self._path} ({error}). Download it again.") from None

    def names(self) -> set[str]:
        """Those that the ledger must account for."""
        loose = {name for name in self._names if name == "study.toml" or name.startswith("reports/operator/")}
        # In an unpacked bundle, a reader may have compiled the paper.
        compiled = set() if self._zip else {name for name in self._names if name.startswith("reports/paper.")}
        return self._names - WRAPPING - compiled - (loose if self.with_text else set())

    def faults(self) -> Iterator[tuple[str, Fault]]:
        """Against the bundle's own list of hashes, which also covers what the ledger does not."""
        if (listing := self.fetch(snapshots.SUMS)) is None:
            yield snapshots.SUMS, "missing"
        for line in (listing or b"").decode(errors="replace").split("\n")[:-1]:
            stated, _, name = line.partition("  ")
            if (data := self.fetch(name)) is None or sha256(data) != stated:
                yield name, "missing" if data is None else "changed"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._zip is not None:
            self._zip.close()
