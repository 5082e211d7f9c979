"""The catalogue of each row of a catalogue study."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from census.population.disk import FrozenDisk
from census.population.privacy import PrivacyRules
from census.protocol.keys import Protocol
from frozen.catalogue import OWN_SKILL, SKILL_PREFIX, Described, Note, Owner
from frozen.events import Attached, Call, InstructionFile, Instructions, ListedSkill, Listing, Prompt
from frozen.firings import Firing
from frozen.outcomes import SetAside
from frozen.patterns import matcher
from frozen.snapshots import Snapshot
from joins.clients.interface import Client
from joins.clients.registry import client_of
from joins.outcomes.prompts import is_slash_command
from joins.outcomes.rebuild import by_session
from joins.reminders.entries import with_found_labels
from joins.reminders.existence import ALWAYS_LATER, Existence, Spell, absent_at
from joins.reminders.in_force import InForce, OfferedNotes, PromptContext, RootInstructions, in_force, in_project, turns
from joins.reminders.projects import UNKNOWN_PROJECT, Place, places
from joins.reminders.skills import owner_by_path, skill_note, with_copies_marked
from joins.reminders.supplied import OnDisk
from joins.sessions.timelines import Timeline
from joins.tools import SKILL_LOADERS

_NOWHERE = Place(UNKNOWN_PROJECT, UNKNOWN_PROJECT)


class FilesInForce(NamedTuple):
    """The instruction files in force by the end of a row's turn, under their paths in the project's main folder."""

    loaded: tuple[InstructionFile, ...] | None
    """Those that the session started with, or that `--notes` supplied. None where they are not known."""
    attached: tuple[InstructionFile, ...]
    """Subfolders' files and path-scoped rules that the client had attached since."""


class _ProjectSessions:
    """What one project's sessions together say of its notes."""

    def __init__(self, sessions: Sequence[tuple[Timeline, Place]]) -> None:
        self.existence = Existence(sessions)
        self.abouts: dict[str, str] = {}
        """For each skill, a description that some listing gave."""
        self.loaded_from: dict[str, tuple[str, Place]] = {}
        """For each skill, the file that a load of it named."""
        self.holds_instructions = False
        for timeline, place in sessions:
            for event in timeline.events:
                if type(event) is Instructions:
                    self.holds_instructions = True
                elif type(event) is Listing:
                    self.abouts.update((SKILL_PREFIX + s.name, s.about) for s in event.skills if s.about)
                elif type(event) is Call and event.tool in SKILL_LOADERS and event.path:
                    self.loaded_from[f"{SKILL_PREFIX}{event.subject}"] = event.path, place
                elif type(event) is Attached and event.skill and event.path:
                    self.loaded_from[SKILL_PREFIX + event.skill] = event.path, place

    def owner_of(self, note: Note, client: Client) -> Owner | None:
        """A plugin that is being written is loaded from a project's folder, and is still that plugin."""
        if note.origin or note.name not in self.loaded_from or note.owner in ("plugin", "client"):
            return note.owner
        path, place = self.loaded_from[note.name]
        return owner_by_path(path, client.notes, place)


class Catalogues:
    def __init__(self, snapshots: Sequence[Snapshot], sessions: Mapping[str, Timeline], protocol: Protocol) -> None:
        self._sessions = sessions
        self.places = places(sessions)
        """By session."""
        self._roots = RootInstructions(sessions, self.places)
        self.typed: dict[str, list[int]] = {}
        """By label, when a person ran each skill as a slash command."""
        self.loads: dict[str, set[int]] = {}
        """By label, when each turn began in which a note was loaded, whether or not that turn is a row."""
        self.typed_in_prompts: dict[str, list[int]] = {}
        """By label, when a person named each skill inside a prompt, as with Codex's `$name`, and so loaded it."""
        self.turn_began: dict[int, int] = {}
        """For a prompt that came in the middle of a turn, by its time, when that turn began."""
        for timeline in sessions.values():
            self._take_prompts(timeline)
        self._loaded_skills: dict[str, set[str]] = {}
        """By project, the names of the skills that were loaded by name, typed or given to a subagent."""
        by_project: dict[str, list[tuple[Timeline, Place]]] = {}
        for session, timeline in sessions.items():
            place = self.places[session]
            by_project.setdefault(place.project, []).append((timeline, place))
            calls = (event for event in timeline.events if isinstance(event, Call) and event.tool in SKILL_LOADERS)
            skills = self._loaded_skills.setdefault(place.project, set())
            skills.update(call.subject for call in calls if call.ok and call.subject)
            given = (event for event in timeline.events if type(event) is Attached and (event.typed or event.subagent))
            skills.update(event.skill for event in given if event.skill)
        self._projects = {project: _ProjectSessions(own) for project, own in by_project.items()}
        self._is_excluded = matcher(protocol.catalogue.exclude, "catalogue.exclude")
        self._privacy = PrivacyRules(protocol.privacy)
        self._disk = FrozenDisk(snapshots, self._privacy)
        self._admitted: dict[Note, Note | None] = {}
        self._completed: dict[tuple[Note, OnDisk], Note] = {}
        self._spells: dict[tuple[Note, OnDisk, bool], tuple[Spell, ...]] = {}
        self._distinct: dict[tuple[PromptContext, OnDisk], InForce] = {}
        self._in_force: dict[str, InForce] = {}
        self.clients: dict[InForce, Client] = {}
        self._absences: dict[InForce, list[tuple[int, Sequence[Spell]]]] = {}
        self._attached: dict[str, tuple[InstructionFile, ...]] = {}
        self.lasted: dict[str, tuple[int, int]] = {}
        """The times of each session's first and last row."""
        self._last_used: dict[InForce, tuple[int, str]] = {}

    def _take_prompts(self, timeline: Timeline) -> None:
        began, is_command = 0, False
        for event in timeline.events:
            if type(event) is Prompt:
                began, is_command = began if event.queued else event.time, is_slash_command(event)
                if event.queued:
                    self.turn_began[event.time] = began
                if is_command and event.by_person:
                    self.typed.setdefault(f"{SKILL_PREFIX}{event.skill}", []).append(event.time)
            elif type(event) is Attached and event.typed and event.skill and not (is_command or event.subagent):
                self.typed_in_prompts.setdefault(SKILL_PREFIX + event.skill, []).append(event.time)

    def fill(self, rows: Iterable[Firing]) -> list[Firing]:
        """The rows with their notes. A fork's copy of a prompt is dropped once its original is frozen too."""
        grouped = by_session(rows)
        self._disk.place((self.places.get(name, _NOWHERE).project, own) for name, own in grouped.items())
        filled = [row for session, own in grouped.items() for row in self._fill_session(session, own)]
        listed: dict[str, dict[str, Note]] = {}
        for catalogue in self._distinct.values():
            listed.setdefault(catalogue.project, {}).update((note.label, note) for note in catalogue.notes)
        for project, notes in listed.items():
            for label, turns_began in self._projects[project].existence.loads(notes.values()).items():
                self.loads.setdefault(label, set()).update(turns_began)
        self._sessions, self._projects, self._distinct, self._completed, self._spells = {}, {}, {}, {}, {}
        return filled

    def of(self, row: Firing) -> InForce:
        return self._in_force[row.id]

    def instructions(self, row: Firing) -> FilesInForce:
        return FilesInForce(self.of(row).files, self._attached.get(row.id, ()))

    def absent(self, row: Firing) -> dict[int, SetAside]:
        """By their positions, the notes that were not there to be read when the prompt was typed."""
        catalogue = self.of(row)
        absent = {at: why for at, spells in self._absences[catalogue] if (why := absent_at(spells, row.time))}
        return absent | self._namesakes[catalogue]

    def _is_built_in(self, note: Note) -> bool:
        """A listing's order does not always tell, but then the description is one that the client is known to use."""
        return note.owner == "client" or (note.label, note.about) in self._built_in_abouts

    @cached_property
    def _built_in_abouts(self) -> set[tuple[str, str]]:
        notes = (note for catalogue in self._last_used for note in catalogue.notes)
        return {(note.label, note.about) for note in notes if note.owner == "client" and note.about}

    @cached_property
    def _namesakes(self) -> dict[InForce, dict[int, SetAside]]:
        """Where a skill of the client's stood under a name that is the user's in other sessions."""
        return {
            catalogue: {
                at: "namesake"
                for at, note in enumerate(catalogue.notes)
                if self._is_built_in(note) and self.latest[note.label].owner != "client"
            }
            for catalogue in self._last_used
        }

    def unlisted_skills(self, row: Firing) -> frozenset[str]:
        """Where files stand in for a listing: the project's loaded or typed skills that no file holds."""
        catalogue = self.of(row)
        return self._unlisted[catalogue.project] if "skills" in catalogue.supplied else frozenset()

    @cached_property
    def _unlisted(self) -> dict[str, frozenset[str]]:
        """A supplied folder does not say which plugin it is, so `name` stands for a loaded `plugin:name` too."""
        known: dict[str, set[str]] = {}
        for catalogue in self._last_used:
            labels = (*(note.label for note in catalogue.notes), *catalogue.left_out)
            names = known.setdefault(catalogue.project, {OWN_SKILL})
            names.update(label.removeprefix(SKILL_PREFIX) for label in labels)
            client = self.clients[catalogue]
            names.update(client.notes.built_in(()))
            # A skill that only a person may run has a file, and is in no catalogue.
            disk, others = self._disk.today(catalogue.project, client), self._loaded_skills.get(catalogue.project, ())
            names.update(name for name in others if disk.file_of(skill_note(ListedSkill(name, ""))))
        return {
            project: frozenset(
                skill
                for skill in self._loaded_skills.get(project, ())
                if names.isdisjoint((skill, skill.rpartition(":")[2]))
            )
            for project, names in known.items()
        }

    def supplied_text(self, row: Firing, note: Note) -> str | None:
        """The note's text from the disk or from git, as it stood when the row's session began."""
        catalogue = self.of(row)
        with_texts = self._disk.with_texts(row, catalogue.project, self.clients[catalogue])
        texts = (disk.text_of(note, self.lasted[row.session][0]) for disk in with_texts)
        text = next(filter(None, texts), None)
        return None if text is None or self._privacy.is_private_entry(Described(note.label, text)) else text

    def offered(self, rows: Iterable[Firing]) -> dict[str, tuple[Described, ...]]:
        """For each project, every note in force at any of these rows, with the latest description that they give.

        They are in the order of their names, which says nothing of when each was written. A copy of a skill is left
        out if the skill that stands for it was always there too.
        """
        by_project: dict[str, dict[str, str]] = {}
        for catalogue in self.by_last_use(rows):
            abouts = by_project.setdefault(catalogue.project, {})
            abouts.update((n.name, n.about or abouts.get(n.name, "")) for n in catalogue.notes if not n.copy_of)
        return {
            project: tuple(Described(*entry) for entry in sorted(abouts.items()))
            for project, abouts in by_project.items()
        }

    def by_last_use(self, rows: Iterable[Firing]) -> list[InForce]:
        """The distinct catalogues of these rows, ending with the one that was in force last."""
        last = {self.of(row): (row.time, row.id) for row in sorted(rows, key=lambda row: (row.time, row.id))}
        return sorted(last, key=last.__getitem__)

    @cached_property
    def latest(self) -> dict[str, Note]:
        """By label, each note as it was last in force, with what the last freeze found of its file.

        A name that is the user's in some sessions and the client's in others stands for the user's skill.
        The notes that a flaw has always kept from the agent are here too, though no row holds them.
        """
        used = sorted(self._last_used, key=self._last_used.__getitem__)
        last: dict[str, tuple[InForce, int]] = {}
        for catalogue in used:
            for at, note in enumerate(catalogue.notes):
                held, place = last.setdefault(note.label, (catalogue, at))
                if not self._is_built_in(note) or self._is_built_in(held.notes[place]):
                    last[note.label] = catalogue, at
        notes = {label: self._today(catalogue, at) for label, (catalogue, at) in last.items()}
        for earlier in (note for catalogue in reversed(used) for note in catalogue.notes):
            if not (note := notes[earlier.label]).about and earlier.about:
                notes[note.label] = replace(note, about=earlier.about)
        for (project, client), catalogue in {(one.project, self.clients[one]): one for one in used}.items():
            disk = self._disk.today(project, client)
            for flawed in filter(None, map(self._admit, (*catalogue.cut_off, *disk.never_offered()))):
                note = notes.get(flawed.label) or replace(flawed, file=disk.complete(flawed).file)
                notes[note.label] = replace(note, flaws=tuple(dict.fromkeys((*note.flaws, *flawed.flaws))))
        return notes

    @cached_property
    def current(self) -> set[str]:
        """The labels of the notes that were in force at the last prompt of some project and client, and still are.

        A note that the client attaches only for some work counts for as long as its file is there.
        """
        used = sorted(self._last_used, key=self._last_used.__getitem__)
        last = {(catalogue.project, self.clients[catalogue]): catalogue for catalogue in used}
        on_disk = {label for label, note in self.latest.items() if note.file and note.kind != "memory"}
        return on_disk | {label for catalogue in last.values() for label in self._still_there(catalogue)}

    def _still_there(self, catalogue: InForce) -> Iterator[str]:
        """A skill is gone if its file has been deleted since, or if the client's own of that name has its place."""
        disk, last_used = self._disk.today(catalogue.project, self.clients[catalogue]), self._last_used[catalogue][0]
        for at, note in enumerate(catalogue.notes):
            found = disk.file_of(note) if note.kind == "skill" else None
            is_deleted = found and found[1].versions[-1].text is None and found[1].versions[-1].since > last_used
            if not is_deleted and at not in self._namesakes[catalogue]:
                yield note.label

    def _today(self, catalogue: InForce, position: int) -> Note:
        note, disk = catalogue.notes[position], self._disk.today(catalogue.project, self.clients[catalogue])
        if disk.file_of(note):
            of_the_listing = tuple(flaw for flaw in note.flaws if flaw in ("name_only", "duplicate"))
            return self._with_file(replace(note, flaws=of_the_listing), disk)
        if self._is_built_in(note):
            return replace(note, owner="client")
        if note.in_passing:
            return note
        spells = next((spells for at, spells in self._absences[catalogue] if at == position), None)
        is_dead = spells and spells[-1].absent == absent_at(spells, self._last_used[catalogue][0]) == "dead_link"
        return replace(note, flaws=(*note.flaws, "dead_link")) if is_dead and "dead_link" not in note.flaws else note

    def _fill_session(self, session: str, rows: Sequence[Firing]) -> Iterator[Firing]:
        timeline, place = self._sessions.get(session, Timeline()), self.places.get(session, _NOWHERE)
        by_prompt = turns(timeline)
        start = min((span.first for span in timeline.spans), default=0)
        self.lasted[session] = start, max((span.last for span in timeline.spans), default=0)
        # Hashing a long listing is slow, and a session's prompts mostly share one.
        in_session: dict[tuple[int, str, OnDisk], InForce] = {}
        for row in rows:
            if (turn := by_prompt.get(row.prompt_event or "")) is None:
                continue
            version = turn.prompt.version
            disk = self._disk.at(row, place.project, client_of(version))
            if (key := (id(turn.offered), version, disk)) not in in_session:
                setting = self._setting(turn.offered, place, version, start, disk)
                in_session[key] = self._distinct.get((setting, disk)) or self._add(setting, disk)
            self._in_force[row.id] = catalogue = in_session[key]
            self._last_used[catalogue] = max((row.time, row.id), self._last_used.get(catalogue, (0, "")))
            if attached := {file.path: file for file in (*turn.offered.attached, *turn.attached)}:
                self._attached[row.id] = in_project(attached.values(), place)
            yield replace(row, notes=catalogue.names)

    def _setting(self, offered: OfferedNotes, place: Place, version: str, start: int, disk: OnDisk) -> PromptContext:
        client = client_of(version)
        if client.joins_instruction_files and offered.files:
            offered = offered._replace(files=tuple(self._roots.split(offered.files, place)))
        has_index = any(file.kind == "memory" for file in offered.files or ())
        from_files = disk.adds(start, version, offered.held, has_index=has_index)
        if self._projects[place.project].holds_instructions:  # A link must be one note in all of its sessions.
            from_files = from_files._replace(are_copies=False)
        return PromptContext(offered, place, client, client.stored(version), from_files)

    def _add(self, setting: PromptContext, disk: OnDisk) -> InForce:
        catalogue, project = in_force(setting, self._admit), self._projects[setting.place.project]
        for note in (note for note in catalogue.notes if (note, disk) not in self._completed):
            owned = replace(note, owner=project.owner_of(note, setting.client))
            self._completed[note, disk] = self._with_file(note if owned == note else owned, disk)
        absences: list[tuple[int, Sequence[Spell]]] = []
        for at, note in enumerate(catalogue.notes):
            if (key := (note, disk, note.label not in catalogue.from_files)) not in self._spells:
                found = disk.file_of(note)
                self._spells[key] = project.existence.spells(note, found[1] if found else None, in_transcript=key[2])
            if spells := ALWAYS_LATER if note.label in setting.from_files.later else self._spells[key]:
                absences.append((at, spells))
        notes = list(with_found_labels([self._completed[note, disk] for note in catalogue.notes], catalogue.project))
        notes = with_copies_marked(notes, lambda note: note.about or project.abouts.get(note.name, ""))
        self._distinct[setting, disk] = catalogue = dataclasses.replace(catalogue, notes=tuple(notes))
        self.clients[catalogue], self._absences[catalogue] = setting.client, absences
        return catalogue

    def _with_file(self, note: Note, disk: OnDisk) -> Note:
        """A description that only the disk gives is not used if it is private."""
        completed = disk.complete(note)
        if completed.about != note.about and self._privacy.is_private_entry(Described(note.label, completed.about)):
            return replace(completed, about=note.about)
        return note if completed == note else completed

    def _admit(self, note: Note) -> Note | None:
        """Equal notes become one object, so that an index which changes daily costs little memory.

        A catalogue goes out with every request, so a sensitive note cannot be in one.
        """
        if note not in self._admitted:
            is_private = self._privacy.is_private_entry(Described(note.label, note.about))
            is_private = is_private or self._privacy.is_private_path(note.origin or note.label)
            self._admitted[note] = None if is_private or self._is_excluded(note.label) else note
        return self._admitted[note]
