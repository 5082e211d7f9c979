"""The files that a freeze is given, and the private record of where they were."""

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from census.inputs.logs.settings import LogSettings
from frozen import decoding
from frozen.errors import InputError
from frozen.files import read_input
from frozen.hook_data import FIRINGS, FOLDER
from frozen.records import Record, decode, sha256
from frozen.snapshots import SOURCES, Snapshot

_KNOWN_SUFFIX = re.compile(r"(\.(jsonl|ndjson|json|csv|tsv|xlsx|parquet))?(\.gz)?$")


@dataclass(frozen=True)
class LogSource:
    name: str
    data: bytes
    path: Path | None

    @property
    def suffix(self) -> str:
        """The copy's name is published, so it keeps only an ending that says nothing."""
        found = _KNOWN_SUFFIX.search(self.name.lower())
        return found[0] if found else ""


class Sources(Record, frozen=True):
    format: int
    salt: str
    """The ledger publishes this file's hash, which must confirm nobody's guess at a path."""
    logs: tuple[str, ...]
    places: tuple[str, ...]
    sizes: dict[str, int]
    timezone: str
    settings: LogSettings


def read_sources(given: Sequence[str | Path]) -> list[LogSource]:
    """`-` is standard input. fscars' reads.jsonl comes along with the fires.jsonl beside it."""
    paths = [Path(os.path.expanduser(one)) for one in given if one != "-"]
    paths += [reads for one in paths if one.name == "fires.jsonl" and _has_rows(reads := one.with_name("reads.jsonl"))]
    if folder := next((path for path in paths if path.is_dir()), None):
        raise InputError(f"{folder} is a folder, and a log is a file. If it holds transcripts: --transcripts {folder}")
    distinct = {path.resolve(): path for path in paths}.values()
    sources = [LogSource(str(path), read_input(path, "log"), path) for path in distinct]
    return [*sources, LogSource("standard input", sys.stdin.buffer.read(), None)] if "-" in given else sources


def _has_rows(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def sources_of(snapshot: Snapshot) -> Sources:
    return decode(snapshot.read(SOURCES), Sources, snapshot.path(SOURCES))


def hook_data(start: Path) -> Path | None:
    """The data folder of the hooks that are installed in this folder or above it."""
    return next((data for folder in (start, *start.parents) if (data := folder / FOLDER).is_dir()), None)


def hook_recordings(start: Path, *, needed: bool) -> tuple[Path, list[Path]] | None:
    """The hook's log, and the opens that it kept."""
    if (data := hook_data(start)) is None:
        return None
    if _has_rows(data / FIRINGS):
        return data / FIRINGS, [place for place in [data / "opens"] if place.is_dir()]
    if needed:
        raise InputError(f"The hook in {data.parent} has logged no firing yet. See: census hook status")
    return None


def kept_note_text(logs: Sequence[LogSource], note_hash: str) -> str | None:
    """The hook keeps each note's text beside its log, under the text's hash."""
    if not re.fullmatch("[0-9a-f]{64}", note_hash):
        return None
    for path in (log.path.parent / "notes" / note_hash for log in logs if log.path):
        if path.is_file() and sha256(data := path.read_bytes()) == note_hash:
            return decoding.decode(data)
    return None
