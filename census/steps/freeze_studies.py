"""Take in the snapshots of other studies, as from another machine. Their verdicts and labels stay where they are."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from census.inputs.requests import FreezeRequest
from census.inputs.sources import Sources, known_suffix, sources_of
from census.population.state import State
from census.population.union import Population, unite
from census.protocol.file import parse_protocol
from census.protocol.keys import PROTOCOL
from census.steps.freeze import Frozen, commit_unless_frozen, refuse_mixing, take_sources, tell
from census.steps.freeze_sources import as_original, find_originals, frozen_firings
from frozen.errors import CensusError, InputError, NewerFormat
from frozen.events import Transcript
from frozen.facts import FIRINGS, HOOK_FIRINGS, OUTLINES, numbers_in
from frozen.files import checked_name, read_input
from frozen.firings import Firing
from frozen.packing import Unpacker
from frozen.records import FORMAT
from frozen.snapshot_writer import SnapshotWriter, pack
from frozen.snapshots import Snapshot, Summary, firings_by_snapshot, held_by, snapshots
from frozen.store import Store


def take(state: State, store: Store, request: FreezeRequest) -> Frozen:
    """Other studies' snapshots first, and then a snapshot of the logs, transcripts and notes."""
    if not request.studies:
        return take_sources(state, store, request)
    if not (request.logs or request.places):
        return take_studies(state, store, request)
    skipped = []
    try:
        take_studies(state, store, request)
    except InputError as fault:
        if not request.repeated:
            raise
        skipped.append(str(fault))
    return take_sources(state, store, request, skipped)


def take_studies(state: State, store: Store, request: FreezeRequest) -> Frozen:
    """Every study is checked before anything is written. A snapshot that is here already is not taken twice."""
    others = [_opened(path, store) for path in request.studies]
    for _, other in others:
        refuse_mixing(snapshots(store) or others[0][1].population.snapshots, catalogue=other.of_catalogue)
    names: dict[str, bool] = {}
    for path, other in others:
        originals = _originals(state, other)
        for snapshot in other.population.snapshots:
            name, new = _take(store, snapshot, path, other.population, request.name, originals)
            names[name] = names.get(name, False) or new
        if excluded := other.protocol.exclude:
            state.listener.note(f"Left out, as {path} excludes them: {', '.join(excluded)}.")
    if any(names.values()) and any(other.passes for _, other in others):
        state.listener.note("Verdicts and labels are not taken in. To combine judged studies: census pool")
    taken = [snapshot for snapshot in snapshots(store) if snapshot.name in names]
    rows, outlines = unite(firings_by_snapshot(taken)), list(_outlines(taken))
    summary = Summary(transcripts=len(outlines), catalogue=state.of_catalogue)
    cut = sum(row.cut for _, other in others for row in other.population.firings)
    return tell(state, ", ".join(names), summary, rows, outlines, new=any(names.values()), cut=cut)


def _opened(path: Path, store: Store) -> tuple[Path, State]:
    if path.resolve() == store.root.resolve():
        raise InputError(f"{path} is this study itself. Name another study, or add --study with a new folder.")
    files = Store(path)
    try:
        files.load()
        other = State(files, parse_protocol(read_input(path / PROTOCOL, "protocol"), str(path / PROTOCOL)))
        for name in (name for snapshot in other.population.snapshots for name in snapshot.entry.outputs):
            files.read(name)
        _ = other.population.sensitive
    except NewerFormat:
        raise
    except CensusError as error:
        raise InputError(
            f"Cannot take in {path}: {error} It must be a study's whole folder; a git clone or a bundle lacks the text."
        ) from None
    return path, other


def _originals(state: State, other: State) -> dict[str, Firing]:
    """By the other study's id, each firing that this one has under another, since one of their logs lost its ids."""
    part = HOOK_FIRINGS if other.of_catalogue else FIRINGS
    return find_originals(frozen_firings(other, part), frozen_firings(state, part))


def _take(
    store: Store, snapshot: Snapshot, path: Path, other: Population, prefix: str | None, originals: Mapping[str, Firing]
) -> tuple[str, bool]:
    def id_here(row: str) -> str:
        return originals[row].id if row in originals else row

    writer = SnapshotWriter(store, _name(snapshot, prefix, store))
    suffixes = (known_suffix(name) for name, _ in snapshot.log_files())
    writer.add_logs(list(zip(suffixes, snapshot.logs(), strict=True)))
    writer.hold_transcripts(_add_transcripts(writer, snapshot))
    rows = snapshot.firings()
    writer.add_rows([as_original(row, originals.get(row.id)) for row in rows])
    writer.add_hook_firings([as_original(row, originals.get(row.id)) for row in snapshot.hook_firings()])
    writer.add_reads(snapshot.logged_reads())
    writer.add_supplied(snapshot.supplied())
    writer.add_evidence([replace(evidence, id=id_here(evidence.id)) for evidence in snapshot.evidence()])
    # The other machine's paths mean nothing here. What its rules decided comes along instead of them.
    theirs = sources_of(snapshot)
    sources = Sources(FORMAT, "", (), (), {}, theirs.timezone, theirs.settings, str(store.root.resolve()))
    withheld = tuple(map(id_here, _withheld(rows, other)))
    sources = replace(sources, other_study=str(path.resolve()), withheld=withheld)
    if other.of_catalogue:
        sources = replace(sources, privacy=other.privacy.table)
    summary = replace(snapshot.summary, first_frozen=snapshot.summary.first_frozen or snapshot.entry.time)
    return commit_unless_frozen(store, writer, summary, sources)


def _withheld(rows: Sequence[Firing], other: Population) -> tuple[str, ...]:
    """A row that the other study replaced by a log's is not decided there, so it follows the rest of its session."""
    sessions = {row.session for row in other.firings if row.id in other.sensitive}
    replaced = {row.id for row in rows if row.session in sessions and row.id not in other.windows}
    return tuple(row.id for row in rows if row.id in other.sensitive or row.id in replaced)


def _name(snapshot: Snapshot, prefix: str | None, store: Store) -> str:
    """Names are published, so a folder's name is never used: it is the snapshot's own, after any `--name`."""
    stem = checked_name(f"{prefix}-{snapshot.name}"[:44].rstrip(".-") if prefix else snapshot.name[:44], "a snapshot")
    taken = {own.name.casefold() for own in snapshots(store)}
    names = (stem, *(f"{stem}-{number}" for number in range(2, len(taken) + 1000)))
    return next(name for name in names if name.casefold() not in taken and not (store.root / "frozen" / name).exists())


def _add_transcripts(writer: SnapshotWriter, snapshot: Snapshot) -> list[int]:
    """Only the versions that are not here yet are read."""
    if snapshot.self_contained:
        return writer.add_transcripts(map(pack, snapshot.transcripts()))
    theirs = Unpacker(snapshot.facts)
    here = {number: writer.number_of(theirs.outlines[number].file) for number in numbers_in(snapshot.holds(OUTLINES))}
    added = writer.add_transcripts(map(pack, theirs.transcripts([n for n, own in here.items() if own is None])))
    return [*added, *(own for own in here.values() if own is not None)]


def _outlines(taken: list[Snapshot]) -> Iterator[Transcript]:
    if taken:
        stored = Unpacker(taken[0].facts)
        yield from (stored.outlines[number].file for number in stored.newest(numbers_in(held_by(taken, OUTLINES))))
