"""How far a rater has come."""

from __future__ import annotations

from typing import TYPE_CHECKING

from census.commands.output import explain

if TYPE_CHECKING:
    from census.steps.labels import Labels


def labels(found: Labels) -> None:
    explain(
        f"{found.name}: {found.labelled:,} of the {found.sample:,} sampled rows are labelled, and {found.unsure:,} "
        "unsure."
    )
    if found.outside:
        explain(f"  Labels on rows outside the sample: {found.outside:,}.")
