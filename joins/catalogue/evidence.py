"""What the agent did in each turn, and the text of the notes that it loaded, for a judge to hold against each other."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Call, Event, Reply
from frozen.firings import Evidence, Firing
from frozen.note_index import may_be_note
from joins.outcomes.opens import shown_by
from joins.outcomes.placing import turn_starts
from joins.paths import normalise
from joins.sessions.timelines import Timeline
from joins.tools import FILE_READERS, SKILL_LOADERS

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
    for start, end in pairwise(turn_starts(timeline)):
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
