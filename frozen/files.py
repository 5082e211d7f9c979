"""Safe names for files, and writes that a crash or a full disk cannot leave half done."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Self

from frozen.errors import InputError
from frozen.records import encode_lines

_SYNC_EVERY = 8 * 1024 * 1024
"""In bytes. The disk then works while a long file is still being made, and little is left to wait for at its end."""


def read_input(path: Path, what: str) -> bytes:
    """The bytes of a file that the user named."""
    if path.is_dir():
        raise InputError(f"{path} is a folder, and the {what} must be a file. Name the file inside it.")
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the {what} {path}: {error.strerror}. Check the path.") from None


def write_synced(path: Path, chunks: Iterable[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        unsynced = 0
        for chunk in chunks:
            if (unsynced := unsynced + file.write(chunk)) > _SYNC_EVERY:
                os.fsync(file.fileno())
                unsynced = 0
        file.flush()
        os.fsync(file.fileno())


def write_atomic(path: Path, data: bytes | Iterable[bytes]) -> None:
    """A reader finds the old content or the new, never a part."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        write_synced(draft, _chunks(data))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_output(path: Path, data: bytes | Iterable[bytes]) -> None:
    """Write a file that the user named."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if path.exists() and not path.is_file():  # A device or a pipe is written to, and never replaced.
        with path.open("wb") as file:
            file.writelines(_chunks(data))
    else:
        write_atomic(path, data)


def _chunks(data: bytes | Iterable[bytes]) -> Iterable[bytes]:
    return [data] if isinstance(data, bytes) else data


def whole_lines(data: bytes) -> bytes:
    """Without a last line that a crash cut short."""
    return data[: data.rfind(b"\n") + 1]


class Journal:
    """An append-only JSON Lines file. A record is on disk when `append` returns."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("a+b", buffering=0)
        self._file.seek(0)
        self._file.truncate(len(whole_lines(self._file.read())))

    def append(self, *records: object, sync: bool = True) -> None:
        """Without `sync` the records outlive the process, though not a power cut."""
        start = self._file.seek(0, os.SEEK_END)
        left = memoryview(encode_lines(records))
        try:
            while left:
                left = left[self._file.write(left) :]
        except BaseException:
            self._file.truncate(start)
            raise
        if sync:
            os.fsync(self._file.fileno())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        self._file.close()


_NAME = re.compile(r"(?!(?i:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))\w(?:[\w.-]{0,48}\w)?")
_UNSAFE_PATH = re.compile(r"^/|[\\:\x00-\x1f]|(^|/)\.{1,2}(/|$)|//")


def checked_name(name: str, what: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(f"'{name}' cannot name {what}. Use up to 50 letters, digits, dots and dashes.")
    return name


def stays_inside(path: str) -> bool:
    """For a path in a ledger or an archive, either of which a stranger may have written."""
    return not _UNSAFE_PATH.search(path)
