"""The catalogue of each row of a catalogue study."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from census.population.privacy import PrivacyRules
from census.protocol.keys import Protocol
from frozen.catalogue import SKILL_PREFIX, Described, Note, Supplied
from frozen.events import Call, InstructionFile, Prompt
from frozen.firings import Firing
from frozen.patterns import matcher
from frozen.snapshots import Snapshot
from joins.clients.registry import client_of
from joins.outcomes.prompts import is_slash_command
from joins.outcomes.rebuild import by_session
from joins.paths import normalise
from joins.reminders.in_force import (
    InForce,
    Offered,
    PromptContext,
    RootInstructions,
    Scoped,
    in_force,
    in_project,
    scope,
    turns,
)
from joins.reminders.projects import UNKNOWN_PROJECT, Place, places
from joins.sessions.timelines import Timeline
from joins.tools import SKILL_LOADERS

_NOWHERE = Place(UNKNOWN_PROJECT, UNKNOWN_PROJECT)


class FilesInForce(NamedTuple):
    """The instruction files in force by the end of a row's turn, under their paths in the project's main folder."""

    loaded: tuple[InstructionFile, ...] | None
    """Those that the session started with, or that `--notes` supplied. None where they are not known."""
    attached: tuple[InstructionFile, ...]
    """Subfolders' files and path-scoped rules that the client had attached since."""


class Catalogues:
    def __init__(self, snapshots: Sequence[Snapshot], sessions: Mapping[str, Timeline], protocol: Protocol) -> None:
        self._snapshots, self._sessions = snapshots, sessions
        self.places = places(sessions)
        """By session."""
        self._roots = RootInstructions(sessions, self.places)
        self.typed = Counter(
            SKILL_PREFIX + event.skill
            for timeline in sessions.values()
            for event in timeline.events
            if isinstance(event, Prompt) and event.skill and event.by_person and is_slash_command(event)
        )
        """How often a person ran each skill as a slash command."""
        self.loaded_skills: dict[str, set[str]] = {}
        """By project, the names of the skills that the agent loaded by name."""
        for session, timeline in sessions.items():
            calls = (event for event in timeline.events if isinstance(event, Call) and event.tool in SKILL_LOADERS)
            skills = self.loaded_skills.setdefault(self.places[session].project, set())
            skills.update(call.subject for call in calls if call.ok and call.subject)
        self._is_excluded = matcher(protocol.catalogue.exclude, "catalogue.exclude")
        self._privacy = PrivacyRules(protocol.privacy)
        self._admitted: dict[Note, Note | None] = {}
        self._distinct: dict[tuple[PromptContext, int], InForce] = {}
        self._in_force: dict[str, InForce] = {}
        self._attached: dict[str, tuple[InstructionFile, ...]] = {}
        self._first_snapshot: dict[str, int] = {}
        self._scoped: list[list[Scoped]] = []

    def fill(self, rows: Iterable[Firing]) -> list[Firing]:
        """The rows with their notes. A fork's copy of a prompt is dropped once its original is frozen too."""
        grouped = by_session(rows)
        self._scope_supplies(grouped)
        supplies = [_supplies_at(number, self._scoped) for number in range(len(self._snapshots))]
        filled = [row for session, own in grouped.items() for row in self._fill_session(session, own, supplies)]
        self._sessions, self._distinct, self._admitted = {}, {}, {}
        return filled

    def of(self, row: Firing) -> InForce:
        return self._in_force[row.id]

    def instructions(self, row: Firing) -> FilesInForce:
        return FilesInForce(self.of(row).files, self._attached.get(row.id, ()))

    def supplied_text(self, row: Firing, note: Note) -> str | None:
        """The note's text from `--notes`: as first frozen with the row or after it, or else as last frozen before."""
        first, project = self._first_snapshot.get(row.id, 0), self.of(row).project
        ordered = (scoped for held in (*self._scoped[first:], *reversed(self._scoped[:first])) for scoped in held)
        texts = (scoped.text_of(note) for scoped in ordered if scoped.is_for(project))
        return next((text for text in texts if text), None)

    def offered(self, rows: Iterable[Firing]) -> dict[str, tuple[Described, ...]]:
        """For each project, every note in force at any of these rows, with its latest description.

        They are in the order of their names, which says nothing of when each was written.
        """
        by_project: dict[str, dict[str, str]] = {}
        for catalogue in self.by_last_use(rows):
            by_project.setdefault(catalogue.project, {}).update((note.name, note.about) for note in catalogue.notes)
        return {
            project: tuple(Described(*entry) for entry in sorted(abouts.items()))
            for project, abouts in by_project.items()
        }

    def by_last_use(self, rows: Iterable[Firing]) -> list[InForce]:
        """The distinct catalogues of these rows, ending with the one that was in force last."""
        last = {self.of(row): (row.time, row.id) for row in sorted(rows, key=lambda row: (row.time, row.id))}
        return sorted(last, key=last.__getitem__)

    def _scope_supplies(self, grouped: Mapping[str, Sequence[Firing]]) -> None:
        """Each `--notes` path is for the projects that the study held when it was frozen, whatever came later."""
        supplied = [list(map(self._without_private_files, snapshot.supplied())) for snapshot in self._snapshots]
        if any(supplied):
            for number, snapshot in reversed(list(enumerate(self._snapshots))):
                self._first_snapshot.update(dict.fromkeys(snapshot.ids(), number))
        first_held: dict[str, int] = {}
        for session, rows in grouped.items() if any(supplied) else ():
            project = self.places.get(session, _NOWHERE).project
            first = min(self._first_snapshot.get(row.id, 0) for row in rows)
            first_held[project] = min(first, first_held.get(project, first))
        self._scoped = [
            _scoped(held, [project for project, first in first_held.items() if first <= number])
            for number, held in enumerate(supplied)
        ]

    def _fill_session(
        self, session: str, rows: Sequence[Firing], supplies: Sequence[Sequence[Scoped]]
    ) -> Iterator[Firing]:
        timeline, place = self._sessions.get(session, Timeline()), self.places.get(session, _NOWHERE)
        by_prompt, start = turns(timeline), min((span.first for span in timeline.spans), default=0)
        # Hashing a long listing is slow, and a session's prompts mostly share one.
        in_session: dict[tuple[int, str, int], InForce] = {}
        for row in rows:
            if (turn := by_prompt.get(row.prompt_event or "")) is None:
                continue
            snapshot = self._first_snapshot.get(row.id, 0)
            key = id(turn.offered), turn.prompt.version, snapshot
            if key not in in_session:
                own = [scoped for scoped in supplies[snapshot] if scoped.is_for(place.project)]
                setting = self._setting(turn.offered, place, turn.prompt.version, start, own)
                in_session[key] = self._distinct.get((setting, snapshot)) or self._add(setting, snapshot, own)
            self._in_force[row.id] = in_session[key]
            if attached := {file.path: file for file in (*turn.offered.attached, *turn.attached)}:
                self._attached[row.id] = in_project(attached.values(), place)
            yield replace(row, notes=in_session[key].names)

    def _setting(
        self, offered: Offered, place: Place, version: str, start: int, supplies: Sequence[Scoped]
    ) -> PromptContext:
        client = client_of(version)
        codex = not client.follows_imports
        if client.joins_instruction_files and offered.files:
            offered = offered._replace(files=tuple(self._roots.split(offered.files, place)))
        stood = (scoped.files(place.project, start, codex=codex) for scoped in supplies if offered.files is None)
        known = [files for files in stood if files is not None]
        by_path = {file.path: file for files in known for file in files}
        return PromptContext(offered, place, codex, client.stored(version), tuple(by_path.values()) if known else None)

    def _add(self, setting: PromptContext, snapshot: int, supplies: Sequence[Scoped]) -> InForce:
        self._distinct[setting, snapshot] = catalogue = in_force(setting, supplies, self._admit)
        return catalogue

    def _admit(self, note: Note) -> Note | None:
        """Equal notes become one object, so that an index which changes daily costs little memory.

        A catalogue goes out with every request, so a sensitive note cannot be in one.
        """
        if note not in self._admitted:
            is_private = self._privacy.is_private_entry(Described(note.label, note.about))
            is_private = is_private or self._privacy.is_private_path(note.origin or note.label)
            self._admitted[note] = None if is_private or self._is_excluded(note.label) else note
        return self._admitted[note]

    def _without_private_files(self, supplied: Supplied) -> Supplied:
        """A supplied instruction file is moved into each session's project, where its own path would be lost."""
        files = (
            file
            for file in supplied.instructions
            if not self._privacy.is_private_path(normalise(file.path, supplied.root))
        )
        return replace(supplied, instructions=tuple(files))


def _scoped(supplied: Iterable[Supplied], projects: Collection[str]) -> list[Scoped]:
    return [scope(source, projects) for source in supplied]


def _supplies_at(number: int, by_snapshot: Sequence[Sequence[Scoped]]) -> list[Scoped]:
    """The `--notes` of the rows that a snapshot was first to hold. Later edits to those files lapse no verdict.

    They are its own, or else the last before it; and each other path as it was when it was first named after that.
    """
    own = next((held for held in reversed(by_snapshot[: number + 1]) if held), ())
    by_source: dict[str, Scoped] = {}
    for scoped in (*own, *(scoped for held in by_snapshot[number + 1 :] for scoped in held)):
        by_source.setdefault(scoped.supplied.source, scoped)
    return list(by_source.values())
