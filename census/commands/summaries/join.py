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
        numbers = {
            "became opened": change.newly_opened,
            "became unopened": change.no_longer_opened,
            "became known": change.newly_known,
            "became unknown": change.newly_unknown,
            "changed in which notes were opened": change.other_notes,
            "changed in whether the name was delivered": change.delivery_changed,
        }
        changed = ", ".join(f"{number:,} {words}" for words, number in numbers.items() if number) or "none changed"
        explain(f"  Of the {count(change.compared, 'outcome')} that an earlier version stored, {changed}.")
    if summary.off_clock:
        warn(
            f"the prompts of {count(summary.off_clock, 'firing')} are in the transcripts at another time. Check "
            "`timezone`."
        )
