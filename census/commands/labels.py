"""The commands of a person's pass, and of agreement: label, labels export, labels import and agree."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step, say, tell

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="A person's blind pass in a spreadsheet, or a pass made elsewhere.",
)

Rater = Annotated[str, typer.Option("--name", metavar="NAME", help="Whose labels these are. The report prints it.")]
Size = Annotated[int | None, typer.Option("--sample", metavar="N", help="Extend the sample to this many rows.")]
_MOST_SHOWN = 60


def label(
    name: Rater = "person",
    question: arg.Question = "relevance",
    sample: Size = None,
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free port.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    study: arg.StudyPath = None,
) -> None:
    """Label the sample, blind, in a local page. It resumes where you left off.

    Example: census label --name rater1
    """
    import threading
    import webbrowser

    from census.commands.summaries import labels as summary

    def ready(url: str) -> None:
        say(url)
        tell("Open that page. Each answer is saved at once; press Finish there, or Ctrl-C here, to stop.")
        if browser:  # Some launchers return only when the browser is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    opened = study_at(study)
    found = opened.label(name, ready, question=question, sample=sample, port=port)
    summary.labels(found)
    then(opened, "census report" if found.labelled + found.unsure == found.sample else f"census label --name {name}")


@app.command("export")
def export_labels(
    out: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A .csv or .xlsx file. Default: CSV on standard output.")
    ] = None,
    question: arg.Question = "relevance",
    sample: Size = None,
    study: arg.StudyPath = None,
) -> None:
    """Write the blind sample as a sheet to fill in.

    Example: census labels export sample.xlsx
    """
    opened = study_at(study)
    sheet = opened.export_labels(out, question=question, sample=sample)
    if out:
        say(f"Wrote {out}. Answer each row; a blank stays unlabelled.")
    else:
        text = sheet.decode("utf-8-sig").replace("\r\n", "\n")
        (say if sys.stdout.isatty() else sys.stdout.write)(text)
    flag = arg.question_flag(question)
    then(opened, f"census labels import {out or 'FILE'} --by human --name YOU{flag}")


@app.command("import")
def import_labels(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="With the columns id and relevant, and optionally relevant_notes.")
    ],
    by: Annotated[
        Literal["human", "model"], typer.Option(help="Who made the labels. Only a person's correct the judge.")
    ],
    name: Rater,
    question: arg.Question = "relevance",
    study: arg.StudyPath = None,
) -> None:
    """Read a filled sheet, or a whole pass made elsewhere. A bad file imports nothing.

    Example: census labels import sample.xlsx --by human --name rater1
    """
    from census.commands.summaries import labels as summary

    opened = study_at(study)
    summary.labels(opened.import_labels(file, by=by, name=name, question=question))
    then(opened, "census report")


def agree(
    a: Annotated[str, typer.Argument(metavar="A", help="A pass, as `census status` names it, or a file of id,label.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another of the same kind.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    study: arg.StudyPath = None,
) -> None:
    """Agreement between two passes or two label files, with the disagreements.

    Example: census agree relevance-1 relevance-1-rejudge
    """
    import json

    import msgspec

    from census.commands.summaries import report as summary
    from frozen.plain import printable
    from reports.tables import checks
    from reports.text.wording import decimal

    opened = study_at(study)
    found = opened.agree(a, b)
    if as_json:
        say(
            json.dumps(
                msgspec.to_builtins(found.agreement) | {"disagreements": msgspec.to_builtins(found.disagreements)}
            )
        )
        return
    one = [found.agreement]
    alpha = f"Krippendorff's alpha: {decimal(found.agreement.alpha, 3)}."
    summary.tables(
        table for table in (checks.agreement(one, [alpha]), *checks.confusion(one), checks.accuracy(one)) if table.rows
    )
    say(
        "Disagreements: "
        f"{len(found.disagreements):,}{'; --json lists them all' * (len(found.disagreements) > _MOST_SHOWN)}."
    )
    for row in found.disagreements[:_MOST_SHOWN]:
        say(f"\n{row.id}  {printable((row.prompt or '')[:200])}")
        for name, side in ((found.agreement.a, row.a), (found.agreement.b, row.b)):
            say(printable(f"  {name}: {side.answer} {', '.join(side.notes)}  {side.reason}".rstrip()))
    if found.agreement.kind == "rejudge" and found.agreement.question == "relevance":
        then(opened, "census label --name YOU", "best before `census report`")
    elif found.agreement.question:
        then(opened, "census report")
    else:
        next_step("to use such labels in a study: census labels import FILE --by human --name NAME")
