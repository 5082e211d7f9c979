"""Everything that the results are computed from. It is text-free, so a bundle can carry all of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from msgspec.structs import replace

from frozen.catalogue import CataloguePart, NoteFacts
from frozen.design import Design, recorded_design
from frozen.draws import Draw, read_draws
from frozen.firings import Assignment
from frozen.ledger import Entry
from frozen.outcomes import OUTCOMES, Outcome
from frozen.passes import Pass
from frozen.records import Record, decode_lines, share
from frozen.rules import RuleStudy
from frozen.snapshots import Snapshot, snapshots
from frozen.store import Files

ROWS = "reports/rows.jsonl"
WRITTEN_RULES = "reports/rules.json"
RESULTS = "reports/results.json"
PAGE = "reports/report.html"
PUBLIC_PAGE = "reports/public.html"
SKELETON = "reports/paper.tex"
OPERATOR = "reports/operator"


class Row(Record, frozen=True):
    """A firing without its text. Sessions and notes are numbered in the order of the rows' ids."""

    id: str
    session: int
    notes: tuple[int, ...]
    week: str
    window: str | None = None
    """None outside every window."""
    machine: bool = False
    cut: bool = False
    sensitive: bool = False
    rebuilt: bool = False
    lookalike: bool = False
    """Another snapshot seems to hold the same firing, under another time or id."""
    assignment: Assignment | None = None
    misassigned: bool = False
    """The logged arm is not the one that its seed and session give."""
    seals: dict[str, str] = {}
    """For each question that applies, the seal that a verdict must bear."""
    unaskable: tuple[str, ...] = ()
    """Questions that apply, or may, and cannot be put for want of a verdict, an outcome or evidence."""
    groups: dict[str, int] = {}
    """For each way of grouping the rows, such as `project`, the number of this row's group. Its name is private."""
    place: int = 0
    """In an experiment, its place among its session's rows, by time and then id, from zero."""
    catalogue: int | None = None
    """In a catalogue study, the number of its catalogue. In the file, only the first row with each holds `notes`."""
    new_notes: tuple[NoteFacts, ...] = ()
    """In a catalogue study, the facts of each note that no earlier row holds, in the order of their numbers.

    The last row also has those of the notes that were never offered.
    """
    unknown: tuple[CataloguePart, ...] = ()
    """The parts of its catalogue that neither its transcript nor `--notes` gives."""
    supplied: tuple[CataloguePart, ...] = ()
    """The parts of its catalogue that `--notes` gave."""
    asked_notes: tuple[int, ...] = ()
    """The positions of the notes of which the departure question is asked."""


@dataclass(frozen=True)
class Dataset:
    design: Design
    entries: list[Entry]
    snapshots: list[Snapshot]
    rows: list[Row]
    outcomes: dict[str, Outcome]
    passes: list[Pass]
    draws: list[Draw]
    written_rules: RuleStudy | None = None
    """Once they have been judged: the rules, and the turns that were held against them."""

    @classmethod
    def of(
        cls,
        files: Files,
        rows: list[Row],
        outcomes: dict[str, Outcome],
        passes: list[Pass],
        rules: RuleStudy | None = None,
    ) -> Self:
        """A pass on passages of the instruction files says nothing of any row, and is left out."""
        design = recorded_design(files.entries)
        assert design is not None
        # A report is no input of itself, so a second one over the same study gives the same results.
        entries = list(files.entries)
        while entries[-1].step == "report":
            entries.pop()
        on_rows = [pass_ for pass_ in passes if not pass_.definition.question.of_passages]
        return cls(design, entries, snapshots(files), with_notes(rows), outcomes, on_rows, read_draws(files), rules)

    @cached_property
    def notes(self) -> list[NoteFacts]:
        """In a catalogue study, each note's facts by its number."""
        return [facts for row in self.rows for facts in row.new_notes]


def with_notes(rows: list[Row]) -> list[Row]:
    """Give every row of a catalogue study the notes of the first row with its catalogue, as one shared tuple."""
    notes: dict[int, tuple[int, ...]] = {}
    return [
        row if row.catalogue is None else replace(row, notes=notes.setdefault(row.catalogue, row.notes)) for row in rows
    ]


def read_outcomes(files: Files) -> dict[str, Outcome]:
    outcomes = decode_lines(files.read(OUTCOMES), Outcome, OUTCOMES)
    share(outcomes, "id", "opened", "otherwise", "read_before", "seen")
    return {outcome.id: outcome for outcome in outcomes}
