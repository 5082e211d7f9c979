"""The `.census` folder: private files that many hooks write at once."""

from __future__ import annotations

import marshal
import os
import sys
import time
from hashlib import sha256

from census.hooks.fastjson import dumps
from frozen.version import VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

ACTIVITY = "activity.jsonl"
LOCK_SECONDS = 5

if sys.platform == "win32":
    import msvcrt

    def _set_lock(descriptor: int, held: bool) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK if held else msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _set_lock(descriptor: int, held: bool) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB if held else fcntl.LOCK_UN)


class Lock:
    """Held on a file of its own, since a lock on Windows would keep readers out. It dies with its process."""

    def __init__(self, path: str) -> None:
        self._path = path

    def __enter__(self) -> None:
        self._descriptor = _private(self._path, os.O_RDWR | os.O_CREAT)
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            try:
                return _set_lock(self._descriptor, True)
            except OSError:
                if time.monotonic() > deadline:
                    os.close(self._descriptor)
                    raise
                time.sleep(0.002)

    def __exit__(self, *_: object) -> None:
        _set_lock(self._descriptor, False)
        os.close(self._descriptor)


class HookData:
    """Names are relative to the folder, with forward slashes."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.project = os.path.dirname(root)

    def path(self, name: str) -> str:
        return os.path.join(self.root, *name.split("/"))

    def exists(self, name: str) -> bool:
        return os.path.exists(self.path(name))

    def names(self, folder: str) -> list[str]:
        """The finished files of a subfolder."""
        names = os.listdir(self.path(folder)) if self.exists(folder) else []
        return sorted(f"{folder}/{name}" for name in names if not name.startswith("."))

    def read(self, name: str) -> bytes | None:
        try:
            with open(self.path(name), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        """A reader sees the old file or the new one, never a part."""
        path = self.path(name)
        folder = os.path.dirname(path)
        if folder != self.root and os.path.isdir(self.root):
            os.makedirs(folder, 0o700, exist_ok=True)
        draft = os.path.join(folder, f".{os.urandom(8).hex()}")
        try:
            with open(draft, "wb", opener=_private) as file:
                file.write(data)
            _replace(draft, path)
        except BaseException:
            if os.path.exists(draft):
                os.remove(draft)
            raise

    def remove(self, name: str) -> None:
        try:
            os.remove(self.path(name))
        except FileNotFoundError:
            return

    def lock(self, name: str) -> Lock:
        return Lock(self.path(f".{name}.lock"))

    def append(self, name: str, row: dict[str, object]) -> None:
        line = dumps(row).encode() + b"\n"
        with self.lock(name), open(self.path(name), "a+b", buffering=0, opener=_private) as file:
            size = file.seek(0, os.SEEK_END)
            if size:
                # A row that a killed writer left unfinished must not swallow this one.
                file.seek(size - 1)
                line = line if file.read(1) == b"\n" else b"\n" + line
            try:
                while line:
                    line = line[file.write(line) :]
            except OSError:
                file.truncate(size)
                raise

    def count(self, kind: str, session: str, **details: object) -> None:
        """Log something that is no firing. These rows hold no prompt."""
        self.append(ACTIVITY, {"time": timestamp(), "session": session, "kind": kind, **details})

    def cached(self, name: str, source: object, build: Callable[[], T]) -> T:
        """What `build` gives, which must be plain data, kept for as long as `source` stays equal."""
        key = (VERSION, sys.version, source)
        try:
            stored: tuple[object, T] = marshal.loads(self.read(f"cache/{name}") or b"")
            if stored[0] == key:
                return stored[1]
        except (EOFError, ValueError, TypeError, LookupError):
            pass
        value = build()
        self.write(f"cache/{name}", marshal.dumps((key, value)))  # type: ignore[arg-type]
        return value


def file_name(session: str) -> str:
    """A session id as a file's name. One that could name another folder is hashed."""
    plain = session.isascii() and session.replace("-", "").replace("_", "").isalnum() and len(session) <= 100
    return session if plain else sha256(session.encode()).hexdigest()


def timestamp() -> str:
    seconds, millis = divmod(time.time_ns() // 1_000_000, 1000)
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds)) + f".{millis:03}+00:00"


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _replace(draft: str, path: str) -> None:
    # Windows refuses to replace a file for as long as another hook has it open.
    for _ in range(50 if sys.platform == "win32" else 0):
        try:
            return os.replace(draft, path)
        except PermissionError:
            time.sleep(0.01)
    return os.replace(draft, path)
