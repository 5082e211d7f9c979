"""Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence

from frozen.plain import markdown as escaped
from reports.tables.model import Table

_BLOCK_START = re.compile(r"[-+=]|\d+[.)]")


def _line(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _paragraph(text: str) -> str:
    """A paragraph that began like a list item or a rule would become one."""
    safe = escaped(text).lstrip()
    return f"&#{ord(safe[0])};{safe[1:]}" if _BLOCK_START.match(safe) else safe


def table(one: Table) -> str:
    lines = [_line(map(escaped, one.columns)), _line("---:" if kind in "rc" else ":---" for kind in one.align)]
    for heading, cells in one.grouped():
        if heading:
            lines.append(_line([f"**{escaped(heading).strip()}**", *[""] * (len(cells) - 1)]))
        lines.append(_line(map(escaped, cells)))
    return "\n\n".join([f"**{escaped(one.caption)}**", "\n".join(lines), *map(_paragraph, one.notes)]) + "\n"


def tables(sections: Mapping[str, Sequence[Table]]) -> str:
    return "\n".join(f"## {title}\n\n" + "\n".join(map(table, found)) for title, found in sections.items())


def prose(sections: Mapping[str, Sequence[str]]) -> str:
    return "\n".join("\n\n".join([f"## {title}", *map(_paragraph, text)]) + "\n" for title, text in sections.items())
