"""Each session's events in order, from any number of files, with every copy counted once."""

from bisect import bisect_right
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import merge
from itertools import accumulate, islice, takewhile
from operator import itemgetter

from msgspec.structs import astuple, replace

from frozen.events import Attached, Call, Delivery, Event, Prompt, Reply, Rewind, Span, Transcript
from joins.clients.registry import CLIENTS
from joins.tools import RESUMERS, SUBAGENTS

_KNOWN_BY_LINES = frozenset(name for name, client in CLIENTS.items() if client.ids_are_lines)
_NEVER_REPLAY = frozenset(name for name, client in CLIENTS.items() if not client.replays_under_new_ids)


def last_time(spans: Iterable[Span]) -> int:
    return max((span.last for span in spans), default=0)


def in_order(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """Each file once. Among copies of an event with one timestamp, the first file holds the original."""
    alike: dict[tuple[bool, str], list[Transcript]] = {}
    for file in {(file.content_hash, file.source, file.reader_rules): file for file in transcripts}.values():
        alike.setdefault((file.client == "kept", file.source.partition(".jsonl")[0]), []).append(file)
    files = [file for group in alike.values() for file in _not_superseded(group)]
    went_on = {span.session: span.continued_in for file in files for span in file.spans if span.continued_in}

    def precedence(file: Transcript) -> tuple[int, int, bool, int, str, str]:
        # A fork names another session for longer than its parent does, even where that parent is a fork itself.
        # With no such sign, the copy is the file that goes on for longer. Rows that were frozen under reader rules 1
        # stay in the session that they were first given.
        hops = max((len(continuations(span.session, went_on)) for span in file.spans), default=0)
        length = last_time(file.spans) * (1 if file.reader_rules > 1 else -1)
        return file.copied_until, -hops, file.client == "kept", length, file.source, file.content_hash

    return sorted(files, key=precedence)


def continuations(session: str, went_on: dict[str, str]) -> list[str]:
    chain = [session]
    while (later := went_on.get(chain[-1])) and later not in chain:
        chain.append(later)
    return chain[1:]


def _not_superseded(files: list[Transcript]) -> Iterator[Transcript]:
    """Of files with one name: drop those that a newer reader has read again, and a rollout's earlier states.

    The second holds for a client whose events are known by their lines, which can shift.
    """
    current: dict[tuple[tuple[str, bool], ...], Transcript] = {}
    by_start: dict[int, Transcript] = {}
    for file in sorted(
        files, key=lambda file: (file.reader_rules, last_time(file.spans), len(file.events), file.content_hash)
    )[::-1]:
        newest = current.setdefault(tuple((span.session, span.main) for span in file.spans), file)
        by_lines = file.client in _KNOWN_BY_LINES
        if by_lines:
            # Reader rules 1 took a subagent's rollout for a session of its own, so it is known by its start.
            same_start = by_start.setdefault(file.spans[0].first, file)
            newest = same_start if same_start.reader_rules > file.reader_rules else newest
        replaced = newest.reader_rules > file.reader_rules or (by_lines and newest is not file)
        if not (replaced and all(map(_covers, newest.spans, file.spans))):
            yield file


def _covers(span: Span, other: Span) -> bool:
    return span.first <= other.first and span.last >= other.last


class Copies:
    def __init__(self, files: Sequence[Transcript]) -> None:
        """`files` come from `in_order`."""
        self.originals: dict[str, Event] = {}
        """For each event's id, the event that counts in its place."""
        self.fuller: dict[str, Event] = {}
        """By an original's id: the same event with what only a copy holds, such as a result that came later."""
        self._by_ids(files)
        self._under_new_ids([file for file in files if file.reader_rules > 1 and file.client not in _NEVER_REPLAY])

    def _by_ids(self, files: Sequence[Transcript]) -> None:
        originals, repeated = self.originals, set()
        for file in files:
            for event in file.events:
                if (held := originals.setdefault(event.id, event)) is not event:
                    repeated.add(event.id)
                    if event.time < held.time:
                        originals[event.id] = event
        if not repeated:
            return
        best: dict[str, tuple[tuple[int, ...], Event]] = {}
        for file in files:
            standing = file.client != "kept", file.reader_rules, last_time(file.spans)
            for event in (event for event in file.events if event.id in repeated):
                original = originals[event.id]
                rank = _fullness(event), event.session == original.session, *standing, event is original
                if event.id not in best or rank > best[event.id][0]:
                    best[event.id] = rank, event
        for name, (_, event) in best.items():
            self._complete(originals[name], event)

    def _complete(self, original: Event, copy: Event) -> None:
        if copy is not original and type(copy) is type(original):
            place = {"id": original.id, "session": original.session, "time": original.time, "line": original.line}
            self.fuller[original.id] = replace(copy, **place)

    def _under_new_ids(self, files: Sequence[Transcript]) -> None:
        """A resume can replay old rows under new ids. Their times and the API's own ids give them away."""
        originals = self.originals
        first: dict[Hashable, Event] = {}
        replays: list[tuple[Transcript, set[str]]] = []
        for file in files:
            sessions = set()
            for event in (event for event in file.events if originals[event.id] is event):
                for key in _keys(event):
                    if (original := first.setdefault(key, event)) is not event:
                        originals[event.id] = original = originals[original.id]
                        sessions.add(original.session)
                        if _fullness(event) > _fullness(self.fuller.get(original.id, original)):
                            self._complete(original, event)
                        break
            if sessions:
                replays.append((file, sessions))
        self._beside_replays(files, replays)

    def _beside_replays(self, files: Sequence[Transcript], replays: Sequence[tuple[Transcript, set[str]]]) -> None:
        """Events with no id of the API's are copies where a replayed session has their like at the same moment."""
        replayed = {session for _, sessions in replays for session in sessions}
        first: dict[Hashable, Event] = {}
        for file in files if replayed else ():
            for event in file.events:
                if event.session in replayed and self.originals[event.id] is event:
                    first.setdefault((event.session, _likeness(event)), event)
        for file, sessions in replays:
            for event in (event for event in file.events if not isinstance(event, Call | Reply)):
                alike = (first.get((session, _likeness(event))) for session in sorted(sessions))
                if (original := next(filter(None, alike), None)) and self.originals[event.id] is event:
                    self.originals[event.id] = original


def _fullness(event: Event) -> int:
    if type(event) is Call:
        return event.ok is not None
    return sum(astuple(event.tokens)) if type(event) is Reply else 0


def _keys(event: Event) -> tuple[Hashable, ...]:
    """A scripted server hands out the same ids in every session, so an id alone is not enough."""
    if type(event) is Call and event.api_id:
        return (event.api_id, event.time), (event.api_id, event.session, event.path, event.command)
    if type(event) is Prompt and event.text:
        return ((event.reply_id or event.session, event.time, event.text),)
    return ()


def _likeness(event: Event) -> Hashable:
    said = (event.text, event.unseen) if isinstance(event, Delivery) else getattr(event, "text", None)
    return type(event), event.time, said, getattr(event, "path", None), event.id.partition("/")[2]


def replayed_by_fork(fork: Transcript, original: Transcript | None) -> int:
    """How many of a fork's first events are its original's. A replay has new times, so content is compared."""
    count = fork.replayed
    if original is None:
        return count
    forked_at = fork.spans[0].first
    earlier = [event for event in original.events if event.time <= forked_at or forked_at <= original.spans[0].first]
    for kind in (Prompt, Call, Reply):
        own = ((at, _content(event)) for at, event in enumerate(fork.events, 1) if type(event) is kind)
        pairs = zip(own, (_content(event) for event in earlier if type(event) is kind), strict=False)
        count = max([count, *(at for (at, _), _ in takewhile(lambda pair: pair[0][1] == pair[1], pairs))])
    return count


def _content(event: Event) -> object:
    if isinstance(event, Call):
        return event.api_id, event.command
    return event.tokens if isinstance(event, Reply) else getattr(event, "text", None)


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
    """Some of its rows may have been lost."""
    ended: bool = False
    """The hook saw the session end after its last row."""
    shows_context: bool = False
    """It was read under rules that keep compactions, rewinds and attached files, so what the model had is known."""

    @property
    def subagent_calls(self) -> dict[int, Call]:
        """By position, the calls that started a subagent."""
        calls = ((at, event) for at, event in enumerate(self.events) if type(event) is Call)
        return {at: call for at, call in calls if call.ok and call.tool in SUBAGENTS}

    @property
    def untraced_subagents(self) -> list[int]:
        """The position of each call that set a subagent to work, where no subagent's rows span the turn's rest."""
        if not (calls := self.subagent_calls):
            return []
        later = islice(enumerate(self.events), min(calls), None)
        calls |= {at: call for at, call in later if type(call) is Call and call.ok and call.tool in RESUMERS}
        spans = sorted((span.first, span.last) for span in self.spans if span.subagents)
        latest_end = list(accumulate((last for _, last in spans), max, initial=-1))
        untraced, begun = [], len(spans)
        for at, event in reversed(list(enumerate(self.events))):
            if type(event) is Prompt and not event.continues_turn:
                begun = bisect_right(spans, event.time, key=itemgetter(0))
            elif at in calls and latest_end[begun] < event.time:
                untraced.append(at)
        return untraced[::-1]


def timelines(transcripts: Iterable[Transcript]) -> dict[str, Timeline]:
    files = in_order(transcripts)
    sessions = _with_spans(files)
    placed, inherited = _sorted_out(files)
    for session, timeline in sessions.items():
        ordered = sorted(placed.get(session, ()), key=itemgetter(0, 1, 2, 3))
        timeline.clock = [item[0] for item in ordered]
        timeline.events = [item[4] for item in ordered]
        timeline.inherited = list(inherited.get(session, {}).values())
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
    rollouts = {
        span.session: file for file in files if file.client in _KNOWN_BY_LINES for span in file.spans if span.main
    }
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
                # A kept file lists the subagents' events after the main thread's, each with its own true time.
                if file.client == "kept" and isinstance(event, Call | Attached) and event.subagent:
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
