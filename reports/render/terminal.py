"""Tables and rows in the terminal. Cells go in as `Text`, so that nothing in them is read as markup."""

import textwrap

from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from frozen.plain import printable
from reports.document import Card, Table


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


def card_text(card: Card, width: int) -> str:
    """Every line of a user's text is indented, so none can pass for the heading of another row."""

    def block(label: str, text: str) -> list[str]:
        lines = [part for line in text.split("\n") for part in textwrap.wrap(line, width - 10)]
        return [f"  {label if at == 0 else '':<8}{line}" for at, line in enumerate(lines)]

    lines = [f"{card.time}  {' · '.join(card.tags)}"]
    if card.withheld:
        lines += block("", "It is marked as sensitive, or was not chosen for judging, so its text is not shown.")
    lines += block("Prompt", card.prompt)
    for note in card.notes:
        lines += block("Note", f"{note.name}: {'; '.join(filter(None, (note.verdict, note.fate)))}")
        lines += block("It says", note.says) + block("Work", note.work)
    lines += block("Judge", card.reason)
    for breach in card.broken:
        lines += block("Broke", breach.rule) + block("Quote", breach.quote)
    return "\n".join([*lines, *block("Why", card.rules_reason), *block("Session", card.session), "", ""])
