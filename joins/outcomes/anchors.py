"""Find a logged firing's own prompt, and what became of the hook's output, in its session's timeline."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass, field
from unicodedata import normalize

from frozen.events import Delivery, Prompt
from frozen.firings import Firing, beginning
from frozen.times import MINUTE, SECOND
from joins.outcomes.names import mentions, named_notes
from joins.sessions.timelines import Timeline

_NEAR = 2 * MINUTE
"""How far a firing may be from a prompt with the same text: a spreadsheet may have dropped the seconds."""
AT_ONCE = 2 * SECOND
_SLOWEST_HOOK = 12 * MINUTE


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

    def distance(self, time: int) -> int:
        return max(self.start - time, time - self.end, 0)


class Anchors:
    def __init__(self, timeline: Timeline) -> None:
        by_prompt: dict[str | None, Anchor] = {}
        found: list[Anchor] = []
        for position, event in enumerate(timeline.events):
            if isinstance(event, Prompt) and not event.command:
                by_prompt[event.id] = Anchor(normalize("NFC", event.text), event.time, event.time, position, event)
                found.append(by_prompt[event.id])
            elif isinstance(event, Delivery):
                if (anchor := by_prompt.get(event.prompt)) is None:
                    text = normalize("NFC", event.unseen) if event.status == "blocked" else ""
                    found.append(anchor := Anchor(text, event.time, event.time, position, None))
                elif not anchor.deliveries:
                    anchor.start, anchor.end = sorted((anchor.start, event.time))
                    anchor.position = position
                anchor.deliveries.append(event)
        self.all = sorted(found, key=lambda anchor: anchor.end)
        self._ends = [anchor.end for anchor in self.all]

    def find(self, firing: Firing) -> Anchor | None:
        """The nearest prompt with the firing's text; or, as texts can be redacted, one at the very same moment."""
        if not self.all:
            return None
        time = firing.time
        around = self.all[bisect_left(self._ends, time - _NEAR) : bisect_right(self._ends, time + _SLOWEST_HOOK)]
        near = [anchor for anchor in around if anchor.distance(time) <= _NEAR]
        candidates = [anchor for anchor in near if same_prompt(firing, anchor.text)]
        if not candidates:
            at_once = [anchor for anchor in near if anchor.distance(time) <= AT_ONCE]
            candidates = [a for a in at_once if not a.text or names_shown(firing, a) or firing.prompt.startswith("/")]
        if len(candidates) < 2:
            return candidates[0] if candidates else None
        return min(candidates, key=lambda a: (_names_others(firing, a), a.distance(time), abs(a.end - time)))

    def holds_prompt(self, firing: Firing) -> bool:
        return any(same_prompt(firing, anchor.text) for anchor in self.all)


def same_prompt(firing: Firing, text: str) -> bool:
    if firing.cut and firing.prompt.strip() in (beginning(text).strip(), beginning(text.lstrip()).strip()):
        return True
    return bool(text) and firing.prompt.strip() == text.strip()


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
        ours = delivery.status == "blocked" or not delivery.unseen.strip() or _names(delivery.unseen, firing)
        if delivery.status != "shown" and ours:
            return False
    return None
