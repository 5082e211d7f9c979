"""A bundle's rows, for a reviewer who has nothing else. They hold no text, and notes and sessions go by number."""

from pathlib import Path

import polars as pl

from census.verifying.verify import verified_dataset
from frozen.design import ALL
from reports.estimates.tables import Tables
from reports.selection import Condition

_OF_THE_ROW = ("session", "week", "machine", "delivered", "unanswered", "relevant", "arm")
_OF_ITS_NOTES = {
    "relevant_notes": "relevant",
    "opened_notes": "opened",
    "seen_notes": "seen",
    "missed_notes": "relevant and not seen",
    "set_aside_notes": "set_aside",
    "departed_notes": "departed",
}
_OF_ITS_RULES = {"followed_rules": "in_force and followed", "broken_rules": "in_force and not followed"}


def bundle_rows(path: Path, where: str, window: str | None) -> pl.DataFrame:
    """The rows that the report counts, by the very tables on which it counts. The bundle is verified first."""
    Condition(where)
    tables = Tables(verified_dataset(path))
    view = tables.view()
    rows = view.rows.select(
        pl.Series("id", [row.id for row in tables.stored]),
        pl.Series("window", [row.window for row in tables.stored]),
        *_OF_THE_ROW,
        "row",
        outcome_known="opened_known",
    ).filter(view.of_rows(where))
    for kind, columns in (("note", _OF_ITS_NOTES), ("rule", _OF_ITS_RULES)):
        for name, condition in columns.items():
            numbers = view.pairs_where(condition).drop_nulls(kind).group_by("row").agg(pl.col(kind).sort().alias(name))
            rows = rows.join(numbers, on="row", how="left", maintain_order="left").with_columns(
                pl.col(name).fill_null([])
            )
    return (rows if window in (None, ALL) else rows.filter(window=window)).drop("row")
