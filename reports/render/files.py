"""Every file of a report, rendered from its results."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from frozen.dataset import OPERATOR, PAGE, PUBLIC_PAGE, RESULTS
from frozen.records import encode_document
from reports.render import latex, markdown, sheet
from reports.results import Results
from reports.tables.audit import operator
from reports.tables.contents import sections
from reports.text.methods import methods
from reports.text.wording import weakest_link


@dataclass(frozen=True)
class Rendered:
    recorded: dict[str, bytes]
    """The ledger takes their hashes. All but the page are text-free."""
    operator: dict[str, bytes]
    """Short lists of names, whose hashes could confirm a guess, and so stay out of the ledger."""


def skeleton() -> bytes:
    return Path(__file__).with_name("paper.tex").read_bytes()


def texts(results: Results) -> dict[str, bytes]:
    """The tables, the methods and the macros, which `verify` renders again."""
    parts, prose = sections(results), methods(results)
    files = {
        "reports/tables.md": markdown.tables(parts),
        "reports/methods.md": markdown.prose(prose),
        "reports/methods.tex": latex.prose(prose),
        "reports/macros.tex": latex.macros(results),
    }
    for table in (table for tables in parts.values() for table in tables):
        for suffix, renderer in (("md", markdown.table), ("tex", latex.table), ("csv", sheet.table)):
            files[f"reports/tables/{table.name}.{suffix}"] = renderer(table)
    return {name: text.encode() for name, text in files.items()}


def render(results: Results, names: Sequence[str], salt: str) -> Rendered:
    # Matplotlib is slow to load, and `verify` draws nothing.
    from reports.figures.drawing import figures
    from reports.render.page import page

    parts, drawn, prose = sections(results), figures(results), methods(results)
    named = operator(results, names)
    pages = {
        PAGE: page(results, parts, named, drawn, prose, salt),
        PUBLIC_PAGE: page(results, parts, operator(results, None), drawn, prose),
        "reports/contents.tex": latex.contents(parts, {one.name: one.caption for one in drawn}),
    }
    lead = {"For the operator": [weakest_link(results)]}
    private = {
        "tables.md": "\n".join([markdown.prose(lead), *map(markdown.table, named)]),
        "tables.tex": "\n".join([latex.prose(lead), *map(latex.table, named)]),
        **{f"{table.name}.csv": sheet.table(table) for table in named},
    }
    recorded = (
        {RESULTS: encode_document(results)} | texts(results) | {name: text.encode() for name, text in pages.items()}
    )
    for one in drawn:
        recorded |= {f"reports/figures/{one.name}.svg": one.svg, f"reports/figures/{one.name}.pdf": one.pdf}
    return Rendered(recorded, {f"{OPERATOR}/{name}": text.encode() for name, text in private.items()})
