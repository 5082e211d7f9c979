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


def joined(found: Joined) -> None:
    explain(f"A named note was opened after {count(found.opened, 'firing')}, and none after {found.unopened:,}.")
    unknown(found.unknown)
    if found.undelivered:
        explain(f"  Not delivered, and so left out of the read rates: {found.undelivered:,}.")
    if found.off_clock:
        warn(
            f"the prompts of {count(found.off_clock, 'firing')} are in the transcripts at another time. Check "
            "`timezone`."
        )
