"""The estimates of a catalogue study: what prompts needed, and whether the model saw it."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from frozen.catalogue import NOTE_KINDS, SOURCE_OF, NoteKind
from reports.estimates.catalogue_ids import (
    LOADED_UNNEEDED,
    NEEDED,
    NEEDED_NAMED,
    NEEDED_SEEN,
    SEEN_IF_NAMED,
    SEEN_IF_UNNAMED,
    SEEN_UNTYPED,
    of_kind,
)
from reports.estimates.catalogue_pairs import Pairs
from reports.estimates.frame import Frame, Judgement, Share, column
from reports.estimates.measures import Measure
from reports.results.catalogue import CatalogueNote, CatalogueResults, TypedSkill
from reports.stats import rates
from reports.stats.counts import Bools, Counts, Ints


class CatalogueEstimates:
    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._pairs: Callable[[Judgement], Pairs] = cache(partial(Pairs, frame))
        self._kinds = np.array([facts.kind for facts in frame.data.notes], np.str_)

    def measures(self) -> Iterator[Measure]:
        """`needed` comes first. Those on a hook are there only where one is known to have run."""
        outcomes = self._frame.outcomes
        saw, named = column(outcome.seen for outcome in outcomes), column(outcome.named for outcome in outcomes)
        loaded = column(outcome.opened for outcome in outcomes)
        has_hook = any(outcome.named is not None for outcome in outcomes)
        for kind in (None, *NOTE_KINDS):
            yield Measure(of_kind(NEEDED, kind), partial(self._needed, kind))
            yield Measure(of_kind(NEEDED_SEEN, kind), partial(self._seen, kind), possible=saw)
            yield Measure(of_kind(LOADED_UNNEEDED, kind), partial(self._loaded_unneeded, kind), possible=loaded)
            if has_hook:
                yield Measure(of_kind(NEEDED_NAMED, kind), partial(self._named, kind), possible=named)
        if any(sighting.route == "typed" for outcome in outcomes for sighting in outcome.sightings):
            yield Measure(SEEN_UNTYPED, self._seen_untyped, possible=saw)
        if has_hook:
            yield Measure(SEEN_IF_NAMED, partial(self._seen_if, True), possible=saw & named)
            yield Measure(SEEN_IF_UNNAMED, partial(self._seen_if, False), possible=saw)

    def _is_of(self, kind: NoteKind | None, notes: Ints) -> Bools:
        return np.ones(len(notes), np.bool_) if kind is None else np.asarray(self._kinds[notes] == kind)

    def _share(self, rows: Ints, hit: Bools, miss: Bools, among: Bools) -> Share:
        """Each row counts its pairs. A pair that is neither a hit nor a miss is unknown."""
        parts = hit, hit | miss, ~(hit | miss)
        return Share(*(np.bincount(rows[part & among], minlength=len(self._frame.rows)) for part in parts))

    def _needed(self, kind: NoteKind | None, judgement: Judgement) -> Share:
        frame = self._frame
        if kind is None:
            judged = frame.human & (judgement.yes | judgement.no)
            return Share(judgement.yes, judged, frame.human & ~judged)
        pairs = self._pairs(judgement)
        judged = pairs.judged & column(SOURCE_OF[kind] not in row.unknown for row in frame.rows)
        needing = np.bincount(pairs.needs.row[self._is_of(kind, pairs.needs.note)], minlength=len(frame.rows)) > 0
        return Share(needing, judged, frame.human & ~judged)

    def _seen(self, kind: NoteKind | None, judgement: Judgement) -> Share:
        needs = self._pairs(judgement).needs
        return self._share(needs.row, needs.seen, needs.missed, self._is_of(kind, needs.note))

    def _seen_untyped(self, judgement: Judgement) -> Share:
        needs = self._pairs(judgement).needs
        return self._share(needs.row, needs.seen, needs.missed, ~needs.typed)

    def _seen_if(self, named: bool, judgement: Judgement) -> Share:
        needs = self._pairs(judgement).needs
        return self._share(needs.row, needs.seen, needs.missed, needs.named if named else needs.unnamed)

    def _named(self, kind: NoteKind | None, judgement: Judgement) -> Share:
        needs = self._pairs(judgement).needs
        return self._share(needs.row, needs.named, needs.unnamed, self._is_of(kind, needs.note))

    def _loaded_unneeded(self, kind: NoteKind | None, judgement: Judgement) -> Share:
        loads = self._pairs(judgement).loads
        return self._share(loads.row, loads.unneeded, loads.judged & ~loads.unneeded, self._is_of(kind, loads.note))

    def results(self) -> CatalogueResults:
        frame = self._frame
        rows = [row for row in frame.rows if not row.machine]
        judged = {
            window: self._pairs(frame.judgement_in(window)).judged & held for window, held in frame.windows.items()
        }
        typed = [TypedSkill(note=note, times=facts.typed) for note, facts in enumerate(frame.data.notes) if facts.typed]
        return CatalogueResults(
            prompts=len(rows),
            sessions={window: len(np.unique(frame.session[held])) for window, held in judged.items()},
            without_notes=sum(not row.notes for row in rows),
            unknown=dict(sorted(Counter(source for row in rows for source in row.unknown).items())),
            supplied=dict(sorted(Counter(source for row in rows for source in row.supplied).items())),
            typed=sorted(typed, key=lambda skill: -skill.times),
            notes=[note for window, held in judged.items() for note in self._notes(window, held)],
        )

    def _notes(self, window: str, judged: Bools) -> list[CatalogueNote]:
        frame, facts = self._frame, self._frame.data.notes
        pairs = self._pairs(frame.judgement_in(window))
        needs, loads = pairs.needs, pairs.loads
        prompts, sessions = self._in_force(judged)

        def by_note(rows: Ints, notes: Ints, among: Bools | bool = True) -> list[int]:
            counts: list[int] = np.bincount(notes[judged[rows] & among], minlength=len(facts)).tolist()
            return counts

        needed, loaded = by_note(needs.row, needs.note), by_note(loads.row, loads.note)
        seen, missed, typed, named, unnamed = (by_note(needs.row, needs.note, fate) for fate in needs[2:])
        unneeded, shared = (by_note(loads.row, loads.note, among) for among in (loads.unneeded, loads.shared))
        notes = [
            CatalogueNote(
                note=note,
                window=window,
                kind=facts[note].kind,
                tokens=facts[note].tokens,
                sessions=sessions[note],
                prompts=prompts[note],
                needed=needed[note],
                seen=seen[note],
                missed=missed[note],
                seen_interval=self._interval(pairs, judged, note) if seen[note] + missed[note] else None,
                seen_typed=typed[note],
                loaded=loaded[note],
                loaded_unneeded=unneeded[note],
                loaded_shared=shared[note],
                named=named[note],
                unnamed=unnamed[note],
            )
            for note in range(len(facts))
            if prompts[note]
        ]
        return sorted(notes, key=lambda note: (-note.missed, note.seen, note.note))

    def _in_force(self, judged: Bools) -> tuple[list[int], list[int]]:
        """For each note, the prompts at which it was in force and their sessions. Rows share a few catalogues."""
        rows, size = [self._frame.rows[at] for at in np.flatnonzero(judged)], len(self._frame.data.notes)
        notes = {
            catalogue: np.array(held, np.int64)
            for catalogue, held in {row.catalogue: row.notes for row in rows}.items()
        }
        by_session: dict[int, set[int | None]] = {}
        for row in rows:
            by_session.setdefault(row.session, set()).add(row.catalogue)
        prompts, sessions = np.zeros(size, np.int64), np.zeros(size, np.int64)
        for catalogue, count in Counter(row.catalogue for row in rows).items():
            prompts[notes[catalogue]] += count
        for catalogues, count in Counter(map(frozenset, by_session.values())).items():
            sessions[np.unique(np.concatenate([notes[catalogue] for catalogue in catalogues]))] += count
        return prompts.tolist(), sessions.tolist()

    def _interval(self, pairs: Pairs, judged: Bools, note: int) -> tuple[float, float | None] | None:
        needs = pairs.needs
        own = np.flatnonzero(needs.note == note)
        own = own[judged[needs.row[own]]]
        names, session = np.unique(self._frame.session[needs.row[own]], return_inverse=True)
        interval = rates.rate(Counts.of(session, needs.seen[own], needs.seen[own] | needs.missed[own], len(names)))
        return None if interval.low is None else (interval.low, interval.high)
