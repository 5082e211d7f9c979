"""Hold what a command would print against what it did print, to see which files' text is really there.

The lines that the command echoes are landmarks in both. A file's text lies between the landmarks around it. A note can
hold a line that looks like one, such as `---`, so each file gets the widest stretch that any matching allows.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from frozen.events import Output
from joins.shell import marks
from joins.shell.state import Stream

Presence = Literal["shown", "absent", "cut", "perhaps"]

_LONG_ENOUGH_FOR_SEVERAL = 4000
"""In characters. Where less than this is left of a cut output, it is taken to be all from the first step."""
_MOST_ITEMS = 5000


class Aligned(NamedTuple):
    mark: str
    presence: Presence
    announced: bool = False
    """An echo that comes straight before the file was printed, so the command got as far as reading it."""
    whole: bool = True
    """The client cut nothing out of its stretch."""


def align(screen: Stream, output: Output) -> Iterator[Aligned]:
    """One answer for each file's text in `screen`."""
    items, parts = _items(screen), output.parts
    if len(items) > _MOST_ITEMS:
        yield from (Aligned(item, "perhaps") for item in items if _is_file(item))
        return
    earliest = _matched(items, parts, range(len(items)), range(len(parts)))
    latest = _matched(items, parts, sorted(earliest, reverse=True), range(len(parts) - 1, -1, -1))
    fallen_back = _fallen_back(items, earliest, latest)
    for before, after in zip([-1, *earliest], [*earliest, len(items)], strict=True):
        stretch = parts[earliest.get(before, -1) + 1 : latest.get(after, len(parts))]
        # Only steps that can print a lot can push a file out of a cut output.
        long = [at for at in range(before + 1, after) if _is_long(items[at])]
        for at in (at for at in long if _is_file(items[at])):
            first = at == long[0] and earliest.get(before) == latest.get(before)
            presence = (
                "absent" if at in fallen_back else _presence_in_stretch(stretch, first=first, last=at == long[-1])
            )
            yield Aligned(items[at], presence, at == long[0] and before >= 0, None not in stretch)


def _items(screen: Stream) -> list[str]:
    """The stream with each file's text as an item of its own, and without blank echoes."""
    pieces = (piece for word in screen for piece in marks.split_contents(word))
    return [piece for piece in pieces if piece.strip()]


def _is_file(item: str) -> bool:
    return marks.CONTENT.fullmatch(item) is not None


def _is_echo(item: str) -> bool:
    return marks.UNKNOWN not in item and not _is_file(item)


def _is_long(item: str) -> bool:
    return item == marks.UNKNOWN or item.startswith(marks.SOME_OF) or _is_file(item)


def _matched(items: Sequence[str], parts: Sequence[object], order: Sequence[int], lines: range) -> dict[int, int]:
    """For each echo that was printed, the first of `lines` that can be it. One echo's words share a line."""
    matched: dict[int, int] = {}
    last = -1
    for at in (at for at in order if _is_echo(items[at])):
        text = marks.literal(items[at]).removeprefix(marks.FALLBACK).replace("\\n", "\n").strip().partition("\n")[0]
        apart = last >= 0 and not all(map(_is_echo, items[min(last, at) : max(last, at)]))
        ahead = lines[1:] if apart else lines
        step = next((step for step, line in enumerate(ahead) if text in _echoed(parts[line])), None)
        if text and step is not None:
            lines, last = ahead[step:], at
            matched[at] = lines[0]
    return matched


def _echoed(part: object) -> str:
    return part if isinstance(part, str) else ""


def _fallen_back(items: Sequence[str], earliest: dict[int, int], latest: dict[int, int]) -> set[int]:
    """The files before `|| echo`, where that echo was printed and can only have come from there."""
    return {
        at - 1
        for at in earliest
        if items[at].startswith(marks.FALLBACK) and earliest[at] == latest.get(at) and items.count(items[at]) == 1
    }


def _presence_in_stretch(stretch: Sequence[str | int | None], *, first: bool, last: bool) -> Presence:
    if None not in stretch:
        return "shown" if _characters(stretch) else "absent"
    head = _characters(stretch[: stretch.index(None)])
    tail = _characters(stretch[::-1][: stretch[::-1].index(None)])
    if (first and head) or (last and tail):
        return "shown"
    return "perhaps" if head + tail >= _LONG_ENOUGH_FOR_SEVERAL else "cut"


def _characters(stretch: Sequence[str | int | None]) -> int:
    return sum(part for part in stretch if isinstance(part, int))
