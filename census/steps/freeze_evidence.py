"""Gather the evidence of a freeze. A session that has not changed keeps the evidence that it has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from census.inputs.sources import LogSource, SessionEvidence, kept_note_text
from census.population.relatives import relatives
from census.steps.freeze_sources import Scanned
from frozen.firings import Evidence, Firing
from frozen.records import digest
from frozen.snapshot_writer import SnapshotWriter
from joins.clients.scan import read_transcripts
from joins.outcomes.evidence import gather, gather_turns
from joins.outcomes.rebuild import by_session
from joins.sessions.timelines import Timeline, timelines


def add_evidence(
    writer: SnapshotWriter,
    rows: Iterable[Firing],
    scanned: Scanned,
    sessions: Mapping[str, Timeline],
    logs: Sequence[LogSource],
    known: Mapping[str, SessionEvidence],
) -> dict[str, SessionEvidence]:
    """For rows that are not sensitive. Returns each session's lines, for the next freeze."""
    grouped, related = by_session(rows), relatives(sessions)
    files: dict[str, list[str]] = {}
    for path, outline in zip(scanned.numbers, scanned.outlines, strict=True):
        # A file of kept opens has no text, and would stand in for the transcript's fuller events.
        for span in outline.spans if outline.client != "kept" else ():
            files.setdefault(span.session, []).append(path)
    needs = {name: sorted({path for s in related.get(name, ()) for path in files.get(s, ())}) for name in grouped}
    folders = sorted(str(log.path.resolve().parent) for log in logs if log.path)
    inputs = {
        name: digest(([scanned.numbers[path] for path in needs[name]], group, folders), 32)
        for name, group in grouped.items()
    }
    unchanged = {name: known[name] for name in grouped if name in known and known[name].inputs == inputs[name]}
    changed = sorted(grouped.keys() - unchanged.keys())
    detailed = timelines(read_transcripts(sorted({path for name in changed for path in needs[name]}), detail=True))
    gathered = {name: list(_gather(grouped[name], detailed.get(name, Timeline()), logs)) for name in changed}
    stored = (line for session in unchanged.values() for line in session.lines)
    numbers = iter(writer.add_evidence([record for records in gathered.values() for record in records], stored))
    return unchanged | {
        name: SessionEvidence(inputs[name], tuple(next(numbers) for _ in records)) for name, records in gathered.items()
    }


def _gather(rows: Sequence[Firing], timeline: Timeline, logs: Sequence[LogSource]) -> Iterator[Evidence]:
    if rows[0].prompt_event is not None:
        return gather_turns(rows, timeline)
    return gather(rows, timeline, partial(kept_note_text, logs))
