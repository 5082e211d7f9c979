"""For each firing of a hook, whether its notes were delivered, opened and seen, and which read gets the credit."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from frozen.design import Credit, Horizon
from frozen.firings import Firing, LoggedRead
from frozen.outcomes import ONE_CREDIT, OPENING_ROUTES, READ_TOOL, Outcome, Route, Sighting, horizon_name, horizons
from frozen.times import MINUTE, SECOND
from joins.outcomes.names import named_notes
from joins.outcomes.opens import NoteIndex, Target, is_file, spellings
from joins.outcomes.placing import Anchors, Placed, Standing, order, place, why_unknown, with_own_copies
from joins.outcomes.read_events import ReadEvent, ReadEvents
from joins.outcomes.rebuild import by_session
from joins.paths import Glob, file_key, normalise
from joins.sessions.timelines import Timeline, with_continuation

_POSITION = attrgetter("position")


class Rules(NamedTuple):
    horizon: Horizon = "session"
    credit: Credit = "every"


class _Series(NamedTuple):
    """The reads of one target that have the same route and thread, in order."""

    target: Target
    route: Route
    subagent: bool
    read_events: list[ReadEvent]

    def first_from(self, position: int) -> ReadEvent | None:
        at = bisect_left(self.read_events, position, key=_POSITION)
        return self.read_events[at] if at < len(self.read_events) else None


class Credits:
    """For the firings of one session. A note keeps references to its series, so that many notes can share a glob's."""

    def __init__(self, placed: Sequence[Placed], timeline: Timeline, read_events: ReadEvents, anchors: Anchors) -> None:
        self._placed, self._clock, self._read_events, self._anchors = placed, timeline.clock, read_events, anchors
        notes = dict.fromkeys(note for entry in placed for note in entry.firing.notes)
        self._index = NoteIndex(notes)
        grouped: dict[tuple[Target, Route, bool], list[ReadEvent]] = {}
        for read in sorted([*read_events.all, *self._given_by_the_hook()], key=_POSITION):
            grouped.setdefault((read.target, read.route, read.subagent), []).append(read)
        every = [_Series(*key, group) for key, group in grouped.items()]
        self._series: dict[str, list[_Series]] = {}
        for series in every:
            for note in self._index.notes_of(series.target):
                self._series.setdefault(note, []).append(series)
        self._vague_until: dict[str, int] = {}
        self._bare_names: dict[str, list[str]] = {}
        """By a path that the session gives, the notes that were logged with only its file's name."""
        self._fuller_names = NoteIndex(())
        if globs := [series for series in every if series.target.paths and isinstance(series.target.paths[0], Glob)]:
            self._fit_bare_names([note for note in notes if spellings(note) and "/" not in normalise(note)], globs)
        named = {id(series): series for of_note in self._series.values() for series in of_note}.values()
        staying = [read for series in named for read in series.read_events if read.stays]
        self._context = read_events.context(
            [(entry.position, entry.target) for entry in sorted(staying, key=_POSITION)]
        )
        self._doubts = self._doubts_by_note()

    def _doubts_by_note(self) -> dict[str | None, list[list[int]]]:
        """For each target that may be the note, the positions of the calls that may have shown it. None is any note."""
        positions: dict[Target | None, list[int]] = {}
        for position, target in self._read_events.doubts:
            positions.setdefault(target, []).append(position)
        doubts: dict[str | None, list[list[int]]] = {}
        for target, of_target in positions.items():
            for note in {*self._index.notes_of(target), *self._bare_notes_of(target)} if target else [None]:
                doubts.setdefault(note, []).append(of_target)
        return doubts

    def _bare_notes_of(self, target: Target) -> set[str]:
        return {note for name in self._fuller_names.notes_of(target) for note in self._bare_names[name]}

    def _given_by_the_hook(self) -> Iterator[ReadEvent]:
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
                yield from (ReadEvent(at, target, "content") for target in targets if at >= 0)

    def _fit_bare_names(self, notes: Sequence[str], globs: Sequence[_Series]) -> None:
        """A pattern fits a name with no folder only if the hook's text, or another read, says where that note lives."""
        deliveries = (delivery for anchor in self._anchors.all for delivery in anchor.deliveries)
        printed: dict[str, set[str]] = {}
        for name in (name for delivery in deliveries for name in named_notes(delivery.text) if "/" in normalise(name)):
            printed.setdefault(file_key(name), set()).add(name)
        unplaced = []
        for note in notes:
            read = {series.target.paths[0] for series in self._series.get(note, ()) if series.target.paths}
            for name in (fuller := printed.get(file_key(spellings(note)[-1]), set()) | read):
                self._bare_names.setdefault(name, []).append(note)
            unplaced += [] if fuller else [note]
        self._fuller_names = NoteIndex(self._bare_names)
        last_use: dict[str, int] = {}
        for series in globs:
            for note in self._bare_notes_of(series.target):
                self._series.setdefault(note, []).append(series)
            name = series.target.paths[0].rpartition("/")[2]
            last_use[name] = max(series.read_events[-1].position, last_use.get(name, -1))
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

    def _first(self, note: str, start: int, end: int, routes: Collection[Route] | None = None) -> ReadEvent | None:
        chosen = (series for series in self._series.get(note, ()) if routes is None or series.route in routes)
        first = min(filter(None, (series.first_from(start) for series in chosen)), key=_POSITION, default=None)
        return first if first and first.position < end else None

    def any_open_after(self, placed: Placed) -> bool:
        return any(
            series.route in OPENING_ROUTES and series.read_events[-1].position >= placed.position
            for note in placed.firing.notes
            for series in self._series.get(note, ())
        )

    def opened(
        self, placed: Placed, horizon: Horizon, credit: Credit, routes: Collection[Route] = OPENING_ROUTES
    ) -> dict[int, ReadEvent]:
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

    def seen(self, placed: Placed, horizon: Horizon) -> dict[int, ReadEvent]:
        """Text that was there already, or else the first that came. To be called in the order of the firings."""
        seen = {}
        for number, note in enumerate(placed.firing.notes):
            if note in self._series and (
                read := self._already(placed, note) or self._first(note, placed.position, self._end(placed, horizon))
            ):
                seen[number] = read
        return seen

    def _already(self, placed: Placed, note: str) -> ReadEvent | None:
        prompt = placed.anchor.prompt if placed.anchor else None
        held = self._context.before(self._read_events.answered_from(prompt, placed.position))
        turn_start = self._read_events.turn_start(placed.position)
        candidates = []
        for series in self._series[note]:
            since = turn_start if series.subagent and prompt and prompt.queued else None
            since = since if series.subagent else held.get(series.target)
            if since is not None and (read := series.first_from(since)) and read.position < placed.position:
                candidates.append(read)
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

    def sighting(self, placed: Placed, note: int, read: ReadEvent) -> Sighting:
        return sighting(note, read, self._read_events, placed.firing.time, placed.position)


def sighting(note: int, read: ReadEvent, read_events: ReadEvents, time: int, position: int) -> Sighting:
    """For a row at this time and position. Timestamps can step back, so the position decides the sign."""
    seconds = int((read_events.event_at(read.position).time - time) / SECOND)
    earlier = read.position < read_events.turn_start(position) or (
        read.position < position and read.route in OPENING_ROUTES
    )
    return Sighting(note, read.route, min(seconds, -1) if earlier else max(seconds, 0), read.subagent)


def outcomes(
    firings: Iterable[Firing],
    sessions: Mapping[str, Timeline],
    rules: Rules,
    frozen_at: Mapping[str, int],
    logged_reads: Iterable[LoggedRead] = (),
) -> Iterator[Outcome]:
    """`frozen_at` gives, for each session, the time of the last freeze that held a transcript of it."""
    reads: dict[str, list[LoggedRead]] = {}
    for read in logged_reads:
        reads.setdefault(read.session, []).append(read)
    for session, group in by_session(firings).items():
        timeline = with_own_copies(with_continuation(session, sessions), group)
        joined = _SessionJoin(group, timeline, rules, Standing(timeline, frozen_at.get(session, 0)))
        log = _ReadLog(reads.get(session, ()))
        yield from (joined.outcome(placed, log.read_after(placed.firing)) for placed in joined.placed)


class _ReadLog:
    """One session's rows of fscars' reads.jsonl."""

    def __init__(self, reads: Sequence[LoggedRead]) -> None:
        self._last = {normalise(read.path): read.time for read in sorted(reads, key=lambda read: read.time)}
        self._last_of_note: dict[str, int] = {}

    def read_after(self, firing: Firing) -> bool | None:
        return any(self._last_read(note) >= firing.time for note in firing.notes) if self._last else None

    def _last_read(self, note: str) -> int:
        if note not in self._last_of_note:
            times = (time for path, time in self._last.items() if is_file(note, path, ignore_case=True))
            self._last_of_note[note] = max(times, default=-1)
        return self._last_of_note[note]


class _SessionJoin:
    def __init__(self, firings: Sequence[Firing], timeline: Timeline, rules: Rules, standing: Standing) -> None:
        self._timeline, self._rules, self._standing = timeline, rules, standing
        self._lacks_subagents = bool(timeline.untraced_subagents)
        self._anchors = Anchors(timeline)
        self.placed = place(firings, timeline, self._anchors)
        self._credits = Credits(self.placed, timeline, ReadEvents(timeline), self._anchors) if timeline.spans else None

    def outcome(self, placed: Placed, logged_read: bool | None) -> Outcome:
        """To be called in the order of `placed`."""
        firing, credits, (horizon, credit) = placed.firing, self._credits, self._rules
        off_clock = placed.anchor is None and self._anchors.holds_prompt(firing)
        if (unknown := why_unknown(firing, self._timeline.spans)) or credits is None:
            return Outcome(firing.id, unknown, placed.delivered, off_clock=off_clock, logged_read=logged_read)
        # Most firings have no open at all, and need none of the rules tried.
        any_later = credits.any_open_after(placed)
        opened = credits.opened(placed, horizon, credit) if any_later else {}
        if not opened and credits.in_doubt(placed, horizon):
            return Outcome(firing.id, "unrecognised", placed.delivered, off_clock=off_clock, logged_read=logged_read)
        seen = credits.seen(placed, horizon) if self._timeline.shows_context else None
        return Outcome(
            firing.id,
            delivered=placed.delivered,
            opened=tuple(opened),
            otherwise=self._otherwise(credits, placed, tuple(opened)) if any_later else {},
            read_before=credits.read_before(placed),
            seen=None if seen is None else tuple(seen),
            sightings=tuple(credits.sighting(placed, *pair) for pair in sorted(((seen or {}) | opened).items())),
            reads=tuple(sorted({read.position for read in opened.values()})),
            damaged=self._lacks_subagents or self._standing.is_damaged(firing),
            running=self._standing.running,
            off_clock=off_clock,
            vague_glob=credits.is_vague(placed),
            logged_read=logged_read,
            seen_late=tuple(note for note, read in (seen or {}).items() if read.position >= placed.turn_end),
        )

    def _otherwise(self, credits: Credits, placed: Placed, opened: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        horizon, credit = self._rules
        variants = {horizon_name(other): credits.opened(placed, other, credit) for other in horizons(horizon)}
        variants[ONE_CREDIT] = credits.opened(placed, horizon, "latest")
        variants[READ_TOOL] = credits.opened(placed, horizon, credit, routes=["read"])
        return {name: tuple(notes) for name, notes in variants.items() if tuple(notes) != opened}
