"""Every time that a file's or a skill's text came before the model in one session."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX
from frozen.events import (
    Attached,
    Call,
    Clearing,
    Compaction,
    Delivery,
    Event,
    Instructions,
    Listing,
    Mention,
    Output,
    Prompt,
    Rewind,
)
from frozen.note_index import may_be_note
from frozen.outcomes import Route
from joins.clients.registry import client_of
from joins.fingerprints import Fingerprints, line_hashes
from joins.outcomes.names import notes_with_text
from joins.outcomes.opens import SkillNames, Target, shown_in, written_by
from joins.paths import Glob, normalise
from joins.sessions.timelines import Timeline

Key = TypeVar("Key", bound=Hashable)

ContextChange = Compaction | Clearing | Rewind

_SHORTEST_NOTE = 10
"""In characters."""


class Context(Generic[Key]):
    """A cursor that only moves forward. An entry is a position among the events, and what came in there."""

    def __init__(
        self,
        entries: Sequence[tuple[int, Key]],
        changes: Sequence[tuple[int, ContextChange]],
        event_at: Callable[[int], Event],
        position_of: Mapping[str, int],
    ) -> None:
        self._entries, self._changes, self._event_at, self._position_of = entries, changes, event_at, position_of
        self._held: dict[Key, int] = {}
        self._next_entry = 0
        self._after_changes: list[tuple[int, dict[Key, int]]] = []
        """What was held straight after each change so far, for a rewind to go back to."""

    def before(self, position: int) -> Mapping[Key, int]:
        """For each key that the conversation holds before this position, where it last came in."""
        while (done := len(self._after_changes)) < len(self._changes) and self._changes[done][0] < position:
            at, change = self._changes[done]
            self._take_entries(at)
            self._held = self._changed(change, at)
            self._after_changes.append((at, dict(self._held)))
        self._take_entries(position)
        return self._held

    def _take_entries(self, end: int) -> None:
        while self._next_entry < len(self._entries) and self._entries[self._next_entry][0] < end:
            at, key = self._entries[self._next_entry]
            self._held[key] = at
            self._next_entry += 1

    def _changed(self, change: ContextChange, position: int) -> dict[Key, int]:
        if isinstance(change, Rewind):
            to = self._position_of.get(change.to or "", position)
            return {} if change.to is None else self._as_it_was(to) if to < position else self._held
        named = set(change.preserved if isinstance(change, Compaction) else change.calls)
        stays_if_named = isinstance(change, Compaction)
        return {key: at for key, at in self._held.items() if (self._event_at(at).id in named) == stays_if_named}

    def _as_it_was(self, position: int) -> dict[Key, int]:
        """Straight after the event at this position."""
        changes = bisect_right(self._after_changes, position, key=lambda state: state[0])
        since, held = self._after_changes[changes - 1] if changes else (None, {})
        start = 0 if since is None else bisect_right(self._entries, since, key=lambda entry: entry[0])
        end = bisect_right(self._entries, position, key=lambda entry: entry[0])
        return held | {key: at for at, key in self._entries[start:end]}


class ReadEvent(NamedTuple):
    position: int
    """Among the timeline's events. Below zero for what a fork inherited."""
    target: Target
    route: Route
    subagent: bool = False
    stub: bool = False
    """A Read that the client answered by referring to an earlier one."""

    @property
    def stays(self) -> bool:
        """Whether it put the text in the main conversation."""
        return not (self.subagent or self.stub)


class Glimpse(NamedTuple):
    """The agent had some of a file's text, and did not load it."""

    position: int
    target: Target
    lines: int | None
    """How many of them a search printed. None where the agent wrote the file."""
    subagent: bool


def _room_in(output: Output | None) -> int | None:
    """How many files can have been shown. Each takes a line at least."""
    if output is None:
        return None
    characters = sum(part for part in output.parts if isinstance(part, int))
    return max(1, min(output.lines, characters // _SHORTEST_NOTE))


class ReadEvents:
    def __init__(
        self,
        timeline: Timeline,
        in_project: Callable[[str], str] | None = None,
        fingerprints: Sequence[Fingerprints] = (),
    ) -> None:
        """`in_project` turns a worktree's path into the main checkout's, where more is known than the session says."""
        self._timeline, self._in_project, self._fingerprints = timeline, in_project, fingerprints
        self._cwd = next((span.cwd for span in timeline.spans if span.cwd), None)
        self._worktrees = {
            f"{normalise(tree)}/": f"{normalise(main)}/"
            for span in timeline.spans
            for tree, main in span.worktrees.items()
        }
        events = [*timeline.inherited, *timeline.events] if timeline.inherited else timeline.events
        listed = [skill for event in events if type(event) is Listing for skill in event.skills]
        aliases = {skill.alias: skill.name for skill in listed if skill.alias}
        self._skills = SkillNames({skill.name: skill.path for skill in listed}, aliases)
        self.all: list[ReadEvent] = []
        self.doubts: list[tuple[int, Target | None]] = []
        """Calls that may have shown a target, or, for None, anything."""
        self.lost_loads: list[tuple[int, Target | None]] = []
        """Those of them that lost a line. What they showed would have stayed in the main conversation."""
        self._turn_starts: list[int] = []
        self._changes: list[tuple[int, ContextChange]] = []
        self._compacted_at: dict[str, int] = {}
        self._saved_outputs: dict[str, Sequence[str]] = {}
        for position, event in enumerate(events, -len(timeline.inherited)):
            self._take(position, event)
        if any(read.stub for read in self.all):
            self._drop_empty_stubs()

    def glimpses(self) -> Iterator[Glimpse]:
        """In order, each time that the agent wrote a Markdown file, or that a search printed some of one."""
        events = chain(self._timeline.inherited, self._timeline.events)
        for position, call in enumerate(events, -len(self._timeline.inherited)):
            if type(call) is Call:
                written = ((path, None) for path in written_by(call) if may_be_note(path))
                for path, lines in (*written, *call.searched):
                    yield Glimpse(position, self._target([path]), lines, call.subagent)

    def event_at(self, position: int) -> Event:
        return (self._timeline.events if position >= 0 else self._timeline.inherited)[position]

    def turn_start(self, position: int) -> int:
        """Where the turn began that is running before this position."""
        earlier = bisect_left(self._turn_starts, position)
        return self._turn_starts[earlier - 1] if earlier else -len(self._timeline.inherited)

    def answered_from(self, prompt: Prompt | None, position: int) -> int:
        """Where the model's view of a prompt is taken. A compaction may come between the prompt and its answer."""
        return max(position, self._compacted_at.get(prompt.id, -1) + 1) if prompt else position

    def context(self, entries: Sequence[tuple[int, Key]]) -> Context[Key]:
        return Context(entries, self._changes, self.event_at, self._positions if self._changes else {})

    @cached_property
    def _positions(self) -> dict[str, int]:
        events = chain(self._timeline.inherited, self._timeline.events)
        return {event.id: at for at, event in enumerate(events, -len(self._timeline.inherited))}

    def _take(self, position: int, event: Event) -> None:
        if isinstance(event, Call):
            (self._half_lost_call if event.half_lost else self._call)(position, event)
        elif isinstance(event, Prompt):
            if not event.queued:
                self._turn_starts.append(position)
            self._add(position, client_of(event.version).mentioned_in(event), "mention")
            self._add_quoted(position, event.text, "mention" if event.by_person else "attached")
        elif isinstance(event, Delivery):
            self._add(position, notes_with_text(event.text), "content")
            self._add_quoted(position, event.text, "content")
        elif isinstance(event, Mention):
            self._add(position, [event.path], "mention")
        elif isinstance(event, Instructions):
            self._add(position, (file.path for file in event.files), "attached")
        elif isinstance(event, Attached) and not (event.path or event.skill):
            self._add_recognised(position, event.lines, "content" if event.by_hook else "attached", event.subagent)
        elif isinstance(event, Attached):
            target = self._target([normalise(event.path, self._cwd)] if event.path else [], event.skill)
            self.all.append(ReadEvent(position, target, "typed" if event.typed else "attached", event.subagent))
            self._add_recognised(position, event.lines, "attached", event.subagent, in_a_skill=True)
        elif isinstance(event, ContextChange):
            self._changes.append((position, event))
            if isinstance(event, Compaction) and event.prompt:
                self._compacted_at[event.prompt] = position

    def _add(self, position: int, paths: Iterable[str], route: Route) -> None:
        self.all += (ReadEvent(position, self._target([normalise(path, self._cwd)]), route) for path in paths)

    def _add_quoted(self, position: int, text: str, route: Route) -> None:
        if self._fingerprints:
            self._add_recognised(position, line_hashes(text), route, False)

    def _add_recognised(
        self, position: int, lines: Collection[int], route: Route, subagent: bool, *, in_a_skill: bool = False
    ) -> None:
        """The notes whose text is among these lines. In a skill only files are looked for: its own lines are there."""
        for name in sorted({name for notes in self._fingerprints for name in notes.found_in(lines)}) if lines else ():
            if not name.startswith(SKILL_PREFIX):
                self.all.append(ReadEvent(position, Target((name,)), route, subagent))
            elif not in_a_skill:
                self.all.append(ReadEvent(position, Target((), (name.removeprefix(SKILL_PREFIX),)), route, subagent))

    def _call(self, position: int, call: Call) -> None:
        shown = shown_in(call)
        if shown.skill:
            self.all.append(ReadEvent(position, self._target(shown.paths, shown.skill), "skill", call.subagent))
            self._add_recognised(position, call.lines, "attached", call.subagent, in_a_skill=True)
            return
        for path in shown.paths:
            target = self._target([path])
            if isinstance(path, Glob):
                self.doubts.append((position, target))
                target = target._replace(below=self._searched_apart(path), room=_room_in(call.output))
            self.all.append(ReadEvent(position, target, shown.route, call.subagent, call.unchanged))
            for printed in self._saved_outputs.get(path, ()):
                self.all.append(ReadEvent(position, self._target([printed]), "shell", call.subagent))
        if shown.cut and call.output and call.output.saved_to:
            self._saved_outputs[normalise(call.output.saved_to)] = shown.cut
        self.doubts += ((position, self._target([path])) for path in shown.perhaps)
        if shown.anything:
            self.doubts.append((position, None))

    def _half_lost_call(self, position: int, call: Call) -> None:
        shown = shown_in(replace(call, ok=call.ok is not False))
        targets: list[Target | None] = [None] if shown.anything else []
        targets += (self._target([path]) for path in (*shown.paths, *shown.perhaps))
        targets += [self._target((), shown.skill)] if shown.skill else []
        self.doubts += ((position, target) for target in targets)
        self.lost_loads += ((position, target) for target in targets if not call.subagent)

    def _searched_apart(self, pattern: Glob) -> str | None:
        """The folder that a pattern searches at any depth, unless that holds the session's own folder."""
        folder, any_depth, _ = pattern.partition("/**/")
        return folder if any_depth and not f"{normalise(self._cwd or '.')}/".startswith(f"{folder}/") else None

    def _target(self, paths: Sequence[str], skill: str | None = None) -> Target:
        skills = self._skills.of_call(skill) if skill else self._skills.of_file(paths[0]) if paths else ()
        if paths and (self._worktrees or self._in_project):
            path = paths[0]
            mains = [main + path[len(tree) :] for tree, main in self._worktrees.items() if path.startswith(tree)]
            mains += [self._in_project(path)] if self._in_project else []
            paths = [path, *(type(path)(main) for main in mains if main != path)]
        if paths and isinstance(paths[0], Glob) and (reached := self._skills.reached_by(paths[0])) is not None:
            return Target(tuple(paths), reached, skills_known=True)
        return Target(tuple(paths), skills)

    def _drop_empty_stubs(self) -> None:
        """A stub is an open only while the text that it refers to is still there."""
        with_path = [read for read in self.all if read.target.paths]
        context = self.context([(read.position, read.target.paths[0]) for read in with_path if read.stays])
        by_subagents: set[str] = set()
        empty: set[ReadEvent] = set()
        for read in with_path:
            path = read.target.paths[0]
            if read.subagent and not read.stub:
                by_subagents.add(path)
            elif read.stub and path not in context.before(read.position):
                empty.update([] if read.subagent and path in by_subagents else [read])
        self.all = [read for read in self.all if read not in empty]
