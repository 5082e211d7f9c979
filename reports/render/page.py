"""One self-contained HTML page: report.html with the rows behind its counts, or public.html without any names."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from pathlib import Path

import jinja2
from jinja2.runtime import Context
from markupsafe import Markup, escape

from frozen.plain import printable
from frozen.records import encode
from reports import wording as words
from reports.contents import Section, figures_of, numbering
from reports.document import RowsBehind
from reports.names import WITHHELD, Names
from reports.render import pictures
from reports.results import Estimate, Results
from reports.selection import Linked, Selection
from reports.text.answer import opening
from reports.text.certainty import too_few
from reports.text.methods import Methods
from reports.text.remedies import remedy
from reports.text.selections import described, export_command

STATIC = Path(__file__).with_name("static")
_MOST_ROWS = 400
"""Of one table. Its files hold them all."""


@dataclass(frozen=True)
class Private:
    """What report.html has, and public.html has not."""

    names: Names
    find_rows: Callable[[Sequence[Selection]], RowsBehind]
    salt: str
    """The ledger publishes the page's hash, and this keeps it from confirming a guess at the page's text."""


class _Links:
    """Numbers the selections as the page meets them."""

    def __init__(self, results: Results, private: Private | None) -> None:
        self._results, self._private = results, private
        self._numbers: dict[Selection, int] = {}

    def address(self, text: str) -> str:
        """Empty where the text leads to no rows."""
        if self._private is None or not isinstance(text, Linked):
            return ""
        return f"#rows-{self._numbers.setdefault(text.selection, len(self._numbers))}"

    def html(self, text: str) -> str:
        """Plain text is left for the template to escape."""
        address, shown = self.address(text), printable(text)
        return Markup(f'<a href="{address}">{escape(shown)}</a>') if address else shown

    def data(self) -> Markup:
        """As JSON for the page's script, once every link has been written."""
        assert self._private is not None
        results, names = self._results, self._private.names
        rows = self._private.find_rows(list(self._numbers))
        counts = [
            {
                "title": words.count(behind.total, words.row_noun(results)),
                "about": printable(described(results, selection, names)),
                "command": printable(export_command(results, selection, names)),
                "total": behind.total,
                "cards": behind.cards,
            }
            for selection, behind in zip(self._numbers, rows.counts, strict=True)
        ]
        # With no "<" in it, nothing in a prompt can end the element that holds it.
        return Markup(encode({"cards": rows.cards, "counts": counts}).decode().replace("<", r"\u003c"))


@jinja2.pass_context
def _finalize(context: Context, value: object) -> object:
    return context["links"].html(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(STATIC),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_finalize,
    )
    environment.filters["capitalised"] = words.capitalised
    return environment.get_template("page.html")


def _meter(estimate: Estimate | None) -> list[float] | None:
    """The headline's rate and its limits, in per cent."""
    if estimate is None or too_few(estimate):
        return None
    return [round(100 * (share or 0), 1) for share in (estimate.value, estimate.low, estimate.high)]


def page(results: Results, sections: Sequence[Section], methods: Methods, private: Private | None = None) -> str:
    links, first_screen = _Links(results, private), opening(results, private.names if private else WITHHELD)
    script = (STATIC / "page.js").read_text(encoding="utf-8")
    return _template().render(
        results=results,
        opening=first_screen,
        tables_of_names=next((part.key for part in sections if any(table.named for table in part.tables)), ""),
        meter=_meter(first_screen.answer.estimate),
        lead_figure=next((figure for figure in figures_of(sections) if figure.name == first_screen.figure), None),
        sections=sections,
        numbers=numbering(sections),
        most_rows=_MOST_ROWS,
        methods=methods,
        caveats=[(caveat, remedy(caveat, results)) for caveat in results.caveats],
        unlabelled=any(caveat.code.startswith("no_person") for caveat in results.caveats),
        private=private,
        links=links,
        svg=lambda figure: Markup(pictures.inline_svg(figure, links.address)),
        rows_data=links.data,
        style=Markup((STATIC / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
