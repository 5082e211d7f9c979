"""The files of a snapshot, and reading them back."""

from collections.abc import Mapping

import msgspec

from frozen.events import Transcript
from frozen.firings import Evidence, Firing, LoggedRead, LogTally
from frozen.ledger import Entry, Stored
from frozen.records import Record, T, decode_lines
from frozen.store import Files

FIRINGS = "firings.jsonl"
TRANSCRIPTS = "transcripts.jsonl"
READS = "reads.jsonl"
EVIDENCE = "evidence.jsonl"
SOURCES = "sources.json"
IDS = "ids.txt"
"""The one text-free file, by which a bundle shows that no frozen row was left out."""
SUMS = "SHA256SUMS"


class Summary(Record, frozen=True):
    """What a freeze found. It is text-free, and stands in the ledger."""

    log: LogTally = LogTally()
    rebuilt: int = 0
    unrebuildable: dict[str, int] = {}
    """Prompts by client version, where the client did not store the hook's text."""
    promptless: int = 0
    transcripts: int = 0
    unrecognised: int = 0
    """Files in no known format."""
    damage: dict[str, int] = {}
    unknown_rows: int = 0
    logged_reads: int = 0
    evidence: int = 0
    sensitive_sessions: int = 0
    catalogue: bool = False
    """Its rows are human prompts, and not a hook's firings."""


def findings_of(summary: Summary) -> list[str]:
    """Whatever a freeze could not take as it came."""
    counts = {
        "broken log rows skipped": summary.log.skipped,
        "torn last lines set aside": summary.log.torn,
        "hook outputs that cannot be rebuilt, as their prompt is not in the transcript": summary.promptless,
        "files in no known format": summary.unrecognised,
        "transcript rows of unknown types": summary.unknown_rows,
        **{f"transcript damage ({kind})": count for kind, count in sorted(summary.damage.items())},
        **{
            f"prompts that cannot be rebuilt, as client {version} stored no hook text": count
            for version, count in sorted(summary.unrebuildable.items())
        },
    }
    return [f"{what}: {count:,}" for what, count in counts.items() if count]


def checksums(files: Mapping[str, Stored]) -> bytes:
    """In the form that `sha256sum -c` accepts."""
    return "".join(f"{files[name].sha256}  {name}\n" for name in sorted(files)).encode()


class Snapshot:
    def __init__(self, files: Files, entry: Entry) -> None:
        self._files = files
        self.entry = entry
        self.name = entry.subject
        self.summary = msgspec.convert(entry.facts, Summary)
        self.hash = entry.outputs[self.path(SUMS)].sha256

    def path(self, part: str) -> str:
        return f"frozen/{self.name}/{part}"

    def read(self, part: str) -> bytes:
        return self._files.read(self.path(part))

    def _lines(self, part: str, kind: type[T]) -> list[T]:
        return decode_lines(self.read(part), kind, self.path(part))

    def ids(self) -> list[str]:
        return self.read(IDS).decode().split()

    def firings(self) -> list[Firing]:
        return self._lines(FIRINGS, Firing)

    def transcripts(self) -> list[Transcript]:
        return self._lines(TRANSCRIPTS, Transcript)

    def logged_reads(self) -> list[LoggedRead]:
        return self._lines(READS, LoggedRead)

    def evidence(self) -> list[Evidence]:
        return self._lines(EVIDENCE, Evidence)


def snapshots(files: Files) -> list[Snapshot]:
    return [Snapshot(files, entry) for entry in files.entries if entry.step == "freeze"]
