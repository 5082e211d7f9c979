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
from reports.document import Card, Report, RowList, Sentence
from reports.render.pictures import inline_svg
from reports.results import Estimate
from reports.selection import Linked, Selection
from reports.wording import capitalised

STATIC = Path(__file__).with_name("static")
_MOST_ROWS = 400
"""Of one table. Its files hold them all."""


@dataclass(frozen=True)
class Private:
    """What report.html has, and public.html has not."""

    find_rows: Callable[[Sequence[Selection]], tuple[Sequence[Card], Sequence[RowList]]]
    """The cards of the rows behind these selections, and a list for each selection."""
    salt: str
    """The ledger publishes the page's hash, and this keeps it from confirming a guess at the page's text."""


class _Links:
    """Numbers the selections as the page meets them."""

    def __init__(self, private: Private | None) -> None:
        self._private = private
        self._numbers: dict[Selection, int] = {}

    def address(self, text: str) -> str:
        """Empty where the text leads to no rows."""
        if self._private is None or not isinstance(text, Linked):
            return ""
        return f"#rows-{self._numbers.setdefault(text.selection, len(self._numbers))}"

    def html(self, text: str) -> str:
        """Plain text is left for the template to escape."""
        if isinstance(text, Sentence):
            return Markup().join(map(self.html, text.parts))
        address, shown = self.address(text), printable(text)
        return Markup(f'<a href="{address}">{escape(shown)}</a>') if address else shown

    def data(self) -> Markup:
        """As JSON for the page's script, once every link has been written."""
        assert self._private is not None
        cards, counts = self._private.find_rows(list(self._numbers))
        # With no "<" in it, nothing in a prompt can end the element that holds it.
        return Markup(encode({"cards": cards, "counts": counts}).decode().replace("<", r"\u003c"))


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
        bytecode_cache=jinja2.FileSystemBytecodeCache(),
    )
    environment.filters["capitalised"] = capitalised
    return environment.get_template("page.html")


def _meter(estimate: Estimate | None) -> list[float] | None:
    """The headline's rate and its limits, in per cent."""
    if estimate is None:
        return None
    return [round(100 * (share or 0), 1) for share in (estimate.value, estimate.low, estimate.high)]


def page(report: Report, private: Private | None = None) -> str:
    links, script = _Links(private), (STATIC / "page.js").read_text(encoding="utf-8")
    named = (chapter.anchor for chapter in report.chapters if any(table.named for table in chapter.tables))
    return _template().render(
        report=report,
        answer=report.answer,
        tables_of_names=next(named, ""),
        meter=_meter(report.answer.rate),
        lead_figure=next((figure for figure in report.figures if figure.name == report.answer.figure), None),
        most_rows=_MOST_ROWS,
        unlabelled=any(limit.caveat.code.startswith("no_person") for limit in report.limits),
        private=private,
        links=links,
        svg=lambda figure: Markup(inline_svg(figure, links.address)),
        rows_data=links.data,
        style=Markup((STATIC / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )
