"""`census trial`."""

from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step, say
from census.steps.next_commands import question_flag


def trial(
    wording: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Another text of the question. Repeatable.")
    ] = None,
    judge: Annotated[
        list[str] | None, typer.Option(metavar="SPEC", help="A judge to try. Repeatable. Default: the study's.")
    ] = None,
    threshold: Annotated[
        list[float] | None, typer.Option(metavar="X", help="Another threshold for the local judge. Repeatable.")
    ] = None,
    question: arg.Question = "relevance",
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="Whose labels to use. Default: the first person's.")
    ] = None,
    base_url: arg.BaseUrl = None,
    concurrency: arg.Concurrency = None,
    dry_run: arg.DryRun = False,
    max_cost: arg.MaxCost = None,
    plan: arg.Plan = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    study: arg.StudyPath = None,
) -> None:
    """Compare wordings of a question, or judges, with a person's labels.

    It uses 30 rows of its own, which you first label with `census label --trial`. They never enter the sample that
    corrects the judge. A trial is no pass and changes no result; the report's methods say that it took place.

    Example: census trial --wording "Would the agent do worse without any of these notes?" --max-cost 0.5
    """
    from census.commands.summaries import trial as summary
    from census.options import JudgeOptions
    from census.steps.trial import TrialOptions
    from frozen.records import encode

    compared = TrialOptions(
        wordings=wording or (), judges=judge or (), thresholds=threshold or (), rater=name, question=question
    )
    options = JudgeOptions(base_url=base_url, concurrency=concurrency, max_cost=max_cost, plan=plan)
    opened = study_at(study)
    if dry_run:
        planned = opened.trial_dry_run(compared, options)
        if as_json:
            return say(encode(planned).decode())
        summary.dry_run(planned)
        return next_step(f"the same command, with --plan {planned.hash} in place of --dry-run")
    tried = opened.trial(compared, options)
    if as_json:
        return say(encode(tried).decode())
    summary.tried(tried)
    flag = question_flag(tried.question)
    if len(tried.variants) > 1:
        return then(opened, f"census judge{flag} --dry-run", "once study.toml has the judge and wording that you chose")
    is_local = tried.variants[0].description.startswith("local")
    another = "--threshold 0.2 --threshold 0.4" if is_local else '--wording "YOUR QUESTION"'
    return then(opened, f"census trial {another}{flag}", "or --judge SPEC")
