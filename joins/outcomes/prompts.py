"""For each prompt of a catalogue study, which of the notes in force were opened, seen and named by a hook.

A row can have thousands of notes and few of them are ever shown, so the search goes from each showing to the notes.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter

from frozen.catalogue import SKILL_PREFIX
from frozen.events import Call, Prompt
from frozen.firings import Firing
from frozen.outcomes import OPENING_ROUTES, Outcome
from joins.catalogue.projects import places
from joins.outcomes.anchors import Anchors
from joins.outcomes.credit import sighting
from joins.outcomes.placing import Standing, place, turn_starts, why_unknown
from joins.outcomes.rebuild import Naming, by_session, listed_skills
from joins.outcomes.showings import Showing, Showings
from joins.outcomes.targets import NoteIndex, SkillNames, Target, is_file, skill_named, spellings
from joins.paths import file_key, normalise
from joins.sessions.timelines import Timeline, with_continuation
from joins.transcripts.versions import is_codex, stores_hook_text

_POSITION = attrgetter("position")


class _Catalogue:
    """The notes in force, by their places in the rows that share them."""

    def __init__(self, notes: Sequence[str]) -> None:
        self._notes = notes
        self._places = {note: at for at, note in enumerate(notes)}
        self._index = NoteIndex(notes)
        self._skills = SkillNames({n.removeprefix(SKILL_PREFIX): None for n in notes if n.startswith(SKILL_PREFIX)})
        self._by_file: dict[str, list[int]] = {}
        for at, note in enumerate(notes):
            self._by_file.setdefault(file_key(note), []).append(at)

    def shown_as(self, target: Target) -> list[int]:
        return [self._places[note] for note in self._index.notes_of(target)]

    def named_as(self, name: str) -> list[int]:
        """A hook's name and a catalogue's can each be the longer one."""
        skill = skill_named(name)
        files = tuple(normalise(spelling) for spelling in spellings(name))
        fuller = (at for file in files for at in self._by_file.get(file_key(file), ()))
        return [
            *self.shown_as(Target(files, self._skills.of_call(skill) if skill else ())),
            *(at for at in fuller if is_file(name, normalise(self._notes[at]))),
        ]


def prompt_outcomes(
    rows: Iterable[Firing],
    sessions: Mapping[str, Timeline],
    frozen_at: Mapping[str, int],
    hook_firings: Sequence[Firing] = (),
    note_pattern: str | None = None,
) -> Iterator[Outcome]:
    """`hook_firings` are the rows of a hook's log, if there is one. The horizon is the turn."""
    projects, logged, naming = places(sessions), by_session(hook_firings), Naming(note_pattern)
    grouped = by_session(rows)
    named = {name: _named(sessions[name], logged.get(name, ()), naming) for name in grouped if name in sessions}
    # A hook is installed for a project and a client, and cannot have missed what other sessions needed.
    settings = {name: (projects[name].project, _is_codex(sessions[name])) for name in named}
    with_log = {settings[name] for name in named if name in logged}
    with_text = {settings[name] for name in named if named[name]}
    catalogues: dict[int, _Catalogue] = {}
    for session, group in grouped.items():
        if session not in sessions:
            yield from (Outcome(row.id, "no_transcript") for row in group)
            continue
        for row in group:
            if id(row.notes) not in catalogues:
                catalogues[id(row.notes)] = _Catalogue(row.notes)
        timeline, project = with_continuation(session, sessions), projects[session]
        in_project = project.in_project if project.checkout != project.project else None
        turns = _Turns(timeline, Showings(timeline, in_project), {catalogues[id(row.notes)] for row in group})
        standing = Standing(timeline, frozen_at.get(session, 0))
        for row in sorted(group, key=turns.position):
            catalogue, prompt = catalogues[id(row.notes)], turns.prompt(row)
            stores_text = prompt is not None and stores_hook_text(prompt.version)
            hook_ran = settings[session] in with_log or (stores_text and settings[session] in with_text)
            names = named[session].get(row.prompt_event or "", ())
            by_hook = tuple(sorted({at for name in names for at in catalogue.named_as(name)})) if hook_ran else None
            yield turns.outcome(row, catalogue, by_hook, standing)


def _is_codex(timeline: Timeline) -> bool:
    return any(is_codex(version) for span in timeline.spans for version in span.versions)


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
    def __init__(self, timeline: Timeline, showings: Showings, catalogues: Iterable[_Catalogue]) -> None:
        self._timeline, self._showings, self._starts = timeline, showings, turn_starts(timeline)
        self._prompts = {event.id: at for at, event in enumerate(timeline.events) if type(event) is Prompt}
        targets = {showing.target for showing in showings.all}
        notes = {target for catalogue in catalogues for target in targets if catalogue.shown_as(target)}
        self._of_notes = [showing for showing in showings.all if showing.target in notes]
        self._by_entry = {(showing.position, showing.target): showing for showing in self._of_notes if showing.stays}
        self._context = showings.context(list(self._by_entry))
        self._of_notes.sort(key=self._counts_at)
        self._counted_at = list(map(self._counts_at, self._of_notes))
        self._by_people = [at for at, event in enumerate(timeline.events) if type(event) is Prompt and event.by_person]

    def _counts_at(self, showing: Showing) -> float:
        """A subagent in the background can outlast its turn. Its reads count at the end of the turn that briefed it."""
        call = self._showings.event_at(showing.position)
        if showing.position < 0 or type(call) is not Call or not call.briefed:
            return showing.position
        briefed = bisect_right(self._timeline.clock, call.briefed)
        next_turn = self._starts[bisect_left(self._starts, briefed)]
        just_before_it = next_turn - 0.5
        return min(showing.position, just_before_it) if briefed else showing.position

    def position(self, row: Firing) -> int:
        """Events from here on came after the row's prompt. 0 where the prompt is not in the timeline."""
        return self._prompts.get(row.prompt_event or "", -1) + 1

    def prompt(self, row: Firing) -> Prompt | None:
        event = self._timeline.events[self.position(row) - 1] if self.position(row) else None
        return event if isinstance(event, Prompt) else None

    def outcome(self, row: Firing, catalogue: _Catalogue, named: tuple[int, ...] | None, standing: Standing) -> Outcome:
        """To be called in the order of the prompts."""
        position, prompt = self.position(row), self.prompt(row)
        if not row.notes:
            return Outcome(row.id, "no_catalogue")
        if (unknown := why_unknown(row, self._timeline.spans)) or prompt is None:
            return Outcome(row.id, unknown or "no_transcript", named=named)
        turn_start, end = self._showings.turn_start(position), self._starts[bisect_left(self._starts, position)]
        in_turn = self._between(position - 1, end)
        opened = _first_of_each((showing for showing in in_turn if showing.route in OPENING_ROUTES), catalogue)
        typed = [showing for showing in in_turn if showing.route == "typed"]
        # A skill that the person typed met the need by itself, even if the agent then read its file too.
        seen = _first_of_each([*self._already(prompt, position), *in_turn], catalogue) | opened
        seen |= _first_of_each(typed, catalogue)
        if self._in_doubt(position, end, catalogue, seen):
            return Outcome(row.id, "unrecognised", named=named)
        return Outcome(
            row.id,
            opened=tuple(sorted(opened)),
            seen=tuple(sorted(seen)) if self._timeline.shows_context else None,
            sightings=tuple(sighting(note, seen[note], self._showings, row.time, position) for note in sorted(seen)),
            named=named,
            reads=tuple(sorted({showing.position for showing in opened.values()})),
            damaged=standing.is_damaged(row),
            running=standing.running,
            shared=tuple(note for note in sorted(opened) if self._is_shared(opened[note], turn_start)),
        )

    def _between(self, start: int, end: int) -> list[Showing]:
        """The showings that count strictly between the events at these two positions."""
        return self._of_notes[bisect_right(self._counted_at, start) : bisect_left(self._counted_at, end)]

    def _is_shared(self, load: Showing, turn_start: int) -> bool:
        """Whether a person had sent more than one prompt in this turn by then, so that any may be its reason."""
        return bisect_right(self._by_people, self._counts_at(load)) - bisect_left(self._by_people, turn_start) > 1

    def _already(self, prompt: Prompt, position: int) -> list[Showing]:
        """What the conversation held, the latest first; and for a prompt in mid-turn, that turn's subagents' reads."""
        held = self._context.before(self._showings.answered_from(prompt, position))
        earlier = self._between(self._showings.turn_start(position), position) if prompt.queued else []
        showings = [self._by_entry[at, target] for target, at in held.items()]
        return [*sorted(showings, key=_POSITION, reverse=True), *(showing for showing in earlier if showing.subagent)]

    def _in_doubt(self, start: int, end: int, catalogue: _Catalogue, seen: Mapping[int, Showing]) -> bool:
        doubts = self._showings.doubts
        first, last = (bisect_left(doubts, edge, key=lambda doubt: doubt[0]) for edge in (start, end))
        return any(
            target is None or any(note not in seen for note in catalogue.shown_as(target))
            for _, target in doubts[first:last]
        )


def _first_of_each(showings: Iterable[Showing], catalogue: _Catalogue) -> dict[int, Showing]:
    first: dict[int, Showing] = {}
    for showing in showings:
        for note in catalogue.shown_as(showing.target):
            first.setdefault(note, showing)
    return first
