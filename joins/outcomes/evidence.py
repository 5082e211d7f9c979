"""What a judge needs in order to say whether a note was followed: the note's text, and the agent's work."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Call, Event, Reply
from frozen.firings import Evidence, Firing
from frozen.note_index import may_be_note
from joins.outcomes.names import mentions
from joins.outcomes.opens import NoteIndex, SkillNames, Target, is_file, shown_by
from joins.outcomes.placing import Anchors, place, whole_turn_starts, why_unknown, with_own_copies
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
            steps = (_work_after_firing(event, firing) for event in timeline.events[placed.position : placed.turn_end])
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


def _work_after_firing(event: Event, firing: Firing) -> str | None:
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


_BETWEEN_STEPS = "\n\n"


class _Step(NamedTuple):
    text: str
    is_reading: bool = False


def gather_turns(rows: Sequence[Firing], timeline: Timeline) -> Iterator[Evidence]:
    """For the rows of one session, from a detailed scan. A note's text is kept once, by the turn that loaded it."""
    events = timeline.events
    if not any(isinstance(event, Reply) for event in events) or not all(span.understood for span in timeline.spans):
        return
    by_prompt = {row.prompt_event: row for row in rows}
    kept: dict[str, str] = {}
    for start, end in pairwise([0, *whole_turn_starts(timeline)]):
        # A prompt that arrives in the middle of a turn shares the rest of that turn.
        for at in (at for at in range(start, end) if events[at].id in by_prompt):
            turn = events[at + 1 : end]
            loaded = {name: text for name, text in _loaded(turn) if kept.get(name) != text}
            kept |= loaded
            work, reading = _joined([step for event in turn if (step := _step(event))])
            yield Evidence(by_prompt[events[at].id].id, (), work, reading, loaded)


def without_reading(evidence: Evidence) -> str | None:
    """The work less its reads, which would tell a judge of `applied` whether the note had been loaded."""
    if evidence.work is None:
        return None
    edges = [0, *(edge for span in evidence.reading for edge in span), len(evidence.work)]
    parts = (evidence.work[start:end].strip("\n") for start, end in zip(edges[::2], edges[1::2], strict=True))
    return _BETWEEN_STEPS.join(filter(None, parts))


def _loaded(turn: Sequence[Event]) -> Iterator[tuple[str, str]]:
    for event in turn:
        if isinstance(event, Call) and event.ok and event.text:
            if event.tool in SKILL_LOADERS and event.subject:
                yield SKILL_PREFIX + event.subject, event.text
            elif event.tool in FILE_READERS and event.path:
                yield normalise(event.path, event.cwd), event.text


def _step(event: Event) -> _Step | None:
    if isinstance(event, Reply):
        return _Step(event.text.strip()) if event.text.strip() and not event.subagent else None
    if not isinstance(event, Call):
        return None
    failed = "" if event.ok else ", which failed or was refused" if event.ok is False else ", with no result"
    if event.command is not None:
        reads_note = any(map(may_be_note, shown_by(event)))
        return _Step(f"[ran{failed}]\n{event.command}", reads_note)
    if event.tool in SKILL_LOADERS:
        return _Step(f"[loaded the skill {event.subject}{failed}]", is_reading=True)
    path = normalise(event.path, event.cwd).removeprefix(f"{normalise(event.cwd or '')}/") if event.path else "a file"
    if event.tool in FILE_READERS:
        return _Step(f"[read {path}{failed}]", is_reading=True)
    if event.text:
        act = "applied a patch" if event.tool == "apply_patch" else f"{'edited' if event.is_diff else 'wrote'} {path}"
        return _Step(f"[{act}{failed}]\n{event.text}")
    return _Step(f"[used {' '.join(filter(None, (event.tool, event.subject)))}{failed}]", is_reading=True)


def _joined(steps: Sequence[_Step]) -> tuple[str, tuple[tuple[int, int], ...]]:
    reading, start = [], 0
    for step in steps:
        if step.is_reading:
            reading.append((start, start + len(step.text)))
        start += len(step.text) + len(_BETWEEN_STEPS)
    return _BETWEEN_STEPS.join(step.text for step in steps), tuple(reading)
