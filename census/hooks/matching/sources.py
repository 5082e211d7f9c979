"""The sources of the index: index files, folders of notes and folders of skills. They are read on every prompt."""

import os

from frozen.errors import InputError

SUFFIXES = (".md", ".markdown")
SKILL_FILE = "skill.md"

NoteSource = tuple[str, bytes | list[tuple[str, int, int]]]
"""A place, with an index file's bytes, or with the name, size and time of each note in a folder."""


def locate(project: str, source: str) -> str:
    return os.path.normpath(os.path.join(project, os.path.expanduser(source.replace("\\", "/"))))


def read_source(place: str) -> NoteSource:
    try:
        if os.path.isdir(place):
            return place, _listing(place, "", set())
        with open(place, "rb") as file:
            return place, file.read()
    except OSError as error:
        raise InputError(
            f"The index {place} cannot be read ({error.strerror}). Name one with `census hook install --index PATH`."
        ) from None


def skill_name(path: str) -> str:
    """The name of the skill whose SKILL.md this is, which is its folder's. Empty for any other file."""
    folder, name = os.path.split(path)
    return os.path.basename(folder) if name.lower() == SKILL_FILE else ""


def _listing(folder: str, prefix: str, seen: set[str]) -> list[tuple[str, int, int]]:
    """A skill is one note: the other files in its folder are its own references."""
    if (real := os.path.realpath(folder)) in seen:
        return []
    seen.add(real)
    with os.scandir(folder) as scan:
        entries = list(scan)
    files = []
    for entry in [entry for entry in entries if entry.name.lower() == SKILL_FILE] or entries:
        if entry.name.startswith(".") or entry.name == "node_modules":
            continue
        if entry.is_dir():
            files += _listing(entry.path, f"{prefix}{entry.name}/", seen)
        elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
            status = entry.stat()
            files.append((prefix + entry.name, status.st_size, status.st_mtime_ns))
    return files
