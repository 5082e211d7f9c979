"""The commands of a person's pass, and of agreement: label, labels export, labels import and agree."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step, say, tell
from census.steps.next_commands import label_command, question_flag
from frozen.plain import shell_word

if TYPE_CHECKING:
    from census.study import Study

app = typer.Typer(
    rich_markup_mode=None,
    no_args_is_help=True,
    help="Label in a spreadsheet, or import labels made elsewhere.\n\nExample: census labels export sample.xlsx",
)

_WHOSE = "Whose labels these are. The report prints it."
Size = Annotated[
    int | None, typer.Option("--sample", metavar="N", help="Extend the sample, or the trial, to this many rows in all.")
]
ForTrial = Annotated[bool, typer.Option("--trial", help="The rows for `census trial`, in place of the sample.")]


def _after_labels(study: "Study", question: str, trial: bool) -> None:
    then(study, f"census trial{question_flag(question)}" if trial else "census report")


def label(
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help=_WHOSE)] = None,
    question: arg.Question = "relevance",
    sample: Size = None,
    trial: ForTrial = False,
    port: Annotated[int, typer.Option(metavar="N", help="Default: any free port.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the browser.")] = True,
    study: arg.StudyPath = None,
) -> None:
    """Label the sample, blind, in a local page. Do this before you read any verdict.

    The same name resumes. Several raters can work at once, and other commands can run beside them.

    Example: census label --name rater1
    """
    import threading
    import webbrowser

    from census.commands.summaries import judge as summary

    def ready(url: str) -> None:
        say(url)
        tell("Open that page. Each answer is saved at once. To stop at any row, press Finish there, or Ctrl-C here.")
        if browser:  # Some launchers return only when the browser is closed.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    opened = study_at(study)
    progress = opened.label(name, ready, question=question, sample=sample, port=port, trial=trial)
    summary.labels(progress, trial=trial)
    if progress.warning or (progress.labelled + progress.unsure < progress.sample and not progress.enough):
        then(opened, label_command(progress.rater, question, trial=trial, port=port))
    else:
        _after_labels(opened, question, trial)


@app.command("export")
def export_labels(
    out: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="A .csv or .xlsx file. Default: CSV on standard output.")
    ] = None,
    question: arg.Question = "relevance",
    sample: Size = None,
    trial: ForTrial = False,
    study: arg.StudyPath = None,
) -> None:
    """Write the blind sample as a sheet to fill in.

    Example: census labels export sample.xlsx
    """
    opened = study_at(study)
    sheet = opened.export_labels(out, question=question, sample=sample, trial=trial)
    if out:
        say(f"Wrote {out}. Answer from the top down, before you read any verdict. You may stop at any row.")
    else:
        text = sheet.decode("utf-8-sig").replace("\r\n", "\n")
        (say if sys.stdout.isatty() else sys.stdout.write)(text)
    flags = question_flag(question) + " --trial" * trial
    then(opened, f"census labels import {shell_word(out or 'FILE')} --by human --name YOU{flags}")


@app.command("import")
def import_labels(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="With the columns id and relevant, and optionally relevant_notes.")
    ],
    by: Annotated[
        Literal["human", "model"], typer.Option(help="Who made the labels. Only a person's correct the judge.")
    ],
    name: Annotated[str, typer.Option("--name", metavar="NAME", help=_WHOSE)],
    question: arg.Question = "relevance",
    trial: ForTrial = False,
    study: arg.StudyPath = None,
) -> None:
    """Read a filled sheet, or a whole pass made elsewhere. A bad file imports nothing.

    Example: census labels import sample.xlsx --by human --name rater1
    """
    from census.commands.summaries import judge as summary

    opened = study_at(study)
    summary.labels(opened.import_labels(file, by=by, name=name, question=question, trial=trial), trial=trial)
    _after_labels(opened, question, trial)


def agree(
    a: Annotated[str, typer.Argument(metavar="A", help="A pass, as `census status` names it, or a file of id,label.")],
    b: Annotated[str, typer.Argument(metavar="B", help="Another of the same kind.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    study: arg.StudyPath = None,
) -> None:
    """Agreement between two passes or two label files, with the disagreements.

    It shows a judge's verdicts, so label the sample first: census label

    Example: census agree relevance-1 rater1
    """
    import json

    import msgspec

    from census.commands.summaries import judge as summary
    from census.steps.labels import has_labels

    opened = study_at(study)
    compared = opened.agree(a, b)
    measured = compared.agreement
    if as_json:
        say(json.dumps(msgspec.to_builtins(measured) | {"disagreements": msgspec.to_builtins(compared.disagreements)}))
        return
    summary.agreement(compared)
    if measured.question and not has_labels(opened.state(), measured.question):
        then(opened, label_command("RATER", measured.question), "by someone who has not read this")
    elif measured.question:
        then(opened, "census report")
    else:
        next_step("to use such labels in a study: census labels import FILE --by human --name NAME")
