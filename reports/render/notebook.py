"""The results at a Python prompt and in a notebook: the answer, and not every field."""

from html import escape

from frozen.plain import printable
from reports.results import Results
from reports.tables.rates import funnel
from reports.text.wording import weakest_link


def brief(results: Results) -> str:
    return printable(f"<Results: {weakest_link(results)}>")


def as_html(results: Results) -> str:
    table = funnel(results)
    rows = "".join(f"<tr>{''.join(f'<td>{escape(cell)}</td>' for cell in row)}</tr>" for row in table.rows)
    return f"<table>{rows}</table>"
