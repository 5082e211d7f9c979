"""The commands of publication: bundle, verify and pool."""

from pathlib import Path
from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at
from census.commands.output import explain, next_step, say, tell, warn
from frozen.plain import printable, shell_word

_MOST_LISTED = 200
_MOST_RETIRED = 20


def verify(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="A study, a bundle or an unpacked bundle.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="HASH", help="A ledger hash that was posted earlier.")] = None,
    fresh: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="If it verifies, write tables, figures and a page here, by today's methods."),
    ] = None,
    study: arg.StudyPath = None,
) -> None:
    """Rehash, replay and recompute a study or a bundle, and list every difference.

    The last line says whether it verified, and what could not be compared.

    Example: census verify census.zip
    """
    opened = study_at(path or study)
    verification = opened.verify(head, fresh=fresh)
    for difference in verification.differences[:_MOST_LISTED]:
        say(f"{difference.kind.capitalize()}: {difference.file}{f': {difference.detail}' if difference.detail else ''}")
    if (more := len(verification.differences) - _MOST_LISTED) > 0:
        say(f"And {more:,} more, which Study.verify() returns in full.")
    for line in verification.checked:
        explain(f"Checked: {line}.")
    for line in verification.unchecked:
        explain(f"Not checked: {line}.")
    for line in verification.retired[:_MOST_RETIRED]:
        say(printable(f"Not recomputed: {line}"))
    if (more := len(verification.retired) - _MOST_RETIRED) > 0:
        say(f"And {more:,} more from replaced methods, which Study.verify() returns in full.")
    if not verification.ok:
        derived = all(difference.file.startswith(("joins/", "reports/")) for difference in verification.differences)
        if derived and (opened.path / "study.toml").is_file():
            next_step("delete joins/ and reports/results.json, and `census report` writes them again")
        else:
            next_step("do not rely on this copy; get one that verifies" + ", and check the --head" * bool(head))
        say(f"FAILED. Differences: {len(verification.differences):,}.")
        raise typer.Exit(1)
    if verification.earlier_release and verification.results:
        from census.commands.summaries.report import answer

        say("\nThe answer, recomputed from its rows by this version:")
        answer(verification.results)
        say("")
    say(f"Ledger head: {verification.head or 'none yet'}")
    if fresh:
        next_step(f"open {fresh / 'public.html'}   # written from the verified data, by this version's methods")
    elif verification.earlier_release:
        next_step(f"census verify {shell_word(opened.path)} --fresh fresh-report   # tables that you can rely on")
    elif head:
        next_step("cite that head with the numbers")
    else:
        next_step("if the author posted a ledger head, such as the one that `freeze` prints, add --head HASH")
    missed = "; ".join(verification.not_compared)
    if verification.earlier_release:
        say(f"Verified the counts and findings in results.json, and no table or page. Could not be compared: {missed}.")
    else:
        say(f"Verified, except for what could not be compared: {missed}." if missed else "Verified.")


def bundle(
    out: Annotated[Path, typer.Argument(metavar="OUT.zip")],
    with_text: Annotated[
        bool,
        typer.Option("--with-text", help="Add the prompts, reasons, note names, paths and ids of the rows' sessions."),
    ] = False,
    study: arg.StudyPath = None,
) -> None:
    """Pack the study for publication, with no private text unless you ask.

    Example: census bundle census.zip
    """
    say(f"Wrote {out}, with SHA-256 {study_at(study).bundle(out, with_text=with_text)}")
    if with_text:
        warn(
            "it holds every prompt and shell command of the rows' sessions, with no secret masked. "
            "Read it before you publish."
        )
    next_step(f"census verify {shell_word(out)}")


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
    from frozen.design import STUDY
    from reports.names import WITHHELD
    from reports.sections.groups import ByGroup

    made = make_pool(bundles, out, Terminal())
    for path, later in made.left_out.items():
        tell(printable(f"Left out {path}: {later} holds all of it."))
    for number, (path, bundle) in enumerate(zip(made.bundles, made.results.pool, strict=True), 1):
        say(printable(f"Bundle {number}: {path}, verified, with the ledger head {bundle.head[:12]}"))
    side_by_side = [breakdown for breakdown in made.results.breakdowns if breakdown.by == STUDY]
    summary.tables(ByGroup(made.results, WITHHELD).table(breakdown, breakdown.main) for breakdown in side_by_side)
    summary.answer(made.results)
    say("")
    next_step(printable(f"open {out / 'public.html'}"))
