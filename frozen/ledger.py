"""The ledger: a hash chain with one entry for each step that changed the study."""

from collections.abc import Sequence
from typing import Any, Literal

from frozen.errors import InputError
from frozen.files import stays_inside
from frozen.records import Record, decode, encode, sha256

LEDGER = "ledger.jsonl"

EntryKind = Literal["protocol", "freeze", "sample", "plan", "judge", "trial", "label", "join", "report", "fix"]

_HASH_FIELD = b',"hash":"%s"}'
_HASH_FIELD_LENGTH = len(_HASH_FIELD % (b"0" * 64))


class Stored(Record, frozen=True):
    """A file as the ledger records it."""

    sha256: str
    size: int


class Entry(Record, frozen=True):
    """One step. It holds no private text, since a bundle publishes the whole ledger."""

    format: int
    time: str
    version: str
    step: EntryKind
    previous: str
    subject: str = ""
    """The snapshot or the pass."""
    inputs: dict[str, str] = {}
    outputs: dict[str, Stored] = {}
    removed: tuple[str, ...] = ()
    appending: tuple[str, ...] = ()
    """Files that may grow until a later entry records them."""
    facts: dict[str, Any] = {}
    """Text-free details, typed by the step that wrote them."""
    hash: str = ""
    """The SHA-256 of the entry's own line without this field, which comes last."""


def line_of(entry: Entry) -> bytes:
    """The line that records an entry, ending with its hash."""
    body = encode(entry)
    return body[:-1] + _HASH_FIELD % sha256(body).encode() + b"\n"


class BrokenChain(InputError):
    """The ledger is not as it was written."""

    exit_code = 1


def parse(data: bytes, before: Sequence[Entry] = ()) -> list[Entry]:
    """Check and read the lines that follow the entries `before`. Returns those entries and the new ones."""
    entries = list(before)
    *lines, rest = data.split(b"\n")
    for number, line in enumerate([*lines, rest] if rest else lines, len(before) + 1):
        if line[-_HASH_FIELD_LENGTH:] != _HASH_FIELD % sha256(line[:-_HASH_FIELD_LENGTH] + b"}").encode():
            raise BrokenChain(f"{LEDGER}, line {number}, does not match its own hash. Restore it from a copy.")
        entry = decode(line, Entry, f"{LEDGER}, line {number},")
        if entry.previous != head(entries) or number > len(before) + len(lines):
            raise BrokenChain(f"{LEDGER}, line {number}, does not follow the line before it. Restore it from a copy.")
        if not all(map(stays_inside, (*entry.outputs, *entry.removed, *entry.appending, entry.subject))):
            raise BrokenChain(f"{LEDGER}, line {number}, names a file outside the study. Do not use it.")
        entries.append(entry)
    return entries


def head(entries: Sequence[Entry]) -> str:
    return entries[-1].hash if entries else ""


def latest(entries: Sequence[Entry], step: EntryKind) -> Entry | None:
    return next((entry for entry in reversed(entries) if entry.step == step), None)
