"""What a judge needs in order to say whether a note was applied: the note's text, and the agent's work."""

from collections.abc import Callable, Iterator, Sequence

from frozen.events import Call, Event, Reply
from frozen.firings import Evidence, Firing
from joins.outcomes.anchors import Anchors
from joins.outcomes.join import Placed, place, why_unknown
from joins.outcomes.names import is_note, mentions
from joins.outcomes.opens import shown_by
from joins.paths import normalise
from joins.sessions.timelines import Timeline


def gather(firings: Sequence[Firing], timeline: Timeline, kept_text: Callable[[str], str | None]) -> Iterator[Evidence]:
    """For one session, from a detailed scan. `kept_text` gives a note's text by the hash that the hook logged."""
    spoken = any(isinstance(event, Reply) for event in timeline.events)
    for one in place(firings, timeline, Anchors(timeline)):
        firing = one.firing
        hashes = dict(zip(firing.notes, firing.note_hashes, strict=False))
        texts = tuple(kept_text(hashes.get(note, "")) or _as_read(note, one, timeline) for note in firing.notes)
        known = spoken and why_unknown(firing, timeline.spans) is None
        parts = (_work(event, firing) for event in timeline.events[one.position : one.turn_end])
        work = "\n\n".join(filter(None, parts)) if known else None
        if work is not None or any(texts):
            yield Evidence(firing.id, texts, work)


def _as_read(note: str, one: Placed, timeline: Timeline) -> str | None:
    """The text from the first whole read after the firing, unless the agent changed the note first."""
    for event in timeline.events[one.position :]:
        if isinstance(event, Call) and event.ok and event.path and is_note(note, normalise(event.path, event.cwd)):
            if event.tool != "Read":
                return None
            if event.text:
                return event.text
    return None


def _work(event: Event, firing: Firing) -> str | None:
    """Reading the notes is left out, and so is a refused call: the one gives away an open, and the other an arm."""
    if isinstance(event, Reply):
        return None if event.subagent else event.text.strip()
    if not isinstance(event, Call) or not event.ok or event.tool == "Read":
        return None
    if event.command is None:
        name = normalise(event.path).rpartition("/")[2] if event.path else "a file"
        return f"[wrote {name}]\n{event.text}" if event.text else None
    shown = shown_by(event)
    reading = any(mentions(event.command, note) or any(is_note(note, path) for path in shown) for note in firing.notes)
    return None if reading else f"[ran]\n{event.command}"
