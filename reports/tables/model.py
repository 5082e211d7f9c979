"""The one table model. Cells are plain text; a renderer escapes them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from reports.results import Estimate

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
    shown = [one for one in estimates if one]
    remarks = dict.fromkeys(f"{one.window}: {one.note}" for one in shown if one.note)
    return [*([SCREENING] if any(one.screening for one in shown) else []), *remarks]
