"""Each session's events in order, from any number of files, with every copy counted once."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import itemgetter

from frozen.events import Call, Event, Span, Transcript

SUBAGENTS = frozenset({"Task", "Agent"})
_COSMETIC_DAMAGE = frozenset({"invalid UTF-8", "lone surrogate", "fused line"})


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


def timelines(transcripts: Iterable[Transcript]) -> dict[str, Timeline]:
    files = sorted({(file.sha256, file.source): file for file in transcripts}.values(), key=_precedence)
    originals: dict[str, Event] = {}
    for file in files:
        for event in file.events:
            held = originals.get(event.id)
            if held is None or event.time < held.time or _completes(event, held):
                originals[event.id] = event

    inherited: dict[str, list[Event]] = {}
    placed: dict[str, list[tuple[int, int, str, Event]]] = {}
    for file in files:
        clocks: dict[str, int] = {}
        for event in file.events:
            if originals[event.id] is event:
                # A kept file lists the subagents' calls after the main thread's, each with its own true time.
                if file.client == "kept" and isinstance(event, Call) and event.subagent:
                    clock = event.time
                else:
                    clock = clocks[event.session] = max(event.time, clocks.get(event.session, event.time))
                placed.setdefault(event.session, []).append((clock, event.line, event.id, event))
            elif originals[event.id].session != event.session:
                inherited.setdefault(event.session, []).append(event)

    found: dict[str, Timeline] = {}
    fullest: set[tuple[str, str]] = set()
    # A file that was frozen twice is taken in its later state, in which a torn last line is whole.
    for file in sorted(
        files, key=lambda file: (-_last(file.spans), not any(one.sensitive for one in file.spans), len(file.damage))
    ):
        for span in file.spans:
            if (span.session, file.source) not in fullest:
                fullest.add((span.session, file.source))
                timeline = found.setdefault(span.session, Timeline())
                timeline.spans.append(span)
                timeline.damaged |= bool(file.damage.keys() - _COSMETIC_DAMAGE)
    for file in files:
        if file.client == "kept":
            for session in {span.session for span in file.spans}:
                found[session].ended |= _last(file.spans) >= _last(found[session].spans)
    for session, timeline in found.items():
        ordered = sorted(placed.get(session, ()), key=itemgetter(0, 1, 2))
        timeline.clock = [item[0] for item in ordered]
        timeline.events = [item[3] for item in ordered]
        timeline.inherited = inherited.get(session, [])
        if not any(span.subagents for span in timeline.spans):
            timeline.damaged |= any(
                isinstance(one, Call) and one.ok and one.tool in SUBAGENTS for one in timeline.events
            )
    return found


def _last(spans: Iterable[Span]) -> int:
    return max((span.last for span in spans), default=0)


def _precedence(file: Transcript) -> tuple[int, bool, int, str, str]:
    """Among copies with one timestamp, the first file in this order holds the original.

    A fork names another session for longer than its parent does, even where that parent is a fork itself.
    """
    return file.copied_until, file.client == "kept", -_last(file.spans), file.source, file.sha256


def _completes(event: Event, held: Event) -> bool:
    """The same call, frozen once before its result came and once after."""
    if not (isinstance(event, Call) and isinstance(held, Call)):
        return False
    return held.ok is None and event.ok is not None and event.session == held.session
