"""Every time that a file's or a skill's text came before the model in one session."""

import re
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple, TypeVar

from frozen.events import Attached, Call, Compaction, Delivery, Event, Instructions, Listing, Mention, Prompt
from frozen.outcomes import Route
from joins.outcomes.context import Context, ContextChange
from joins.outcomes.names import notes_with_text
from joins.outcomes.opens import shown_in
from joins.outcomes.targets import SkillNames, Target
from joins.paths import Glob, normalise
from joins.sessions.timelines import Timeline
from joins.transcripts.versions import stores_mentions_as_text

Key = TypeVar("Key", bound=Hashable)

_MENTION = re.compile(r"""(?<!\S)@(?:"([^"\n]+)"|([^\s#]+\.\w+))""")


class Showing(NamedTuple):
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


def mentioned_in(prompt: Prompt) -> list[str]:
    """Older clients put an @-mentioned file before the model, and stored only the prompt."""
    if "@" not in prompt.text or not stores_mentions_as_text(prompt.version):
        return []
    return [quoted or bare for quoted, bare in _MENTION.findall(prompt.text)]


class Showings:
    def __init__(self, timeline: Timeline, in_project: Callable[[str], str] | None = None) -> None:
        """`in_project` turns a worktree's path into the main checkout's, where more is known than the session says."""
        self._timeline, self._in_project = timeline, in_project
        self._cwd = next((span.cwd for span in timeline.spans if span.cwd), None)
        self._worktrees = {
            f"{normalise(tree)}/": f"{normalise(main)}/"
            for span in timeline.spans
            for tree, main in span.worktrees.items()
        }
        events = [*timeline.inherited, *timeline.events] if timeline.inherited else timeline.events
        listings = (event for event in events if type(event) is Listing)
        self._skills = SkillNames({skill.name: skill.path for listing in listings for skill in listing.skills})
        self.all: list[Showing] = []
        self.doubts: list[tuple[int, Target | None]] = []
        """Calls that may have shown a target, or, for None, anything."""
        self._turn_starts: list[int] = []
        self._changes: list[tuple[int, ContextChange]] = []
        self._compacted_at: dict[str, int] = {}
        self._saved_outputs: dict[str, Sequence[str]] = {}
        for position, event in enumerate(events, -len(timeline.inherited)):
            self._take(position, event)
        if any(showing.stub for showing in self.all):
            self._drop_empty_stubs()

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
            self._call(position, event)
        elif isinstance(event, Prompt):
            if not event.queued:
                self._turn_starts.append(position)
            self._add(position, mentioned_in(event), "mention")
        elif isinstance(event, Delivery):
            self._add(position, notes_with_text(event.text), "content")
        elif isinstance(event, Mention):
            self._add(position, [event.path], "mention")
        elif isinstance(event, Instructions):
            self._add(position, (file.path for file in event.files), "attached")
        elif isinstance(event, Attached):
            target = self._target([normalise(event.path, self._cwd)] if event.path else [], event.skill)
            self.all.append(Showing(position, target, "typed" if event.typed else "attached"))
        elif isinstance(event, ContextChange):
            self._changes.append((position, event))
            if isinstance(event, Compaction) and event.prompt:
                self._compacted_at[event.prompt] = position

    def _add(self, position: int, paths: Iterable[str], route: Route) -> None:
        self.all += (Showing(position, self._target([normalise(path, self._cwd)]), route) for path in paths)

    def _call(self, position: int, call: Call) -> None:
        shown = shown_in(call)
        if shown.skill:
            self.all.append(Showing(position, self._target(shown.paths, shown.skill), "skill", call.subagent))
            return
        for path in shown.paths:
            target = self._target([path])
            if isinstance(path, Glob) and (folder := self._searched_apart(path)):
                self.doubts.append((position, target))
                target = target._replace(below=folder)
            self.all.append(Showing(position, target, shown.route, call.subagent, call.unchanged))
            for printed in self._saved_outputs.get(path, ()):
                self.all.append(Showing(position, self._target([printed]), "shell", call.subagent))
        if shown.cut and call.output and call.output.saved_to:
            self._saved_outputs[normalise(call.output.saved_to)] = shown.cut
        self.doubts += ((position, self._target([path])) for path in shown.perhaps)
        if shown.anything:
            self.doubts.append((position, None))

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
        return Target(tuple(paths), skills)

    def _drop_empty_stubs(self) -> None:
        """A stub is an open only while the text that it refers to is still there."""
        with_path = [showing for showing in self.all if showing.target.paths]
        context = self.context([(showing.position, showing.target.paths[0]) for showing in with_path if showing.stays])
        by_subagents: set[str] = set()
        empty: set[Showing] = set()
        for showing in with_path:
            path = showing.target.paths[0]
            if showing.subagent and not showing.stub:
                by_subagents.add(path)
            elif showing.stub and path not in context.before(showing.position):
                empty.update([] if showing.subagent and path in by_subagents else [showing])
        self.all = [showing for showing in self.all if showing not in empty]
