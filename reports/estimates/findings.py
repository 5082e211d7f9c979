"""What became of each claim in the protocol."""

from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from frozen.design import Claim
from frozen.ledger import latest
from frozen.times import parse_iso
from reports.estimates import ids, sealing
from reports.estimates.estimator import with_limits
from reports.estimates.frame import Frame
from reports.estimates.measures import Measurer
from reports.results import Estimate, Finding, Results, Ruling, corrected_id
from reports.stats import contrasts
from reports.stats.claims import could_fail
from reports.stats.counts import Counts
from reports.stats.interval import FEW_LABELS, UNLABELLED_DRAW
from reports.stats.looks import StudyProgress, level_at


def findings(measurer: Measurer, results: Results) -> Iterator[Finding]:
    frame = measurer.frame
    raters = {correction.question: correction.rater for correction in results.corrections if not correction.blocked_by}
    for claim in frame.design.claims:
        tested, stage = results.best(claim.estimate, claim.window), _stage(frame, claim)
        workings = measurer.estimator.workings.get((tested.id, tested.window)) if tested else None
        level = level_at(stage, tested.sessions if tested else 0)
        if tested and workings and stage != "final":
            tested = with_limits(tested, workings.at_level(level))
        broken = sealing.broken_terms(frame, claim, raters)
        finding = ruled(claim, tested, workings.sides if workings else (), level, sealed=not broken)
        if _awaits_labels(measurer, results, claim):
            finding = replace(finding, outcome="undecided", awaits_labels=True)
        yield replace(finding, tested=tested, look="final" if stage == "final" else "interim", unsealed_by=broken)


def _awaits_labels(measurer: Measurer, results: Results, claim: Claim) -> bool:
    """Some of its rows have labels, and too few to correct it. If the judge decided then, more rows would be a way
    round the labels.
    """
    labels = measurer.labels_on(ids.question_of(claim.estimate))
    corrected = results.find(corrected_id(ids.uncorrected(claim.estimate)), claim.window)
    if labels is None or corrected is None or corrected.method not in (FEW_LABELS, UNLABELLED_DRAW):
        return False
    return bool((labels.rows & sealing.rows_of(measurer.frame, claim)).any())


def _stage(frame: Frame, claim: Claim) -> StudyProgress:
    """While a later freeze could add rows, the claim's author could stop at a report that they like."""
    windows = sealing.windows_among(frame.design, sealing.window_names(frame.design, claim))
    ends = [window.end for window in windows if window.end is not None]
    if not ends or len(ends) < len(windows):
        return "endless"
    freeze = latest(frame.data.entries, "freeze")
    return "final" if freeze and parse_iso(freeze.time) >= max(ends) else "before_the_end"


def ruled(claim: Claim, estimate: Estimate | None, sides: Sequence[Counts], level: float, *, sealed: bool) -> Finding:
    """`estimate` has its limits at `level`, and `sides` are the counts that it was made from."""
    above = claim.above is not None
    threshold = claim.above if claim.above is not None else claim.below or 0.0
    over = estimate is not None and estimate.low is not None and estimate.low > threshold
    under = estimate is not None and estimate.high is not None and estimate.high < threshold
    outcome: Ruling = "undecided" if not (over or under) else "supported" if over == above else "refuted"
    return Finding(
        estimate=claim.estimate,
        window=claim.window,
        direction="above" if above else "below",
        threshold=threshold,
        outcome=outcome,
        sealed=sealed,
        could_fail=outcome == "refuted"
        or (estimate is not None and _at_risk(estimate, sides, threshold, above, level)),
    )


def _at_risk(estimate: Estimate, sides: Sequence[Counts], threshold: float, above: bool, level: float) -> bool:
    if len(sides) != 2:
        if estimate.scale == "ratio":
            return threshold > 0
        return bool(sides) and could_fail(sides[0], threshold, above, level)
    a, b = sides
    hits = (np.zeros_like(a.n), b.n) if above else (a.n, np.zeros_like(b.n))
    contrast = contrasts.ratio if estimate.scale == "ratio" else contrasts.difference
    worst = contrast(Counts(hits[0], a.n), Counts(hits[1], b.n), level)
    if above:
        return worst.high is not None and worst.high < threshold
    return worst.low is not None and worst.low > threshold
