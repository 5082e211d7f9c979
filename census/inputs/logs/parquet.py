"""A Parquet file."""

import io

from census.inputs.logs import limits
from census.inputs.logs.table import CellTable, NumberedRow, Wanted, header_names, quote
from frozen.errors import InputError


def read_parquet(data: bytes, name: str, wanted: Wanted) -> CellTable:
    import polars as pl

    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        stored = scan.collect_schema().names()
        header = header_names(stored, wanted, name)
        needed = {column: column.strip() for column in stored if wanted.knows(column)}
        if scan.select(pl.len()).collect().item() * len(stored) > limits.CELLS:
            raise limits.too_large(name)
        frame = scan.select(pl.nth(stored.index(column)).alias(short) for column, short in needed.items()).collect()
        if frame.estimated_size() > limits.UNPACKED_SIZE:
            raise limits.too_large(name)
        rows: list[NumberedRow] = list(enumerate(frame.iter_rows(named=True), 1))
    except InputError:
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # A damaged file can fail anywhere in the decoder.
        raise InputError(f"{name} is not a readable Parquet file ({quote(str(error))}). Export it again.") from None
    return CellTable(rows, header, unit="row", typed=True)
