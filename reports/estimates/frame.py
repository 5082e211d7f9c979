"""The counted rows of a dataset, as columns."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.design import ALL
from frozen.errors import Stopped
from frozen.outcomes import OUTCOMES
from frozen.passes import NO, RELEVANCE, YES, Pass, Verdict, reported_pass
from reports.stats.counts import Bools

UNEVEN_CUT = 0.05
"""Windows whose shares of cut prompts differ by more than this could be told apart by the judge."""


def column(values: Iterable[object]) -> Bools:
    return np.fromiter(map(bool, values), np.bool_)


@dataclass(frozen=True)
class Share:
    """Which rows a rate counts, which of them are hits, and which are missing from it."""

    hit: Bools
    counted: Bools
    missing: Bools

    def within(self, rows: Bools) -> "Share":
        return Share(self.hit & rows, self.counted & rows, self.missing & rows)


class Judgement:
    """One pass's verdicts on relevance, or none at all."""

    def __init__(self, frame: "Frame", source: Pass | None, note: str = "") -> None:
        self.source, self.note = source, note
        self.verdicts = frame.verdicts(source)
        self.yes = column(verdict and verdict.answer == YES for verdict in self.verdicts)
        self.no = column(verdict and verdict.answer == NO for verdict in self.verdicts)
        self.chosen = [verdict.notes if verdict else None for verdict in self.verdicts]


class Frame:
    def __init__(self, data: Dataset) -> None:
        self.data, self.design = data, data.design
        self.rows = [row for row in data.rows if row.window is not None]
        try:
            self.outcomes = [data.outcomes[row.id] for row in self.rows]
        except KeyError:
            raise Stopped(f"{OUTCOMES} lacks a row that the report counts. Run: census join") from None
        self.session = np.fromiter((row.session for row in self.rows), np.int64)
        self.sessions = int(self.session.max(initial=-1)) + 1
        self.every = np.ones(len(self.rows), np.bool_)
        self.human = column(not row.machine for row in self.rows)
        self.undelivered = column(outcome.delivered is False for outcome in self.outcomes)
        self.known = column(outcome.unknown is None for outcome in self.outcomes)
        self.windows = {
            name: self.every if name == ALL else column(row.window == name for row in self.rows)
            for name in self.design.window_names
        }

    def reported(self, question: str) -> Pass | None:
        return reported_pass(self.data.passes, question, self.design.reported_passes.get(question))

    def verdicts(self, source: Pass | None) -> list[Verdict | None]:
        if source is None:
            return [None] * len(self.rows)
        question = source.definition.question.name
        return [source.verdict(row.id, row.seals.get(question)) for row in self.rows]

    @cached_property
    def judgement(self) -> Judgement:
        return Judgement(self, self.reported(RELEVANCE))

    @cached_property
    def unevenly_cut(self) -> bool:
        cut = column(row.cut for row in self.rows)
        groups = (rows & self.human for name, rows in self.windows.items() if name != ALL)
        shares = [cut[rows].mean() for rows in groups if rows.any()]
        return any(abs(a - b) > UNEVEN_CUT for a, b in combinations(shares, 2))

    @cached_property
    def pooled(self) -> Judgement:
        """The verdicts that may be pooled or compared across windows."""
        source = self.judgement.source
        if source is None or source.definition.cut_alike or not self.unevenly_cut:
            return self.judgement
        wanted = replace(source.definition, cut_alike=True)
        if alike := next((one for one in self.data.passes if one.definition == wanted), None):
            return Judgement(self, alike, "From the pass that cut every prompt alike.")
        return Judgement(self, None, "Withheld: one window's prompts are cut and another's are whole.")

    def judgement_in(self, window: str) -> Judgement:
        return self.pooled if window == ALL else self.judgement

    @cached_property
    def draw(self) -> np.typing.NDArray[np.int64]:
        """For each row, the number of the draw on relevance whose pool holds it, or -1."""
        draws = [draw for draw in self.data.draws if draw.question == RELEVANCE]
        numbers = {row: number for number, draw in enumerate(draws) for row in draw.pool}
        return np.fromiter((numbers.get(row.id, -1) for row in self.rows), np.int64)
