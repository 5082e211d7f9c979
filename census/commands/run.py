"""`census run`: every step of a census that is still missing."""

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.judge import preview
from census.commands.report import after_report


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
    from census.commands.summaries import freeze as freeze_summary
    from census.commands.summaries import judge as judge_summary
    from census.commands.summaries import report as report_summary
    from census.options import JudgeOptions

    options = JudgeOptions(
        judge, base_url=base_url, concurrency=concurrency, batch_api=batch_api, max_cost=max_cost, plan=plan
    )
    opened = study_at(study)
    sources = logs or (), transcripts or ()
    if dry_run:
        if any(sources) or opened.awaits_freeze():
            freeze_summary.frozen(opened.freeze(*sources, name=name, skip_bad=skip_bad, evidence=evidence))
        return preview(opened, options, "run", "relevance")
    ran = opened.run(
        *sources, options, name=name, skip_bad=skip_bad, evidence=evidence, on_frozen=freeze_summary.frozen
    )
    for judged in ran.judged:
        judge_summary.judged(judged)
    report_summary.results(opened, ran.results)
    if any(judged.unjudged for judged in ran.judged):
        then(opened, "census run", "asks again for the rows that have no verdict")
        raise typer.Exit(1)
    return after_report(opened, ran.results)
