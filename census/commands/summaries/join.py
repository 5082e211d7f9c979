"""What a join found."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from census.commands.output import explain, warn
from frozen.outcomes import UNKNOWN_BECAUSE, Unknown
from reports.text.wording import count

if TYPE_CHECKING:
    from census.steps.join import Joined


def unknown(reasons: Mapping[Unknown, int]) -> None:
    for reason, number in reasons.items():
        explain(f"  Outcome unknown for {number:,}: {UNKNOWN_BECAUSE[reason]}.")


def joined(summary: Joined) -> None:
    explain(f"A note was opened after {count(summary.opened, 'row')}, and none after {summary.unopened:,}.")
    if summary.seen_unopened:
        explain(f"  Of those {summary.unopened:,}, the model had a note's text anyway in {summary.seen_unopened:,}.")
    if summary.seen_unknown:
        explain(
            f"  What the model had seen is unknown for {summary.seen_unknown:,}, as an earlier version froze their "
            "transcripts. Freeze them again to add it."
        )
    unknown(summary.unknown)
    if summary.undelivered:
        explain(f"  Not delivered, and so left out of the read rates: {summary.undelivered:,}.")
    if change := summary.change:
        explain(
            f"  Against the {count(change.compared, 'outcome')} that an earlier version stored: "
            f"{change.newly_opened:,} became opened, {change.no_longer_opened:,} unopened, "
            f"{change.newly_known:,} known and {change.newly_unknown:,} unknown."
        )
    if summary.off_clock:
        warn(
            f"the prompts of {count(summary.off_clock, 'firing')} are in the transcripts at another time. Check "
            "`timezone`."
        )
