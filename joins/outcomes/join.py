"""For each firing, whether its notes were delivered, opened and seen."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from frozen.firings import Firing, LoggedRead
from frozen.outcomes import ONE_CREDIT, READ_TOOL, Outcome, horizon_name, horizons
from joins.outcomes.anchors import Anchors
from joins.outcomes.credit import Credits, Rules
from joins.outcomes.placing import Placed, Standing, place, why_unknown, with_own_copies
from joins.outcomes.rebuild import by_session
from joins.outcomes.showings import Showings
from joins.outcomes.targets import is_file
from joins.paths import normalise
from joins.sessions.timelines import Timeline, with_continuation

__all__ = ["Rules", "outcomes"]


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
        self._anchors = Anchors(timeline)
        self.placed = place(firings, timeline, self._anchors)
        self._credits = Credits(self.placed, timeline, Showings(timeline), self._anchors) if timeline.spans else None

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
            reads=tuple(sorted({showing.position for showing in opened.values()})),
            damaged=self._standing.is_damaged(firing),
            running=self._standing.running,
            off_clock=off_clock,
            vague_glob=credits.is_vague(placed),
            logged_read=logged_read,
            seen_late=tuple(note for note, showing in (seen or {}).items() if showing.position >= placed.turn_end),
        )

    def _otherwise(self, credits: Credits, placed: Placed, opened: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        horizon, credit = self._rules
        variants = {horizon_name(other): credits.opened(placed, other, credit) for other in horizons(horizon)}
        variants[ONE_CREDIT] = credits.opened(placed, horizon, "latest")
        variants[READ_TOOL] = credits.opened(placed, horizon, credit, routes=["read"])
        return {name: tuple(notes) for name, notes in variants.items() if tuple(notes) != opened}
