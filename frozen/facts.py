"""Format 2 stores each fact once: a snapshot adds the lines that are new, and lists by number all that it holds.

Each kind of fact has a file of JSON lines, called a part. The lines of one part are numbered from zero through the
study's snapshots, in the order of the ledger. `contents.json` says how many lines a snapshot adds, and which it holds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import compress
from sys import intern

import msgspec

from frozen.errors import InputError
from frozen.records import Record, T, damaged, digest, sha256
from frozen.runs import Runs, merged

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


class Contents(Record, frozen=True):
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
    contents: Contents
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
