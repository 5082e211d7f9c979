"""What the labels say besides the corrected rates: their own estimate, what the judge bought, and the ratio."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL
from frozen.passes import RELEVANCE
from reports.estimates import ids
from reports.estimates.frame import Frame
from reports.estimates.labels import CorrectingLabels
from reports.estimates.measures import Measure, Measurer
from reports.results import Agreement, Correction, Estimate
from reports.stats import pseudo_outcomes
from reports.stats.conditionals import ENOUGH_LABELS, fewest_labels
from reports.stats.contrasts import Limits
from reports.stats.counts import Bools, Counts
from reports.stats.interval import Interval, undefined
from reports.stats.labelled import Labelled
from reports.stats.pseudo_outcomes import Checked, labels_alone
from reports.stats.rates import weighted_rate


def labels_only_by_window(measurer: Measurer, measure: Measure) -> Iterator[Estimate]:
    if measurer.corrects(measure):
        yield from (labels_only(measurer, measure, window, rows) for window, rows in measurer.frame.windows.items())


def labels_only(measurer: Measurer, measure: Measure, window: str, rows: Bools) -> Estimate:
    """The rate by the labelled rows alone, in which the judge has no part."""
    at_level = partial(_alone, measurer.checked(measure, window, rows))
    return replace(measurer.from_labels(f"{measure.id}_person", window, at_level, (measure, rows)), basis="judged")


def _alone(checked: Checked | str, level: float) -> Interval:
    return undefined(checked) if isinstance(checked, str) else weighted_rate(labels_alone(checked), level)


def summary(measurer: Measurer, labels: CorrectingLabels, headline: Measure | None) -> Correction:
    """`headline` is the question's main rate, on which the judge's worth and the labels still needed are reckoned."""
    frame, definition = measurer.frame, labels.rater.definition
    correction = Correction(
        question=definition.question.name,
        rater=labels.rater.name,
        by=definition.by,
        labels=int(labels.rows.sum()),
        blocked_by=labels.obstacle,
        skipped=labels.skipped,
        unused=labels.unused,
    )
    if labels.obstacle or headline is None:
        return correction
    wanted = frame.design.half_width
    correction = replace(correction, half_width=wanted)
    if correction.question == RELEVANCE and not frame.catalogue:
        correction = replace(correction, thinnest=_thinnest_strata(frame, labels), needed=ENOUGH_LABELS)
    checked = measurer.checked(headline, ALL, frame.every)
    if isinstance(checked, str) or (rate := pseudo_outcomes.corrected(checked)) is None:
        return correction
    corrected, alone = Limits.of(rate.interval()), Limits.of(weighted_rate(labels_alone(checked)))
    return replace(
        correction,
        more_labels=pseudo_outcomes.labels_needed(checked, rate, wanted),
        narrower_by=1 - (corrected.high - corrected.low) / (alone.high - alone.low),
        narrowest=pseudo_outcomes.half_width(checked, rate, int(np.count_nonzero(checked.weight == 0))),
    )


def _thinnest_strata(frame: Frame, labels: CorrectingLabels) -> dict[str, int]:
    """By window, the labels in the thinnest stratum of verdict and outcome that has rows without one."""
    label, thinnest = np.where(labels.rows, labels.judgement.yes, -1).astype(np.int8), {}
    for window, inside in frame.windows.items():
        said = frame.judgement_in(window)
        if (rows := inside & frame.human & said.answered & frame.known & ~frame.undelivered).any():
            together = np.zeros(np.count_nonzero(rows), np.int64)
            labelled = Labelled(together, together, said.yes[rows], label[rows])
            thinnest[window] = fewest_labels(labelled, frame.opened[rows])
    return thinnest


def corrected_ratios(measurer: Measurer, opens: Sequence[Measure], correction: Correction | None) -> Iterator[Estimate]:
    """The control and the ratio to it. With fewer labels, often none is both irrelevant and opened."""
    by_id = {measure.id: measure for measure in opens}
    right, control = by_id[ids.RIGHT], by_id[ids.CONTROL]
    thinnest = correction.thinnest if correction else {}
    for window in (window for window, labels in thinnest.items() if labels >= ENOUGH_LABELS):
        rows = measurer.frame.windows[window]
        yield measurer.corrected(control, window, rows)
        yield measurer.corrected_contrast(ids.RATIO, window, (right, rows), (control, rows), ratio=True)


def with_weighted_accuracy(measurer: Measurer, relevant: Measure, agreement: Agreement) -> Agreement:
    """Where the sample has several draws, precision and recall weigh each label by the rows that it stands for."""
    frame, labels = measurer.frame, measurer.labels_on(RELEVANCE)
    judge = frame.judgement.source
    if not (labels and judge and agreement.precision and agreement.recall and agreement.weighted_kappa is not None):
        return agreement
    if {agreement.a, agreement.b} != {judge.name, labels.rater.name}:
        return agreement
    shares = measurer.share(relevant, frame.judgement), measurer.share(relevant, labels.judgement)
    checked = labels.checked(frame, frame.judgement, shares, frame.human, frame.every)
    both = checked.judged.k * checked.labelled.k

    def weighted(plain: Estimate, among: Counts) -> Estimate:
        rate = weighted_rate(labels_alone(checked, Counts(both, among.k)))
        if rate.value is None:
            return plain
        return replace(plain, value=rate.value, low=rate.low, high=rate.high, method=f"weighted {rate.method}")

    precision, recall = weighted(agreement.precision, checked.judged), weighted(agreement.recall, checked.labelled)
    return replace(agreement, precision=precision, recall=recall)
