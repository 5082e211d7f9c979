"""A rate is defined once, as a `Measure`. This gives it by window and by week, corrected, and between windows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from frozen.passes import RELEVANCE
from reports.estimates.estimator import Estimator, described
from reports.estimates.frame import Frame, Judgement, Share
from reports.estimates.ids import compared, difference
from reports.estimates.labels import CorrectingLabels
from reports.results import Basis, Estimate, corrected_id
from reports.stats import pseudo_outcomes
from reports.stats.counts import Bools, Counts
from reports.stats.interval import FEW_LABELS, LEVEL, Interval, undefined
from reports.stats.pseudo_outcomes import Checked, Corrected


@dataclass(frozen=True, eq=False)
class Measure:
    id: str
    share: Callable[[Judgement], Share]
    """Called with the judge's verdicts and, for a corrected rate, again with a person's labels."""
    question: str | None = RELEVANCE
    """The question whose verdicts `share` is given. None for a rate that code counts, which ignores them."""
    among: Bools | None = None
    """The rows that some verdict could bring into the count. By default, every human prompt."""
    possible: Bools | None = None
    """The rows that some verdict could make a hit, such as those in which anything was opened. By default, all."""
    correct: bool = True
    """Whether a corrected rate is given beside the judged one."""
    resample: bool = True
    """Whether the bootstrap interval is given too. It is the slowest part of an estimate."""

    @property
    def basis(self) -> Basis:
        return "judged" if self.question else "counted"


MeasureOnRows = tuple[Measure, Bools]
"""A measure on some of the rows."""


class Measurer:
    def __init__(self, frame: Frame, estimator: Estimator, labels: Mapping[str, CorrectingLabels]) -> None:
        self.frame, self.estimator = frame, estimator
        self._labels = {question: usable for question, usable in labels.items() if not usable.obstacle}
        # Weakly, so that the columns of a measure that is done with are freed.
        self._shares: WeakKeyDictionary[Measure, dict[Judgement, Share]] = WeakKeyDictionary()

    def rates(self, measure: Measure) -> Iterator[Estimate]:
        """In each window and in `all`."""
        for window, rows in self.frame.windows.items():
            yield from self.rate(measure, window, rows)

    def rate(self, measure: Measure, window: str, rows: Bools) -> list[Estimate]:
        """On any rows, which the estimates call `window`: the judged rate, and then the corrected one if any."""
        judged = self.judged(measure, window, rows)
        return [judged, self.corrected(measure, window, rows)] if self.corrects(measure) else [judged]

    def differences(self, measure: Measure) -> Iterator[Estimate]:
        """Each later window less an earlier one."""
        windows = self.frame.windows
        for earlier, later in compared(self.frame.named_windows):
            sides = (measure, windows[later]), (measure, windows[earlier])
            yield from self.between(measure.id, difference(later, earlier), *sides)

    def contrast(self, name: str, a: Measure, b: Measure, *, ratio: bool = False) -> Iterator[Estimate]:
        """Measure a less measure b, or over it, in each window and in `all`. Both must be on one question."""
        for window, rows in self.frame.windows.items():
            yield from self.between(name, window, (a, rows), (b, rows), ratio=ratio)

    def between(
        self, name: str, window: str, a: MeasureOnRows, b: MeasureOnRows, *, ratio: bool = False
    ) -> list[Estimate]:
        """The judged contrast of any two sides, and then the corrected one if any."""
        estimates = [self.judged_contrast(name, window, a, b, ratio=ratio)]
        if self.corrects(a[0]) and self.corrects(b[0]):
            estimates.append(self.corrected_contrast(name, window, a, b, ratio=ratio))
        return estimates

    def judged_contrast(
        self, name: str, window: str, a: MeasureOnRows, b: MeasureOnRows, *, ratio: bool = False
    ) -> Estimate:
        measure, judgement = a[0], self.judgement(a[0], window)
        shares = self.share(measure, judgement).within(a[1]), self.share(b[0], judgement).within(b[1])
        source = judgement.source if measure.question else None
        judged = self.estimator.contrast(
            name, window, shares, measure.basis, source, ratio=ratio, resample=measure.resample
        )
        return self.qualified(judged, measure, judgement)

    def weekly(self, measure: Measure) -> Iterator[Estimate]:
        mondays, week = self.frame.weeks
        for place, monday in enumerate(mondays):
            yield self.judged(measure, monday, week == place, resample=False)

    def share(self, measure: Measure, judgement: Judgement) -> Share:
        shares = self._shares.setdefault(measure, {})
        if judgement not in shares:
            shares[judgement] = measure.share(judgement)
        return shares[judgement]

    def judged(self, measure: Measure, window: str, rows: Bools, *, resample: bool = True) -> Estimate:
        judgement = self.judgement(measure, window)
        share, source = self.share(measure, judgement).within(rows), judgement.source if measure.question else None
        estimate = self.estimator.rate(
            measure.id, window, share, measure.basis, source, resample=resample and measure.resample
        )
        return self.qualified(estimate, measure, judgement)

    def labels_on(self, question: str | None) -> CorrectingLabels | None:
        return self._labels.get(question) if question else None

    def corrects(self, measure: Measure) -> bool:
        return measure.correct and measure.question in self._labels

    def checked(self, measure: Measure, window: str, rows: Bools) -> Checked | str:
        """The rows with their verdicts and labels, or why the labels cannot speak for them."""
        frame, labels, judgement = self.frame, self._labels[measure.question or ""], self.judgement(measure, window)
        rows = rows & (frame.human if measure.among is None else measure.among)
        if shortfall := labels.shortfall(rows & judgement.answered):
            return shortfall
        shares = self.share(measure, judgement), self.share(measure, labels.judgement)
        return labels.checked(
            frame, judgement, shares, rows, frame.every if measure.possible is None else measure.possible
        )

    def correction(self, measure: Measure, window: str, rows: Bools) -> Corrected | str:
        """The corrected rate, or why there is none."""
        checked = self.checked(measure, window, rows)
        return checked if isinstance(checked, str) else pseudo_outcomes.corrected(checked) or FEW_LABELS

    def corrected(self, measure: Measure, window: str, rows: Bools) -> Estimate:
        rate = self.correction(measure, window, rows)
        at_level = partial(_no_interval, rate) if isinstance(rate, str) else rate.interval
        return self.from_labels(corrected_id(measure.id), window, at_level, (measure, rows))

    def corrected_contrast(
        self, name: str, window: str, a: MeasureOnRows, b: MeasureOnRows, *, ratio: bool = False
    ) -> Estimate:
        first, second = (self.correction(measure, window, rows) for measure, rows in (a, b))
        if isinstance(first, str) or isinstance(second, str):
            at_level = partial(_no_interval, first if isinstance(first, str) else str(second))
        else:
            contrast = pseudo_outcomes.corrected_ratio if ratio else pseudo_outcomes.corrected_difference
            at_level = partial(contrast, first, second)
        estimate = self.from_labels(corrected_id(name), window, at_level, a, b)
        return replace(estimate, scale="ratio" if ratio else "difference")

    def from_labels(
        self, name: str, window: str, at_level: Callable[[float], Interval], *sides: MeasureOnRows
    ) -> Estimate:
        """An estimate that rests on a person's labels. Its k and n are those of the labelled rows."""
        measure = sides[0][0]
        labels, judgement = self._labels[measure.question or ""], self.judgement(measure, window)
        counts: tuple[Counts, ...] = tuple(
            self.frame.count(self.share(side, labels.judgement).within(rows & labels.rows)) for side, rows in sides
        )
        self.estimator.remember(name, window, counts, at_level)
        estimate = replace(
            described(name, window, at_level(LEVEL), counts[0].hits, counts[0].total, labels.rater, "corrected"),
            sessions=int(np.count_nonzero(sum(side.n for side in counts))),
            against=(counts[1].hits, counts[1].total) if len(counts) > 1 else None,
        )
        return self.qualified(estimate, measure, judgement)

    def judgement(self, measure: Measure, window: str) -> Judgement:
        return self.frame.judgement_in(window, measure.question or RELEVANCE)

    def qualified(self, estimate: Estimate, measure: Measure, judgement: Judgement) -> Estimate:
        """With the remarks on its verdicts, and marked if it rests on a screening judge."""
        if measure.question is None:
            return estimate
        if measure.question == RELEVANCE:
            return replace(estimate, remarks=judgement.remarks) if judgement.remarks else estimate
        # An estimate among the rows that a screening judge picked out is a screening one too.
        source, judge = judgement.source, self.frame.judgement.source
        conditional = source is None or "relevant" in source.definition.question.applies_when
        return replace(estimate, screening=bool(conditional and judge and judge.definition.screening))


def _no_interval(reason: str, _level: float) -> Interval:
    return undefined(reason)
