"""Leave the sessions that have no row out of a bundle with text, in a way that a reader can check.

A line that is left out is left blank, so the others keep their numbers. In format 2 each line has its own hash in the
snapshot's index, which also says which sessions it tells of. Format 1 has only one hash for all sessions.
"""

from collections.abc import Sequence, Set
from itertools import compress

from census.verifying.bundles import EXCERPTS, Bundle
from census.verifying.findings import Verification
from frozen.catalogue import Supplied
from frozen.design import recorded_design
from frozen.events import Transcript
from frozen.facts import (
    EVIDENCE,
    FIRINGS,
    INDEXED,
    NOTES,
    OUTLINES,
    READS,
    TEXTS,
    TRANSCRIPTS,
    line_hash,
    session_tag,
)
from frozen.firings import Evidence, Firing, LoggedRead
from frozen.packing import Unpacker
from frozen.snapshots import Snapshot, each_once, snapshots

_LEFT_OUT = "each line of the excerpts, and that no session with a row was left out of them"


class Excerpts:
    """The lines of a study's snapshots that tell of some sessions."""

    def __init__(self, frozen: Sequence[Snapshot], sessions: Set[str]) -> None:
        self.files: dict[str, bytes] = {}
        """Each file that has a line left out, by its name in the study."""
        self.transcripts: list[Transcript] = []
        """All that stay, whole."""
        for snapshot in (snapshot for snapshot in frozen if snapshot.self_contained):
            self._cut_format_1(snapshot, sessions)
        facts, unpacker = frozen[0].facts, Unpacker(frozen[0].facts)
        tags = set(map(session_tag, sessions))
        wanted = {
            part: {number for number, line in enumerate(lines) if not tags.isdisjoint(line.sessions)}
            for part, lines in facts.index.items()
        }
        wanted[OUTLINES] = wanted[TRANSCRIPTS] = unpacker.with_bases(wanted[OUTLINES])
        self.transcripts += unpacker.transcripts(unpacker.newest(wanted[OUTLINES]))
        self.supplied = [unpacker.supplied(notes) for _, notes in facts.records(NOTES, Supplied)]
        for _, record in facts.records(EVIDENCE, Evidence):
            unpacker.evidence(record)  # All evidence is of rows, so the texts that it uses stay.
        wanted[TEXTS] = {number for number, line in enumerate(facts.index[TEXTS]) if line.hash in unpacker.used}
        for part in INDEXED:
            for addition, numbers in facts.files(part):
                self._cut(addition.folder + part, addition.read(part), [number in wanted[part] for number in numbers])

    def _cut_format_1(self, snapshot: Snapshot, sessions: Set[str]) -> None:
        files = snapshot.whole_file(TRANSCRIPTS, Transcript)
        stays = [any(span.session in sessions for span in file.spans) for file in files]
        self.transcripts += compress(files, stays)
        self._cut(snapshot.path(TRANSCRIPTS), snapshot.read(TRANSCRIPTS), stays)
        reads = snapshot.whole_file(READS, LoggedRead)
        self._cut(snapshot.path(READS), snapshot.read(READS), [read.session in sessions for read in reads])

    def _cut(self, name: str, data: bytes, stays: Sequence[bool]) -> None:
        if not all(stays):
            lines = zip(data.split(b"\n")[:-1], stays, strict=True)
            self.files[name] = b"".join(line + b"\n" if stay else b"\n" for line, stay in lines)


def check_excerpts(bundle: Bundle, verification: Verification) -> None:
    """Each line that is there must be the frozen one, and no line may be blank that tells of a row's session."""
    frozen = snapshots(bundle)
    for snapshot in (snapshot for snapshot in frozen if snapshot.self_contained):
        for name in sorted(bundle.excerpts & snapshot.entry.outputs.keys()):
            verification.require(bundle.entries[-1].format > 1, EXCERPTS + name, "its version made none")
            why = "format 1 has one hash for all sessions, and those with no row were left out"
            verification.cannot_check(f"the events of the snapshot {snapshot.name} against the ledger", why)
    excluded = design.exclude if (design := recorded_design(bundle.entries)) else ()
    rows = each_once([snapshot for snapshot in frozen if snapshot.name not in excluded], FIRINGS, Firing)
    tags, facts = set(map(session_tag, {row.session for row in rows})), frozen[0].facts
    for part in INDEXED:
        for addition, numbers in facts.files(part):
            if (name := addition.folder + part) in bundle.excerpts:
                present = dict(facts.lines(part, ((numbers.start, numbers.stop),)))
                index = {number: facts.index[part][number] for number in numbers}
                genuine = all(line_hash(line) == index[number].hash for number, line in present.items())
                verification.require(genuine, EXCERPTS + name, "a line is not the one that was frozen")
                whole = all(number in present or tags.isdisjoint(line.sessions) for number, line in index.items())
                verification.require(whole, EXCERPTS + name, "it leaves out a session that has a row")
                if _LEFT_OUT not in verification.checked:
                    verification.checked.append(_LEFT_OUT)
