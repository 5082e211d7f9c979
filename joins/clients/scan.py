"""Find transcript files and read them, on every core where that pays."""

import gzip
import multiprocessing
import os
import signal
import sys
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from io import BufferedIOBase
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

import msgspec
from blake3 import blake3

from frozen.errors import InputError
from frozen.events import READER_RULES, Transcript
from frozen.records import decode, encode
from joins.clients.interface import DatabaseReader
from joins.clients.lines import Lines
from joins.clients.registry import CLIENTS
from joins.sessions.kept import KEPT_START, Kept

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

T = TypeVar("T")

HEAD_BYTES = 256 * 1024
_SUFFIXES = (".jsonl", ".jsonl.gz", ".jsonl.zst")
_OTHER_FILES = [client.other_files for client in CLIENTS.values() if client.other_files]
_WITH_DATABASE = [client for client in CLIENTS.values() if client.database]
_UNREADABLE = (OSError, EOFError, zlib.error, zstd.ZstdError)
_FIRST_LOOK = 2048
_WORTH_A_POOL = 32 * 1024 * 1024
_SWITCH_SECONDS = 0.001
"""How long a busy caller keeps the pool's thread waiting. That thread needs a turn for every 64 kB that it takes from
the workers, so at Python's usual 5 ms they would stand idle at a full pipe."""


def find_transcripts(places: Sequence[Path]) -> list[str]:
    """Each file once, however many of the places hold it. A session's file brings its subagents' files along.

    The paths are strings, since making thousands of `Path` objects and sending them to workers is slow.
    """
    files: set[str] = set()
    for place in places:
        if not place.exists():
            raise InputError(f"There are no transcripts at {place}: it does not exist. Check the path.")
        real = os.path.realpath(place)
        if place.is_dir():
            files.update(_files_below(real, set()))
        elif _keeper_of(real):
            files.update(_sessions_in(real))
        else:
            files.add(real)
            files.update(map(str, holding(Path(real).parent.glob("agent-*.jsonl"), place.name.partition(".")[0])))
            files.update(_files_below(os.path.join(real.removesuffix(".jsonl"), "subagents"), set()))
    return sorted(files)


def holding(paths: Iterable[Path], identifier: str, size: int = HEAD_BYTES) -> list[Path]:
    """The files with this id in their first `size` bytes."""
    holders = []
    for path in sorted(paths):
        # The client deletes expired transcripts at any time.
        with suppress(FileNotFoundError), path.open("rb") as file:
            if f'"{identifier}"'.encode() in file.read(size):
                holders.append(path)
    return holders


def _files_below(folder: str, seen: set[str]) -> Iterator[str]:
    if folder in seen or not os.path.isdir(folder):
        return
    seen.add(folder)
    for entry in os.scandir(folder):
        path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        if entry.is_dir():
            yield from _files_below(path, seen)
        elif entry.name.endswith(_SUFFIXES) or any(pattern.fullmatch(entry.name) for pattern in _OTHER_FILES):
            yield from [path] * entry.is_file()
        elif _keeper_of(path):
            yield from _sessions_in(path)


def _keeper_of(database: str) -> DatabaseReader | None:
    name = os.path.basename(database)
    return next((one.database_reader for one in _WITH_DATABASE if one.database and one.database.fullmatch(name)), None)


def _sessions_in(database: str) -> list[str]:
    """Each session of a database is a transcript of its own, with the path `DATABASE/SESSION`.

    So one project's sessions can be frozen without the others'. One path stands for a database that cannot be read.
    """
    keeper = _keeper_of(database)
    try:
        return [os.path.join(database, session) for session in (keeper.sessions_in(database) if keeper else ())]
    except OSError:
        return [os.path.join(database, "sessions")]


class Stamp(NamedTuple):
    """What is known of a transcript without reading it. Every write changes it, even one that restores its date."""

    size: int
    modified: int
    """In nanoseconds."""
    changed: int

    @classmethod
    def of(cls, path: str) -> Self:
        database, session = os.path.split(path)
        if keeper := _keeper_of(database):
            size, time = keeper.size_and_time(database, session)
            return cls(size, time * 1_000_000, 0)
        status = os.stat(path)
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def read_transcript(path: str | Path, *, detail: bool = False) -> Transcript:
    """With `detail`, also replies, tokens, hook runs and the text that was written."""
    try:
        if keeper := _keeper_of(os.path.dirname(path)):
            return keeper.read_session(*os.path.split(path), detail)
        with _open(str(path)) as file:
            return _read(file, str(path), detail)
    except _UNREADABLE as error:
        raise InputError(f"Cannot read the transcript {path}: {error}. Mend it, or move it away.") from None


def _open(path: str) -> BufferedIOBase:
    if path.endswith(".zst"):
        return zstd.ZstdFile(path)
    return gzip.GzipFile(path) if path.endswith(".gz") else open(path, "rb")


def _read(file: BufferedIOBase, path: str, detail: bool) -> Transcript:
    if (start := file.read(_FIRST_LOOK)).startswith(KEPT_START):
        return decode(start + file.read(), Kept, path).transcript
    # A transcript's first rows can be long ones that tell nothing, so look on until a client knows the file.
    name, stretch, blank = os.path.basename(path), start, True
    while stretch:
        if client := next((client for client in CLIENTS.values() if client.recognises(stretch)), None):
            file.seek(0)
            return client.read(Lines(file, path), name, detail)
        blank = blank and not stretch.removeprefix(b"\xef\xbb\xbf").strip()
        stretch = file.read(HEAD_BYTES) + file.readline(HEAD_BYTES)
    file.seek(0)
    return Transcript(name, "empty" if blank else "unrecognised", reader_rules=READER_RULES, blake3=_hash(file))


def still_holds(path: str, outline: Transcript) -> bool:
    """Whether the file has the bytes from which this was read. Hashing them costs much less than parsing them."""
    try:
        with _open(path) as file:
            return _hash(file) == outline.blake3
    except _UNREADABLE:
        return False


def _hash(file: BufferedIOBase) -> str:
    digest = blake3()
    while chunk := file.read(HEAD_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def read_transcripts(paths: Sequence[str], *, detail: bool = False) -> Iterator[Transcript]:
    decoder = msgspec.json.Decoder(Transcript)
    with scanning(paths, partial(_encoded, detail=detail)) as encoded:
        yield from map(decoder.decode, encoded)


def _encoded(path: str, detail: bool) -> bytes:
    return encode(read_transcript(path, detail=detail))


@contextmanager
def scanning(paths: Sequence[str], read: Callable[[str], T]) -> Iterator[Iterator[T]]:
    """`read` of each path, in order. The work starts at once, so the caller can do something else meanwhile."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths), 32)
    if workers < 2 or not _large(paths):
        yield map(read, paths)
        return
    pool, usual_interval = ProcessPoolExecutor(workers, initializer=_follow_parent), sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        yield pool.map(read, paths, chunksize=max(1, min(64, len(paths) // (workers * 8))))
    finally:
        pool.shutdown(cancel_futures=True)
        sys.setswitchinterval(usual_interval)


def _large(paths: Sequence[str]) -> bool:
    size = 0
    return any((size := size + os.path.getsize(path)) > _WORTH_A_POOL for path in filter(os.path.isfile, paths))


def _follow_parent() -> None:
    """A worker that outlived a killed parent would wait for ever, and could hold the study's lock."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave, daemon=True).start()
