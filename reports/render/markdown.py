"""Markdown."""

import re
from collections.abc import Iterable

from frozen.plain import markdown as escaped
from reports.document import Table

_BLOCK_START = re.compile(r"[-+=]|\d+[.)]")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _paragraph(text: str) -> str:
    """A paragraph that began like a list item or a rule would become one."""
    safe = escaped(text).lstrip()
    return f"&#{ord(safe[0])};{safe[1:]}" if _BLOCK_START.match(safe) else safe


def table(shown: Table, number: str) -> str:
    """`number` is what the report calls it, such as "Table 3"."""
    lines = [_line(map(escaped, shown.columns)), _line("---:" if kind in "rc" else ":---" for kind in shown.align)]
    for heading, cells in shown.grouped():
        if heading:
            lines.append(_line([f"**{escaped(heading).strip()}**", *[""] * (len(cells) - 1)]))
        lines.append(_line(map(escaped, cells)))
    caption = f"**{number}. {escaped(shown.caption)}**"
    return "\n\n".join([caption, "\n".join(lines), *map(_paragraph, shown.notes)]) + "\n"


def section(title: str, paragraphs: Iterable[str], tables: Iterable[str] = ()) -> str:
    """`tables` are Markdown already."""
    return "\n".join([f"## {title}\n", *(f"{_paragraph(text)}\n" for text in paragraphs), *tables])
