"""A shortcut for what most logs are: UTF-8 JSON Lines in which every row is a firing and has the same keys.

It decodes only into typed fields and checks each distinct value once. It gives no answer where the general
reader might give another one, or has anything to count or to refuse.
"""

import re
from datetime import datetime
from itertools import chain
from typing import Any

import msgspec

from census.inputs.logs import limits
from census.inputs.logs.cells import BadValue, as_id
from census.inputs.logs.columns import Columns, find_columns
from census.inputs.logs.note_lists import note_names
from census.inputs.logs.settings import LogSettings
from census.inputs.logs.text import canonical
from census.inputs.logs.time_column import epoch_millis
from frozen.firings import Firing
from frozen.times import to_millis

_WITH_OFFSET = re.compile(r"(?:20[0-9-]{8}T[0-9]{2}:[0-9:.]{5,15}(?:Z|[-+][0-9:]{5})\n)++")
_PLAIN_IDS = re.compile(r"(?:[A-Za-z0-9_:-]{5,}+\n)++")
_Scalar = str | int | float | bool | None


def clean_firings(data: bytes, settings: LogSettings) -> list[Firing] | None:
    """The firings, as yet without ids; or None, and the general reader has to look."""
    if not data.startswith(b'{"') or settings.encoding is not None:
        return None
    lines = data.split(b"\n")
    if not lines[-1]:
        lines.pop()
    if max(map(len, lines)) > limits.LINE_LENGTH:
        return None
    try:
        keys = list(msgspec.json.decode(lines[0], type=dict))
        columns = find_columns(keys, settings)
        if not _is_plain(columns, settings):
            return None
        rows: list[Any] = list(map(_decoder(keys, columns).decode, lines))
        return _firings(rows, columns)
    except (msgspec.DecodeError, ValueError, RecursionError, BadValue):
        return None


def _is_plain(columns: Columns, settings: LogSettings) -> bool:
    distinct = {columns.time, columns.session, columns.prompt, columns.notes} - {None, columns.id}
    special = columns.cut or columns.action or columns.hook or columns.rivals or settings.groups
    return len(distinct) == 4 and not special and (columns.id is not None or settings.id is None)


def _decoder(keys: list[str], columns: Columns) -> msgspec.json.Decoder[Any]:
    known: dict[str | None, tuple[str, Any]] = {
        columns.time: ("time", str | int | float),
        columns.session: ("session", str),
        columns.prompt: ("prompt", str),
        columns.notes: ("notes", tuple[str, ...]),
        columns.id: ("id", str),
    }
    fields = [known.get(key, (f"other{index}", _Scalar | list[_Scalar])) for index, key in enumerate(keys)]
    names = {field: key for (field, _), key in zip(fields, keys, strict=True)}
    return msgspec.json.Decoder(msgspec.defstruct("Row", fields, rename=names, forbid_unknown_fields=True, gc=False))


def _firings(rows: list[Any], columns: Columns) -> list[Firing] | None:
    notes = [row.notes for row in rows]
    sessions = [row.session for row in rows]
    if (
        not all(notes)
        or sum(map(len, notes)) != sum(map(len, map(set, notes)))
        or any(note_names([name]) != (name,) for name in set(chain.from_iterable(notes)))
        or any(as_id(session, "session") != session for session in set(sessions))
    ):
        return None
    ids: list[Any] = [None] * len(rows) if columns.id is None else [row.id for row in rows]
    if columns.id is not None and not _all_match(_PLAIN_IDS, ids):
        ids = [as_id(value, "id") for value in ids]
    stamps = [row.time for row in rows]
    kinds = set(map(type, stamps))
    if kinds == {str} and _all_match(_WITH_OFFSET, stamps):
        times = list(map(to_millis, map(datetime.fromisoformat, stamps)))
    elif str not in kinds:
        times = [epoch_millis(stamp) or 0 for stamp in stamps]
    else:
        return None
    if not all(times):
        return None
    return [
        Firing(session, time, canonical(row.prompt), names, source_id=source_id)
        for row, session, time, names, source_id in zip(rows, sessions, times, notes, ids, strict=True)
    ]


def _all_match(pattern: re.Pattern[str], values: list[str]) -> bool:
    joined = "\n".join(values) + "\n"
    return joined.count("\n") == len(values) and pattern.fullmatch(joined) is not None
