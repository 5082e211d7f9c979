"""The results, for the terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import tzinfo
from typing import TYPE_CHECKING

from census.commands.output import explain
from frozen.dataset import PAGE

if TYPE_CHECKING:
    from census.steps.export import Exported
    from census.study import Study
    from reports.results import Results
    from reports.tables.model import Table


def tables(found: Iterable[Table]) -> None:
    from rich.console import Console

    from reports.render.terminal import show

    console, said = Console(highlight=False, emoji=False), set[str]()
    if not console.is_terminal:
        console.width = max(console.width, 120)
    console.print()
    for table in found:
        show(console, table, said=said)


def results(study: Study, found: Results) -> None:
    from reports.tables.contents import headline
    from reports.text.wording import weakest_link

    tables(headline(found))
    explain(f"{weakest_link(found)}\n\nBefore you quote a number:")
    for caveat in found.caveats:
        explain(f"- {caveat.note}")
    explain(f"\nThe whole report: {study.path / PAGE}")


def cards(rows: Iterable[Exported], zone: tzinfo, *, catalogue: bool) -> Iterator[bytes]:
    """Each row in a few lines, and then how many there were."""
    from shutil import get_terminal_size

    from census.steps.row_cards import card
    from reports.render.cards import as_text
    from reports.text.wording import count

    width, number = min(max(get_terminal_size().columns, 40), 120), 0
    for row in rows:
        number += 1
        yield as_text(card(row, zone, catalogue=catalogue), width).encode()
    yield f"{count(number, 'row')}.\n".encode()
