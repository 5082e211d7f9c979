"""The counted rows of a dataset, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from msgspec.structs import replace

from frozen.dataset import Dataset
from frozen.design import ALL
from frozen.errors import Stopped
from frozen.outcomes import OUTCOMES
from frozen.passes import NO, RELEVANCE, UNSURE, YES, Pass, Verdict, reported_pass
from reports.results import Remark
from reports.stats.counts import Bools, Counts, Ints

UNEVEN_CUT = 0.05
"""Windows whose shares of cut prompts differ by more than this could be told apart by the judge."""

Positions = Sequence[Sequence[int] | None]
"""For each row, some of its notes by position, or None where they are not known."""


def column(values: Iterable[object]) -> Bools:
    return np.fromiter(map(bool, values), np.bool_)


def overlap(first: Positions, second: Positions, rows: Bools) -> Bools:
    """Which of `rows` have a note in both lists."""
    both, places = np.zeros(len(rows), np.bool_), np.flatnonzero(rows).tolist()
    both[places] = [not set(first[at] or ()).isdisjoint(second[at] or ()) for at in places]
    return both


@dataclass(frozen=True, eq=False)
class Share:
    """What each row adds to a rate: to its hits, to its count, and to what is missing from that count.

    The columns hold booleans for a rate over rows, and integers for a rate over pairs of a row and a note. A hit
    on a row that is not counted is ignored.
    """

    hit: Bools | Ints
    counted: Bools | Ints
    missing: Bools | Ints

    def within(self, rows: Bools) -> "Share":
        return Share(self.hit * rows, self.counted * rows, self.missing * rows)

    def by_row(self, rows: Bools) -> Counts:
        counted = self.counted[rows].astype(np.int64)
        return Counts(self.hit[rows].astype(np.int64) * (counted > 0), counted)


class Judgement:
    """One pass's verdict on each counted row, or none at all."""

    def __init__(self, frame: "Frame", source: Pass | None, remark: Remark | None = None) -> None:
        self.source = source
        self.remarks: list[Remark] = [remark] if remark else []
        self.verdicts = frame.verdicts(source)
        codes: dict[str | None, int] = {None: 0}
        answers = (codes.setdefault(verdict.answer if verdict else None, len(codes)) for verdict in self.verdicts)
        self.answer: Ints = np.fromiter(answers, np.int16)
        """Each row's answer as a code, which is 0 where it has none."""
        self._codes = codes
        self.yes, self.no = self.says(YES), self.says(NO)
        self.answered: Bools = (self.answer > 0) & ~self.says(UNSURE)
        self.chosen: Positions = [verdict.notes if verdict else None for verdict in self.verdicts]

    def says(self, *answers: str) -> Bools:
        return np.isin(self.answer, [self._codes[answer] for answer in answers if answer in self._codes])

    @cached_property
    def says_which(self) -> Bools:
        """An imported label can say yes without saying which note."""
        return column(notes is not None for notes in self.chosen)


class Frame:
    def __init__(self, data: Dataset) -> None:
        self.data, self.design = data, data.design
        self.rows = [row for row in data.rows if row.window is not None]
        try:
            self.outcomes = [data.outcomes[row.id] for row in self.rows]
        except KeyError:
            raise Stopped(f"{OUTCOMES} lacks a row that the report counts. Run: census join") from None
        self.snapshots = [snapshot for snapshot in data.snapshots if snapshot.name not in self.design.exclude]
        self.catalogue = any(snapshot.summary.catalogue for snapshot in self.snapshots)
        self.session = np.fromiter((row.session for row in self.rows), np.int64)
        self.sessions = int(self.session.max(initial=-1)) + 1
        self.every = np.ones(len(self.rows), np.bool_)
        self.human = column(not row.machine for row in self.rows)
        self.holdout = column(row.assignment and row.assignment.arm == "holdout" for row in self.rows)
        self.arrived = column(outcome.delivered for outcome in self.outcomes)
        self.undelivered = column(outcome.delivered is False for outcome in self.outcomes)
        self.known = column(outcome.unknown is None for outcome in self.outcomes)
        self.opened = column(outcome.opened for outcome in self.outcomes)
        self.seen_notes: Positions = [outcome.seen for outcome in self.outcomes]
        self.seen_known = self.known & column(notes is not None for notes in self.seen_notes)
        self.seen = column(self.seen_notes)
        self.windows = {
            name: self.every if name == ALL else column(row.window == name for row in self.rows)
            for name in self.design.window_names
        }
        self.named_windows = [name for name in self.windows if name != ALL]
        self._judgements: dict[str, Judgement] = {}

    def count(self, share: Share) -> Counts:
        """A share's hits and rows in each session."""
        rows = share.counted.astype(np.bool_, copy=False)
        session, by_row = self.session[rows], share.by_row(rows)
        return Counts(*(np.bincount(session, part, self.sessions).astype(np.int64) for part in (by_row.k, by_row.n)))

    def sessions_in(self, rows: Bools) -> int:
        return int(np.count_nonzero(np.bincount(self.session[rows])))

    def reported(self, question: str) -> Pass | None:
        return reported_pass(self.data.passes, question, self.design.reported_passes.get(question))

    def verdicts(self, source: Pass | None) -> list[Verdict | None]:
        if source is None:
            return [None] * len(self.rows)
        question = source.definition.question.name
        return [source.verdict(row.id, row.seals.get(question)) for row in self.rows]

    def judgement_on(self, question: str) -> Judgement:
        """The verdicts of the pass that is reported for this question."""
        if question not in self._judgements:
            self._judgements[question] = Judgement(self, self.reported(question))
        return self._judgements[question]

    @property
    def judgement(self) -> Judgement:
        """The reported verdicts on relevance."""
        return self.judgement_on(RELEVANCE)

    @cached_property
    def withheld(self) -> Bools:
        """The rows that have no verdict on relevance because they are sensitive and the judge is remote."""
        source = self.judgement.source
        remote = source is not None and source.definition.remote
        return ~self.judgement.answered & column(remote and row.sensitive for row in self.rows)

    @cached_property
    def unevenly_cut(self) -> bool:
        cut = column(row.cut for row in self.rows)
        groups = (self.windows[name] & self.human for name in self.named_windows)
        shares = [cut[rows].mean() for rows in groups if rows.any()]
        return any(abs(a - b) > UNEVEN_CUT for a, b in combinations(shares, 2))

    @cached_property
    def pooled(self) -> Judgement:
        """The verdicts on relevance that may be pooled or compared across windows."""
        source = self.judgement.source
        if source is None or source.definition.cut_alike or not self.unevenly_cut:
            return self.judgement
        wanted = replace(source.definition, cut_alike=True)
        if alike := next((pass_ for pass_ in self.data.passes if pass_.definition == wanted), None):
            return Judgement(self, alike, "cut_alike")
        return Judgement(self, None, "uneven_cut")

    def judgement_in(self, window: str, question: str = RELEVANCE) -> Judgement:
        """The verdicts for one named window. Any other `window`, such as `all`, a pair or a week, may span several."""
        if question != RELEVANCE:
            return self.judgement_on(question)
        return self.judgement if window in self.named_windows else self.pooled

    @cached_property
    def weeks(self) -> tuple[list[str], Ints]:
        """The Mondays of the weeks that have rows, in order, and each row's place among them."""
        mondays = sorted({row.week for row in self.rows})
        places = {monday: place for place, monday in enumerate(mondays)}
        return mondays, np.fromiter((places[row.week] for row in self.rows), np.int32)

    @cached_property
    def frozen_at(self) -> Ints:
        """For each row, the place in the ledger of the first freeze that holds it."""
        places: dict[str, int] = {}
        for snapshot in reversed(self.data.snapshots):
            places.update(dict.fromkeys(snapshot.ids(), self.data.entries.index(snapshot.entry)))
        return np.fromiter((places.get(row.id, 0) for row in self.rows), np.int32)

    def draw_of_rows(self, question: str) -> Ints:
        """For each row, the number of the draw on this question whose pool holds it, or -1."""
        draws = [draw for draw in self.data.draws if draw.question == question]
        numbers = {row: number for number, draw in enumerate(draws) for row in draw.pool}
        return np.fromiter((numbers.get(row.id, -1) for row in self.rows), np.int64)
