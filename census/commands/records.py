"""`census sessions` and `census month`. Neither needs a study."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from census.commands.arguments import Project, Transcripts


def sessions(
    transcripts: Transcripts = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print whole records as JSON Lines.")] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep the records and opens in the project's .census.")] = False,
    sensitive: Annotated[
        list[str] | None, typer.Option(metavar="REGEX", help="A session that touched such a path keeps no samples.")
    ] = None,
    project: Project = None,
) -> None:
    """List the session records that the hooks kept, or make records from transcripts.

    Example: census sessions --transcripts claude --json
    """
    from census.commands.output import next_step, say, tell, warn
    from census.hooks.install import project_data
    from census.hooks.records import find_records
    from frozen.records import encode_lines

    hook_data = project_data(project)
    listed = find_records(hook_data, transcripts or (), sensitive=sensitive or (), save=save)
    if as_json:
        sys.stdout.buffer.write(encode_lines(listed.records))
        sys.stdout.buffer.flush()
    else:
        say(f"{'Date':<10}  {'Session':<36}  Prompts  Replies    Tools   Errors  Output tokens")
        for record in listed.records:
            counts = record.counts
            numbers = (counts.user_prompts, counts.assistant_turns, counts.tool_calls, counts.errors)
            cells = "".join(f"{number:>9,}" for number in numbers)
            say(f"{record.date}  {record.session_id:<36}{cells}{record.tokens.output:>15,}")
    for warning in listed.warnings:
        warn(warning)
    if save:
        tell(f"Saved {listed.saved} of {len(listed.records)} record(s). Any others are saved already or still open.")
    unsaved = transcripts and not save
    next_step(
        "add --save to keep these, or run `census month` with the same --transcripts." if unsaved else "census month"
    )


def month(
    which: Annotated[str | None, typer.Argument(metavar="[YYYY-MM]", help="By default, the latest recorded.")] = None,
    transcripts: Transcripts = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, not Markdown.")] = False,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Where to write; by default .census/months.")] = None,
    propose: Annotated[bool, typer.Option("--propose", help="Have a model draft proposals from the signals.")] = False,
    judge: Annotated[
        str | None,
        typer.Option(metavar="SPEC", help="For --propose: a judge that writes, such as claude-cli:sonnet."),
    ] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="The address of the judge's server.")] = None,
    project: Project = None,
) -> None:
    """Sum up a month of session records: totals, models, areas of work, hook rules and friction.

    Example: census month 2026-05 --propose --judge claude-cli:sonnet
    """
    from census.commands.output import next_step, say, tell, warn
    from census.hooks.install import project_data
    from census.hooks.month import draft_proposals, file_report, month_page, open_drafter, proposals_page, read_month
    from frozen.errors import InputError
    from frozen.records import encode

    if (judge or base_url) and not propose:
        raise InputError("--judge and --base-url are for --propose. Add it, or leave them out.")
    drafter = open_drafter(judge, base_url) if propose else None
    hook_data = project_data(project)
    summary, warnings = read_month(hook_data, which, transcripts or ())
    for warning in warnings:
        warn(warning)
    pages = [month_page(summary)]
    written = [file_report(hook_data, out, summary.month, summary, pages[0])]
    document: object = summary
    if drafter:
        # The judge's other remarks are about prompts, and none is sent here.
        for remark in drafter.prepare():
            if remark.startswith("Warning"):
                tell(remark)
        tell(f"Sending counts and the names of hook rules, models and top-level folders to {drafter.name}.")
        drafted = draft_proposals(summary, drafter)
        pages.append(proposals_page(drafted))
        written.append(file_report(hook_data, out, f"{summary.month}-proposals", drafted, pages[1]))
        document = {"summary": summary, "proposals": drafted}
    # ASCII, because the terminal's escapes for odd characters are not JSON's.
    say(json.dumps(json.loads(encode(document)), indent=1) if as_json else "\n".join(pages).rstrip())
    for path in filter(None, written):
        tell(f"Wrote {path}, and the same as JSON beside it.")
    next_step(
        "decide which proposals to act on." if drafter else f"census month {summary.month} --propose --judge SPEC"
    )
