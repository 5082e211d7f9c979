"""The commands that give results out: report and export."""

import sys
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import say, tell
from census.steps.next_commands import label_command
from frozen.errors import InputError

if TYPE_CHECKING:
    from census.study import Study
    from reports.results import Results


def after_report(study: "Study", results: "Results") -> None:
    """Labelling comes before the re-judge, whose disagreements show verdicts that a rater must not have seen."""
    codes = {caveat.code for caveat in results.caveats}
    if "unjudged" in codes:
        then(study, "census judge")
    elif unchecked := sorted(code for code in codes if code.partition(":")[0] == "no_person"):
        command = label_command("YOU", unchecked[0].partition(":")[2] or "relevance")
        then(study, command, "before you open any rows: they show the judge's verdicts")
    elif "no_rejudge" in codes:
        then(study, "census rejudge")
    else:
        then(study, "census bundle census.zip")


def report(
    tables: Annotated[bool, typer.Option("--tables", help="Also print every table and every caveat.")] = False,
    study: arg.StudyPath = None,
) -> None:
    """Print the answer, and write report.html, the tables, the figures and the methods.

    Example: census report
    """
    from census.commands.summaries import report as summary

    opened = study_at(study)
    results = opened.report()
    summary.results(opened, results, with_tables=tables)
    after_report(opened, results)


def export(
    where: Annotated[
        str,
        typer.Option(
            metavar="CONDITION",
            help="Only the rows where this holds. Join with and, or, not: human, machine, relevant, irrelevant, "
            "delivered, undelivered, opened, relevant_opened, seen, relevant_seen, named, applied, broken, holdout, "
            "withheld, unknown(WORD).",
        ),
    ] = "",
    note: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only the rows with this note. The condition is then said of that note."),
    ] = None,
    window: Annotated[str | None, typer.Option(metavar="NAME", help="Only the rows in this window.")] = None,
    rule: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the turns that broke this written rule, or FILE:LINE.")
    ] = None,
    kind: Annotated[
        Literal["jsonl", "csv", "parquet", "text"] | None,
        typer.Option("--format", help="Default: by the file's ending; text in a terminal; else jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: standard output.")] = None,
    study: arg.StudyPath = None,
) -> None:
    """The rows behind any number, each with its prompt, verdict, reason and outcome.

    Example: census export --where "human and relevant and not relevant_seen"
    """
    from census.commands.summaries.report import cards
    from census.steps import export_formats
    from census.steps.export import rows as selected
    from frozen.files import write_output

    to_terminal = out is None and sys.stdout.isatty()
    endings = {".csv": "csv", ".parquet": "parquet", ".txt": "text"}
    chosen = kind or ("text" if to_terminal else endings.get(out.suffix.lower() if out else "", "jsonl"))
    if chosen == "parquet" and to_terminal:
        raise InputError("Parquet is not text. Name a file with --out.")
    opened = study_at(study)
    state = opened.state()
    rows = selected(state, where, note=note, window=window, rule=rule)
    if (first := next(rows, None)) is None:
        tell("No row matches. One for which the condition is unknown is left out; unknown(WORD) selects those.")
    rows = chain([first] if first else [], rows)
    writers = {"jsonl": export_formats.json_lines, "csv": export_formats.csv_lines, "parquet": export_formats.parquet}
    chunks = (
        cards(rows, state.protocol.zone, catalogue=state.of_catalogue) if chosen == "text" else writers[chosen](rows)
    )
    if out:
        write_output(out, chunks)
        tell(f"Wrote {out}. It holds the prompts.")
    elif to_terminal:
        for chunk in chunks:
            say(chunk.decode().removesuffix("\n"))
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()
    then(opened, "census status")
