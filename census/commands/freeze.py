"""`census freeze` and `census join`: store what happened, and find what became of each row."""

from typing import TYPE_CHECKING, Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then

if TYPE_CHECKING:
    from census.population.state import State
    from census.steps.freeze import Frozen


AsCatalogue = Annotated[
    bool,
    typer.Option(
        "--catalogue",
        help="Make each human prompt a row, with the skills and notes in force. The default with no hook.",
    ),
]
AsHook = Annotated[
    bool, typer.Option("--hook", help="Make the rows a hook's firings in the transcripts, however few they are.")
]
Notes = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PATH",
        help="Skills, memory or instructions that are neither in the transcripts nor in their project's folder. "
        "Repeatable, and remembered until --notes none.",
    ),
]
OnlyProject = Annotated[
    list[str] | None,
    typer.Option(
        "--project",
        metavar="DIR",
        help="Freeze and send only this project's sessions. Repeatable, and remembered until --project all.",
    ),
]


def show_projects(state: "State") -> None:
    from census.commands.summaries import freeze as summary
    from census.steps.listings import projects

    summary.projects(projects(state))


def exit_if_skipped(frozen: "Frozen | None") -> None:
    """Last of all, so that the faults are the end of the output, and cron reports them."""
    if frozen and frozen.skipped:
        from census.commands.output import tell

        tell("\n".join(["Everything was frozen, apart from:", *frozen.skipped]))
        raise typer.Exit(1)


def freeze(
    logs: arg.Logs = None,
    transcripts: arg.Transcripts = None,
    name: arg.Name = None,
    skip_bad: arg.SkipBad = False,
    evidence: arg.WithEvidence = None,
    catalogue: AsCatalogue = False,
    notes: Notes = None,
    project: OnlyProject = None,
    hook: AsHook = False,
    study: arg.StudyPath = None,
) -> None:
    """Store logs and their transcripts' events in a snapshot, under a hash.

    With no log, the rows are what `census hook install` has recorded here, or else a hook's firings as the transcripts
    show them, or else the human prompts. With no source at all, it takes the study's own sources again. Name another
    study's folder in place of a log to take in its snapshots.

    Example: census freeze firings.jsonl --transcripts claude --name before
    """
    from census.commands.summaries import freeze as summary

    opened = study_at(study)
    frozen = opened.freeze(
        logs or (),
        transcripts or (),
        name=name,
        skip_bad=skip_bad,
        evidence=evidence,
        catalogue=catalogue,
        notes=notes or (),
        project=project,
        hook=hook,
    )
    summary.frozen(frozen)
    if frozen.summary.catalogue:
        show_projects(opened.state())
    then(opened, "census judge", "first settle the windows in study.toml")
    exit_if_skipped(frozen)


def join(study: arg.StudyPath = None) -> None:
    """Find, for each firing, whether a named note was opened.

    Example: census join
    """
    from census.commands.summaries import freeze as summary

    opened = study_at(study)
    summary.joined(opened.join())
    then(opened, "census report")
