"""Describe a sequence by runs of items that are stored already, so that only what is new need be stored."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain

Runs = tuple[tuple[int, int], ...]
"""Numbers in order, as pairs of a start and a stop. The stop is left out, as in `range`."""

_SHORTEST_RUN = 200
"""In bytes. A shorter match is stored again, since every later version would have to list it as a run."""


def runs_of(numbers: Iterable[int]) -> Runs:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number:
            runs[-1][1] += 1
        else:
            runs.append([number, number + 1])
    return tuple((start, stop) for start, stop in runs)


def numbers_in(runs: Runs) -> Iterator[int]:
    return chain.from_iterable(range(start, stop) for start, stop in runs)


def merged(runs: Iterable[tuple[int, int]]) -> Runs:
    """The same numbers, each once and in ascending order."""
    joined: list[tuple[int, int]] = []
    for start, stop in sorted(runs):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(stop, joined[-1][1])
        else:
            joined.append((start, stop))
    return tuple(joined)


def arrange(stored: Sequence[bytes], wanted: Sequence[bytes]) -> tuple[list[int], Runs]:
    """The positions in `wanted` of the items to store, and the runs that give `wanted` from `stored` and then those."""
    places = {item: place for place, item in enumerate(stored)}
    new: list[int] = []
    numbers: list[int] = []
    following: int | None = 0
    for position, item in enumerate(wanted):
        if following is None or following >= len(stored) or stored[following] != item:
            following = places.get(item)
            if following is not None and not _worth_a_run(stored, following, wanted, position):
                following = None
        if following is None:
            numbers.append(len(stored) + len(new))
            new.append(position)
        else:
            numbers.append(following)
            following += 1
    return new, runs_of(numbers)


def _worth_a_run(stored: Sequence[bytes], place: int, wanted: Sequence[bytes], position: int) -> bool:
    size = 0
    while size < _SHORTEST_RUN and place < len(stored) and position < len(wanted) and stored[place] == wanted[position]:
        size, place, position = size + len(stored[place]), place + 1, position + 1
    return size >= _SHORTEST_RUN


def arrange_bytes(stored: Sequence[bytes], wanted: bytes) -> tuple[bytes, Runs]:
    """As `arrange`, for a file's lines: the bytes to store, and runs of bytes in the `stored` files and then those."""
    if not stored:
        return wanted, ((0, len(wanted)),)
    old, lines = [line for file in stored for line in _lines(file)], _lines(wanted)
    positions, runs = arrange(old, lines)
    new = [lines[position] for position in positions]
    offsets = list(accumulate(map(len, chain(old, new)), initial=0))
    return b"".join(new), tuple((offsets[start], offsets[stop]) for start, stop in runs)


def _lines(data: bytes) -> list[bytes]:
    """A JSON array that is all on one line is cut between its objects."""
    if len(lines := data.splitlines(keepends=True)) > 1:
        return lines
    *objects, rest = data.split(b"},")
    return [*(part + b"}," for part in objects), rest]
