"""The commands that show the way: demo, init and status."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import explain, next_step, say, warn
from frozen.plain import shell_word

if TYPE_CHECKING:
    from census.study import Study


def demo(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Default: census-demo, census-demo-hook or census-demo-experiment."),
    ] = None,
    experiment: Annotated[bool, typer.Option("--experiment", help="Compare four ways of delivering a note.")] = False,
    hook: Annotated[bool, typer.Option("--hook", help="Measure a hook that names notes, from its log.")] = False,
) -> None:
    """A whole census of a synthetic project's skills, memory and CLAUDE.md, with no key.

    Example: census demo
    """
    from census.commands.summaries import freeze as freeze_summary
    from census.commands.summaries import judge as judge_summary
    from census.commands.summaries import report as report_summary
    from census.demo.studies import example_in, run_demo

    study = study_at(folder or Path("census-demo" + ("-experiment" if experiment else "-hook" if hook else "")))
    if not (experiment or hook or example_in(study.path) == "census"):
        return _project_demo(study)
    ran = run_demo(study, "experiment" if experiment else "census", freeze_summary.frozen)
    for judged in ran.judged:
        judge_summary.judged(judged)
    report_summary.results(study, ran.results)
    say(
        "\nThat was synthetic. On your own data:\n"
        "  census run firings.jsonl --transcripts claude    with a hook's log\n"
        "  census run --transcripts claude                  with no log\n"
        "  census hook install                              with no hook yet"
    )
    return next_step(f"census verify {shell_word(study.path)}")


def _project_demo(study: "Study") -> None:
    from census.commands.fix import show_remedy
    from census.commands.summaries import report as report_summary
    from census.demo.studies import CHANGES_TO_TRY, PROJECT_FOLDER, run_demo

    results, project = run_demo(study, "project").results, study.path / PROJECT_FOLDER
    explain(
        f"A synthetic project, in {project}. The demo wrote its verdicts too, with a few errors: no model gave them."
    )
    report_summary.results(study, results)
    say("\nThis is what `census fix` says of the first thing to fix:\n")
    show_remedy(study.fix(dry_run=True))
    say(f"\nTo try more: cd {shell_word(study.path)}")
    say("\n".join(f"  {command}" for command in CHANGES_TO_TRY))
    say("Other examples: census demo --hook, census demo --experiment")
    next_step("census run   # in a project of your own")


def init(study: arg.StudyPath = None) -> None:
    """Write a commented study.toml, and say which judges this machine could use.

    Example: census init --study my-study
    """
    from judging.judges.registry import offers

    opened = study_at(study)
    protocol = opened.path / "study.toml"
    say(f"Wrote {protocol}." if opened.init() else f"{protocol} exists, and is left as it is.")
    say("\n".join(offers()))
    then(opened, "census run --transcripts claude", "for a hook, name its log too; set any windows in study.toml first")


def status(transcripts: arg.Transcripts = None, study: arg.StudyPath = None) -> None:
    """What is done, what it cost, and what is next.

    Example: census status
    """
    from census.commands.summaries import report as summary
    from census.steps.status import EXPIRY_DAYS, WARNING_DAYS
    from reports.sections.audit import usage_table
    from reports.wording import count

    opened = study_at(study)
    done = opened.status(transcripts or ())
    rows = count(done.firings, "prompt" if done.catalogue else "firing")
    outside = f", and {done.outside:,} outside every window" if done.outside else ""
    say(f"Frozen:   {rows}{outside}; snapshots: {', '.join(done.snapshots) or 'none'}")
    for pass_ in done.passes:
        marks = "".join([", reported"] * pass_.reported + [", screening"] * pass_.screening)
        say(f"Pass:     {pass_.name}, by {pass_.judge}{marks}: {pass_.verdicts:,} of {pass_.wanted:,} rows")
    say(f"Outcomes: {'up to date' if done.joined else 'to do'}")
    say(f"Report:   {'up to date' if done.reported else 'to do'}")
    say(f"Head:     {done.head or 'none yet'}")
    unanswered = sum(pass_.tally.unanswered for pass_ in done.passes)
    spent = usage_table({pass_.name: pass_.tally.models for pass_ in done.passes}, unanswered)
    if spent.rows:
        summary.tables([spent])
    if done.expiring:
        warn(
            f"not yet frozen, and over {WARNING_DAYS} days old: {count(done.expiring, 'transcript')}. "
            f"Claude Code deletes them after {EXPIRY_DAYS}. Freeze them now."
        )
    then(opened, done.next)
