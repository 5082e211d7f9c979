"""Recognises a file's format by its content, and hands it to that format's reader."""

import gzip
import io
import zlib

from msgspec.structs import replace

from census.inputs.logs import limits
from census.inputs.logs.delimited import read_delimited
from census.inputs.logs.json_rows import is_json, read_json
from census.inputs.logs.parquet import read_parquet
from census.inputs.logs.table import CellTable, Wanted
from census.inputs.logs.text import decode_around_damage
from census.inputs.logs.workbook import read_workbook
from frozen.errors import InputError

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
    if data.startswith(b"\x1f\x8b"):
        data = _gunzip(data, name)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(data, name, wanted, sheet)
    if data.startswith(b"PAR1"):
        return read_parquet(data, name, wanted)
    for signature, advice in _UNREAD.items():
        if data.startswith(signature):
            raise InputError(f"{name} {advice}.")
    decoded = decode_around_damage(data, name, encoding)
    if not decoded.text or decoded.text.isspace():
        raise InputError(f"{name} is empty. Check that it is the right file, and that it was saved.")
    table = read_json(decoded, name, wanted) if is_json(decoded.text) else read_delimited(decoded, name, wanted)
    return replace(table, guessed_encoding=decoded.encoding) if decoded.guessed else table


def _gunzip(data: bytes, name: str) -> bytes:
    pieces, size = [], 0
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while piece := file.read(limits.MEGABYTE):
                pieces.append(piece)
                if (size := size + len(piece)) > limits.UNPACKED_SIZE:
                    raise limits.too_large(name)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Copy or compress it again.") from None
    return b"".join(pieces)
