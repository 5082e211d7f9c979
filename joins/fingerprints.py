"""Knowing a note by its text, where it came inside another text and no call says which file it was."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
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
        self._by_note = by_note

    @cached_property
    def _by_line(self) -> dict[int, list[tuple[str, int]]]:
        """Each note that a line counts for, with how many lines do.

        Lines that several notes share, as from a template, count only for a note that has no others.
        """
        uses, by_line = Counter(chain(*set(self._by_note.values()))), dict[int, list[tuple[str, int]]]()
        for note, lines in self._by_note.items():
            own = [line for line in lines if uses[line] == 1] or lines
            for line in own:
                by_line.setdefault(line, []).append((note, len(own)))
        return by_line

    def found_in(self, lines: Collection[int]) -> list[str]:
        """The notes with more than half of their fingerprint among these lines. The rest may have been edited since."""
        found = Counter(note for line in lines for note in self._by_line.get(line, ()))
        return [note for (note, total), count in found.items() if 2 * count > total]
