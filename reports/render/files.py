"""Every file of a report, rendered from its results."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from frozen.dataset import OPERATOR, PAGE, PUBLIC_PAGE, RESULTS
from frozen.records import encode_document
from reports.contents import Section, figures_of, numbering, sections, tables_of
from reports.document import Table
from reports.names import WITHHELD, Names
from reports.render import latex, markdown, pictures, sheet
from reports.render.macros import macros
from reports.render.page import STATIC, Private, page
from reports.results import Results
from reports.text.answer import opening
from reports.text.methods import Methods, methods

_ROWS_IN_THE_PAPER = 30
"""Of a table of names, which can have thousands."""


@dataclass(frozen=True)
class Rendered:
    recorded: dict[str, bytes]
    """The ledger takes their hashes. All but report.html are text-free."""
    operator: dict[str, bytes]
    """Short lists of names, whose hashes could confirm a guess, and so stay out of the ledger."""


def skeleton() -> bytes:
    return (STATIC / "paper.tex").read_bytes()


def _encoded(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def _table_files(folder: str, tables: Iterable[Table], numbers: Mapping[tuple[str, str], str]) -> dict[str, str]:
    files = {}
    for table in tables:
        files[f"{folder}/{table.name}.csv"] = sheet.table(table)
        files[f"{folder}/{table.name}.md"] = markdown.table(table, numbers[table.name, "table"])
        files[f"{folder}/{table.name}.tex"] = latex.table(table.first(_ROWS_IN_THE_PAPER) if table.named else table)
    return files


def _texts(results: Results, parts: Sequence[Section], prose: Methods) -> dict[str, bytes]:
    files = _table_files("reports/tables", tables_of(parts), numbering(parts))
    every_table = (
        markdown.section(
            part.title, part.paragraphs, (files[f"reports/tables/{table.name}.md"] for table in part.tables)
        )
        for part in parts
    )
    headed = {**prose.sections, "References": [work.entry for work in prose.references]}
    return _encoded(
        files
        | {
            "reports/tables.md": "\n".join(every_table),
            "reports/methods.md": "\n".join(markdown.section(*part) for part in headed.items()),
            "reports/methods.tex": "".join(latex.section(*part) for part in prose.sections.items()),
            "reports/contents.tex": latex.contents(parts),
            "reports/bibliography.tex": latex.bibliography(prose.references),
            "reports/references.bib": latex.bibtex(prose.references),
            "reports/macros.tex": macros(results),
        }
    )


def public_files(results: Results) -> dict[str, bytes]:
    """Everything that needs no private text: results.json, the tables, the figures, the methods and public.html."""
    parts, prose = sections(results, WITHHELD), methods(results)
    files = {RESULTS: encode_document(results), PUBLIC_PAGE: page(results, parts, prose).encode()}
    for figure in figures_of(parts):
        files[f"reports/figures/{figure.name}.svg"] = pictures.svg_file(figure)
        files[f"reports/figures/{figure.name}.pdf"] = pictures.pdf_file(figure)
    return files | _texts(results, parts, prose)


def _operator_files(results: Results, parts: Sequence[Section], names: Names) -> dict[str, bytes]:
    named = [table for table in tables_of(parts) if table.named]
    files, first_screen = _table_files(OPERATOR, named, numbering(parts)), opening(results, names)
    answer, title = first_screen.answer, "For the operator"
    lead = [
        " ".join([f"Of {answer.period}.", answer.headline, *answer.details, *first_screen.rules]),
        *(f"{fix.subject}: {fix.problem}. {fix.remedy}" for fix in first_screen.fixes),
    ]
    in_markdown, in_latex = ([files[f"{OPERATOR}/{table.name}.{kind}"] for table in named] for kind in ("md", "tex"))
    files[f"{OPERATOR}/tables.md"] = markdown.section(title, lead, in_markdown)
    files[f"{OPERATOR}/with-names.tex"] = "".join([latex.section(title, lead), *in_latex])
    return _encoded(files)


def render(results: Results, private: Private) -> Rendered:
    parts = sections(results, private.names)
    recorded = public_files(results) | {PAGE: page(results, parts, methods(results), private).encode()}
    return Rendered(recorded, _operator_files(results, parts, private.names))
