"""What the user chose with `--project`, `--evidence` and `--notes`. Each choice stays until it is changed.

They are kept in the study's choices.json, which is private and outside the ledger. So is the answer to `run`'s question
on the judge. Once a judge has given verdicts, a run that names none asks the one whose verdicts the report shows.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from census.inputs.sources import Sources, moved
from frozen.files import write_atomic
from frozen.records import Record, decode, encode_document

CHOICES = "choices.json"
ALL_PROJECTS = "all"
NO_NOTES = "none"


class Choices(Record, frozen=True):
    projects: tuple[str, ...] = ()
    """Only their sessions are frozen, and only their rows are sent. Empty for every project."""
    evidence: bool = False
    notes: tuple[str, ...] = ()
    study: str = ""
    """Where the study was, so that folders which moved with it are found again."""
    judge: str | None = None
    """The answer to `run`'s question on the judge. Empty for no judge, and None until the question is asked."""
    client: str = ""
    """That judge is given only the sessions of the client with this id."""
    since: int = 0
    """And only those that began at this time or later."""

    def changed(self, projects: Sequence[str | Path], evidence: bool | None, notes: Sequence[str | Path]) -> Self:
        """After a command with these flags. Projects replace the earlier ones, and notes are added to them."""
        choices = self if evidence is None else replace(self, evidence=evidence)
        if projects:
            choices = replace(choices, projects=() if ALL_PROJECTS in projects else tuple(map(_project, projects)))
        kept = () if NO_NOTES in notes else self.notes
        added = (os.path.abspath(os.path.expanduser(path)) for path in notes if path != NO_NOTES)
        return replace(choices, notes=tuple(dict.fromkeys((*kept, *added))))

    def save(self, root: Path) -> None:
        write_atomic(root / CHOICES, encode_document(replace(self, study=str(root.resolve()))))


def read_choices(root: Path, frozen: Sequence[Sources]) -> Choices:
    """`frozen` is what each freeze was given, oldest first. A study without the file has the last one's choices."""
    own = [sources for sources in frozen if sources.other_study is None]
    if (root / CHOICES).exists():
        choices = decode((root / CHOICES).read_bytes(), Choices, str(root / CHOICES))
    elif own:
        choices = Choices(own[-1].projects, own[-1].evidence, own[-1].notes, own[-1].study)
    else:
        return Choices()

    def today(path: str) -> str:
        found = moved(path, choices.study, root)
        return str(found) if found.exists() else path

    return replace(choices, projects=tuple(map(today, choices.projects)), notes=tuple(map(today, choices.notes)))


def _project(given: str | Path) -> str:
    """A folder of another machine stays as it is spelt."""
    path = Path(given).expanduser()
    return str(path.absolute()) if path.exists() else str(given)
