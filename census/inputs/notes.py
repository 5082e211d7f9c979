"""Read skills, memory and instruction files from the disk: those that `--notes` names, and each project's own."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path

from msgspec.structs import replace

from census.inputs.history import GitHistory, written_at
from frozen.catalogue import FileVersion, Note, Supplied, SuppliedFile
from frozen.decoding import as_the_agent_reads
from frozen.errors import InputError
from frozen.events import InstructionFile
from frozen.files import read_input
from frozen.note_index import describe_note, listed_notes, may_be_note
from joins.clients.interface import Client
from joins.clients.registry import CLIENTS
from joins.fingerprints import fingerprint
from joins.markup import FRONT_MATTER
from joins.paths import file_key, normalise
from joins.reminders.entries import (
    LONGEST_DESCRIPTION,
    linked_notes,
    may_mean,
    memory_notes,
    project_folder_of,
    references,
)
from joins.reminders.projects import folder_name

MAX_FILE_BYTES = 1_000_000
MAX_FILES = 5_000

_MOST_NAMESAKES = 5
_INSTRUCTION_NAMES = {
    file_key(name) for client in CLIENTS.values() for group in client.notes.instruction_files for name in group
}
_CLIENT_FOLDERS = {".agents", *(client.notes.folder for client in CLIENTS.values())}
_WHAT_TO_NAME = "Name a memory index, a folder of notes or skills, a CLAUDE.md or AGENTS.md, or a project's folder."


@dataclass(frozen=True)
class Reading:
    """How much to keep of each file."""

    whole: bool
    """Each note's whole text, against which a judge can hold the agent's work."""
    since: int
    """The time of the earliest session. Versions that had been replaced by then are not kept."""
    skip: Callable[[InputError], None]
    """It is told of each single file that cannot be read. The others are still kept."""


def read_notes(path: str | Path, reading: Reading) -> list[Supplied]:
    """What `--notes` names: an index, a folder of notes or skills, an instruction file, a plugin or a project."""
    source = Path(os.path.abspath(os.path.expanduser(path)))
    reader, plugins = _Reader(source, _project_root(source), reading), list[Supplied]()
    if source.is_dir():
        plugins = _plugins_in(source, reading)
        reader.add_folder(source.resolve(), is_plugin=bool(plugins))
    else:
        reader.add_file(source.parent.resolve() / source.name)
    if not (supplied := [one for one in (reader.supplied(), *plugins) if one.files or one.notes]):
        raise InputError(f"--notes {source} holds no note, skill or instruction. {_WHAT_TO_NAME}")
    return supplied


def found_notes(projects: Mapping[str, Collection[Client]], places: Sequence[Path], reading: Reading) -> list[Supplied]:
    """The files of each project that is on this machine, from the clients that worked in it.

    A client's own folder is read only if the transcripts, which are in `places`, were taken from it.
    """
    found: list[Supplied] = []
    for project in (project for project in sorted(projects) if os.path.isabs(project) and os.path.isdir(project)):
        folder = Path(project)
        if folder.resolve() != Path.home().resolve():
            reader = _Reader(folder, folder, reading)
            reader.add_project(folder)
            # The project's own plugin is installed only if a transcript lists its skills.
            own = [reader.supplied(), *_plugins_in(folder, reading, installed=False)]
            found += (replace(one, found_for=(project,)) for one in own)
    for client in CLIENTS.values():
        home, served = client.home_folder(), tuple(sorted(name for name in projects if client in projects[name]))
        if served and any(place.resolve().is_relative_to(home.resolve()) for place in places):
            found += _of_the_user(client, served, reading)
    return [one for one in found if one.files]


def _of_the_user(client: Client, projects: tuple[str, ...], reading: Reading) -> Iterator[Supplied]:
    home = client.notes_folder()
    reader = _Reader(home, None, reading)
    reader.add_home(home, [client])
    for folder in client.notes.skill_folders:
        if not folder.startswith(f"{client.notes.folder}/"):
            reader.add_skills(Path.home() / folder, folder, [client])
    plugins = (one for folder in client.notes.plugins(home) for one in _plugins_in(folder, reading))
    yield from (replace(one, found_for=projects, client=client.id) for one in (reader.supplied(), *plugins))
    for project in projects:
        if (index := client.notes.memory_index(home, project)) and os.path.isfile(index):
            reader = _Reader(index, None, reading)
            reader.add_index(index)
            yield replace(reader.supplied(), found_for=(project,), client=client.id)


def _plugins_in(folder: Path, reading: Reading, *, installed: bool = True) -> list[Supplied]:
    for client in CLIENTS.values():
        if plugin := client.notes.plugin(folder):
            name, places = plugin
            reader = _Reader(folder / "skills", None, reading)
            for place in dict.fromkeys(map(os.path.normpath, places)):
                reader.add_skills(folder / place, place, [client], imported=not installed)
            return [replace(reader.supplied(), plugin=name)]
    return []


def _text(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. {_WHAT_TO_NAME}")
    if path.exists() and path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is over {MAX_FILE_BYTES:,} bytes, the limit for a note or an instruction file.")
    return as_the_agent_reads(read_input(path, "file")).rstrip("\0\x1a")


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
    return files


def _homes() -> dict[Path, Client]:
    """Where each client keeps what the user has written for every project."""
    usual = {(Path.home() / client.home).resolve(): client for client in CLIENTS.values()}
    return usual | {client.notes_folder().resolve(): client for client in CLIENTS.values()}


def _project_root(source: Path) -> Path | None:
    """The repository that holds it, or else the folder that it speaks from. None for the user's own."""
    folder, home = (source if source.is_dir() else source.parent).resolve(), Path.home().resolve()
    if any(map(folder.is_relative_to, (*_homes(), home / ".agents"))):
        return None
    repository = next((up for up in (folder, *folder.parents) if up != home and (up / ".git").exists()), None)
    return repository or Path(project_folder_of((folder / "file").as_posix()))


def _is_instruction_file(path: Path) -> bool:
    return path.name.lower().removesuffix(".txt") in _INSTRUCTION_NAMES


def _is_index(text: str) -> bool:
    """Most of an index's lines name a note. An instruction file only mentions some."""
    lines = [line for line in FRONT_MATTER.sub("", text).split("\n") if line[:1].strip() and not line.startswith("#")]
    return 2 * len({listed.line for listed in listed_notes(text)}) > len(lines)


def _opening(skill: str) -> str:
    """Its front matter and its first line, which are all that a client lists it by."""
    top = re.match(r"\W*---.*?\n---[^\n]*\n", skill, re.DOTALL)
    end = top.end() if top else 0
    return skill[:end] + skill[end:].strip().partition("\n")[0][:300]


class _Reader:
    """Gathers the files of one place. Skills and notes are many, so git is asked about them all at once, at the end."""

    def __init__(self, source: Path, root: Path | None, reading: Reading) -> None:
        self._root, self._reading = root, reading
        self._supplied = Supplied(normalise(str(source)), normalise(str(root)) if root else None, whole=reading.whole)
        self._place = source if source.is_dir() else source.parent
        self._notes: list[Note] = []
        self._files: dict[Path, SuppliedFile] = {}
        self._skills: dict[Path, SuppliedFile] = {}
        self._named: dict[Path, bool] = {}
        """The files that an index or an instruction file has named, and whether it names them today."""

    @cached_property
    def _history(self) -> GitHistory:
        return GitHistory(self._place, self._reading.since)

    def add_file(self, path: Path) -> None:
        text, name = _text(path), path.name.lower()
        if "\0" in text and name != "skill.md":
            raise InputError(f"{path} is not text. {_WHAT_TO_NAME}")
        is_rule_file = path.parent.name == "rules" and path.parent.parent.name in _CLIENT_FOLDERS
        if name == "skill.md":
            self._add_skill(path, path.parent.name)
        elif name == "memory.md" or (_is_index(text) and not is_rule_file and not _is_instruction_file(path)):
            self.add_index(path)
        elif text.strip():
            self._add_instructions([path])

    def add_folder(self, folder: Path, *, is_plugin: bool) -> None:
        try:
            inside = sorted(folder.iterdir())
        except OSError as error:
            raise InputError(f"Cannot read the --notes folder {folder}: {error.strerror}.") from None
        clients, place = list(CLIENTS.values()), f"{folder.parent.name}/{folder.name}"
        if index := next((path for path in inside if path.name.lower() == "memory.md"), None):
            self.add_index(index)
        elif folder in _homes() or folder.name in _CLIENT_FOLDERS:
            own = [client for client in clients if client is _homes().get(folder) or client.notes.folder == folder.name]
            self.add_home(folder, own)
            self.add_skills(folder / "skills", f"{folder.name}/skills", _looking_in(f"{folder.name}/skills"))
        elif readers := [client for client in clients if client.notes.rules_folder == place]:
            self._add_rules(folder, readers[0])
        elif folder.name == "commands" and _looking_in(place):
            self.add_skills(folder, place, _looking_in(place))
        elif is_plugin or any(_is_instruction_file(path) or path.name in _CLIENT_FOLDERS for path in inside):
            self.add_project(folder)
            if not is_plugin:
                self._add_loose_skills(folder.glob("[!.]*/SKILL.md") if self._files else _files_in(folder))
        elif not self._add_loose_skills(files := _files_in(folder)):
            self._add_notes(folder, files)

    def add_project(self, folder: Path) -> None:
        """What any client would load or list at the start of a session in this folder."""
        clients = list(CLIENTS.values())
        names = {name for client in clients for group in client.notes.instruction_files for name in group}
        own = [*(folder / name for name in names), *filter(_is_instruction_file, folder.glob("*"))]
        above = [up / name for up in folder.parents for name in names if "/" not in name]
        self._add_instructions(sorted(filter(os.path.isfile, {*own, *above})))
        for place in dict.fromkeys(place for client in clients for place in client.notes.skill_folders):
            self.add_skills(folder / place, place, _looking_in(place))
        for client in clients:
            self._add_settings(folder / client.notes.folder, client)
            if client.notes.rules_folder:
                self._add_rules(folder / client.notes.rules_folder, client)
        # A subfolder's file is in force only once a transcript says so.
        nested = (path for name in sorted(_INSTRUCTION_NAMES) for path in self._namesakes(name))
        self._add_instructions((path for path in nested if path.is_relative_to(folder)), imported=True)

    def add_home(self, home: Path, clients: Sequence[Client]) -> None:
        """A client's own folder, in a project or in the user's home."""
        self._add_instructions(sorted(filter(_is_instruction_file, home.glob("*"))))
        for client in clients:
            rules, inside = client.notes, f"{client.notes.folder}/"
            self._add_settings(home, client)
            for place in (place for place in rules.skill_folders if place.startswith(inside)):
                self.add_skills(home / place.removeprefix(inside), place, _looking_in(place))
            if rules.rules_folder:
                self._add_rules(home / rules.rules_folder.removeprefix(inside), client)

    def add_skills(self, folder: Path, place: str, clients: Sequence[Client], *, imported: bool = False) -> None:
        """Those that these clients find there, and those that git says it once held. `place` is its usual name."""
        once = self._history.paths_below([folder]) if folder.is_dir() else ()
        for path in sorted({*_files_in(folder), *once}):
            below = path.relative_to(folder).as_posix()
            names = {client.id: name for client in clients if (name := client.notes.skill_name(place, below))}
            if names:
                self._add_skill(path, next(iter(names.values())), tuple(names), imported=imported)

    def add_index(self, path: Path) -> None:
        folder = path.parent
        is_the_clients = folder.name == "memory" and folder.parent.parent.name == "projects"
        memory_of = folder_name(folder.parent.name) if is_the_clients else None
        self._supplied = replace(self._supplied, folder=normalise(str(folder)), memory_of=memory_of)
        versions = self._versions_of(path)
        self._files[path] = SuppliedFile(self._name_of(path), versions, role="index")
        for version in versions:
            for note in memory_notes(InstructionFile(normalise(str(path)), "memory", version.text or "")):
                self._name(Path(note.name).expanduser(), today=version is versions[-1])

    def _add_settings(self, folder: Path, client: Client) -> None:
        skills, files = client.notes.settings(folder)
        self._supplied.unlisted_skills.update({client.id: skills} if skills else {})
        self._supplied.excluded_files.update({client.id: files} if files else {})

    def _add_rules(self, folder: Path, client: Client) -> None:
        for path in (path for path in _files_in(folder) if path.suffix == ".md"):
            self._add_instructions([path], imported=not client.notes.always_loads(self._read(path) or ""))

    def _add_loose_skills(self, files: Iterable[Path]) -> bool:
        """For any client, and whether there are any. A SKILL.md among another skill's own files is no skill."""
        folders = {path.parent: path for path in files if path.name.lower() == "skill.md"}
        for folder in (folder for folder in sorted(folders) if folders.keys().isdisjoint(folder.parents)):
            self._add_skill(folders[folder], folder.name)
        return bool(folders)

    def _add_skill(self, path: Path, name: str, clients: tuple[str, ...] = (), *, imported: bool = False) -> None:
        self._skills[path] = SuppliedFile(self._name_of(path), (), imported, "skill", name, clients)

    def _add_notes(self, folder: Path, files: Sequence[Path]) -> None:
        self._supplied = replace(self._supplied, folder=normalise(str(folder)))
        _refuse_too_many(folder, len(files))
        for path in files:
            name, description = normalise(path.relative_to(folder).as_posix()), describe_note(self._read(path) or "")
            about = ": ".join(filter(None, (description.title, description.summary)))[:LONGEST_DESCRIPTION]
            # No index lists these notes, so they cost nothing until one is loaded.
            self._notes.append(Note(name, "memory", about, 0, name, normalise(str(path))))
            self._name(path, today=True)

    def _add_instructions(self, paths: Iterable[Path], *, imported: bool = False) -> None:
        for path in paths:
            if path in self._files and (imported or not self._files[path].imported):
                continue
            versions = self._versions_of(path)
            self._files[path] = SuppliedFile(self._name_of(path), versions, imported)
            for version in (version for version in versions if version.text):
                self._add_instructions(sorted(_imports(path, version.text or "")), imported=True)
                file = InstructionFile(normalise(str(path)), "project" if self._root else "user", version.text or "")
                for note in linked_notes([file], follows_imports=False, project=self._supplied.root or ""):
                    self._add_link(note, today=version is versions[-1])

    def _add_link(self, note: Note, *, today: bool) -> None:
        """A sentence may leave out a file's folders. Such a link is dead only if no file in the repository fits it."""
        path = Path(note.label).expanduser()
        if note.other_name and not os.path.exists(path) and (others := self._elsewhere(note)):
            self._name(others[0], today=today)
            return
        written = note.label.removeprefix(f"{project_folder_of(note.origin)}/")
        fitting = [] if os.path.exists(path) else self._namesakes(written)
        if note.name != note.label:
            for other in fitting[:_MOST_NAMESAKES]:
                self._name(other, today=today)
        is_whole_path = note.name == note.label or (self._root is not None and self._history.root is not None)
        if os.path.exists(path) or (is_whole_path and not fitting):
            self._name(path, today=today)

    def _elsewhere(self, note: Note) -> list[Path]:
        """The files that a path in a subfolder's file may mean: the one from the root, or one further down."""
        if os.path.exists(note.other_name):
            return [Path(note.other_name)]
        namesakes = self._namesakes(file_key(note.name))
        return [path for path in namesakes if may_mean(note, self._supplied.root or "", normalise(str(path)))]

    def _namesakes(self, ending: str) -> list[Path]:
        """The repository's files whose paths end so."""
        root, ending = self._history.root, f"/{ending}".casefold()
        names = self._repository_files.get(file_key(ending), ())
        return [root / name for name in names if root and f"/{name}".casefold().endswith(ending)]

    @cached_property
    def _repository_files(self) -> dict[str, list[str]]:
        names = sorted(filter(may_be_note, self._history.files if self._root else ()), key=file_key)
        return {key: list(group) for key, group in groupby(names, file_key)}

    def _name(self, path: Path, *, today: bool) -> None:
        self._named[path] = today or self._named.get(path, False)

    def _name_of(self, path: Path) -> str:
        inside = self._root is not None and path.is_relative_to(self._root)
        return normalise(str(path.relative_to(self._root) if inside and self._root else path))

    def _read(self, path: Path, *, wanted: bool = True) -> str | None:
        """None where there is no such file. One that cannot be read is empty, and is reported if it is `wanted`."""
        try:
            return _text(path).replace("\0", "") if os.path.exists(path) else None
        except InputError as fault:
            if wanted:
                self._reading.skip(fault)
            return ""

    def _versions_of(self, path: Path) -> tuple[FileVersion, ...]:
        today = self._read(path)
        return self._history.versions({path: today}, follow=True).get(path) or (FileVersion(0, today),)

    def supplied(self) -> Supplied:
        _refuse_too_many(self._place, len(self._skills))
        notes = {
            path: SuppliedFile(self._name_of(path), (), role="note", dead=today and not os.path.exists(path))
            for path, today in self._named.items()
            if path not in self._files
        }
        whole = self._reading.whole
        files = [
            *sorted(self._files.values(), key=lambda file: file.path),
            *self._with_versions(self._skills, str if whole else _opening),
            *self._with_versions(dict(sorted(notes.items())), str if whole else None),
        ]
        return replace(self._supplied, notes=tuple(self._notes), files=tuple(files))

    def _with_versions(
        self, files: Mapping[Path, SuppliedFile], kept: Callable[[str], str] | None
    ) -> Iterator[SuppliedFile]:
        """`kept` gives the part of a text to keep. With None, only whether the file was there is kept."""
        today = {path: self._read(path, wanted=kept is not None) for path in files}
        in_git = self._history.versions(today, with_texts=kept is not None) if files else {}
        for path, file in files.items():
            by_date = path not in in_git and today[path] is not None
            dated = [FileVersion(written_at(path), today[path])] if by_date else []
            parts = (
                FileVersion(version.since, version.text and (kept(version.text) if kept else ""))
                for version in in_git.get(path) or (FileVersion(0, None), *dated)
            )
            versions = tuple(next(alike) for _, alike in groupby(parts, key=lambda version: version.text))
            length, hashes = len((today[path] or "").splitlines()), fingerprint(today[path] or "")
            real = self._real_name_of(path)
            yield replace(file, versions=versions, by_date=by_date, length=length, fingerprint=hashes, real_path=real)

    def _real_name_of(self, path: Path) -> str:
        """Empty unless a link leads elsewhere. The whole project may lie behind one, which changes no name in it."""
        real, root = Path(os.path.realpath(path)), Path(os.path.realpath(self._root or path.anchor))
        name = self._name_of(self._root / real.relative_to(root) if self._root and real.is_relative_to(root) else real)
        return "" if name == self._name_of(path) else name


def _looking_in(place: str) -> list[Client]:
    return [client for client in CLIENTS.values() if place in client.notes.skill_folders]


def _refuse_too_many(folder: Path, files: int) -> None:
    if files > MAX_FILES:
        raise InputError(f"{folder} holds over {MAX_FILES:,} notes. Name a smaller folder, or an index.")


def _imports(path: Path, text: str) -> Iterator[Path]:
    for target in references(text).imports:
        imported = Path(os.path.normpath(path.parent / os.path.expanduser(target)))
        if may_be_note(imported.name) and os.path.isfile(imported):
            yield imported
