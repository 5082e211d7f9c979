"""`census run`: every step of a census that is still missing."""

import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.freeze import AsCatalogue, AsHook, Notes, OnlyProject, exit_if_skipped, show_projects
from census.commands.judge import preview
from census.commands.output import tell
from census.commands.report import after_report
from census.steps.next_commands import study_flag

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
    catalogue: AsCatalogue = False,
    notes: Notes = None,
    project: OnlyProject = None,
    hook: AsHook = False,
    new_pass: arg.NewPass = False,
    older: Annotated[bool, typer.Option("--older", help="Judge about 300 more prompts, going back in time.")] = False,
    all_sessions: Annotated[
        bool, typer.Option("--all-sessions", help="Let the judge have the sessions of every client and age.")
    ] = False,
    as_json: arg.AnswerAsJson = False,
) -> None:
    """Find out what the agent needed and missed in your sessions, and write the report.

    In a terminal it finds this project's sessions, and asks before it reads them and before it sends anything to a
    judge. Later runs take the same sources again, and do only what is missing. Given a hook's log, it measures that.

    Example: census run
    """
    from census.commands import first_run
    from census.commands.summaries import freeze as freeze_summary
    from census.commands.summaries import judge as judge_summary
    from census.commands.summaries import report as report_summary
    from census.inputs.requests import Named
    from census.options import JudgeOptions
    from census.steps.own_judge import take_all, take_older
    from frozen.ledger import LEDGER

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

    asks = first_run.is_terminal() and not (as_json or dry_run)
    is_new = not (opened.path / LEDGER).exists()
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        if frozen := opened.catch_up(first_run.with_sources(opened, named) if asks else named):
            freeze_summary.frozen(frozen)
            if asks or dry_run:
                show_projects(opened.state())
        if older:
            take_older(opened)
        if all_sessions:
            take_all(opened.path)
        if dry_run:
            preview(opened, options, "run", "relevance")
            return exit_if_skipped(frozen)
        options = first_run.with_judge(opened, options) if asks else options
        ran = opened.finish(frozen, options, show_projects) if frozen and not asks else opened.finish(frozen, options)
        for judged in ran.judged:
            judge_summary.judged(judged)
    report_summary.results(opened, ran.results, as_json=as_json)
    if asks and (is_new or any(judged.requests for judged in ran.judged)):
        first_run.offer_the_page(opened)
    exit_if_skipped(ran.frozen)
    return _name_next_step(opened, ran)


def _name_next_step(study: "Study", ran: "Ran") -> None:
    from census.steps.own_judge import has_older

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
    if needed and (needed.screening or not needed.n) and _offer_a_real_judge(study, ran):
        return None
    if has_older(study.path):
        tell(f"Only the newest sessions were judged. To go on: census run --older{study_flag(study.path)}")
    return after_report(study, ran.results)


def _cost_of(held: Sequence["Held"]) -> str:
    from reports.wording import count

    size = count(sum(each.plan.requests for each in held), "request")
    costs = [each.plan.likely_cost for each in held if each.plan.likely_cost is not None]
    cost = f", about ${max(sum(costs), 0.01):,.2f}" if len(costs) == len(held) else ""
    return f"sends {size} to {held[0].judge}{cost}, and then a sample again as a check"


def _offer_a_real_judge(study: "Study", ran: "Ran") -> bool:
    """Name the command, with its size. False where no judge is at hand.

    Its cost is left to the dry run, since planning the requests takes as long as all the rest of a first run.
    """
    from census.steps.own_judge import other_clients
    from judging.judges.registry import ready_remote_specs
    from reports.wording import count

    catalogue = ran.results.catalogue
    prompts = catalogue.prompts - catalogue.without_notes if catalogue else 0
    if not (prompts and (specs := ready_remote_specs())):
        return False
    others = other_clients(ran.clients, specs[0])
    including = f", with the sessions of {', '.join(others)}" if others else ""
    sends = f"sends up to {count(prompts, 'prompt')}{including}; add --dry-run to see the cost first"
    then(study, f"census run --judge {specs[0]}", sends)
    return True
