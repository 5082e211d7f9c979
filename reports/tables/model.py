"""The one table model. Cells are plain text; a renderer escapes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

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
