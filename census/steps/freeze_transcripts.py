"""Read the transcripts of a freeze. A file that has not changed since the last freeze is not parsed again."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain

import msgspec

from census.inputs.last_freeze import ReadFile, Stamp
from census.inputs.requests import FreezeRequest
from census.listener import Listener
from frozen.errors import InputError
from frozen.events import Span, Transcript
from frozen.snapshot_writer import Packed, SnapshotWriter, pack
from joins.transcripts.scan import read_transcript, scanning, still_holds


@dataclass
class Scanned:
    numbers: dict[str, int] = field(default_factory=dict)
    """For each file that the snapshot holds, the number of its stored version."""
    outlines: list[Transcript] = field(default_factory=list)
    """Those files, without their events."""
    read: dict[str, ReadFile] = field(default_factory=dict)
    """What the next freeze is to know of every file."""
    sessions: set[str] | None = None
    """Those of the chosen projects; None where no project was chosen."""


def spans_by_session(outlines: Iterable[Transcript]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    for span in (span for outline in outlines for span in outline.spans):
        spans.setdefault(span.session, []).append(span)
    return spans


def _read(path: str) -> Packed:
    return pack(read_transcript(path))


@contextmanager
def scan(
    paths: Sequence[str],
    request: FreezeRequest,
    known: Mapping[str, ReadFile],
    writer: SnapshotWriter,
    listener: Listener,
) -> Iterator[Callable[[], Scanned]]:
    """Workers start on the files at once. Yields a function that stores what they read."""
    stamps: dict[str, Stamp] = {}
    for path in paths:
        with suppress(FileNotFoundError):  # The client deletes expired transcripts at any time.
            stamps[path] = Stamp.of(path)

    def outline(version: int | Transcript) -> Transcript:
        return writer.outlines[version].file if isinstance(version, int) else version

    versions = {
        path: before.version
        for path, stamp in stamps.items()
        if (before := known.get(path)) and _is_unchanged(path, stamp, before, outline(before.version))
    }
    changed = [path for path in stamps if path not in versions]

    def store(packed: Iterable[Packed]) -> Scanned:
        sessions, to_store = None, changed
        if request.projects:
            parsed = dict(zip(changed, packed, strict=True))
            versions.update((path, msgspec.json.decode(item.outline, type=Transcript)) for path, item in parsed.items())
            sessions = _in_projects(request, spans_by_session(map(outline, versions.values())))
            to_store = [p for p, v in versions.items() if not isinstance(v, int) and _holds_any(v, sessions)]
            packed = (parsed.get(path) or _read(path) for path in to_store)
        elif left_out := [path for path, version in versions.items() if not isinstance(version, int)]:
            to_store, packed = [*changed, *left_out], chain(packed, map(_read, left_out))
        versions.update(zip(to_store, writer.add_transcripts(packed), strict=True))
        numbers = {
            path: version
            for path in stamps
            if isinstance(version := versions[path], int) and _holds_any(outline(version), sessions)
        }
        writer.hold_transcripts(numbers.values())
        elsewhere = {path: file for path, file in known.items() if path not in stamps and os.path.exists(path)}
        read = elsewhere | {path: ReadFile(stamp, versions[path]) for path, stamp in stamps.items()}
        return Scanned(numbers, [outline(number) for number in numbers.values()], read, sessions)

    with scanning(changed, _read) as results, listener.task("Reading transcripts", len(changed)) as advance:
        yield lambda: store(_counted(results, advance))


def _counted(results: Iterable[Packed], advance: Callable[[int], None]) -> Iterator[Packed]:
    for result in results:
        advance(1)
        yield result


def _is_unchanged(path: str, stamp: Stamp, before: ReadFile, outline: Transcript) -> bool:
    """A file that was only copied or touched has another stamp, and the same bytes."""
    return stamp == before.stamp or (stamp.size == before.stamp.size and still_holds(path, outline))


def _holds_any(outline: Transcript, sessions: set[str] | None) -> bool:
    return sessions is None or any(span.session in sessions for span in outline.spans)


def _in_projects(request: FreezeRequest, spans: Mapping[str, Sequence[Span]]) -> set[str]:
    from joins.catalogue.projects import sessions_in

    sessions: set[str] = set()
    for project in request.projects:
        with suppress(InputError) if request.repeated else nullcontext():
            sessions |= sessions_in(project, spans)
    return sessions
