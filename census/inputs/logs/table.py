"""What every format is read into: numbered rows of named cells."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, repeat

from frozen.errors import InputError
from frozen.records import Record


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
    guessed_encoding: str | None = None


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


def quote(value: object) -> str:
    """A value for a message: short, and with no control characters."""
    shown = repr(value) if isinstance(value, str | list | dict) else str(value)
    return shown if len(shown) <= 80 else f"{shown[:77]}..."


def list_names(names: Iterable[str]) -> str:
    distinct = [quote(name) for name in dict.fromkeys(names) if name]
    return ", ".join(distinct[:30]) + (", ..." if len(distinct) > 30 else "") or "none"
