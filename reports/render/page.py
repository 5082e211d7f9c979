"""One self-contained HTML page."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from frozen.plain import printable
from reports.figures.drawing import Drawn
from reports.results import Results
from reports.tables.model import Table
from reports.text.wording import weakest_link


def page(
    results: Results,
    sections: Mapping[str, Sequence[Table]],
    operator: Sequence[Table],
    figures: Sequence[Drawn],
    prose: Mapping[str, Sequence[str]],
    salt: str = "",
) -> str:
    """`salt` keeps the published hash of a page with names from confirming a guess at them."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    return environment.get_template("page.html").render(
        results=results,
        sections=sections,
        operator=operator,
        # As images, so that nothing inside a figure can act on the page.
        figures=[(one, b64encode(one.svg).decode()) for one in figures],
        prose=prose,
        weakest=weakest_link(results),
        salt=salt,
    )
