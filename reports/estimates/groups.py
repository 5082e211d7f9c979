"""Every rate, broken down by each way of grouping the rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from typing import TYPE_CHECKING

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL, SESSION_LENGTH
from reports.estimates.estimator import Estimator, described
from reports.estimates.frame import Frame
from reports.estimates.measures import Measure, Measurer
from reports.results.estimate import Estimate
from reports.results.groups import MOST_GROUPS, NOT_KNOWN, OTHERS, SESSION_LENGTHS, Breakdown, Group
from reports.stats import rates
from reports.stats.counts import Counts, Ints

if TYPE_CHECKING:
    import polars as pl

MAIN_RATES = ("relevant", "relevant_opened_any", "relevant_seen", "needed", "needed_seen", "rule_followed")
"""These are broken down within each window too, since a difference between windows may be one between groups."""


def breakdowns(measurer: Measurer, measures: Sequence[Measure]) -> list[Breakdown]:
    """A grouping with only one group among the human prompts is left out."""
    # An estimator of its own, so that no group's rate is taken for the one that a claim is about.
    frame, measurer = measurer.frame, copy(measurer)
    measurer.estimator = Estimator(frame)
    main = [measure.id for measure in measures if measure.id in MAIN_RATES]
    return [
        Breakdown(by=by, main=main, groups=list(_groups(measurer, measures, numbers)))
        for by, numbers in _groupings(frame)
        if len(np.unique(numbers[frame.human & (numbers != NOT_KNOWN)])) > 1
    ]


def _groupings(frame: Frame) -> Iterator[tuple[str, Ints]]:
    """Each grouping's name, and each row's group in it."""
    for by in sorted({by for row in frame.rows for by in row.groups}):
        numbers = np.fromiter((row.groups.get(by, NOT_KNOWN) for row in frame.rows), np.int32)
        known, sizes = np.unique(numbers[numbers != NOT_KNOWN], return_counts=True)
        smaller = known[np.argsort(-sizes, kind="stable")[MOST_GROUPS:]]
        yield by, np.where(np.isin(numbers, smaller), OTHERS, numbers)
    lengths = np.bincount(frame.session, frame.human, frame.sessions)[frame.session]
    yield SESSION_LENGTH, np.searchsorted(SESSION_LENGTHS, np.maximum(lengths, 1), side="right") - 1


def _groups(measurer: Measurer, measures: Sequence[Measure], numbers: Ints) -> Iterator[Group]:
    import polars as pl

    frame = measurer.frame
    rows = pl.DataFrame({"group": numbers, "session": frame.session})
    estimates: dict[int, list[Estimate]] = {}
    for measure in measures:
        for window in frame.windows if measure.id in MAIN_RATES else (ALL,):
            for group, estimate in _rates(measurer, measure, window, rows):
                estimates.setdefault(group, []).append(estimate)
                if measure.id in MAIN_RATES and measurer.corrects(measure):
                    corrected = measurer.corrected(measure, window, frame.windows[window] & (numbers == group))
                    estimates[group] += [corrected] if corrected.value is not None else []
    sizes = rows.filter(frame.human).group_by("group").agg(pl.len(), pl.col("session").n_unique())
    for group, size, sessions in sorted(sizes.rows(), key=lambda row: (row[0] < 0, abs(row[0]))):
        yield Group(group=group, rows=size, sessions=sessions, estimates=estimates.get(group, []))


def _rates(measurer: Measurer, measure: Measure, window: str, rows: pl.DataFrame) -> Iterator[tuple[int, Estimate]]:
    """The rate in each group that it counts any row of. A session is a cluster within each group that it touches."""
    import polars as pl

    frame = measurer.frame
    judgement = measurer.judgement(measure, window)
    share = measurer.share(measure, judgement).within(frame.windows[window])
    by_row, source = share.by_row(frame.every), judgement.source if measure.question else None
    by_session = (
        rows.with_columns(k=by_row.k, n=by_row.n, missing=share.missing.astype(np.int64))
        .group_by("group", "session")
        .sum()
        .sort("group", "session")
    )
    by_group = by_session.group_by("group", maintain_order=True).agg("k", "n", pl.col("missing").sum())
    for group, hits, counted, missing in by_group.iter_rows():
        counts = Counts(np.array(hits), np.array(counted))
        if counts.total:
            estimate = described(
                measure.id, window, rates.rate(counts), counts.hits, counts.total, source, measure.basis
            )
            estimate = replace(estimate, missing=missing, sessions=counts.clusters)
            yield group, measurer.qualified(estimate, measure, judgement)
