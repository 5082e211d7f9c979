"""The files that a freeze is given, and the private records of where they were and what was read from them."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import msgspec
from msgspec.structs import replace

from census.inputs.logs.settings import LogSettings
from census.protocol.keys import PrivacyTable
from frozen.catalogue import Supplied
from frozen.decoding import as_the_agent_reads
from frozen.errors import InputError
from frozen.events import READER_RULES, Transcript
from frozen.files import read_input, write_atomic
from frozen.hook_data import CONFIG, FIRINGS, FOLDER
from frozen.hook_folder import log_identity, logged_private_paths, private_paths
from frozen.records import Record, decode, encode, sha256
from frozen.snapshots import SOURCES, Snapshot
from joins.clients.scan import Stamp

OPENS = "opens"
STANDARD_INPUT = "standard input"
_KNOWN_SUFFIX = re.compile(r"(\.(jsonl|ndjson|json|csv|tsv|xlsx|parquet))?(\.gz)?$")


@dataclass(frozen=True)
class LogSource:
    name: str
    data: bytes
    path: Path | None


def known_suffix(log_name: str) -> str:
    """The name of a log's copy is published, so it keeps only an ending that says nothing."""
    ending = _KNOWN_SUFFIX.search(log_name.lower())
    return ending[0] if ending else ""


class HookLog(Record, frozen=True):
    """A log that our own hook wrote."""

    path: str | None
    first_line: str
    """Its SHA-256, by which the log is known again after it has grown or moved."""
    private_paths: tuple[str, ...] | None
    """The hook's `[privacy] paths` at the time of the freeze; None where they could not be read."""


class Sources(Record, frozen=True):
    """What a freeze was given. It is private, and is in no bundle."""

    format: int
    salt: str
    """The ledger publishes this file's hash, which must confirm nobody's guess at a path."""
    logs: tuple[str, ...]
    places: tuple[str, ...]
    sizes: dict[str, int]
    """Of the transcript files, by path. Format 2 lists only those that were new or had changed."""
    timezone: str
    settings: LogSettings
    study: str = ""
    """Where the study was, so that sources which move with it can be found again."""
    notes: tuple[str, ...] = ()
    projects: tuple[str, ...] = ()
    skip_bad: bool = False
    evidence: bool = False
    hook_logs: tuple[HookLog, ...] = ()
    other_study: str | None = None
    """The study that this snapshot was taken from."""
    withheld: tuple[str, ...] = ()
    """The ids of the rows that the other study held to be sensitive."""
    privacy: PrivacyTable = PrivacyTable()
    """The rules of another catalogue study, whose notes and written rules are no rows and so cannot be listed."""
    unread: tuple[str, ...] = ()
    """The transcripts that could not be read."""


def read_sources(given: Sequence[str | Path]) -> list[LogSource]:
    """`-` is standard input. fscars' reads.jsonl comes along with the fires.jsonl beside it."""
    paths = [Path(os.path.expanduser(name)) for name in given if name != "-"]
    paths += [reads for log in paths if log.name == "fires.jsonl" and _has_rows(reads := log.with_name("reads.jsonl"))]
    if folder := next((path for path in paths if path.is_dir()), None):
        raise InputError(f"{folder} is a folder, and a log is a file. If it holds transcripts: --transcripts {folder}")
    distinct = {path.resolve(): path for path in paths}.values()
    sources = [LogSource(str(path), read_input(path, "log"), path) for path in distinct]
    return [*sources, LogSource(STANDARD_INPUT, sys.stdin.buffer.read(), None)] if "-" in given else sources


def _has_rows(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def sources_of(snapshot: Snapshot) -> Sources:
    """Format 1 recorded no flags, so there they are inferred from what the snapshot holds."""
    sources = decode(snapshot.read(SOURCES), Sources, snapshot.path(SOURCES))
    if not snapshot.self_contained:
        return sources
    hook_logs = (
        HookLog(path, first_line(snapshot.read(part)), None)
        for path, (part, _) in zip(sources.logs, snapshot.log_files(), strict=False)
        if is_hook_log(Path(path))
    )
    summary = snapshot.summary
    return replace(sources, skip_bad=summary.log.skipped > 0, evidence=summary.evidence > 0, hook_logs=tuple(hook_logs))


def is_hook_log(path: Path) -> bool:
    return path.name == FIRINGS and (path.parent.name == FOLDER or path.with_name(CONFIG).is_file())


def first_line(log: bytes) -> str:
    return sha256(BytesIO(log).readline())


def hook_log(log: LogSource) -> HookLog | None:
    """None for a log that another program wrote. A copy of the hook's log has the rules that its rows state."""
    path = log.path.resolve() if log.path else None
    at_home = path is not None and is_hook_log(path)
    if not at_home and log_identity(log.data) is None:
        return None
    rules = logged_private_paths(log.data)
    if path is not None:
        with suppress(InputError):  # It is read again, and any fault is told, before a row is sent.
            rules = tuple(dict.fromkeys((*(rules or ()), *(private_paths(path.parent) or ()))))
    return HookLog(str(path) if path else None, first_line(log.data), rules)


def moved(path: str, study_then: str, study: Path) -> Path:
    """Where a source is today. One that is gone is looked for where it lay in relation to the study."""
    if study_then and not os.path.exists(path):
        with suppress(ValueError):  # On Windows, two drives have no relative path.
            if (beside := (study.resolve() / os.path.relpath(path, study_then)).resolve()).exists():
                return beside
    return Path(path)


def hook_log_today(log: HookLog, sources: Sources, study: Path) -> Path | None:
    """The same log in the project that holds the study or the working folder, or else the file at its old path."""
    for data in filter(None, (hook_data(study.resolve()), hook_data(Path.cwd()))):
        with suppress(OSError), (data / FIRINGS).open("rb") as file:
            if sha256(file.readline()) == log.first_line:
                return (data / FIRINGS).resolve()
    return moved(log.path, sources.study, study) if log.path else None


def hook_data(start: Path) -> Path | None:
    """The data folder of the hooks that are installed in this folder or above it."""
    return next((folder / FOLDER for folder in (start, *start.parents) if os.path.isdir(folder / FOLDER)), None)


def hook_log_here(start: Path, *, needed: bool) -> Path | None:
    """The log of the hook that is installed in this folder or above it."""
    if (data := hook_data(start)) is None:
        return None
    if _has_rows(data / FIRINGS):
        return data / FIRINGS
    if needed:
        raise InputError(f"The hook in {data.parent} has logged no firing yet. See: census hook status")
    return None


def kept_opens(logs: Sequence[LogSource]) -> list[Path]:
    """The folders in which the hooks that wrote these logs keep each session's opens, and mark it as sensitive."""
    folders = (log.path.with_name(OPENS) for log in logs if log.path and is_hook_log(log.path.resolve()))
    return [folder for folder in folders if folder.is_dir()]


def kept_note_text(logs: Sequence[LogSource], note_hash: str) -> str | None:
    """The hook keeps each note's text beside its log, under the text's hash."""
    if not re.fullmatch("[0-9a-f]{64}", note_hash):
        return None
    for path in (log.path.parent / "notes" / note_hash for log in logs if log.path):
        if path.is_file() and sha256(data := path.read_bytes()) == note_hash:
            return as_the_agent_reads(data)
    return None


LAST_FREEZE = ".last-freeze.json"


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
    watched: dict[str, int] = {}
    """The skills, memory and instruction files that it read, each with `changed_at`."""


def changed_at(path: str) -> int:
    """Zero for a file that is not there."""
    return os.stat(path).st_ctime_ns if os.path.exists(path) else 0


def watched_files(supplied: Iterable[Supplied]) -> dict[str, int]:
    paths = (os.path.join(one.root or "", os.path.expanduser(file.path)) for one in supplied for file in one.files)
    return {path: changed_at(path) for path in paths}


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
