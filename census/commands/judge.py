"""The commands that ask a judge: judge, rejudge and trial."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import explain, next_step, say
from census.steps.next_commands import label_command, question_flag

if TYPE_CHECKING:
    from census.options import JudgeOptions
    from census.study import Study


def preview(study: "Study", options: "JudgeOptions", command: str, question: str) -> None:
    from census.commands.summaries import judge as summary

    plan = study.dry_run(options, question=question, rejudge=command == "rejudge")
    summary.dry_run(plan)
    if command == "run":
        explain("These figures are for the first pass. --max-cost bounds the re-judge and other questions with it.")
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
        new_pass: arg.NewPass = False,
        study: arg.StudyPath = None,
    ) -> None:
        from census.commands.summaries import judge as summary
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
        opened, flag = study_at(study), question_flag(question)
        if dry_run:
            return preview(opened, options, command, question)
        judged = (opened.judge if command == "judge" else opened.rejudge)(options, question=question)
        summary.judged(judged)
        if judged.unjudged:
            then(opened, f"census {command}{flag}", "asks again for those rows alone")
            raise typer.Exit(1)
        if not judged.verdicts:
            return then(opened, "census report", "no row could be asked, so it has only what can be counted")
        if judged.repeats:
            return then(opened, label_command("YOU", question), "before you read any verdict; then census report")
        return then(opened, f"census rejudge{flag}")

    ask.__name__, ask.__doc__ = command, summary
    return ask


judge = _asking(
    "judge",
    """Judge every row, blind, on one question.

    A rerun asks only the rows that have no verdict. Without --judge it uses the protocol's judge, or else the one
    whose verdicts the report shows.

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
    from census.commands.summaries import judge as summary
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
        summary.trial_dry_run(planned)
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
