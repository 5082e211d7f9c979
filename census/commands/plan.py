"""`census plan`."""

from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at
from census.commands.output import next_step, say


def plan(
    effect: Annotated[
        float, typer.Option(metavar="SHARE", help="The difference between arms to find: 0.1 is ten points.")
    ] = 0.1,
    arms: Annotated[int, typer.Option(metavar="N", help="The number of arms, the reference included.")] = 2,
    undecided: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="Relevant firings that will get no decided answer. Default: as here."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    study: arg.StudyPath = None,
) -> None:
    """Say how many sessions and weeks an experiment needs.

    It goes by the sessions, the rates and the pace of any study that has verdicts, and plans for 80% power. The
    effect is on how often a relevant note is applied.

    Example: census plan --effect 0.15
    """
    from census.commands.summaries.plan import planned
    from frozen.records import encode

    sized = study_at(study).plan(effect, arms=arms, undecided=undecided)
    if as_json:
        return say(encode(sized).decode())
    planned(sized)
    return next_step(f"before the experiment starts, put sessions = {sized.sessions} under [experiment] in study.toml")
