"""Format 2 stores each fact once: a snapshot adds the lines that are new, and lists by number all that it holds.

Each kind of fact has a file of JSON lines, called a part. The lines of one part are numbered from zero through the
study's snapshots, in the order of the ledger. `contents.json` says how many lines a snapshot adds, and which it holds.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, chain, compress
from sys import intern

import msgspec

from frozen.errors import InputError
from frozen.records import Record, T, damaged, digest, sha256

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


FIRINGS = "firings.jsonl"
"""The study's rows."""
IDS = "ids.txt"
"""The id of each line of FIRINGS. It is text-free, so a bundle can show that no frozen row was left out."""
HOOK_FIRINGS = "hook-firings.jsonl"
"""In a catalogue study, whose rows are prompts: the firings in a hook's log."""
OUTLINES = "outlines.jsonl"
"""For each version of a transcript file, everything but its events."""
TRANSCRIPTS = "transcripts.jsonl"
"""The events of each line of OUTLINES. In format 1, each line is a whole transcript."""
TEXTS = "texts.jsonl"
"""Texts that many sessions repeat, such as an instruction file. Other lines refer to one by its hash."""
READS = "reads.jsonl"
EVIDENCE = "evidence.jsonl"
NOTES = "notes.jsonl"

CONTENTS = "contents.json"
INDEX = "index.json"
INDEXED = (OUTLINES, TRANSCRIPTS, TEXTS, READS, HOOK_FIRINGS)
"""The parts that can hold a session with no row. A bundle may blank such lines, so each line has a hash of its own."""


class LogCopy(Record, frozen=True):
    """One log's exact bytes."""

    sha256: str
    file: str
    """Where this snapshot stores the bytes that were new. There is no such file if none was."""
    runs: Runs
    """Runs of bytes, in all the logs' files of this snapshot and those before it, put end to end."""


class SnapshotContents(Record, frozen=True):
    """What a snapshot adds and holds. It is text-free."""

    format: int
    after: str
    """The hash of the snapshot whose numbering this one continues, or an empty string."""
    adds: dict[str, int] = {}
    holds: dict[str, Runs] = {}
    logs: tuple[LogCopy, ...] = ()


class IndexedLine(Record, frozen=True, array_like=True):
    hash: str
    sessions: tuple[str, ...] = ()
    """The `session_tag` of each session that the line tells of."""


LineIndex = dict[str, list[IndexedLine]]


def line_hash(line: bytes) -> str:
    return sha256(line)[:32]


def session_tag(session: str) -> str:
    return digest(session, 16)


@dataclass(frozen=True, eq=False)
class Addition:
    """The files of one snapshot."""

    folder: str
    contents: SnapshotContents
    read: Callable[[str], bytes]
    """A part's bytes, checked against the ledger."""


class Facts:
    """The numbered lines of a study's snapshots. They are read when they are asked for."""

    def __init__(self, additions: Callable[[], Sequence[Addition]], *, keep_lines: bool = False) -> None:
        """With `keep_lines`, a file that was read stays in memory, for a caller that wants a few lines at a time."""
        self._additions = additions
        self._split = cache(_split) if keep_lines else _split

    @cached_property
    def additions(self) -> Sequence[Addition]:
        return self._additions()

    def count(self, part: str) -> int:
        return sum(addition.contents.adds.get(part, 0) for addition in self.additions)

    def files(self, part: str) -> Iterator[tuple[Addition, range]]:
        """Each snapshot that adds to this part, with the numbers of its lines."""
        first = 0
        for addition in self.additions:
            if added := addition.contents.adds.get(part, 0):
                yield addition, range(first, first + added)
                first += added

    def lines(self, part: str, runs: Runs | None = None) -> Iterator[tuple[int, bytes]]:
        """Those numbered in `runs`, or all, in ascending order. A line that a bundle left blank is passed over."""
        wanted = ((0, self.count(part)),) if runs is None else merged(runs)
        for addition, numbers in self.files(part):
            clipped = ((max(start, numbers.start), min(stop, numbers.stop)) for start, stop in wanted)
            inside = [(start, stop) for start, stop in clipped if start < stop]
            lines = self._split(addition, part, len(numbers)) if inside else []
            for start, stop in inside:
                chosen = lines[start - numbers.start : stop - numbers.start]
                yield from compress(enumerate(chosen, start), chosen)

    def records(self, part: str, kind: type[T], runs: Runs | None = None) -> Iterator[tuple[int, T]]:
        decode = msgspec.json.Decoder(kind).decode
        try:
            for number, line in self.lines(part, runs):
                yield number, decode(line)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise damaged(f"A snapshot's {part}", error) from None

    @cached_property
    def ids(self) -> list[str]:
        """By the numbers of the rows."""
        files = self.files(FIRINGS)
        return [intern(line.decode()) for addition, numbers in files for line in _split(addition, IDS, len(numbers))]

    @cached_property
    def index(self) -> LineIndex:
        whole: LineIndex = {part: [] for part in INDEXED}
        for addition in self.additions:
            try:
                added = msgspec.json.decode(addition.read(INDEX) or b"{}", type=LineIndex)
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise damaged(addition.folder + INDEX, error) from None
            for part in INDEXED:
                if len(added.get(part, ())) != addition.contents.adds.get(part, 0):
                    raise InputError(f"{addition.folder}{INDEX} does not list the lines of {part}. Restore the study.")
                whole[part] += added.get(part, ())
        return whole

    def log_files(self) -> list[bytes]:
        return [addition.read(log.file) for addition in self.additions for log in addition.contents.logs]


def _split(addition: Addition, part: str, count: int) -> list[bytes]:
    *lines, rest = addition.read(part).split(b"\n")
    if rest or len(lines) != count:
        raise InputError(f"{addition.folder}{part} lacks the {count:,} lines that {CONTENTS} states. Restore it.")
    return lines
