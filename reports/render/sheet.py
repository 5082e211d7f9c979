"""CSV."""

import csv
import io
import re

from frozen.plain import defuse, printable
from reports.document import Table

_NUMBER = re.compile(r"[+−]?\d[\d,]*(\.\d+)?%?")
_FRACTION = re.compile(r"[\d,]+/[\d,]+")


def _cell(text: str, kind: str) -> str:
    if kind in "rc" and _NUMBER.fullmatch(text):
        return text.replace(",", "").replace("−", "-").removeprefix("+")
    if kind in "rc" and _FRACTION.fullmatch(text):
        return text.replace("/", " of ")  # A spreadsheet would take 3/12 for a date.
    return defuse(printable(text))


def table(shown: Table) -> str:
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
