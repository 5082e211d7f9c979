"""Relevance and the open rates, corrected by the method `stratified Jeffreys` from labels on a whole sample."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL
from frozen.passes import RELEVANCE, Pass
from reports.estimates.estimator import Estimator, described, generator
from reports.estimates.frame import Frame, Judgement, Share, column
from reports.estimates.ids import CONTROL, RATIO, RIGHT, RIGHT_NOTE
from reports.results import Agreement, Basis, Correction, Estimate, Obstacle
from reports.stats import correction as stats
from reports.stats.counts import Bools
from reports.stats.interval import Interval, undefined

MOST_SKIPPED = 0.10


@dataclass(frozen=True)
class _Usable:
    rater: Pass
    judgement: Judgement
    rows: Bools
    obstacle: Obstacle | None
    skipped: int = 0
    unused: int = 0


def _usable(frame: Frame, rater: Pass) -> _Usable:
    """The rater's labels on the largest drawn sample that they all but cover."""
    judgement = Judgement(frame, rater)
    judge = frame.judgement.source
    if judge and rater.definition.question != judge.definition.question:
        return _Usable(rater, judgement, ~frame.every, "other_wording")
    answered = (judgement.yes | judgement.no) & frame.human
    if np.array_equal(answered, frame.human):
        return _Usable(rater, judgement, answered, None)
    counted = {row.id for row, human in zip(frame.rows, frame.human, strict=True) if human}
    labelled = {row.id for row, yes in zip(frame.rows, answered, strict=True) if yes}
    usable: set[str] = set()
    drawn: set[str] = set()
    for draw in (draw for draw in frame.data.draws if draw.question == RELEVANCE):
        drawn |= counted.intersection(draw.sample)
        for asked in (counted.intersection(draw.sample[:size]) for size in draw.sizes):
            if len(asked - labelled) <= MOST_SKIPPED * len(asked):
                usable |= asked & labelled
    rows = column(row.id in usable for row in frame.rows)
    if usable:
        return _Usable(rater, judgement, rows, None)
    obstacle: Obstacle = "not_sampled" if len(labelled - drawn) > len(labelled & drawn) else "skipped"
    return _Usable(rater, judgement, rows, obstacle, len(drawn - labelled), len(labelled))


class Corrections:
    def __init__(self, frame: Frame, estimator: Estimator) -> None:
        self._frame, self._estimator = frame, estimator
        self.estimates: list[Estimate] = []
        self.summary: Correction | None = None
        self._judge = frame.judgement.source
        people = (
            candidate for candidate in frame.data.passes if candidate.definition.by != "model" and candidate.verdicts
        )
        candidates = [
            _usable(frame, candidate) for candidate in people if candidate.definition.question.name == RELEVANCE
        ]
        if self._judge is None or self._judge.definition.by != "model" or not candidates:
            return
        # The first rater whose labels can serve, so that nobody shops for one. Raters are never merged.
        self._labels = labels = next((candidate for candidate in candidates if not candidate.obstacle), candidates[0])
        rater = labels.rater
        self.summary = Correction(rater=rater.name, by=rater.definition.by, labels=int(labels.rows.sum()))
        if labels.obstacle:
            self.summary = replace(
                self.summary, blocked_by=labels.obstacle, skipped=labels.skipped, unused=labels.unused
            )
            return
        self._draw = frame.draw_of_rows(RELEVANCE)
        self._thinnest: dict[str, int] = {}
        self.estimates = [estimate for window in frame.windows for estimate in self._in_window(window)]
        wanted, judgement = frame.design.half_width, frame.judgement
        self.summary = replace(
            self.summary,
            half_width=wanted,
            more_labels=stats.labels_for_width(self._labelled(judgement, self._judged(judgement, ALL)), wanted),
            thinnest=self._thinnest,
            needed=stats.ENOUGH_LABELS,
        )

    def _judged(self, judgement: Judgement, window: str) -> Bools:
        return self._frame.windows[window] & self._frame.human & (judgement.yes | judgement.no)

    def _labelled(self, judgement: Judgement, rows: Bools) -> stats.Labelled:
        frame, labels = self._frame, self._labels
        label = np.where(labels.rows, labels.judgement.yes, -1).astype(np.int8)
        # Rows in no pool yet form a draw of their own, with no labels, which blocks the estimate as it should.
        return stats.Labelled(frame.session[rows], self._draw[rows], judgement.yes[rows], label[rows])

    def _estimate(self, name: str, window: str, interval: Interval, share: Share, source: Pass | None) -> Estimate:
        """Its k and n are those of the labels that it rests on."""
        counts = self._frame.count(share.within(self._labels.rows))
        self._estimator.remember(name, window, (counts,), lambda _: interval)
        basis: Basis = "corrected" if name.endswith("_corrected") else "judged"
        interval = interval if counts.total else undefined("no labels")
        made = described(name, window, interval, counts.hits, counts.total, source, basis)
        return replace(made, sessions=counts.clusters, rests_on=self._labels.rater.name)

    def _in_window(self, window: str) -> Iterator[Estimate]:
        frame, person, rater = self._frame, self._labels.judgement, self._labels.rater
        judgement, seed = frame.judgement_in(window), frame.design.seed
        rows = self._judged(judgement, window)
        labelled, relevant = self._labelled(judgement, rows), Share(person.yes, rows, ~rows)
        corrected = stats.corrected_rate(labelled, generator(seed, "correction"))
        yield self._estimate("relevant_corrected", window, corrected, relevant, rater)
        alone = stats.person_rate(labelled)
        yield self._estimate("relevant_person", window, alone, relevant, rater)

        rows = rows & frame.known & ~frame.undelivered
        if not rows.any():
            return
        labelled, opened = self._labelled(judgement, rows), frame.opened
        self._thinnest[window] = stats.fewest_labels(labelled, opened[rows])
        if self._thinnest[window] < stats.ENOUGH_LABELS and np.any(labelled.label < 0):
            return
        right, control, ratio = stats.corrected_conditionals(labelled, opened[rows], generator(seed, "correction"))
        yes, no = Share(opened, rows & person.yes, ~rows), Share(opened, rows & person.no, ~rows)
        yield self._estimate(f"{RIGHT}_corrected", window, right, yes, rater)
        pairs = list(zip(person.chosen, frame.outcomes, strict=True))
        if not column(notes is None for notes, _ in pairs)[rows & person.yes & self._labels.rows].any():
            hit = column(notes and set(notes).intersection(outcome.opened) for notes, outcome in pairs)
            share = stats.corrected_share(labelled, opened[rows], hit[rows], generator(seed, "correction"))
            yield self._estimate(f"{RIGHT_NOTE}_corrected", window, share, Share(hit, yes.counted, ~rows), rater)
        yield self._estimate(f"{CONTROL}_corrected", window, control, no, rater)
        yield replace(self._estimate(f"{RATIO}_corrected", window, ratio, yes, rater), scale="ratio")

    def weighted(self, agreement: Agreement) -> Agreement:
        """Where the sample has several draws, precision and recall weigh each by the rows that it stands for."""
        if not (
            self.estimates and self._judge and agreement.precision and agreement.recall and agreement.weighted_kappa
        ):
            return agreement
        if {agreement.a, agreement.b} != {self._judge.name, self._labels.rater.name}:
            return agreement
        judgement = self._frame.judgement
        interval = stats.accuracy(self._labelled(judgement, self._judged(judgement, ALL)))
        precision, recall = (
            plain
            if new.value is None
            else replace(plain, value=new.value, low=new.low, high=new.high, method=f"weighted {new.method}")
            for plain, new in zip((agreement.precision, agreement.recall), interval, strict=True)
        )
        return replace(agreement, precision=precision, recall=recall)
