"""Write a snapshot in format 2, storing only the lines that no earlier snapshot has."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from frozen.catalogue import Supplied
from frozen.events import Transcript
from frozen.facts import (
    CONTENTS,
    EVIDENCE,
    FIRINGS,
    HOOK_FIRINGS,
    IDS,
    INDEX,
    INDEXED,
    NOTES,
    OUTLINES,
    READS,
    TEXTS,
    TRANSCRIPTS,
    Addition,
    Facts,
    IndexedLine,
    LineIndex,
    LogCopy,
    Runs,
    SnapshotContents,
    arrange,
    arrange_bytes,
    line_hash,
    runs_of,
    session_tag,
)
from frozen.firings import Evidence, Firing, LoggedRead
from frozen.ledger import Stored
from frozen.packing import Outline, Packer, StoredEvents, Unpacker
from frozen.records import FORMAT, digest, encode, sha256
from frozen.snapshots import LOG_PREFIX, SOURCES, SUMS, Summary, checksums, snapshots
from frozen.store import Store

_LINES_AT_ONCE = 4096


class Packed(NamedTuple):
    """A transcript in the bytes that are stored, which cost little to send from a worker."""

    outline: bytes
    events: bytes
    texts: dict[str, bytes]


def pack(transcript: Transcript) -> Packed:
    packer = Packer()
    events = encode(packer.events(transcript.events))
    return Packed(encode(replace(transcript, events=())), events, packer.texts)


def _version(file: Transcript) -> tuple[str, str, int]:
    return file.source, file.content_hash, file.reader_rules


def _lineage(file: Transcript) -> tuple[str, tuple[str, ...]]:
    """What the versions of one growing file have in common."""
    return file.source, tuple(span.session for span in file.spans[:1])


class SnapshotWriter:
    """Add each kind of fact in one call, then `commit`. Until then everything is only staged."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self.name, self._folder = store, name, f"frozen/{name}/"
        self.earlier = snapshots(store)
        numbered = [snapshot for snapshot in self.earlier if not snapshot.self_contained]
        self._after = numbered[-1].hash if numbered else ""
        self._facts = numbered[0].facts if numbered else Facts(list)
        self._files: dict[str, Stored] = {}
        self._adds: dict[str, int] = {}
        self._holds: dict[str, Runs] = {}
        self._index: LineIndex = defaultdict(list)
        self._logs: list[LogCopy] = []
        self._packer = Packer()
        self.outlines = Unpacker(self._facts).outlines
        """Every stored version of a transcript by its number, with those that this snapshot adds."""
        self._versions = {_version(outline.file): number for number, outline in self.outlines.items()}
        self._decode_outline = msgspec.json.Decoder(Transcript).decode

    def _stage(self, part: str, chunks: Iterable[bytes]) -> None:
        self._files[part] = self._store.stage(self._folder + part, chunks)

    def _append(self, part: str, lines: Sequence[bytes], sessions: Iterable[Iterable[str]] | None = None) -> None:
        if lines:
            self._stage(part, _in_chunks(lines))
            self._adds[part] = len(lines)
        if part in INDEXED:
            self._index[part] = list(map(_indexed, lines, sessions or [()] * len(lines)))

    def _number(self, part: str, lines: Iterable[bytes]) -> tuple[list[int], dict[int, bytes]]:
        """Each line's number; and the lines that are new, by their position among those given."""
        known = {line: number for number, line in self._facts.lines(part)}
        first, numbers, new = self._facts.count(part), [], dict[int, bytes]()
        for position, line in enumerate(lines):
            if (number := known.get(line)) is None:
                number = known[line] = first + len(new)
                new[position] = line
            numbers.append(number)
        return numbers, new

    def _hold(self, part: str, numbers: Iterable[int]) -> None:
        if runs := runs_of(sorted(set(numbers))):
            self._holds[part] = runs

    def add_logs(self, logs: Sequence[tuple[str, bytes]]) -> None:
        """Each is the ending of its file's name, and its bytes."""
        stored = self._facts.log_files() if logs else []
        for number, (suffix, data) in enumerate(logs, 1):
            new, runs = arrange_bytes(stored, data)
            self._logs.append(LogCopy(sha256(data), f"{LOG_PREFIX}{number}{suffix}", runs))
            stored.append(new)
            if new:
                self._stage(self._logs[-1].file, [new])

    def add_rows(self, rows: Sequence[Firing]) -> None:
        """They are stored in the order of their ids, since a bundle's list of ids must not show their order in time.

        They are encoded before they are sorted, which is twice as quick: that is the order in which they lie in memory.
        """
        ids, lines = [row.id for row in rows], list(map(encode, rows))
        order = sorted(range(len(ids)), key=ids.__getitem__)
        numbers: Sequence[int] = range(len(order))
        if self._facts.count(FIRINGS):
            numbers, new = self._number(FIRINGS, map(lines.__getitem__, order))
            order = [order[position] for position in new]
        self._append(FIRINGS, [lines[at] for at in order])
        self._hold(FIRINGS, numbers)
        self._stage(IDS, _in_chunks([ids[at].encode() for at in order]))

    def add_hook_firings(self, firings: Sequence[Firing]) -> None:
        self._add_by_session(HOOK_FIRINGS, sorted(firings, key=lambda firing: firing.id))

    def add_reads(self, reads: Sequence[LoggedRead]) -> None:
        self._add_by_session(READS, reads)

    def _add_by_session(self, part: str, records: Sequence[Firing] | Sequence[LoggedRead]) -> None:
        numbers, new = self._number(part, map(encode, records)) if records else ([], {})
        self._append(part, list(new.values()), [[records[position].session] for position in new])
        self._hold(part, numbers)

    def add_supplied(self, supplied: Sequence[Supplied]) -> None:
        if supplied:
            numbers, new = self._number(NOTES, (encode(self._packer.supplied(notes)) for notes in supplied))
            self._append(NOTES, list(new.values()))
            self._holds[NOTES] = runs_of(dict.fromkeys(numbers))

    def add_evidence(self, evidence: Sequence[Evidence], stored: Iterable[int] = ()) -> list[int]:
        """`stored` numbers lines that the snapshot holds as well. Returns the number of each new record's line."""
        lines = (encode(self._packer.evidence(record)) for record in evidence)
        numbers, new = self._number(EVIDENCE, lines) if evidence else ([], {})
        self._append(EVIDENCE, list(new.values()))
        self._hold(EVIDENCE, [*numbers, *stored])
        return numbers

    def number_of(self, file: Transcript) -> int | None:
        """The number under which this version of a file is stored, if it is."""
        return self._versions.get(_version(file))

    def add_transcripts(self, packed: Iterable[Packed]) -> list[int]:
        """Store the versions that are new, with their events going straight to the disk. Returns each one's number.

        `hold_transcripts` then says which versions the snapshot holds.
        """
        first, numbers = len(self.outlines), []
        bases = {_lineage(outline.file): number for number, outline in self.outlines.items()}
        # Many files can have their earlier versions in one large snapshot, which is then read once.
        earlier = Unpacker(Facts(lambda: self._facts.additions, keep_lines=True))

        def lines() -> Iterator[bytes]:
            for item in packed:
                file = self._decode_outline(item.outline)
                if (number := self.number_of(file)) is None:
                    number = self._versions[_version(file)] = len(self.outlines)
                    self._packer.texts |= item.texts
                    self.outlines[number], line = _as_growth(file, item.events, bases.get(_lineage(file)), earlier)
                    self._index[TRANSCRIPTS].append(_indexed(line, (span.session for span in file.spans)))
                    yield from (line, b"\n")
                numbers.append(number)

        stream = lines()
        if (line := next(stream, None)) is not None:
            self._stage(TRANSCRIPTS, chain([line], stream))
        new = [self.outlines[number] for number in range(first, len(self.outlines))]
        self._adds[TRANSCRIPTS] = len(new)
        self._append(OUTLINES, list(map(encode, new)), [[span.session for span in o.file.spans] for o in new])
        return numbers

    def hold_transcripts(self, numbers: Iterable[int]) -> None:
        self._hold(OUTLINES, numbers)

    def transcripts(self, numbers: Sequence[int]) -> list[Transcript]:
        """These versions whole, whether they are stored or only staged."""
        texts = list(self._packer.texts.values())

        def read(part: str) -> bytes:
            return b"".join(t + b"\n" for t in texts) if part == TEXTS else self._store.staged(self._folder + part)

        own = Addition(self._folder, SnapshotContents(FORMAT, "", self._adds | {TEXTS: len(texts)}), read)
        return Unpacker(Facts(partial(list, [*self._facts.additions, own]))).transcripts(numbers)

    def content(self, *more: object) -> str:
        """A hash that is the same for two snapshots that hold the same facts."""
        return digest((self._holds, sorted(log.sha256 for log in self._logs), more))

    def commit(self, summary: Summary, sources: bytes, content: str) -> None:
        known = {line.hash for line in self._facts.index[TEXTS]} if self._packer.texts else set()
        self._append(TEXTS, [line for name, line in self._packer.texts.items() if name not in known])
        if index := {part: lines for part, lines in self._index.items() if lines}:
            self._stage(INDEX, [encode(index), b"\n"])
        adds = {part: count for part, count in self._adds.items() if count}
        self._stage(
            CONTENTS, [encode(SnapshotContents(FORMAT, self._after, adds, self._holds, tuple(self._logs))), b"\n"]
        )
        self._stage(SOURCES, [sources])
        outputs: dict[str, bytes | Stored] = {self._folder + part: stored for part, stored in self._files.items()}
        outputs[self._folder + SUMS] = checksums(self._files)
        self._store.commit("freeze", self.name, files=outputs, inputs={"content": content}, facts=summary)


def _in_chunks(lines: Sequence[bytes]) -> Iterator[bytes]:
    for start in range(0, len(lines), _LINES_AT_ONCE):
        yield b"\n".join([*lines[start : start + _LINES_AT_ONCE], b""])


def _indexed(line: bytes, sessions: Iterable[str]) -> IndexedLine:
    return IndexedLine(line_hash(line), tuple(sorted({session_tag(session) for session in sessions})))


def _as_growth(file: Transcript, line: bytes, base: int | None, earlier: Unpacker) -> tuple[Outline, bytes]:
    """The outline and the line of events that store a file by what it adds to its `base`."""
    if base is None:
        return Outline(file), line
    stored = msgspec.json.decode(line, type=StoredEvents)
    old = Packer().events(earlier.transcripts([base])[0].events)
    added, order = arrange(_comparable(old), _comparable(stored))
    listings = dict(stored.skills)
    skills = tuple((place, listings[position]) for place, position in enumerate(added) if position in listings)
    has_all = {event.id for event in old.events} <= {event.id for event in stored.events}
    replaces = has_all and _covers(file, earlier.outlines[base].file)
    return Outline(file, base, order, replaces), encode(StoredEvents(tuple(stored.events[at] for at in added), skills))


def _covers(file: Transcript, base: Transcript) -> bool:
    return file.reader_rules >= base.reader_rules and all(
        any(
            new.session == old.session and new.last >= old.last and new.sensitive >= old.sensitive for new in file.spans
        )
        for old in base.spans
    )


def _comparable(stored: StoredEvents) -> list[bytes]:
    listings = dict(stored.skills)
    return [encode(event) + listings.get(at, "").encode() for at, event in enumerate(stored.events)]
