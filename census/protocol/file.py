"""Read study.toml, with errors that name the line, and record it in the ledger without its private tables."""

import re
import secrets
import tomllib
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any
from unicodedata import normalize

import msgspec
from msgspec import inspect

from census.protocol.keys import Protocol
from frozen import decoding
from frozen.design import recorded_design
from frozen.errors import InputError
from frozen.ledger import latest
from frozen.records import Record, decode, digest, encode_document
from frozen.store import Files, Store

_MAX_BYTES = 1024 * 1024


def parse_protocol(data: bytes, name: str) -> Protocol:
    if len(data) > _MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of 1 MB. It should hold the protocol alone.")
    text = normalize("NFC", decoding.decode(data, name))
    try:
        given = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        remedy = "Merge the two into one." if "twice" in str(error) else "Text goes in straight quotes."
        raise InputError(f"{name} is not valid TOML: {error}. {remedy}") from None
    shape = inspect.type_info(Protocol)
    for key, known in _unknown(given, shape, ""):
        raise InputError(f"{name}{_line_of(key, text)}: unknown key '{key}'. {_advice(key, known, shape)}")
    try:
        protocol = msgspec.convert(given, Protocol)
        _ = protocol.design
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        key = place.rstrip("`")
        where = f"{name}{_line_of(key, text)}"
        raise InputError(f"{where}: {key} is not valid. {problem}. See docs/reference/protocol.md.") from None
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return protocol


def _unknown(value: Any, shape: inspect.Type, prefix: str) -> Iterator[tuple[str, list[str]]]:
    """Each key that the shape does not have, with those that it has in the same table."""
    if isinstance(shape, inspect.StructType) and isinstance(value, dict):
        fields = {field.encode_name: field.type for field in shape.fields}
        for key, inner in value.items():
            if key in fields:
                yield from _unknown(inner, fields[key], f"{prefix}{key}.")
            else:
                yield prefix + key, list(fields)
    elif isinstance(shape, inspect.DictType) and isinstance(value, dict):
        for key, inner in value.items():
            if isinstance(inner, dict) or not isinstance(shape.value_type, inspect.StructType):
                yield from _unknown(inner, shape.value_type, f"{prefix}{key}.")
            else:
                yield prefix + key, []
    elif isinstance(shape, inspect.VarTupleType) and isinstance(value, list):
        for inner in value:
            yield from _unknown(inner, shape.item_type, prefix)


def _advice(key: str, known: list[str], shape: inspect.Type) -> str:
    assert isinstance(shape, inspect.StructType)
    last = key.rpartition(".")[2]
    for field in shape.fields:
        if field.encode_name == last:
            return f"'{last}' goes at the top of the file, above the first [table]."
        if isinstance(field.type, inspect.StructType) and last in (inner.encode_name for inner in field.type.fields):
            return f"'{last}' goes under [{field.encode_name}]."
    if not known:
        return f"It must be a table, such as {last} = {{ from = 2026-06-12, to = 2026-07-03 }} for a window."
    nearest = get_close_matches(last.lower(), known, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"The keys there are: {', '.join(known)}."


def _line_of(key: str, text: str) -> str:
    last = re.escape(key.rpartition(".")[2].partition("[")[0])
    line = re.search(rf"^[^#\n]*?(?<![\w-]){last}[\"']?\s*[=\].]", text, re.MULTILINE)
    return f", line {text.count(chr(10), 0, line.start()) + 1}" if line else ""


PRIVATE = ".protocol.json"


class _Private(Record, frozen=True):
    salt: str
    """The ledger publishes this file's hash, which must confirm nobody's guess at a pattern or a path."""
    tables: dict[str, str]


def _tables(protocol: Protocol) -> dict[str, str]:
    """The two `exclude` lists count only when set, so that a protocol without them is recorded as format 1 had it."""
    excluded = {"catalogue": protocol.catalogue.exclude, "rules": protocol.rules.exclude}
    given = {name: digest(patterns) for name, patterns in excluded.items() if patterns}
    return {"privacy": digest(protocol.privacy), "log": digest(protocol.log), **given}


def _held(files: Files) -> dict[str, str]:
    """Empty where the file is lost, so that its tables count as changed."""
    known = PRIVATE in files.recorded and files.intact([PRIVATE])
    return decode(files.read(PRIVATE), _Private, PRIVATE).tables if known else {}


def is_recorded(files: Files, protocol: Protocol) -> bool:
    return recorded_design(files.entries) == protocol.design and _held(files) == _tables(protocol)


def record_protocol(store: Store, protocol: Protocol) -> None:
    last, held, tables = latest(store.entries, "protocol"), _held(store), _tables(protocol)
    before = last.facts["revisions"] if last else {}
    revisions = {name: before.get(name, 0) + (held.get(name) != tables.get(name)) for name in before | tables}
    store.defer(
        "protocol",
        files={PRIVATE: encode_document(_Private(secrets.token_hex(16), tables))},
        facts=msgspec.to_builtins(protocol.design) | {"revisions": revisions},
    )
