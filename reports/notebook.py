"""The results at a Python prompt and in a notebook: the answer, and not every field."""

from html import escape
from typing import TYPE_CHECKING

from msgspec.structs import asdict

from frozen.plain import printable
from reports import wording as words
from reports.results import Results

if TYPE_CHECKING:
    from reports.sections.report import Contents


class ShownResults(Results, frozen=True, kw_only=True):
    """`Results` that print as the report's answer."""

    def __repr__(self) -> str:
        held = f"{words.count(len(self.estimates), 'estimate')} in .to_polars(); {len(self.caveats)} in .caveats."
        return "\n".join([*self._answer(), held])

    def _repr_html_(self) -> str:
        table = self._contents().main_table()
        title, *lines = map(escape, self._answer())
        rows = [_row("th", [table.group or "", *table.columns]), *(_row("td", list(row)) for row in table.rows)]
        # These two classes keep Jupyter from reading the dollar signs in a window's name as mathematics.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b><br>{"<br>".join(lines)}</p>'
            f"<table>{''.join(rows)}</table></div>"
        )

    def _contents(self) -> "Contents":
        from reports.sections.report import Contents

        return Contents(self)

    def _answer(self) -> list[str]:
        answer = self._contents().answer
        lines = (f"{self.setting.title}: {answer.period}", *answer.findings, words.mark(self))
        return [printable(line) for line in lines if line]


def shown(results: Results) -> Results:
    return ShownResults(**asdict(results))


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"
