"""Which notes a prompt calls for."""

import os
from bisect import bisect_left
from math import log

from census.hooks.data.folder import HookData
from census.hooks.matching.words import words
from frozen.errors import InputError

SUFFIXES = (".md", ".markdown")
NAME_WEIGHT = 2
PROMPT_ENDS = 10_000
"""How many characters are matched at each end of a long prompt. The request is rarely in the middle of a paste."""

Postings = str
"""Sorted lines, each a word and its notes: twice the note's number, plus 1 where the word is in its name.

One string loads at once, and a dictionary of thousands of lists does not.
"""


class Index:
    def __init__(self, notes: list[str], postings: Postings) -> None:
        self.notes = notes
        self._lines = postings.split("\n")

    def match(self, prompt: str, most: int, min_score: float) -> list[str]:
        """A shared word scores 1 if one note has it and less the more do, and double in a note's name."""
        if len(prompt) > 2 * PROMPT_ENDS:
            prompt = f"{prompt[:PROMPT_ENDS]} {prompt[-PROMPT_ENDS:]}"
        scores: dict[int, float] = {}
        # Sorted, so that rounding cannot break a tie differently from one run to the next.
        for word in sorted(words(prompt)):
            if not (holders := self._holders(word)):
                continue
            rarity = log(1 + len(self.notes) / len(holders)) / log(1 + len(self.notes))
            for holder in holders:
                note, in_name = divmod(holder, 2)
                scores[note] = scores.get(note, 0) + rarity * (NAME_WEIGHT if in_name else 1)
        best = sorted((-score, self.notes[note]) for note, score in scores.items() if score >= min_score)
        return [note for _, note in best[:most]]

    def _holders(self, word: str) -> list[int]:
        at = bisect_left(self._lines, f"{word} ")
        found = self._lines[at].split() if at < len(self._lines) else []
        return [int(holder) for holder in found[1:]] if found[:1] == [word] else []


def locate(hook_data: HookData, index: str) -> str:
    return os.path.normpath(os.path.join(hook_data.project, os.path.expanduser(index.replace("\\", "/"))))


def load(hook_data: HookData, index: str) -> Index:
    place = locate(hook_data, index)
    source = read_source(place)
    return Index(*hook_data.cached("index", (place, source), lambda: build(place, source)))


def read_source(place: str) -> bytes | list[tuple[str, int, int]]:
    """An index file's bytes, or each file of a folder with its size and time."""
    try:
        if os.path.isdir(place):
            return _listing(place, "", set())
        with open(place, "rb") as file:
            return file.read()
    except OSError as error:
        raise InputError(
            f"The index {place} cannot be read ({error.strerror}). Name one with `census hook install --index PATH`."
        ) from None


def build(place: str, source: bytes | list[tuple[str, int, int]]) -> tuple[list[str], Postings]:
    from census.hooks.matching.entries import folder_entries, listed_entries

    if isinstance(source, bytes):
        entries = listed_entries(source, os.path.dirname(place))
    else:
        entries = folder_entries(place, [name for name, _, _ in source])
    notes: dict[str, dict[str, bool]] = {}
    for entry in entries:
        known = notes.setdefault(entry.path, {})
        known |= {word: known.get(word, False) for word in words(entry.summary)}
        known |= dict.fromkeys(words(entry.name), True)
    if not notes:
        raise InputError(
            f"The index {place} names no note. Give each note a line such as `- [Title](note.md): what it says`, "
            "or name a folder of Markdown files."
        )
    postings: dict[str, list[str]] = {}
    for number, known in enumerate(notes.values()):
        for word, in_name in known.items():
            postings.setdefault(word, []).append(str(2 * number + in_name))
    return list(notes), "\n".join(sorted(" ".join([word, *holders]) for word, holders in postings.items()))


def _listing(folder: str, prefix: str, seen: set[str]) -> list[tuple[str, int, int]]:
    if (real := os.path.realpath(folder)) in seen:
        return []
    seen.add(real)
    found = []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "node_modules":
                continue
            if entry.is_dir():
                found += _listing(entry.path, f"{prefix}{entry.name}/", seen)
            elif entry.name.lower().endswith(SUFFIXES) and entry.is_file():
                status = entry.stat()
                found.append((prefix + entry.name, status.st_size, status.st_mtime_ns))
    return found
