"""The commands that give results out: report and export."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import say, tell
from frozen.errors import InputError

if TYPE_CHECKING:
    from census.study import Study
    from reports.results import Results


def after_report(study: "Study", results: "Results") -> None:
    codes = {caveat.code for caveat in results.caveats}
    if "unjudged" in codes or "no_rejudge" in codes:
        then(study, "census judge" if "unjudged" in codes else "census rejudge")
    elif "no_person" in codes:
        then(study, "census label --name YOU", "your blind pass corrects the judge")
    else:
        then(study, "census bundle census.zip")


def report(study: arg.StudyPath = None) -> None:
    """Write the results, tables, figures, methods and report.html.

    Example: census report
    """
    from census.commands.summaries import report as summary

    opened = study_at(study)
    results = opened.report()
    summary.results(opened, results)
    after_report(opened, results)


def export(
    kind: Annotated[
        Literal["jsonl", "csv", "parquet"] | None,
        typer.Option("--format", help="Default: by the file's ending, else jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: standard output.")] = None,
    study: arg.StudyPath = None,
) -> None:
    """One row for each firing, with its prompt, verdict and outcome.

    Example: census export --format csv --out firings.csv
    """
    from census.steps.export import written
    from frozen.files import write_output

    ending = out.suffix.lower() if out else ""
    kind = kind or ("csv" if ending == ".csv" else "parquet" if ending == ".parquet" else "jsonl")
    if kind == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with --out.")
    opened = study_at(study)
    data = written(opened.export(), kind)
    if out:
        write_output(out, data)
        tell(f"Wrote {out}. It holds the prompts.")
    elif kind == "csv" and sys.stdout.isatty():
        say(data.decode())
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    then(opened, "census status")
