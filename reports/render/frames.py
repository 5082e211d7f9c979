"""The estimates as a polars frame."""

import polars as pl

from reports.results import Results

_COLUMNS = {
    **dict.fromkeys(("id", "window", "scale", "basis"), pl.String),
    **dict.fromkeys(("k", "n", "missing", "sessions"), pl.Int64),
    **dict.fromkeys(("value", "low", "high"), pl.Float64),
    **dict.fromkeys(("method", "rests_on"), pl.String),
    "screening": pl.Boolean,
}


def estimates_frame(results: Results) -> pl.DataFrame:
    """A difference between windows has the window `LATER - EARLIER`."""
    estimates = [*results.estimates, *results.differences]
    return pl.DataFrame({name: [getattr(estimate, name) for estimate in estimates] for name in _COLUMNS}, _COLUMNS)
