"""The results at a Python prompt and in a notebook: the answer, and not every field."""

from html import escape

from frozen.plain import printable
from reports import wording as words
from reports.contents import main_table
from reports.names import WITHHELD
from reports.results import Results
from reports.text.answer import opening


def _answer(results: Results) -> list[str]:
    first_screen = opening(results, WITHHELD)
    answer = first_screen.answer
    lines = [f"{results.setting.title}: {answer.period}", answer.headline, first_screen.certainty, *answer.details]
    return [printable(line) for line in (*lines, *first_screen.rules, words.mark(results)) if line]


def brief(results: Results) -> str:
    held = f"{words.count(len(results.estimates), 'estimate')} in .to_polars(); {len(results.caveats)} in .caveats."
    return "\n".join([*_answer(results), held])


def _row(tag: str, cells: list[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>"


def as_html(results: Results) -> str:
    table = main_table(results)
    title, *lines = map(escape, _answer(results))
    rows = [_row("th", [table.group or "", *table.columns]), *(_row("td", list(row)) for row in table.rows)]
    # These two classes keep Jupyter from reading the dollar signs in a window's name as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><p><b>{title}</b><br>{"<br>".join(lines)}</p>'
        f"<table>{''.join(rows)}</table></div>"
    )
