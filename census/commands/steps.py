"""The commands that take a census forward: run, freeze, judge, rejudge and join."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step
from census.commands.publish import after_report

if TYPE_CHECKING:
    from census.options import JudgeOptions
    from census.study import Study


def run(
    logs: arg.Logs = None,
    transcripts: arg.Transcripts = None,
    name: arg.Name = None,
    skip_bad: arg.SkipBad = False,
    evidence: arg.WithEvidence = False,
    judge: arg.Judge = None,
    base_url: arg.BaseUrl = None,
    concurrency: arg.Concurrency = None,
    batch_api: arg.BatchApi = False,
    dry_run: arg.DryRun = False,
    max_cost: arg.MaxCost = None,
    plan: arg.Plan = None,
    study: arg.StudyPath = None,
) -> None:
    """Freeze, judge, re-judge, join and report: whatever is missing.

    With --dry-run it freezes, and then shows the plan of the first pass.

    Example: census run firings.jsonl --transcripts claude
    """
    from census.commands import summaries
    from census.options import JudgeOptions

    options = JudgeOptions(
        judge, base_url=base_url, concurrency=concurrency, batch_api=batch_api, max_cost=max_cost, plan=plan
    )
    opened = study_at(study)
    sources = logs or (), transcripts or ()
    if dry_run:
        if any(sources) or opened.awaits_freeze():
            summaries.frozen(opened.freeze(*sources, name=name, skip_bad=skip_bad, evidence=evidence))
        return _preview(opened, options, "run", "relevance")
    ran = opened.run(*sources, options, name=name, skip_bad=skip_bad, evidence=evidence, on_frozen=summaries.frozen)
    for judged in ran.judged:
        summaries.judged(judged)
    summaries.results(opened, ran.results)
    if any(judged.unjudged for judged in ran.judged):
        then(opened, "census run", "asks again for the rows that have no verdict")
        raise typer.Exit(1)
    return after_report(opened, ran.results)


def freeze(
    logs: arg.Logs = None,
    transcripts: arg.Transcripts = None,
    name: arg.Name = None,
    skip_bad: arg.SkipBad = False,
    evidence: arg.WithEvidence = False,
    study: arg.StudyPath = None,
) -> None:
    """Seal logs and their transcripts' events in a snapshot.

    With no log, it takes what `census hook install` has recorded here, or else rebuilds the firings from the hook's
    text in the transcripts.

    Example: census freeze firings.jsonl --transcripts claude --name before
    """
    from census.commands import summaries

    opened = study_at(study)
    summaries.frozen(opened.freeze(logs or (), transcripts or (), name=name, skip_bad=skip_bad, evidence=evidence))
    then(opened, "census judge", "first settle the windows in study.toml")


def _preview(study: "Study", options: "JudgeOptions", command: str, question: str) -> None:
    from census.commands import summaries

    plan = study.dry_run(options, question=question, rejudge=command == "rejudge")
    summaries.dry_run(plan)
    next_step(f"the same command, with --plan {plan.hash} in place of --dry-run")


def _asking(command: str, summary: str) -> Callable[..., None]:
    """`judge` and `rejudge` take the same options."""

    def ask(
        judge: arg.Judge = None,
        question: arg.Question = "relevance",
        base_url: arg.BaseUrl = None,
        concurrency: arg.Concurrency = None,
        batch_api: arg.BatchApi = False,
        dry_run: arg.DryRun = False,
        max_cost: arg.MaxCost = None,
        plan: arg.Plan = None,
        study: arg.StudyPath = None,
    ) -> None:
        from census.commands import summaries
        from census.options import JudgeOptions

        options = JudgeOptions(
            judge, base_url=base_url, concurrency=concurrency, batch_api=batch_api, max_cost=max_cost, plan=plan
        )
        opened, flag = study_at(study), arg.question_flag(question)
        if dry_run:
            return _preview(opened, options, command, question)
        judged = (opened.judge if command == "judge" else opened.rejudge)(options, question=question)
        summaries.judged(judged)
        if judged.unjudged:
            then(opened, f"census {command}{flag}", "asks again for those rows alone")
            raise typer.Exit(1)
        return then(
            opened, f"census agree {judged.repeats} {judged.name}" if judged.repeats else f"census rejudge{flag}"
        )

    ask.__name__, ask.__doc__ = command, summary
    return ask


judge = _asking(
    "judge",
    """Judge every row, blind, on one question.

    A rerun asks only the rows that have no verdict. Without --judge it uses the protocol's judge, or else the one
    that this study last named, or else `local`.

    Example: census judge --judge anthropic:claude-sonnet-5-6 --max-cost 5
    """,
)
rejudge = _asking(
    "rejudge",
    """Judge the seeded sample again, among new neighbours.

    By default it uses the reported pass's own judge. Another judge gives a second opinion on the sample.

    Example: census rejudge
    """,
)


def join(study: arg.StudyPath = None) -> None:
    """Find, for each firing, whether a named note was opened.

    Example: census join
    """
    from census.commands import summaries

    opened = study_at(study)
    summaries.joined(opened.join())
    then(opened, "census report")
