"""The terminal. Cells go in as `Text`, so that nothing in them is read as markup."""

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from frozen.plain import printable
from reports.document import Table


def show(console: Console, shown: Table, *, said: set[str] | None = None) -> None:
    """Notes in `said` were shown under an earlier table, and are not repeated."""
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, padding=(0, 1, 0, 0))
    for name, kind in zip(shown.columns, shown.align, strict=True):
        grid.add_column(Text(printable(name)), justify="right" if kind in "rc" else "left", overflow="fold")
    narrow = console.width < 100
    for heading, cells in shown.grouped():
        if heading:
            grid.add_row(Text(printable(heading.partition(": ")[2] if narrow else heading), style="bold cyan"))
        grid.add_row(*(Text(printable(cell)) for cell in cells))
    console.print(Text(printable(shown.caption), style="bold"))
    console.print(grid)
    for note in shown.notes:
        if said is None or note not in said:
            console.print(Text(printable(note), style="dim"))
    if said is not None:
        said.update(shown.notes)
    console.print()
