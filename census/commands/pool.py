"""`census pool`."""

from pathlib import Path
from typing import Annotated

import typer

from census.commands.output import next_step, say, tell


def pool(
    bundles: Annotated[list[Path], typer.Argument(metavar="BUNDLE...", help="Bundles that `census bundle` wrote.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="A new folder, or an earlier pool's.")],
) -> None:
    """Verify several bundles, and report them together and side by side.

    Example: census pool laptop.zip desktop.zip --out pooled
    """
    from census.commands.progress import Terminal
    from census.commands.summaries import report as summary
    from census.steps.pool import pool as make_pool
    from frozen.groups import STUDY
    from frozen.plain import printable
    from reports.names import WITHHELD
    from reports.tables import groups

    made = make_pool(bundles, out, Terminal())
    for path, later in made.left_out.items():
        tell(printable(f"Left out {path}: {later} holds all of it."))
    for number, (path, bundle) in enumerate(zip(made.bundles, made.results.pool, strict=True), 1):
        say(printable(f"Bundle {number}: {path}, verified, with the ledger head {bundle.head[:12]}"))
    side_by_side = [breakdown for breakdown in made.results.breakdowns if breakdown.by == STUDY]
    summary.tables(groups.table(made.results, breakdown, WITHHELD, breakdown.main) for breakdown in side_by_side)
    summary.answer(made.results)
    say("")
    next_step(printable(f"open {out / 'public.html'}"))
