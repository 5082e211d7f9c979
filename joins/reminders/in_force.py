"""The catalogue in force at one prompt: what the transcript holds, completed from files, less what is left out."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX, CataloguePart, Note
from frozen.events import Event, InstructionFile, Instructions, ListedSkill, Listing, Prompt
from frozen.records import digest
from joins.clients.interface import Client
from joins.paths import file_key, matches, normalise
from joins.reminders.entries import folder_of, linked_notes, memory_notes
from joins.reminders.projects import Place, is_within
from joins.reminders.skills import listed_notes
from joins.reminders.supplied import FromFiles
from joins.sessions.timelines import Timeline

_ALL_LINES = 2_000
"""Characters of all the lines that describe one linked file."""


class OfferedNotes(NamedTuple):
    """None stands for something that the transcript does not hold."""

    skills: tuple[ListedSkill, ...] | None = None
    files: tuple[InstructionFile, ...] | None = None
    """The instruction files that the client loads at the start, with the memory index."""
    attached: tuple[InstructionFile, ...] = ()
    """Subfolders' files and path-scoped rules, which the client attaches when the agent first reads beneath them."""

    @property
    def held(self) -> tuple[CataloguePart, ...]:
        parts: dict[CataloguePart, object] = {"skills": self.skills, "instructions": self.files}
        return tuple(part for part, value in parts.items() if value is not None)

    def after(self, event: Listing | Instructions) -> "OfferedNotes":
        if isinstance(event, Listing):
            earlier = self.skills or () if event.adds else ()
            return self._replace(skills=tuple({skill.name: skill for skill in (*earlier, *event.skills)}.values()))
        if event.amends:
            files = {file.path: file for file in (*(self.files or ()), *event.files)}
            return self._replace(files=tuple(file for file in files.values() if file.path not in event.removed))
        if not event.adds:
            return self._replace(files=event.files, attached=())
        return self._replace(attached=tuple({file.path: file for file in (*self.attached, *event.files)}.values()))


class Turn(NamedTuple):
    prompt: Prompt
    offered: OfferedNotes
    """When the agent began to answer."""
    attached: tuple[InstructionFile, ...]
    """What the client attached between then and the next prompt."""


def turns(timeline: Timeline) -> dict[str, Turn]:
    """By the id of the prompt's event. A fork starts with what its original had been offered."""
    offered = _after_all(OfferedNotes(), timeline.inherited)
    by_prompt: dict[str, Turn] = {}
    current: str | None = None
    for event in timeline.events:
        if isinstance(event, Prompt):
            current = event.id
            by_prompt[current] = Turn(event, offered, ())
        elif isinstance(event, Listing | Instructions):
            offered = offered.after(event)
            if event.prompt is not None and event.prompt in by_prompt:
                by_prompt[event.prompt] = by_prompt[event.prompt]._replace(offered=offered)
            elif current is not None and isinstance(event, Instructions) and event.adds:
                turn = by_prompt[current]
                by_prompt[current] = turn._replace(attached=turn.attached + event.files)
    return by_prompt


def _after_all(offered: OfferedNotes, events: Iterable[Event]) -> OfferedNotes:
    for event in events:
        if isinstance(event, Listing | Instructions):
            offered = offered.after(event)
    return offered


@dataclass(frozen=True, eq=False, slots=True)
class InForce:
    """One distinct catalogue. The rows that have it share one object, so it compares by identity."""

    project: str
    notes: tuple[Note, ...]
    names: tuple[str, ...]
    """The notes' names. A verdict and an outcome give positions in this."""
    seal: str
    """Changes when a position would mean another note, and not when a description or a project's folder does."""
    files: tuple[InstructionFile, ...] | None
    """The instruction files that the session started with, and the memory index. None where they are not known."""
    unknown: tuple[CataloguePart, ...]
    """What neither the transcript nor the files on the disk give."""
    supplied: tuple[CataloguePart, ...]
    """What the files on the disk gave."""
    left_out: tuple[str, ...]
    """The labels of the notes that the protocol excludes or marks as sensitive."""
    left_out_at: tuple[int, ...]
    """Their positions in the whole catalogue."""
    whole_seal: str
    """What `seal` would be if no note were left out."""
    from_files: frozenset[str]
    """The labels of the notes that the transcript does not hold."""
    cut_off: tuple[Note, ...]
    """The entries that the transcript shows to have been cut from the memory index."""


class PromptContext(NamedTuple):
    """Everything about a prompt that decides its catalogue, apart from the protocol."""

    offered: OfferedNotes
    place: Place
    client: Client
    stored: tuple[CataloguePart, ...]
    """What its client would have stored, had there been any."""
    from_files: FromFiles


def in_project(files: Iterable[InstructionFile], place: Place) -> tuple[InstructionFile, ...]:
    return tuple(replace(file, path=place.in_project(normalise(file.path, place.checkout))) for file in files)


def in_force(setting: PromptContext, admit: Callable[[Note], Note | None]) -> InForce:
    """`admit` gives the note to keep, or None for one to leave out."""
    offered, place, client = setting.offered, setting.place, setting.client
    stored_files = in_project(offered.files or (), place)
    attached = in_project(offered.attached, place)
    notes, cut_off = list(listed_notes(offered.skills or (), client.notes, place)), list[Note]()
    for index in (file for file in (*stored_files, *attached) if file.kind == "memory"):
        shown, dropped = client.notes.split_stored_index(index.text)
        notes += memory_notes(replace(index, text=shown))
        cut_off += (replace(note, flaws=("past_index_cut",)) for note in memory_notes(replace(index, text=dropped)))
    notes += linked_notes(stored_files, attached, follows_imports=client.follows_imports, project=place.project)
    added = _not_among(notes, _notes_from_files(setting))
    admitted = {note.label: admit(note) for note in _each_once([*notes, *added], admit)}
    notes = [note for note in admitted.values() if note is not None]

    files = setting.from_files.files if offered.files is None else stored_files
    if files is None and "instructions" in setting.stored:
        files = ()
    supplied: dict[CataloguePart, bool] = {
        "skills": any(note.kind == "skill" for note in added),
        "instructions": setting.from_files.files is not None or any(note.kind != "skill" for note in added),
    }
    return InForce(
        place.project,
        tuple(notes),
        tuple(note.name for note in notes),
        digest([file_key(note.label) for note in notes], 12),
        files,
        tuple(part for part in supplied if not (part in offered.held or supplied[part] or part in setting.stored)),
        tuple(part for part in supplied if supplied[part]),
        tuple(label for label, note in admitted.items() if note is None),
        tuple(at for at, note in enumerate(admitted.values()) if note is None),
        digest(list(map(file_key, admitted)), 12),
        frozenset(note.label for note in added),
        tuple(filter(None, map(admit, cut_off))),
    )


def _notes_from_files(setting: PromptContext) -> Iterator[Note]:
    from_files, project = setting.from_files, setting.place.project
    yield from from_files.notes
    # One supplied file may stand for many checkouts, so its links are counted under their paths inside the project.
    for note in linked_notes(from_files.files or (), follows_imports=setting.client.follows_imports, project=project):
        yield replace(note, label=note.label.removeprefix(f"{project}/")) if from_files.are_copies else note


def _not_among(notes: Sequence[Note], others: Iterable[Note]) -> list[Note]:
    """The others that are no note already there under a longer or a shorter path."""
    by_file: dict[str, list[str]] = {}
    for note in notes:
        by_file.setdefault(file_key(note.name), []).append(note.name)
    return [
        other
        for other in others
        if not any(
            matches(other.name, name) or matches(name, other.name) for name in by_file.get(file_key(other.name), ())
        )
    ]


def _each_once(notes: Iterable[Note], admit: Callable[[Note], Note | None]) -> list[Note]:
    """A note that several lines name costs them all. A link to a listed skill's own file is that skill.

    Any of the lines that name a linked file may be the one that says when to read it, so together they describe it.
    Those of a second instruction file do not: it can come and go, which would look like an edit.
    """
    by_label: dict[str, Note] = {}
    for note in notes:
        folders = note.label.split("/")
        is_skill_file = len(folders) > 1 and folders[-1] == "SKILL.md" and SKILL_PREFIX + folders[-2] in by_label
        label = SKILL_PREFIX + folders[-2] if is_skill_file else note.label
        if (first := by_label.setdefault(label, note)) is not note:
            about = f"{first.about}\n{note.about}"
            says_more = first.kind == "link" and note.origin == first.origin and note.about not in first.about
            about = about if says_more and len(about) <= _ALL_LINES and admit(note) else first.about
            characters, in_passing = first.characters + note.characters, first.in_passing and note.in_passing
            by_label[label] = replace(first, about=about, characters=characters, in_passing=in_passing)
    return list({note.name: note for note in by_label.values()}.values())


class RootInstructions:
    """The texts that each project's own AGENTS.md had, by the sessions that started in its root."""

    def __init__(self, sessions: Mapping[str, Timeline], places: Mapping[str, Place]) -> None:
        self._texts: dict[str, set[str]] = {}
        for session, timeline in sessions.items():
            place = places[session]
            for file in (file for event in timeline.events if type(event) is Instructions for file in event.files):
                if file_key(file.path) == "agents.md" and folder_of(file.path) == place.checkout:
                    self._texts.setdefault(place.project, set()).add(file.text)

    def split(self, files: tuple[InstructionFile, ...], place: Place) -> Iterator[InstructionFile]:
        """Where no text of the root's starts a subfolder's, all of it is taken to be the root's."""
        for file in files:
            folder = folder_of(file.path)
            if file.kind != "project" or folder == place.checkout or not is_within(folder, place.checkout):
                yield file
                continue
            known = (text for text in self._texts.get(place.project, ()) if file.text.startswith(f"{text}\n\n"))
            root = max(known, key=len, default=file.text)
            yield InstructionFile(f"{place.checkout}/AGENTS.md", "project", root)
            if rest := file.text[len(root) :].strip():
                yield InstructionFile(file.path, "project", rest)
