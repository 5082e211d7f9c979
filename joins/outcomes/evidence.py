"""What a judge needs in order to say whether a note was applied: the note's text, and the agent's work."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

from frozen.events import Call, Event, Reply
from frozen.firings import Evidence, Firing
from joins.outcomes.anchors import Anchors
from joins.outcomes.names import mentions
from joins.outcomes.opens import shown_by
from joins.outcomes.placing import place, why_unknown, with_own_copies
from joins.outcomes.targets import NoteIndex, SkillNames, Target, is_file
from joins.paths import normalise
from joins.sessions.timelines import Timeline
from joins.tools import FILE_READERS, SKILL_LOADERS

_HOLD_TEXT = FILE_READERS | SKILL_LOADERS


def gather(firings: Sequence[Firing], timeline: Timeline, kept_text: Callable[[str], str | None]) -> Iterator[Evidence]:
    """For one session, from a detailed scan. `kept_text` gives a note's text by the hash that the hook logged."""
    timeline = with_own_copies(timeline, firings)
    has_replies = any(isinstance(event, Reply) for event in timeline.events)
    as_read = _NoteTexts(firings, timeline)
    for placed in place(firings, timeline, Anchors(timeline)):
        firing = placed.firing
        hashes = dict(zip(firing.notes, firing.note_hashes, strict=False))
        texts = tuple(kept_text(hashes.get(note, "")) or as_read.at(note, placed.position) for note in firing.notes)
        work = None
        if has_replies and why_unknown(firing, timeline.spans) is None:
            steps = (_step(event, firing) for event in timeline.events[placed.position : placed.turn_end])
            work = "\n\n".join(filter(None, steps))
        if work is not None or any(texts):
            yield Evidence(firing.id, texts, work)


def change_made(call: Call) -> str | None:
    """What a call wrote, headed by the file's name. An edit is a diff."""
    if not call.text or call.tool in _HOLD_TEXT:
        return None
    if call.tool == "apply_patch":
        return f"[applied a patch]\n{call.text}"
    name = normalise(call.path).rpartition("/")[2] if call.path else "a file"
    return f"[{'edited' if call.is_diff else 'wrote'} {name}]\n{call.text}"


class _NoteTexts:
    """Each note's whole reads and changes, in order. A change has no text."""

    def __init__(self, firings: Sequence[Firing], timeline: Timeline) -> None:
        index, skills = NoteIndex({note for firing in firings for note in firing.notes}), SkillNames({})
        self._by_note: dict[str, list[tuple[int, str | None]]] = {}
        for position, call in enumerate(timeline.events):
            if isinstance(call, Call) and call.ok and call.text:
                paths = tuple(normalise(path, call.cwd) for path in ([call.path] if call.path else call.paths))
                names = skills.of_call(call.subject) if call.subject else skills.of_file(paths[0]) if paths else ()
                for note in index.notes_of(Target(paths, names)):
                    self._by_note.setdefault(note, []).append(
                        (position, call.text if call.tool in _HOLD_TEXT else None)
                    )

    def at(self, note: str, position: int) -> str | None:
        """The text of the nearest whole read that no change separates from this position, a later one first."""
        history = self._by_note.get(note, [])
        later = bisect_left(history, position, key=lambda entry: entry[0])
        return next((text for _, text in reversed(history[max(later - 1, 0) : later + 1]) if text), None)


def _step(event: Event, firing: Firing) -> str | None:
    """Reading the notes is left out, and so is a refused call: the one gives away an open, and the other an arm."""
    if isinstance(event, Reply):
        return None if event.subagent else event.text.strip()
    if not isinstance(event, Call) or not event.ok:
        return None
    if event.command is None:
        return change_made(event)
    shown = shown_by(event)
    reading = any(mentions(event.command, note) or any(is_file(note, path) for path in shown) for note in firing.notes)
    return None if reading else f"[ran]\n{event.command}"
