"""The results of a pool of studies."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.ledger import Entry, head
from frozen.outcomes import JoinFacts, join_facts
from frozen.records import FORMAT, digest
from frozen.snapshots import Snapshot
from frozen.version import VERSION
from reports.estimates.compute import compute
from reports.estimates.frame import Frame
from reports.estimates.pool.passes import Contribution, PooledPasses, judge_name
from reports.estimates.pool.rows import PooledRows
from reports.estimates.pool.terms import pooled_design, questions_of, refuse_unlike
from reports.results import PassRecord, Results
from reports.results.pool import PooledBundle


class Pooled(NamedTuple):
    results: Results
    order: list[str]
    """The given names of the bundles, in the order of `results.pool`."""


class _PooledSnapshot(Snapshot):
    """A study's snapshot, under a name that is its own in the pool, and with the ids of the rows that are counted."""

    def __init__(self, snapshot: Snapshot, study: int, counted_as: Mapping[str, str]) -> None:
        super().__init__(snapshot.files, snapshot.entry, snapshot.facts)
        self.name = _in_pool(study, snapshot.name)
        self._ids = sorted(counted_as.get(row, row) for row in snapshot.ids())

    def ids(self) -> list[str]:
        return self._ids


def pooled(datasets: Mapping[str, Dataset]) -> Pooled:
    """`datasets` are by the names under which they were given. Neither names nor order change the results."""
    named = {name: Frame(data) for name, data in datasets.items()}
    refuse_unlike(named)
    order = sorted(named, key=lambda name: head(datasets[name].entries))
    frames = [named[name] for name in order]
    rows = PooledRows(frames)
    passes = PooledPasses(frames, rows.kept)
    own = [compute(frame.data) for frame in frames]
    results = compute(_merged(frames, rows, passes))
    shared = {caveat.code for caveat in results.caveats}
    bundles = [_bundle(study, frame, own[study], rows, passes, shared) for study, frame in enumerate(frames)]
    records = [_with_history(record, passes.parts[record.name], own) for record in results.passes]
    return Pooled(replace(results, passes=records, pool=bundles), order)


def _in_pool(study: int, name: str) -> str:
    return f"{study + 1}/{name}"


def _merged(frames: Sequence[Frame], rows: PooledRows, passes: PooledPasses) -> Dataset:
    studies = [frame.data for frame in frames]
    design = replace(
        pooled_design([data.design for data in studies]),
        exclude=tuple(_in_pool(study, name) for study, data in enumerate(studies) for name in data.design.exclude),
        reported_passes=passes.reported,
    )
    snapshots: list[Snapshot] = [
        _PooledSnapshot(snapshot, study, rows.counted_as)
        for study, data in enumerate(studies)
        for snapshot in data.snapshots
    ]
    # The pool has no ledger. One is made up that ends with the protocol, under a hash of the studies' heads.
    day, heads = max(data.entries[-1].time for data in studies), [head(data.entries) for data in studies]
    protocol = Entry(FORMAT, day, VERSION, "protocol", "", facts=msgspec.to_builtins(design), hash=digest(heads))
    steps = (entry for data in studies for entry in data.entries if entry.step in ("freeze", "trial"))
    entries = [protocol, *sorted(steps, key=lambda entry: entry.time), protocol]
    outcomes = {row: data.outcomes[row] for data, kept in zip(studies, rows.kept, strict=True) for row in kept}
    merged = rows.merged(with_windows=bool(design.windows))
    return Dataset(design, entries, snapshots, merged, outcomes, passes.passes, passes.draws)


def _with_history(record: PassRecord, parts: Sequence[Contribution], own: Sequence[Results]) -> PassRecord:
    """What any of its parts could have known, the merged pass could."""
    told = [told for part in parts for told in own[part.study].passes if told.name == part.source.name]
    shown = sorted({place for part in told for place in part.shown_before or ()})
    return replace(
        record,
        after_outcomes=any(part.after_outcomes for part in told),
        after_report=any(part.after_report for part in told),
        shown_before=shown if shown or all(part.shown_before is not None for part in told) else None,
    )


def _bundle(
    study: int, frame: Frame, results: Results, rows: PooledRows, passes: PooledPasses, shared: set[str]
) -> PooledBundle:
    reported = {question: frame.reported(question) for question in questions_of(frame)}
    last = frame.data.entries[-1]
    return PooledBundle(
        head=last.hash,
        day=last.time[:10],
        version=last.version,
        join_rules=(join_facts(frame.data.entries) or JoinFacts()).rules,
        rows=len(frame.rows),
        repeated=sum(row.id not in rows.kept[study] for row in frame.rows),
        first_note=rows.first_notes[study],
        judges={question: judge_name(pass_.definition) for question, pass_ in reported.items() if pass_},
        labels={question: len(labelled) for question, labelled in passes.labelled[study].items()},
        arms=sorted({row.assignment.arm for row in frame.rows if row.assignment}),
        windows=results.setting.windows,
        passes=results.passes,
        changes=results.changes,
        caveats={caveat.code: caveat.note for caveat in results.caveats if caveat.code not in shared},
    )
