"""The commands that give results out: report, export, verify and bundle."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import explain, next_step, say, tell, warn
from frozen.errors import InputError

if TYPE_CHECKING:
    from census.study import Study
    from reports.results import Results

_MOST_LISTED = 200


def after_report(study: "Study", results: "Results") -> None:
    codes = {caveat.code for caveat in results.caveats}
    if "unjudged" in codes or "no_rejudge" in codes:
        then(study, "census judge" if "unjudged" in codes else "census rejudge")
    elif "no_person" in codes:
        then(study, "census label --name YOU", "your blind pass corrects the judge")
    else:
        then(study, "census bundle census.zip")


def report(study: arg.StudyPath = None) -> None:
    """Write the results, tables, figures, methods and report.html.

    Example: census report
    """
    from census.commands import summaries

    opened = study_at(study)
    results = opened.report()
    summaries.results(opened, results)
    after_report(opened, results)


def export(
    kind: Annotated[
        Literal["jsonl", "csv", "parquet"] | None,
        typer.Option("--format", help="Default: by the file's ending, else jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: standard output.")] = None,
    study: arg.StudyPath = None,
) -> None:
    """One row for each firing, with its prompt, verdict and outcome.

    Example: census export --format csv --out firings.csv
    """
    from census.steps.export import written
    from frozen.files import write_output

    ending = out.suffix.lower() if out else ""
    kind = kind or ("csv" if ending == ".csv" else "parquet" if ending == ".parquet" else "jsonl")
    if kind == "parquet" and out is None and sys.stdout.isatty():
        raise InputError("Parquet is not text. Name a file with --out.")
    opened = study_at(study)
    data = written(opened.export(), kind)
    if out:
        write_output(out, data)
        tell(f"Wrote {out}. It holds the prompts.")
    elif kind == "csv" and sys.stdout.isatty():
        say(data.decode())
    else:
        sys.stdout.buffer.write(data)
        sys.stdout.flush()
    then(opened, "census status")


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
