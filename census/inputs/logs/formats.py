"""Recognises a file's format by its content, and reads the binary ones: gzip, xlsx and Parquet."""

import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime, time
from itertools import islice
from typing import Any

from census.inputs.logs.cells import quote
from census.inputs.logs.table import (
    BAD_BYTES,
    CELLS,
    HEADER_DEPTH,
    MEGABYTE,
    UNPACKED_SIZE,
    CellTable,
    NumberedRow,
    Wanted,
    fold,
    header_names,
    is_blank,
    list_names,
    too_large,
    under,
)
from census.inputs.logs.text_formats import is_json, read_delimited, read_json
from frozen.decoding import unix_lines
from frozen.errors import InputError


def read_parquet(data: bytes, name: str, wanted: Wanted) -> CellTable:
    import polars as pl

    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        stored = scan.collect_schema().names()
        header = header_names(stored, wanted, name)
        needed = {column: column.strip() for column in stored if wanted.knows(column)}
        if scan.select(pl.len()).collect().item() * len(stored) > CELLS:
            raise too_large(name)
        frame = scan.select(pl.nth(stored.index(column)).alias(short) for column, short in needed.items()).collect()
        if frame.estimated_size() > UNPACKED_SIZE:
            raise too_large(name)
        rows: list[NumberedRow] = list(enumerate(frame.iter_rows(named=True), 1))
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # A damaged file can fail anywhere in the decoder.
        raise InputError(f"{name} is not a readable Parquet file ({quote(str(error))}). Export it again.") from None
    return CellTable(rows, header, unit="row", typed=True)


_LAST_ROW = 2**20
_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f])_")

_Numbered = tuple[int, list[object]]


def read_workbook(data: bytes, name: str, wanted: Wanted, sheet: str | None) -> CellTable:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > UNPACKED_SIZE:
                raise too_large(name)
        # openpyxl warns of styles and extensions that it drops, none of which is a value.
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
            return _workbook_table(book, name, wanted, sheet)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip, XML and number parsers raise.
        raise InputError(
            f"{name} is not a readable xlsx workbook ({quote(str(error))}). Save it again as xlsx or as CSV."
        ) from None


def _workbook_table(book: Any, name: str, wanted: Wanted, title: str | None) -> CellTable:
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
    top = islice(_filled_rows(sheet, name), HEADER_DEPTH)
    return max(top, key=lambda row: wanted.rank(row[1]), default=None)


def _filled_rows(sheet: Any, name: str) -> Iterator[_Numbered]:
    # Some writers state a size that is too small, and the rows beyond it would be lost.
    sheet.reset_dimensions()
    seen = 0
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if (seen := seen + len(cells)) > CELLS or number > _LAST_ROW:
            raise too_large(name)
        values = [_value(cell) for cell in cells]
        if not all(map(is_blank, values)):
            yield number, values


def _value(cell: Any) -> object:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        text = _ESCAPED_CONTROL.sub(lambda escape: chr(int(escape[1], 16)), value)
        return unix_lines(text)
    # Only the cell's format tells a bare date from a true midnight.
    if isinstance(value, datetime) and value.time() == time() and "h" not in cell.number_format.lower():
        return value.date()
    return value


_UNREAD = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel workbook. Save it as plain xlsx or as CSV",
    b"\x28\xb5\x2f\xfd": "is compressed with zstd. Unpack it first",
    b"\xfd7zXZ\x00": "is compressed with xz. Unpack it first",
    b"BZh91AY": "is compressed with bzip2. Unpack it first",
    b"\x1f\x8b": "is compressed twice. Unpack it first",
    b"SQLite format 3\x00": "is an SQLite database. Export the table as CSV",
    b"%PDF-": "is a PDF. Export the table as CSV",
}


def read_table(
    data: bytes, name: str, wanted: Wanted, *, encoding: str | None = None, sheet: str | None = None
) -> CellTable:
    """The rows of a log or a label file in any format. `name` is for messages."""
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, wanted, sheet)
    if data.startswith(b"PAR1"):
        return read_parquet(data, name, wanted)
    for signature, advice in _UNREAD.items():
        if data.startswith(signature):
            raise InputError(f"{name} {advice}.")
    text = _decode(data, name, encoding)
    if not text or text.isspace():
        raise InputError(f"{name} is empty. Check that it is the right file, and that it was saved.")
    return read_json(text, name, wanted) if is_json(text) else read_delimited(text, name, wanted)


def _decode(data: bytes, name: str, encoding: str | None) -> str:
    try:
        text = data.decode(encoding or "utf-8", "surrogateescape")
    except (LookupError, ValueError) as error:
        raise InputError(f"{name} cannot be read as {encoding!r} ({error}). Correct log.encoding.") from None
    # In UTF-16 and UTF-32 every line is wrong, and the zero bytes that show it are valid UTF-8.
    if "\0" in text[:4] and text[:4].strip("\0"):
        raise InputError(f"{name}, line 1: {BAD_BYTES}.")
    return unix_lines(text.removeprefix("\ufeff"))


def _gunzip(data: bytes, name: str) -> bytes:
    pieces, size = [], 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read(MEGABYTE):
                pieces.append(piece)
                if (size := size + len(piece)) > UNPACKED_SIZE:
                    raise too_large(name)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy or compress it again.") from None
    return b"".join(pieces)
