"""What became of each claim in the protocol."""

from collections.abc import Iterator, Sequence

import numpy as np

from frozen.design import ALL, Claim, Design, design_in
from reports.estimates.estimator import Estimator
from reports.estimates.frame import Frame
from reports.estimates.ids import compared, difference
from reports.results import Estimate, Finding, Ruling
from reports.stats import contrasts
from reports.stats.claims import could_fail
from reports.stats.counts import Counts


def findings(frame: Frame, estimator: Estimator, estimates: Sequence[Estimate]) -> Iterator[Finding]:
    known = {(one.id, one.window): one for one in estimates}
    for claim in frame.design.claims:
        above = claim.above is not None
        threshold = claim.above if claim.above is not None else claim.below or 0.0
        found = known.get((claim.estimate, claim.window))
        over = found is not None and found.low is not None and found.low > threshold
        under = found is not None and found.high is not None and found.high < threshold
        sides = estimator.counts.get((claim.estimate, claim.window), ())
        outcome: Ruling = "undecided" if not (over or under) else "supported" if over == above else "refuted"
        yield Finding(
            estimate=claim.estimate,
            window=claim.window,
            direction="above" if above else "below",
            threshold=threshold,
            outcome=outcome,
            sealed=_sealed(frame, claim),
            could_fail=outcome == "refuted" or (found is not None and _at_risk(found, sides, threshold, above)),
        )


def _at_risk(estimate: Estimate, sides: Sequence[Counts], threshold: float, above: bool) -> bool:
    if len(sides) != 2:
        # A corrected ratio keeps the counts of one side only, and can fall anywhere above zero.
        return threshold > 0 if estimate.scale == "ratio" else bool(sides) and could_fail(sides[0], threshold, above)
    a, b = sides
    worst = (np.zeros_like(a.n), b.n) if above else (a.n, np.zeros_like(b.n))
    contrast = contrasts.ratio if estimate.scale == "ratio" else contrasts.difference
    found = contrast(Counts(worst[0], a.n), Counts(worst[1], b.n))
    return (
        found.high is not None and found.high < threshold if above else found.low is not None and found.low > threshold
    )


def _sealed(frame: Frame, claim: Claim) -> bool:
    """The claim has stood, with its windows, since before any of their rows had a verdict or an outcome."""
    entries, since = frame.data.entries, None
    pairs = (pair for pair in compared(frame.design.window_names[:-1]) if difference(*pair[::-1]) == claim.window)
    names = next(pairs, (claim.window,))

    def terms(design: Design) -> object:
        windows = [one for one in design.windows if one.name in names or ALL in names]
        return windows, design.horizon, design.credit, design.machine_markers, design.exclude

    for at, entry in enumerate(entries):
        if entry.step == "protocol":
            design = design_in(entry)
            stands = claim in design.claims and terms(design) == terms(frame.design)
            since = (at if since is None else since) if stands else None
    ids = {row.id for row in frame.rows if row.window in names or ALL in names}
    holding = [entries.index(one.entry) for one in frame.data.snapshots if not ids.isdisjoint(one.ids())]
    known = (
        at
        for at, entry in enumerate(entries)
        if entry.step in ("plan", "label", "join") and at > min(holding, default=at)
    )
    return since is not None and since < next(known, len(entries))
