"""The commands that give results out: report, export, breakdown, plan and rules."""

import sys
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from census.commands import arguments as arg
from census.commands.arguments import study_at, then
from census.commands.output import next_step, say, tell
from census.steps.next_commands import label_command
from frozen.errors import InputError

if TYPE_CHECKING:
    from census.study import Study
    from reports.results import Results


def after_report(study: "Study", results: "Results") -> None:
    """Labelling comes before the re-judge, whose disagreements show verdicts that a rater must not have seen."""
    codes = {caveat.code for caveat in results.caveats}
    on_rules_alone = (
        results.written_rules is not None and results.catalogue and not any(results.catalogue.sessions.values())
    )
    if on_rules_alone and "no_person:rules" in codes:
        then(study, label_command("YOU", "rules"), "checks the judge; do it before you open any rows")
    elif "unjudged" in codes and not on_rules_alone:
        then(
            study,
            "census judge" if results.passes else "census run --judge SPEC",
            "" if results.passes else "census init lists the judges",
        )
    elif (
        results.catalogue
        and any(note.missed or note.not_followed > 2 for note in results.reminders)
        and "screening" not in codes
    ):
        then(
            study,
            "census fix",
            "or first check the judge, blind: census label --name YOU" if "no_person" in codes else "",
        )
    elif unchecked := sorted(
        code for code in codes if code.partition(":")[0] == "no_person" and not (results.catalogue and ":" in code)
    ):
        command = label_command("YOU", unchecked[0].partition(":")[2] or "relevance")
        then(study, command, "before you open any rows: they show the judge's verdicts")
    elif "no_rejudge" in codes:
        then(study, "census rejudge")
    else:
        then(study, "census bundle census.zip")


def report(
    tables: Annotated[bool, typer.Option("--tables", help="Also print every table and every caveat.")] = False,
    as_json: arg.AnswerAsJson = False,
    study: arg.StudyPath = None,
) -> None:
    """Print the answer, and write report.html, the tables, the figures and the methods.

    Example: census report
    """
    from census.commands.summaries import report as summary

    opened = study_at(study)
    results = opened.report()
    summary.results(opened, results, with_tables=tables, as_json=as_json)
    after_report(opened, results)


def export(
    where: Annotated[
        str,
        typer.Option(
            metavar="CONDITION",
            help="Only the rows where this holds, such as 'needed and not seen'. Join with and, or, not: needed, seen, "
            "opened, departed, set_aside, broken, unknown(WORD), and the other words in docs/reference/rows.md.",
        ),
    ] = "",
    note: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only the rows with this note. The condition is then said of that note."),
    ] = None,
    window: Annotated[str | None, typer.Option(metavar="NAME", help="Only the rows in this window.")] = None,
    rule: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Only the turns that broke this written rule, or FILE:LINE, or * for any."),
    ] = None,
    kind: Annotated[
        Literal["jsonl", "csv", "parquet", "text"] | None,
        typer.Option("--format", help="Default: by the file's ending; text in a terminal; else jsonl."),
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Default: standard output.")] = None,
    study: arg.StudyPath = None,
) -> None:
    """The rows behind any number, each with its prompt, verdict, reason and outcome.

    With a bundle as --study, it lists that bundle's rows, which hold no text.

    Example: census export --where "needed and not seen"
    """
    from census.commands.summaries.report import cards
    from census.protocol.scaffold import refuse_overwriting
    from census.steps import export_formats
    from census.steps.export import rows as selected
    from census.verifying.bundles import is_bundle
    from frozen.files import write_output
    from frozen.snapshots import snapshots

    to_terminal = out is None and sys.stdout.isatty()
    endings = {".csv": "csv", ".parquet": "parquet", ".txt": "text"}
    chosen = kind or ("text" if to_terminal else endings.get(out.suffix.lower() if out else "", "jsonl"))
    if chosen == "parquet" and to_terminal:
        raise InputError("Parquet is not text. Name a file with --out.")
    opened = study_at(study)
    if is_bundle(opened.path):
        if note or rule:
            raise InputError("A bundle's notes and rules go by number, so --note and --rule do not apply.")
        return _export_bundle(opened.path, where, window, chosen, out)
    state = opened.state()
    if out:
        refuse_overwriting(out, opened.path, snapshots(state.files))
    rows = selected(state, where, note=note, window=window, rule=rule)
    if (first := next(rows, None)) is None:
        tell("No row matches. One for which the condition is unknown is left out; unknown(WORD) selects those.")
    rows = chain([first] if first else [], rows)
    writers = {"jsonl": export_formats.json_lines, "csv": export_formats.csv_lines, "parquet": export_formats.parquet}
    chunks = (
        cards(rows, state.protocol.zone, catalogue=state.of_catalogue) if chosen == "text" else writers[chosen](rows)
    )
    if out:
        write_output(out, chunks)
        tell(f"Wrote {out}. It holds the prompts.")
    elif to_terminal:
        for chunk in chunks:
            say(chunk.decode().removesuffix("\n"))
    else:
        sys.stdout.buffer.writelines(chunks)
        sys.stdout.flush()
    return then(opened, "census status")


def _export_bundle(bundle: Path, where: str, window: str | None, kind: str, out: Path | None) -> None:
    from io import BytesIO

    import polars as pl

    from census.steps.bundle_rows import bundle_rows

    rows, data = bundle_rows(bundle, where, window), BytesIO()
    if kind == "csv":
        rows.with_columns(pl.col(pl.List).cast(pl.List(pl.String)).list.join(" ")).write_csv(data)
    elif kind == "parquet":
        rows.write_parquet(data)
    else:
        rows.write_ndjson(data)
    if out and out.exists():
        raise InputError(f"{out} exists. Name a new file.")
    if out:
        out.write_bytes(data.getvalue())
    else:
        sys.stdout.buffer.write(data.getvalue())
    tell(f"{len(rows):,} rows. The bundle's README.md says what each field means.")


def breakdown(
    by: Annotated[
        str,
        typer.Argument(
            metavar="BY",
            help="project, model, client, client-version, session-length, snapshot, or a column of log.groups.",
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
    from census.steps.report import breakdown_table, stored_names

    opened = study_at(study)
    results = opened.report()
    summary.tables([breakdown_table(results, stored_names(opened.path), by, rate or [])])
    then(opened, "census status")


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
    from census.commands.summaries.report import planned
    from frozen.records import encode

    sized = study_at(study).plan(effect, arms=arms, undecided=undecided)
    if as_json:
        return say(encode(sized).decode())
    planned(sized)
    return next_step(f"before the experiment starts, put sessions = {sized.sessions} under [experiment] in study.toml")


_SHOWN_CHARACTERS = 90


def rules(
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON object for each rule, with its whole text.")
    ] = False,
    descriptions: Annotated[
        bool, typer.Option("--descriptions", help="List the passages that only describe, in place of the rules.")
    ] = False,
    study: arg.StudyPath = None,
) -> None:
    """List the written rules of CLAUDE.md, AGENTS.md and rule files.

    These are the rules that `census judge --question rules` asks about. To leave some out, put their names, a heading
    or a file under `rules.exclude` in study.toml.

    Example: census rules
    """
    import dataclasses
    import json

    from frozen.passes import RULES
    from frozen.plain import one_line, printable
    from reports.wording import count

    opened = study_at(study)
    listed = opened.written_rules(descriptions=descriptions)
    for (project, file), group in groupby(listed, key=lambda rule: (rule.project, rule.file)):
        if not as_json:
            say(printable(file if file.startswith(f"{project}/") else f"{file}, in {project}"))
        for rule in group:
            short = one_line(rule.shown, _SHOWN_CHARACTERS)
            line = f"  {rule.name}  {rule.line if rule.current else 'gone':>4}  {short}"
            say(json.dumps(dataclasses.asdict(rule)) if as_json else line)
    if descriptions:
        tell(f"{count(len(listed), 'passage')}, about {count(sum(rule.tokens for rule in listed), 'token')}.")
        return then(opened, "census rules", "lists the rules; rules.include in study.toml adds a passage to them")
    if not listed:
        tell("These sessions had no written rule.")
        return then(opened, "census freeze --evidence --notes CLAUDE.md", "if the client did not store the file")
    gone = sum(not rule.current for rule in listed)
    tell(count(len(listed), "written rule") + (f", counting {gone:,} that the files no longer hold." if gone else "."))
    if opened.state().reported(RULES):
        return then(opened, "census report", "says how often each was followed")
    return then(opened, "census judge --question rules --dry-run", "shows the cost first")
