"""The catalogue in force at one prompt: what the transcript holds, completed from `--notes`, less what is left out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import SKILL_PREFIX, CataloguePart, Note
from frozen.events import InstructionFile
from frozen.records import digest
from joins.catalogue.entries import linked_notes, memory_notes, skill_note
from joins.catalogue.projects import Place
from joins.catalogue.supplied import Scoped
from joins.catalogue.told import Told
from joins.paths import file_key, matches, normalise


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


class PromptContext(NamedTuple):
    """Everything about a prompt that decides its catalogue, apart from `--notes` and the protocol."""

    told: Told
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
    told, place = setting.told, setting.place
    stored_files = in_project(told.files or (), place)
    attached = in_project(told.attached, place)
    notes = [*map(skill_note, told.skills or ())]
    for index in (file for file in (*stored_files, *attached) if file.kind == "memory"):
        notes += memory_notes(index)
    notes += linked_notes(stored_files, attached, codex=setting.codex)
    added = _not_among(notes, _supplied_notes(setting, supplies))
    admitted = {note.label: admit(note) for note in _each_once([*notes, *added])}
    notes = [note for note in admitted.values() if note is not None]

    files = setting.supplied_files if told.files is None else stored_files
    if files is None and "instructions" in setting.stored:
        files = ()
    supplied: dict[CataloguePart, bool] = {
        "skills": any(note.kind == "skill" for note in added),
        "instructions": setting.supplied_files is not None or any(note.kind != "skill" for note in added),
    }
    held: dict[CataloguePart, bool] = {"skills": told.skills is not None, "instructions": told.files is not None}
    return InForce(
        place.project,
        tuple(notes),
        tuple(note.name for note in notes),
        digest([file_key(note.label) for note in notes], 12),
        files,
        tuple(source for source in held if not (held[source] or supplied[source] or source in setting.stored)),
        tuple(source for source in supplied if supplied[source]),
        tuple(label for label, note in admitted.items() if note is None),
    )


def _supplied_notes(setting: PromptContext, supplies: Sequence[Scoped]) -> Iterator[Note]:
    told, project = setting.told, setting.place.project
    has_index = any(file.kind == "memory" for file in told.files or ())
    for scoped in supplies:
        # The client's own index is stored with the instructions. An index of the user's, as for a hook, never is.
        is_clients = scoped.supplied.memory_of is not None and told.files is not None
        is_stored = is_clients or (has_index and file_key(scoped.supplied.source) in ("memory.md", "memory"))
        yield from (note for note in scoped.notes() if (told.skills is None if note.kind == "skill" else not is_stored))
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
