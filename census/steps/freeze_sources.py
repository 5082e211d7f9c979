"""Read the logs and transcripts of a freeze. What is stored already is not read or counted again."""

import os
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter

import msgspec
from msgspec.structs import astuple, replace

from census.inputs.logs.reader import read_log
from census.inputs.requests import FreezeRequest
from census.inputs.sources import ReadFile
from census.listener import Listener
from census.population.state import State
from census.population.union import unite
from frozen.errors import InputError
from frozen.events import Span, Transcript
from frozen.firings import Firing, LoggedRead, LogTally
from frozen.snapshot_writer import Packed, SnapshotWriter, pack
from frozen.snapshots import each_once, snapshots
from frozen.times import MINUTE, SECOND
from joins.clients.scan import Stamp, read_transcript, scanning, still_holds

_BY_TIME = attrgetter("time", "id")
_PROMPT_IN_KEY = 30
"""Few enough characters that a prompt which a log cut short still has them."""


@dataclass
class Logged:
    firings: list[Firing] = field(default_factory=list)
    reads: list[LoggedRead] = field(default_factory=list)
    tally: LogTally = field(default_factory=LogTally)
    copies: int = 0
    """Rows that were taken for firings of another log, from which they differ in the id or the time's precision."""


def frozen_firings(state: State, part: str) -> list[Firing]:
    """The logged firings in this part of the snapshots that are not excluded."""
    included = [snapshot for snapshot in snapshots(state.files) if snapshot.name not in state.protocol.exclude]
    firings = each_once(included, part, Firing)
    return list({firing.id: firing for firing in firings if firing.rebuilt_from is None}.values())


def read_logs(state: State, request: FreezeRequest, part: str) -> Logged:
    """The firings that the study has in `part` already keep their ids, and so their verdicts."""
    protocol, logged = state.protocol, Logged()
    logs = [
        read_log(log.data, log.name, protocol.log, protocol.timezone, skip_bad=request.skip_bad) for log in request.logs
    ]
    for log in logs:
        logged.reads += log.reads
        for remark in log.remarks:
            state.listener.note(remark)
    tallies = [astuple(log.tally) for log in logs if not log.reads]
    logged.tally = LogTally(*map(sum, zip(*tallies, strict=True)))

    known = frozen_firings(state, part) if tallies else []
    sources: list[Sequence[Firing]] = []
    by_log = [log.firings for log in logs]
    # The log that says most of each firing comes first, whatever the order in which they were named.
    for firings in sorted(by_log, key=_vagueness) if len(by_log) > 1 else by_log:
        originals = find_originals(firings, known)
        logged.copies += len(originals)
        sources.append([as_original(firing, originals.get(firing.id)) for firing in firings] if originals else firings)
        known += sources[-1]
    logged.firings = unite(sources)
    return logged


def _vagueness(firings: Sequence[Firing]) -> tuple[bool, bool, bool, str]:
    return (
        not any(firing.time % MINUTE for firing in firings),
        not any(firing.time % SECOND for firing in firings),
        all(firing.source_id is None for firing in firings),
        min((firing.id for firing in firings), default=""),
    )


def find_originals(firings: Sequence[Firing], known: Iterable[Firing]) -> dict[str, Firing]:
    """For the id of each firing that is a copy of a known one, that one. Each has at most one copy in a log."""
    unmatched = {firing.id: firing for firing in known}
    if not unmatched:
        return {}
    new = sorted((firing for firing in firings if unmatched.pop(firing.id, None) is None), key=_BY_TIME)
    candidates = sorted(unmatched.values(), key=_BY_TIME) if new else []
    originals = dict(_with_the_same_prompt(new, candidates)) if candidates else {}
    taken = {original.id for original in originals.values()}
    rest = (firing for firing in new if firing.id not in originals)
    return originals | dict(_at_the_same_time(rest, (firing for firing in candidates if firing.id not in taken)))


def _with_the_same_prompt(new: Iterable[Firing], known: Iterable[Firing]) -> Iterator[tuple[str, Firing]]:
    """Either time may have lost its precision."""

    def key(firing: Firing, shift: int = 0) -> object:
        return firing.session, firing.notes, _words(firing.prompt)[:_PROMPT_IN_KEY], (firing.time + shift) // MINUTE

    nearby: dict[object, list[Firing]] = {}
    for original in known:
        nearby.setdefault(key(original), []).append(original)
    for firing in new:
        # A time that was rounded up may be in the next minute.
        for candidates in (nearby.get(key(firing, shift), []) for shift in (0, -SECOND, SECOND)):
            if match := next((original for original in candidates if _is_copy(firing, original)), None):
                candidates.remove(match)
                yield firing.id, match
                break


def _at_the_same_time(new: Iterable[Firing], known: Iterable[Firing]) -> Iterator[tuple[str, Firing]]:
    """Where just one of the two has an id. A spreadsheet can spoil a prompt, as by saving it in another encoding."""
    alike: dict[object, list[Firing]] = {}
    for original in known:
        lacks_id = original.source_id is None
        alike.setdefault((original.session, original.notes, original.time, lacks_id), []).append(original)
    for firing in new:
        if candidates := alike.get((firing.session, firing.notes, firing.time, firing.source_id is not None)):
            yield firing.id, candidates.pop()


def _words(prompt: str) -> str:
    """A prompt without what a table's reader or writer may change: its white space, and how accents are coded."""
    return " ".join(unicodedata.normalize("NFC", prompt).split())


def _is_copy(firing: Firing, original: Firing) -> bool:
    if None not in (firing.source_id, original.source_id) and firing.source_id != original.source_id:
        return False
    if not (firing.cut or original.cut) and _words(firing.prompt) != _words(original.prompt):
        return False
    return firing.time in _coarser(original.time) or original.time in _coarser(firing.time)


def _coarser(time: int) -> tuple[int, ...]:
    return time, time - time % SECOND, round(time, -3), time - time % MINUTE


def as_original(firing: Firing, original: Firing | None) -> Firing:
    if original is None:
        return firing
    fuller = firing if original.cut and not firing.cut else original
    return replace(original, prompt=fuller.prompt, cut=fuller.cut, columns=firing.columns | original.columns)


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
    unread: dict[str, str] = field(default_factory=dict)
    """Each file that could not be read, with the reason."""


def spans_by_session(outlines: Iterable[Transcript]) -> dict[str, list[Span]]:
    spans: dict[str, list[Span]] = {}
    for span in (span for outline in outlines for span in outline.spans):
        spans.setdefault(span.session, []).append(span)
    return spans


def _read(path: str) -> Packed | InputError:
    try:
        return pack(read_transcript(path))
    except InputError as fault:
        return fault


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
    unread: dict[str, str] = {}
    for path in paths:
        try:
            stamps[path] = Stamp.of(path)
        except FileNotFoundError:  # The client deletes expired transcripts at any time.
            continue
        except OSError as error:
            unread[path] = f"Cannot read the transcript {path}: {error.strerror}."

    def outline(version: int | Transcript) -> Transcript:
        return writer.outlines[version].file if isinstance(version, int) else version

    versions = {
        path: before.version
        for path, stamp in stamps.items()
        if (before := known.get(path)) and _is_unchanged(path, stamp, before, outline(before.version))
    }
    changed = [path for path in stamps if path not in versions]

    def readable(wanted: Iterable[str], results: Iterable[Packed | InputError]) -> Iterator[Packed]:
        """A file that cannot be read is dropped from this freeze, and the next one tries it again."""
        for path, result in zip(wanted, results, strict=True):
            if isinstance(result, InputError):
                unread[path] = str(result)
                del stamps[path]
            else:
                yield result

    def store(results: Iterable[Packed | InputError]) -> Scanned:
        sessions, to_store = None, changed
        if request.choices.projects:
            packed = list(readable(changed, results))
            parsed = dict(zip((path for path in changed if path in stamps), packed, strict=True))
            versions.update((path, msgspec.json.decode(item.outline, type=Transcript)) for path, item in parsed.items())
            sessions = _in_projects(request, spans_by_session(map(outline, versions.values())))
            to_store = [p for p, v in versions.items() if not isinstance(v, int) and _holds_any(v, sessions)]
            results = (parsed.get(path) or _read(path) for path in to_store)
        elif left_out := [path for path, version in versions.items() if not isinstance(version, int)]:
            to_store, results = [*changed, *left_out], chain(results, map(_read, left_out))
        added = writer.add_transcripts(readable(to_store, results))
        versions.update(zip((path for path in to_store if path in stamps), added, strict=True))
        numbers = {
            path: version
            for path in stamps
            if isinstance(version := versions[path], int) and _holds_any(outline(version), sessions)
        }
        writer.hold_transcripts(numbers.values())
        elsewhere = {path: file for path, file in known.items() if path not in stamps and os.path.exists(path)}
        read = elsewhere | {path: ReadFile(stamp, versions[path]) for path, stamp in stamps.items()}
        return Scanned(numbers, [outline(number) for number in numbers.values()], read, sessions, unread)

    with scanning(changed, _read) as results, listener.task("Reading transcripts", len(changed)) as advance:
        yield lambda: store(_counted(results, advance))


def _counted(results: Iterable[Packed | InputError], advance: Callable[[int], None]) -> Iterator[Packed | InputError]:
    for result in results:
        advance(1)
        yield result


def _is_unchanged(path: str, stamp: Stamp, before: ReadFile, outline: Transcript) -> bool:
    """A file that was only copied or touched has another stamp, and the same bytes."""
    return stamp == before.stamp or (stamp.size == before.stamp.size and still_holds(path, outline))


def _holds_any(outline: Transcript, sessions: set[str] | None) -> bool:
    return sessions is None or any(span.session in sessions for span in outline.spans)


def _in_projects(request: FreezeRequest, spans: Mapping[str, Sequence[Span]]) -> set[str]:
    from joins.reminders.projects import sessions_in

    sessions: set[str] = set()
    for project in request.choices.projects:
        with suppress(InputError) if request.repeated else nullcontext():
            sessions |= sessions_in(project, spans)
    return sessions
