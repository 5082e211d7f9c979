"""The base of every stored record, and the one way that records become bytes and hashes."""

import hashlib
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import force_setattr

from frozen.errors import InputError, NewerFormat

T = TypeVar("T")

FORMAT = 3
"""The version of every stored format. A file that states a higher one is refused by name."""

_ENCODER = msgspec.json.Encoder(order="deterministic")
encode = _ENCODER.encode


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """Frozen and typed. A field at its default is not written, so a later version can add fields."""


class _Versioned(Record, frozen=True):
    format: int = FORMAT


def encode_lines(records: Iterable[object]) -> bytes:
    return _ENCODER.encode_lines(records)


def encode_document(record: object) -> bytes:
    """Indented, for a file that people read."""
    return msgspec.json.format(encode(record), indent=1) + b"\n"


def decode(data: bytes, kind: type[T], name: str) -> T:
    """Parse one record from the file called `name`, refusing a newer format."""
    try:
        if (stated := msgspec.json.decode(data, type=_Versioned).format) > FORMAT:
            raise newer_format(name, stated)
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(name, error) from None


def decode_lines(data: bytes, kind: type[T], name: str) -> list[T]:
    """Parse a JSON Lines file. Its format is that of the ledger entry that records it."""
    try:
        return msgspec.json.Decoder(kind).decode_lines(data)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise damaged(name, error) from None


def share(records: Sequence[Record], *fields: str) -> None:
    """Make equal values of these fields one object, which halves the memory of a million decoded records.

    A string is also shared with other files' records, as a row's id is. A dictionary is shared only if it is empty.
    """
    for field in fields:
        seen: dict[object, Any] = {}
        for record in records:
            if type(value := getattr(record, field)) is str:
                force_setattr(record, field, sys.intern(value))
            elif type(value) is not dict:
                force_setattr(record, field, seen.setdefault(value, value))
            elif not value:
                force_setattr(record, field, seen.setdefault(None, value))


def newer_format(name: str, stated: int) -> NewerFormat:
    return NewerFormat(f"{name} is in format {stated}, and this version reads up to {FORMAT}. Upgrade blind-census.")


def damaged(name: str, error: Exception) -> InputError:
    return InputError(f"{name} is damaged ({error}). Restore it from a copy; `census verify` lists every change.")


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def digest(value: object, length: int = 64) -> str:
    """The SHA-256 of a value's compact JSON."""
    return sha256(encode(value))[:length]
