"""Every file of a report: the sections fill a `Report` from the results, and the renderers write it out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from frozen.dataset import OPERATOR, PAGE, PUBLIC_PAGE, RESULTS
from frozen.records import encode_document
from reports.document import Behind, Card, Report, RowList, RowsBehind, Table
from reports.names import Names
from reports.render import latex, pictures, plain
from reports.render.page import STATIC, Private, page
from reports.results import Results
from reports.sections.numbers import numbers
from reports.sections.report import Contents
from reports.sections.rows import row_list
from reports.selection import Selection
from reports.wording import mark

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


def public_files(results: Results) -> dict[str, bytes]:
    """Everything that needs no private text: results.json, the tables, the figures, the methods and public.html."""
    report = Contents(results).report()
    texts = {PUBLIC_PAGE: page(report), **_tables(report), **_paper(report, results)}
    files = {RESULTS: encode_document(results), **_encoded(texts)}
    for figure in report.figures:
        files[f"reports/figures/{figure.name}.svg"] = pictures.svg_file(figure)
        files[f"reports/figures/{figure.name}.pdf"] = pictures.pdf_file(figure)
    return files


def render(
    results: Results, names: Names, rows_behind: Callable[[Sequence[Selection]], RowsBehind], salt: str
) -> Rendered:
    """The public files, and those that hold names or prompts. `salt` is that of `Private`."""

    def find_rows(selections: Sequence[Selection]) -> tuple[list[Card], list[RowList]]:
        rows = rows_behind(selections)
        return rows.cards, list(map(listed, selections, rows.counts))

    def listed(selection: Selection, behind: Behind) -> RowList:
        if behind.own_view:
            behind = replace(behind, own_view=replace(behind.own_view, changes=contents.changes_to(selection)))
        return row_list(results, names, selection, behind)

    contents = Contents(results, names)
    report = contents.report()
    recorded = public_files(results) | {PAGE: page(report, Private(find_rows, salt)).encode()}
    return Rendered(recorded, _encoded(_with_names(report)))


def _encoded(files: Mapping[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


def _each_table(folder: str, report: Report, tables: Iterable[Table]) -> dict[str, str]:
    files = {}
    for table in tables:
        files[f"{folder}/{table.name}.csv"] = plain.csv_table(table)
        files[f"{folder}/{table.name}.md"] = plain.markdown_table(table, report.called(table))
        files[f"{folder}/{table.name}.tex"] = latex.table(table.first(_ROWS_IN_THE_PAPER) if table.named else table)
    return files


def _tables(report: Report) -> dict[str, str]:
    files = _each_table("reports/tables", report, report.tables)
    chapters = (
        plain.markdown_section(
            chapter.title, chapter.paragraphs, (files[f"reports/tables/{table.name}.md"] for table in chapter.tables)
        )
        for chapter in report.chapters
    )
    return files | {"reports/tables.md": "\n".join(chapters)}


def _paper(report: Report, results: Results) -> dict[str, str]:
    answer, methods = report.answer, report.methods
    limits = " ".join(limit.text for limit in report.limits if not limit.caveat.owed)
    owed = " ".join(limit.text for limit in report.limits if limit.caveat.owed)
    headed = {
        "Methods": methods.paragraphs,
        "Limits": list(filter(None, (methods.scope, limits))),
        "Still owed": [owed or "Nothing that this toolkit can measure is still owed."],
    }
    with_references = headed | {"References": [work.entry for work in methods.references]}
    findings = filter(None, (answer.headline, answer.certainty, *answer.rules))
    abstract = " ".join([answer.measured, f"The results are of {answer.period}.", *findings, mark(results)])
    return {
        "reports/methods.md": "\n".join(plain.markdown_section(*part) for part in with_references.items()),
        "reports/methods.tex": "".join(latex.section(*part) for part in headed.items()),
        "reports/contents.tex": latex.contents(report.chapters),
        "reports/bibliography.tex": latex.bibliography(methods.references),
        "reports/references.bib": latex.bibtex(methods.references),
        "reports/macros.tex": latex.macros(report, numbers(results), abstract.strip(), results.setting.focus),
    }


def _with_names(report: Report) -> dict[str, str]:
    named, answer = [table for table in report.tables if table.named], report.answer
    files, title = _each_table(OPERATOR, report, named), "For the operator"
    lead = [
        " ".join([f"Of {answer.period}.", *answer.findings]),
        *(f"{fix.subject}: {fix.problem}. {fix.remedy}" for fix in answer.fixes),
    ]
    in_markdown, in_latex = ([files[f"{OPERATOR}/{table.name}.{kind}"] for table in named] for kind in ("md", "tex"))
    files[f"{OPERATOR}/tables.md"] = plain.markdown_section(title, lead, in_markdown)
    files[f"{OPERATOR}/with-names.tex"] = "".join([latex.section(title, lead), *in_latex])
    return files
