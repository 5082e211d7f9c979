"""`census run`: every step of a census that is still missing."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.freeze import Catalogue, Hook, Notes, OnlyProject, exit_if_skipped, show_frozen
from census.commands.judge import preview
from census.commands.output import tell
from census.commands.report import after_report

if TYPE_CHECKING:
    from census.steps.judge_plan import Held
    from census.study import Ran, Study


def run(
    logs: arg.Logs = None,
    transcripts: arg.Transcripts = None,
    name: arg.Name = None,
    skip_bad: arg.SkipBad = False,
    evidence: arg.WithEvidence = None,
    judge: arg.Judge = None,
    base_url: arg.BaseUrl = None,
    concurrency: arg.Concurrency = None,
    batch_api: arg.BatchApi = False,
    dry_run: arg.DryRun = False,
    max_cost: arg.MaxCost = None,
    plan: arg.Plan = None,
    study: arg.StudyPath = None,
    catalogue: Catalogue = False,
    notes: Notes = None,
    project: OnlyProject = None,
    hook: Hook = False,
    new_pass: arg.NewPass = False,
) -> None:
    """Find out what the agent needed and missed in your sessions, and write the report.

    It freezes, judges, joins and reports: whatever is missing. With transcripts alone, it measures the skills, memory and linked files in them; with a hook's log, that hook. With
    no source, it takes the study's own sources again. With --dry-run it freezes, and shows the plan of the first pass.

    Example: census run --transcripts claude
    """
    from census.commands.summaries import judge as judge_summary
    from census.commands.summaries import report as report_summary
    from census.inputs.requests import Named
    from census.options import JudgeOptions

    options = JudgeOptions(
        judge,
        base_url=base_url,
        concurrency=concurrency,
        batch_api=batch_api,
        max_cost=max_cost,
        plan=plan,
        new_pass=new_pass,
    )
    opened = study_at(study)
    named = Named(logs or (), transcripts or (), name, skip_bad, evidence, catalogue, notes or (), project or (), hook)

    if dry_run:
        if frozen := opened.catch_up(named):
            show_frozen(opened, frozen)
        preview(opened, options, "run", "relevance")
        return exit_if_skipped(frozen)
    ran = opened.run(options=options, on_frozen=partial(show_frozen, opened), **vars(named))
    for judged in ran.judged:
        judge_summary.judged(judged)
    report_summary.results(opened, ran.results)
    exit_if_skipped(ran.frozen)
    return _name_next_step(opened, ran)


def _name_next_step(study: "Study", ran: "Ran") -> None:
    for remark in (*ran.stale, *ran.held):
        tell(str(remark))
    if ran.held:
        then(study, "census run --new-pass", _cost_of(ran.held))
    if ran.held or ran.stale:
        raise typer.Exit(1)
    if any(judged.unjudged for judged in ran.judged):
        then(study, "census run", "asks again for the rows that have no verdict")
        raise typer.Exit(1)
    needed = ran.results.find("needed", "all")
    if needed and (catalogue := ran.results.catalogue) and catalogue.without_notes == catalogue.prompts:
        return then(study, "census run --notes PROJECT", "the folder that holds CLAUDE.md, AGENTS.md or .claude")
    if needed and (needed.screening or not needed.n) and _offer_a_real_judge(study):
        return None
    return after_report(study, ran.results)


def _cost_of(held: Sequence["Held"]) -> str:
    from reports.wording import count

    size = count(sum(each.plan.requests for each in held), "request")
    costs = [each.plan.likely_cost for each in held if each.plan.likely_cost is not None]
    cost = f", about ${max(sum(costs), 0.01):,.2f}" if len(costs) == len(held) else ""
    return f"sends {size} to {held[0].judge}{cost}, and then a sample again as a check"


def _offer_a_real_judge(study: "Study") -> bool:
    """Name the command, with its size. False where no remote judge is at hand. Nothing is sent to find out."""
    from census.options import JudgeOptions
    from census.study import Study
    from judging.judges.registry import ready_remote_specs
    from reports.wording import count

    if not (specs := ready_remote_specs()):
        return False
    plan = Study(study.path).dry_run(JudgeOptions(specs[0]))
    if not plan.rows:
        return False
    cost = "" if plan.likely_cost is None else f", about ${max(plan.likely_cost, 0.01):,.2f}"
    size = f"{count(plan.rows, 'prompt')} in {count(plan.requests, 'request')}{cost}"
    again = min(plan.rows, study.state().protocol.judge.sample)
    then(
        study, f"census run --judge {specs[0]}", f"a real judge: sends {size}, then {again:,} of them again as a check"
    )
    return True
