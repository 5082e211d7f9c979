"""The catalogue in force at one prompt: what the transcript holds, completed from files, less what is left out."""

from bisect import bisect_right
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX, CataloguePart, Note, Supplied, SuppliedFile
from frozen.events import Event, InstructionFile, Instructions, ListedSkill, Listing, Prompt
from frozen.records import digest
from joins.paths import file_key, matches, normalise
from joins.reminders.entries import folder_of, linked_notes, memory_notes, references, skill_note
from joins.reminders.projects import Place, folder_name, is_within
from joins.sessions.timelines import Timeline


class Scoped(NamedTuple):
    """One `--notes` path, with the projects that it is for."""

    supplied: Supplied
    projects: frozenset[str] | None
    """Those that it lies in. None where it lies in none of the study's, and so is taken to be for every project."""

    def is_for(self, project: str) -> bool:
        return self.projects is None or project in self.projects

    def notes(self) -> Iterator[Note]:
        """Outside the study's projects the notes may be copies, so only their paths' last segments must match."""
        in_place = self.projects is not None and self.supplied.memory_of is None
        for note in self.supplied.notes:
            name = normalise(note.name, self.supplied.folder) if in_place and note.kind != "skill" else note.name
            yield replace(note, name=name, label=name)

    def files(self, project: str, time: int, *, codex: bool) -> list[InstructionFile] | None:
        """The instruction files as they stood at that time, with their imports. None where that is not known."""
        root = self.supplied.root if self.projects is not None else project
        by_path = {normalise(file.path, root): file for file in self.supplied.instructions}
        named = [path for path, file in by_path.items() if not file.imported]
        # A project may keep a file for each client, and each client reads only its own.
        paths = [path for path in named if file_key(path).startswith("agents.") == codex]
        if not paths and not (codex and file_key(self.supplied.source).startswith("claude.")):
            # A file that `--notes` named by itself is taken at the user's word.
            paths = [path for path in named if file_key(path) == file_key(self.supplied.source)]
        if not any(by_path[path].versions[0].since <= time for path in paths):
            return None
        files = []
        for path in paths:  # The list grows by each file's imports.
            if (text := _text_at(by_path[path], time)) is not None:
                files.append(InstructionFile(path, "project" if self.supplied.root else "user", text))
                imports = () if codex else (normalise(target, folder_of(path)) for target in references(text).imports)
                paths += [target for target in dict.fromkeys(imports) if target in by_path and target not in paths]
        return files

    def text_of(self, note: Note) -> str | None:
        """The text of the supplied file that is this note, by the longest path that fits."""
        texts = self.supplied.texts
        if note.kind == "skill" or note.label in texts:
            return texts.get(note.label)
        key = file_key(note.label)
        fitting = [name for name in texts if file_key(name) == key and matches(name, note.label)]
        return texts[max(fitting, key=len)] if fitting else None


def scope(supplied: Supplied, projects: Collection[str]) -> Scoped:
    if supplied.memory_of is not None:
        own = {project for project in projects if folder_name(project) == supplied.memory_of}
    elif (root := supplied.root) is not None:
        holding = [project for project in projects if is_within(root, project)]
        own = {project for project in projects if is_within(project, root)} or set(sorted(holding, key=len)[-1:])
    else:
        own = set()
    return Scoped(supplied, frozenset(own) or None)


def _text_at(file: SuppliedFile, time: int) -> str | None:
    earlier = bisect_right(file.versions, time, key=lambda version: version.since)
    return file.versions[earlier - 1].text if earlier else None


class Offered(NamedTuple):
    """None stands for something that the transcript does not hold."""

    skills: tuple[ListedSkill, ...] | None = None
    files: tuple[InstructionFile, ...] | None = None
    """The instruction files that the client loads at the start, with the memory index."""
    attached: tuple[InstructionFile, ...] = ()
    """Subfolders' files and path-scoped rules, which the client attaches when the agent first reads beneath them."""

    def after(self, event: Listing | Instructions) -> "Offered":
        if isinstance(event, Listing):
            earlier = self.skills or () if event.adds else ()
            return self._replace(skills=tuple({skill.name: skill for skill in (*earlier, *event.skills)}.values()))
        if not event.adds:
            return self._replace(files=event.files, attached=())
        return self._replace(attached=tuple({file.path: file for file in (*self.attached, *event.files)}.values()))


class Turn(NamedTuple):
    prompt: Prompt
    offered: Offered
    """When the agent began to answer."""
    attached: tuple[InstructionFile, ...]
    """What the client attached between then and the next prompt."""


def turns(timeline: Timeline) -> dict[str, Turn]:
    """By the id of the prompt's event. A fork starts with what its original had been offered."""
    offered = _after_all(Offered(), timeline.inherited)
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


def _after_all(offered: Offered, events: Iterable[Event]) -> Offered:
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
    """What neither the transcript nor `--notes` gives."""
    supplied: tuple[CataloguePart, ...]
    """What `--notes` gave."""
    left_out: tuple[str, ...]
    """The labels of the notes that the protocol excludes or marks as sensitive."""
    left_out_at: tuple[int, ...]
    """Their positions in the whole catalogue."""
    whole_seal: str
    """What `seal` would be if no note were left out."""


class PromptContext(NamedTuple):
    """Everything about a prompt that decides its catalogue, apart from `--notes` and the protocol."""

    offered: Offered
    place: Place
    codex: bool
    stored: tuple[CataloguePart, ...]
    """What its client would have stored, had there been any."""
    supplied_files: tuple[InstructionFile, ...] | None


def in_project(files: Iterable[InstructionFile], place: Place) -> tuple[InstructionFile, ...]:
    return tuple(replace(file, path=place.in_project(normalise(file.path, place.checkout))) for file in files)


def in_force(setting: PromptContext, supplies: Sequence[Scoped], admit: Callable[[Note], Note | None]) -> InForce:
    """What the transcript holds always wins over what was supplied, since only it is of that day.

    `admit` gives the note to keep, or None for one to leave out.
    """
    offered, place = setting.offered, setting.place
    stored_files = in_project(offered.files or (), place)
    attached = in_project(offered.attached, place)
    notes = [*map(skill_note, offered.skills or ())]
    for index in (file for file in (*stored_files, *attached) if file.kind == "memory"):
        notes += memory_notes(index)
    notes += linked_notes(stored_files, attached, codex=setting.codex)
    added = _not_among(notes, _supplied_notes(setting, supplies))
    admitted = {note.label: admit(note) for note in _each_once([*notes, *added])}
    notes = [note for note in admitted.values() if note is not None]

    files = setting.supplied_files if offered.files is None else stored_files
    if files is None and "instructions" in setting.stored:
        files = ()
    supplied: dict[CataloguePart, bool] = {
        "skills": any(note.kind == "skill" for note in added),
        "instructions": setting.supplied_files is not None or any(note.kind != "skill" for note in added),
    }
    held: dict[CataloguePart, bool] = {"skills": offered.skills is not None, "instructions": offered.files is not None}
    return InForce(
        place.project,
        tuple(notes),
        tuple(note.name for note in notes),
        digest([file_key(note.label) for note in notes], 12),
        files,
        tuple(source for source in held if not (held[source] or supplied[source] or source in setting.stored)),
        tuple(source for source in supplied if supplied[source]),
        tuple(label for label, note in admitted.items() if note is None),
        tuple(at for at, note in enumerate(admitted.values()) if note is None),
        digest(list(map(file_key, admitted)), 12),
    )


def _supplied_notes(setting: PromptContext, supplies: Sequence[Scoped]) -> Iterator[Note]:
    offered, project = setting.offered, setting.place.project
    has_index = any(file.kind == "memory" for file in offered.files or ())
    for scoped in supplies:
        # The client's own index is stored with the instructions. An index of the user's, as for a hook, never is.
        is_clients = scoped.supplied.memory_of is not None and offered.files is not None
        is_stored = is_clients or (has_index and file_key(scoped.supplied.source) in ("memory.md", "memory"))
        yield from (
            note for note in scoped.notes() if (offered.skills is None if note.kind == "skill" else not is_stored)
        )
    # One supplied file may stand for many checkouts, so its links are counted under their paths inside the project.
    for note in linked_notes(setting.supplied_files or (), codex=setting.codex):
        is_copy = any(scoped.projects is None and scoped.supplied.instructions for scoped in supplies)
        yield replace(note, label=note.label.removeprefix(f"{project}/")) if is_copy else note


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


def _each_once(notes: Iterable[Note]) -> list[Note]:
    """A note that several lines name costs them all. A link to a listed skill's own file is that skill."""
    by_label: dict[str, Note] = {}
    for note in notes:
        folders = note.label.split("/")
        is_skill_file = len(folders) > 1 and folders[-1] == "SKILL.md" and SKILL_PREFIX + folders[-2] in by_label
        label = SKILL_PREFIX + folders[-2] if is_skill_file else note.label
        if (first := by_label.setdefault(label, note)) is not note:
            by_label[label] = replace(first, characters=first.characters + note.characters)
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
