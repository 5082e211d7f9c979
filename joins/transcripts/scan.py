"""Find transcript files and read them, on every core where that pays."""

import gzip
import multiprocessing
import os
import re
import signal
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

import msgspec

from frozen.errors import InputError
from frozen.events import Transcript
from frozen.records import decode, encode
from joins.sessions.kept import KEPT_START, Kept
from joins.transcripts.claude import read_claude
from joins.transcripts.codex import read_codex
from joins.transcripts.lines import Lines

T = TypeVar("T")

HEAD_BYTES = 256 * 1024
_SUFFIXES = (".jsonl", ".jsonl.gz")
_CODEX = re.compile(rb'\{\s*"timestamp"[^{]{0,200}"payload"|"type"\s*:\s*"session_meta"')
_WORTH_A_POOL = 32 * 1024 * 1024


def find_transcripts(places: Sequence[Path]) -> list[Path]:
    """Each file once, however many of the places hold it. A session's file brings its subagents' files along."""
    found: set[str] = set()
    for place in places:
        if not place.exists():
            raise InputError(f"There are no transcripts at {place}: it does not exist. Check the path.")
        real = os.path.realpath(place)
        if place.is_dir():
            found.update(_walk(real, set()))
        else:
            found.add(real)
            found.update(map(str, holding(Path(real).parent.glob("agent-*.jsonl"), place.name.partition(".")[0])))
            found.update(_walk(os.path.join(real.removesuffix(".jsonl"), "subagents"), set()))
    return [Path(path) for path in sorted(found)]


def holding(paths: Iterable[Path], identifier: str, size: int = HEAD_BYTES) -> list[Path]:
    """The files with this id in their first `size` bytes."""
    found = []
    for path in sorted(paths):
        # The client deletes expired transcripts at any time.
        with suppress(FileNotFoundError), path.open("rb") as file:
            if f'"{identifier}"'.encode() in file.read(size):
                found.append(path)
    return found


def _walk(folder: str, seen: set[str]) -> Iterator[str]:
    if folder in seen or not os.path.isdir(folder):
        return
    seen.add(folder)
    for entry in os.scandir(folder):
        path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        if entry.is_dir():
            yield from _walk(path, seen)
        elif entry.name.endswith(_SUFFIXES) and entry.is_file():
            yield path


def read_transcript(path: Path, *, detail: bool = False) -> Transcript:
    """With `detail`, also replies, tokens, hook runs and the text that was written."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            start = file.read(2048)
            file.seek(0)
            if start.startswith(KEPT_START):
                return decode(file.read(), Kept, str(path)).transcript
            reader = read_codex if _CODEX.search(start) else read_claude
            return reader(Lines(file, str(path)), path.name, detail=detail)
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read the transcript {path}: {error}. Mend it, or move it away.") from None


def read_transcripts(paths: Sequence[Path], *, detail: bool = False) -> Iterator[Transcript]:
    decoder = msgspec.json.Decoder(Transcript)
    with scanning(paths, partial(_encoded, detail=detail)) as encoded:
        yield from map(decoder.decode, encoded)


def _encoded(path: Path, detail: bool) -> bytes:
    return encode(read_transcript(path, detail=detail))


@contextmanager
def scanning(paths: Sequence[Path], read: Callable[[Path], T]) -> Iterator[Iterator[T]]:
    """`read` of each path, in order. The work starts at once, so the caller can do something else meanwhile."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, len(paths), 32)
    if workers < 2 or not _large(paths):
        yield map(read, paths)
        return
    pool = ProcessPoolExecutor(workers, initializer=_follow_parent)
    try:
        yield pool.map(read, paths, chunksize=max(1, min(64, len(paths) // (workers * 8))))
    finally:
        pool.shutdown(cancel_futures=True)


def _large(paths: Sequence[Path]) -> bool:
    size = 0
    return any((size := size + path.stat().st_size) > _WORTH_A_POOL for path in paths)


def _follow_parent() -> None:
    """A worker that outlived a killed parent would wait for ever, and could hold the study's lock."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def leave() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=leave, daemon=True).start()
