"""What a report is made of, in plain text. The sections fill these in, and each renderer writes them in its format."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from frozen.records import Record
from reports.results import Estimate, Results

SCREENING = "Screening: rests on the local judge alone, and is not fit to publish."


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    columns: Sequence[str]
    align: str
    """A letter for each column: l for short text, r for a number, p for text that may wrap, and c for a value
    with its interval, which may wrap between the two."""
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()
    group: str | None = None
    """Where given, each row has one more cell, first, and rows that share it stand under one heading."""
    named: bool = False
    """It holds private names. They are written out in report.html and operator/, and go by number elsewhere."""

    def first(self, most: int) -> "Table":
        """For a medium in which a very long table is of no use. It then says what it leaves out."""
        if len(self.rows) <= most:
            return self
        note = f"These are the first {most:,} of {len(self.rows):,} rows. {self.name}.csv holds them all."
        return replace(self, rows=self.rows[:most], notes=[note, *self.notes])

    def grouped(self) -> list[tuple[str | None, Sequence[str]]]:
        """Each row's cells, with a heading where a group begins. One group alone gets none."""
        if self.group is None:
            return [(None, row) for row in self.rows]
        several = len({row[0] for row in self.rows}) > 1 or any(row[0] != "all" for row in self.rows)
        starts = (at == 0 or self.rows[at - 1][0] != row[0] for at, row in enumerate(self.rows))
        return [
            (f"{self.group}: {row[0]}" if start and several else None, row[1:])
            for row, start in zip(self.rows, starts, strict=True)
        ]


def notes_on(estimates: Iterable[Estimate | None]) -> list[str]:
    """What must stand under a table that shows these estimates."""
    shown = [estimate for estimate in estimates if estimate]
    remarks = dict.fromkeys(f"{estimate.window}: {estimate.note}" for estimate in shown if estimate.note)
    return [*([SCREENING] if any(estimate.screening for estimate in shown) else []), *remarks]


def screening_note(results: Results) -> list[str]:
    """For a table of counts that rest on the reported verdicts."""
    return [SCREENING] if any(record.screening and record.reported for record in results.passes) else []


class NoteLine(Record, frozen=True):
    name: str
    verdict: str
    """Whether the judge chose it; empty where that is not known."""
    fate: str
    """Whether its text was seen, and if so how and when."""


class Quote(Record, frozen=True):
    rule: str
    """The text of a written rule that was broken."""
    quote: str
    """The words in the agent's work that show it."""


class Card(Record, frozen=True):
    """Its text holds no control character but the line break."""

    time: str
    """In the protocol's time zone."""
    tags: list[str]
    """A few words each on the verdict and the outcome, by which the page can filter."""
    withheld: bool = False
    """The row is sensitive, so the fields below are left empty."""
    session: str = ""
    prompt: str = ""
    notes: list[NoteLine] = []
    other_notes: int = 0
    """How many more notes the row holds, to which nothing happened."""
    reason: str = ""
    broken: list[Quote] = []
    rules_reason: str = ""
    """The judge's reason for its verdict on the written rules, where one was broken."""


class Behind(Record, frozen=True):
    """The rows behind one count."""

    total: int
    cards: list[int]
    """The newest of them, as places in the page's list of cards."""


class RowsBehind(Record, frozen=True):
    cards: list[Card]
    counts: list[Behind]
    """One for each selection that was asked for."""
