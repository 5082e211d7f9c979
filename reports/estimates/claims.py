"""What became of each claim in the protocol, and whether it was fixed before anyone could know."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from frozen.design import ALL, Claim, Design, Window, design_in
from frozen.ledger import Entry, latest
from frozen.passes import RELEVANCE, Pass, reported_pass
from frozen.times import parse_iso
from reports import measures
from reports.estimates.estimator import Measurer, with_limits
from reports.estimates.tables import Tables
from reports.results import Estimate, Finding, Results, Ruling, Term, corrected_id
from reports.stats import contrasts
from reports.stats.claims import could_fail
from reports.stats.counts import Bools, Counts
from reports.stats.interval import FEW_LABELS, UNLABELLED_DRAW
from reports.stats.looks import StudyProgress, level_at

RATERS = "raters"
"""The fact, in a `report` entry of the ledger, that names for each question the person whose labels corrected it."""


def protocols_since_known(tables: Tables, rows: Bools) -> list[Entry]:
    """The protocol that stood when any of `rows` could first have a verdict or an outcome, and every later one."""
    entries = tables.data.entries
    frozen = int(tables.frozen_at[rows].min(initial=len(entries)))
    steps = (at for at, entry in enumerate(entries) if entry.step in ("plan", "label", "join") and at > frozen)
    known = next(steps, len(entries))
    protocols = [at for at, entry in enumerate(entries) if entry.step == "protocol"]
    standing = max((at for at in protocols if at < known), default=0)
    return [entries[at] for at in protocols if at >= standing]


def window_names(design: Design, claim: Claim) -> Sequence[str]:
    """The one window that a claim is about, or the two that it compares."""
    pairs = measures.compared(design.window_names[:-1])
    return next((pair for pair in pairs if measures.difference(*pair[::-1]) == claim.window), (claim.window,))


def windows_among(design: Design, names: Sequence[str]) -> list[Window]:
    return [window for window in design.windows if window.name in names or ALL in names]


def rows_of(tables: Tables, claim: Claim) -> Bools:
    windows = [tables.windows.get(name, ~tables.every) for name in window_names(tables.design, claim)]
    rows: Bools = np.logical_or.reduce(windows)
    return rows


def broken_terms(tables: Tables, claim: Claim, raters: Mapping[str, str] = {}) -> list[Term]:
    """Why the claim is not sealed; the list is empty if it is. `raters` has the pass that corrects each question."""
    now, names, rows = tables.design, window_names(tables.design, claim), rows_of(tables, claim)
    protocols = protocols_since_known(tables, rows)
    designs = list(map(design_in, protocols))
    if not all(claim in design.claims for design in designs):
        return ["stated_late"]
    questions, own = _questions(tables, claim), measures.question_of(claim.estimate)

    def reported(design: Design) -> list[str | None]:
        passes = (reported_pass(tables.data.passes, name, design.reported_passes.get(name)) for name in questions)
        return [pass_.name if pass_ else None for pass_ in passes]

    broken: dict[Term, bool] = {
        "windows": any(windows_among(design, names) != windows_among(now, names) for design in designs),
        "rules": any(_rules(design) != _rules(now) for design in designs) or _left_out_changed(protocols),
        "pass": any(reported(design) != reported(now) for design in designs)
        or any(_displaced_another(tables, name, rows) for name in questions if name not in designs[0].reported_passes)
        or any(_rewritten(tables.data.entries, name) for name in (*reported(now), raters.get(own)) if name)
        or not _earlier_raters(tables, own, rows) <= {raters.get(own)},
        "wording": any(
            design.questions.get(name) != now.questions.get(name) for design in designs for name in questions
        ),
    }
    return [term for term, is_broken in broken.items() if is_broken]


def _rules(design: Design) -> object:
    return design.horizon, design.credit, design.machine_markers, design.exclude


def _left_out_changed(protocols: Sequence[Entry]) -> bool:
    """The patterns that leave notes and written rules out are private, and the ledger counts their revisions."""
    revisions = (entry.facts.get("revisions", {}) for entry in protocols)
    return len({(tables.get("catalogue"), tables.get("rules")) for tables in revisions}) > 1


def _questions(tables: Tables, claim: Claim) -> list[str]:
    """Those whose verdicts the claim's estimate rests on."""
    own = measures.question_of(claim.estimate)
    if own in ("", RELEVANCE):
        return [own] if own else []
    source = tables.reported(own)
    return [own, RELEVANCE] if source and "relevant" in source.definition.question.applies_when else [own]


def _rewritten(entries: Sequence[Entry], name: str) -> bool:
    """Answers that a report had already used were then replaced by others."""
    own = [at for at, entry in enumerate(entries) if entry.step == "label" and entry.subject == name]
    replacing = [at for at in own if entries[at].facts.get("replaced")]
    return bool(replacing) and any(entry.step == "report" for entry in entries[own[0] : replacing[-1]])


def _earlier_raters(tables: Tables, question: str, rows: Bools) -> set[str]:
    """The people whose labels corrected this question in a report that held any of `rows`."""
    entries = tables.data.entries
    since = entries[tables.frozen_at[rows].min(initial=len(entries)) :]
    return {rater for entry in since if (rater := entry.facts.get(RATERS, {}).get(question))}


def _displaced_another(tables: Tables, question: str, rows: Bools) -> bool:
    """A report rested on another pass, and the reported one took its place with no change to the protocol.

    That happens where a judge's pass is left unfinished, and where new rows come that imported verdicts lack.
    Going from the screening judge to a real one is expected, and does not count.
    """
    entries, reported = tables.data.entries, tables.reported(question)

    def began(pass_: Pass) -> int:
        own = (at for at, entry in enumerate(entries) if entry.subject == pass_.name and entry.step != "freeze")
        return next(own, 0)

    def first_finished(pass_: Pass) -> int:
        ends = (at for at, entry in enumerate(entries) if entry.subject == pass_.name and entry.facts.get("finished"))
        return next(ends, len(entries))

    if reported is None:
        return False
    for other in tables.data.passes:
        definition = other.definition
        if other is reported or definition.question.name != question or definition.screening or definition.repeats:
            continue
        if not definition.imported:
            while_reported = entries[began(other) : began(reported)]
        elif first_finished(other) < first_finished(reported):
            while_reported = entries[first_finished(other) : reported.finished_at]
        else:
            continue
        if any(entry.step == "report" for entry in while_reported) and any(
            tables.stored[at].id in other.verdicts for at in np.flatnonzero(rows)
        ):
            return True
    return False


def findings(measurer: Measurer, results: Results) -> Iterator[Finding]:
    tables = measurer.tables
    raters = {correction.question: correction.rater for correction in results.corrections if not correction.blocked_by}
    for claim in tables.design.claims:
        tested, stage = results.best(claim.estimate, claim.window), _stage(tables, claim)
        workings = measurer.estimator.workings.get((tested.id, tested.window)) if tested else None
        level = level_at(stage, tested.sessions if tested else 0)
        if tested and workings and stage != "final":
            tested = with_limits(tested, workings.at_level(level))
        broken = broken_terms(tables, claim, raters)
        finding = ruled(claim, tested, workings.sides if workings else (), level, sealed=not broken)
        if _awaits_labels(measurer, results, claim):
            finding = replace(finding, outcome="undecided", awaits_labels=True)
        yield replace(finding, tested=tested, look="final" if stage == "final" else "interim", unsealed_by=broken)


def _awaits_labels(measurer: Measurer, results: Results, claim: Claim) -> bool:
    """Some of its rows have labels, and too few to correct it. If the judge decided then, more rows would be a way
    round the labels.
    """
    labels = measurer.labels_on(measures.question_of(claim.estimate))
    corrected = results.find(corrected_id(measures.uncorrected(claim.estimate)), claim.window)
    if labels is None or corrected is None or corrected.method not in (FEW_LABELS, UNLABELLED_DRAW):
        return False
    return bool((labels.rows & rows_of(measurer.tables, claim)).any())


def _stage(tables: Tables, claim: Claim) -> StudyProgress:
    """While a later freeze could add rows, the claim's author could stop at a report that they like."""
    windows = windows_among(tables.design, window_names(tables.design, claim))
    ends = [window.end for window in windows if window.end is not None]
    if not ends or len(ends) < len(windows):
        return "endless"
    freeze = latest(tables.data.entries, "freeze")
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
