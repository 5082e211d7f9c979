"""CSV and its kin: the separator and the header are found together, by the columns that they reveal."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from census.inputs.logs import limits
from census.inputs.logs.table import Broken, CellTable, NumberedRow, Wanted, fold, header_names, under
from census.inputs.logs.text import BAD_BYTE, Decoded
from frozen.errors import InputError
from frozen.records import Record

_SEPARATORS = ",;\t|"
_STATED_SEPARATOR = re.compile(r'"?sep=([^\w\s"]|\t)"?$', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")

_Record = tuple[int, list[str] | Broken]


class _Dialect(Record, frozen=True):
    separator: str
    quoted: bool = True
    padded: bool = False
    """A space follows each separator."""


def read_delimited(decoded: Decoded, name: str, wanted: Wanted) -> CellTable:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_LENGTH))
    lines = decoded.text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    dialect, line, cells = _find_header(lines, wanted)
    header = header_names(cells, wanted, f"{name}, line {line}")
    records = list(_records(lines, line, dialect, name))
    if dialect.separator == "\t" and not _all_fit(records, header, lines[line:]):
        # Many programs write TSV with no quoting, and then a quotation mark in a prompt is only text.
        bare = list(_records(lines, line, replace(dialect, quoted=False), name))
        if _all_fit(bare, header, lines[line:]):
            records = bare
    titles = _records(lines[: line - 1], 0, dialect, name)
    above = [(number, under(header, title)) for number, title in titles if isinstance(title, list)]
    return CellTable(list(_rows(records, header, wanted, decoded, len(lines))), header, above)


def _find_header(lines: list[str], wanted: Wanted) -> tuple[_Dialect, int, list[str]]:
    stated = _STATED_SEPARATOR.match(lines[0])
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip(f' "{_SEPARATORS}'))
    best, header = (-1, 0), (_Dialect(","), len(lines), [""])
    for number, line in islice(filled, limits.HEADER_DEPTH):
        for separator in stated[1] if stated else _SEPARATORS:
            head = line[: limits.MEGABYTE]
            cells = next(csv.reader([head], delimiter=separator, skipinitialspace=True))
            if (rank := wanted.rank(cells)) > best:
                best, header = rank, (_Dialect(separator, padded=f"{separator} " in head), number, cells)
        if best[0] == len(wanted.required):
            break
    return header


def _records(lines: list[str], start: int, dialect: _Dialect, name: str) -> Iterator[_Record]:
    """The records that are not empty, each with its first line."""
    allowance = 20 * len(lines) + 1000
    while start < len(lines):
        reader = csv.reader(
            (lines[index] + "\n" for index in range(start, len(lines))),
            delimiter=dialect.separator,
            quoting=csv.QUOTE_MINIMAL if dialect.quoted else csv.QUOTE_NONE,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        first = start + 1
        try:
            for cells in reader:
                if any(map(str.strip, cells)) and not (len(cells) == 1 and _FENCE.fullmatch(cells[0])):
                    yield first, cells
                first = start + reader.line_num + 1
            return
        except csv.Error as error:
            if "field limit" in str(error):
                yield first, Broken(f"a cell is longer than the limit of {limits.LINE_LENGTH // limits.MEGABYTE} MB")
            else:
                unfinished = first == len(lines) and "end of data" in str(error)
                yield first, Broken("a quotation mark is not closed, or is not doubled inside a cell", torn=unfinished)
        if (allowance := allowance - reader.line_num) < 0:
            raise InputError(f"{name}, line {first}: quotation marks are unbalanced throughout. Export the file again.")
        # An open quote swallows the rows after it, so reading goes on from the very next line.
        start = first


def _all_fit(records: list[_Record], header: tuple[str, ...], lines: list[str]) -> bool:
    """Each line is one record, as wide as the header."""
    return len(records) == sum(bool(line.strip()) for line in lines) and all(
        isinstance(cells, list) and len(cells) == len(header) for _, cells in records
    )


def _rows(
    records: list[_Record], header: tuple[str, ...], wanted: Wanted, decoded: Decoded, last_line: int
) -> Iterator[NumberedRow]:
    named = max((index + 1 for index, name in enumerate(header) if name), default=0)
    shortest = named
    if wanted.short_rows:
        shortest = max((index + 1 for index, name in enumerate(header) if wanted.required_among([name])), default=0)
    widths = Counter(len(cells) for _, cells in records if isinstance(cells, list))
    usual = max(widths, key=lambda width: (widths[width], -width), default=0)
    folded = [fold(name) for name in header]
    for line, cells in records:
        if isinstance(cells, Broken):
            yield line, cells
        elif cells[0].lstrip("\ufeff")[:1] == header[0][:1] and _repeats(cells, folded):
            continue
        elif len(cells) < shortest:
            yield line, Broken(f"it has {len(cells)} of the header's {named} cells", torn=line == last_line)
        # One cell too many shifts the rest, even if the last is empty, unless a separator ends every row.
        elif len(cells) > len(header) and (len(cells) != usual or any(map(str.strip, cells[named:]))):
            yield line, Broken(f"it has {len(cells)} cells under a header of {named}; a separator may need quoting")
        elif decoded.damaged and any(map(BAD_BYTE.search, cells)):
            yield line, Broken(f"some bytes are not valid {decoded.encoding}", torn=line == last_line)
        else:
            yield line, under(header, cells)


def _repeats(cells: list[str], folded_header: list[str]) -> bool:
    """Files that were joined end to end repeat their header."""
    return len(cells) == len(folded_header) and all(
        fold(cell) == name for cell, name in zip(cells, folded_header, strict=True)
    )
