"""The commands that show the way: demo, init and status."""

from pathlib import Path
from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step, say, warn


def demo(
    folder: Annotated[
        Path | None, typer.Argument(metavar="[DIR]", help="Default: census-demo, or census-demo-experiment.")
    ] = None,
    experiment: Annotated[bool, typer.Option("--experiment", help="Compare four ways of delivering a note.")] = False,
) -> None:
    """A whole census of a synthetic example, with no key.

    Example: census demo
    """
    from census.commands.summaries import freeze as freeze_summary
    from census.commands.summaries import judge as judge_summary
    from census.commands.summaries import report as report_summary
    from census.demo.studies import run_demo

    study = study_at(folder or Path("census-demo-experiment" if experiment else "census-demo"))
    ran = run_demo(study, experiment=experiment, on_frozen=freeze_summary.frozen)
    for judged in ran.judged:
        judge_summary.judged(judged)
    report_summary.results(study, ran.results)
    say(
        "\nThat was synthetic. On your own data:\n"
        "  census run firings.jsonl --transcripts claude    with a hook's log\n"
        "  census run --transcripts claude                  with no log\n"
        "  census hook install                              with no hook yet"
    )
    next_step(f"census verify {study.path}")


def init(study: arg.StudyPath = None) -> None:
    """Write a commented study.toml, and say which judges this machine could use.

    Example: census init --study my-study
    """
    from judging.judges.registry import offers

    opened = study_at(study)
    protocol = opened.path / "study.toml"
    say(f"Wrote {protocol}." if opened.init() else f"{protocol} exists, and is left as it is.")
    say("\n".join(offers()))
    then(opened, "census run LOG --transcripts claude", "first set your windows in study.toml")


def status(transcripts: arg.Transcripts = None, study: arg.StudyPath = None) -> None:
    """What is done, what it cost, and what is next.

    Example: census status
    """
    from census.commands.summaries import report as summary
    from census.steps.status import EXPIRY_DAYS, WARNING_DAYS
    from reports.tables.audit import usage
    from reports.text.wording import count

    opened = study_at(study)
    found = opened.status(transcripts or ())
    outside = f", and {found.outside:,} outside every window" if found.outside else ""
    say(f"Frozen:   {count(found.firings, 'firing')}{outside}; snapshots: {', '.join(found.snapshots) or 'none'}")
    for one in found.passes:
        marks = "".join([", reported"] * one.reported + [", screening"] * one.screening)
        say(f"Pass:     {one.name}, by {one.judge}{marks}: {one.verdicts:,} of {one.wanted:,} rows")
    say(
        f"Outcomes: {'up to date' if found.joined else 'to do'}\nReport:   "
        f"{'up to date' if found.reported else 'to do'}"
    )
    say(f"Head:     {found.head or 'none yet'}")
    spent = usage(
        {one.name: one.tally.models for one in found.passes}, sum(one.tally.unanswered for one in found.passes)
    )
    if spent.rows:
        summary.tables([spent])
    if found.expiring:
        warn(
            f"not yet frozen, and over {WARNING_DAYS} days old: {count(found.expiring, 'transcript')}. "
            f"Claude Code deletes them after {EXPIRY_DAYS}. Freeze them now."
        )
    then(opened, found.next)
