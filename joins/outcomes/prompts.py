"""For each prompt of a catalogue study, which of the notes in force were opened, seen and named by a hook.

A row can have thousands of notes and few of them are ever shown, so the search goes from each read event to the notes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from operator import attrgetter, itemgetter
from typing import TypeVar
from unicodedata import normalize

from frozen.catalogue import OWN_SKILL, Note
from frozen.events import Attached, Call, Prompt
from frozen.firings import Firing, identify
from frozen.outcomes import EVEN_IF_SEEN, OPENING_ROUTES, Outcome, SetAside
from joins.clients.registry import client_of, stores_hook_text
from joins.outcomes.catalogue import CatalogueIndex
from joins.outcomes.firings import sighting
from joins.outcomes.opens import Target
from joins.outcomes.placing import Anchors, Standing, place, whole_turn_starts, why_unknown
from joins.outcomes.read_events import Glimpse, ReadEvent, ReadEvents
from joins.outcomes.rebuild import Naming, by_session, listed_skills
from joins.reminders.projects import places
from joins.sessions.timelines import Timeline, with_continuation

Positioned = TypeVar("Positioned", ReadEvent, Glimpse, tuple[int, Target | None], tuple[int, str])

_POSITION = attrgetter("position")
_MANY_LINES = 10
"""A good part of a note is half of its lines, or five times this. Where its length is not known, it is this many."""


def prompt_outcomes(
    rows: Iterable[Firing],
    sessions: Mapping[str, Timeline],
    frozen_at: Mapping[str, int],
    notes_of: Callable[[Firing], Sequence[Note]],
    absent_at: Callable[[Firing], Mapping[int, SetAside]],
    hook_firings: Sequence[Firing] = (),
    note_pattern: str | None = None,
    unlisted_at: Callable[[Firing], Collection[str]] = lambda row: (),
) -> Iterator[Outcome]:
    """The horizon is the turn, which goes on when a notification wakes the agent.

    `absent_at` gives those of a row's notes that were not there to be read. `hook_firings` are from a hook's log.
    `unlisted_at` gives the skills that the agent is known to have had, and that the row's catalogue lacks.
    """
    projects, logged, naming = places(sessions), by_session(hook_firings), Naming(note_pattern)
    grouped = by_session(rows)
    named = {name: _named(sessions[name], logged.get(name, ()), naming) for name in grouped if name in sessions}
    # A hook is installed for a project and a client, and cannot have missed what other sessions needed.
    settings = {name: (projects[name].project, _client(sessions[name])) for name in named}
    starts = {name: min((span.first for span in sessions[name].spans), default=0) for name in named}
    # Nor can it have missed anything before the first session in which it is known to have run.
    latest_first = sorted(named, key=starts.__getitem__, reverse=True)
    log_since = {settings[name]: starts[name] for name in latest_first if name in logged}
    text_since = {settings[name]: starts[name] for name in latest_first if named[name]}
    catalogues: dict[int, CatalogueIndex] = {}
    for session, group in grouped.items():
        if session not in sessions:
            yield from (Outcome(row.id, "no_transcript") for row in group)
            continue
        for row in group:
            if id(row.notes) not in catalogues:
                catalogues[id(row.notes)] = CatalogueIndex(notes_of(row))
        timeline, project = with_continuation(session, sessions), projects[session]
        in_project = project.in_project if project.checkout != project.project else None
        in_session = {catalogues[id(row.notes)] for row in group}
        read_events = ReadEvents(timeline, in_project, [catalogue.fingerprints for catalogue in in_session])
        turns = _Turns(timeline, read_events, in_session)
        standing = Standing(timeline, frozen_at.get(session, 0))
        for row in sorted(group, key=turns.position):
            catalogue, prompt = catalogues[id(row.notes)], turns.prompt(row)
            stores_text = prompt is not None and stores_hook_text(prompt.version)
            since = (log_since.get(settings[session]), text_since.get(settings[session]) if stores_text else None)
            hook_ran = any(start is not None and start <= row.time for start in since)
            names = named[session].get(row.prompt_event or "", ())
            by_hook = tuple(sorted({at for name in names for at in catalogue.named_as(name)})) if hook_ran else None
            absent = {**catalogue.automatic(prompt.version if prompt else "", project.project), **absent_at(row)}
            yield turns.outcome(row, catalogue, by_hook, standing, absent, unlisted_at(row))


def _client(timeline: Timeline) -> str:
    return client_of(next((version for span in timeline.spans for version in span.versions), "")).id


def _named(timeline: Timeline, logged: Sequence[Firing], naming: Naming) -> dict[str, list[str]]:
    """By each prompt's id, the names that reached the model from a hook."""
    anchors = Anchors(timeline)
    skills, named = listed_skills([*timeline.inherited, *timeline.events]), dict[str, list[str]]()
    for anchor in anchors.all:
        for delivery in anchor.deliveries:
            if anchor.prompt and (names := naming.names(delivery.text, skills, at_start=delivery.at_start)):
                named.setdefault(anchor.prompt.id, []).extend(names)
    for placed in place(logged, timeline, anchors) if logged else ():
        prompt = placed.anchor.prompt if placed.anchor else anchors.nearest_prompt(placed.firing.time)
        if prompt and placed.delivered is not False:
            named.setdefault(prompt.id, []).extend(placed.firing.notes)
    return named


class _Turns:
    def __init__(self, timeline: Timeline, read_events: ReadEvents, catalogues: Collection[CatalogueIndex]) -> None:
        self._timeline, self._read_events = timeline, read_events
        self._starts = whole_turn_starts(timeline)
        self._untraced = timeline.untraced_subagents
        self._prompts = {event.id: at for at, event in enumerate(timeline.events) if type(event) is Prompt}
        targets = {read.target for read in read_events.all}
        notes = {target for catalogue in catalogues for target in targets if catalogue.shown_as(target)}
        self._of_notes = [read for read in read_events.all if read.target in notes]
        self._by_entry = {(read.position, read.target): read for read in self._of_notes if read.stays}
        self._context = read_events.context(list(self._by_entry))
        self._of_notes.sort(key=self._counts_at)
        self._counted_at = list(map(self._counts_at, self._of_notes))
        glimpses = read_events.glimpses()
        self._glimpses = [one for one in glimpses if any(catalogue.shown_as(one.target) for catalogue in catalogues)]
        self._glimpsed_context = read_events.context([(g.position, g) for g in self._glimpses if not g.subagent])
        self._lost_context = read_events.context(read_events.lost_loads)
        self._skill_loads = [read for read in read_events.all if _is_load_by_name(read)]
        self._skills_context = read_events.context([(r.position, r.target) for r in self._skill_loads if r.stays])
        # A skill that shares its name with a subagent mostly just starts it, so starting that does as well.
        started = ((at, call.subject) for at, call in timeline.subagent_calls.items() if call.subject)
        self._subagents = [ReadEvent(at, Target((), (name,)), "subagent") for at, name in started]
        self._by_people = [at for at, event in enumerate(timeline.events) if type(event) is Prompt and event.by_person]
        self._by_agent: dict[str, list[ReadEvent]] = {}
        for read in self._of_notes:
            if isinstance(event := read_events.event_at(read.position), Call | Attached) and event.agent:
                self._by_agent.setdefault(event.agent, []).append(read)
        tasks = {(e.briefed, e.agent) for e in timeline.events if isinstance(e, Call | Attached) and e.agent}
        self._tasks = sorted((bisect_right(timeline.clock, time) - 1, agent) for time, agent in tasks)
        """For each task of a subagent, the position of the last event before it."""

    def _counts_at(self, read: ReadEvent) -> float:
        """A subagent in the background can outlast its turn. Its reads count at the end of the turn that briefed it."""
        call = self._read_events.event_at(read.position)
        if read.position < 0 or not isinstance(call, Call | Attached) or not call.briefed:
            return read.position
        briefed = bisect_right(self._timeline.clock, call.briefed)
        next_turn = self._starts[bisect_left(self._starts, briefed)]
        just_before_it = next_turn - 0.5
        return min(read.position, just_before_it) if briefed else read.position

    def position(self, row: Firing) -> int:
        """Events from here on came after the row's prompt. 0 where the prompt is not in the timeline."""
        return self._prompts.get(row.prompt_event or "", -1) + 1

    def prompt(self, row: Firing) -> Prompt | None:
        event = self._timeline.events[self.position(row) - 1] if self.position(row) else None
        return event if isinstance(event, Prompt) else None

    def outcome(
        self,
        row: Firing,
        catalogue: CatalogueIndex,
        named: tuple[int, ...] | None,
        standing: Standing,
        absent: Mapping[int, SetAside],
        unlisted: Collection[str],
    ) -> Outcome:
        """To be called in the order of the prompts."""
        position, prompt = self.position(row), self.prompt(row)
        if not row.notes:
            return Outcome(row.id, "no_catalogue")
        if (unknown := why_unknown(row, self._timeline.spans)) or prompt is None:
            return Outcome(row.id, unknown or "no_transcript", named=named)
        turn_start, end = self._read_events.turn_start(position), self._starts[bisect_left(self._starts, position)]
        if bisect_left(self._untraced, position) < bisect_left(self._untraced, end):
            return Outcome(row.id, "no_subagent", named=named)
        if unlisted and any(skill in unlisted for skill in self._skills_held(prompt, position, end)):
            return Outcome(row.id, "unlisted_skill", named=named)
        in_turn = self._between(position - 1, end)
        opened = _first_of_each((read for read in in_turn if read.route in OPENING_ROUTES), catalogue)
        typed = [read for read in in_turn if read.route == "typed"]
        # A skill that the person typed met the need by itself, even if the agent then read its file too.
        ways = [*self._already(prompt, position), *in_turn, *self._through_subagents(position, end)]
        seen = _first_of_each(ways, catalogue) | opened
        seen |= _first_of_each(typed, catalogue)
        if self._in_doubt(prompt, position, end, catalogue, seen):
            return Outcome(row.id, "unrecognised", named=named)
        aside = {**absent, **dict(self._glimpsed(prompt, position, end, catalogue)), **catalogue.copies}
        aside |= {at: why for at, why in absent.items() if why in EVEN_IF_SEEN}
        aside = {at: why for at, why in aside.items() if at not in seen or why in EVEN_IF_SEEN}
        as_files = {note for note, read in opened.items() if read.route != "skill"}
        return Outcome(
            row.id,
            opened=tuple(sorted(opened)),
            seen=tuple(sorted(seen)) if self._timeline.shows_context else None,
            sightings=tuple(sighting(note, seen[note], self._read_events, row.time, position) for note in sorted(seen)),
            named=named,
            reads=tuple(sorted({read.position for read in opened.values()})),
            damaged=standing.is_damaged(row),
            running=standing.running,
            shared=tuple(note for note in sorted(opened) if self._is_shared(opened[note], turn_start)),
            edited=tuple(sorted(self._written(position, end, catalogue) & as_files)),
            set_aside={why: tuple(at for at in sorted(aside) if aside[at] == why) for why in set(aside.values())},
            unanswered=prompt.unanswered,
        )

    def _skills_held(self, prompt: Prompt, start: int, end: int) -> Iterator[str]:
        """Those that were loaded or typed by name, in this turn or still in view, whether or not they are notes."""
        held = self._skills_context.before(self._read_events.answered_from(prompt, start))
        for target in (*held, *(read.target for read in _within(self._skill_loads, start, end))):
            yield from target.skills

    def _glimpsed(
        self, prompt: Prompt, start: int, end: int, catalogue: CatalogueIndex
    ) -> Iterator[tuple[int, SetAside]]:
        """The notes that the agent wrote, or of which searches printed a good part, in this turn or still in view."""
        held = self._glimpsed_context.before(self._read_events.answered_from(prompt, start))
        for glimpse in (*held, *_within(self._glimpses, start, end)):
            for note in catalogue.shown_as(glimpse.target):
                if glimpse.lines is None:
                    yield note, "written_by_agent"
                elif glimpse.lines >= min(catalogue.lengths[note] / 2 or _MANY_LINES, 5 * _MANY_LINES):
                    yield note, "searched"

    def _written(self, start: int, end: int, catalogue: CatalogueIndex) -> set[int]:
        written = (glimpse for glimpse in _within(self._glimpses, start, end) if glimpse.lines is None)
        return {note for glimpse in written for note in catalogue.shown_as(glimpse.target)}

    def _between(self, start: int, end: int) -> list[ReadEvent]:
        """The reads that count strictly between the events at these two positions."""
        return self._of_notes[bisect_right(self._counted_at, start) : bisect_left(self._counted_at, end)]

    def _is_shared(self, load: ReadEvent, turn_start: int) -> bool:
        """Whether a person had sent more than one prompt in this turn by then, so that any may be its reason."""
        return bisect_right(self._by_people, self._counts_at(load)) - bisect_left(self._by_people, turn_start) > 1

    def _already(self, prompt: Prompt, position: int) -> list[ReadEvent]:
        """What the conversation held, the latest first; and for a prompt in mid-turn, that turn's subagents' reads."""
        held = self._context.before(self._read_events.answered_from(prompt, position))
        earlier = self._between(self._read_events.turn_start(position), position) if prompt.queued else []
        read_events = [self._by_entry[at, target] for target, at in held.items()]
        return [*sorted(read_events, key=_POSITION, reverse=True), *(read for read in earlier if read.subagent)]

    def _through_subagents(self, start: int, end: int) -> Iterator[ReadEvent]:
        """What the subagents that were resumed in this turn still held, and the skills named like new ones."""
        for _, agent in _within(self._tasks, start - 1, end):
            yield from (read for read in self._by_agent.get(agent, ()) if self._counts_at(read) < start)
        yield from _within(self._subagents, start, end)

    def _in_doubt(self, prompt: Prompt, start: int, end: int, catalogue: CatalogueIndex, seen: Container[int]) -> bool:
        doubts = _within(self._read_events.doubts, start, end)
        earlier = self._lost_context.before(self._read_events.answered_from(prompt, start))
        return any(
            target is None or any(note not in seen for note in catalogue.shown_as(target))
            for target in (*earlier, *(target for _, target in doubts))
        )


def _is_load_by_name(read: ReadEvent) -> bool:
    return read.route in ("skill", "typed") or (read.route == "attached" and read.subagent)


def _within(items: Sequence[Positioned], start: int, end: int) -> Sequence[Positioned]:
    """Those from position `start` up to `end`."""
    first, last = (bisect_left(items, edge, key=itemgetter(0)) for edge in (start, end))
    return items[first:last]


def _first_of_each(read_events: Iterable[ReadEvent], catalogue: CatalogueIndex) -> dict[int, ReadEvent]:
    first: dict[int, ReadEvent] = {}
    for read in read_events:
        for note in catalogue.shown_as(read.target):
            first.setdefault(note, read)
    return first


def prompt_rows(sessions: Mapping[str, Timeline], machine_markers: Sequence[str]) -> list[Firing]:
    """The rows with their ids. They hold no notes, so a row keeps its id when `--notes` adds to its catalogue."""
    return identify(
        Firing(session, prompt.time, normalize("NFC", prompt.text), (), prompt_event=prompt.id)
        for session, timeline in sessions.items()
        for prompt in _human_prompts(timeline, tuple(machine_markers))
    )


def _human_prompts(timeline: Timeline, machine_markers: tuple[str, ...]) -> Iterator[Prompt]:
    about_the_census = set(_prompts_for_the_census(timeline))
    for event in (event for event in timeline.events if event.id not in about_the_census):
        if isinstance(event, Prompt) and event.by_person and not is_slash_command(event):
            text = event.text.lstrip()
            if text and not text.startswith(machine_markers):
                yield event


def _prompts_for_the_census(timeline: Timeline) -> Iterator[str]:
    """Those in whose turn the agent loaded this toolkit's own skill. Asking for a census must not change it."""
    prompt = ""
    for event in timeline.events:
        if type(event) is Prompt:
            prompt = event.id
        elif type(event) is Call and (event.subject == OWN_SKILL or "/census/SKILL.md" in (event.command or "")):
            yield prompt


def is_slash_command(prompt: Prompt) -> bool:
    """A skill or a custom command that the person ran by name. A `$name` stands inside an ordinary prompt."""
    return prompt.skill is not None and prompt.text.startswith("/")
