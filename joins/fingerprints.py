"""Knowing a note by its text, where a hook or a skill printed it and no call says which file it was."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from heapq import nlargest
from itertools import chain
from zlib import crc32

from joins.markup import FRONT_MATTER

_SHORTEST_LINE = 20
"""In characters. Shorter ones, such as headings, are in many texts."""
_LINES_IN_A_FINGERPRINT = 8


def _telling_lines(text: str) -> Iterable[str]:
    return dict.fromkeys(line for line in map(str.strip, text.splitlines()) if len(line) >= _SHORTEST_LINE)


def _hashes(lines: Iterable[str]) -> tuple[int, ...]:
    return tuple(crc32(line.encode(errors="replace")) for line in lines)


def line_hashes(text: str) -> tuple[int, ...]:
    return _hashes(_telling_lines(text))


def fingerprint(note: str) -> tuple[int, ...]:
    """The hashes of its longest lines. Front matter is left out, since a hook may print a description alone."""
    return _hashes(nlargest(_LINES_IN_A_FINGERPRINT, _telling_lines(FRONT_MATTER.sub("", note, 1)), key=len))


class Fingerprints:
    def __init__(self, by_note: Mapping[str, tuple[int, ...]]) -> None:
        """Lines that several notes share, as from a template, count only for a note that has no others."""
        uses = Counter(chain(*set(by_note.values())))
        self._by_note = {note: [line for line in own if uses[line] == 1] or own for note, own in by_note.items()}
        self._by_line: dict[int, list[str]] = {}
        for note, lines in self._by_note.items():
            for line in lines:
                self._by_line.setdefault(line, []).append(note)

    def found_in(self, lines: Collection[int]) -> list[str]:
        """The notes with more than half of their fingerprint among these lines. The rest may have been edited since."""
        found = Counter(note for line in lines for note in self._by_line.get(line, ()))
        return [note for note, count in found.items() if 2 * count > len(self._by_note[note])]
