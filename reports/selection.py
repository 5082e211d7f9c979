"""How a count in a table, a figure or a sentence names the rows behind it."""

from dataclasses import dataclass
from typing import Self

from frozen.design import ALL


@dataclass(frozen=True)
class Selection:
    """The rows that `census export` gives for these options."""

    where: str = ""
    """A condition on a row's facts, such as `human and relevant and not seen`."""
    window: str = ALL
    """`all` is every row that lies in some window."""
    note: int | None = None
    """Only the rows that hold this note. The condition is then said of that note."""
    rule: int | None = None
    """Only the turns that broke this written rule."""


class Linked(str):
    """Text that leads to rows in report.html, and is plain text in every other medium."""

    selection: Selection

    def __new__(cls, text: str, selection: Selection) -> Self:
        linked = super().__new__(cls, text)
        linked.selection = selection
        return linked


def linked_count(rows: int, selection: Selection) -> str:
    """A count as text. Zero leads nowhere."""
    return Linked(f"{rows:,}", selection) if rows else "0"
