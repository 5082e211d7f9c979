"""The changes that `census fix` applied, as the ledger records them."""

from collections.abc import Sequence
from typing import NamedTuple

from frozen.catalogue import RemedyKind
from frozen.ledger import Entry
from frozen.records import Record, decode
from frozen.store import Files
from frozen.times import parse_iso

FIXES = "fixes"
"""The study's folder for them. All of it is private."""


class FixRecord(Record, frozen=True):
    format: int
    name: str
    """The label of the note, or the name of the written rule."""
    kind: RemedyKind
    project: str
    """For a trigger, the project in which it is installed."""
    salt: str
    """The ledger publishes this record's hash, which must confirm nobody's guess at a name."""


class AppliedFix(NamedTuple):
    id: str
    name: str
    kind: RemedyKind
    project: str
    applied: int
    undone: int | None
    """Both in milliseconds."""


def record_name(fix: str) -> str:
    return f"{FIXES}/{fix}.json"


def applying_steps(entries: Sequence[Entry]) -> list[Entry]:
    """A fix has one step that applies it, with its record, and may have one that undoes it."""
    return [entry for entry in entries if entry.step == "fix" and entry.outputs]


def read_fixes(files: Files) -> list[AppliedFix]:
    """Oldest first."""
    undone = {step.subject: parse_iso(step.time) for step in files.entries if step.step == "fix" and not step.outputs}
    fixes = []
    for step in applying_steps(files.entries):
        record = decode(files.read(record_name(step.subject)), FixRecord, record_name(step.subject))
        times = parse_iso(step.time), undone.get(step.subject)
        fixes.append(AppliedFix(step.subject, record.name, record.kind, record.project, *times))
    return fixes
