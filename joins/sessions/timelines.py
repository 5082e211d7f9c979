"""Each session's events in order, from any number of files, with every copy counted once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import merge
from operator import itemgetter

from frozen.events import Call, Event, Rewind, Span, Transcript
from joins.sessions.copies import Copies, in_order, last_time, replayed_by_fork
from joins.tools import SUBAGENTS

_COSMETIC_DAMAGE = frozenset({"invalid UTF-8", "lone surrogate", "fused line"})

_Ordered = tuple[int, int, int, str, Event]
"""An event behind the keys that order it: its clock, line, place among its file's events, and id."""


@dataclass(slots=True)
class Timeline:
    events: list[Event] = field(default_factory=list)
    clock: list[int] = field(default_factory=list)
    """For each event, a time that never steps back. Timestamps can, and then the order of the lines decides."""
    inherited: list[Event] = field(default_factory=list)
    """A fork's copies of its original's events. They count only there, but the fork has seen them."""
    spans: list[Span] = field(default_factory=list)
    damaged: bool = False
    """Some of its rows, or a subagent's file, may have been lost."""
    ended: bool = False
    """The hook saw the session end after its last row."""
    shows_context: bool = False
    """It was read under rules that keep compactions, rewinds and attached files, so what the model had is known."""


def timelines(transcripts: Iterable[Transcript]) -> dict[str, Timeline]:
    files = in_order(transcripts)
    sessions = _with_spans(files)
    placed, inherited = _sorted_out(files)
    for session, timeline in sessions.items():
        ordered = sorted(placed.get(session, ()), key=itemgetter(0, 1, 2, 3))
        timeline.clock = [item[0] for item in ordered]
        timeline.events = [item[4] for item in ordered]
        timeline.inherited = list(inherited.get(session, {}).values())
        if not any(span.subagents for span in timeline.spans):
            timeline.damaged |= any(
                type(event) is Call and event.ok and event.tool in SUBAGENTS for event in timeline.events
            )
    return sessions


def _with_spans(files: Sequence[Transcript]) -> dict[str, Timeline]:
    sessions: dict[str, Timeline] = {}
    taken: set[tuple[str, str]] = set()

    def latest_first(file: Transcript) -> tuple[int, bool, int, int]:
        """A file that was frozen twice is taken in its later state, in which a torn last line is whole."""
        sensitive = any(span.sensitive for span in file.spans)
        return -last_time(file.spans), not sensitive, -file.reader_rules, len(file.damage) - _goes_on(file)

    for file in sorted(files, key=latest_first):
        for span in file.spans:
            if (span.session, file.source) not in taken:
                taken.add((span.session, file.source))
                timeline = sessions.setdefault(span.session, Timeline())
                timeline.spans.append(span)
                timeline.damaged |= bool(file.damage.keys() - _COSMETIC_DAMAGE)
    for file in files:
        for span in file.spans:
            timeline = sessions[span.session]
            if file.client == "kept":
                timeline.ended |= last_time(file.spans) >= last_time(timeline.spans)
            if span.main and file.reader_rules > 1:
                timeline.shows_context |= span.last >= last_time(other for other in timeline.spans if other.main)
    return sessions


def _goes_on(file: Transcript) -> bool:
    return any(span.continued_in for span in file.spans)


def _sorted_out(files: Sequence[Transcript]) -> tuple[dict[str, list[_Ordered]], dict[str, dict[str, Event]]]:
    """By session: its own events, and its copies of other sessions' events."""
    copies = Copies(files)
    originals, fuller = copies.originals, copies.fuller
    rollouts = {span.session: file for file in files if file.client == "codex" for span in file.spans if span.main}
    placed: dict[str, list[_Ordered]] = {}
    inherited: dict[str, dict[str, Event]] = {}
    for file in files:
        events, replayed = file.events, file.replayed
        if file.spans and (forked_from := file.spans[0].forked_from):
            replayed = replayed_by_fork(file, rollouts.get(forked_from))
        clocks: dict[str, int] = {}
        for at, event in enumerate(events):
            original = originals[event.id]
            # A replay starts like a rewind to the beginning, and is none.
            if type(event) is Rewind and at + 1 < len(events) and originals[events[at + 1].id] is not events[at + 1]:
                original = original if originals[events[at + 1].id].session != event.session else events[at + 1]
            if at < replayed:
                if file.spans[0].main:
                    inherited.setdefault(event.session, {})[event.id] = event
            elif original is event:
                # A kept file lists the subagents' calls after the main thread's, each with its own true time.
                if file.client == "kept" and type(event) is Call and event.subagent:
                    clock = event.time
                else:
                    clock = clocks[event.session] = max(event.time, clocks.get(event.session, event.time))
                name = event.id
                placed.setdefault(event.session, []).append((clock, event.line, at, name, fuller.get(name, event)))
            elif original.session != event.session:
                inherited.setdefault(event.session, {})[event.id] = event
    return placed, inherited


def with_continuation(session: str, sessions: Mapping[str, Timeline]) -> Timeline:
    """The session together with those under whose ids it went on in the background."""
    parts = {session: sessions.get(session) or Timeline()}
    last = parts[session]
    while (later := next((span.continued_in for span in last.spans if span.continued_in), None)) and later not in parts:
        last = parts[later] = sessions.get(later) or Timeline(damaged=True, shows_context=True)
    if len(parts) == 1:
        return last
    timed = list(merge(*(zip(part.clock, part.events, strict=True) for part in parts.values()), key=itemgetter(0)))
    return Timeline(
        [event for _, event in timed],
        [time for time, _ in timed],
        parts[session].inherited,
        [span for part in parts.values() for span in part.spans],
        any(part.damaged for part in parts.values()),
        last.ended,
        all(part.shows_context for part in parts.values()),
    )
