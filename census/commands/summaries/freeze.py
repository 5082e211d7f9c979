"""What a freeze found."""

from __future__ import annotations

from typing import TYPE_CHECKING

from census.commands.output import explain, warn
from census.commands.summaries.join import unknown
from frozen.snapshots import findings_of
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.freeze import Frozen


def frozen(found: Frozen) -> None:
    firings = count(sum(found.firings.values()), "firing")
    explain(
        f"Froze {firings} as {found.name}." if found.new else f"These {firings} are frozen already, as {found.name}."
    )
    if found.days:
        explain(f"  Days: {found.days}")
    for window, number in found.firings.items():
        if window != "all" and (window or number):
            explain(f"  {window or 'Outside every window'}: {number:,}")
    summary = found.summary
    if summary.rebuilt:
        explain("  They were rebuilt from the hook's text in the transcripts.")
    explain(
        f"  Sessions with a transcript: {found.sessions_matched:,} of {found.sessions:,}, from "
        f"{count(summary.transcripts, 'file')}."
    )
    unknown(found.unknown)
    remarks = {
        "Log rows that name no note": summary.log.without_notes,
        "Prompts that stay cut": found.cut,
        "Rows that repeat another exactly, and count as firings of their own": found.repeats,
        "Firings with evidence": summary.evidence,
        "Rows of fscars' read log": summary.logged_reads,
    }
    for line in (*(f"{what}: {number:,}" for what, number in remarks.items() if number), *findings_of(summary)):
        explain(f"  {line[0].upper()}{line[1:]}.")
    explain(f"  Ledger head, to commit or post as proof of this moment:\n  {found.head}")
    if not summary.transcripts:
        warn("with no transcripts, no open can be counted. Freeze again with --transcripts PATH before they expire.")
