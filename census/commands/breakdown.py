"""`census breakdown`."""

from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then


def breakdown(
    by: Annotated[
        str,
        typer.Argument(
            metavar="BY", help="project, model, client-version, session-length, snapshot, or a column of log.groups."
        ),
    ],
    rate: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A rate of results.json. Default: the main ones. Repeatable.")
    ] = None,
    study: arg.StudyPath = None,
) -> None:
    """Show the report's rates by project, model or another grouping.

    Example: census breakdown model --rate opened
    """
    from census.commands.summaries import report as summary
    from census.steps.breakdown import breakdown_table
    from census.steps.report import stored_names

    opened = study_at(study)
    results = opened.report()
    summary.tables([breakdown_table(results, stored_names(opened.path), by, rate or [])])
    then(opened, "census status")
