"""Whether a file or a skill that came before the model is a note that was named."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from frozen.catalogue import SKILL_PREFIX
from joins.paths import WORKTREES_FOLDER, Glob, file_key, matches, normalise

_SKILL_FILE = re.compile(r"(?:^|/)([^/]+)/skill\.md$", re.IGNORECASE)
_WORKTREE = re.compile(rf"{WORKTREES_FOLDER}/[^/]+(?=/)")
_CODEX_WORKTREE = re.compile(r"/\.codex/worktrees/[^/]+/(.+)")
_WILDCARD = re.compile(r"[*?[]")


class Target(NamedTuple):
    """A file or a skill, under each name that it has."""

    paths: tuple[str, ...]
    """Normalised. The first is the one that was read, and any others are the main checkout's."""
    skills: tuple[str, ...] = ()
    below: str | None = None
    """For a pattern such as `src/**/*.md`, that folder. A note's name must lead through it, as `docs/a.md` does not."""


def spellings(note: str) -> tuple[str, ...]:
    """The files that a name can mean. With no extension, as in a wiki link, it is also that Markdown file."""
    if note.startswith(SKILL_PREFIX):
        return ()
    return (note,) if "." in file_key(note) else (note, f"{note}.md")


def skill_in(path: str) -> str | None:
    """The name of the skill whose file this is, which is the name of its folder."""
    match = _SKILL_FILE.search(path) if path[-8:].lower() == "skill.md" else None
    return match[1] if match else None


def skill_named(note: str) -> str | None:
    """The skill that a note's name can mean: `skill:NAME`, `…/NAME/SKILL.md`, `NAME` or `/NAME`."""
    if note.startswith(SKILL_PREFIX):
        return note.removeprefix(SKILL_PREFIX)
    name = note.removeprefix("/")
    return skill_in(normalise(note)) or (name if re.fullmatch(r"[\w:-]+", name) else None)


def is_file(note: str, path: str, *, ignore_case: bool = False) -> bool:
    """Whether a normalised path is the note's file, or a worktree's copy of it."""
    for name in spellings(note):
        if matches(name, path, ignore_case=ignore_case):
            return True
        if "worktrees/" in path or "worktrees" in name:
            in_main = type(path)(_WORKTREE.sub("", path))
            codex = _CODEX_WORKTREE.search(path)
            if matches(_WORKTREE.sub("", normalise(name)), in_main) or (codex and matches(codex[1], normalise(name))):
                return True
    return False


def _leads(note: str, folder: str | None) -> bool:
    """Whether the note's name starts at a root, or in one of the folder's own segments."""
    if folder is None:
        return True
    first = normalise(note).partition("/")[0].casefold()
    return first in ("", "~", "..") or first in folder.casefold().split("/")


class SkillNames:
    """What a session's listings say about the names of skills."""

    def __init__(self, listed: Mapping[str, str | None]) -> None:
        """`listed` has each skill's name, and its path where the listing gives one."""
        self._listed = listed
        self._by_path = {normalise(path): name for name, path in listed.items() if path}
        self._of_plugins: dict[str, list[str]] = {}
        for name in (name for name in listed if ":" in name):
            self._of_plugins.setdefault(name.rpartition(":")[2], []).append(name)

    def of_call(self, name: str) -> tuple[str, ...]:
        """A plugin's `plugin:name` also goes by `name`, unless that is another skill's."""
        plugin, _, short = name.rpartition(":")
        if plugin:
            return (name,) if short in self._listed else (name, short)
        namesakes = self._of_plugins.get(name, [])
        return (name, *namesakes) if name not in self._listed and len(namesakes) == 1 else (name,)

    def of_file(self, path: str) -> tuple[str, ...]:
        if isinstance(path, Glob) or (folder := skill_in(path)) is None:
            return ()
        folders = path.split("/")
        in_plugin = (name for name in self._of_plugins.get(folder, ()) if name.partition(":")[0] in folders)
        return self.of_call(self._by_path.get(path) or next(in_plugin, folder))


class NoteIndex:
    """Finds the notes that a target is, without trying each note."""

    def __init__(self, notes: Iterable[str]) -> None:
        self._by_file: dict[str, list[str]] = {}
        self._by_folder: dict[str, list[str]] = {}
        self._by_skill: dict[str, list[str]] = {}
        for note in notes:
            for name in spellings(note):
                self._by_file.setdefault(file_key(name), []).append(note)
            if spellings(note):
                self._by_folder.setdefault(file_key(normalise(note).rpartition("/")[0] or "/"), []).append(note)
            if skill := skill_named(note):
                self._by_skill.setdefault(skill, []).append(note)
        self._file_names = sorted(self._by_file)
        self._answers: dict[tuple[Target, bool], list[str]] = {}

    def notes_of(self, target: Target) -> Sequence[str]:
        """A pattern with a folder gives no note that has none, or `docs/*.md` would fit `a.md` wherever it lives."""
        key = target, bool(target.paths) and isinstance(target.paths[0], Glob)
        if (notes := self._answers.get(key)) is None:
            by_skill = (note for skill in target.skills for note in self._by_skill.get(skill, ()))
            by_path = (note for path in target.paths for note in self._by_path(path) if _leads(note, target.below))
            notes = self._answers[key] = list(dict.fromkeys([*by_skill, *by_path]))
        return notes

    def _by_path(self, path: str) -> Iterator[str]:
        if not isinstance(path, Glob):
            yield from (note for note in self._by_file.get(file_key(path), ()) if is_file(note, path))
            return
        anywhere = path.startswith("**/")
        placed = (note for note in self._candidates(path) if anywhere or "/" in normalise(note))
        yield from (note for note in placed if is_file(note, path))
        if path.lower().endswith("/skill.md"):
            skills = (skill for skill in self._by_skill if matches(f"skills/{skill}/SKILL.md", path))
            yield from (note for skill in skills for note in self._by_skill[skill] if "/" not in note)

    def _candidates(self, pattern: Glob) -> Sequence[str]:
        """The notes in the pattern's folder, or those whose names start as it does, whichever are fewer."""
        folder, _, name = pattern.casefold().rpartition("/")
        folder, start = folder.rpartition("/")[2], _WILDCARD.split(name, maxsplit=1)[0]
        in_folder = self._by_folder.get(folder, []) if folder and not _WILDCARD.search(folder) else None
        later = (self._file_names[at] for at in range(bisect_left(self._file_names, start), len(self._file_names)))
        alike = (note for key in takewhile(lambda key: key.startswith(start), later) for note in self._by_file[key])
        starting = list(islice(alike, None if in_folder is None else len(in_folder) + 1))
        return starting if in_folder is None or len(starting) <= len(in_folder) else in_folder
