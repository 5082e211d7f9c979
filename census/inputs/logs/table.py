"""What every format is read into: numbered rows of named cells.

The limits are far above real use, so that a wrong or hostile file is refused before it exhausts the machine.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat

from census.inputs.logs.cells import quote
from frozen.errors import InputError
from frozen.records import Record

MEGABYTE = 2**20

LINE_LENGTH = 64 * MEGABYTE
"""Characters in one JSON line or one cell."""
NESTING = 200
UNPACKED_SIZE = 512 * MEGABYTE
CELLS = 50_000_000
"""In a workbook or a Parquet file, where a few bytes can stand for millions."""
HEADER_DEPTH = 50
"""How many rows that are not empty are searched for the header."""


def too_large(name: str) -> InputError:
    return InputError(
        f"{name} unpacks to more than the limit of {UNPACKED_SIZE // MEGABYTE} MB or {CELLS:,} cells. "
        "Split it into several files."
    )


BAD_BYTE = re.compile("[\udc80-\udcff]")
"""What stands in the text for a byte that could not be decoded, so that the byte costs one row and not the file."""
BAD_BYTES = (
    'some bytes are not valid UTF-8; save the file as UTF-8 ("CSV UTF-8" in Excel) or, for a log, '
    'name its encoding in log.encoding, such as "cp1252" or "utf-16"'
)


class Broken(Record, frozen=True):
    """A row that could not be taken apart."""

    reason: str
    torn: bool = False
    """It is the last, and looks as if it was still being written."""


Cells = Mapping[str, object]
NumberedRow = tuple[int, Cells | Broken]


class CellTable(Record, frozen=True):
    rows: list[NumberedRow]
    header: tuple[str, ...] = ()
    """Empty for JSON, where each row names its own cells."""
    above: list[tuple[int, Cells]] = []
    """What stands above the header, cell by cell under its names: a title, unless the sheet was sorted."""
    unit: str = "line"
    """What a row's number counts."""
    typed: bool = False
    """Text is exactly what a program wrote: no spreadsheet or editor has padded it."""
    from_1904: bool = False
    """Serial dates count from 1904, as in old Mac workbooks."""


class Wanted(Record, frozen=True):
    """The columns that a caller looks for, by which a header is told from a title. Names are folded."""

    required: tuple[frozenset[str], ...]
    """For each column, the names that it may have."""
    optional: frozenset[str] = frozenset()
    short_rows: bool = False
    """A row typed by hand may stop after its last required cell."""

    def knows(self, name: str) -> bool:
        folded = fold(name)
        return folded in self.optional or any(folded in names for names in self.required)

    def required_among(self, cells: Iterable[object]) -> int:
        folded = {fold(cell) for cell in cells if isinstance(cell, str) and len(cell) < 200}
        return sum(not names.isdisjoint(folded) for names in self.required)

    def rank(self, cells: Sequence[object]) -> tuple[int, int]:
        """The header is the first row of the highest rank."""
        required = self.required_among(cells)
        return required, 0 if required == len(self.required) else sum(not is_blank(cell) for cell in cells)


def fold(name: str) -> str:
    """Makes `Session ID`, `sessionId` and `session_id` one name."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(filter(str.isalnum, folded)) or folded.strip()


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def header_names(cells: Sequence[object], wanted: Wanted, where: str) -> tuple[str, ...]:
    names = tuple("" if cell is None else str(cell).strip() for cell in cells)
    if any(map(BAD_BYTE.search, names)):
        raise InputError(f"{where}: {BAD_BYTES}.")
    seen = set()
    for name in filter(wanted.knows, names):
        if fold(name) in seen:
            raise InputError(f"{where}: two columns are called {quote(name)}. Rename or remove one of them.")
        seen.add(fold(name))
    return names


def under(header: Sequence[str], cells: Sequence[object]) -> Cells:
    return dict(zip(header, chain(cells, repeat("")), strict=False))


def above_header(where: str) -> InputError:
    return InputError(f"{where}: this looks like data, but the header comes after it. Move the header to the top.")


def list_names(names: Iterable[str]) -> str:
    distinct = [quote(name) for name in dict.fromkeys(names) if name]
    return ", ".join(distinct[:30]) + (", ..." if len(distinct) > 30 else "") or "none"
