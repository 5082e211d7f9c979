"""Building the index from its sources. The prompt hook loads this module only when a source has changed."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from census.hooks.matching.sources import NoteSource, skill_name
from census.hooks.matching.words import words
from frozen.decoding import decode
from frozen.errors import InputError
from frozen.note_index import describe_note, listed_notes

HEAD_BYTES = 8192
"""How much of each note in a folder is read for its description."""


class _Entry(NamedTuple):
    path: str
    name: str
    summary: str


def build(sources: list[NoteSource]) -> tuple[list[str], str]:
    """The arguments of `WordIndex`. A note that several lines or sources name has the words of them all."""
    notes: dict[str, dict[str, bool]] = {}
    for place, content in sources:
        for entry in _listed(place, content) if isinstance(content, bytes) else _in_folder(place, content):
            in_name = notes.setdefault(entry.path, {})
            in_name |= {word: in_name.get(word, False) for word in words(entry.summary)}
            in_name |= dict.fromkeys(words(entry.name), True)
    if not notes:
        raise InputError(
            f"The index {', '.join(place for place, _ in sources)} names no note. Give each note a line such as "
            "`- [Title](note.md): what it says`, or name a folder of Markdown files or of skills."
        )
    postings: dict[str, list[str]] = {}
    for number, in_name in enumerate(notes.values()):
        for word, named in in_name.items():
            postings.setdefault(word, []).append(str(2 * number + named))
    return list(notes), "\n".join(sorted(" ".join([word, *holders]) for word, holders in postings.items()))


def _listed(index_file: str, data: bytes) -> Iterator[_Entry]:
    folder, name = os.path.split(index_file)
    if skill_name(index_file):
        return _in_folder(folder, [(name, 0, 0)])
    return (_entry(folder, note.target, note.title, note.summary) for note in listed_notes(decode(data)))


def _in_folder(folder: str, files: list[tuple[str, int, int]]) -> Iterator[_Entry]:
    for name, _, _ in sorted(files):
        if os.path.basename(name).lower() == "memory.md":
            continue
        with open(os.path.join(folder, name), "rb") as file:
            note = describe_note(decode(file.read(HEAD_BYTES)))
        if note.listed:
            yield _entry(folder, name, note.title, f"{note.summary} {note.keywords}")


def _entry(folder: str, target: str, title: str, summary: str) -> _Entry:
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(target.replace("\\", "/"))))
    stem = skill_name(path) or os.path.splitext(os.path.basename(path))[0]
    return _Entry(path.replace(os.sep, "/"), f"{stem} {title}", summary)
