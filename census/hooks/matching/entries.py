"""The one line that stands for each note, from an index file or from the notes themselves."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from frozen.decoding import decode
from frozen.note_index import describe_note, listed_notes

HEAD_BYTES = 8192


class Entry(NamedTuple):
    path: str
    name: str
    summary: str


def listed_entries(data: bytes, folder: str) -> Iterator[Entry]:
    return (_entry(folder, note.target, note.title, note.summary) for note in listed_notes(decode(data)))


def folder_entries(folder: str, names: list[str]) -> Iterator[Entry]:
    for name in sorted(names):
        if os.path.basename(name).lower() == "memory.md":
            continue
        with open(os.path.join(folder, name), "rb") as file:
            note = describe_note(decode(file.read(HEAD_BYTES)))
        yield _entry(folder, name, note.title, f"{note.summary} {note.keywords}")


def _entry(folder: str, target: str, title: str, summary: str) -> Entry:
    path = os.path.normpath(os.path.join(folder, os.path.expanduser(target.replace("\\", "/"))))
    stem = os.path.splitext(os.path.basename(path))[0]
    return Entry(path.replace(os.sep, "/"), f"{stem} {title}", summary)
