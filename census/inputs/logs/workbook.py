"""An xlsx workbook: the one sheet that holds the wanted columns."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

from census.inputs.logs import limits
from census.inputs.logs.table import (
    CellTable,
    NumberedRow,
    Wanted,
    fold,
    header_names,
    is_blank,
    list_names,
    quote,
    under,
)
from frozen.errors import InputError

_LAST_ROW = 2**20
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")

_Numbered = tuple[int, list[object]]


def read_workbook(data: bytes, name: str, wanted: Wanted, sheet: str | None) -> CellTable:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.UNPACKED_SIZE:
                raise limits.too_large(name)
        # openpyxl warns of styles and extensions that it drops, none of which is a value.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return _table(book, name, wanted, sheet)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip, XML and number parsers raise.
        raise InputError(
            f"{name} is not a readable xlsx workbook ({quote(str(error))}). Save it again as xlsx or as CSV."
        ) from None


def _table(book: Any, name: str, wanted: Wanted, title: str | None) -> CellTable:
    sheets = [sheet for sheet in book.worksheets if title is None or fold(sheet.title) == fold(title)]
    if title is not None and not sheets:
        raise InputError(f"{name} has no sheet {quote(title)}. Set log.sheet to one of {list_names(book.sheetnames)}.")
    headed = [(sheet, *top) for sheet in sheets if (top := _header(sheet, name, wanted))]
    if not headed:
        raise InputError(f"{name} is empty. Check that it is the right file, and that it was saved.")
    complete = [sheet.title for sheet, _, cells in headed if wanted.required_among(cells) == len(wanted.required)]
    if len(complete) > 1:
        raise InputError(
            f"{name} has the columns on several sheets: {list_names(complete)}. "
            "Keep only one of them, or, for a log, name it in log.sheet."
        )
    sheet, first, cells = max(headed, key=lambda candidate: wanted.rank(candidate[2]))
    header = header_names(cells, wanted, f"{name}, row {first}")
    filled = [(number, under(header, values)) for number, values in _filled_rows(sheet, name) if values != cells]
    rows: list[NumberedRow] = [row for row in filled if row[0] > first]
    above = [row for row in filled if row[0] < first]
    return CellTable(rows, header, above, unit="row", from_1904=book.epoch.year == 1904)


def _header(sheet: Any, name: str, wanted: Wanted) -> _Numbered | None:
    top = islice(_filled_rows(sheet, name), limits.HEADER_DEPTH)
    return max(top, key=lambda row: wanted.rank(row[1]), default=None)


def _filled_rows(sheet: Any, name: str) -> Iterator[_Numbered]:
    # Some writers state a size that is too small, and the rows beyond it would be lost.
    sheet.reset_dimensions()
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if (seen := seen + len(cells)) > limits.CELLS or number > _LAST_ROW:
            raise limits.too_large(name)
        values = [_value(cell) for cell in cells]
        if not all(map(is_blank, values)):
            yield number, values


def _value(cell: Any) -> object:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
        return text.replace("\r\n", "\n").replace("\r", "\n")
    # Only the cell's format tells a bare date from a true midnight.
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()
    return value
