"""Bounds far above real use, so that a wrong or hostile file is refused before it exhausts the machine."""

from frozen.errors import InputError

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
