"""The commands of publication: bundle and verify."""

from pathlib import Path
from typing import Annotated

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at
from census.commands.output import explain, next_step, say, warn

_MOST_LISTED = 200


def verify(
    path: Annotated[
        Path | None, typer.Argument(metavar="[PATH]", help="A study, a bundle or an unpacked bundle.")
    ] = None,
    head: Annotated[str | None, typer.Option(metavar="HASH", help="A ledger hash that was posted earlier.")] = None,
    study: arg.StudyPath = None,
) -> None:
    """Rehash, replay and recompute a study or a bundle, and list every difference.

    Example: census verify census.zip
    """
    opened = study_at(path or study)
    found = opened.verify(head)
    for difference in found.differences[:_MOST_LISTED]:
        say(f"{difference.kind.capitalize()}: {difference.file}{f': {difference.detail}' if difference.detail else ''}")
    if (more := len(found.differences) - _MOST_LISTED) > 0:
        say(f"And {more:,} more, which Study.verify() returns in full.")
    for line in found.checked:
        explain(f"Checked: {line}.")
    for line in found.unchecked:
        explain(f"Not checked: {line}.")
    if not found.ok:
        say(f"FAILED. Differences: {len(found.differences):,}.")
        derived = all(one.file.startswith(("joins/", "reports/")) for one in found.differences)
        if derived and (opened.path / "study.toml").is_file():
            next_step("delete joins/ and reports/results.json, and `census report` writes them again")
        else:
            next_step("do not rely on this copy; get one that verifies" + ", and check the --head" * bool(head))
        raise typer.Exit(1)
    explain(f"Verified. Ledger head: {found.head or 'none yet'}")
    next_step("cite that head with the numbers" if head else "add --head HASH, with a head that was posted at the time")


def bundle(
    out: Annotated[Path, typer.Argument(metavar="OUT.zip")],
    with_text: Annotated[
        bool, typer.Option("--with-text", help="Add prompts, reasons, note names, paths and session ids.")
    ] = False,
    study: arg.StudyPath = None,
) -> None:
    """Pack the study for publication, with no private text unless you ask.

    Example: census bundle census.zip
    """
    say(f"Wrote {out}, with SHA-256 {study_at(study).bundle(out, with_text=with_text)}")
    if with_text:
        warn("it holds every prompt and shell command as logged, with no secret masked. Read it before you publish.")
    next_step(f"census verify {out}")
