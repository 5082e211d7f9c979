"""A snapshot: what one freeze was given, read back from either stored format.

In format 1 a snapshot's files hold all of it. In format 2 they hold what was new; see `frozen.facts`.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter

import msgspec

from frozen.catalogue import Supplied
from frozen.errors import InputError
from frozen.events import Span, Transcript
from frozen.facts import (
    CONTENTS,
    EVIDENCE,
    FIRINGS,
    HOOK_FIRINGS,
    IDS,
    NOTES,
    OUTLINES,
    READS,
    TRANSCRIPTS,
    Addition,
    Facts,
    Runs,
    SnapshotContents,
    merged,
    numbers_in,
)
from frozen.firings import Evidence, Firing, LoggedRead, LogTally
from frozen.ledger import Entry, Stored
from frozen.packing import Unpacker
from frozen.records import Record, T, decode, decode_lines, share
from frozen.store import Files

SOURCES = "sources.json"
SUMS = "SHA256SUMS"
LOG_PREFIX = "log-"


class Summary(Record, frozen=True):
    """What a freeze found. It is text-free, and stands in the ledger."""

    log: LogTally = LogTally()
    """Where the rows of the logs went."""
    rebuilt: int = 0
    """Rows that were made from the transcripts: a hook's firings, or a catalogue study's prompts."""
    unrebuildable: dict[str, int] = {}
    """Prompts by client version, where the client did not store the hook's text."""
    promptless: int = 0
    """Outputs of a hook whose prompt is not in the transcript."""
    transcripts: int = 0
    """Files that were read as transcripts."""
    unrecognised: int = 0
    """Files in no known format."""
    damage: dict[str, int] = {}
    """Counts by kind of damage to the transcripts."""
    unknown_rows: int = 0
    """Transcript rows of types that the reader does not know."""
    logged_reads: int = 0
    """Rows of fscars' read log."""
    evidence: int = 0
    """Rows for which evidence was frozen."""
    sensitive_sessions: int = 0
    """Sessions that the hook marked as sensitive."""
    catalogue: bool = False
    """Its rows are human prompts, and not a hook's firings."""
    hook_firings: int = 0
    """In a catalogue study: the logged firings that are stored beside the rows. `log` does not count them."""
    unmarked_machine_prompts: int = 0
    """Prompts in the transcripts that no person sent, though their text does not show it."""
    other_projects: int = 0
    """Logged firings that `--project` left out. `log` does not count them."""
    first_frozen: str = ""
    """For a snapshot that was taken from another study: when that study froze it."""


_PROBLEMS = {
    "skipped": "broken log rows skipped",
    "torn": "torn last lines set aside",
    "promptless": "hook outputs that cannot be rebuilt, as their prompt is not in the transcript",
    "other_projects": "logged firings left out, as no transcript puts their session in the chosen project",
    "unrecognised": "files in no known format",
    "unknown_rows": "transcript rows of unknown types",
    "damage": "transcript damage ({})",
    "unrebuildable": "prompts that cannot be rebuilt, as client {} stored no hook text",
}


def problems_of(summary: Summary) -> dict[str, int]:
    """Counts of whatever a freeze could not take as it came, by a code such as `skipped` or `damage:KIND`."""
    counts = {
        "skipped": summary.log.skipped,
        "torn": summary.log.torn,
        "promptless": summary.promptless,
        "other_projects": summary.other_projects,
        "unrecognised": summary.unrecognised,
        "unknown_rows": summary.unknown_rows,
        **{f"damage:{kind}": count for kind, count in sorted(summary.damage.items())},
        **{f"unrebuildable:{version}": count for version, count in sorted(summary.unrebuildable.items())},
    }
    return {code: count for code, count in counts.items() if count}


def describe_problems(counts: Mapping[str, int]) -> list[str]:
    coded = ((*code.partition(":"), count) for code, count in counts.items())
    return [f"{_PROBLEMS[kind].format(detail)}: {int(count):,}" for kind, _, detail, count in coded]


def findings_of(summary: Summary) -> list[str]:
    return describe_problems(problems_of(summary))


def checksums(files: Mapping[str, Stored]) -> bytes:
    """In the form that `sha256sum -c` accepts."""
    return "".join(f"{files[name].sha256}  {name}\n" for name in sorted(files)).encode()


class Snapshot:
    """Each method reads its files anew, and checks them against the ledger."""

    def __init__(self, files: Files, entry: Entry, facts: Facts) -> None:
        self.files = files
        self.entry = entry
        self.facts = facts
        """The numbered lines of the whole study."""
        self.name = entry.subject
        self.summary = msgspec.convert(entry.facts, Summary)
        self.hash = entry.outputs[self.path(SUMS)].sha256
        self.self_contained = entry.format == 1
        """It is in format 1."""

    def path(self, part: str) -> str:
        return f"frozen/{self.name}/{part}"

    def read(self, part: str) -> bytes:
        return self.files.read(self.path(part))

    @cached_property
    def contents(self) -> SnapshotContents:
        return decode(self.read(CONTENTS), SnapshotContents, self.path(CONTENTS))

    def holds(self, part: str) -> Runs:
        """The numbers of its lines of this part. A snapshot in format 1 has none."""
        runs = () if self.self_contained else self.contents.holds.get(part, ())
        count = self.facts.count(part) if runs else 0
        if not all(0 <= start < stop <= count for start, stop in runs) or sum(b - a for a, b in runs) > count:
            raise InputError(f"{self.path(CONTENTS)} lists lines of {part} that no snapshot has. Restore the study.")
        return runs

    def whole_file(self, part: str, kind: type[T]) -> list[T]:
        """The records of a part in format 1; none in format 2."""
        return decode_lines(self.read(part), kind, self.path(part)) if self.self_contained else []

    def ids(self) -> list[str]:
        """Of its rows, in ascending order."""
        if self.self_contained:
            return self.read(IDS).decode().split()
        return sorted(row for start, stop in self.holds(FIRINGS) for row in self.facts.ids[start:stop])

    def firings(self) -> list[Firing]:
        """Its rows, in the order of their ids."""
        return sorted(each_once([self], FIRINGS, Firing), key=attrgetter("id"))

    def hook_firings(self) -> list[Firing]:
        return list(each_once([self], HOOK_FIRINGS, Firing))

    def logged_reads(self) -> list[LoggedRead]:
        return list(each_once([self], READS, LoggedRead))

    def transcripts(self) -> list[Transcript]:
        return transcripts_of([self])

    def evidence(self) -> list[Evidence]:
        return list(evidence_of([self]))

    def supplied(self) -> list[Supplied]:
        return supplied_by_snapshot([self])[0]

    def log_files(self) -> list[tuple[str, str]]:
        """For each log in order: the name of its file in the snapshot, and the SHA-256 of the whole log."""
        if not self.self_contained:
            return [(log.file, log.sha256) for log in self.contents.logs]
        parts = ((name.removeprefix(self.path("")), stored) for name, stored in self.entry.outputs.items())
        logs = [(part, stored.sha256) for part, stored in parts if part.startswith(LOG_PREFIX)]
        return sorted(logs, key=lambda log: int(log[0].removeprefix(LOG_PREFIX).partition(".")[0]))

    def logs(self) -> list[bytes]:
        """Each log exactly as it was given."""
        if self.self_contained:
            return [self.read(part) for part, _ in self.log_files()]
        stored = b"".join(self.facts.log_files()) if self.contents.logs else b""
        return [b"".join(stored[start:stop] for start, stop in log.runs) for log in self.contents.logs]


def snapshots(files: Files) -> list[Snapshot]:
    """In the order of the ledger."""
    facts = Facts(lambda: [Addition(s.path(""), s.contents, s.read) for s in frozen if not s.self_contained])
    frozen: list[Snapshot] = [Snapshot(files, entry, facts) for entry in files.entries if entry.step == "freeze"]
    return frozen


def held_by(frozen: Sequence[Snapshot], part: str) -> Runs:
    return merged(run for snapshot in frozen for run in snapshot.holds(part))


def _numbered(frozen: Sequence[Snapshot], part: str, kind: type[T]) -> Iterator[tuple[int, T]]:
    return frozen[0].facts.records(part, kind, runs) if (runs := held_by(frozen, part)) else iter(())


def each_once(frozen: Sequence[Snapshot], part: str, kind: type[T]) -> Iterator[T]:
    """The records that these snapshots of one study hold. A line that several of them hold is read once."""
    for snapshot in frozen:
        yield from snapshot.whole_file(part, kind)
    yield from (record for _, record in _numbered(frozen, part, kind))


def firings_by_snapshot(frozen: Sequence[Snapshot], part: str = FIRINGS) -> list[list[Firing]]:
    """Each snapshot's firings. One that holds nothing but what the next one holds, as on most days, is left out."""
    sources = [snapshot.whole_file(part, Firing) for snapshot in frozen if snapshot.self_contained]
    runs = [snapshot.holds(part) for snapshot in frozen if not snapshot.self_contained]
    stored = dict(_numbered(frozen, part, Firing))
    for own, following in zip(runs, [*runs[1:], ()], strict=False):
        if merged((*own, *following)) != following:
            sources.append([stored[number] for number in numbers_in(own) if number in stored])
    for source in sources:
        share(source, "id", "session", "notes", "columns")
    return sources


def supplied_by_snapshot(frozen: Sequence[Snapshot]) -> list[list[Supplied]]:
    """What each freeze read from the disk, in its order. A place that had not changed is one shared object."""
    unpacker = Unpacker(frozen[0].facts) if frozen else None
    stored = {number: unpacker.supplied(one) for number, one in _numbered(frozen, NOTES, Supplied) if unpacker}
    return [[stored[number] for number in numbers_in(snapshot.holds(NOTES))] for snapshot in frozen]


def evidence_of(frozen: Sequence[Snapshot]) -> Iterator[Evidence]:
    for snapshot in frozen:
        yield from snapshot.whole_file(EVIDENCE, Evidence)
    if frozen:
        unpacker = Unpacker(frozen[0].facts)
        yield from (unpacker.evidence(record) for _, record in _numbered(frozen, EVIDENCE, Evidence))


def transcripts_of(frozen: Sequence[Snapshot]) -> list[Transcript]:
    """Each version of a file once, as the newest rules read it; and of a file that only grew, its last version."""
    best: dict[tuple[str, str], Transcript] = {}

    def offer(files: Sequence[Transcript]) -> None:
        for file in files:
            if file.reader_rules >= best.get((file.content_hash, file.source), file).reader_rules:
                best[file.content_hash, file.source] = file

    for snapshot in frozen:
        offer(snapshot.whole_file(TRANSCRIPTS, Transcript))
    if runs := held_by(frozen, OUTLINES):
        unpacker = Unpacker(frozen[0].facts)
        offer(unpacker.transcripts(unpacker.newest(numbers_in(runs))))
    return list(best.values())


class _Outlined(Record, frozen=True):
    """Reads a transcript of format 1 and passes over its events."""

    spans: tuple[Span, ...] = ()


def spans_by_snapshot(frozen: Sequence[Snapshot]) -> Iterator[tuple[Snapshot, list[Span]]]:
    """What each snapshot's transcripts hold of each session. No event is decoded."""
    outlines = Unpacker(frozen[0].facts).outlines if held_by(frozen, OUTLINES) else {}
    for snapshot in frozen:
        numbered = (outlines[number].file for number in numbers_in(snapshot.holds(OUTLINES)) if number in outlines)
        whole = snapshot.whole_file(TRANSCRIPTS, _Outlined)
        yield snapshot, [span for files in (whole, numbered) for file in files for span in file.spans]
