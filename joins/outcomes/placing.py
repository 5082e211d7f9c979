"""Find each firing's own prompt in its session's timeline, and say how far that timeline can be trusted."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

from msgspec.structs import replace as replace_fields

from frozen.events import Delivery, Prompt, Span
from frozen.firings import Firing, beginning
from frozen.outcomes import Unknown
from frozen.times import MINUTE, SECOND
from joins.clients.authors import own_words
from joins.outcomes.names import mentions, named_notes
from joins.sessions.timelines import Timeline, last_time

_NEAR = 2 * MINUTE
"""How far a firing may be from a prompt with the same text: a spreadsheet may have dropped the seconds."""
AT_ONCE = 2 * SECOND
_SLOWEST_HOOK = 12 * MINUTE
_ZONE_STEP, _WIDEST_OFFSET = 15 * MINUTE, 26 * 60 * MINUTE


@dataclass(slots=True)
class Anchor:
    text: str
    start: int
    """When the prompt was typed."""
    end: int
    """When the first hook answered."""
    position: int
    """In the timeline: what follows is after the firing."""
    prompt: Prompt | None
    deliveries: list[Delivery] = field(default_factory=list)
    at_start: bool = False

    @property
    def is_command(self) -> bool:
        return self.prompt is not None and self.prompt.command

    def distance(self, time: int) -> int:
        return max(self.start - time, time - self.end, 0)


class Anchors:
    """One anchor for each prompt, and a second where SessionStart hooks came before it."""

    def __init__(self, timeline: Timeline) -> None:
        by_prompt: dict[str | None, Anchor] = {}
        anchors: list[Anchor] = []
        at_start: dict[str | None, list[tuple[int, Delivery]]] = {}
        for position, event in enumerate(timeline.events):
            if type(event) is Prompt:
                by_prompt[event.id] = Anchor(normalize("NFC", event.text), event.time, event.time, position, event)
                anchors.append(by_prompt[event.id])
            elif type(event) is Delivery and event.at_start:
                at_start.setdefault(event.prompt, []).append((position, event))
            elif type(event) is Delivery:
                if (anchor := by_prompt.get(event.prompt)) is None:
                    text = normalize("NFC", event.unseen) if event.status == "blocked" else ""
                    anchors.append(anchor := Anchor(text, event.time, event.time, position, None))
                elif not anchor.deliveries:
                    anchor.start, anchor.end = sorted((anchor.start, event.time))
                    anchor.position = position
                anchor.deliveries.append(event)
        self._of_prompts = sorted(anchors, key=lambda anchor: anchor.end)
        self._ends = [anchor.end for anchor in self._of_prompts]
        starts = [_at_start(by_prompt[prompt], hooks) for prompt, hooks in at_start.items() if prompt in by_prompt]
        self.all = [*self._of_prompts, *starts]

    @cached_property
    def _by_delivery(self) -> dict[str, Anchor]:
        return {delivery.id: anchor for anchor in self.all for delivery in anchor.deliveries}

    @cached_property
    def _by_text(self) -> tuple[dict[str, list[Anchor]], dict[str, list[Anchor]]]:
        """The prompts by their whole text, and by their text as a log would cut it."""
        whole: dict[str, list[Anchor]] = {}
        cut: dict[str, list[Anchor]] = {}
        for anchor in (anchor for anchor in self._of_prompts if anchor.text):
            whole.setdefault(anchor.text.strip(), []).append(anchor)
            for text in set(_beginnings(anchor.text)):
                cut.setdefault(text, []).append(anchor)
        return whole, cut

    def _with_prompt_of(self, firing: Firing) -> Sequence[Anchor]:
        """At any time."""
        (whole, cut), text = self._by_text, firing.prompt.strip()
        return (firing.cut and cut.get(text)) or whole.get(text) or whole.get(own_words(firing.prompt).strip(), ())

    def find(self, firing: Firing) -> Anchor | None:
        """The nearest prompt with the firing's text; or, as texts can be redacted, one at the very same moment."""
        if not self.all:
            return None
        if firing.rebuilt_from and firing.rebuilt_from in self._by_delivery:
            return self._by_delivery[firing.rebuilt_from]
        time = firing.time
        near = self._near(time)
        candidates = [anchor for anchor in near if same_prompt(firing, anchor.text)]
        if not candidates:
            at_once = [anchor for anchor in near if anchor.distance(time) <= AT_ONCE and not anchor.is_command]
            candidates = [a for a in at_once if not a.text or names_shown(firing, a) or firing.prompt.startswith("/")]
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        return min(candidates, key=lambda a: (_names_others(firing, a), a.distance(time), abs(a.end - time)))

    def nearest_prompt(self, time: int) -> Prompt | None:
        near = (anchor for anchor in self._near(time) if anchor.distance(time) <= AT_ONCE)
        nearest = min(near, key=lambda anchor: anchor.distance(time), default=None)
        return nearest.prompt if nearest else None

    def on_the_sessions_clock(self, firing: Firing) -> Firing:
        """A firing from a log in another time zone takes the time of its prompt, if the session has that just once."""
        if firing.rebuilt_from or len(own := self._with_prompt_of(firing)) != 1:
            return firing
        offset = round((firing.time - own[0].start) / _ZONE_STEP) * _ZONE_STEP
        fits = abs(offset) <= _WIDEST_OFFSET and own[0].distance(firing.time - offset) <= MINUTE
        return replace_fields(firing, time=firing.time - offset) if fits else firing

    def holds_prompt(self, firing: Firing) -> bool:
        """At any time."""
        return bool(self._with_prompt_of(firing))

    def _near(self, time: int) -> list[Anchor]:
        around = self._of_prompts[
            bisect_left(self._ends, time - _NEAR) : bisect_right(self._ends, time + _SLOWEST_HOOK)
        ]
        return [anchor for anchor in around if anchor.distance(time) <= _NEAR]


def _at_start(prompt: Anchor, hooks: list[tuple[int, Delivery]]) -> Anchor:
    """The names take effect with the prompt, or at once where a compaction restarts the session in mid-turn."""
    position, first = hooks[0]
    time, deliveries = max(first.time, prompt.start), [delivery for _, delivery in hooks]
    return Anchor(prompt.text, time, time, max(position, prompt.position), prompt.prompt, deliveries, at_start=True)


def _beginnings(text: str) -> tuple[str, str]:
    return beginning(text).strip(), beginning(text.lstrip()).strip()


def same_prompt(firing: Firing, text: str) -> bool:
    if firing.cut and firing.prompt.strip() in _beginnings(text):
        return True
    return bool(text) and text.strip() in (firing.prompt.strip(), own_words(firing.prompt).strip())


def _names(text: str, firing: Firing) -> bool:
    return bool(text) and any(mentions(text, note) for note in firing.notes)


def names_shown(firing: Firing, anchor: Anchor) -> bool:
    return any(_names(delivery.text, firing) for delivery in anchor.deliveries)


def _names_others(firing: Firing, anchor: Anchor) -> bool:
    return not names_shown(firing, anchor) and any(named_notes(delivery.text) for delivery in anchor.deliveries)


def delivered(firing: Firing, anchor: Anchor | None) -> bool | None:
    if anchor is not None and names_shown(firing, anchor):
        return True
    if not firing.sent:
        return False
    for delivery in anchor.deliveries if anchor else ():
        # Output that names none of these notes came from another hook, whose failure says nothing of this one.
        silent = not delivery.unseen.strip() and delivery.status != "person_only"
        ours = delivery.status == "blocked" or silent or _names(delivery.unseen, firing)
        if delivery.status != "shown" and ours:
            return False
    return None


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


def whole_turn_starts(timeline: Timeline) -> list[int]:
    """The same, where a turn goes on when a notification wakes the agent."""
    starts = (at for at, event in enumerate(timeline.events) if type(event) is Prompt and not event.continues_turn)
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
    for at, (firing, found) in enumerate(anchored):
        if found is None and (moved := anchors.on_the_sessions_clock(firing)) is not firing:
            anchored[at] = moved, anchors.find(moved)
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
