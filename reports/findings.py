"""What became of each claim in the protocol."""

from collections.abc import Iterator, Sequence

import numpy as np

from frozen.design import ALL, Claim, Design, design_in
from frozen.errors import InputError
from reports.estimator import Estimator
from reports.frame import Frame
from reports.results import Estimate, Finding
from reports.stats import contrasts
from reports.stats.claims import could_fail
from reports.stats.counts import Counts

_MAY_COME_LATER = ("applied", "answer.", "logged_reads", "relevant_logged_reads")


def findings(frame: Frame, estimator: Estimator, estimates: Sequence[Estimate]) -> Iterator[Finding]:
    known = {(one.id, one.window): one for one in estimates}
    for claim in frame.design.claims:
        above = claim.above is not None
        threshold = claim.above if claim.above is not None else claim.below or 0.0
        found = known.get((claim.estimate, claim.window))
        _check(claim, found, threshold, estimates)
        over = found is not None and found.low is not None and found.low > threshold
        under = found is not None and found.high is not None and found.high < threshold
        sides = estimator.counts.get((claim.estimate, claim.window), ())
        outcome = "undecided" if not (over or under) else "supported" if over == above else "refuted"
        yield Finding(
            estimate=claim.estimate,
            window=claim.window,
            direction="above" if above else "below",
            threshold=threshold,
            outcome=outcome,  # type: ignore[arg-type]
            sealed=_sealed(frame, claim),
            could_fail=outcome == "refuted" or (found is not None and _at_risk(found, sides, threshold, above)),
        )


def _check(claim: Claim, found: Estimate | None, threshold: float, estimates: Sequence[Estimate]) -> None:
    if found is None:
        ids, windows = dict.fromkeys(one.id for one in estimates), dict.fromkeys(one.window for one in estimates)
        if claim.window not in windows:
            raise InputError(f"A [[claim]] names the window '{claim.window}'. Use one of: {', '.join(windows)}.")
        stem = claim.estimate.removesuffix("_corrected").removesuffix("_person")
        if stem not in ids and not claim.estimate.startswith(_MAY_COME_LATER):
            plain = ", ".join(name for name in ids if "." not in name)
            raise InputError(f"A [[claim]] names the estimate '{claim.estimate}'. Use one of: {plain}.")
    elif found.scale != "ratio" and abs(threshold) > 1:
        raise InputError(f"A [[claim]] on '{claim.estimate}' has the threshold {threshold:g}. Write 50% as 0.5.")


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
    names = [name for name in frame.windows if name == claim.window] or [
        name for name in frame.windows if claim.window.startswith(f"{name} - ") or claim.window.endswith(f" - {name}")
    ]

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
