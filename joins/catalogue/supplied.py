"""What `--notes` adds to a session whose transcript lacks it."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from frozen.catalogue import Note, Supplied, SuppliedFile
from frozen.events import InstructionFile
from joins.catalogue.entries import folder_of
from joins.catalogue.links import references
from joins.catalogue.projects import folder_name, is_within
from joins.paths import file_key, matches, normalise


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
