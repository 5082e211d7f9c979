"""From a measure to its estimates: by window and by week, corrected by labels, and between windows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from weakref import WeakKeyDictionary

import numpy as np
from msgspec.structs import replace

from frozen.passes import RELEVANCE, Pass
from reports import measures
from reports.estimates.labels import CorrectingLabels
from reports.estimates.tables import Judgement, Share, Tables
from reports.measures import Contrast, Measure, compared, difference
from reports.results import Basis, Estimate, LowAndHigh, corrected_id
from reports.stats import bootstrap, contrasts, pseudo_outcomes, rates
from reports.stats.counts import Bools, Counts
from reports.stats.interval import FEW_LABELS, LEVEL, UNLABELLED_DRAW, Interval, undefined
from reports.stats.pseudo_outcomes import Checked, Corrected


def generator(seed: int, purpose: str) -> np.random.Generator:
    """Each simulation starts afresh, so that no estimate depends on which others were computed."""
    return np.random.default_rng(int.from_bytes(sha256(f"{seed}:{purpose}".encode()).digest(), "big"))


def described(
    name: str, window: str, interval: Interval, k: int, n: int, source: Pass | None, basis: Basis
) -> Estimate:
    """An estimate with no interval but its default one."""
    return Estimate(
        id=name,
        window=window,
        k=k,
        n=n,
        missing=0,
        value=interval.value,
        low=interval.low,
        high=interval.high,
        method=interval.method,
        basis=basis,
        intervals={"wilson": None, "bootstrap": None},
        rests_on=source.name if source else None,
        screening=bool(source and source.definition.screening),
    )


def with_limits(estimate: Estimate, interval: Interval) -> Estimate:
    return replace(estimate, low=interval.low, high=interval.high, method=interval.method)


@dataclass(frozen=True)
class Workings:
    """What an estimate was made from, so that a claim can be tested on it."""

    sides: tuple[Counts, ...]
    """The counts of a rate, or of the two sides of a ratio or a difference."""
    at_level: Callable[[float], Interval]


class Estimator:
    def __init__(self, tables: Tables, *, resample: bool = True) -> None:
        """Without `resample`, no estimate gets a bootstrap interval."""
        self._tables, self._resample = tables, resample
        self._resampled: dict[tuple[object, ...], LowAndHigh | None] = {}
        claims = tables.design.claims
        self._claimed = {(name, c.window) for c in claims for name in (c.estimate, corrected_id(c.estimate))}
        self.workings: dict[tuple[str, str], Workings] = {}
        """By id and window. They are large, and so are kept only for what the protocol makes a claim about."""

    def remember(
        self, name: str, window: str, sides: tuple[Counts, ...], at_level: Callable[[float], Interval]
    ) -> None:
        if (name, window) in self._claimed:
            self.workings[name, window] = Workings(sides, at_level)

    def _bootstrap(self, method: Callable[..., LowAndHigh | None], *sides: Counts) -> LowAndHigh | None:
        if not self._resample:
            return None
        # Many sensitivity estimates, and often a window and `all`, have the very same counts.
        key = (method, *(sha256(side.k.tobytes() + side.n.tobytes()).digest() for side in sides))
        if key not in self._resampled:
            self._resampled[key] = method(*sides, generator(self._tables.design.seed, "bootstrap"))
        return self._resampled[key]

    def rate(
        self, name: str, window: str, share: Share, basis: Basis, source: Pass | None = None, *, resample: bool = True
    ) -> Estimate:
        counts, missing = self._tables.count(share), int(share.missing.sum())
        self.remember(name, window, (counts,), partial(rates.rate, counts))
        k, n = counts.hits, counts.total
        return replace(
            described(name, window, rates.rate(counts), k, n, source, basis),
            missing=missing,
            sessions=counts.clusters,
            bounds=(k / (n + missing), (k + missing) / (n + missing)) if missing else None,
            intervals={
                "wilson": rates.wilson(k, n) if n else None,
                "bootstrap": self._bootstrap(bootstrap.bootstrap_rate, counts) if n and resample else None,
            },
        )

    def contrast(
        self,
        name: str,
        window: str,
        sides: tuple[Share, Share],
        basis: Basis,
        source: Pass | None,
        *,
        ratio: bool,
        resample: bool = True,
    ) -> Estimate:
        a, b = map(self._tables.count, sides)
        contrast = contrasts.ratio if ratio else contrasts.difference
        self.remember(name, window, (a, b), partial(contrast, a, b))
        intervals: dict[str, LowAndHigh | None] = {"wilson": None, "bootstrap": None}
        if a.total and b.total:
            wilson = contrasts.wilson_ratio if ratio else contrasts.wilson_difference
            resampled = bootstrap.bootstrap_ratio if ratio else bootstrap.bootstrap_difference
            intervals = {
                "wilson": wilson(a.hits, a.total, b.hits, b.total),
                "bootstrap": self._bootstrap(resampled, a, b) if resample else None,
            }
        return replace(
            described(name, window, contrast(a, b), a.hits, a.total, source, basis),
            scale="ratio" if ratio else "difference",
            missing=int(np.maximum(sides[0].missing, sides[1].missing).sum()),
            sessions=int(np.count_nonzero(a.n + b.n)),
            against=(b.hits, b.total),
            intervals=intervals,
        )


MeasureOnRows = tuple[Measure, Bools]
"""A measure on some of the rows."""


class Measurer:
    def __init__(self, tables: Tables, estimator: Estimator, labels: Mapping[str, CorrectingLabels]) -> None:
        self.tables, self.estimator = tables, estimator
        self._labels = {question: usable for question, usable in labels.items() if not usable.obstacle}
        # Weakly, so that the columns of a measure that is done with are freed.
        self._shares: WeakKeyDictionary[Measure, dict[Judgement, Share]] = WeakKeyDictionary()

    def rates(self, measure: Measure) -> Iterator[Estimate]:
        """In each window and in `all`."""
        for window, rows in self.tables.windows.items():
            yield from self.rate(measure, window, rows)

    def rate(self, measure: Measure, window: str, rows: Bools) -> list[Estimate]:
        """On any rows, which the estimates call `window`: the judged rate, and then the corrected one if any."""
        judged = self.judged(measure, window, rows)
        return [judged, self.corrected(measure, window, rows)] if self.corrects(measure) else [judged]

    def differences(self, measure: Measure) -> Iterator[Estimate]:
        """Each later window less an earlier one."""
        windows = self.tables.windows
        for earlier, later in compared(self.tables.named_windows):
            sides = (measure, windows[later]), (measure, windows[earlier])
            yield from self.between(measure.id, difference(later, earlier), *sides)

    def contrast(self, contrast: Contrast) -> Iterator[Estimate]:
        """In each window and in `all`. Its two measures must be on one question."""
        a, b = measures.measure(contrast.first), measures.measure(contrast.second)
        for window, rows in self.tables.windows.items():
            yield from self.between(contrast.id, window, (a, rows), (b, rows), ratio=contrast.ratio)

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
        mondays, week = self.tables.weeks
        for place, monday in enumerate(mondays):
            yield self.judged(measure, monday, week == place, resample=False)

    def share(self, measure: Measure, judgement: Judgement) -> Share:
        shares = self._shares.setdefault(measure, {})
        if judgement not in shares:
            shares[judgement] = self.tables.share(measure, judgement)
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
        tables, labels, judgement = self.tables, self._labels[measure.question or ""], self.judgement(measure, window)
        rows = rows & tables.where(measure.could_count)
        if shortfall := labels.shortfall(rows & judgement.answered):
            return shortfall
        shares = self.share(measure, judgement), self.share(measure, labels.judgement)
        return labels.checked(tables, judgement, shares, rows, tables.where(measure.could_hit, variant=measure.variant))

    def correction(self, measure: Measure, window: str, rows: Bools) -> Corrected | str:
        """The corrected rate, or why there is none."""
        checked = self.checked(measure, window, rows)
        return checked if isinstance(checked, str) else pseudo_outcomes.corrected(checked) or FEW_LABELS

    def corrected(self, measure: Measure, window: str, rows: Bools) -> Estimate:
        rate = self.correction(measure, window, rows)
        at_level = partial(_no_interval, rate) if isinstance(rate, str) else rate.interval
        return self.from_labels(corrected_id(measure.id), window, at_level, (measure, rows))

    def on_labelled_part(self, measure: Measure) -> Iterator[Estimate]:
        """Where too many rows came after the labels for a corrected rate: that of the rows which came before."""
        if not self.corrects(measure):
            return
        sampled, name = self._labels[measure.question or ""].sampled, measures.labelled_part(measure.id)
        for window, rows in self.tables.windows.items():
            if self.checked(measure, window, rows) != UNLABELLED_DRAW:
                continue
            rate = self.correction(measure, window, rows & sampled)
            if not isinstance(rate, str):
                yield self.from_labels(name, window, rate.interval, (measure, rows & sampled))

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
            self.tables.count(self.share(side, labels.judgement).within(rows & labels.rows)) for side, rows in sides
        )
        self.estimator.remember(name, window, counts, at_level)
        estimate = replace(
            described(name, window, at_level(LEVEL), counts[0].hits, counts[0].total, labels.rater, "corrected"),
            sessions=int(np.count_nonzero(sum(side.n for side in counts))),
            against=(counts[1].hits, counts[1].total) if len(counts) > 1 else None,
        )
        return self.qualified(estimate, measure, judgement)

    def judgement(self, measure: Measure, window: str) -> Judgement:
        return self.tables.judgement_in(window, measure.question or RELEVANCE)

    def qualified(self, estimate: Estimate, measure: Measure, judgement: Judgement) -> Estimate:
        """With the remarks on its verdicts, and marked if it rests on a screening judge."""
        if measure.question is None:
            return estimate
        if measure.question == RELEVANCE:
            return replace(estimate, remarks=judgement.remarks) if judgement.remarks else estimate
        # An estimate among the rows that a screening judge picked out is a screening one too.
        source, judge = judgement.source, self.tables.judgement.source
        conditional = source is None or "relevant" in source.definition.question.applies_when
        return replace(estimate, screening=bool(conditional and judge and judge.definition.screening))


def _no_interval(reason: str, _level: float) -> Interval:
    return undefined(reason)
