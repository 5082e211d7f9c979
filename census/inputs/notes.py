"""Read what `--notes` names: an index, a folder of notes or skills, an instruction file, or a whole project."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from glob import glob
from pathlib import Path

from msgspec.structs import replace

from census.inputs.history import versions
from frozen.catalogue import FileVersion, Note, Supplied, SuppliedFile
from frozen.decoding import decode
from frozen.errors import InputError
from frozen.events import InstructionFile, ListedSkill
from frozen.files import read_input
from frozen.note_index import describe_note, front_matter, listed_notes, may_be_note
from joins.clients.registry import CLIENTS
from joins.paths import normalise
from joins.reminders.entries import (
    LONGEST_DESCRIPTION,
    linked_notes,
    memory_notes,
    project_folder_of,
    references,
    skill_note,
)
from joins.reminders.projects import folder_name

MAX_FILE_BYTES = 1_000_000
MAX_FILES = 5_000
MEMORY_LINES = 200
"""Claude Code shows the model only this many lines of its memory index."""

_INSTRUCTION_NAME = re.compile(r"(?:claude|agents)(?:\.local|\.override)?\.md(?:\.txt)?", re.IGNORECASE)
_CLIENT_FOLDERS = (".claude", ".agents", ".codex")
_WHAT_TO_NAME = "Name a memory index, a folder of notes or skills, a CLAUDE.md or AGENTS.md, or a project's folder."


def read_notes(path: str | Path, *, with_texts: bool, skip: Callable[[InputError], None]) -> Supplied:
    """`with_texts` also keeps each note's whole text, against which a judge can hold the agent's work.

    `skip` is told of each single note that cannot be read. The others are still returned.
    """
    return _Reader(Path(os.path.abspath(os.path.expanduser(path))), with_texts, skip).read()


def notes_at_hand(project: str, transcript_places: Sequence[Path]) -> list[str]:
    """Paths on this machine that `--notes` could name for a project. No file is read to find them."""
    settings = [place.parent for place in transcript_places if place.name == "projects"]
    candidates = [
        *(
            (Path(project), name)
            for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/skills/*/SKILL.md")
        ),
        *((place / folder_name(project) / "memory", "MEMORY.md") for place in transcript_places),
        *((folder, name) for folder in settings for name in ("CLAUDE.md", "skills/*/SKILL.md")),
    ]
    found = (folder for folder, pattern in candidates if glob(pattern, root_dir=folder))
    return list(dict.fromkeys(map(str, found)))


def _text(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. {_WHAT_TO_NAME}")
    if path.exists() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a note or an instruction file.")
    text = decode(read_input(path, "--notes file"), str(path))
    if "\0" in text.rstrip("\0"):
        raise InputError(f"{path} is not text. {_WHAT_TO_NAME}")
    return text.rstrip("\0\x1a")


def _files_in(folder: Path) -> list[Path]:
    """The notes at any depth. People link skills into place, so links are followed, each folder once."""
    files: list[Path] = []
    visited: set[str] = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_new = os.path.realpath(parent) not in visited
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(name for name in folders if is_new and name[0] != "." and name != "node_modules")
        notes = (name for name in names if is_new and name[0] != "." and may_be_note(name))
        files += filter(Path.is_file, (Path(parent, name) for name in sorted(notes)))
        if len(files) > MAX_FILES:
            raise InputError(f"{folder} holds over {MAX_FILES:,} notes. Name a smaller folder, or an index.")
    return files


def _personal_folders() -> list[Path]:
    """Where the clients keep what the user has written for every project."""
    settings = filter(None, (os.environ.get(client.home_variable) for client in CLIENTS.values()))
    return [folder.resolve() for folder in (*(Path.home() / name for name in _CLIENT_FOLDERS), *map(Path, settings))]


def _project_root(source: Path) -> Path | None:
    """The repository that holds it, or else the folder that it speaks from. None for the user's own."""
    folder = (source if source.is_dir() else source.parent).resolve()
    if any(map(folder.is_relative_to, _personal_folders())):
        return None
    home = Path.home().resolve()
    repository = next((up for up in (folder, *folder.parents) if up != home and (up / ".git").exists()), None)
    return repository or Path(project_folder_of((folder / "file").as_posix()))


def _is_index(text: str) -> bool:
    """Most of an index's lines name a note. An instruction file only mentions some."""
    lines = [line for line in front_matter(text)[1].split("\n") if line[:1].strip() and not line.startswith("#")]
    return 2 * len({listed.line for listed in listed_notes(text)}) > len(lines)


class _Reader:
    def __init__(self, source: Path, with_texts: bool, skip: Callable[[InputError], None]) -> None:
        self._source, self._with_texts, self._skip = source, with_texts, skip
        self._root = _project_root(source)
        self._folder: Path | None = None
        self._memory_of: str | None = None
        self._notes: list[Note] = []
        self._skills: set[str] = set()
        self._instructions: dict[str, SuppliedFile] = {}
        self._texts: dict[str, str] = {}

    def read(self) -> Supplied:
        if self._source.is_dir():
            self._read_folder(self._source.resolve())
        else:
            self._read_file(self._source.parent.resolve() / self._source.name)
        if not self._notes and not self._instructions:
            raise InputError(f"--notes {self._source} holds no note, skill or instruction. {_WHAT_TO_NAME}")
        return Supplied(
            normalise(str(self._source)),
            normalise(str(self._root)) if self._root else None,
            self._memory_of,
            normalise(str(self._folder)) if self._folder else None,
            tuple(self._notes),
            tuple(self._instructions.values()),
            self._texts,
        )

    def _read_file(self, path: Path) -> None:
        text, name = _text(path), path.name.lower()
        is_rule_file = path.parent.name == "rules" and path.parent.parent.name in _CLIENT_FOLDERS
        if name == "skill.md":
            self._add_skills([path])
        elif name == "memory.md" or (_is_index(text) and not is_rule_file and not _INSTRUCTION_NAME.fullmatch(name)):
            self._add_index(path, text)
        elif text.strip():
            self._add_instructions([path])

    def _read_folder(self, folder: Path) -> None:
        try:
            inside = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"Cannot read the --notes folder {folder}: {error.strerror}.") from None
        if index := next((path for path in inside if path.name.lower() == "memory.md"), None):
            self._add_index(index, _text(index))
        elif folder.name == "rules" and folder.parent.name in _CLIENT_FOLDERS:
            self._add_rules(folder)
        elif folder.name == "commands" and folder.parent.name == ".claude":
            self._add_commands(folder)
        elif (
            folder.name in _CLIENT_FOLDERS
            or folder in _personal_folders()
            or any(_INSTRUCTION_NAME.fullmatch(path.name) or path.name in _CLIENT_FOLDERS for path in inside)
        ):
            self._add_project(folder)
        elif not self._add_skills(files := _files_in(folder)):
            self._add_notes(folder, files)

    def _add_project(self, folder: Path) -> None:
        """What a client would load at the start of a session in this folder."""
        for place in filter(Path.is_dir, (folder, *(folder / name for name in _CLIENT_FOLDERS))):
            self._add_instructions(path for path in sorted(place.iterdir()) if _INSTRUCTION_NAME.fullmatch(path.name))
            # The user's own folder has another name where CLAUDE_CONFIG_DIR or CODEX_HOME gives one.
            is_personal = self._root is None and place == folder
            if place.name in _CLIENT_FOLDERS or is_personal:
                self._add_skills(_files_in(place / "skills"))
            if place.name == ".claude" or (is_personal and place.name not in _CLIENT_FOLDERS):
                self._add_commands(place / "commands")
                self._add_rules(place / "rules")

    def _add_rules(self, folder: Path) -> None:
        # A rule file with `paths` is in force only once the client attaches it, and the transcript shows that.
        self._add_instructions(path for path in _files_in(folder) if "paths" not in front_matter(_text(path))[0])

    def _add_skills(self, files: Iterable[Path]) -> bool:
        """Whether any of the files is a skill."""
        skills = [path for path in files if path.name.lower() == "skill.md"]
        for path in skills:
            self._add_skill(path.parent.name, path)
        return bool(skills)

    def _add_commands(self, folder: Path) -> None:
        """Claude Code lists a custom command as a skill. The one in `git/push.md` is called `git:push`."""
        for path in _files_in(folder):
            if path.suffix.lower() == ".md":
                self._add_skill(":".join(path.relative_to(folder).with_suffix("").parts), path)

    def _add_skill(self, name: str, path: Path) -> None:
        """The first of a name is kept. One that only a person may run is never listed to the model."""
        description = describe_note(text := self._note_text(path))
        if description.listed and text.strip() and name not in self._skills:
            self._skills.add(name)
            note = skill_note(ListedSkill(name, description.summary))
            self._notes.append(replace(note, origin=normalise(str(path))))
            self._keep_text(note.name, text)

    def _add_index(self, path: Path, text: str) -> None:
        self._folder = folder = path.parent
        if folder.name == "memory" and folder.parent.parent.name == "projects":
            self._memory_of = folder_name(folder.parent.name)
            text = "\n".join(text.split("\n")[:MEMORY_LINES])
        for note in memory_notes(InstructionFile(normalise(str(path)), "memory", text), as_written=True):
            self._notes.append(note)
            self._keep_file(note.name, folder / Path(note.name).expanduser())

    def _add_notes(self, folder: Path, files: Iterable[Path]) -> None:
        self._folder = folder
        for path in files:
            text = self._note_text(path)
            name, description = normalise(path.relative_to(folder).as_posix()), describe_note(text)
            about = ": ".join(filter(None, (description.title, description.summary)))[:LONGEST_DESCRIPTION]
            # No index lists these notes, so they cost nothing until one is loaded.
            self._notes.append(Note(name, "memory", about, 0, name, normalise(str(path))))
            self._keep_text(name, text)

    def _add_instructions(self, paths: Iterable[Path], *, imported: bool = False) -> None:
        for path in paths:
            name = self._name_of(path)
            if name in self._instructions and (imported or not self._instructions[name].imported):
                continue
            today = _text(path)
            history = tuple(FileVersion(*version) for version in versions(path)) or (FileVersion(0, today),)
            self._instructions[name] = SuppliedFile(name, history, imported)
            for text in {version.text for version in history if version.text}:
                self._add_instructions(sorted(_imports(path, text)), imported=True)
                for note in linked_notes([InstructionFile(str(path), "project", text)]):
                    linked = Path(note.label).expanduser()
                    self._keep_file(self._name_of(linked), linked)
        self._instructions = dict(sorted(self._instructions.items()))

    def _name_of(self, path: Path) -> str:
        inside = self._root is not None and path.is_relative_to(self._root)
        return normalise(str(path.relative_to(self._root) if inside and self._root else path))

    def _keep_file(self, name: str, path: Path) -> None:
        """An index or an instruction file may name a note that is gone. It stays in the catalogue, with no text."""
        if self._with_texts and name not in self._texts and os.path.isfile(path):
            self._keep_text(name, self._note_text(path))

    def _note_text(self, path: Path) -> str:
        try:
            return _text(path)
        except InputError as fault:
            self._skip(fault)
            return ""

    def _keep_text(self, name: str, text: str) -> None:
        if self._with_texts:
            self._texts[name] = text


def _imports(path: Path, text: str) -> Iterator[Path]:
    for target in references(text).imports:
        imported = Path(os.path.normpath(path.parent / os.path.expanduser(target)))
        if may_be_note(imported.name) and os.path.isfile(imported):
            yield imported
