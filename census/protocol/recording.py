"""Recording the protocol. Its private tables stay in a file of their own, and the ledger counts their revisions."""

import secrets

import msgspec

from census.protocol.keys import Protocol
from frozen.design import recorded_design
from frozen.ledger import latest
from frozen.records import Record, decode, digest, encode_document
from frozen.store import Files, Store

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


def record(store: Store, protocol: Protocol) -> None:
    last, held, tables = latest(store.entries, "protocol"), _held(store), _tables(protocol)
    before = last.facts["revisions"] if last else {}
    revisions = {name: before.get(name, 0) + (held.get(name) != tables.get(name)) for name in before | tables}
    store.defer(
        "protocol",
        files={PRIVATE: encode_document(_Private(secrets.token_hex(16), tables))},
        facts=msgspec.to_builtins(protocol.design) | {"revisions": revisions},
    )
