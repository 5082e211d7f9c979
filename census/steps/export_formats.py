"""Exported rows as JSON Lines, CSV, Parquet or a polars frame. The text formats are written a row at a time."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING

import msgspec

from census.steps.export import BrokenRule, Departure, Exported
from frozen.plain import defuse
from frozen.records import encode

if TYPE_CHECKING:
    import polars as pl

# JSON allows these unescaped, but a terminal acts on some and many readers split lines on others.
_RISKY = re.compile("[\x7f-\x9f\u2028\u2029]")


def json_lines(rows: Iterable[Exported]) -> Iterator[bytes]:
    for row in rows:
        yield _RISKY.sub(lambda match: f"\\u{ord(match[0]):04x}", encode(row).decode()).encode() + b"\n"


def _cell(value: object) -> str:
    if value is None:
        return ""
    return (
        defuse(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=msgspec.to_builtins)
    )


def csv_lines(rows: Iterable[Exported]) -> Iterator[bytes]:
    for values in chain([Exported.__struct_fields__], map(msgspec.structs.astuple, rows)):
        line = io.StringIO()
        # The writer quotes only the line breaks that its own line ending holds, so text is always quoted.
        csv.writer(line, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow(map(_cell, values))
        yield line.getvalue().encode()


def parquet(rows: Iterable[Exported]) -> Iterator[bytes]:
    data = io.BytesIO()
    frame(rows).write_parquet(data)
    yield data.getvalue()


def frame(rows: Iterable[Exported]) -> "pl.DataFrame":
    """A column for each field. `answers` and `set_aside` are JSON text, since their keys differ from study to study."""
    import polars as pl

    every = list(rows)
    lists = (
        "relevant_notes",
        "opened_notes",
        "read_before",
        "seen_notes",
        "named_notes",
        "missed_notes",
        "equal_notes",
    )
    flags = ("machine", "delivered", "relevant", "prompt_cut", "screening", "sensitive")
    sighting = pl.Struct({"note": pl.String, "route": pl.String, "seconds": pl.Int64, "subagent": pl.Boolean})
    types: dict[str, pl.DataType] = {
        **dict.fromkeys(lists, pl.List(pl.String)),
        **dict.fromkeys(flags, pl.Boolean()),
        **dict.fromkeys(("batch", "place"), pl.Int64()),
        "sightings": pl.List(sighting),
        "broken_rules": pl.List(pl.Struct(dict.fromkeys(BrokenRule.__struct_fields__, pl.String))),
        "departures": pl.List(pl.Struct(dict.fromkeys(Departure.__struct_fields__, pl.String))),
    }

    def column(field: str) -> "pl.Series":
        values = [getattr(row, field) for row in every]
        if field == "notes":
            return _notes_column(values)
        if field in ("answers", "set_aside"):
            values = [None if value is None else encode(value).decode() for value in values]
        if isinstance(types.get(field), pl.List):
            # Polars parses nested values from JSON far faster than it takes them from Python objects.
            texts = [None if value is None else encode(value).decode() for value in values]
            return pl.Series(field, texts, pl.String).str.json_decode(types[field])
        return pl.Series(field, values, types.get(field, pl.String))

    return pl.DataFrame(list(map(column, Exported.__struct_fields__)))


def _notes_column(lists: list[list[str]]) -> "pl.Series":
    """Where rows share a catalogue, its names are an enum, so that a row holds only a small code for each."""
    import polars as pl

    distinct = {id(names): names for names in lists}
    texts = pl.Series("notes", [encode(names).decode() for names in distinct.values()], pl.String)
    column = texts.str.json_decode(pl.List(pl.String))
    if len(distinct) == len(lists):
        return column
    places = {key: place for place, key in enumerate(distinct)}
    enum = pl.Enum(sorted({name for names in distinct.values() for name in names}))
    return column.cast(pl.List(enum)).gather([places[id(names)] for names in lists])
