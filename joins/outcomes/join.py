"""For each firing, whether its notes were opened afterwards."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from frozen.design import Credit, Horizon
from frozen.events import Call, Prompt, Span
from frozen.firings import Firing, LoggedRead
from frozen.outcomes import ONE_CREDIT, READ_TOOL, Outcome, Unknown, horizon_name, horizons
from frozen.times import MINUTE
from joins.outcomes.anchors import AT_ONCE, Anchor, Anchors, delivered
from joins.outcomes.names import is_note, named_notes, spellings
from joins.outcomes.opens import shown_by
from joins.outcomes.rebuild import by_session
from joins.paths import Glob, file_key, matches, normalise
from joins.sessions.timelines import Timeline

STILL_RUNNING = 30 * MINUTE
"""A session whose last row is this close to the freeze may not have ended."""


@dataclass(frozen=True)
class Rules:
    horizon: Horizon = "session"
    credit: Credit = "every"


class Open(NamedTuple):
    position: int
    path: str
    by_read_tool: bool


class Placed(NamedTuple):
    """A firing in its session's timeline."""

    firing: Firing
    anchor: Anchor | None
    position: int
    """Events from here on came after it."""
    turn_end: int


def why_unknown(firing: Firing, spans: Sequence[Span]) -> Unknown | None:
    if not spans:
        return "no_transcript"
    if not (covering := [span for span in spans if span.last >= firing.time]):
        return "ends_before"
    return None if all(span.understood for span in covering) else "unrecognised"


def place(firings: Iterable[Firing], timeline: Timeline, anchors: Anchors) -> list[Placed]:
    starts = [at for at, event in enumerate(timeline.events) if isinstance(event, Prompt) and not event.queued]
    starts.append(len(timeline.events))
    found = [(firing, anchors.find(firing)) for firing in firings]
    # A hook answers a prompt once. Of several like firings near it, the others' prompts are not in the transcript.
    nearest: dict[object, int] = {}
    for firing, anchor in found:
        if anchor:
            key = anchor.position, firing.notes
            nearest[key] = min(anchor.distance(firing.time), nearest.get(key, MINUTE * 60))
    placed = []
    for firing, anchor in found:
        if anchor and anchor.distance(firing.time) == nearest[anchor.position, firing.notes]:
            position = anchor.position + 1
            placed.append(Placed(firing, anchor, position, starts[bisect_left(starts, position)]))
        else:
            # A prompt that follows at once is the firing's own, in a log that rounds its times down.
            own = bisect_right(timeline.clock, firing.time + AT_ONCE // 2)
            position = bisect_left(timeline.clock, firing.time)
            placed.append(Placed(firing, None, position, starts[bisect_left(starts, own)]))
    return sorted(placed, key=lambda one: (one.position, one.firing.time, one.firing.id))


class _Session:
    def __init__(self, firings: Sequence[Firing], timeline: Timeline, rules: Rules) -> None:
        self._timeline, self._rules = timeline, rules
        self.anchors = Anchors(timeline)
        self.placed = place(firings, timeline, self.anchors)
        self.delivered = {one.firing.id: delivered(one.firing, one.anchor) for one in self.placed}
        self._by_file: dict[str, list[Open]] = {}
        self._globs: list[Open] = []
        for position, call in ((at, event) for at, event in enumerate(timeline.events) if isinstance(event, Call)):
            for path in shown_by(call):
                seen = self._globs if isinstance(path, Glob) else self._by_file.setdefault(file_key(path), [])
                seen.append(Open(position, path, call.tool == "Read"))
        self._opens: dict[str, list[Open]] = {}
        self.vague: dict[str, int] = {}
        self._namers: dict[str, list[tuple[int, int, str]]] = {}
        for one in self.placed:
            for note in one.firing.notes if self.delivered[one.firing.id] is not False else ():
                self._namers.setdefault(note, []).append((one.position, one.firing.time, one.firing.id))

    def opens(self, note: str) -> list[Open]:
        if note not in self._opens:
            names = spellings(note)
            found = [one for name in names for one in self._by_file.get(file_key(name), ()) if matches(name, one.path)]
            if globs := [one for one in self._globs if matches(names[-1], one.path)]:
                found += self._globs_of(note, globs, found)
            self._opens[note] = sorted(found)
        return self._opens[note]

    def _globs_of(self, note: str, globs: list[Open], reads: list[Open]) -> list[Open]:
        """`cat docs/*.md` fits a bare `x.md` wherever that lives, so such a note's folder must be known."""
        if "/" in normalise(note):
            return globs
        printed = (name for a in self.anchors.all for one in a.deliveries for name in named_notes(one.text))
        fuller = {
            name for name in printed if "/" in normalise(name) and file_key(name) == file_key(spellings(note)[-1])
        }
        if fuller := fuller | {one.path for one in reads}:
            return [one for one in globs if any(matches(name, one.path) for name in fuller)]
        self.vague[note] = globs[-1].position
        return []

    def credited(self, one: Placed, note: str, horizon: Horizon, credit: Credit, *, read_tool: bool) -> int | None:
        """The position of the first open of the note that this firing gets credit for."""
        opens, clock = self.opens(note), self._timeline.clock
        if not opens or opens[-1].position < one.position:
            return None
        if isinstance(horizon, str):
            end = one.turn_end if horizon == "turn" else len(clock)
        else:
            end = bisect_right(clock, one.firing.time + horizon * MINUTE)
        if credit == "latest":
            namers = self._namers.get(note, [])
            later = bisect_right(namers, (one.position, one.firing.time, one.firing.id))
            end = min(end, namers[later][0]) if later < len(namers) else end
        after = opens[bisect_left(opens, one.position, key=lambda found: found.position) :]
        first = next((found for found in after if found.by_read_tool or not read_tool), None)
        return first.position if first and first.position < end else None

    def opened(self, one: Placed, horizon: Horizon, credit: Credit, *, read_tool: bool = False) -> dict[int, int]:
        found = (self.credited(one, note, horizon, credit, read_tool=read_tool) for note in one.firing.notes)
        return {at: position for at, position in enumerate(found) if position is not None}

    def otherwise(self, one: Placed, opened: tuple[int, ...]) -> dict[str, tuple[int, ...]]:
        horizon, credit = self._rules.horizon, self._rules.credit
        variants = {horizon_name(other): self.opened(one, other, credit) for other in horizons(horizon)}
        variants[ONE_CREDIT] = self.opened(one, horizon, "latest")
        variants[READ_TOOL] = self.opened(one, horizon, credit, read_tool=True)
        return {name: tuple(found) for name, found in variants.items() if tuple(found) != opened}


def _logged_read(firing: Firing, reads: Sequence[LoggedRead]) -> bool | None:
    if not reads:
        return None
    later = [normalise(read.path) for read in reads if read.time >= firing.time]
    return any(is_note(note, path, ignore_case=True) for note in firing.notes for path in later)


def _outcomes_in(
    firings: Sequence[Firing], timeline: Timeline, rules: Rules, frozen_at: int, reads: Sequence[LoggedRead]
) -> Iterator[Outcome]:
    session = _Session(firings, timeline, rules)
    last = max((span.last for span in timeline.spans), default=0)
    first = min((span.first for span in timeline.spans if span.main), default=None)
    for one in session.placed:
        firing = one.firing
        arrived, logged = session.delivered[firing.id], _logged_read(firing, reads)
        off_clock = one.anchor is None and session.anchors.holds_prompt(firing)
        if unknown := why_unknown(firing, timeline.spans):
            yield Outcome(firing.id, unknown, arrived, off_clock=off_clock, logged_read=logged)
            continue
        # Most firings have no open at all, and need none of the rules tried.
        seen = [session.opens(note) for note in firing.notes]
        later = any(opens and opens[-1].position >= one.position for opens in seen)
        opened = session.opened(one, rules.horizon, rules.credit) if later else {}
        before = (at for at, opens in enumerate(seen) if opens and opens[0].position < one.position)
        yield Outcome(
            firing.id,
            delivered=arrived,
            opened=tuple(opened),
            otherwise=session.otherwise(one, tuple(opened)) if later else {},
            read_before=tuple(before),
            reads=tuple(sorted(set(opened.values()))),
            # A main thread that is absent, or that starts well after the firing, has lost rows too.
            damaged=timeline.damaged or first is None or first > firing.time + 2 * MINUTE,
            running=not timeline.ended and last > frozen_at - STILL_RUNNING,
            off_clock=off_clock,
            vague_glob=any(session.vague.get(note, -1) >= one.position for note in firing.notes),
            logged_read=logged,
        )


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
    for name, group in by_session(firings).items():
        yield from _outcomes_in(
            group, sessions.get(name, Timeline()), rules, frozen_at.get(name, 0), reads.get(name, ())
        )
