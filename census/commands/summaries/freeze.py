"""What a freeze found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from census.commands.output import explain, warn
from census.commands.summaries.join import unknown
from frozen.snapshots import findings_of
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.freeze import Frozen


def frozen(freeze: Frozen) -> None:
    summary = freeze.summary
    noun = "prompt" if summary.catalogue else "firing"
    rows = count(sum(freeze.firings.values()), noun)
    explain(f"Froze {rows} as {freeze.name}." if freeze.new else f"These {rows} are frozen already, as {freeze.name}.")
    if freeze.days:
        explain(f"  Days: {freeze.days}")
    for window, number in freeze.firings.items():
        if window != "all" and (window or number):
            explain(f"  {window or 'Outside every window'}: {number:,}")
    files = count(summary.transcripts, "file")
    if summary.catalogue:
        explain(f"  Sessions: {freeze.sessions:,}, from {files}.")
    else:
        if summary.rebuilt:
            explain("  They were rebuilt from the hook's text in the transcripts.")
        explain(f"  Sessions with a transcript: {freeze.sessions_matched:,} of {freeze.sessions:,}, from {files}.")
    unknown(freeze.unknown)
    remarks = {
        "Firings of a hook, stored beside the prompts": summary.hook_firings,
        "Log rows that name no note": summary.log.without_notes,
        "Prompts that stay cut": freeze.cut,
        "Rows that repeat another exactly, and count as firings of their own": freeze.repeats,
        "Rows that are another log's firings without their ids or exact times, and count once": freeze.copies,
        f"{noun.capitalize()}s with evidence": summary.evidence,
        "Rows of fscars' read log": summary.logged_reads,
    }
    for line in (*(f"{what}: {number:,}" for what, number in remarks.items() if number), *findings_of(summary)):
        explain(f"  {line[0].upper()}{line[1:]}.")
    if freeze.unrecognised_file:
        explain(f"  {freeze.unrecognised_file} is in no known format. If it is no transcript, nothing is lost.")
    explain(f"  Ledger head, to commit or post as proof of this moment:\n  {freeze.head}")
    if not summary.transcripts:
        warn("with no transcripts, no open can be counted. Freeze again with --transcripts PATH before they expire.")
