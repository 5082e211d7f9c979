"""The formats of plain text: Markdown and CSV."""

import csv
import io
import re
from collections.abc import Iterable

from frozen.plain import defuse, printable
from frozen.plain import markdown as escaped
from reports.document import Table

_NUMBER = re.compile(r"[+−]?\d[\d,]*(\.\d+)?%?")
_FRACTION = re.compile(r"[\d,]+/[\d,]+")
_BLOCK_START = re.compile(r"[-+=]|\d+[.)]")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _paragraph(text: str) -> str:
    """A paragraph that began like a list item or a rule would become one."""
    safe = escaped(text).lstrip()
    return f"&#{ord(safe[0])};{safe[1:]}" if _BLOCK_START.match(safe) else safe


def markdown_table(shown: Table, number: str) -> str:
    """`number` is what the report calls it, such as "Table 3"."""
    lines = [_line(map(escaped, shown.columns)), _line("---:" if kind in "rc" else ":---" for kind in shown.align)]
    for heading, cells in shown.grouped():
        if heading:
            lines.append(_line([f"**{escaped(heading).strip()}**", *[""] * (len(cells) - 1)]))
        lines.append(_line(map(escaped, cells)))
    caption = f"**{number}. {escaped(shown.caption)}**"
    return "\n\n".join([caption, "\n".join(lines), *map(_paragraph, shown.notes)]) + "\n"


def markdown_section(title: str, paragraphs: Iterable[str], tables: Iterable[str] = ()) -> str:
    """`tables` are Markdown already."""
    return "\n".join([f"## {title}\n", *(f"{_paragraph(text)}\n" for text in paragraphs), *tables])


def _cell(text: str, kind: str) -> str:
    if kind in "rc" and _NUMBER.fullmatch(text):
        return text.replace(",", "").replace("−", "-").removeprefix("+")
    if kind in "rc" and _FRACTION.fullmatch(text):
        return text.replace("/", " of ")  # A spreadsheet would take 3/12 for a date.
    return defuse(printable(text))


def csv_table(shown: Table) -> str:
    """The caption and the notes follow the rows, so that the header stays on the first line."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    columns, align = (
        ([shown.group, *shown.columns], "p" + shown.align) if shown.group else (list(shown.columns), shown.align)
    )
    writer.writerow(_cell(name, "p") for name in columns)
    writer.writerows(map(_cell, row, align) for row in shown.rows)
    writer.writerows([f"# {printable(line)}", *[""] * (len(columns) - 1)] for line in (shown.caption, *shown.notes))
    return text.getvalue()
