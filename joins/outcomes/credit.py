"""Which showings of a note count for which firing."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from frozen.design import Credit, Horizon
from frozen.outcomes import OPENING_ROUTES, Route, Sighting
from frozen.times import MINUTE, SECOND
from joins.outcomes.anchors import Anchors
from joins.outcomes.names import named_notes
from joins.outcomes.placing import Placed, order
from joins.outcomes.showings import Showing, Showings
from joins.outcomes.targets import NoteIndex, Target, spellings
from joins.paths import Glob, file_key, normalise
from joins.sessions.timelines import Timeline

_POSITION = attrgetter("position")


class Rules(NamedTuple):
    horizon: Horizon = "session"
    credit: Credit = "every"


class _Series(NamedTuple):
    """The showings of one target that have the same route and thread, in order."""

    target: Target
    route: Route
    subagent: bool
    showings: list[Showing]

    def first_from(self, position: int) -> Showing | None:
        at = bisect_left(self.showings, position, key=_POSITION)
        return self.showings[at] if at < len(self.showings) else None


class Credits:
    """For the firings of one session. A note keeps references to its series, so that many notes can share a glob's."""

    def __init__(self, placed: Sequence[Placed], timeline: Timeline, showings: Showings, anchors: Anchors) -> None:
        self._placed, self._clock, self._showings, self._anchors = placed, timeline.clock, showings, anchors
        notes = dict.fromkeys(note for entry in placed for note in entry.firing.notes)
        self._index = NoteIndex(notes)
        grouped: dict[tuple[Target, Route, bool], list[Showing]] = {}
        for showing in sorted([*showings.all, *self._given_by_the_hook()], key=_POSITION):
            grouped.setdefault((showing.target, showing.route, showing.subagent), []).append(showing)
        every = [_Series(*key, group) for key, group in grouped.items()]
        self._series: dict[str, list[_Series]] = {}
        for series in every:
            for note in self._index.notes_of(series.target):
                self._series.setdefault(note, []).append(series)
        self._vague_until: dict[str, int] = {}
        if globs := [series for series in every if series.target.paths and isinstance(series.target.paths[0], Glob)]:
            self._fit_bare_names([note for note in notes if spellings(note) and "/" not in normalise(note)], globs)
        named = {id(series): series for of_note in self._series.values() for series in of_note}.values()
        staying = [showing for series in named for showing in series.showings if showing.stays]
        self._context = showings.context([(entry.position, entry.target) for entry in sorted(staying, key=_POSITION)])
        self._doubts = self._doubts_by_note()

    def _doubts_by_note(self) -> dict[str | None, list[list[int]]]:
        """For each target that may be the note, the positions of the calls that may have shown it. None is any note."""
        positions: dict[Target | None, list[int]] = {}
        for position, target in self._showings.doubts:
            positions.setdefault(target, []).append(position)
        doubts: dict[str | None, list[list[int]]] = {}
        for target, of_target in positions.items():
            for note in self._index.notes_of(target) if target else [None]:
                doubts.setdefault(note, []).append(of_target)
        return doubts

    def _given_by_the_hook(self) -> Iterator[Showing]:
        """The content arm, by the log: not every client stores what a hook printed."""
        for placed in self._placed:
            firing = placed.firing
            if firing.assignment and firing.assignment.arm == "content" and placed.delivered is not False:
                if placed.anchor and any(delivery.status == "truncated" for delivery in placed.anchor.deliveries):
                    continue  # The transcript itself shows which notes' text got through.
                missing = {
                    note for note, text_hash in zip(firing.notes, firing.note_hashes, strict=False) if not text_hash
                }
                at = placed.position - 1 if placed.anchor else min(placed.position, len(self._clock) - 1)
                targets = (Target((normalise(note),)) for note in firing.notes if note not in missing)
                yield from (Showing(at, target, "content") for target in targets if at >= 0)

    def _fit_bare_names(self, notes: Sequence[str], globs: Sequence[_Series]) -> None:
        """A pattern fits a name with no folder only if the hook's text, or another read, says where that note lives."""
        deliveries = (delivery for anchor in self._anchors.all for delivery in anchor.deliveries)
        printed: dict[str, set[str]] = {}
        for name in (name for delivery in deliveries for name in named_notes(delivery.text) if "/" in normalise(name)):
            printed.setdefault(file_key(name), set()).add(name)
        bare_names: dict[str, list[str]] = {}
        unplaced = []
        for note in notes:
            read = {series.target.paths[0] for series in self._series.get(note, ()) if series.target.paths}
            for name in (fuller := printed.get(file_key(spellings(note)[-1]), set()) | read):
                bare_names.setdefault(name, []).append(note)
            unplaced += [] if fuller else [note]
        index = NoteIndex(bare_names)
        last_use: dict[str, int] = {}
        for series in globs:
            for note in {note for name in index.notes_of(series.target) for note in bare_names[name]}:
                self._series.setdefault(note, []).append(series)
            name = series.target.paths[0].rpartition("/")[2]
            last_use[name] = max(series.showings[-1].position, last_use.get(name, -1))
        anywhere = NoteIndex(f"any/{note}" for note in unplaced)
        for name, position in sorted(last_use.items(), key=lambda pair: pair[1]):
            for note in anywhere.notes_of(Target((Glob(f"any/{name}"),))):
                self._vague_until[note.removeprefix("any/")] = position

    @cached_property
    def _namers(self) -> dict[str, list[tuple[int, int, str]]]:
        """For each note, the firings that can take a read's credit from an earlier one."""
        namers: dict[str, list[tuple[int, int, str]]] = {}
        for placed in self._placed:
            for note in placed.firing.notes if placed.delivered is not False else ():
                namers.setdefault(note, []).append(order(placed))
        return namers

    def _end(self, placed: Placed, horizon: Horizon) -> int:
        if isinstance(horizon, str):
            return placed.turn_end if horizon == "turn" else len(self._clock)
        return bisect_right(self._clock, placed.firing.time + horizon * MINUTE)

    def _first(self, note: str, start: int, end: int, routes: Collection[Route] | None = None) -> Showing | None:
        chosen = (series for series in self._series.get(note, ()) if routes is None or series.route in routes)
        first = min(filter(None, (series.first_from(start) for series in chosen)), key=_POSITION, default=None)
        return first if first and first.position < end else None

    def any_open_after(self, placed: Placed) -> bool:
        return any(
            series.route in OPENING_ROUTES and series.showings[-1].position >= placed.position
            for note in placed.firing.notes
            for series in self._series.get(note, ())
        )

    def opened(
        self, placed: Placed, horizon: Horizon, credit: Credit, routes: Collection[Route] = OPENING_ROUTES
    ) -> dict[int, Showing]:
        """By each note's place in the firing's list, the first open that this firing gets credit for."""
        opened = {}
        for number, note in enumerate(placed.firing.notes):
            end = self._end(placed, horizon)
            if credit == "latest":
                namers = self._namers.get(note, [])
                later = bisect_right(namers, order(placed))
                end = min(end, namers[later][0]) if later < len(namers) else end
            if first := self._first(note, placed.position, end, routes):
                opened[number] = first
        return opened

    def read_before(self, placed: Placed) -> tuple[int, ...]:
        notes = enumerate(placed.firing.notes)
        return tuple(
            at for at, note in notes if note in self._series and self._first(note, 0, placed.position, OPENING_ROUTES)
        )

    def seen(self, placed: Placed, horizon: Horizon) -> dict[int, Showing]:
        """Text that was there already, or else the first that came. To be called in the order of the firings."""
        seen = {}
        for number, note in enumerate(placed.firing.notes):
            if note in self._series and (
                showing := self._already(placed, note) or self._first(note, placed.position, self._end(placed, horizon))
            ):
                seen[number] = showing
        return seen

    def _already(self, placed: Placed, note: str) -> Showing | None:
        prompt = placed.anchor.prompt if placed.anchor else None
        held = self._context.before(self._showings.answered_from(prompt, placed.position))
        turn_start = self._showings.turn_start(placed.position)
        candidates = []
        for series in self._series[note]:
            since = turn_start if series.subagent and prompt and prompt.queued else None
            since = since if series.subagent else held.get(series.target)
            if since is not None and (showing := series.first_from(since)) and showing.position < placed.position:
                candidates.append(showing)
        return max(candidates, key=_POSITION, default=None)

    def in_doubt(self, placed: Placed, horizon: Horizon) -> bool:
        """Whether a call within the horizon, which could not be interpreted, may have opened one of the notes."""
        for note in (None, *placed.firing.notes) if self._doubts else ():
            for positions in self._doubts.get(note, ()):
                at = bisect_left(positions, placed.position)
                if at < len(positions) and positions[at] < self._end(placed, horizon):
                    return True
        return False

    def is_vague(self, placed: Placed) -> bool:
        return any(self._vague_until.get(note, -1) >= placed.position for note in placed.firing.notes)

    def sighting(self, placed: Placed, note: int, showing: Showing) -> Sighting:
        return sighting(note, showing, self._showings, placed.firing.time, placed.position)


def sighting(note: int, showing: Showing, showings: Showings, time: int, position: int) -> Sighting:
    """For a row at this time and position. Timestamps can step back, so the position decides the sign."""
    seconds = int((showings.event_at(showing.position).time - time) / SECOND)
    earlier = showing.position < showings.turn_start(position) or (
        showing.position < position and showing.route in OPENING_ROUTES
    )
    return Sighting(note, showing.route, min(seconds, -1) if earlier else max(seconds, 0), showing.subagent)
