"""Corrected rates on real judges' errors. Each session takes one query, and draws its rows from that query's."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.coverage.corrections import OPENED_IF_RELEVANT, Rated, labelled, opens
from benchmarks.coverage.studies import SEED, Sessions, heading, holds, line, scaled
from frozen.design import ALL
from reports import measures
from reports.estimates.judge_checks import labels_only
from reports.results import Estimate
from reports.stats.counts import Bools, Ints

SESSIONS, STUDIES, LABELS = 120, 960, (20, 60, 120, 300)
_ANSWERS = {"0": False, "1": True}


@dataclass(frozen=True)
class Verdicts:
    queries: list[Ints]
    """The rows of each query."""
    person: Bools
    judges: list[Bools]


def read(path: Path) -> Verdicts:
    """A CSV file with the columns `query` and `person`, and one for each judge. An answer is 0 or 1."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        names, *rows = [[cell.strip() for cell in row] for row in csv.reader(file) if any(row)] or [[]]
    if not {"query", "person"} < set(names) or not rows or any(len(row) != len(names) for row in rows):
        raise ValueError("it needs the columns query and person, at least one more for a judge, and whole rows")
    columns = dict(zip(names, zip(*rows, strict=True), strict=True))
    query = np.array(columns.pop("query"))
    if bad := [name for name, cells in columns.items() if not set(cells) <= _ANSWERS.keys()]:
        raise ValueError(f"the column '{bad[0]}' holds something other than 0 and 1")
    answers = {name: np.array([_ANSWERS[cell] for cell in cells]) for name, cells in columns.items()}
    queries = [np.flatnonzero(query == name) for name in np.unique(query)]
    return Verdicts(queries, answers.pop("person"), list(answers.values()))


def _study(verdicts: Verdicts, judge: Bools, labels: int, rng: np.random.Generator) -> Iterator[tuple[str, Estimate]]:
    sessions = Sessions.drawn(SESSIONS, 0.1, rng)
    queries = (verdicts.queries[at] for at in rng.integers(len(verdicts.queries), size=SESSIONS))
    sizes = np.bincount(sessions.of_row)
    rows = np.concatenate([rng.choice(query, size) for query, size in zip(queries, sizes, strict=True)])
    truth = verdicts.person[rows]
    rated = Rated(labelled(sessions, truth, judge[rows], opens(sessions, truth), labels))
    for name in ("relevant", measures.RIGHT):
        measure = measures.measure(name)
        yield f"{name} judged", rated.measurer.judged(measure, ALL, rated.every)
        yield f"{name} alone", labels_only(rated.measurer, measure, ALL, rated.every)
        yield f"{name} corrected", rated.corrected(name)


def _cell(estimates: list[Estimate], truth: float) -> str:
    given = [estimate for estimate in estimates if estimate.low is not None]
    width = np.mean([estimate.high - estimate.low for estimate in given])
    return f"{100 * np.mean([holds(estimate, truth) for estimate in given]):.1f} / {100 * width:.1f}"


def table(verdicts: Verdicts, effort: float) -> Iterator[str]:
    relevant = float(np.mean([verdicts.person[rows].mean() for rows in verdicts.queries]))
    rates = (("Relevant", "relevant", relevant), ("Opened, of relevant", measures.RIGHT, OPENED_IF_RELEVANT))
    yield heading("Rate", "Labels", "The judge alone", "The labels alone", "Corrected")
    for labels in LABELS:
        rng, estimates = np.random.default_rng([SEED, labels]), defaultdict(list)
        for judge in islice(cycle(verdicts.judges), scaled(STUDIES, effort)):
            for name, estimate in _study(verdicts, judge, labels, rng):
                estimates[name].append(estimate)
        for title, name, truth in rates:
            ways = (estimates[f"{name} {way}"] for way in ("judged", "alone", "corrected"))
            yield line(title, labels, *(_cell(way, truth) for way in ways))
