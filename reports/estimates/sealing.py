"""Whether something in the protocol was fixed before anyone could know how it would come out."""

from collections.abc import Mapping, Sequence

import numpy as np

from frozen.design import ALL, Claim, Design, Window, design_in
from frozen.ledger import Entry
from frozen.passes import RELEVANCE, Pass, reported_pass
from reports.estimates import ids
from reports.estimates.frame import Frame
from reports.results import Term
from reports.stats.counts import Bools

RATERS = "raters"
"""The fact, in a `report` entry of the ledger, that names for each question the person whose labels corrected it."""


def protocols_since_known(frame: Frame, rows: Bools) -> list[Entry]:
    """The protocol that stood when any of `rows` could first have a verdict or an outcome, and every later one."""
    entries = frame.data.entries
    frozen = int(frame.frozen_at[rows].min(initial=len(entries)))
    steps = (at for at, entry in enumerate(entries) if entry.step in ("plan", "label", "join") and at > frozen)
    known = next(steps, len(entries))
    protocols = [at for at, entry in enumerate(entries) if entry.step == "protocol"]
    standing = max((at for at in protocols if at < known), default=0)
    return [entries[at] for at in protocols if at >= standing]


def window_names(design: Design, claim: Claim) -> Sequence[str]:
    """The one window that a claim is about, or the two that it compares."""
    pairs = ids.compared(design.window_names[:-1])
    return next((pair for pair in pairs if ids.difference(*pair[::-1]) == claim.window), (claim.window,))


def windows_among(design: Design, names: Sequence[str]) -> list[Window]:
    return [window for window in design.windows if window.name in names or ALL in names]


def rows_of(frame: Frame, claim: Claim) -> Bools:
    windows = [frame.windows.get(name, ~frame.every) for name in window_names(frame.design, claim)]
    rows: Bools = np.logical_or.reduce(windows)
    return rows


def broken_terms(frame: Frame, claim: Claim, raters: Mapping[str, str] = {}) -> list[Term]:
    """Why the claim is not sealed; the list is empty if it is. `raters` has the pass that corrects each question."""
    now, names, rows = frame.design, window_names(frame.design, claim), rows_of(frame, claim)
    protocols = protocols_since_known(frame, rows)
    designs = list(map(design_in, protocols))
    if not all(claim in design.claims for design in designs):
        return ["stated_late"]
    questions, own = _questions(frame, claim), ids.question_of(claim.estimate)

    def reported(design: Design) -> list[str | None]:
        passes = (reported_pass(frame.data.passes, name, design.reported_passes.get(name)) for name in questions)
        return [pass_.name if pass_ else None for pass_ in passes]

    broken: dict[Term, bool] = {
        "windows": any(windows_among(design, names) != windows_among(now, names) for design in designs),
        "rules": any(_rules(design) != _rules(now) for design in designs) or _left_out_changed(protocols),
        "pass": any(reported(design) != reported(now) for design in designs)
        or any(_displaced_another(frame, name, rows) for name in questions if name not in designs[0].reported_passes)
        or any(_rewritten(frame.data.entries, name) for name in (*reported(now), raters.get(own)) if name)
        or not _earlier_raters(frame, own, rows) <= {raters.get(own)},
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


def _questions(frame: Frame, claim: Claim) -> list[str]:
    """Those whose verdicts the claim's estimate rests on."""
    own = ids.question_of(claim.estimate)
    if own in ("", RELEVANCE):
        return [own] if own else []
    source = frame.reported(own)
    return [own, RELEVANCE] if source and "relevant" in source.definition.question.applies_when else [own]


def _rewritten(entries: Sequence[Entry], name: str) -> bool:
    """Answers that a report had already used were then replaced by others."""
    own = [at for at, entry in enumerate(entries) if entry.step == "label" and entry.subject == name]
    replacing = [at for at in own if entries[at].facts.get("replaced")]
    return bool(replacing) and any(entry.step == "report" for entry in entries[own[0] : replacing[-1]])


def _earlier_raters(frame: Frame, question: str, rows: Bools) -> set[str]:
    """The people whose labels corrected this question in a report that held any of `rows`."""
    entries = frame.data.entries
    since = entries[frame.frozen_at[rows].min(initial=len(entries)) :]
    return {rater for entry in since if (rater := entry.facts.get(RATERS, {}).get(question))}


def _displaced_another(frame: Frame, question: str, rows: Bools) -> bool:
    """A report rested on another pass, and the reported one took its place with no change to the protocol.

    That happens where a judge's pass is left unfinished, and where new rows come that imported verdicts lack.
    Going from the screening judge to a real one is expected, and does not count.
    """
    entries, reported = frame.data.entries, frame.reported(question)

    def began(pass_: Pass) -> int:
        own = (at for at, entry in enumerate(entries) if entry.subject == pass_.name and entry.step != "freeze")
        return next(own, 0)

    def first_finished(pass_: Pass) -> int:
        ends = (at for at, entry in enumerate(entries) if entry.subject == pass_.name and entry.facts.get("finished"))
        return next(ends, len(entries))

    if reported is None:
        return False
    for other in frame.data.passes:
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
            frame.rows[at].id in other.verdicts for at in np.flatnonzero(rows)
        ):
            return True
    return False
