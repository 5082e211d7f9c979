"""Where each firing stands in its session's timeline, and how far that timeline can be trusted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from frozen.events import Prompt, Span
from frozen.firings import Firing
from frozen.outcomes import Unknown
from frozen.times import MINUTE
from joins.outcomes.anchors import AT_ONCE, Anchor, Anchors, delivered
from joins.sessions.copies import last_time
from joins.sessions.timelines import Timeline

STILL_RUNNING = 30 * MINUTE
"""A session whose last row is this close to the freeze may not have ended."""


class Placed(NamedTuple):
    firing: Firing
    anchor: Anchor | None
    position: int
    """Events from here on came after the firing."""
    turn_end: int
    delivered: bool | None


class Standing:
    def __init__(self, timeline: Timeline, frozen_at: int) -> None:
        self._damaged = timeline.damaged
        self._first = min((span.first for span in timeline.spans if span.main), default=None)
        self.running = not timeline.ended and last_time(timeline.spans) > frozen_at - STILL_RUNNING

    def is_damaged(self, firing: Firing) -> bool:
        """A main thread that is absent, or that starts well after the firing, has lost rows too."""
        return self._damaged or self._first is None or self._first > firing.time + 2 * MINUTE


def why_unknown(firing: Firing, spans: Sequence[Span]) -> Unknown | None:
    if not spans:
        return "no_transcript"
    reason: Unknown | None = "ends_before"
    for span in spans:
        if span.last >= firing.time:
            if not span.understood:
                return "unrecognised"
            reason = None
    return reason


def turn_starts(timeline: Timeline) -> list[int]:
    """The position of each turn's prompt, and then the end of the events."""
    starts = (at for at, event in enumerate(timeline.events) if type(event) is Prompt and not event.queued)
    return [*starts, len(timeline.events)]


def with_own_copies(timeline: Timeline, firings: Sequence[Firing]) -> Timeline:
    """The timeline with the events that it was taken to have copied, if the log says that one of them fired here.

    Of two files that start alike, nothing in them may tell which is the original.
    """
    if not timeline.inherited:
        return timeline
    events = [*timeline.inherited, *timeline.events]
    whole = replace(timeline, events=events, clock=list(accumulate((e.time for e in events), max)), inherited=[])
    own, anchors = Anchors(timeline), Anchors(whole)
    logged = (firing for firing in firings if firing.rebuilt_from is None and own.find(firing) is None)
    near = ((firing, anchors.find(firing)) for firing in logged)
    return whole if any(anchor and anchor.distance(firing.time) <= AT_ONCE for firing, anchor in near) else timeline


def place(firings: Iterable[Firing], timeline: Timeline, anchors: Anchors) -> list[Placed]:
    starts = turn_starts(timeline)
    anchored = [(firing, anchors.find(firing)) for firing in firings]
    # A hook answers a prompt once. Of several like firings near it, the others' prompts are not in the transcript.
    nearest: dict[object, int] = {}
    for firing, anchor in anchored:
        if anchor:
            key, distance = (anchor.position, firing.notes), anchor.distance(firing.time)
            nearest[key] = min(distance, nearest.get(key, distance))
    placed = []
    for firing, candidate in anchored:
        anchor = candidate
        if anchor and anchor.distance(firing.time) == nearest[anchor.position, firing.notes]:
            position = own = anchor.position + 1
        else:
            # A prompt that follows at once is the firing's own, in a log that rounds its times down.
            own = bisect_right(timeline.clock, firing.time + AT_ONCE // 2)
            anchor, position = None, bisect_left(timeline.clock, firing.time)
        placed.append(Placed(firing, anchor, position, starts[bisect_left(starts, own)], delivered(firing, anchor)))
    return sorted(placed, key=order)


def order(placed: Placed) -> tuple[int, int, str]:
    return placed.position, placed.firing.time, placed.firing.id
